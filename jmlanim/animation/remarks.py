"""What a user should know about a step that was taken."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from jmlanim.animation.encoding import properties
from jmlanim.animation.encoding.cases import is_unchecked
from jmlanim.animation.encoding.demands import hazards, violation
from jmlanim.animation.encoding.transition import Transition
from jmlanim.animation.encoding.values import Hazard
from jmlanim.animation.state import State, Taken
from jmlanim.animation.steps import Step
from jmlanim.animation.validity import open_terms, repeated
from jmlanim.model.contracts import Dropped
from jmlanim.model.expressions import Call, FieldAccess, Result, walk
from jmlanim.model.printing import spelled, spelled_constant
from jmlanim.model.source import Diagnostic
from jmlanim.model.types import Primitive
from jmlanim.solver import Model, Store, Term, Unknown, Yes

MAX_NAMED = 6


def remarks(step: Step) -> list[Diagnostic]:
    """The quick ones, which every front end shows."""
    found = [*step.notes, *map(left_out, step.state.dropped[len(step.before.dropped) :])]
    for taken in {each.transition.method: each for each in step.calls}.values():
        found += undefined_clauses(step.state, taken)
        found += _narrowed_by_invariants(step, taken)
        found += _implicit_exception(taken)
        found += _omissions(taken)
    return found


def left_out(clause: Dropped) -> Diagnostic:
    message = f"this `{clause.keyword}` clause was not understood, so answers from here on are undecided"
    remedy = f"mend it ({clause.reason.message}), or go on without it: ignore {clause.span.place}"
    return Diagnostic("warning", "dropped-clause", message, clause.span, remedy)


def sample(state: State, model: Model, condition: Term) -> str:
    """One instance's open primitive values, of those that bear on a condition, as in ` for by = 13`."""
    linked = state.store.linked_to(condition)
    opened = [
        each
        for each in state.names.bindings()
        if each.opened and isinstance(each.variable.type, Primitive) and each.value in linked
    ]
    pairs = [
        f"{each.variable.name} = {spelled_constant(model.value(each.value), each.variable.type)}"
        for each in opened[-MAX_NAMED:]
        if isinstance(each.value, Term)
    ]
    return f" for {'…, ' * (len(opened) > MAX_NAMED)}{', '.join(pairs)}" if pairs else ""


def example(state: State, store: Store, condition: Term) -> str | None:
    """Open values for which the condition holds; None if there are none, or none is known."""
    solver = state.engine.solver
    if store.simplify(condition) is state.engine.terms.false or not isinstance(
        solver.solve(store, condition), Yes
    ):
        return None
    answer = solver.canonical(store, [condition], open_terms(state)[-MAX_NAMED:])
    return sample(state, answer.model, condition) if isinstance(answer, Yes) else ""


def undefined_clauses(state: State, taken: Taken) -> Iterator[Diagnostic]:
    """Clauses that some input of the call makes undefined. The step has dropped those instances."""
    transition, terms = taken.transition, state.engine.terms
    entering = list(hazards(terms, transition.precondition))
    leaving = list(hazards(terms, taken.outcome))
    if not entering and not leaving:
        return
    store = transition.setting.store.add(
        [*transition.structure, *(d.fact(terms) for d in transition.admissible + transition.invariants)]
    )
    yield from _reported(state, store, entering)
    if leaving:
        # The code owes the invariants, so a postcondition may rely on them.
        alive = [] if taken.exit.thrown and transition.created else transition.participants
        owed = [
            d
            for each in alive
            for d in properties.of_object(transition.encoder, each, transition.after, transition.step)
        ]
        entered = [*transition.precondition, *transition.selection(taken.exit), *owed]
        yield from _reported(state, store.add([each.fact(terms) for each in entered]), leaving)


def _reported(state: State, store: Store, found: Iterable[Hazard]) -> Iterator[Diagnostic]:
    terms, found = state.engine.terms, list(found)
    if not found or example(state, store, terms.or_(*(each.condition for each in found))) is None:
        return
    for each in {each.span: each for each in reversed(found)}.values():
        same = terms.or_(*(other.condition for other in found if other.span == each.span))
        if (values := example(state, store, same)) is not None:
            yield Diagnostic(
                "warning", "undefined", f"this can be undefined{values}: {each.reason}", each.span
            )


def _narrowed_by_invariants(step: Step, taken: Taken) -> Iterator[Diagnostic]:
    transition, state = taken.transition, step.state
    terms, store = state.engine.terms, transition.setting.store
    if transition.invariants and example(state, store, violation(terms, transition.invariants)) is not None:
        for each in transition.invariants:
            if example(state, store, violation(terms, [each])) is not None:
                owner = f" of `{spelled(each.origin.subject)}`" if each.origin.subject else ""
                message = (
                    f"the call needs this invariant{owner}, so the instances that violate it are dropped"
                )
                yield Diagnostic("note", "needs-invariant", message, each.origin.span)


