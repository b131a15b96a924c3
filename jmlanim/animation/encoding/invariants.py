"""Which invariants bind an object, and whether they hold."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from jmlanim.animation.encoding import typing
from jmlanim.animation.encoding.heap import Heap
from jmlanim.animation.encoding.values import Conditions
from jmlanim.model.classes import ClassDecl
from jmlanim.model.contracts import Clause
from jmlanim.model.types import ClassType, Type, erased, type_arguments
from jmlanim.solver import Function, Sort, Term

if TYPE_CHECKING:
    from jmlanim.animation.encoding.encoder import Encoder, Scope

# With more specified subclasses than this, an object of unknown class answers to its static type alone.
MAX_SUBCLASSES = 8


def classes_of(
    encoder: Encoder, reference: Term, static: Type, heap: Heap, exactly: bool = False
) -> Iterator[tuple[ClassDecl, Term]]:
    """The classes whose specifications bind the object, each with the condition that they do."""
    type_ = erased(static)
    if not isinstance(type_, ClassType):
        return
    dynamic = [type_] if exactly else encoder.knowledge.dynamic_types(heap, reference, type_)
    if len(dynamic) == 1:
        type_ = dynamic[0]
    present = typing.is_present(heap, reference)
    certain = type_.decl.lineage if isinstance(type_, ClassType) else ()
    yield from ((decl, present) for decl in certain)
    if len(dynamic) > 1 and type_ != heap.universe.object:
        possible = dict.fromkeys(d for t in dynamic if isinstance(t, ClassType) for d in t.decl.lineage)
        specified = [decl for decl in possible if decl not in certain and _says_something(decl)]
        if len(specified) <= MAX_SUBCLASSES:
            yield from ((decl, typing.instance_of(heap, reference, ClassType(decl))) for decl in specified)


def binding(
    encoder: Encoder, reference: Term, static: Type, heap: Heap, exactly: bool = False
) -> Iterator[tuple[ClassDecl, Clause, Term]]:
    """The instance invariants of an object, each with its class and the condition that it applies."""
    for decl, guard in classes_of(encoder, reference, static, heap, exactly):
        if guard is not encoder.terms.false:
            yield from ((decl, clause, guard) for clause in decl.spec.invariants)


def scope_for(reference: Term | None, static: Type, scope: Scope) -> Scope:
    """A pure call inside an invariant does not need that invariant."""
    return replace(scope, this=reference, variables={}, types=type_arguments(static), needs_invariants=False)


def hold_for(encoder: Encoder, reference: Term, static: Type, scope: Scope, exactly: bool = False) -> Term:
    """Whether the invariants that are checked hold. True on null."""
    terms, heap = encoder.terms, scope.heap
    key = ("invariants", erased(static), exactly)
    if key in scope.callees:
        return _deferred(encoder, reference, static, scope)
    if (memo := (*key, heap, reference)) not in encoder.expanded:
        inner = replace(scope_for(reference, static, scope), callees=(*scope.callees, key))
        with encoder.apart() as conditions:
            held = [
                terms.implies(guard, encoder.under(guard, encoder.holds, clause.expr, inner))
                for decl, clause, guard in binding(encoder, reference, static, heap, exactly)
                if not decl.imposes_invariants
            ]
        encoder.expanded[memo] = terms.and_(*held), conditions
    value, conditions = encoder.expanded[memo]
    encoder.learn(conditions)
    assert isinstance(value, Term)
    return value


def impose(encoder: Encoder, reference: Term, static: Type, scope: Scope) -> None:
    """Assume the invariants that hold by construction, such as a set's having no duplicates."""
    type_ = erased(static)
    if not isinstance(type_, ClassType):
        return
    terms, heap = encoder.terms, scope.heap
    for decl in type_.decl.lineage:
        if decl.imposes_invariants and decl not in scope.callees:
            inner = replace(scope_for(reference, static, scope), callees=(*scope.callees, decl))
            for clause in decl.spec.invariants:
                predicate = encoder.predicate(clause.expr, inner)
                promised = Conditions(known={heap.level: [predicate.known, predicate.holds]})
                encoder.conditions.absorb(terms, promised, typing.is_present(heap, reference))


def _says_something(decl: ClassDecl) -> bool:
    return decl.origin == "source" and bool(decl.spec.invariants or decl.spec.constraints)


def _deferred(encoder: Encoder, reference: Term, static: Type, scope: Scope) -> Term:
    """`\\invariant_for` inside an invariant, as for a linked list: unfolded as far as a query needs."""
    terms, heap = encoder.terms, scope.heap

    def parts(target: Term) -> tuple[Term, Term]:
        plain = encoder.plain()
        predicate = plain.predicate_of(
            lambda: hold_for(plain, target, static, replace(scope, callees=()), True)
        )
        return predicate.value, predicate.known

    def function(part: int) -> Term:
        new = Function(
            "invariants", Sort.BOOL, level=heap.level, definition=lambda target: parts(target)[part]
        )
        return terms.apply(heap.definitions.setdefault(("invariants", static, part), new), reference)

    present = typing.is_present(heap, reference)
    encoder.conditions.know(heap.level, terms.implies(present, function(1)))
    return terms.implies(present, function(0))
