"""Literals, and the objects that exist from the start: strings, boxes and static initial values."""

from __future__ import annotations

import struct
from collections.abc import Callable
from fractions import Fraction
from typing import TYPE_CHECKING

from jmlanim.animation.encoding.slots import CLASS, LENGTH, element_slot, field_slot
from jmlanim.animation.encoding.universe import BLOCK, MAX_CODE
from jmlanim.animation.encoding.values import Seq, listed, sort_of
from jmlanim.model.classes import Field
from jmlanim.model.expressions import Constant, EnumConstant, Expr, NewArray
from jmlanim.model.types import BOX_NAMES, INTEGER_RANGES, ArrayType, ClassType, Primitive, Type, is_floating
from jmlanim.solver import Function, Sort, Term

if TYPE_CHECKING:
    from jmlanim.animation.encoding.heap import Heap

Plain = bool | int | float | Fraction | str | None


def utf16(text: str) -> list[int]:
    """Java's `char`s of a text."""
    return [unit for (unit,) in struct.iter_unpack("<H", text.encode("utf-16-le", "surrogatepass"))]


def text_of(chars: list[int]) -> str:
    return struct.pack(f"<{len(chars)}H", *chars).decode("utf-16-le", "surrogatepass")


class Constants:
    def __init__(self, first: Heap) -> None:
        self.at_start = False
        self._heap = first
        self._terms = first.terms
        self._strings: dict[str, Term] = {}
        self.texts: dict[Term, str] = {}
        self._boxes: dict[Type, tuple[Function, Function]] = {}
        self._initial: dict[Field, Term | None] = {}

    def of(self, value: Plain, type_: Type) -> Term:
        terms = self._terms
        if isinstance(value, str):
            return self.string(value)
        if type_ is Primitive.BOOLEAN:
            return terms.boolean(bool(value))
        if is_floating(type_):
            return terms.floating(0.0 if value is None else float(value), sort_of(type_))
        return terms.real(Fraction(value or 0)) if type_ is Primitive.REAL else terms.integer(int(value or 0))

    def default(self, type_: Type) -> Term:
        return self.of(0, type_)

    def enum(self, constant: EnumConstant) -> Term:
        assert isinstance(constant.type, ClassType)
        return self._terms.integer(self._heap.universe.enum_range(constant.type.decl)[0] + constant.ordinal)

    def string(self, text: str) -> Term:
        if text not in self._strings:
            heap, terms = self._heap, self._terms

            def contents(reference: Term) -> list[Term]:
                stored = heap.value(field_slot(heap.universe.program.string_chars), reference)
                assert isinstance(stored, Seq)
                return self._spelled_out(stored, [terms.integer(char) for char in utf16(text)])

            literal = self._strings[text] = self._permanent(repr(text), heap.universe.string, contents)
            self.texts[literal] = text
        return self._strings[text]

    def chars_of(self, field: Field, owner: Term) -> Seq | None:
        """A literal's characters, which need no solver."""
        if owner not in self.texts or field is not self._heap.universe.program.string_chars:
            return None
        terms = self._terms
        return listed(terms, [terms.integer(char) for char in utf16(self.texts[owner])], terms.integer(0))

    def box_type(self, primitive: Type) -> ClassType:
        return self._heap.universe.program.type_named(BOX_NAMES[primitive])

    def box(self, value: Term, primitive: Type) -> Term:
        return self._terms.apply(self._box_functions(primitive)[0], value)

    def boxed_by(self, reference: Term) -> Type | None:
        """The class of a reference that is plainly a box."""
        made = (each for each, (box, _) in self._boxes.items() if reference.function is box)
        return next(map(self.box_type, made), None)

    def unbox(self, reference: Term, primitive: Type) -> Term:
        box, unbox = self._box_functions(primitive)
        return reference.args[0] if reference.function is box else self._terms.apply(unbox, reference)

    def is_canonical_box(self, reference: Term, primitive: Type) -> Term:
        """There is one box for each value, so `==` on boxes is `equals`."""
        return self._terms.eq(reference, self.box(self.unbox(reference, primitive), primitive))

    def same(self, left: Term, right: Term) -> Term:
        """Reference equality, decided at once between literals and between boxes."""
        terms = self._terms
        if self._is_permanent(left) and self._is_permanent(right):
            if left.function is not right.function:
                return terms.false
            return terms.and_(*map(terms.eq, left.args, right.args))
        return terms.eq(left, right)

    def initial(self, field: Field) -> Term | None:
        """A static field's value in the first heap, if that is known."""
        if field not in self._initial:
            known = field.initial if field.static and (self.at_start or field.final) else None
            self._initial[field] = self._initial_value(known, field.name) if known else None
        return self._initial[field]

    def _initial_value(self, expr: Expr, name: str) -> Term:
        if isinstance(expr, Constant):
            return self.of(expr.value, expr.type)
        if isinstance(expr, EnumConstant):
            return self.enum(expr)
        assert isinstance(expr, NewArray) and isinstance(expr.type, ArrayType)
        heap, terms, element = self._heap, self._terms, expr.type.element

        def contents(array: Term) -> list[Term]:
            stored = Seq(heap.read(LENGTH, array), lambda i: heap.read(element_slot(element), array, i))
            if not expr.dimensions:
                # A table that is written out is taken to be constant in an arbitrary state as well.
                return self._spelled_out(stored, [self._initial_value(e, name) for e in expr.elements])
            length = self._initial_value(expr.dimensions[0], name)
            facts = [terms.eq(stored.length, length)]
            if self.at_start and isinstance(element, Primitive):
                zero, last = self.default(element), terms.sub(length, terms.integer(1))
                facts.append(
                    terms.fold(
                        "forall", lambda i: (terms.true, terms.eq(stored.at(i), zero)), terms.integer(0), last
                    )
                )
            return facts

        return self._permanent(name, expr.type, contents)

    def _spelled_out(self, stored: Seq, items: list[Term]) -> list[Term]:
        terms = self._terms
        cells = (terms.eq(stored.at(terms.integer(index)), item) for index, item in enumerate(items))
        return [terms.eq(stored.length, terms.integer(len(items))), *cells]

    def _permanent(self, name: str, type_: Type, contents: Callable[[Term], list[Term]]) -> Term:
        """An application rather than a number, so that its axiom comes with it into every query."""
        terms = self._terms
        number = terms.integer(self._heap.universe.permanent_reference())
        code = self._heap.universe.code(type_)

        def axiom(reference: Term) -> Term:
            return terms.and_(terms.eq(reference, number), self._is_of(reference, code), *contents(reference))

        return terms.apply(Function(name, Sort.INT, 1, BLOCK, small=False, axiom=axiom))

    def _is_of(self, reference: Term, code: int) -> Term:
        return self._terms.eq(self._heap.read(CLASS, reference), self._terms.integer(code))

    def _is_permanent(self, reference: Term) -> bool:
        return reference in self.texts or any(reference.function is box for box, _ in self._boxes.values())

    def _box_functions(self, primitive: Type) -> tuple[Function, Function]:
        if primitive not in self._boxes:
            terms, code = self._terms, self._heap.universe.code(self.box_type(primitive))
            low, high = (
                (1, MAX_CODE) if primitive is Primitive.TYPE else INTEGER_RANGES.get(primitive, (None, None))
            )
            unbox = Function(f"unbox-{primitive}", sort_of(primitive), low, high)

            def axiom(boxed: Term) -> Term:
                # An operand outside the type is undefined, and must not make the axiom unsatisfiable.
                value = boxed.args[0]
                inside = terms.true if low is None else terms.within(value, low, high)
                held = terms.implies(inside, terms.eq(terms.apply(unbox, boxed), value))
                return terms.and_(self._is_of(boxed, code), held)

            box = Function(f"box-{primitive}", Sort.INT, 1, BLOCK, small=False, axiom=axiom)
            self._boxes[primitive] = box, unbox
        return self._boxes[primitive]