def _implicit_exception(taken: Taken) -> Iterator[Diagnostic]:
    thrown, method = taken.exit.throws, taken.transition.method
    declared = [decl for case in method.cases for decl in case.signals_only.declared]
    if (
        thrown
        and is_unchecked(thrown)
        and not any(thrown.inherits(each) or each.inherits(thrown) for each in declared)
    ):
        message = (
            f"`{method.name}` may throw `{thrown.name}` only because no clause forbids a RuntimeException"
        )
        yield Diagnostic(
            "note", "implicit-exception", message, method.span, "use normal_behavior or signals_only"
        )


def _omissions(taken: Taken) -> Iterator[Diagnostic]:
    """Values that are open because the contract is silent, with the option that would help."""
    transition = taken.transition
    method, options = transition.method, transition.setting.options
    if method.owner.origin != "source" or method.owner.outcome_enables or taken.exit.thrown:
        return
    simplify, terms = transition.setting.store.simplify, transition.terms
    applying = [case for case in transition.cases if simplify(transition.applies(case)) is not terms.false]
    clauses = [clause for case in applying for clause in case.ensures]
    if method.constructor:
        if options.constructors == "contract" and (names := _unset_fields(taken)):
            message = f"the contract of `{method.name}` does not mention {names}, so any value is possible"
            yield Diagnostic(
                "note", "left-open", message, method.span, "option constructors = body reads the constructor"
            )
    elif applying and all(case.frame.origin == "omitted" for case in applying) and _has_state(transition):
        message = f"`{method.name}` has no assignable clause, so all that it reaches may change"
        remedy = "add one, or set option missing-frame = mentioned"
        yield Diagnostic("note", "left-open", message, method.span, remedy)
    silent = not any(isinstance(node, Result) for clause in clauses for node in walk(clause.expr))
    if transition.result is not None and silent and not method.contract.definition:
        yield Diagnostic(
            "note",
            "left-open",
            f"no postcondition of `{method.name}` mentions \\result, so any is possible",
            method.span,
        )
    elif (definition := method.contract.definition) and transition.result is not None:
        yield Diagnostic(
            "note",
            "from-body",
            f"`{method.name}` has no postcondition, so its body defines the result",
            definition.span,
        )


def _has_state(transition: Transition) -> bool:
    statics = (
        each for decl in transition.classes for each in decl.members.fields if each.static and not each.final
    )
    return bool(transition.receiver or transition.arguments or any(statics))


def _unset_fields(taken: Taken) -> str:
    """Fields that neither the postconditions nor the methods that they call name."""
    method = taken.transition.method
    pending = [clause.expr for case in method.cases for clause in case.ensures]
    named, seen = set(), set()
    while pending:
        for node in walk(pending.pop()):
            if isinstance(node, FieldAccess) and node.field not in named:
                named.add(node.field)
                pending += [each.expr] if (each := method.owner.representation(node.field)) else []
            elif isinstance(node, Call) and node.method not in seen:
                seen.add(node.method)
                clauses = (
                    *(c for case in node.method.cases for c in case.ensures),
                    node.method.contract.definition,
                )
                pending += (clause.expr for clause in clauses if clause)
    fields = (
        each
        for each in method.owner.instance_fields()
        if each.kind != "model" and each.owner.origin == "source"
    )
    return ", ".join(
        f"`{each.name}`"
        for each in fields
        if each not in named and each is not each.owner.members.outer_field
    )


def missing_outcomes(step: Step) -> list[Diagnostic]:
    """Inputs that the last call's precondition admits, but for which it has no outcome at all. Slow."""
    if not step.calls or step.undecided or step.calls[-1].transition.method.owner.outcome_enables:
        return []
    taken, state = step.calls[-1], step.state
    first, terms = taken.transition, state.engine.terms
    again = repeated(taken, state.heap.level + 1, throwing=True)
    given, body = again.any_outcome()
    entered = [each.fact(terms) for each in (*first.entry, *first.selection(taken.exit))]
    order = open_terms(state)[-MAX_NAMED:]
    name, span = first.method.name, first.method.span
    match state.engine.solver.forall_fails(
        first.setting.store.add(entered), given, body, again.after.level, order
    ):
        case Yes(model):
            instance = sample(state, model, body)
            message = f"`{name}` admits inputs that have no outcome, and the step left them out"
            return [
                Diagnostic(
                    "warning", "no-outcome", message + (instance and f": there is none{instance}"), span
                )
            ]
        case Unknown(reason):
            message = f"it is not known whether every input that `{name}` admits has an outcome: {reason}"
            return [Diagnostic("note", "undecided", message, span)]
    return []
