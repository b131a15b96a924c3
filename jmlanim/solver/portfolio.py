"""Which back end and encoding gets a problem, and for how long."""

from contextlib import suppress

from jmlanim.solver import intervals
from jmlanim.solver.answers import Undetermined
from jmlanim.solver.budget import Budget
from jmlanim.solver.cpsat import CpSat
from jmlanim.solver.numbers import clamp
from jmlanim.solver.problem import GaveUp, Problem, Solution, Unstatable
from jmlanim.solver.smt import Z3
from jmlanim.solver.smtlib import IntegerText, VectorText
from jmlanim.solver.term import Term
from jmlanim.solver.terms import Terms

_FIRST_SLICE_SECONDS = 0.15
_SLICE_GROWTH = 5


class Portfolio:
    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self.z3 = Z3()

    def solve(self, problem: Problem, budget: Budget) -> Solution | None:
        """None means unsatisfiable, and only a search of the full ranges says so."""
        if self._terms.false in problem.formulas:
            return None
        if not problem.unknowns:
            return Solution({}, optimal=True)
        with suppress(Unstatable, GaveUp):
            return self.with_cpsat(problem, budget)
        return self.with_z3(problem, budget)

    def with_cpsat(self, problem: Problem, budget: Budget) -> Solution | None:
        model = CpSat(self._terms, problem)
        if not problem.objective and (window := problem.window()):
            with suppress(GaveUp):
                if solution := model.solve(budget, window):
                    return solution
        return model.solve(budget, {})

    def with_z3(self, problem: Problem, budget: Budget) -> Solution | None:
        """Gives each encoding growing slices of time, as neither is reliably the quicker one."""
        window = {} if problem.objective else problem.window()
        hard = problem.needs_bits or problem.is_nonlinear
        encodings = [IntegerText(problem)]
        with suppress(Unstatable):
            encodings.insert(0 if problem.needs_bits else 1, VectorText(problem))

        def run(encoding: IntegerText, small: bool, seconds: float) -> Solution | None:
            text = encoding.text()
            if small:
                claims = [claim for node, span in window.items() for claim in encoding.within(node, span)]
                text += f"(assert (and true {' '.join(claims)}))"
            preprocess = hard or isinstance(encoding, VectorText)
            return self.z3.solve(budget, text, problem.unknowns, seconds, preprocess)

        seconds = _FIRST_SLICE_SECONDS * (4 if problem.needs_bits else 1)
        while True:
            for position, encoding in enumerate(encodings):
                try:
                    solution = run(
                        encoding, False, seconds / (1 + position * (problem.needs_bits or not hard))
                    )
                except GaveUp:
                    solution = Solution({})
                    undecided = True
                else:
                    undecided = False
                    if solution is None or _inside(solution, window):
                        return solution
                with suppress(GaveUp):
                    if window and (small := run(encoding, True, seconds)):
                        return small
                    window = {}
                if not undecided:
                    return solution
            budget.check()
            if seconds > _SLICE_GROWTH * budget.remaining + 10:
                raise Undetermined("Z3 cannot decide this arithmetic")
            seconds *= _SLICE_GROWTH


def _inside(solution: Solution, window: dict[Term, intervals.Interval]) -> bool:
    values = solution.values
    return all(
        node not in values or clamp(values[node], *span) == values[node] for node, span in window.items()
    )
