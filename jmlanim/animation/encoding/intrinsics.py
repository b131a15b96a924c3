"""The operations that JML cannot define from the others."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from jmlanim.animation.encoding import invariants, typing
from jmlanim.animation.encoding.heap import Heap
from jmlanim.animation.encoding.quantifiers import for_all_below
from jmlanim.animation.encoding.slots import LENGTH, element_slot
from jmlanim.animation.encoding.universe import enum_decl
from jmlanim.animation.encoding.values import Seq, Unsupported, listed, scalar
from jmlanim.model.expressions import Expr, Intrinsic, NewArray
from jmlanim.model.source import Span
from jmlanim.model.types import ArrayType, Type, is_subtype
from jmlanim.solver import Function, Sort, Term

if TYPE_CHECKING:
    from jmlanim.animation.encoding.encoder import Encoder, Scope


def intrinsic(encoder: Encoder, expr: Intrinsic, scope: Scope) -> Term:
    terms, heap = encoder.terms, scope.heap
    if expr.name == "informal":
        return terms.true
    operand = expr.arguments[0]
    static = scope.type_of(operand)
    match expr.name:
        case "fresh":
            reference = encoder.term(operand, scope)
            if scope.callees:
                return heap.is_scratch(reference)
            return terms.within(reference, (scope.before or heap).top + 1, None)
        case "created":
            # A layer's first two references are for a constructor's object and for an exception.
            own = terms.add(heap.reference(2), encoder.term(expr.arguments[1], scope))
            return terms.eq(encoder.term(operand, scope), own)
        case "identity":
            return encoder.term(operand, scope)
        case "invariant_for":
            return invariants.hold_for(encoder, encoder.term(operand, scope), static, scope, exactly=True)
        case "typeof":
            return typing.class_of(heap, encoder.target(operand, scope), static)
        case "elemtype":
            return _element_type(encoder, encoder.term(operand, scope), expr.span, heap)
        case "ordinal" | "enum_name":
            return _enum_attribute(encoder.target(operand, scope), static, expr.name == "ordinal", heap)
        case "clone":
            assert isinstance(static, ArrayType)
            return _scratch_array(encoder, expr, encoder.cells(operand, scope), scope)
        case "identical":
            return terms.eq(encoder.term(operand, scope), encoder.term(expr.arguments[1], scope))
    return terms.float_op(expr.name, encoder.term(operand, scope))


def subtype(heap: Heap, sub: Term, sup: Term) -> Term:
    terms, universe = heap.terms, heap.universe

    def among(term: Term, test: Callable[[Type], bool]) -> Term:
        return terms.member(term, [universe.code(type_) for type_ in universe.all_types if test(type_)])

    if sup.is_constant and (above := universe.type_of(int(sup.value))):
        return among(sub, lambda type_: is_subtype(type_, above))
    if sub.is_constant and (below := universe.type_of(int(sub.value))):
        return among(sup, lambda type_: is_subtype(below, type_))
    proper = (
        terms.and_(terms.eq(sup, terms.integer(universe.code(parent))), terms.member(sub, codes))
        for parent in universe.all_types
        if len(codes := [universe.code(each) for each in universe.subtypes(parent)]) > 1
    )
    return terms.or_(terms.eq(sub, sup), *proper)


def new_array(encoder: Encoder, expr: NewArray, scope: Scope) -> Term:
    terms = encoder.terms
    assert isinstance(expr.type, ArrayType)
    element = expr.type.element
    default = scope.heap.constants.default(element)
    if len(expr.dimensions) > 1:
        raise Unsupported("creating an array of several dimensions inside an expression", expr.span)
    if expr.dimensions:
        length = encoder.term(expr.dimensions[0], scope)
        encoder.require(terms.within(length, 0, None), expr.span, lambda: "the length is negative")
        return _scratch_array(
            encoder, expr, Seq(terms.maximum(length, terms.integer(0)), lambda _: default), scope
        )
    items = [scalar(encoder.fitted(each, element, scope), each.span) for each in expr.elements]
    return _scratch_array(encoder, expr, listed(terms, items, default), scope)


def _scratch_array(encoder: Encoder, expr: Expr, contents: Seq, scope: Scope) -> Term:
    terms, heap = encoder.terms, scope.heap
    assert isinstance(expr.type, ArrayType)
    scratch = heap.scratches[-1]
    function = heap.definitions.setdefault(
        expr, Function("new-array", Sort.INT, scratch.lowest, scratch.region_top, heap.level, small=False)
    )
    # One array for each evaluation of this expression that can differ from another.
    inputs = [value for value in (scope.this, *scope.variables.values()) if isinstance(value, Term)]
    array, slot = terms.apply(function, *inputs), element_slot(expr.type.element)
    alike = for_all_below(
        terms, contents.length, lambda i: terms.eq(heap.read(slot, array, i), contents.at(i))
    )
    shape = terms.eq(heap.read(LENGTH, array), contents.length), typing.has_class(heap, array, [expr.type])
    encoder.conditions.know(heap.level, terms.and_(*shape, alike))
    return array


def _element_type(encoder: Encoder, code: Term, span: Span, heap: Heap) -> Term:
    terms, universe = encoder.terms, heap.universe
    codes = {universe.code(array): universe.code(array.element) for array in universe.array_types}
    encoder.require(terms.member(code, list(codes)), span, lambda: "the type is no array type")
    value = code
    for array, element in codes.items():
        value = terms.ite(terms.eq(code, terms.integer(array)), terms.integer(element), value)
    return value


def _enum_attribute(reference: Term, static: Type, ordinal: bool, heap: Heap) -> Term:
    terms, universe = heap.terms, heap.universe
    value = terms.integer(0) if ordinal else heap.constants.string("")
    for decl in filter(None, map(enum_decl, universe.subtypes(static))):
        first, last = universe.enum_range(decl)
        if ordinal:
            value = terms.ite(
                terms.within(reference, first, last), terms.sub(reference, terms.integer(first)), value
            )
            continue
        for number, name in enumerate(decl.enum_constants, first):
            if (is_it := terms.eq(reference, terms.integer(number))) is not terms.false:
                value = terms.ite(is_it, heap.constants.string(name), value)
    return value
