"""Quantifiers and sequence comprehensions, as folds that the solver expands when it needs to."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from jmlanim.animation.encoding import typing
from jmlanim.animation.encoding.arithmetic import short_enough
from jmlanim.animation.encoding.universe import enum_decl, is_immutable
from jmlanim.animation.encoding.values import Conditions, Seq, Unsupported, listed, sort_of
from jmlanim.model.expressions import Binder, Quantifier, SeqOf
from jmlanim.model.types import (
    INTEGER_RANGES,
    ArrayType,
    Primitive,
    SeqType,
    Type,
    is_integral,
    is_reference,
    is_subtype,
    substituted,
    unboxed,
)
from jmlanim.records import record
from jmlanim.solver import Sort, Term, Terms

if TYPE_CHECKING:
    from jmlanim.animation.encoding.encoder import Encoder, Scope


def for_all_below(terms: Terms, length: Term, body: Callable[[Term], Term]) -> Term:
    last = terms.sub(length, terms.integer(1))
    return terms.fold("forall", lambda index: (terms.true, body(index)), terms.integer(0), last)


@record
class Domain:
    """A variable that runs from `low` to `high`, within `limits`. Terms are built once over `unknown`,
    and closed into as many folds as their value, definedness and promises need."""

    terms: Terms
    unknown: Term
    low: Term | None
    high: Term | None
    limits: tuple[int | None, int | None]

    @staticmethod
    def of(
        terms: Terms,
        low: Term | None = None,
        high: Term | None = None,
        limits: tuple[int | None, int | None] = (None, None),
        sort: Sort = Sort.INT,
    ) -> Domain:
        lows = [end for end in (limits[0], None if low is None else low.low) if end is not None]
        highs = [end for end in (limits[1], None if high is None else high.high) if end is not None]
        least, most = max(lows, default=None), min(highs, default=None)
        if least is not None and most is not None:
            most = max(most, least + 1)  # a one-point interval would fold the variable away
        return Domain(terms, terms.variable("each", sort, least, most), low, high, limits)

    @property
    def inside(self) -> Term:
        terms = self.terms
        above = terms.true if self.low is None else terms.le(self.low, self.unknown)
        return terms.and_(above, terms.true if self.high is None else terms.le(self.unknown, self.high))

    def fold(self, kind: Any, guard: Term, value: Term) -> Term:
        terms = self.terms

        def body(bound: Term) -> tuple[Term, Term]:
            renaming = {self.unknown: bound}
            typed = terms.within(bound, *self.limits) if bound.sort is Sort.INT else terms.true
            return terms.and_(typed, terms.substitute(guard, renaming)), terms.substitute(value, renaming)

        return terms.fold(kind, body, self.low, self.high, self.unknown.sort)

    def absorb(self, encoder: Encoder, inner: Conditions, guard: Term) -> None:
        reached = self.terms.and_(self.inside, guard)
        encoder.conditions.absorb(self.terms, inner, reached, lambda fact: self.fold("forall", guard, fact))


def sequence(encoder: Encoder, expr: SeqOf, scope: Scope) -> Seq:
    terms = encoder.terms
    low, high = encoder.term(expr.low, scope), encoder.term(expr.high, scope)
    domain = Domain.of(terms, low, terms.sub(high, terms.integer(1)))
    with encoder.apart() as inner:
        element = encoder.term(expr.element, scope.binding(expr.variable, domain.unknown))
    domain.absorb(encoder, inner, terms.true)
    length = terms.maximum(terms.sub(high, low), terms.integer(0))
    return Seq(length, lambda index: terms.substitute(element, {domain.unknown: terms.add(low, index)}))


def quantifier(encoder: Encoder, expr: Quantifier, scope: Scope) -> Term:
    value, inhabited = _fold(encoder, expr, expr.binders, scope)
    if expr.kind in ("min", "max"):
        encoder.require(inhabited, expr.span, lambda: f"the range of `\\{expr.kind}` is empty")
    return value


def _fold(encoder: Encoder, expr: Quantifier, binders: tuple[Binder, ...], scope: Scope) -> tuple[Term, Term]:
    """The value, and for `\\min` and `\\max` whether the range holds anything."""
    terms = encoder.terms
    counts = expr.kind in ("sum", "product", "num_of")
    domain, member, admitted = _domain(encoder, binders[0], scope, counts)
    scope = scope.binding(binders[0].variable, member)
    with encoder.apart() as inner:
        if len(binders) > 1:
            value, in_range = _fold(encoder, expr, binders[1:], scope)
        else:
            in_range = encoder.term(expr.range, scope) if expr.range else terms.true
            range_defined = terms.and_(*inner.defined)
            value = encoder.under(in_range, encoder.term, expr.body, scope)
            if expr.kind == "num_of":
                value = terms.ite(value, terms.integer(1), terms.integer(0))
    domain.absorb(encoder, inner, admitted)
    if len(binders) == 1 and domain.low is not None and member is domain.unknown:
        # `0 <= i < a.length` follows `a` even where it turns out to admit no `i`.
        first = terms.within(domain.low, member.low, member.high)
        encoder.require(
            terms.implies(first, terms.substitute(range_defined, {member: domain.low})), expr.span, None
        )
    guard = terms.and_(admitted, in_range)
    inhabited = domain.fold("exists", guard, terms.true) if expr.kind in ("min", "max") else terms.true
    folded = domain.fold("sum" if expr.kind == "num_of" else expr.kind, guard, value)
    return short_enough(folded, expr.span), inhabited


def _domain(encoder: Encoder, binder: Binder, scope: Scope, counts: bool) -> tuple[Domain, Term, Term]:
    """What to fold over, the variable's value in terms of that, and which of those values count."""
    terms, heap, variable = encoder.terms, scope.heap, binder.variable
    type_ = substituted(variable.type, scope.types)
    if isinstance(type_, SeqType) or type_ is Primitive.TYPE:
        raise Unsupported(f"a quantifier over `{type_}`", variable.span)
    # The limits repeat parts of the range, which answers for their being defined.
    with encoder.apart() as limiting:
        lowers = [encoder.term(limit, scope) for limit in binder.lowers]
        uppers = [encoder.term(limit, scope) for limit in binder.uppers]
        among = encoder.cells(binder.among, scope) if binder.among and not (lowers and uppers) else None
    encoder.learn(limiting)
    if among is not None:
        return _among(encoder, among, type_, variable.nullable, scope, counts)
    if primitive := unboxed(type_):
        domain = _primitive_domain(terms, primitive, [], [])
        return domain, heap.constants.box(domain.unknown, primitive), terms.true
    if not is_reference(type_):
        domain = _primitive_domain(terms, type_, lowers, uppers)
        return domain, domain.unknown, terms.true
    if (decl := enum_decl(type_)) and not variable.nullable:
        first, last = heap.universe.enum_range(decl)
        domain = Domain.of(terms, terms.integer(first), terms.integer(last))
        return domain, domain.unknown, terms.true
    if (objects := population(encoder, type_, scope)) is not None:
        nulls = [terms.integer(0)] * variable.nullable
        return _among(
            encoder, listed(terms, objects + nulls, terms.integer(0)), type_, variable.nullable, scope, counts
        )
    domain = Domain.of(terms, limits=(heap.lowest, heap.top))
    return domain, domain.unknown, _is_member(encoder, domain.unknown, type_, variable.nullable, scope)


