"""The Z3 back end."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from jmlanim.solver.budget import Budget
from jmlanim.solver.problem import GaveUp, Solution
from jmlanim.solver.smtlib import name
from jmlanim.solver.term import Sort, Term, Value


class Z3:
    """Keeps one Z3 context, made when it is first needed."""

    def __init__(self) -> None:
        self._context: Any = None

    def solve(
        self, budget: Budget, text: str, unknowns: Sequence[Term], seconds: float, preprocess: bool
    ) -> Solution | None:
        """`preprocess` picks Z3's tactics, which cost milliseconds but help beyond linear arithmetic."""
        import z3

        # A context whose search was interrupted may still be busy, so it is kept only after a clean run.
        context, self._context = self._context or z3.Context(), None
        solver = z3.Solver(ctx=context) if preprocess else z3.SimpleSolver(ctx=context)
        solver.set("ctrl_c", False, "timeout", max(1, int(1000 * min(seconds, budget.remaining + 1, 1e6))))

        def check() -> Any:
            solver.from_string(text)
            return solver.check()

        verdict = budget.run(check, context.interrupt)
        self._context = context
        if verdict == z3.unsat:
            return None
        if verdict != z3.sat:
            raise GaveUp
        model = solver.model()
        declarations = {declaration.name(): declaration for declaration in model.decls()}
        values = {}
        for unknown in unknowns:
            declaration = declarations.get(name(unknown))
            if declaration is not None:
                values[unknown] = _decode(model.eval(declaration(), model_completion=True), unknown.sort)
        return Solution(values)


def _decode(value: Any, sort: Sort) -> Value:
    import z3

    if sort is Sort.BOOL:
        return bool(z3.is_true(value))
    if sort is Sort.INT and isinstance(value, z3.BitVecNumRef | z3.IntNumRef):
        return int(value.as_signed_long() if isinstance(value, z3.BitVecNumRef) else value.as_long())
    if isinstance(value, z3.RatNumRef | z3.AlgebraicNumRef):
        # An irrational root has no exact value here. If its neighbour will not do, verification says so.
        return Fraction((value.approx(20) if isinstance(value, z3.AlgebraicNumRef) else value).as_fraction())
    if not isinstance(value, z3.FPNumRef):
        raise GaveUp
    if value.isNaN():
        return math.nan
    layout = ">f" if sort is Sort.FLOAT32 else ">d"
    bits = z3.simplify(z3.fpToIEEEBV(value, value.ctx)).as_long()
    return float(struct.unpack(layout, bits.to_bytes(struct.calcsize(layout)))[0])
