"""Symbolic values, and the side conditions that encoding an expression produces."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from jmlanim.model.source import Diagnostic, Span
from jmlanim.model.types import Primitive, Type
from jmlanim.records import entity, record
from jmlanim.solver import Sort, Term, Terms


class Unsupported(Exception):
    """The reader understood the construct, but the engine cannot state it."""

    def __init__(self, what: str, span: Span) -> None:
        self.diagnostic = Diagnostic("warning", "unsupported", f"{what} is not supported", span)
        super().__init__(self.diagnostic.headline())


@entity
class Seq:
    """A sequence is a length and a way to read an element, so it needs no sort of its own."""

    length: Term
    at: Callable[[Term], Term]


Symbolic: TypeAlias = Term | Seq


def scalar(value: Symbolic, span: Span) -> Term:
    if isinstance(value, Seq):
        raise Unsupported("a sequence in this place", span)
    return value


def listed(terms: Terms, items: list[Term], filler: Term) -> Seq:
    def at(index: Term) -> Term:
        if index.is_constant:
            return items[int(index.value)] if 0 <= index.value < len(items) else filler
        value = filler
        for position in reversed(range(len(items))):
            value = terms.ite(terms.eq(index, terms.integer(position)), items[position], value)
        return value

    return Seq(terms.integer(len(items)), at)


def choose(terms: Terms, condition: Term, then: Symbolic, otherwise: Symbolic) -> Symbolic:
    if isinstance(then, Seq) and isinstance(otherwise, Seq):
        return Seq(
            terms.ite(condition, then.length, otherwise.length),
            lambda index: terms.ite(condition, then.at(index), otherwise.at(index)),
        )
    assert isinstance(then, Term) and isinstance(otherwise, Term)
    return terms.ite(condition, then, otherwise)


_SORTS: dict[Type, Sort] = {
    Primitive.BOOLEAN: Sort.BOOL,
    Primitive.FLOAT: Sort.FLOAT32,
    Primitive.DOUBLE: Sort.FLOAT64,
    Primitive.REAL: Sort.REAL,
}


def sort_of(type_: Type) -> Sort:
    """References and `\\TYPE`s are integers too."""
    return _SORTS.get(type_, Sort.INT)


@record
class Hazard:
    """Where `condition` holds, evaluation reaches `span` and is undefined there."""

    condition: Term
    span: Span
    reason: str


@dataclass
class Conditions:
    """`defined` must hold for the value to mean anything. `known` is what callees' contracts promise,
    by the level of the heap that they were called in; it is assumed, even when the value is negated."""

    defined: list[Term] = field(default_factory=list)
    known: dict[int, list[Term]] = field(default_factory=dict)
    hazards: list[Hazard] = field(default_factory=list)

    def know(self, level: int, fact: Term) -> None:
        self.known.setdefault(level, []).append(fact)

    def all_known(self, terms: Terms) -> Term:
        return terms.and_(*(fact for facts in self.known.values() for fact in facts))

    def absorb(
        self, terms: Terms, inner: Conditions, guard: Term, close: Callable[[Term], Term] | None = None
    ) -> None:
        """Take over conditions that arise only under `guard`. `close` binds a quantifier's variable,
        which stays free in hazards: one bad value is enough."""
        lift = close or (lambda condition: terms.implies(guard, condition))
        if inner.defined:
            self.defined.append(lift(terms.and_(*inner.defined)))
        for level, facts in inner.known.items():
            self.know(level, lift(terms.and_(*facts)))
        self.hazards += (Hazard(terms.and_(guard, h.condition), h.span, h.reason) for h in inner.hazards)


@record
class Predicate:
    """An encoded boolean expression."""

    value: Term
    defined: Term
    known: Term
    holds: Term  # defined and true
    conditions: Conditions
