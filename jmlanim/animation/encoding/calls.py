"""Pure calls, constructor calls and model fields inside expressions.

A call means its contract. Where the contract spells the result out, that expression is the value.
Otherwise the value is a function of the arguments and the heap, and the contract is what is known
about it. Recursive and widely overridden callees become defined functions, which the solver unfolds
only where a candidate solution reaches them.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from jmlanim.animation.encoding import invariants, typing
from jmlanim.animation.encoding.callees import Callee, ModelField, PureMethod
from jmlanim.animation.encoding.heap import Heap
from jmlanim.animation.encoding.values import Conditions, Hazard, Symbolic, choose, scalar
from jmlanim.model.classes import ClassDecl, Method
from jmlanim.model.expressions import Call, Expr, FieldAccess, New
from jmlanim.model.printing import spelled
from jmlanim.model.types import ClassType, Type, TypeArguments, is_reference, substituted, type_arguments
from jmlanim.solver import Function, Sort, Term

if TYPE_CHECKING:
    from jmlanim.animation.encoding.encoder import Encoder, Scope

# Callees are expanded in place up to this depth, and for up to this many overrides.
MAX_EAGER_DEPTH = 6
MAX_EAGER_TARGETS = 3

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Target:
    """The declaration that runs, and whether its body's definition can be trusted to be the one."""

    method: Method
    defined: bool


def dispatch(
    encoder: Encoder, receiver: Term, static: Type, heap: Heap, key: Callable[[ClassDecl], Key]
) -> list[tuple[Key, Term]]:
    """The receiver's possible classes, grouped by `key`, each group with the condition that it is in it."""
    terms = encoder.terms
    groups = heap.universe.grouped(encoder.knowledge.dynamic_types(heap, receiver, static), key)
    if len(groups) == 1:
        return [(only, terms.true) for only in groups]
    guarded = [(each, typing.has_class(heap, receiver, types)) for each, types in groups.items()]
    return [pair for pair in guarded if encoder.knowledge.simplify(pair[1]) is not terms.false] or guarded[:1]


def targets(
    encoder: Encoder, method: Method, receiver: Term | None, static: Type, heap: Heap
) -> list[tuple[Target, Term]]:
    def target(decl: ClassDecl) -> Target:
        found = decl.implementation(method)
        # Only a class whose source is at hand is known not to override `Object`'s methods.
        unknown = found.owner is heap.universe.object.decl and (
            decl.origin == "opaque" or decl.kind == "interface"
        )
        return Target(found, not (unknown and method.name == "equals"))

    if receiver is None:
        return [(Target(method, True), encoder.terms.true)]
    return dispatch(encoder, receiver, static, heap, target)


def pure_call(encoder: Encoder, expr: Call, scope: Scope) -> Symbolic:
    receiver = encoder.target(expr.receiver, scope) if expr.receiver and not expr.method.static else None
    static = scope.type_of(expr.receiver) if expr.receiver else ClassType(expr.method.owner)
    types = type_arguments(static) | {v: substituted(t, scope.types) for v, t in expr.types.items()}
    arguments = _arguments(encoder, expr.method, expr.arguments, scope)
    if receiver is not None:
        invariants.impose(encoder, receiver, static, scope)
        _need_invariants(encoder, expr, expr.method, receiver, static, scope)
    choices = targets(encoder, expr.method, receiver if expr.virtual else None, static, scope.heap)
    callees = [(PureMethod(target.method, target.defined), guard) for target, guard in choices]
    inputs = arguments if receiver is None else (receiver, *arguments)
    return _dispatched(encoder, expr, list(callees), inputs, types, scope)


def creation(encoder: Encoder, expr: New, scope: Scope) -> Symbolic:
    outer = (encoder.target(expr.outer, scope),) if expr.outer else ()
    inputs = (*outer, *_arguments(encoder, expr.constructor, expr.arguments, scope))
    callee = PureMethod(expr.constructor, False)
    return _dispatched(
        encoder, expr, [(callee, encoder.terms.true)], inputs, type_arguments(scope.type_of(expr)), scope
    )


def model_field(encoder: Encoder, expr: FieldAccess, owner: Term | None, scope: Scope) -> Symbolic:
    member = expr.field
    if owner is None or expr.target is None:
        callees = [(ModelField(member, member.owner.representation(member)), encoder.terms.true)]
        return _dispatched(encoder, expr, list(callees), (), {}, scope)
    static = scope.type_of(expr.target)
    choices = dispatch(encoder, owner, static, scope.heap, lambda decl: decl.representation(member))
    callees = [(ModelField(member, clause), guard) for clause, guard in choices]
    return _dispatched(encoder, expr, list(callees), (owner,), type_arguments(static), scope)


