"""A heap is a chain of layers over an arbitrary first one, and a cell is read down the chain on demand."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import Protocol

from jmlanim.animation.encoding import typing
from jmlanim.animation.encoding.constants import Constants
from jmlanim.animation.encoding.slots import Slot, field_slot
from jmlanim.animation.encoding.universe import BLOCK, LOWEST_ENUM, MAX_REFERENCE, Universe
from jmlanim.animation.encoding.values import Seq, Symbolic, Unsupported
from jmlanim.model.classes import Field
from jmlanim.model.source import NOWHERE
from jmlanim.model.types import SeqType
from jmlanim.records import record
from jmlanim.solver import Function, Term

Cell = tuple[Slot, tuple[Term, ...]]


class Change(Protocol):
    def covers(self, slot: Slot, arguments: tuple[Term, ...]) -> Term:
        """Whether this cell of an object that already exists may change."""


@record
class Rules:
    """How a layer's own cells may be filled."""

    # Everything that the step chooses is a function of this layer's level, the classes and lengths of
    # new objects included, so that a query can quantify over the step's outcomes.
    separate: bool = False
    idle: bool = False  # it only allocates, so even if it is separate, pure results stay as they were
    isolated: bool = False  # new objects own their fields' objects and their rows, though not their elements
    lifted: bool = False  # integers are unbounded
    nullable: bool = False  # the non-null default is off


PLAIN = Rules()


class Heap:
    """Owns the references from `start` (exclusive) to `top`; none if they are equal."""

    def __init__(
        self,
        universe: Universe,
        parent: Heap | None = None,
        *,
        change: Change | None = None,
        allocates: bool = True,
        rules: Rules = PLAIN,
        level: int | None = None,
        written: Callable[[Slot, tuple[Term, ...]], Term | None] | None = None,
    ) -> None:
        """`written` gives the cells whose new values are known; the other changed ones are arbitrary."""
        self.universe = universe
        self.terms = universe.terms
        self.parent = parent
        self.change = change
        self.rules = rules
        self.written = written
        self.level: int = level if level is not None else parent.level + 1 if parent else 0
        self.start: int = parent.top if parent else 0
        self.top: int = self.start + (BLOCK if allocates else 0)
        self.lowest = LOWEST_ENUM
        # No object that is younger than this has been stored into an older one.
        self.linked_top: int = self.top if change or not parent else parent.linked_top
        self.first: Heap = parent.first if parent else self
        self.constants: Constants = parent.constants if parent else Constants(self)
        self.definitions: dict[Hashable, Function] = {}
        self._functions: dict[Slot, Function] = {}
        self._cells: dict[Cell, Term] = {}
        self.typed_by: Heap = parent.typed_by if parent and not rules.separate else self
        self.scratches: tuple[Scratch, ...] = parent.scratches if parent else ()
        if self.typed_by is self:
            self.scratches += (Scratch(self),)

    @staticmethod
    def arbitrary(universe: Universe) -> Heap:
        """Any state at all."""
        return Heap(universe)

    @staticmethod
    def initial(universe: Universe) -> Heap:
        """The state in which a program starts: static fields have their initialisers' values."""
        heap = Heap(universe)
        heap.constants.at_start = True
        return heap

    def choices(self, rules: Rules, level: int | None) -> Heap:
        """A layer beside the next one, whose every cell the step is free to choose."""
        return Heap(self.universe, self, change=_Anything(self), rules=rules, level=level)

    def reference(self, number: int) -> Term:
        """One of the references that this layer owns, counted from 1."""
        return self.terms.integer(self.start + number)

    def is_new(self, reference: Term) -> Term:
        return self.terms.within(reference, self.start + 1, None)

    def is_scratch(self, reference: Term) -> Term:
        """Whether it is an object that a pure call in this heap may have created."""
        return self.scratches[-1].is_new(reference)

    def field(self, field: Field, owner: Term | None) -> Symbolic:
        if owner is not None and (text := self.constants.chars_of(field, owner)):
            return text
        return self.value(field_slot(field), *(() if owner is None else (owner,)))

    def value(self, slot: Slot, *arguments: Term) -> Symbolic:
        if not isinstance(slot.type, SeqType):
            return self.read(slot, *arguments)
        if isinstance(slot.type.element, SeqType):
            raise Unsupported("a stored sequence of sequences", getattr(slot.key, "span", NOWHERE))
        nullable = slot.nullable or slot.type.nullable
        items = replace(slot, part="item", type=slot.type.element, nullable=nullable)
        return Seq(self.read(replace(slot, part="length"), *arguments), partial(self.read, items, *arguments))

    def read(self, slot: Slot, *arguments: Term) -> Term:
        value = self._read_layers(slot, arguments)
        if slot.has_owner:
            # The first scratch region shares the first heap's timeless cells.
            for scratch in self.scratches[slot.kind == "timeless" :]:
                if (inside := scratch.is_new(arguments[0])) is not self.terms.false:
                    value = self.terms.ite(inside, scratch.own(slot, arguments), value)
        return value

    def _read_layers(self, slot: Slot, arguments: tuple[Term, ...]) -> Term:
        terms, cell, timeless = self.terms, (slot, arguments), slot.kind == "timeless"
        undecided: list[tuple[Heap, Term]] = []
        layer = top = self.typed_by if timeless else self
        while (value := layer._cells.get(cell)) is None:
            guard = layer._covers(slot, arguments)
            if guard is terms.true or layer.parent is None:
                value = layer.own(slot, arguments)
                break
            if guard is not terms.false:
                undecided.append((layer, guard))
            layer = layer.parent.typed_by if timeless else layer.parent
        for layer, guard in reversed(undecided):
            value = layer._cells[cell] = terms.ite(guard, layer.own(slot, arguments), value)
        top._cells[cell] = value
        return value

    def _covers(self, slot: Slot, arguments: tuple[Term, ...]) -> Term:
        terms = self.terms
        if slot.kind == "derived" and self.rules.separate and not self.rules.idle:
            return terms.true
        new = self.is_new(arguments[0]) if slot.has_owner and self.top > self.start else terms.false
        if slot.kind == "derived" and self.top > self.start:
            identities = typing.reference_arguments(slot, arguments)
            new = terms.or_(*(self.is_new(argument) for argument, _ in identities))
        if new is terms.true or self.change is None or slot.kind == "timeless":
            return new
        return terms.or_(new, self.change.covers(slot, arguments))

    def own(self, slot: Slot, arguments: tuple[Term, ...]) -> Term:
        """The cell's value if this layer is the one that set it."""
        if self.written and (value := self.written(slot, arguments)) is not None:
            return value
        if self is self.first and slot.field and (value := self.constants.initial(slot.field)) is not None:
            return value
        if slot not in self._functions:
            self._functions[slot] = typing.function_for(self, slot)
        return self.terms.apply(self._functions[slot], *arguments)


@record
class _Anything:
    heap: Heap

    def covers(self, slot: Slot, arguments: tuple[Term, ...]) -> Term:
        return self.heap.terms.true


class Scratch(Heap):
    """The cells of objects that pure calls create. Their fields may refer to anything."""

    def __init__(self, owner: Heap) -> None:
        self.__dict__.update(vars(owner), written=None, rules=PLAIN, _functions={}, top=MAX_REFERENCE)
        self.region_top = LOWEST_ENUM - 1 - BLOCK * len(owner.scratches)
        self.lowest = self.region_top - BLOCK + 1
        self.scratches = (*owner.scratches, self)

    def is_new(self, reference: Term) -> Term:
        return self.terms.within(reference, self.lowest, self.region_top)