def population(encoder: Encoder, type_: Type, scope: Scope) -> list[Term] | None:
    """References, some perhaps null, among which every object of the type is; None if that is not known."""
    terms, heap = encoder.terms, scope.heap
    if (
        encoder.roots is None
        or isinstance(type_, ArrayType)
        or any(map(is_immutable, heap.universe.subtypes(type_)))
    ):
        return None
    objects = encoder.knowledge.all_reached(
        heap, (root for root in encoder.roots if (root.reference.low or 0) <= heap.top)
    )
    if objects is None:
        return None
    return [
        terms.ite(each.guard, each.reference, terms.integer(0))
        for each in objects
        if any(
            is_subtype(t, type_)
            for t in encoder.knowledge.dynamic_types(heap, each.reference, each.path.type)
        )
    ]


def _primitive_domain(terms: Terms, type_: Type, lowers: list[Term], uppers: list[Term]) -> Domain:
    if not is_integral(type_):
        return Domain.of(terms, sort=sort_of(type_))
    limits = INTEGER_RANGES.get(type_)
    if limits and type_ is Primitive.BYTE:
        lowers, uppers = [*lowers, terms.integer(limits[0])], [*uppers, terms.integer(limits[1])]
    low = terms.maximum(*lowers) if lowers else None
    return Domain.of(terms, low, terms.minimum(*uppers) if uppers else None, limits or (None, None))


def _among(
    encoder: Encoder, among: Seq, type_: Type, nullable: bool, scope: Scope, counts: bool
) -> tuple[Domain, Term, Term]:
    terms, constants = encoder.terms, scope.heap.constants
    domain = Domain.of(terms, terms.integer(0), terms.sub(among.length, terms.integer(1)))
    item = among.at(domain.unknown)
    held = type_ if is_reference(type_) else constants.box_type(type_)
    admitted = _is_member(encoder, item, held, nullable and held is type_, scope)
    if counts:
        first = for_all_below(
            terms, domain.unknown, lambda earlier: terms.not_(terms.eq(among.at(earlier), item))
        )
        admitted = terms.and_(admitted, first)
    return domain, item if held is type_ else constants.unbox(item, type_), admitted


def _is_member(encoder: Encoder, reference: Term, type_: Type, nullable: bool, scope: Scope) -> Term:
    terms, heap = encoder.terms, scope.heap
    typed = typing.has_class(heap, reference, heap.universe.subtypes(type_))
    return terms.or_(typed, terms.eq(reference, terms.integer(0))) if nullable else typed
