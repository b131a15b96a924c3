"""The queries on a store."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

from jmlanim.solver.answers import Answer, Cancelled, Core, Extreme, No, Range, Undetermined, Unknown, Yes
from jmlanim.solver.budget import Budget
from jmlanim.solver.conflict import find_core
from jmlanim.solver.decide import Search
from jmlanim.solver.engine import Engine
from jmlanim.solver.game import Game
from jmlanim.solver.model import Model
from jmlanim.solver.optimize import Optimizer, canonical_witness
from jmlanim.solver.pinning import Table
from jmlanim.solver.portfolio import Portfolio
from jmlanim.solver.store import Fact, Store
from jmlanim.solver.term import Term
from jmlanim.solver.terms import Terms

T = TypeVar("T")


class Solver:
    """Each query has `timeout` seconds. Ranges too long to expand are searched up to `max_length`."""

    def __init__(self, terms: Terms, timeout: float, max_length: int) -> None:
        self.terms = terms
        self.timeout = timeout
        self.max_length = max_length
        self._cancelled = threading.Event()
        self._portfolio = Portfolio(terms)
        self._engine = Engine()

    def cancel(self) -> None:
        """From any thread: makes the running query, and all until `resume`, raise `Cancelled`."""
        self._cancelled.set()

    def resume(self) -> None:
        self._cancelled.clear()

    def check_cancelled(self) -> None:
        """For long work that asks no query."""
        if self._cancelled.is_set():
            raise Cancelled

    def solve(self, store: Store, *extra: Term) -> Answer:
        """Whether the whole store and the extra terms can hold together."""
        return self._answer(lambda search: self._engine.solve(search, store.assume(*extra)))

    def canonical(self, store: Store, extra: Sequence[Term], order: Sequence[Term]) -> Answer:
        """Like `solve`, with each term of `order` in turn as simple as it can be: 0, 1, -1, 2 and so on."""
        return self._answer(
            lambda search: canonical_witness(self._engine, search, store.assume(*extra), order)
        )

    def extreme(self, store: Store, term: Term, largest: bool) -> Extreme | Unknown:
        """The least or greatest value of an INT, BOOL or float term; NaN only if it has no other."""
        return self._optimize(store, lambda optimizer: optimizer.extreme(term, largest))

    def range(self, store: Store, term: Term, holes: int = 0) -> Range | Unknown:
        """The values of an INT, BOOL (as 0 and 1) or float term, with up to `holes` gaps cut out."""
        return self._optimize(store, lambda optimizer: optimizer.range(term, holes))

    def core(self, store: Store, facts: Sequence[Fact]) -> Core:
        """Of a store and facts that conflict, those that the conflict needs; by preference the newest."""
        return find_core(self._engine, self._new_search(), store, facts)

    def forall_fails(
        self, store: Store, given: Sequence[Term], body: Term, level: int, order: Sequence[Term] = ()
    ) -> Answer:
        """Whether the store and `given` have an instance in which `body` cannot be made true.

        What may be chosen to make it true is the meaning of each function of `level` or above; the store
        and `given` must not mention those. `Yes` carries the instance, canonical in `order` within
        the first of a large body's cases that has one.
        """
        return self._answer(
            lambda search: Game(self._engine, search, body, level).play(store.assume(*given), order)
        )

    def _new_search(self) -> Search:
        return Search(self.terms, Budget(self.timeout, self._cancelled), self._portfolio, self.max_length)

    def _answer(self, query: Callable[[Search], Table | No]) -> Answer:
        try:
            answer = query(self._new_search())
        except Undetermined as problem:
            return Unknown(str(problem))
        return answer if isinstance(answer, No) else Yes(Model(answer, self._new_search))

    def _optimize(self, store: Store, query: Callable[[Optimizer], T]) -> T | Unknown:
        search = self._new_search()
        try:
            witness = self._engine.solve(search, store)
            if isinstance(witness, No):
                return Unknown(
                    "the constraints have no solution" + (f" within {witness.bound}" if witness.bound else "")
                )
            return query(Optimizer(self._engine, search, store, witness))
        except Undetermined as problem:
            return Unknown(str(problem))