def _arguments(
    encoder: Encoder, method: Method, given: tuple[Expr, ...], scope: Scope
) -> tuple[Symbolic, ...]:
    values: list[Symbolic] = []
    for parameter, argument in zip(method.parameters, given, strict=True):
        if is_reference(parameter.type):
            reference = (encoder.term if parameter.nullable else encoder.target)(argument, scope)
            _need_invariants(encoder, argument, method, reference, parameter.type, scope)
            values.append(reference)
        else:
            values.append(encoder.fitted(argument, parameter.type, scope))
    return tuple(values)


def _need_invariants(
    encoder: Encoder, at: Expr, method: Method, reference: Term, static: Type, scope: Scope
) -> None:
    if scope.needs_invariants and not method.helper and method.owner.origin == "source":
        # No hazard: a broken invariant is reported as that.
        encoder.require(invariants.hold_for(encoder, reference, static, scope), at.span, None)


def _dispatched(
    encoder: Encoder,
    expr: Expr,
    callees: list[tuple[Callee, Term]],
    inputs: tuple[Symbolic, ...],
    types: TypeArguments,
    scope: Scope,
) -> Symbolic:
    terms, value = encoder.terms, None
    for callee, guard in callees:
        lazily = callee in scope.callees or (
            not callee.trivial and (len(scope.callees) >= MAX_EAGER_DEPTH or len(callees) > MAX_EAGER_TARGETS)
        )
        inner = replace(
            scope,
            heap=_heap_for(scope.heap, inputs),
            before=None,
            types=types,
            callees=(*scope.callees, callee),
            # The caller answers for the invariants of the objects that it hands over.
            needs_invariants=False,
        )
        key = (callee, inner.heap, inputs, tuple(types.items()))
        if key not in encoder.expanded:
            with encoder.apart() as conditions:
                expand = _deferred if lazily else _expanded
                encoder.expanded[key] = expand(encoder, callee, inputs, inner, expr), conditions
        result, conditions = encoder.expanded[key]
        defined = terms.and_(*conditions.defined)
        hazards = (
            []
            if defined is terms.true
            else [Hazard(terms.not_(defined), expr.span, callee.complaint(spelled(expr)))]
        )
        encoder.conditions.absorb(terms, Conditions([defined], conditions.known, hazards), guard)
        value = result if value is None else choose(terms, guard, result, value)
    assert value is not None
    return value


def _heap_for(heap: Heap, inputs: tuple[Symbolic, ...]) -> Heap:
    """A call on old objects after a step that changed nothing is the same call as before it."""
    if not heap.rules.separate or heap.change or not heap.parent:
        return heap
    for each in inputs:
        if not isinstance(each, Term) or each.level >= heap.level or heap.is_new(each) is heap.terms.true:
            return heap
    return heap.parent


def _expanded(
    encoder: Encoder, callee: Callee, inputs: tuple[Symbolic, ...], scope: Scope, at: Expr
) -> Symbolic:
    return callee.expand(encoder, inputs, scope, at.span)


def _deferred(
    encoder: Encoder, callee: Callee, inputs: tuple[Symbolic, ...], scope: Scope, at: Expr
) -> Symbolic:
    terms, heap = encoder.terms, scope.heap
    arguments = [scalar(each, at.span) for each in inputs]
    key = (callee, tuple(scope.types.items()))
    if (key, "defined") not in heap.definitions:
        plain, fresh = encoder.plain(), replace(scope, callees=(callee,), variables={})
        unfolded: dict[tuple[Term, ...], tuple[Term, Term]] = {}

        def unfold(*given: Term) -> tuple[Term, Term]:
            if given not in unfolded:
                with plain.apart() as conditions:
                    value = callee.expand(plain, given, fresh, at.span)
                defined = terms.and_(*conditions.defined)
                agrees = plain.identical(callee.unknown(heap, given), value, heap)
                unfolded[given] = (
                    defined,
                    terms.and_(conditions.all_known(terms), terms.implies(defined, agrees)),
                )
            return unfolded[given]

        for index, part in enumerate(("defined", "known")):
            heap.definitions[key, part] = Function(
                f"{callee.name}.{part}",
                Sort.BOOL,
                level=heap.level,
                definition=lambda *given, index=index: unfold(*given)[index],
            )
    encoder.conditions.know(heap.level, terms.apply(heap.definitions[key, "known"], *arguments))
    encoder.require(terms.apply(heap.definitions[key, "defined"], *arguments), at.span, None)
    return callee.unknown(heap, arguments)
