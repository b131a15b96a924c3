"""The calls that come before the one under test, with their arguments still open."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from jmlanim.analysis.explore import OUTER, plans
from jmlanim.analysis.explore.plans import Choice, Existing, Plan, Planner, name_of
from jmlanim.analysis.explore.tracks import blank_fields
from jmlanim.analysis.explore.unrolling import acts, steadiness
from jmlanim.animation.draft import Draft
from jmlanim.animation.encoding.values import Unsupported
from jmlanim.animation.engine import Engine
from jmlanim.animation.execution import Execution
from jmlanim.animation.state import State
from jmlanim.animation.steps import Step, conclude
from jmlanim.animation.validity import properties_of
from jmlanim.model import expressions as ex
from jmlanim.model.classes import ClassDecl, Method
from jmlanim.model.expressions import Variable
from jmlanim.model.statements import Assume, Bind, Invoke, Statement
from jmlanim.model.types import ClassType, erased, is_reference, is_subtype, substituted, type_arguments
from jmlanim.solver import Term

# Enough to tell the first, the last and a middle element apart.
SEVERAL = 4
MOST_MOVES = 12


@dataclass(frozen=True, eq=False)
class Preamble:
    """`likely` is what real code tends to do where the contracts leave it a choice."""

    steps: tuple[Step, ...]
    subject: Variable | None = None
    likely: tuple[Term, ...] = ()
    arguments: dict[str, Variable] = field(default_factory=dict)
    shape: str = ""  # what is special about the arguments

    @staticmethod
    def empty(engine: Engine, decl: ClassDecl) -> Preamble:
        draft = Draft(State.initial(engine))
        draft.use(decl)
        return Preamble((Step(Assume(None), draft.before, draft.state, (), (), None, (), ""),))

    @property
    def state(self) -> State:
        return self.steps[-1].state

    @property
    def planner(self) -> Planner:
        return Planner(self.state.engine.program, self.state.names)

    @property
    def calls(self) -> int:
        return sum(len(each.calls) for each in self.steps)

    def then(self, plan: Iterable[Statement | Choice | Existing]) -> Preamble | None:
        """Of each choice, the first alternative that can happen. None if there is none."""
        reached: Preamble | None = self
        for item in plan:
            if reached is None:
                break
            if isinstance(item, Choice):
                reached = next(filter(None, map(reached.then, item.plans)), None)
            else:
                reached = reached._take(item)
        return reached

    def _take(self, item: Statement | Existing) -> Preamble | None:
        statement, draft = item.statement if isinstance(item, Existing) else item, Draft(self.state)
        try:
            Execution(draft).run(statement)
            likely = [*steadiness(draft)] if draft.calls else []
            if acts(statement):
                draft.demand(properties_of(draft.state))
        except Unsupported:
            return None
        if isinstance(item, Existing) and draft.state.heap is not self.state.heap:
            return None
        step = conclude(draft, statement)
        if not isinstance(step, Step) or step.undecided:
            return None
        step = replace(step, state=replace(step.state, owed=(), last_call=None))
        if isinstance(statement, Invoke) and isinstance(statement.call, ex.New):
            likely = blank_fields(step.state, [*self.likely, *likely])[len(self.likely) :]
        return replace(self, steps=(*self.steps, step), likely=(*self.likely, *likely))

    def used(self, variable: Variable) -> Iterator[Preamble]:
        """The object after each of its methods, after one of them several times, and after them all."""
        type_ = erased(variable.type)
        if not isinstance(type_, ClassType) or type_.decl.origin != "source":
            return

        def moved(start: Preamble, at: int) -> Preamble | None:
            return start.then(start.planner.moves(type_.decl, variable, plans.MAX_NESTING)[at])

        count = min(len(self.planner.moves(type_.decl, variable, plans.MAX_NESTING)), MOST_MOVES)
        once = {}
        for at in range(count):
            if later := moved(self, at):
                once[at] = later
                yield later
        everything = self
        for at in range(count) if count > 1 else ():
            everything = moved(everything, at) or everything
        yield from [everything] if everything.calls > self.calls + 1 else []
        for at, later in once.items():
            if _accumulates(later.steps[-1]):
                for _ in range(SEVERAL - 1):
                    later = moved(later, at) or later
                yield from [later] if later is not once[at] else []

    def supplied(self, method: Method) -> Iterator[Preamble]:
        """With plain arguments first, and then with one argument at a time that is special."""
        types = type_arguments(self.subject.type) if self.subject else {}
        wanted = [replace(each, type=substituted(each.type, types)) for each in method.parameters]
        if method.constructor and (link := method.owner.members.outer_field):
            wanted.insert(0, Variable(OUTER, link.type))
        start: Preamble | None = self
        starts = []
        for each in wanted:
            starts.append(start)
            start = start and start._plainly([each])
        yield from [start] if start else []
        for at, (before, each) in enumerate(zip(starts, wanted, strict=True)):
            for special in before._specially(each) if before and each.name != OUTER else ():
                if whole := special._plainly(wanted[at + 1 :]):
                    yield whole

    def _plainly(self, wanted: Sequence[Variable]) -> Preamble | None:
        reached: Preamble | None = self
        for each in wanted:
            if reached:
                planner, variable, reached = reached._naming(each)
                reached = reached.then(planner.value(variable))
        return reached

    def _naming(self, parameter: Variable) -> tuple[Planner, Variable, Preamble]:
        planner = self.planner
        variable = planner.variable("outer" if parameter.name == OUTER else parameter.name, parameter.type)
        return planner, variable, replace(self, arguments={**self.arguments, parameter.name: variable})

    def _specially(self, parameter: Variable) -> Iterator[Preamble]:
        if not is_reference(parameter.type):
            return
        planner, variable, start = self._naming(parameter)
        name, bare = parameter.name, erased(variable.type)
        ways: dict[str, Plan] = {}
        if parameter.nullable:
            ways[f"{name} is null"] = (Bind(variable, ex.Constant(None, type=bare)),)
        others = {"this": self.subject, **self.arguments} if not _is_value(bare) else {}
        for label, other in others.items():
            if other and is_subtype(other.type, bare):
                ways[f"{name} is {label}"] = (Bind(variable, name_of(other)),)
        made = (
            plans.makers_by_class(self.state.engine.program, bare.decl) if isinstance(bare, ClassType) else {}
        )
        for decl, maker in made.items() if len(made) > 1 else ():
            ways[f"{name} is a {decl.name}"] = planner.making(maker, variable, 1)
        shaped = partial(replace, start)
        yield from filter(None, (shaped(shape=shape).then(plan) for shape, plan in ways.items()))
        if plain := start.then(planner.value(variable)):
            yield from plain.used(variable)


def _is_value(type_: object) -> bool:
    return isinstance(type_, ClassType) and type_.decl.package == "java.lang" and type_.decl.final


def _accumulates(step: Step) -> bool:
    """Whether making the call again can lead further, as a setter's cannot."""
    clauses = (each for case in step.calls[-1].transition.cases for each in case.ensures)
    cases = step.calls[-1].transition.cases
    reads_before = any(isinstance(node, ex.Old) for each in clauses for node in ex.walk(each.expr))
    return reads_before or any(each.keyword == "old" for case in cases for each in case.entry)


def beginnings(engine: Engine, decl: ClassDecl) -> Iterator[Preamble]:
    """An object of the class, from each constructor or factory."""
    empty = Preamble.empty(engine, decl)
    for ordinal, name in enumerate(decl.enum_constants):
        subject = empty.planner.subject(decl)
        constant = ex.EnumConstant(name, ordinal, type=subject.type)
        yield from filter(None, [replace(empty, subject=subject).then([Bind(subject, constant)])])
    for maker in plans.makers(engine.program, decl):
        subject = (planner := empty.planner).subject(maker.owner)
        yield from filter(None, [replace(empty, subject=subject).then(planner.making(maker, subject))])
