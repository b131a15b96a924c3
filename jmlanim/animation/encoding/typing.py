"""What types say about values: ranges, dynamic classes and the non-null default.

These facts ride on the heap's functions as bounds and axioms, so they hold of every cell that a
query reads, and cost nothing for the others.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from jmlanim.animation.encoding.slots import CLASS, LENGTH, NO_NULLS, Slot, holds_only
from jmlanim.animation.encoding.universe import LOWEST_ENUM, MAX_CODE, MAX_LENGTH, enum_decl, is_immutable
from jmlanim.animation.encoding.values import sort_of
from jmlanim.model.classes import Field, Method
from jmlanim.model.types import (
    INTEGER_RANGES,
    ArrayType,
    ClassType,
    Primitive,
    Type,
    TypeVariable,
    erased,
    is_reference,
    unboxed,
)
from jmlanim.solver import Function, Sort, Term

if TYPE_CHECKING:
    from jmlanim.animation.encoding.heap import Heap


def has_class(heap: Heap, reference: Term, types: Sequence[Type]) -> Term:
    """Whether the dynamic type is exactly one of these; false on null."""
    terms, universe = heap.terms, heap.universe
    enums = [decl for type_ in types if (decl := enum_decl(type_))]
    choices = [terms.within(reference, *universe.enum_range(decl)) for decl in enums if decl.enum_constants]
    if codes := [universe.code(type_) for type_ in types if not enum_decl(type_)]:
        stored = terms.not_(terms.within(reference, LOWEST_ENUM, 0))
        if stored is not terms.false:
            choices.append(terms.and_(stored, terms.member(heap.read(CLASS, reference), codes)))
    return terms.or_(*choices)


def instance_of(heap: Heap, reference: Term, type_: Type) -> Term:
    if erased(type_) == heap.universe.object:
        return is_present(heap, reference)
    return has_class(heap, reference, heap.universe.subtypes(type_))


def is_present(heap: Heap, reference: Term) -> Term:
    return heap.terms.not_(heap.terms.eq(reference, heap.terms.integer(0)))


def class_of(heap: Heap, reference: Term, static: Type) -> Term:
    terms, universe = heap.terms, heap.universe
    code = heap.read(CLASS, reference)
    for type_ in universe.subtypes(static):
        if enum_decl(type_):
            code = terms.ite(has_class(heap, reference, [type_]), terms.integer(universe.code(type_)), code)
    return code


def fits(heap: Heap, value: Term, type_: Type) -> Term:
    """Whether an integer lies in its type's range; true of any other value."""
    limits = INTEGER_RANGES.get(type_)
    return heap.terms.within(value, *limits) if limits and not heap.rules.lifted else heap.terms.true


def well_typed(heap: Heap, reference: Term, type_: Type, nullable: bool) -> Term:
    """All that a declaration promises of a reference."""
    terms, universe = heap.terms, heap.universe
    nullable = nullable or heap.rules.nullable
    facts = [has_class(heap, reference, universe.subtypes(type_))]
    for variable, argument in universe.announce(type_, nullable):
        facts.append(heap.read(holds_only(variable, argument, nullable), reference))
    if isinstance(type_, ArrayType) and is_reference(type_.element) and not nullable:
        facts.append(heap.read(NO_NULLS, reference))
    if primitive := unboxed(type_):
        facts.append(heap.constants.is_canonical_box(reference, primitive))
    present = terms.and_(*facts)
    return terms.implies(is_present(heap, reference), present) if nullable else present


def arbitrary(heap: Heap, name: str, type_: Type, nullable: bool = False, level: int | None = None) -> Term:
    """A new unknown of this type. A reference is to any object that the heap may hold."""
    slot = Slot("field", name, type_, nullable)
    return heap.terms.apply(function_for(heap, slot, level))


