"""A witness: a value for every term."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from jmlanim.solver.answers import Undetermined
from jmlanim.solver.decide import Found, Search
from jmlanim.solver.evaluate import Evaluator
from jmlanim.solver.layers import Layers
from jmlanim.solver.pinning import Table
from jmlanim.solver.term import Sort, Term, Value, is_cell, subterms


class Model:
    """Cells that no constraint reads get their value on demand, and keep it."""

    def __init__(self, table: Table, new_search: Callable[[], Search]) -> None:
        self._table: Table = Layers(table)
        self._new_search = new_search

    def value(self, term: Term) -> Value:
        """Raises `Undetermined` if a recursion is cut off or a quantifier cannot be decided."""
        if term.is_constant:
            return term.value
        search = self._new_search()
        while True:
            evaluator = Evaluator(search, self._table)
            value: Value = evaluator.value(term)
            broken = next(evaluator.broken_axioms(), None)
            if broken is None:
                self._table.top.update(evaluator.reads)
                self._table.top.update(dict.fromkeys(evaluator.long_folds, True))
                return value
            self._table.top.update(self._choose(search, broken))

    def cells(self) -> dict[Term, Value]:
        """The values that have been chosen so far."""
        return {cell: value for cell, value in self._table.items() if cell.function}

    def _choose(self, search: Search, cell: Term) -> dict[Term, Value]:
        """The value nearest zero that keeps a cell's axiom, with the new cells that this needs."""
        terms = search.terms
        known = dict(self._table.items())
        formulas = [terms.axiom(cell)]
        # A fold over all values has read the cells that the table lacks, so it must keep its value too.
        for fold in (key for key in known if key.op == "fold"):
            formulas.append(
                terms.eq(fold, terms.constant(Evaluator(search, self._table).value(fold), fold.sort))
            )
        mentioned = {part for part in subterms(formulas) if part.function}
        scanned = {part.function for part in mentioned if not is_cell(part)}

        def solve(*wishes: Term) -> dict[Term, Value] | None:
            while True:
                pins = [
                    terms.eq(other, terms.constant(value, other.sort))
                    for other, value in known.items()
                    if other is not cell
                    and other.function
                    and (other in mentioned or other.function in scanned)
                ]
                answer = search.decide([*formulas, *pins, *wishes])
                if not isinstance(answer, Found):
                    return None
                missed = {other for other in answer.cells if other in known and other is not cell} - mentioned
                if not missed:
                    return answer.cells
                mentioned.update(missed)

        best = solve()
        if best is None:
            raise Undetermined(f"no value of {cell.data.name} fits the values already chosen")
        with suppress(Undetermined):
            low = 0
            while cell.sort is Sort.INT and low < (size := abs(int(best.get(cell, 0)))):
                middle = min(2 * low + 1, (low + size - 1) // 2)
                nearer = solve(terms.within(cell, -middle, middle))
                best, low = nearer or best, low if nearer else middle + 1
            if cell.sort is Sort.INT and best.get(cell, 0) < 0:
                best = solve(terms.eq(cell, terms.constant(-best[cell], cell.sort))) or best
        return best
