"""Frames as predicates on cells, evaluated in the heap at entry."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

from jmlanim.animation.encoding import typing
from jmlanim.animation.encoding.encoder import Encoder, Scope
from jmlanim.animation.encoding.heap import Heap
from jmlanim.animation.encoding.quantifiers import Domain
from jmlanim.animation.encoding.reach import Reach, Reached, static_roots, type_closure
from jmlanim.animation.encoding.slots import Slot, element_slot, field_slot
from jmlanim.animation.encoding.universe import held_type, is_immutable
from jmlanim.model.classes import Field, Method
from jmlanim.model.contracts import (
    AllFields,
    Each,
    Elements,
    Everything,
    FieldLocation,
    GroupMember,
    Location,
)
from jmlanim.model.expressions import This
from jmlanim.model.types import ArrayType, ClassType, Primitive, Type, is_reference, is_subtype
from jmlanim.records import record
from jmlanim.solver import Term


@record
class Place:
    """A cell, or with parts left out, any of several: no `slot` is any slot of the owner, no `index`
    any element, and neither `slot` nor `owner` any static field."""

    slot: Slot | None
    owner: Term | None
    index: Term | None = None


Region = Callable[[Place], Term]


class Footprint:
    """The cells that one frame allows to change."""

    def __init__(
        self, encoder: Encoder, locations: Sequence[Location], scope: Scope, roots: Sequence[Reached] | None
    ) -> None:
        """`roots` are where `\\everything` starts; without them it is the whole heap."""
        self._encoder, self._terms, self._heap, self._roots = encoder, encoder.terms, scope.heap, roots
        self.holds_references = False
        self._regions = [self._region(location, scope, ()) for location in locations]

    @property
    def empty(self) -> bool:
        return not self._regions

    def covers(self, place: Place) -> Term:
        if place.slot and place.slot.field and place.slot.field.final:
            return self._terms.false
        return self._terms.or_(*(region(place) for region in self._regions))

    def _region(self, location: Location, scope: Scope, groups: tuple[Field, ...]) -> Region:
        """An undefined location, such as one behind null, names no cell."""
        with self._encoder.apart() as conditions:
            region = self._named(location, scope, groups)
        self._encoder.learn(conditions)
        defined = self._terms.and_(*conditions.defined)
        return lambda place: self._terms.and_(defined, region(place))

    def _named(self, location: Location, scope: Scope, groups: tuple[Field, ...]) -> Region:
        encoder, terms = self._encoder, self._terms
        match location:
            case Everything():
                self.holds_references = True
                return self._everything
            case AllFields(target):
                self.holds_references = True
                owner = encoder.term(target, scope)
                return lambda place: (
                    self._is(place, owner) if not place.slot or place.slot.field else terms.false
                )
            case FieldLocation():
                return self._field(location, scope, groups)
            case Elements():
                return self._elements(location, scope)
            case Each(variable, low, high, inner):
                domain = Domain.of(terms, encoder.term(low, scope), encoder.term(high, scope))
                with encoder.apart() as conditions:
                    region = self._region(inner, scope.binding(variable, domain.unknown), groups)
                domain.absorb(encoder, conditions, terms.true)
                return lambda place: domain.fold("exists", terms.true, region(place))

    def _is(self, place: Place, owner: Term | None) -> Term:
        if place.owner is None or owner is None:
            return self._terms.boolean(place.owner is owner)
        return self._terms.eq(place.owner, owner)

    def _elements(self, location: Elements, scope: Scope) -> Region:
        encoder, terms = self._encoder, self._terms
        array = encoder.term(location.array, scope)
        low, high = (encoder.term(end, scope) if end else None for end in (location.low, location.high))
        element = (
            location.array.type.element if isinstance(location.array.type, ArrayType) else Primitive.NULL
        )
        self.holds_references |= is_reference(element)

        def region(place: Place) -> Term:
            if place.slot not in (None, element_slot(element)):
                return terms.false
            if place.index is None:
                return self._is(place, array)
            if low is not None and low is high:
                return terms.and_(self._is(place, array), terms.eq(place.index, low))
            above = terms.true if low is None else terms.le(low, place.index)
            return terms.and_(
                self._is(place, array), above, terms.true if high is None else terms.le(place.index, high)
            )

        return region

    def _field(self, location: FieldLocation, scope: Scope, groups: tuple[Field, ...]) -> Region:
        encoder, terms, member = self._encoder, self._terms, location.field
        owner = encoder.term(location.target, scope) if location.target else None
        self.holds_references |= is_reference(held_type(member.type))
        static = location.target.type if location.target else ClassType(member.owner)
        parts: list[tuple[Term, Region]] = []
        if groups.count(member) <= encoder.knowledge.options.max_objects:
            inner = replace(scope, this=owner)
            for guard, each in group_members(encoder, member, owner, static, scope.heap):
                parts.append((guard, self._region(each.location, inner, (*groups, member))))
        else:
            # A group that maps into itself goes on for ever: past the limit, allow too much, not too little.
            parts.append(
                (typing.is_present(scope.heap, owner) if owner else terms.true, lambda _: terms.true)
            )
            self.holds_references = True

        def region(place: Place) -> Term:
            own = self._is(place, owner) if not place.slot or place.slot.field is member else terms.false
            return terms.or_(own, *(terms.and_(guard, part(place)) for guard, part in parts))

        return region

    @cached_property
    def _reach(self) -> tuple[Reach, list[Type]]:
        reach = self._encoder.knowledge.reach(self._heap, self._roots or ())
        return reach, type_closure(self._heap.universe, reach.loose_types)

    def _everything(self, place: Place) -> Term:
        terms, owner = self._terms, place.owner
        if owner is None or self._roots is None:
            return terms.true
        reach, loose = self._reach
        owner = self._encoder.knowledge.simplify(owner) if not owner.is_constant else owner
        found = [
            terms.and_(each.guard, terms.eq(owner, each.reference))
            for each in reach.objects
            if _may_hold(each.path.type, place.slot)
        ]
        if loose:
            found.append(
                terms.and_(
                    terms.within(owner, None, reach.loose_top), typing.has_class(self._heap, owner, loose)
                )
            )
        return terms.or_(*found)


def _may_hold(static: Type, slot: Slot | None) -> bool:
    if slot is None or not isinstance(static, ArrayType | ClassType):
        return True
    if slot.field is None:
        return isinstance(static, ArrayType) or not static.decl.supertypes
    owner = ClassType(slot.field.owner)
    if isinstance(static, ArrayType):
        return False
    return (
        "interface" in (static.decl.kind, owner.decl.kind)
        or is_subtype(static, owner)
        or is_subtype(owner, static)
    )


def group_members(
    encoder: Encoder, group: Field, owner: Term | None, static: Type, heap: Heap
) -> list[tuple[Term, GroupMember]]:
    """What lies in a field's data group, each with the condition that the owner's class puts it there."""
    if owner is None:
        return [(encoder.terms.true, each) for each in group.owner.spec.groups if each.group is group]
    if group.kind == "java" or group.owner.origin != "source":
        types = [static]  # only model and ghost fields gain members in subclasses in practice
    else:
        types = encoder.knowledge.dynamic_types(heap, owner, static)
    decls = dict.fromkeys(
        decl for type_ in types if isinstance(type_, ClassType) for decl in type_.decl.lineage
    )
    return [
        (encoder.instance_of(owner, types[0] if len(types) == 1 else static, ClassType(decl), heap), each)
        for decl in decls
        for each in decl.spec.groups
        if each.group is group
    ]


class Havoc:
    """What a call may change: the cells in the frame of every case that applies."""

    def __init__(
        self, encoder: Encoder, heap: Heap, frames: Sequence[tuple[Term, Callable[[Place], Term]]]
    ) -> None:
        self._encoder, self._terms, self._heap, self._frames = encoder, encoder.terms, heap, frames

    def covers(self, slot: Slot, arguments: tuple[Term, ...]) -> Term:
        if slot.kind == "derived":
            return self._disturbs(slot, arguments)
        owner = arguments[0] if slot.has_owner else None
        place = Place(slot, owner, arguments[1] if slot.kind == "element" else None)
        return self._with_members(place, ())

    def _allows(self, place: Place) -> Term:
        terms = self._terms
        allowed = [(applies, covers(place)) for applies, covers in self._frames]
        if len({each for _, each in allowed}) == 1:
            return allowed[0][1]
        return terms.and_(*(terms.implies(applies, each) for applies, each in allowed))

    def _with_members(self, place: Place, groups: tuple[Field, ...]) -> Term:
        """A stored model field may change whenever something in its data group does."""
        encoder, heap = self._encoder, self._heap
        member, changes = place.slot.field if place.slot else None, [self._allows(place)]
        if member and member.kind == "model" and member not in groups and changes[0] is not self._terms.true:
            scope = Scope(heap, this=place.owner)
            for guard, each in group_members(encoder, member, place.owner, ClassType(member.owner), heap):
                with encoder.apart():
                    inner = _any_cell_of(encoder, each.location, scope)
                changed = self._with_members(inner, (*groups, member)) if inner else self._terms.true
                changes.append(self._terms.and_(guard, changed))
        return self._terms.or_(*changes)

    def _disturbs(self, slot: Slot, arguments: tuple[Term, ...]) -> Term:
        """A pure result stays as it was unless something that its arguments reach may change."""
        terms, member = self._terms, slot.key
        assert isinstance(member, Field | Method)
        heap, given = self._heap, typing.reference_arguments(slot, arguments)
        roots = [
            Reached(each, This(type=static), terms.true) for each, static in given if not is_immutable(static)
        ]
        changes = []
        if member.owner.origin != "library":
            roots += static_roots(heap, member.owner.lineage)
            fields = (each for decl in heap.universe.program.source_classes for each in decl.members.fields)
            if any(each.static and not each.final for each in fields):
                changes.append(self._allows(Place(None, None)))
        if (objects := self._encoder.knowledge.all_reached(heap, roots)) is None:
            return terms.true
        changes += (terms.and_(each.guard, self._allows(Place(None, each.reference))) for each in objects)
        return terms.or_(*changes)


def _any_cell_of(encoder: Encoder, location: Location, scope: Scope) -> Place | None:
    match location:
        case FieldLocation(target, member):
            return Place(field_slot(member), encoder.term(target, scope) if target else None)
        case AllFields(target) | Elements(target):
            return Place(None, encoder.term(target, scope))
    return None
