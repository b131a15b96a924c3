"""The kinds of storage in a heap. A slot and its arguments name one cell."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Literal

from jmlanim.model.classes import Field, Method
from jmlanim.model.types import Primitive, Type, TypeVariable, is_reference
from jmlanim.records import record


@record
class Slot:
    """
    | Kind | Arguments | Cell |
    |---|---|---|
    | `field` | the object, unless static | A stored field |
    | `element` | the array, the index | An array element |
    | `derived` | the receiver unless static, the arguments | What a pure method or a model field gives |
    | `timeless` | the object | What never changes: its class, its length, what it may hold |

    A sequence takes two slots: its `length`, and its `item`s with the index as a last argument.
    """

    kind: Literal["field", "element", "derived", "timeless"]
    key: Hashable
    type: Type
    nullable: bool = True
    part: Literal["", "length", "item"] = ""

    @property
    def field(self) -> Field | None:
        return self.key if self.kind == "field" and isinstance(self.key, Field) else None

    @property
    def has_owner(self) -> bool:
        return self.kind != "derived" and not (self.field and self.field.static)

    @property
    def name(self) -> str:
        key = self.key.name if isinstance(self.key, Field | Method) else self.key
        return f"{key}.{self.part}" if self.part else str(key)


CLASS = Slot("timeless", "class", Primitive.TYPE)
LENGTH = Slot("timeless", "length", Primitive.INT, part="length")
# JML's non-null default reaches an array's elements at every depth.
NO_NULLS = Slot("timeless", "no-nulls", Primitive.BOOLEAN)


def field_slot(field: Field) -> Slot:
    return Slot("field", field, field.type, field.nullable)


def element_slot(element: Type) -> Slot:
    """Arrays of references share one slot, because an `Object[]` may be a `String[]`."""
    return Slot("element", "element", Primitive.NULL if is_reference(element) else element)


def derived_slot(member: Field | Method, type_: Type) -> Slot:
    return Slot("derived", member, type_, member.nullable)


def holds_only(variable: TypeVariable, argument: Type, nullable: bool) -> Slot:
    """True of an object whose fields of type `variable` hold only `argument`s."""
    return Slot("timeless", (variable, argument, nullable), Primitive.BOOLEAN)