def function_for(heap: Heap, slot: Slot, level: int | None = None) -> Function:
    """The function that gives one layer's cells of one slot."""
    level = heap.level if level is None else level
    name = slot.name if isinstance(slot.key, str) and slot.kind == "field" else f"{slot.name}@{heap.level}"
    if slot.part == "length":
        return Function(name, Sort.INT, 0, MAX_LENGTH, level)
    if slot.type is Primitive.TYPE:
        return Function(name, Sort.INT, 0 if slot == CLASS else 1, MAX_CODE, level, small=False)
    if not is_reference(slot.type):
        low, high = (None, None) if heap.rules.lifted else INTEGER_RANGES.get(slot.type, (None, None))
        return Function(name, sort_of(slot.type), low, high, level)
    low, high = _reference_bounds(heap, slot)
    if slot.kind != "element":
        heap.universe.announce(slot.type, slot.nullable or heap.rules.nullable)
    return Function(name, Sort.INT, low, high, level, small=False, axiom=_reference_axiom(heap, slot))


def is_length(term: Term) -> bool:
    """Whether it reads the length of an array or a sequence; no Java type has the same range."""
    return term.function is not None and (term.function.low, term.function.high) == (0, MAX_LENGTH)


def reference_arguments(slot: Slot, arguments: Sequence[Term]) -> list[tuple[Term, Type]]:
    """The objects among a derived slot's arguments, with their static types."""
    member = slot.key
    assert isinstance(member, Field | Method)
    types: list[Type] = []
    if isinstance(member, Method) and member.constructor:
        outer = member.owner.members.outer_field
        types += [outer.type] if outer else []
    elif not member.static:
        types.append(ClassType(member.owner))
    if isinstance(member, Method):
        types += (parameter.type for parameter in member.parameters)
    return [pair for pair in zip(arguments, types, strict=False) if is_reference(pair[1])]


def _reference_bounds(heap: Heap, slot: Slot) -> tuple[int, int]:
    nullable = slot.nullable or heap.rules.nullable
    if (decl := enum_decl(slot.type)) and decl.enum_constants:
        first, last = heap.universe.enum_range(decl)
        return first, 0 if nullable else last
    if slot.kind == "derived":
        return heap.scratches[-1].lowest, heap.top
    if heap.lowest < LOWEST_ENUM or slot.kind == "element":
        return heap.lowest, heap.top
    if any(map(enum_decl, heap.universe.subtypes(slot.type))):
        return LOWEST_ENUM, heap.top
    return 0 if nullable else 1, heap.top


def _reference_axiom(heap: Heap, slot: Slot) -> Callable[[Term], Term]:
    terms, universe = heap.terms, heap.universe

    def of_element(cell: Term) -> Term:
        array, index = cell.args
        inside = terms.and_(terms.within(index, 0, None), terms.lt(index, heap.read(LENGTH, array)))
        facts = [
            terms.implies(has_class(heap, array, [type_]), well_typed(heap, cell, type_.element, True))
            for type_ in list(universe.array_types)
            if is_reference(type_.element)
        ]
        if heap.rules.isolated:
            facts.append(terms.implies(has_class(heap, cell, universe.array_types), heap.is_new(cell)))
        if not heap.rules.nullable:
            nested = [t for t in universe.array_types if is_reference(t.element)]
            deeper = terms.implies(has_class(heap, cell, nested), heap.read(NO_NULLS, cell))
            facts.append(
                terms.implies(heap.read(NO_NULLS, array), terms.and_(is_present(heap, cell), deeper))
            )
        return terms.implies(inside, terms.and_(*facts))

    def of_field(cell: Term) -> Term:
        item = slot.part == "item"
        facts = [well_typed(heap, cell, slot.type, slot.nullable)]
        if (
            heap.rules.isolated
            and not item
            and not is_immutable(slot.type)
            and erased(slot.type) != universe.object
        ):
            shared = [each for each in universe.subtypes(slot.type) if enum_decl(each) or is_immutable(each)]
            owned = terms.or_(heap.is_new(cell), has_class(heap, cell, shared))
            facts.append(terms.implies(is_present(heap, cell), owned))
        if isinstance(slot.type, TypeVariable) and slot.field and slot.has_owner:
            for argument, nullable in list(universe.bindings.get(slot.type, ())):
                promised = heap.read(holds_only(slot.type, argument, nullable), cell.args[0])
                facts.append(terms.implies(promised, well_typed(heap, cell, argument, nullable or not item)))
        return terms.and_(*facts)

    return of_element if slot.kind == "element" else of_field
