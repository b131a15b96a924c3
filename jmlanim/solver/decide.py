"""Deciding a list of formulas with folds and recursion, by rounds of relaxation and refinement."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from jmlanim.solver.answers import No, Undetermined
from jmlanim.solver.budget import Budget
from jmlanim.solver.intervals import Interval
from jmlanim.solver.knowledge import EXPANSION_BUDGET, LONGEST_RANGE
from jmlanim.solver.pinning import default
from jmlanim.solver.portfolio import Portfolio
from jmlanim.solver.problem import Problem
from jmlanim.solver.refinement import Candidate
from jmlanim.solver.relaxation import Relaxation, is_ranged
from jmlanim.solver.term import Function, Term, Value
from jmlanim.solver.terms import Terms

# A fold whose whole span costs at most this many nodes is expanded at once.
_CHEAP_EXPANSION = 1200
_PROOF_ROUNDS = 4
_GROWTH_ROUNDS = 2
_MOST_ROUNDS = 60
_LAST_ROUNDS = 12


@dataclass(frozen=True)
class Found:
    """The cells that the formulas read. `optimal`: no solution has a larger objective.

    The formulas also rest on the default value of all other cells of the `scanned` functions.
    """

    cells: dict[Term, Value]
    scanned: frozenset[Function]
    optimal: bool = False


@dataclass(frozen=True)
class Search:
    """One query's means and limits."""

    terms: Terms
    budget: Budget
    portfolio: Portfolio
    max_length: int

    def decide(
        self,
        formulas: Sequence[Term],
        interval: Callable[[Term], Interval] = lambda term: (term.low, term.high),
        objective: Term | None = None,
    ) -> Found | No:
        """Raises `Undetermined` if it cannot tell. `interval` gives bounds that may be taken for granted."""
        return _Decision(self, formulas, interval, objective).run()

    def find(self, formula: Term, variable: Term) -> Value | None:
        answer = self.decide([formula])
        if isinstance(answer, Found):
            return answer.cells.get(variable, default(variable.data))
        if answer.bound:
            raise Undetermined(f"a nested quantifier is decided only up to {answer.bound}")
        return None

    def share(self, fraction: float) -> Search:
        return replace(self, budget=self.budget.share(fraction))


