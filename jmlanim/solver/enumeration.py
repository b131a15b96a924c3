"""Listing the values that some terms take over all solutions, where those are few.

No back end is asked: equations give most unknowns their value, and the rest are tried in turn.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from jmlanim.solver import intervals, numbers
from jmlanim.solver.intervals import Interval
from jmlanim.solver.linear import summands
from jmlanim.solver.term import Sort, Term, Value, is_cell
from jmlanim.solver.terms import Terms

_MOST_VALUES = 128  # of one unknown, or of one fold's variable
_LARGEST_TERM = 20_000


class TooMany(Exception):
    """The solutions cannot be listed."""


class _Cells(dict[Term, Any]):
    """A cell without a value reads as None, and is noted."""

    def __init__(self, values: Mapping[Term, Value]) -> None:
        super().__init__(values)
        self.wanted: dict[Term, None] = {}
        self.spans: dict[Term, Interval] = {}

    def __missing__(self, cell: Term) -> None:
        self.wanted[cell] = None

    def span(self, cell: Term) -> Interval:
        return (0, 1) if cell.sort is Sort.BOOL else self.spans.get(cell, (cell.low, cell.high))


_Reader = Callable[[_Cells], Any]  # gives None while the value depends on a cell that has none
_Claim = tuple[Term, bool]


class Enumerator:
    """Axioms and definitions are left out, so it may list too much, but never too little."""

    def __init__(self, terms: Terms, effort: int) -> None:
        """`effort` is how many claims it may look at, in all its searches together."""
        self._terms, self._effort = terms, effort
        self._readers: dict[Term, _Reader] = {}
        self._expansions: dict[tuple[Term, int, int], Term] = {}

    def values(
        self, formula: Term, shown: Sequence[Term], given: Mapping[Term, Value]
    ) -> Iterator[tuple[Value, ...]]:
        """Those of `shown` where the formula holds and cells are as `given`. Raises `TooMany`."""
        return self._search([(formula, True)], [self._reader(each) for each in shown], _Cells(given))

    def _search(self, claims: list[_Claim], shown: list[_Reader], cells: _Cells) -> Iterator[tuple[Any, ...]]:
        known = -1
        claims = claims or [(self._terms.true, True)]  # trying a value takes effort too
        while known < len(cells):
            known, waiting = len(cells), list[_Claim]()
            if not all(self._impose(*each, cells, waiting) for each in claims):
                return
            claims = waiting
        values = tuple([read(cells) for read in shown])
        if not claims and None not in values:
            yield values
            return
        for claim, _ in claims:
            self._reader(claim)(cells)
        choices = {each: _choices(each, cells) for each in cells.wanted if each not in cells}
        narrow = {each: options for each, options in choices.items() if options is not None}
        if not narrow:
            raise TooMany
        cell = min(narrow, key=lambda each: len(narrow[each]))
        for value in narrow[cell]:
            yield from self._search(claims, shown, _Cells({**cells, cell: value}))

    def _impose(self, term: Term, holds: bool, cells: _Cells, waiting: list[_Claim]) -> bool:
        """Gives cells the values that a claim forces. What is left of it waits. False if it cannot hold."""
        self._effort -= 1
        if self._effort < 0:
            raise TooMany
        op, args = term.op, term.args
        if op == "not":
            return self._impose(args[0], not holds, cells, waiting)
        if op == ("and" if holds else "or"):
            return all(self._impose(arg, holds, cells, waiting) for arg in args)
        if (value := self._reader(term)(cells)) is not None:
            return bool(value == holds)
        if (inner := self._chosen(term, cells)) is not term:
            return self._impose(inner, holds, cells, waiting)
        if is_cell(term):
            cells[term] = holds
            return True
        if op in ("and", "or", "eq") and args[0].sort is Sort.BOOL:
            values = [self._reader(arg)(cells) for arg in args]
            if values.count(None) == 1:
                wanted = holds == (True in values) if op == "eq" else holds
                return self._impose(args[values.index(None)], wanted, cells, waiting)
        elif (op == "le" or (op == "eq" and holds)) and args[0].sort is Sort.INT:
            limit = args[1].data
            span = (limit, limit) if op == "eq" else (None, limit) if holds else (limit + 1, None)
            if not self._confine(args[0], span, cells):
                return False
        waiting.append((term, holds))
        return True

    def _confine(self, total: Term, span: Interval, cells: _Cells) -> bool:
        """Narrows the one open cell of a sum, if there is just one."""
        atoms, rest = summands(total)
        unknown = []
        for atom, weight in atoms.items():
            if (value := self._reader(atom)(cells)) is None:
                unknown.append((atom, weight))
            else:
                rest += weight * value
        if len(unknown) != 1:
            return True
        [(atom, weight)] = unknown
        span = intervals.unscale(intervals.linear([1], [span], -rest), weight)
        if intervals.is_empty(span):
            return False
        if (inner := self._chosen(atom, cells)) is not atom:
            return self._confine(inner, span, cells)
        if is_cell(atom):
            low, high = cells.spans[atom] = intervals.meet(cells.span(atom), span)
            if low is not None and low == high:
                cells[atom] = low
            return not intervals.is_empty((low, high))
        return True

    def _chosen(self, term: Term, cells: _Cells) -> Term:
        """The branch of a choice, the cell of an application or the expansion of a fold, once it is known."""
        if term.op == "ite" and (condition := self._reader(term.args[0])(cells)) is not None:
            return term.args[1 if condition else 2]
        if term.op not in ("apply", "fold"):
            return term
        terms, args = self._terms, term.args[:2] if term.op == "fold" else term.args
        if None in (values := [self._reader(arg)(cells) for arg in args]):
            return term
        if term.op == "apply":
            return terms.apply(term.data, *map(terms.constant, values, [arg.sort for arg in args]))
        low, high = values
        if high - low >= _MOST_VALUES:
            raise TooMany
        if (term, low, high) not in self._expansions:
            self._expansions[term, low, high] = terms.expand(term, map(terms.integer, range(low, high + 1)))
        return self._expansions[term, low, high]

    def _reader(self, term: Term) -> _Reader:
        if (reader := self._readers.get(term)) is None:
            if term.size > _LARGEST_TERM or term.sort not in (Sort.INT, Sort.BOOL) or term.op == "open":
                raise TooMany
            reader = self._readers[term] = self._compile(term)
        return reader

    def _compile(self, term: Term) -> _Reader:
        op, sort, data = term.op, term.sort, term.data
        if term.is_constant:
            return lambda _: data
        if is_cell(term):
            return lambda cells: cells[term]
        if op in ("apply", "fold", "ite"):
            return lambda cells: (
                None if (inner := self._chosen(term, cells)) is term else self._reader(inner)(cells)
            )
        parts, decisive = [self._reader(arg) for arg in term.args], op == "or"

        def junction(cells: _Cells) -> bool | None:
            verdict: bool | None = not decisive
            for read in parts:
                if (value := read(cells)) is None:
                    verdict = None
                elif value == decisive:
                    return decisive
            return verdict

        def operation(cells: _Cells) -> Value | None:
            values = [read(cells) for read in parts]
            return None if None in values else numbers.compute(op, sort, data, values)

        return junction if op in ("and", "or") else operation


def _choices(cell: Term, cells: _Cells) -> Sequence[Value] | None:
    low, high = cells.span(cell)
    if low is None or high is None or high - low >= _MOST_VALUES:
        return None
    return (False, True) if cell.sort is Sort.BOOL else range(low, high + 1)
