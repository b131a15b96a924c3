"""The parts of a value that a script can name: fields, lengths and elements."""

from __future__ import annotations

from collections.abc import Iterator

from jmlanim.animation.encoding.encoder import Encoder, Scope
from jmlanim.animation.encoding.heap import Heap
from jmlanim.animation.encoding.slots import LENGTH, element_slot
from jmlanim.animation.encoding.universe import held_type
from jmlanim.animation.encoding.values import Seq, Symbolic, Unsupported
from jmlanim.model.expressions import Cast, Constant, Expr, FieldAccess, Index, Length, Name, Variable
from jmlanim.model.printing import spelled
from jmlanim.model.types import ArrayType, ClassType, Primitive, Type, erased, substituted, type_arguments
from jmlanim.records import record
from jmlanim.solver import Term


@record
class Part:
    """`promise` is what the contracts behind a model field say of its value."""

    path: Expr
    value: Symbolic
    promise: Term | None = None

    @property
    def type(self) -> Type:
        return self.path.type

    @property
    def label(self) -> str:
        """Its name within its owner."""
        return self.path.field.name if isinstance(self.path, FieldAccess) else spelled(self.path)


def cells_of(part: Part, heap: Heap) -> Seq | None:
    """The contents of a sequence or an array."""
    value, type_ = part.value, part.type
    if isinstance(value, Seq):
        return value
    if not isinstance(type_, ArrayType):
        return None
    return Seq(heap.read(LENGTH, value), lambda index: heap.read(element_slot(type_.element), value, index))


def length_of(part: Part, cells: Seq) -> Part:
    return Part(Length(part.path, type=Primitive.INT), cells.length, part.promise)


def element_of(part: Part, cells: Seq, index: int, heap: Heap) -> Part:
    element = part.type.element if isinstance(part.type, ArrayType) else held_type(part.type)
    path = Index(part.path, Constant(index, type=Primitive.INT), type=element)
    return Part(path, cells.at(heap.terms.integer(index)), part.promise)


def as_dynamic(part: Part, dynamic: Type) -> Part:
    """The same object, under a path through which all its fields can be named."""
    known = (
        isinstance(dynamic, ClassType)
        and isinstance(part.type, ClassType)
        and dynamic.decl.origin == "library"
        and part.type.arguments
    )
    return part if known or dynamic == erased(part.type) else Part(Cast(part.path, type=dynamic), part.value)


def fields_of(part: Part, heap: Heap, encoder: Encoder, derived: bool) -> Iterator[Part]:
    """An object's stored fields and, with `derived`, the model fields that follow from them."""
    type_, arguments = erased(part.type), type_arguments(part.type)
    if not isinstance(type_, ClassType):
        return
    owner = Variable("owner", part.type)
    scope = Scope(heap, variables={owner: part.value})
    for field in type_.decl.instance_fields():
        if field is field.owner.members.outer_field or (type_.decl.representation(field) and not derived):
            continue
        access = FieldAccess(part.path, field, type=substituted(field.type, arguments))
        try:
            with encoder.apart() as conditions:
                value = encoder.value(
                    FieldAccess(Name(owner, type=part.type), field, type=access.type), scope
                )
        except Unsupported:
            continue
        yield Part(access, value, conditions.all_known(heap.terms))
