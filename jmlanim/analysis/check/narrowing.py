"""Putting a question to the solver: in full if it can be answered so, and else about small inputs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from jmlanim.analysis.check.outcomes import EVERY, Challenge
from jmlanim.animation.encoding.typing import is_length
from jmlanim.animation.engine import Engine
from jmlanim.model.interpreter.scope import MOST_VALUES
from jmlanim.solver import Answer, Model, No, Sort, Store, Term, Undetermined, Unknown, Yes
from jmlanim.solver.term import outside_folds, subterms

MOST_ORDERED = 12


@dataclass(frozen=True)
class Limits:
    length: int
    number: int | None = None

    def of(self, cell: Term) -> int | None:
        if is_length(cell):
            return self.length
        return self.number if cell.sort is Sort.INT and cell.data.small else None

    def __str__(self) -> str:
        numbers = f" and whole numbers within ±{self.number}" if self.number else ""
        return f"lengths up to {self.length}{numbers}"


@contextmanager
def time_share(engine: Engine, fraction: float) -> Iterator[None]:
    whole = engine.solver.timeout
    engine.solver.timeout = whole * fraction
    try:
        yield
    finally:
        engine.solver.timeout = whole


class Question:
    """Whether the store has an instance in which `given` holds, and that meets the challenge."""

    def __init__(
        self,
        engine: Engine,
        store: Store,
        given: Sequence[Term],
        challenge: Challenge | None = None,
        avoided: Sequence[Term] = (),
    ) -> None:
        """A witness makes the `avoided` terms false where it can."""
        self._engine, self._terms, self._challenge = engine, engine.terms, challenge
        self._store = store.assume(*given, *(challenge.given if challenge else ()))
        self._inputs = store
        self._asked = [*given, *([challenge.body] if challenge else [])]
        self._avoided = avoided

    def answer(self) -> Answer:
        """All attempts together take at most the time-out."""
        full = self._attempt(0.15)
        if isinstance(full, Yes) and self._is_huge(full.model):
            # No one means a list of two billion items, and the interpreter could not go through it.
            return self._within(Limits(MOST_VALUES // 10), 0.15) or self._narrowed() or _TOO_LONG
        if not isinstance(full, Unknown):
            return full
        return self._narrowed() or (self._attempt(0.4) if "time limit" in full.reason else full)

    def _narrowed(self) -> Answer | None:
        longest = self._engine.options.max_length
        for limits in (Limits(longest), Limits(min(longest, 3), 8), Limits(min(longest, 2), 2)):
            if answer := self._within(limits, 0.1):
                return answer
        return None

    def _within(self, limits: Limits, share: float) -> Yes | No | None:
        """Inputs that have to be larger than the limits may be as large as they are in one instance."""
        terms = self._terms
        with time_share(self._engine, 0.05):
            sample = self._engine.solver.solve(self._store)
        if not isinstance(sample, Yes):
            sample = self._engine.solver.solve(self._inputs) if isinstance(sample, Unknown) else sample
        if not isinstance(sample, Yes):
            return None

        def bound(cell: Term, inside: bool) -> Term:
            if (limit := limits.of(cell)) is None:
                return terms.true
            if not inside and isinstance(self._engine.solver.solve(self._inputs, small(cell, limit)), No):
                limit = abs(int(sample.model.value(cell)))
            return small(cell, limit)

        def small(cell: Term, limit: int) -> Term:
            return terms.within(cell, -limit, limit)

        try:
            bounds = self._bounds([*(fact.term for fact in self._store.facts), *self._asked], bound, False)
        except Undetermined:
            return None
        if bounds is terms.true or not isinstance(self._engine.solver.solve(self._inputs, bounds), Yes):
            return None
        match self._attempt(share, bounds):
            case No():
                return No(str(limits))
            case Yes() as found:
                return found
        return None

    def _bounds(self, roots: Sequence[Term], bound: Callable[[Term, bool], Term], inside: bool) -> Term:
        terms, found = self._terms, []
        for part in subterms(roots, outside_folds):
            if _is_input(part):
                found.append(bound(part, inside))
            elif part.op == "fold" and not any(end.level or end.op == "open" for end in part.args[:2]):

                def body(at: Term, fold: Term = part) -> tuple[Term, Term]:
                    return terms.true, self._bounds(terms.body(fold, at), bound, True)

                found.append(terms.fold("forall", body, part.args[0], part.args[1]))
        return terms.and_(*found)

    def _attempt(self, share: float, *bounds: Term) -> Answer:
        solver, challenge = self._engine.solver, self._challenge
        with time_share(self._engine, share):
            if challenge:
                return solver.forall_fails(self._store, bounds, challenge.body, EVERY, self._order())
            return solver.canonical(self._store, bounds, self._order())

    def _cells(self) -> list[Term]:
        return [each for each in subterms(self._asked, outside_folds) if each.function and each.level < EVERY]

    def _order(self) -> list[Term]:
        """What a witness keeps small: lengths, then the input, then the outcomes."""
        cells = [each for each in self._cells() if each.data.small and not each.has_defined]
        cells.sort(key=lambda each: (each.level, not is_length(each)))
        return [*self._avoided, *cells[:MOST_ORDERED]]

    def _is_huge(self, model: Model) -> bool:
        return any(
            is_length(cell) and not cell.level and value > MOST_VALUES
            for cell, value in model.cells().items()
        )


def _is_input(term: Term) -> bool:
    return term.function is not None and not term.level and not term.has_defined


_TOO_LONG = Unknown(f"the only witness found has a length above {MOST_VALUES}")
