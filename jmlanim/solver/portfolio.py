"""Which back end and encoding gets a problem, and for how long."""

from contextlib import suppress
from importlib import import_module

from jmlanim.solver import float_ranges, intervals
from jmlanim.solver.answers import Undetermined
from jmlanim.solver.budget import Budget
from jmlanim.solver.cpsat import CpSat
from jmlanim.solver.numbers import clamp
from jmlanim.solver.problem import GaveUp, Problem, Solution, Unstatable
from jmlanim.solver.smt import Z3
from jmlanim.solver.smtlib import IntegerText, VectorText
from jmlanim.solver.term import Term
from jmlanim.solver.terms import Terms

_FIRST_SLICE_SECONDS = 0.25
_SLICE_GROWTH = 4
_MOST_ATTEMPTS = 16
# Tried first for all factors of floating products, since constants need no circuit.
_ROUND_VALUES = (0.0, 1.0)


def warm_up() -> None:
    """Import the back ends ahead of the first query, which would otherwise wait for them."""
    import_module("ortools.sat.python.cp_model_helper")
    import_module("z3")


class Portfolio:
    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.z3 = Z3()

    def with_cpsat(self, problem: Problem, budget: Budget) -> Solution | None:
        """None means unsatisfiable, and only a search of the full ranges says so."""
        if not problem.unknowns:
            return Solution({}, optimal=True)
        model = CpSat(self.terms, problem)
        if window := problem.window():
            with suppress(GaveUp):
                if solution := model.solve(budget, window):
                    return solution
            if problem.divides_wide_values:
                raise GaveUp  # CP-SAT would try the values one by one.
        return model.solve(budget, {})

    def with_z3(self, problem: Problem, budget: Budget, tried_once: bool = False) -> Solution | None:
        """Gives each encoding growing slices of time, as neither is reliably the quicker one."""
        if problem.has_floats and float_ranges.is_refuted(problem):
            return None
        window = problem.window()
        encodings = [IntegerText(problem)]
        with suppress(Unstatable):
            encodings.insert(0 if problem.needs_bits else 1, VectorText(problem))
        seconds = _FIRST_SLICE_SECONDS * (4 if problem.needs_bits else 1)
        for value in _ROUND_VALUES if (factors := problem.float_factors) else ():
            pins = [self.terms.eq(each, self.terms.floating(value, each.sort)) for each in factors]
            pinned = type(encodings[0])(Problem([*problem.formulas, *pins], mentioned=problem.unknowns))
            with suppress(GaveUp):
                if lucky := self.z3.solve(
                    budget, pinned.text(), problem.unknowns, _FIRST_SLICE_SECONDS, True
                ):
                    return lucky
        if problem.float_remainders:
            with suppress(GaveUp):
                text = encodings[0].text(modest=True)
                if exact := self.z3.solve(budget, text, problem.unknowns, 2 * seconds, True):
                    return exact
        for attempt in range(tried_once and not problem.needs_bits, _MOST_ATTEMPTS):
            encoding = encodings[attempt % len(encodings)]
            # Z3's tactics help with floats and now and then elsewhere, but mostly cost more than they save.
            tactics = problem.has_floats != (attempt // len(encodings) == 2)
            share = seconds if encoding is encodings[0] else seconds / 3
            text, solution = encoding.text(), None
            with suppress(GaveUp):
                solution = self.z3.solve(budget, text, problem.unknowns, share, tactics)
                if solution is None or is_inside(solution, window):
                    return solution
            with suppress(GaveUp):
                if window and (
                    small := self.z3.solve(
                        budget, text + encoding.window(window), problem.unknowns, share, tactics
                    )
                ):
                    return small
                window = {}
            if solution:
                return solution
            seconds *= _SLICE_GROWTH if encoding is encodings[-1] else 1
        raise Undetermined("Z3 cannot decide this arithmetic")


def is_inside(solution: Solution, window: dict[Term, intervals.Interval]) -> bool:
    values = solution.values
    return all(
        node not in values or clamp(values[node], *span) == values[node] for node, span in window.items()
    )
