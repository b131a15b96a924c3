"""What a value can be, in words."""

from __future__ import annotations

from typing import Any

from jmlanim.animation.encoding import typing
from jmlanim.animation.encoding.constants import text_of
from jmlanim.animation.encoding.heap import Heap
from jmlanim.animation.encoding.universe import enum_decl
from jmlanim.animation.encoding.values import Seq
from jmlanim.animation.parts import Part, cells_of, element_of, fields_of, length_of
from jmlanim.animation.state import State
from jmlanim.model.expressions import Expr, Name, Unbox
from jmlanim.model.printing import spelled, spelled_constant
from jmlanim.model.types import (
    INTEGER_RANGES,
    ClassType,
    Primitive,
    Type,
    erased,
    is_reference,
    is_subtype,
    unboxed,
)
from jmlanim.records import record
from jmlanim.solver import Fact, No, Range, Sort, Store, Term, Unknown, Yes, formula

MAX_HOLES = 3
MAX_LISTED = 8
MAX_TEXT = 80


@record
class Description:
    """`text` is a value, or the values that the instances of the state give: `1..9`, `1 | 5`, `a | null`.

    Both ends of a range occur; there may be holes in it beside those shown. `~` marks an end that the
    solver could not prove, and `?` a value about which it could say nothing.
    """

    text: str
    fixed: bool
    formula: str = ""  # in terms of the open values, where that is short

    def __str__(self) -> str:
        return f"{self.text}  (= {self.formula})" if self.formula else self.text


UNDECIDED = Description("?", False)