class _Decision:
    def __init__(
        self,
        search: Search,
        formulas: Sequence[Term],
        interval: Callable[[Term], Interval],
        objective: Term | None,
    ) -> None:
        self._search = search
        self._terms = search.terms
        self._formulas = formulas
        self._objective = objective
        self._relaxation = Relaxation(search.terms, search.budget, interval)
        self._supports: dict[Term, Term] = {}
        self._obstacle = "a quantifier ranges over too many values to decide"
        for formula in formulas:
            self._relaxation.add(formula)
        if objective:
            self._relaxation.scan(objective)

    def run(self) -> Found | No:
        width, limit = 1, max(self._search.max_length, 1)
        while True:
            answer = self._within(width)
            if isinstance(answer, Found) or (answer and not self._assumptions()):
                return answer
            if answer is None and not self._assumptions():
                raise Undetermined(self._obstacle)
            # Most unsatisfiable queries have a short proof, so look for one before the wide expansions.
            if width == 1 and limit > 1 and (proof := self._without_bounds(0)):
                return proof
            if width == limit:
                break
            width = min(2 * width, limit)
        if final := self._without_bounds(_GROWTH_ROUNDS):
            return final
        if answer is None:
            raise Undetermined(self._obstacle)
        return self._beyond(width)

    def _beyond(self, width: int) -> Found | No:
        """Nothing lies within `width`. That counts as an answer only if the formulas allow such ranges."""
        answer: Found | No | None = No()
        while isinstance(answer, No) and self._skeleton(0) is None:
            while (candidate := self._skeleton(width)) is None and width < LONGEST_RANGE:
                width *= 2
            if candidate is None:
                answer = None
                break
            for fold in self._ranged():
                if candidate.length(fold) > self._relaxation.widths[fold]:
                    self._grow(fold, candidate.length(fold), _CHEAP_EXPANSION)
            answer = self._within(self._search.max_length)
        if isinstance(answer, No):
            return self._without_bounds(0) or No(f"max-length = {self._search.max_length}")
        if final := answer or self._rounds(_LAST_ROUNDS, list, None):
            return final
        raise Undetermined(self._obstacle)

    def _skeleton(self, width: int) -> Candidate | None:
        """A solution with any values for folds, where no range exceeds both its expansion and `width`."""
        relaxation, folds = self._relaxation, self._ranged()
        short = [relaxation.is_short(fold, max(width, relaxation.widths[fold])) for fold in folds]
        ends = [end for fold in folds for end in fold.args[:2]]
        return self._solve(Problem([*relaxation.skeleton, *short], mentioned=ends))

    def _ranged(self) -> list[Term]:
        return [fold for fold in self._relaxation.widths if self._is_expandable(fold)]

    def _is_expandable(self, fold: Term) -> bool:
        return is_ranged(fold) and self._relaxation.least_length(fold) <= LONGEST_RANGE

    def _assumptions(self) -> list[Term]:
        relaxation = self._relaxation
        short = [relaxation.is_short(fold, relaxation.widths[fold]) for fold in self._ranged()]
        return [claim for claim in (*short, *self._supports.values()) if claim is not self._terms.true]

    def _widen_all(self, width: int) -> None:
        relaxation = self._relaxation
        done: set[Term] = set()
        while pending := [
            fold for fold, own in relaxation.widths.items() if own < width and fold not in done
        ]:
            done.update(pending)
            for fold in pending:
                if self._is_expandable(fold):
                    self._grow(fold, max(width, relaxation.least_length(fold)), _CHEAP_EXPANSION)
                elif fold.data[0] != "forall" and not is_ranged(fold):
                    self._supports[fold] = relaxation.support(fold, width)

    def _grow(self, fold: Term, width: int, allowance: int) -> None:
        span = self._relaxation.span(fold)
        count = LONGEST_RANGE + 1 if span is None else max(span.stop - span.start, 0)
        affordable = count <= LONGEST_RANGE and count**fold.height * fold.size <= allowance
        if span is not None and (count <= width or affordable):
            self._relaxation.complete(fold, span)
        else:
            self._relaxation.widen(fold, width)

    def _within(self, width: int) -> Found | No | None:
        """Searches among short ranges; None if the search was cut off."""

        def assumptions() -> list[Term]:
            self._widen_all(width)
            return self._assumptions()

        return self._rounds(_MOST_ROUNDS, assumptions, None)

    def _without_bounds(self, growth: int) -> Found | No | None:
        """Looks for a proof, or for a witness after expanding the folds that a candidate gets wrong."""
        answer = self._rounds(_PROOF_ROUNDS, list, None)
        for _ in range(growth):
            answer = answer or self._rounds(1, list, self._grow_wrong) or self._rounds(1, list, None)
        return answer

    def _grow_wrong(self, candidate: Candidate) -> None:
        for fold in candidate.doubtful_folds():
            if self._is_expandable(fold) and candidate.is_wrong(fold):
                width = max(2 * self._relaxation.widths[fold], 1)
                if candidate.length(fold) ** fold.height <= 16 * width:
                    width = max(width, candidate.length(fold))
                if width**fold.height * fold.size <= EXPANSION_BUDGET // 10:
                    self._grow(fold, width, EXPANSION_BUDGET // 10)

    def _rounds(
        self, limit: int, assumptions: Callable[[], list[Term]], also: Callable[[Candidate], None] | None
    ) -> Found | No | None:
        """Solves and refines. `No` means unsatisfiable under the assumptions, and None undecided."""
        relaxation = self._relaxation
        for number in range(limit):
            assumed = assumptions()
            # A solution that reaches no call beyond those unfolded is likely to be real, so try that first.
            shallow = [self._terms.not_(flag) for flag in relaxation.frontier.values()]
            candidate = self._candidate(assumed + shallow) if shallow and not self._objective else None
            candidate = candidate or self._candidate(assumed)
            if candidate is None:
                return No()
            if self._is_real(candidate):
                return Found(
                    candidate.cells(),
                    frozenset(candidate.truth.scanned),
                    candidate.optimal and not assumed and self._is_plain_objective(),
                )
            before = len(relaxation.formulas), len(relaxation.applications)
            self._refine(candidate, number)
            if also:
                also(candidate)
            if before == (len(relaxation.formulas), len(relaxation.applications)):
                return None
        return None

    def _is_plain_objective(self) -> bool:
        return self._objective is not None and not self._objective.height and not self._objective.has_defined

    def _candidate(self, assumed: list[Term]) -> Candidate | None:
        relaxation = self._relaxation
        return self._solve(
            Problem([*relaxation.formulas, *assumed], self._objective, relaxation.applications)
        )

    def _solve(self, problem: Problem) -> Candidate | None:
        solution = self._search.portfolio.solve(problem, self._search.budget)
        return None if solution is None else Candidate(self._search, self._relaxation, problem, solution)

    def _is_real(self, candidate: Candidate) -> bool:
        try:
            if self._objective:
                candidate.truth.value(self._objective)
            return candidate.truth.satisfies(self._formulas)
        except Undetermined as problem:
            self._search.budget.check()
            self._obstacle = str(problem)
            return False

    def _refine(self, candidate: Candidate, number: int) -> None:
        relaxation = self._relaxation
        calls, folds = candidate.reached_frontier(), candidate.doubtful_folds()
        progress = False
        for fold in folds:
            if fold.data[0] == "forall" and fold in relaxation.widths:
                progress |= candidate.instantiate_with_terms(fold)
        for fold in () if progress else folds:
            if fold.data[0] == "forall" and (not is_ranged(fold) or candidate.length(fold) > LONGEST_RANGE):
                progress |= candidate.instantiate_with_value(fold)
        if calls:
            self._obstacle = f"the recursion of {calls[0].data.name} was cut off"
            self._unfold(calls, 1 + number // 2)
        elif not progress:
            for cell in candidate.unlawful_cells():
                relaxation.scan(cell)

    def _unfold(self, calls: list[Term], extra: int) -> None:
        """Unfolds the calls, and up to `extra` of those that this brings up."""
        relaxation = self._relaxation
        waiting = set(relaxation.frontier)
        for call in calls:
            relaxation.unfold(call)
        for _ in range(extra):
            deeper = next((call for call in relaxation.frontier if call not in waiting), None)
            if deeper:
                relaxation.unfold(deeper)
