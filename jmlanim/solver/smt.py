"""The Z3 back end."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from jmlanim.solver import numbers
from jmlanim.solver.answers import Undetermined
from jmlanim.solver.budget import Budget
from jmlanim.solver.pinning import default
from jmlanim.solver.problem import Conflict, GaveUp, Solution
from jmlanim.solver.smtlib import name
from jmlanim.solver.term import Sort, Term, Value

_LONGEST_SECONDS = 1e6
# Z3 cannot be interrupted while it turns arithmetic into circuits, so memory is the only brake there.
_MOST_MEGABYTES = 3000


class Z3:
    """Keeps one Z3 context, made when it is first needed."""

    def __init__(self) -> None:
        self.context: Any = None

    def solve(
        self, budget: Budget, text: str, unknowns: Sequence[Term], seconds: float, preprocess: bool
    ) -> Solution | None:
        dialogue = Dialogue(self, preprocess)
        dialogue.tell(text)
        answer = dialogue.check(budget, unknowns, seconds)
        return answer if isinstance(answer, Solution) else None


class Dialogue:
    """One Z3 solver, which keeps what it is told and what it learns from one check to the next."""

    def __init__(self, owner: Z3, preprocess: bool) -> None:
        """`preprocess` picks Z3's tactics, which cost milliseconds but help beyond linear arithmetic."""
        import z3

        if owner.context is None:
            z3.set_param("memory_max_size", _MOST_MEGABYTES)
            owner.context = z3.Context()
            # Python's collector may free a solver on one thread while another thread runs a search.
            z3.Z3_enable_concurrent_dec_ref(owner.context.ref())
        self._owner = owner
        self._context = owner.context
        self._solver = (z3.Solver if preprocess else z3.SimpleSolver)(ctx=self._context)
        self._solver.set("ctrl_c", False)
        self._untold: list[str] = []
        self._literals: dict[Term, Any] = {}

    def tell(self, text: str) -> None:
        self._untold.append(text)

    def check(
        self, budget: Budget, unknowns: Iterable[Term], seconds: float, flags: Sequence[Term] = ()
    ) -> Solution | Conflict:
        """`flags` are BOOL variables that are true for this check alone. Raises `GaveUp`."""
        import z3

        solver, text, self._untold = self._solver, "\n".join(self._untold), []
        solver.set("timeout", max(1, int(1000 * min(seconds, budget.remaining + 1, _LONGEST_SECONDS))))
        for flag in flags:
            if flag not in self._literals:
                self._literals[flag] = z3.Bool(name(flag), self._context)
        literals = (z3.Ast * len(flags))(*[self._literals[flag].ast for flag in flags])

        def check() -> Any:
            if text:
                solver.from_string(text)
            return z3.Z3_solver_check_assumptions(self._context.ref(), solver.solver, len(flags), literals)

        # A context whose search was interrupted may still be busy, so it is kept only after a clean run.
        self._owner.context = None
        try:
            verdict = budget.run(check, self._context.interrupt)
        except z3.Z3Exception as error:
            if "memory" not in str(error):
                raise
            raise Undetermined(f"the solver needs more than {_MOST_MEGABYTES} MB") from None
        self._owner.context = self._context
        if verdict == z3.Z3_L_TRUE:
            return Solution(_values(solver.model(), unknowns))
        if verdict != z3.Z3_L_FALSE:
            raise GaveUp
        needed = {literal.decl().name() for literal in solver.unsat_core()} if flags else ()
        return Conflict(tuple(flag for flag in flags if name(flag) in needed))


def _values(model: Any, unknowns: Iterable[Term]) -> dict[Term, Value]:
    """Reads a model through the C interface, as the wrappers take longer than most searches."""
    import z3

    context, found = model.ctx.ref(), {}
    for index in range(z3.Z3_model_get_num_consts(context, model.model)):
        declaration = z3.Z3_model_get_const_decl(context, model.model, index)
        found[z3.Z3_get_symbol_string(context, z3.Z3_get_decl_name(context, declaration))] = declaration
    values: dict[Term, Value] = {}
    for unknown in unknowns:
        declaration = found.get(name(unknown))
        if declaration is None:
            values[unknown] = default(unknown.function) if unknown.function else numbers.zero(unknown.sort)
            continue
        value = z3.Z3_model_get_const_interp(context, model.model, declaration)
        if unknown.sort is Sort.BOOL:
            values[unknown] = z3.Z3_get_bool_value(context, value) == z3.Z3_L_TRUE
        elif z3.Z3_get_sort_kind(context, z3.Z3_get_sort(context, value)) == z3.Z3_INT_SORT:
            values[unknown] = int(z3.Z3_get_numeral_string(context, value))
        else:
            constant = z3.FuncDeclRef(declaration, model.ctx)()
            values[unknown] = _decode(model.eval(constant, model_completion=True), unknown.sort)
    return values


def _decode(value: Any, sort: Sort) -> Value:
    import z3

    if isinstance(value, z3.BitVecNumRef):
        return int(value.as_signed_long())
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