class Describer:
    def __init__(self, state: State, heap: Heap | None = None) -> None:
        self.state, self.heap = state, heap or state.heap
        self.terms, self.solver = state.engine.terms, state.engine.solver
        opened = (each for each in state.names.bindings() if each.opened and isinstance(each.value, Term))
        self._names = {each.value: each.variable.name for each in opened}

    def describe(self, part: Part, nested: bool = False) -> Description:
        """Arrays and collections are listed, unless `nested` in another one."""
        promised = part.promise is not None and part.promise is not self.terms.true
        store = (
            self.state.store.add([Fact(part.promise, None)])
            if promised and part.promise
            else self.state.store
        )
        if isinstance(part.value, Seq):
            return self.contents(part, part.value)
        value = store.simplify(part.value)
        if not is_reference(part.type):
            return self._primitive(store, value, part)
        return self._reference(store, value, part, nested)

    def contents(self, part: Part, cells: Seq) -> Description:
        length = self.describe(length_of(part, cells))
        if not length.fixed:
            return Description(f"[length {length.text}]", False)
        count = int(length.text)
        items = [
            self.describe(element_of(part, cells, i, self.heap), True) for i in range(min(count, MAX_LISTED))
        ]
        rest = [f"… {count} in all"] if count > MAX_LISTED else []
        text = ", ".join([*(each.formula or each.text for each in items), *rest])
        return Description(f"[{text}]", all(each.fixed for each in items) and not rest)

    def _primitive(self, store: Store, value: Term, part: Part) -> Description:
        type_ = part.type
        if value.is_constant:
            return Description(self._literal(value.value, type_), True)
        found = (
            Unknown("no ranges") if value.sort is Sort.REAL else self.solver.range(store, value, MAX_HOLES)
        )
        if not isinstance(found, Range):
            return UNDECIDED
        pieces = [
            self._literal(low, type_)
            if low == high and low is not None
            else f"{self._end(low, type_, '-∞')}..{self._end(high, type_, '∞')}"
            for low, high in found.intervals
        ]
        if found.gappy:  # a few of the gaps would pass for all of them
            low, high = found.intervals[0][0], found.intervals[-1][1]
            pieces = [f"{self._end(low, type_, '-∞')}..{self._end(high, type_, '∞')} with gaps"]
        if type_ is Primitive.BOOLEAN and found.intervals[0][0] != found.intervals[-1][1]:
            pieces = ["false", "true"]
        pieces += ["NaN"] * found.nan
        fixed = len(pieces) == 1 and ".." not in pieces[0].strip("'") and found.exact
        short = None if fixed else formula(value, self._names.get)
        short = None if isinstance(part.path, Name) and short == part.path.variable.name else short
        return Description(("" if found.exact else "~") + " | ".join(pieces), fixed, short or "")

    def _end(self, end: object, type_: Type, infinity: str) -> str:
        if end is None:
            return infinity
        limits = INTEGER_RANGES.get(type_)
        if limits and end in limits and type_ in (Primitive.INT, Primitive.LONG):
            return (
                ("MIN" if end == limits[0] else "MAX")
                if type_ is Primitive.INT
                else f"Long.{'MIN' if end == limits[0] else 'MAX'}"
            )
        return self._literal(end, type_)

    def _literal(self, value: Any, type_: Type) -> str:
        if type_ is Primitive.TYPE:
            return str(self.heap.universe.type_of(value) or "?")
        if type_ is Primitive.BOOLEAN:
            return "true" if value else "false"
        is_number = type_ is not Primitive.CHAR and isinstance(value, int)
        return spelled_constant(value, Primitive.BIGINT if is_number else type_)

    def _possible(self, store: Store, claim: Term) -> bool:
        """An undecided claim counts as possible."""
        claim = store.simplify(claim)
        return bool(claim.value) if claim.is_constant else not isinstance(self.solver.solve(store, claim), No)

    def _reference(self, store: Store, value: Term, part: Part, nested: bool) -> Description:
        terms, heap = self.terms, self.heap
        present = typing.is_present(heap, value)
        if not self._possible(store, present):
            return Description("null", True)
        if not self._possible(store, terms.not_(present)):
            return self._object(store, value, part, nested)
        others = self._object(
            store.add([Fact(present, None)]), value, Part(part.path, value, present), nested
        )
        return Description(f"{others.text} | null", False)

    def _object(self, store: Store, value: Term, part: Part, nested: bool) -> Description:
        terms, heap = self.terms, self.heap
        types = self.state.knowledge.dynamic_types(heap, value, part.type)
        type_ = types[0] if len(types) == 1 else erased(part.type)
        if primitive := unboxed(type_):
            held = Part(Unbox(part.path, type=primitive), heap.constants.unbox(value, primitive))
            return self._primitive(store, store.simplify(heap.constants.unbox(value, primitive)), held)
        if decl := enum_decl(type_):
            numbered = enumerate(decl.enum_constants, heap.universe.enum_range(decl)[0])
            names = [
                name
                for number, name in numbered
                if self._possible(store, terms.eq(value, terms.integer(number)))
            ]
            return Description(" | ".join(names), len(names) == 1)
        if type_ == heap.universe.string:
            return self._string(store, value)
        if (cells := cells_of(part, heap)) and not nested:
            return self.contents(part, cells)
        if isinstance(type_, ClassType) and type_.decl.origin == "library" and not nested:
            columns = [
                each
                for each in fields_of(part, heap, self.state.encoder(), False)
                if isinstance(each.value, Seq)
            ]
            if columns:
                described = [self.describe(each) for each in columns]
                return Description(
                    " → ".join(each.text for each in described), all(each.fixed for each in described)
                )
        return self._identity(store, value, part, type_)

    def _identity(self, store: Store, value: Term, part: Part, type_: Type) -> Description:
        """The names of the objects that it may be."""
        terms, own = self.terms, spelled(part.path)
        names: list[str] = []
        elsewhere: list[Term] = []
        for each in self.state.reach.objects:
            if spelled(each.path) == own:
                break  # objects are listed nearest first, so this one and later ones are no better names
            same = terms.and_(each.guard, terms.eq(value, each.reference))
            related = is_subtype(each.path.type, type_) or is_subtype(type_, each.path.type)
            if related and self._possible(store, terms.and_(same, *elsewhere)):
                names.append(spelled(each.path))
                elsewhere.append(terms.not_(same))
        if not self._possible(store, terms.and_(*elsewhere)):
            return Description(" | ".join(names), len(names) == 1)
        return Description(
            " | ".join([*names, f"another {type_}" if names else f"{type_} object"]), not names
        )

    def _string(self, store: Store, value: Term) -> Description:
        terms, heap = self.terms, self.heap
        if value in heap.constants.texts:
            return Description(spelled_constant(heap.constants.texts[value], heap.universe.string), True)
        chars = heap.field(heap.universe.program.string_chars, value)
        assert isinstance(chars, Seq)
        length = self._primitive(
            store, store.simplify(chars.length), Part(Expr(type=Primitive.INT), chars.length)
        )
        answer = self.solver.solve(store)
        if length.fixed and int(length.text) <= MAX_TEXT and isinstance(answer, Yes):
            cells = [chars.at(terms.integer(index)) for index in range(int(length.text))]
            units = [int(answer.model.value(each)) for each in cells]
            same = terms.and_(
                *(terms.eq(cell, terms.integer(unit)) for cell, unit in zip(cells, units, strict=True))
            )
            if not self._possible(store, terms.not_(same)):
                return Description(spelled_constant(text_of(units), heap.universe.string), True)
        return Description(f"a String of length {length.text}", False)
