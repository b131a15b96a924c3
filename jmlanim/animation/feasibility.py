"""Calls in an arbitrary state, and whether each behaviour of a method can occur there."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from jmlanim.animation.encoding import typing
from jmlanim.animation.encoding.heap import Heap
from jmlanim.animation.encoding.invocation import Exit, Invocation, Setting
from jmlanim.animation.encoding.reach import Reached
from jmlanim.animation.encoding.slots import Slot
from jmlanim.animation.encoding.transition import Transition
from jmlanim.animation.encoding.universe import enum_decl
from jmlanim.animation.encoding.values import Symbolic, Unsupported
from jmlanim.animation.engine import Engine
from jmlanim.behaviors import Behavior, graph_of
from jmlanim.model.classes import ClassDecl, Method
from jmlanim.model.expressions import This, Variable
from jmlanim.model.program import Program
from jmlanim.model.types import ClassType, SeqType
from jmlanim.solver import Fact, No, Store, Unknown


@dataclass(frozen=True)
class Feasibility:
    behavior: Behavior
    verdict: Literal["yes", "no", "unknown", "unsupported"]
    remark: str = ""  # the bound that a no rests on, or why there is no answer


def arbitrary_call(engine: Engine, method: Method, of: ClassDecl | None = None) -> tuple[Setting, Invocation]:
    """Any state and any arguments, which may alias. The receiver is of exactly the class `of`, by
    default the method's own."""
    terms, heap, store = engine.terms, Heap.arbitrary(engine.universe), Store(engine.terms)
    outer = method.owner.members.outer_field
    type_ = (
        (outer and outer.type)
        if method.constructor
        else None
        if method.static
        else ClassType(of or method.owner)
    )
    receiver = None
    if type_:
        this = typing.arbitrary(heap, "this", type_) if enum_decl(type_) else heap.reference(1)
        store = store.add([Fact(typing.has_class(heap, this, [type_]), None)])
        receiver = Reached(this, This(type=type_), terms.true)

    def argument(parameter: Variable) -> Symbolic:
        if isinstance(parameter.type, SeqType):
            return heap.value(Slot("field", parameter.name, parameter.type), terms.integer(0))
        return typing.arbitrary(heap, parameter.name, parameter.type, parameter.nullable)

    return Setting(heap, store, engine.options), Invocation(
        method, receiver, tuple(map(argument, method.parameters))
    )


def feasibility(engine: Engine, method: Method) -> list[Feasibility]:
    """Whether each behaviour can occur in some state that meets the invariants."""
    terms, behaviors = engine.terms, graph_of(method).behaviors
    found = []
    try:
        setting, call = arbitrary_call(engine, method)
        transition = Transition(setting, call, throwing=any(each.thrown for each in behaviors))
        entered = setting.store.add([*transition.structure, *(each.fact(terms) for each in transition.entry)])
        for behavior in behaviors:
            exit_ = Exit(behavior=behavior)
            demands = [*transition.selection(exit_), *transition.outcome(exit_)]
            match engine.solver.solve(entered.add([each.fact(terms) for each in demands])):
                case No(bound):
                    found.append(Feasibility(behavior, "no", f"within {bound}" if bound else ""))
                case Unknown(reason):
                    found.append(Feasibility(behavior, "unknown", reason))
                case _:
                    found.append(Feasibility(behavior, "yes"))
    except Unsupported as error:
        found += (
            Feasibility(each, "unsupported", error.diagnostic.headline()) for each in behaviors[len(found) :]
        )
    return found


def specified_methods(program: Program) -> list[Method]:
    """The methods and constructors of the requested classes that have a contract, in source order."""
    found = []
    for decl in program.requested:
        members = sorted(
            (*decl.members.constructors, *decl.members.methods), key=lambda each: each.span.start
        )
        found += (each for each in members if each.dropped or any(case.written for case in each.cases))
    return found
