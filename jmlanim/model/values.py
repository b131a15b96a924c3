"""Concrete values and states, as the interpreter reads them."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Protocol, TypeAlias

from jmlanim.model.classes import ClassDecl, Field, Method
from jmlanim.model.types import Type
from jmlanim.records import record


@record
class Reference:
    """An object, an array or a string. `type` is its erased dynamic type."""

    identity: int
    type: Type


@record
class EnumValue:
    decl: ClassDecl
    ordinal: int


@record
class TypeValue:
    denoted: Type


@record
class Boxed:
    """Boxes have no identity here: equal primitives give the same box."""

    type: Type  # the box class
    value: bool | int | float | TypeValue


# A tuple is a `\seq`, a Fraction a `\real`, and None is null.
Value: TypeAlias = (
    "bool | int | float | Fraction | Reference | EnumValue | TypeValue | Boxed | tuple[Value, ...] | None"
)


class Unevaluable(Exception):
    """The value cannot be computed, as for a quantifier over all integers. It is no verdict."""


class World(Protocol):
    """One concrete state, read on demand. Any method may raise `Unevaluable`."""

    def field(self, target: Value, field: Field) -> Value:
        """A stored field; `target` is None for a static one. Model fields that no `represents`
        clause defines by an expression are stored too."""

    def length(self, array: Reference) -> int: ...

    def element(self, array: Reference, index: int) -> Value: ...

    def string(self, text: str) -> Reference:
        """The interned string with this text."""

    def result(self, method: Method, receiver: Value, arguments: Sequence[Value]) -> Value:
        """What a pure method or constructor gives in this state, where its
        contract does not spell the value out. The interpreter holds the answer against the contract."""

    def existed(self, reference: Reference) -> bool:
        """Whether the object is allocated in this state."""

    def objects(self, type_: Type) -> Sequence[Value]:
        """What a quantifier over this reference type ranges over."""
