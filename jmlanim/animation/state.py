"""An immutable symbolic state. It stands for all its instances: the solutions of its store."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import field
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING

from jmlanim.animation.encoding.demands import Demand
from jmlanim.animation.encoding.encoder import Encoder, Scope
from jmlanim.animation.encoding.heap import Heap
from jmlanim.animation.encoding.invocation import Exit, Setting
from jmlanim.animation.encoding.reach import Knowledge, Reach, Reached, static_roots
from jmlanim.animation.encoding.transition import Transition
from jmlanim.animation.encoding.values import Predicate, Symbolic
from jmlanim.animation.engine import Engine
from jmlanim.model.classes import ClassDecl
from jmlanim.model.contracts import Dropped
from jmlanim.model.expressions import Expr, Name, Variable, walk
from jmlanim.model.options import Options
from jmlanim.records import entity, record
from jmlanim.solver import Store

if TYPE_CHECKING:
    from jmlanim.animation.validity import Verdict


@record
class Binding:
    variable: Variable
    value: Symbolic
    step: int
    opened: bool = False  # written as `?name`

    @property
    def expr(self) -> Name:
        return Name(self.variable, type=self.variable.type)


class Names(Mapping[str, Variable]):
    """A persistent map. States share the older entries, so that a step does not copy them all."""

    def __init__(
        self,
        older: Mapping[str, Binding] | None = None,
        recent: Mapping[str, Binding] | None = None,
        taken_below: Mapping[str, int] | None = None,
    ) -> None:
        self._older, self._recent = older or {}, recent or {}
        self._taken_below = dict(taken_below or {})  # by stem, where `unused` last got to

    def with_binding(self, binding: Binding) -> Names:
        recent = {**self._recent, binding.variable.name: binding}
        if len(recent) ** 2 > len(self._older) + 256:
            return Names({**self._older, **recent}, None, self._taken_below)
        return Names(self._older, recent, self._taken_below)

    def unused(self, stem: str) -> Iterator[str]:
        """Those of `x`, `x2`, `x3` and so on that name nothing."""
        first = self._taken_below.get(stem, 1)
        numbered = ((number, f"{stem}{number if number > 1 else ''}") for number in count(first))
        for position, (number, name) in enumerate(each for each in numbered if each[1] not in self):
            if not position:
                self._taken_below[stem] = number
            yield name

    def binding(self, name: str) -> Binding:
        return self._recent[name] if name in self._recent else self._older[name]

    def bindings(self) -> list[Binding]:
        return list({**self._older, **self._recent}.values())

    def __getitem__(self, name: str) -> Variable:
        return self.binding(name).variable

    def __iter__(self) -> Iterator[str]:
        return iter({**self._older, **self._recent})

    def __len__(self) -> int:
        return len({**self._older, **self._recent})


@record
class Taken:
    """A call as it was made."""

    transition: Transition
    exit: Exit
    outcome: list[Demand]


@entity
class State:
    engine: Engine
    store: Store
    heap: Heap
    depth: int = 0
    names: Names = field(default_factory=Names)
    named_objects: tuple[Reached, ...] = ()
    classes: tuple[ClassDecl, ...] = ()  # those in use, whose static state counts
    last_call: Taken | None = None
    owed: tuple[Demand, ...] = ()  # the constraints and `initially` clauses of the last step that called
    dropped: tuple[Dropped, ...] = ()  # clauses that bear on some step so far, and were left out
    doubt: str = ""  # why it is not certain that the state is what the steps asked for

    @staticmethod
    def initial(engine: Engine) -> State:
        return State(engine, Store(engine.terms), Heap.initial(engine.universe))

    @property
    def knowledge(self) -> Knowledge:
        return Knowledge(self.engine.options, self.store.simplify)

    @property
    def roots(self) -> list[Reached]:
        return [*self.named_objects, *static_roots(self.heap, self.classes)]

    @cached_property
    def reach(self) -> Reach:
        """The objects that exist: those that a name or a static field reaches."""
        return self.knowledge.reach(self.heap, self.roots)

    @cached_property
    def judged(self) -> dict[Options, list[Verdict]]:
        """Where `validity.verdicts` keeps its answers."""
        return {}

    @property
    def setting(self) -> Setting:
        return Setting(
            self.heap, self.store, self.engine.options, self.named_objects, self.classes, self.depth + 1
        )

    def encoder(self) -> Encoder:
        return Encoder(self.engine.terms, self.knowledge, self.roots)

    def scope_of(self, expr: Expr) -> Scope:
        """The scope of a script's expression."""
        used = (node.variable for node in walk(expr) if isinstance(node, Name))
        values = {
            each: self.names.binding(each.name).value for each in used if self.names.get(each.name) is each
        }
        return Scope(self.heap, variables=values)

    def predicate(self, expr: Expr) -> Predicate:
        return self.encoder().predicate(expr, self.scope_of(expr))
