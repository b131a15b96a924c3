"""The stages on which one method can be tested, from the plainest to those that take a search."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Generic, TypeVar

from jmlanim.analysis.explore import DEPTH, Explorer, Found, Scene
from jmlanim.analysis.explore.realising import Route
from jmlanim.animation.encoding.invocation import Exit
from jmlanim.animation.encoding.values import Unsupported
from jmlanim.animation.engine import Engine
from jmlanim.model import expressions as ex
from jmlanim.model.classes import ClassDecl, Method
from jmlanim.model.statements import Invoke, Statement
from jmlanim.solver import Term
from jmlanim.testgen.logic import Formula
from jmlanim.testgen.preambles import Preamble, beginnings
from jmlanim.testgen.stages import Call, Stage

T = TypeVar("T")
MOST_REPEATS = 1000
_SHALLOW = 2
# Of the time-out: for one goal's search, and for all the searches on one class.
_GOAL_SHARE, _CLASS_SHARE = 0.6, 1.5


class _Lazy(Generic[T]):
    """A list that is made as far as it is read."""

    def __init__(self, items: Iterable[T]) -> None:
        self._made: list[T] = []
        self._rest = iter(items)

    def __iter__(self) -> Iterator[T]:
        at = 0
        while at < len(self._made) or self._grow():
            yield self._made[at]
            at += 1

    def _grow(self) -> bool:
        size = len(self._made)
        self._made += filter(None, [next(self._rest, None)])
        return len(self._made) > size


class _OutOfPatience(Exception):
    pass


class States:
    """Preambles for the methods of one class, or for its constructors and static methods."""

    def __init__(self, engine: Engine, decl: ClassDecl, static: bool) -> None:
        self._engine, self._decl = engine, decl
        self.empty = Preamble.empty(engine, decl)
        self.plain = [self.empty] if static else list(beginnings(engine, decl))
        self.used = _Lazy(
            each for start in self.plain[:2] if start.subject for each in start.used(start.subject)
        )
        self.found: list[Preamble] = []
        self._explorer = Explorer(engine, decl, static=static, progress=self._check_time)
        self._seconds_left, self._deadline = engine.solver.timeout * _CLASS_SHARE, 0.0
        self._goal_seconds = engine.solver.timeout * _GOAL_SHARE

    def search(self, method: Method, condition: Formula, exit_: Exit | None) -> Preamble | None:
        """With the method's arguments. Its part on the subject is kept for other goals."""

        def goal(scene: Scene) -> Term:
            self._check_time(0)
            call = Call(*scene.call(method))
            known, admitted, promised, met, outcome = call.wanted(condition, exit_)
            scene.assume(*call.structure, known, promised)
            return scene.terms.and_(admitted, met, outcome)

        start, found = time.monotonic(), None
        self._deadline = start + min(self._seconds_left, self._goal_seconds)
        with suppress(_OutOfPatience):
            for depth, repeats in ((_SHALLOW, MOST_REPEATS), (DEPTH, 0)):
                outcome = self._explorer.reach(goal, depth, prefer_forced=True, repeats=repeats)
                found = outcome if isinstance(outcome, Found) and (outcome.forced or not found) else found
                if found and found.forced:
                    break
        self._seconds_left -= 0 if found else time.monotonic() - start
        return self._replayed(found.route) if found and found.route else None

    def _replayed(self, route: Route) -> Preamble | None:
        own = [at for at, each in enumerate(route.statements, 1) if _concerns(each, route.subject)]
        cut = max(own, default=0)
        prepared = replace(self.empty, subject=route.subject).then(route.statements[:cut])
        self.found += [prepared] if prepared and cut else []
        whole = prepared and prepared.then(route.statements[cut:])
        return whole and replace(whole, arguments=dict(route.unknowns))

    def _check_time(self, depth: int) -> None:
        if time.monotonic() > self._deadline:
            raise _OutOfPatience


def _concerns(statement: Statement, subject: ex.Variable | None) -> bool:
    if subject is None:
        return False
    receiver = getattr(statement.call, "receiver", None) if isinstance(statement, Invoke) else None
    names = (getattr(statement, "result", None), getattr(statement, "variable", None))
    return subject in (*names, getattr(receiver, "variable", None))


class Stages:
    def __init__(self, states: States, method: Method) -> None:
        self._states, self._method = states, method
        self._on: dict[Preamble, _Lazy[Stage]] = {}
        self._searched: list[Stage] = []

    def plain(self) -> Iterator[Stage]:
        """One for each way to create the object."""
        return self._first(self._states.plain)

    def special(self) -> Iterator[Stage]:
        """Those with an argument that is null, an alias, of a subclass, or has been used before."""
        for each in self._states.plain[:1]:
            yield from list(self._after(each))[1:]

    def used(self) -> Iterator[Stage]:
        return self._first(self._states.used)

    def __iter__(self) -> Iterator[Stage]:
        yield from self.plain()
        yield from self.used()
        yield from self.special()
        yield from self._first(self._states.found)
        yield from self._searched

    def search(self, condition: Formula, exit_: Exit | None) -> Stage | None:
        if preamble := self._states.search(self._method, condition, exit_):
            self._searched.append(Stage(preamble, self._method))
            return self._searched[-1]
        return None

    def _first(self, preambles: Iterable[Preamble]) -> Iterator[Stage]:
        return filter(None, (next(iter(self._after(each)), None) for each in preambles))

    def _after(self, preamble: Preamble) -> _Lazy[Stage]:
        if preamble not in self._on:
            self._on[preamble] = _Lazy(self._staged(preamble))
        return self._on[preamble]

    def _staged(self, preamble: Preamble) -> Iterator[Stage]:
        for each in preamble.supplied(self._method):
            with suppress(Unsupported):
                yield Stage(each, self._method)
