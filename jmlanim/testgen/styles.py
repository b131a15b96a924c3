"""The kinds of value that an open input is given: extremes, typical numbers, lengths and contents.

A style is a wish. The input gets the nearest value that the contract and the earlier inputs leave, so
`least` is the lower end of its domain given the values chosen before it, and styles never conflict.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from random import Random
from typing import Literal

from jmlanim.animation.creation import is_container
from jmlanim.animation.encoding import typing
from jmlanim.animation.encoding.heap import Heap
from jmlanim.animation.encoding.universe import enum_decl
from jmlanim.animation.encoding.values import Seq
from jmlanim.animation.parts import Part
from jmlanim.animation.settling import Letter
from jmlanim.model.expressions import Constant, Expr, Index, Name, Variable, walk
from jmlanim.model.types import (
    INTEGER_RANGES,
    ArrayType,
    Primitive,
    Type,
    erased,
    is_floating,
    is_reference,
    is_subtype,
    unboxed,
)
from jmlanim.solver import Sort, Store, Term

Numbers = Literal[
    "typical", "large", "negative", "zero", "least", "greatest", "nan", "equal", "falling", "extreme"
]  # fmt: skip


@dataclass(frozen=True)
class Style:
    word: str
    numbers: Numbers = "typical"
    length: int | None = None
    ordinal: int | None = None
    condition: Term | None = None  # which object it is; this alone can conflict with other inputs


TYPICAL = Style("typical")
LARGE = Style("large", "large", 7)
NEGATIVE = Style("negative", "negative")
ZERO = Style("zero", "zero")
LEAST = Style("least", "least", 0)
GREATEST = Style("greatest", "greatest", 5)
_SHAPES = (
    Style("empty", length=0),
    Style("single", length=1),
    Style("falling pair", "falling", 2),
    Style("three equal", "equal", 3),
    Style("extremes", "extreme", 4),
    Style("long", length=9),
)
_LARGEST_FLOAT = {Sort.FLOAT32: 3.4028234663852886e38, Sort.FLOAT64: sys.float_info.max}
_MAX_CONSTANTS = 8


def styles_of(type_: Type) -> tuple[Style, ...]:
    """The boundary styles of a type. An object has none of its own."""
    type_ = unboxed(type_) or type_
    if type_ is Primitive.BOOLEAN:
        return Style("false", "least"), Style("true", "greatest")
    if decl := enum_decl(type_):
        listed = [Style(name, ordinal=ordinal) for ordinal, name in enumerate(decl.enum_constants)]
        return tuple(listed[: _MAX_CONSTANTS - 1] + listed[_MAX_CONSTANTS - 1 :][-1:])
    if is_floating(type_):
        return LEAST, GREATEST, ZERO, Style("NaN", "nan")
    if not is_reference(type_):
        return LEAST, GREATEST
    return _SHAPES if is_container(type_) else ()


class Taste:
    """Tells `settle` what to aim for. Equal seeds give equal wishes."""

    def __init__(self, styles: Mapping[Variable, Style], store: Store, seed: str) -> None:
        self.styles, self.store, self.terms = styles, store, store.terms
        self.random = Random(seed)
        self._serial = count(2)
        self._repeated = self.random.randint(2, 30)

    def __call__(self, part: Part, heap: Heap) -> Iterator[Term]:
        terms, value, style = self.terms, part.value, self._style(part.path)
        if isinstance(value, Seq):
            yield terms.sub(value.length, terms.integer(self._length(part, style)))
        elif isinstance(part.path, Letter):
            yield terms.sub(value, terms.integer(self._letter(style)))
        elif not is_reference(part.type):
            yield from self._primitive(value, part.type, part.path, style)
        else:
            yield terms.eq(value, terms.integer(0))
            if primitive := unboxed(part.type):
                yield from self._primitive(
                    heap.constants.unbox(value, primitive), primitive, part.path, style
                )
            elif decl := enum_decl(part.type):
                wish = self._number(0, len(decl.enum_constants) - 1, part.path, style, style.ordinal)
                yield terms.sub(value, terms.integer(heap.universe.enum_range(decl)[0] + wish))
            elif not isinstance(part.path, Name):
                yield from self._inner_object(value, part.type, heap)

    def _style(self, path: Expr) -> Style:
        path = path.string if isinstance(path, Letter) else path
        root = next((node.variable for node in walk(path) if isinstance(node, Name)), None)
        return self.styles.get(root, TYPICAL) if root else TYPICAL

    def _length(self, part: Part, style: Style) -> int:
        path = part.path.string if isinstance(part.path, Letter) else part.path
        if any(isinstance(node, Index) for node in walk(path)):
            return self.random.randint(1, 4)
        return self.random.randint(3, 6) if style.length is None else style.length

    def _letter(self, style: Style) -> int:
        letters = {"equal": "e", "extreme": ' "Z09\\é'}.get(style.numbers, "abcdefgh")
        return ord(self.random.choice(letters))

    def _inner_object(self, value: Term, type_: Type, heap: Heap) -> Iterator[Term]:
        """Of a class that is easy to write down, and shared with nothing."""
        if is_subtype(heap.universe.string, type_):
            yield self.terms.not_(typing.has_class(heap, value, [heap.universe.string]))
        elif isinstance(type_, ArrayType):
            yield self.terms.not_(typing.has_class(heap, value, [erased(type_)]))
        if is_container(type_) or is_subtype(heap.universe.string, type_):
            yield self.terms.not_(self.terms.eq(value, heap.reference(next(self._serial))))

    def _primitive(self, value: Term, type_: Type, path: Expr, style: Style) -> Iterator[Term]:
        terms = self.terms
        if type_ is Primitive.BOOLEAN:
            yield terms.not_(value) if self._number(0, 1, path, style) else value
        elif value.sort is Sort.INT:
            low, high = self.store.interval(value)
            least, greatest = INTEGER_RANGES.get(type_, INTEGER_RANGES[Primitive.LONG])
            low, high = least if low is None else low, greatest if high is None else high
            letter = type_ is Primitive.CHAR and style.numbers == "typical"
            wish = self._number(low, high, path, style, self._letter(style) if letter else None)
            yield terms.sub(value, terms.integer(wish))
        else:
            if largest := _LARGEST_FLOAT.get(value.sort):
                fixed = {"least": -largest, "greatest": largest, "zero": 0.0, "nan": math.nan}
                number = fixed.get(style.numbers, self._number(-4000, 4000, path, style) / 4)
                yield terms.not_(terms.eq(value, terms.floating(number, value.sort)))
            yield value

    def _number(self, low: int, high: int, path: Expr, style: Style, usual: int | None = None) -> int:
        random, position = self.random, _position(path)
        match style.numbers:
            case "least":
                return low
            case "greatest":
                return high
            case "extreme":
                return high if position % 2 else low
            case "zero":
                return min(max(0, low), high)
            case "equal":
                usual = self._repeated
            case "falling":
                usual = self._repeated - 7 * position
            case "large":
                usual = random.randint(101, 999)
            case "negative":
                usual = -random.randint(2, 60)
            case _ if usual is None:
                usual = random.randint(-20, 60) if isinstance(path, Index) else random.randint(2, 60)
        if low <= usual <= high:
            return usual
        if high - low <= 1000:
            return random.randint(low, high)
        return low + abs(usual) if usual < low else high - abs(usual)


def _position(path: Expr) -> int:
    index = path.index if isinstance(path, Index) else None
    return index.value if isinstance(index, Constant) and isinstance(index.value, int) else 0
