"""All the states near a beginning, listed breadth first. It works where a state is a few small numbers.

Each move is encoded once, from a state with the same objects and arbitrary numbers. The list may hold
states that cannot be reached, and so it refutes a depth for certain but only suggests a sequence.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from jmlanim.analysis.explore.commuting import is_plain
from jmlanim.analysis.explore.plans import Plan
from jmlanim.analysis.explore.shapes import Shape
from jmlanim.analysis.explore.unrolling import Unrolled, Unroller, added_facts
from jmlanim.animation.state import State
from jmlanim.model.statements import Assign, Bind, Invoke
from jmlanim.solver import Term, Value
from jmlanim.solver.enumeration import Enumerator, TooMany
from jmlanim.solver.term import is_cell, subterms

# Together, these come to a few seconds and some tens of megabytes.
MAX_EFFORT = 400_000
MAX_NUMBERS = 3_000_000

Numbers = tuple[Value, ...]


class Census:
    """Its methods raise `TooMany` where it does not apply, or no longer does."""

    def __init__(self, first: State, moves: Sequence[Plan], meanwhile: Callable[[], object]) -> None:
        self._meanwhile, self._enumerator = meanwhile, Enumerator(first.engine.terms, MAX_EFFORT)
        self._shape = shape = Shape(first)
        self.typical = shape.typical
        self._unknowns = shape.numbers_in(self.typical)
        self._moves = dict(self._encoded(moves))
        self._origins: dict[Numbers, tuple[Numbers, int] | None] = dict.fromkeys(shape.first_numbers())
        self._layers = [list(self._origins)]

    def nearest(self, state: State, condition: Term, calls: int) -> list[int] | None:
        """The fewest moves, up to `calls`, after which a condition on an extension of `typical` can hold."""
        goal = self._relation(state, {}, condition)
        for depth in range(calls + 1):
            if depth == len(self._layers):
                self._add_layer()
            for numbers in self._layers[depth]:
                if goal.changes(numbers):
                    return self._moves_to(numbers)
        return None

    def _encoded(self, moves: Sequence[Plan]) -> Iterator[tuple[int, _Relation]]:
        unroller = Unroller(self._meanwhile)
        if not all(_is_about_numbers(item) for plan in moves for item in plan):
            raise TooMany
        for position, plan in enumerate(moves):
            reached = unroller.run(Unrolled(self.typical), plan)
            if unroller.skipped or (reached and not self._shape.fits(reached.state)):
                raise TooMany
            if reached:
                after = dict(enumerate(self._shape.numbers_in(reached.state)))
                yield position, self._relation(reached.state, after)

    def _relation(self, later: State, after: dict[int, Term], *more: Term) -> _Relation:
        terms, simplify = later.engine.terms, self.typical.store.simplify
        formula = simplify(terms.and_(added_facts(self.typical, later), *more))
        changed = {
            at: new
            for at, each in after.items()
            if (new := simplify(each)) is not simplify(self._unknowns[at])
        }
        return _Relation(self._enumerator, self._unknowns, formula, changed)

    def _add_layer(self) -> None:
        known, new = self._origins, dict[Numbers, tuple[Numbers, int]]()
        for numbers in self._layers[-1]:
            for position, move in self._moves.items():
                for values in move.changes(numbers):
                    changed = list(numbers)
                    for at, value in zip(move.written, values, strict=True):
                        changed[at] = value
                    if (later := tuple(changed)) not in known:
                        new.setdefault(later, (numbers, position))
            self._meanwhile()
            self.typical.engine.solver.check_cancelled()
            if (len(known) + len(new)) * max(len(numbers), 16) > MAX_NUMBERS:
                raise TooMany
        known |= new  # only now, since the search may be interrupted and taken up again
        self._layers.append(list(new))

    def _moves_to(self, numbers: Numbers) -> list[int]:
        moves = []
        while origin := self._origins[numbers]:
            numbers, move = origin
            moves.append(move)
        return moves[::-1]


class _Relation:
    """A move or a goal. It is worked out once for each combination of the numbers that it reads."""

    def __init__(
        self, enumerator: Enumerator, unknowns: list[Term], formula: Term, changed: dict[int, Term]
    ) -> None:
        self._enumerator, self._formula, self._after = enumerator, formula, list(changed.values())
        self.written = list(changed)
        parts = {part for part in subterms([formula, *self._after]) if part.function}
        indexed = {part.function for part in parts if not is_cell(part)}
        self._read = {
            at: each for at, each in enumerate(unknowns) if each in parts or each.function in indexed
        }
        self._known: dict[Numbers, list[Numbers]] = {}

    def changes(self, numbers: Numbers) -> list[Numbers]:
        key = tuple([numbers[at] for at in self._read])
        if key not in self._known:
            given = dict(zip(self._read.values(), key, strict=True))
            found = self._enumerator.values(self._formula, self._after, given)
            self._known[key] = list(dict.fromkeys(found) if self._after else islice(found, 1))
        return self._known[key]


def _is_about_numbers(item: object) -> bool:
    return isinstance(item, Invoke | Assign) or (isinstance(item, Bind) and is_plain(item.variable.type))
