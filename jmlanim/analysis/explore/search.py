"""Iterative deepening over merged states."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from jmlanim.analysis.explore import plans
from jmlanim.analysis.explore.goals import Goal, Inevitable, Scene, instance_meeting, satisfying
from jmlanim.analysis.explore.plans import Plan, Planner
from jmlanim.analysis.explore.realising import Route, realise
from jmlanim.analysis.explore.results import Found, NotFound, Outcome, Undecided
from jmlanim.analysis.explore.tracks import Beginning, Track
from jmlanim.analysis.explore.unrolling import Unrolled, followed, selectors
from jmlanim.animation.draft import Draft
from jmlanim.animation.encoding.values import Symbolic, Unsupported
from jmlanim.animation.engine import Engine
from jmlanim.animation.script.session import Session
from jmlanim.animation.state import State
from jmlanim.model.classes import ClassDecl
from jmlanim.model.expressions import EnumConstant, Variable
from jmlanim.model.source import InputError, Source, Span
from jmlanim.model.statements import Bind
from jmlanim.model.types import ClassType, Primitive, erased
from jmlanim.solver import No, Term, Undetermined, Unknown, Yes

DEPTH = 10
# Calls on an object that is built as an argument, when new objects alone do not reach the goal.
HISTORY = 2
# Sequences tried at one depth before giving up on it, and tried in all for one that forces the goal.
MAX_ROUTES = 8
MAX_UNFORCED = 4


class Explorer:
    """Searches on one class. Keep it for further goals, which then share its work.

    With `static` there is no subject, and only static methods are called. With `assignments`,
    setting a field that Java lets a client set counts as a call. `progress` hears each depth.
    """

    def __init__(
        self,
        engine: Engine,
        decl: ClassDecl,
        *,
        static: bool = False,
        assignments: bool = False,
        progress: Callable[[int], object] = lambda depth: None,
        beginning: Beginning | None = None,
    ) -> None:
        self.engine, self.decl, self.progress = engine, decl, progress
        self._static, self._assignments, self._beginning = static, assignments, beginning
        self._tracks: dict[int, list[Track]] = {}

    def reach(
        self, goal: Goal, depth: int = DEPTH, *, prefer_forced: bool = False, repeats: int = 0
    ) -> Outcome:
        """The fewest calls, up to `depth`, after which the goal can hold.

        With `prefer_forced`, more calls that force the goal, or that real code will probably follow,
        go before fewer that merely allow it. Failing all that, one call is repeated up to `repeats` times.
        """
        return self.reach_any([goal], depth, prefer_forced=prefer_forced, repeats=repeats)

    def reach_any(
        self, goals: Sequence[Goal], depth: int = DEPTH, *, prefer_forced: bool = False, repeats: int = 0
    ) -> Outcome:
        """Like `reach`, for whichever goal is nearest."""
        search = _Search(goals, self.progress)
        try:
            found = search.likely(self._layouts(), depth, repeats) if prefer_forced else None
            found = found or search.shortest(self._layouts(), depth, 0 if prefer_forced else repeats)
        except Unsupported as error:
            return Undecided(error.diagnostic.headline())
        except Undetermined as error:
            return Undecided(str(error))
        return found or self._failure(search, depth)

    def _layouts(self) -> Iterator[list[Track]]:
        yield (plain := self._tracks_with(0))
        if any(each.planner.builds_objects for each in plain):
            yield self._tracks_with(HISTORY)

    def _tracks_with(self, history: int) -> list[Track]:
        if history not in self._tracks:
            self._tracks[history] = [Track(*each, self._assignments) for each in self._beginnings(history)]
        return self._tracks[history]

    def _beginnings(self, history: int) -> Iterator[tuple[Beginning, Planner]]:
        program, decl = self.engine.program, self.decl
        if self._beginning:
            yield self._beginning, Planner(program, self._beginning.state.names, history)
            return
        draft = Draft(State.initial(self.engine))
        draft.use(decl)
        if self._static:
            yield Beginning(draft.state, (), decl, None), Planner(program, (), history)
            return
        for ordinal, name in enumerate(decl.enum_constants):
            subject = (planner := Planner(program, (), history)).subject(decl)
            plan: Plan = (Bind(subject, EnumConstant(name, ordinal, type=subject.type)),)
            yield Beginning(draft.state, plan, decl, subject), planner
        for maker in plans.makers(program, decl):
            subject = (planner := Planner(program, (), history)).subject(maker.owner)
            yield Beginning(draft.state, planner.making(maker, subject), maker.owner, subject), planner

    def _failure(self, search: _Search, depth: int) -> NotFound | Undecided:
        tracks = [track for each in self._tracks.values() for track in each]
        if not tracks:
            return Undecided(f"no constructor or factory gives a `{self.decl.nested_name}`")
        skipped = (each.headline() for track in tracks for each in track.unroller.skipped)
        if reason := next(iter([*search.doubts, *skipped, *search.omissions]), None):
            return Undecided(reason)
        bounds = [f"depth {depth}", *search.bounds]
        if any(each.planner.builds_objects for each in tracks):
            bounds.append(f"up to {HISTORY} calls on each object that is built as an argument")
        return NotFound(", ".join(bounds))


def search_from(session: Session, subject: str, goal: str, depth: int = DEPTH) -> Outcome:
    """Calls on the object named `subject` that lead from the session's state to one where `goal` holds.

    The goal may use the session's names, and `this` for the subject. The session is left as it is:
    execute `Found.lines` to go there. Raises `InputError`, and `Cancelled` from a cancelled solver.
    """
    state = session.state
    variable = state.names.get(subject)
    if variable is None or not isinstance(type_ := erased(variable.type), ClassType):
        raise InputError("unknown-name", f"`{subject}` is not the name of an object")
    explorer = Explorer(session.engine, type_.decl, beginning=Beginning(state, (), type_.decl, variable))
    return explorer.reach(read_goal(state, type_.decl, goal), depth)


def read_goal(state: State, decl: ClassDecl, text: str) -> Goal:
    if not text.strip():
        raise InputError("syntax", "the goal is empty")
    span = Span(Source("<goal>", text), 0, len(text))
    return satisfying(
        state.engine.reader.expression(span, state.names, this=decl, expected=Primitive.BOOLEAN)
    )


@dataclass(frozen=True)
class _Place:
    track: Track
    calls: int
    reached: Unrolled


class _Unsupplied(Exception):
    """No value of a goal's unknown can be built in this state."""


class _Search:
    """One search, and what it could not settle."""

    def __init__(self, goals: Sequence[Goal], progress: Callable[[int], object]) -> None:
        self._goals, self._progress = goals, progress
        self._hints: list[Term] = []
        self.doubts: list[str] = []
        self.omissions: list[str] = []
        self.bounds: dict[str, None] = {}

    def shortest(self, layouts: Iterator[list[Track]], depth: int, repeats: int) -> Found | None:
        for tracks in layouts:
            for places in self._places(tracks, depth, repeats):
                if found := next(self._solutions(places, steady=False), None):
                    others = (
                        () if found.forced else islice(self._solutions(places, steady=True), MAX_UNFORCED)
                    )
                    return next((each for each in others if each.forced), found)
                if self.doubts:
                    return None  # what is too hard at one depth is harder at the next
        return None

    def likely(self, layouts: Iterator[list[Track]], depth: int, repeats: int) -> Found | None:
        """The first steady sequence that forces the goal, or else the first steady one."""
        unforced: list[Found] = []
        for tracks in layouts:
            for places in self._places(tracks, depth, repeats):
                for found in islice(self._solutions(places, steady=True), 2):
                    if found.forced:
                        return found
                    unforced.append(found)
                if self.doubts or len(unforced) >= MAX_UNFORCED:
                    break
            if unforced or self.doubts:
                break
        return next(iter(unforced), None)

    def _places(self, tracks: list[Track], depth: int, repeats: int) -> Iterator[list[_Place]]:
        for calls in range(depth + 1):
            self._progress(calls)
            yield [_Place(each, calls, reached) for each in tracks if (reached := each.at(calls))]
        for track in tracks if repeats > depth else ():
            for calls, reached in track.repetitions(depth + 1, repeats, self._hints):
                yield [_Place(track, calls, reached)]

    def _solutions(self, places: list[_Place], steady: bool) -> Iterator[Found]:
        for place in places:
            for number, goal in enumerate(self._goals):
                yield from (replace(each, goal=number) for each in self._routes(place, goal, steady))

    def _routes(self, place: _Place, goal: Goal, steady: bool) -> Iterator[Found]:
        """Sequences of this length that meet the goal, each with other methods than those before."""
        track, reached, unknowns = place.track, place.reached, {}
        beginning, own_names = track.beginning, set[str]()

        def supply(state: State, wanted: Variable) -> tuple[State, Symbolic]:
            nonlocal reached
            planner = track.planner.apart([*state.names, *own_names])
            unknowns[wanted.name] = variable = planner.variable(wanted.name, wanted.type, wanted.nullable)
            later = track.unroller.run(replace(reached, state=state), planner.value(variable))
            own_names.update(planner.taken)
            track.planner.builds_objects |= planner.builds_objects
            if later is None:
                raise _Unsupplied
            reached = later
            return later.state, later.state.names.binding(variable.name).value

        scene = Scene(reached.state, beginning.subject, supply)
        try:
            condition = goal(scene)
        except _Unsupplied:
            return
        state, terms = scene.state, scene.terms
        self._note(state, condition, place.calls)
        extra = list(reached.steady) if steady else []
        for _ in range(MAX_ROUTES):
            answer = instance_meeting(state, condition, extra, selectors(reached.trace))
            if not isinstance(answer, Yes):
                return self._record(answer)
            items = list(followed(reached.trace, answer.model))
            statements = tuple(each for each in items if not isinstance(each, tuple))
            found = realise(
                Route(beginning.state, statements, beginning.subject, unknowns, place.calls), goal
            )
            if isinstance(found, Found):
                yield found
            else:
                self._record(found)
            picks = (terms.eq(each[0], terms.integer(each[1])) for each in items if isinstance(each, tuple))
            extra.append(terms.not_(terms.and_(*picks)))
        return self._record(Unknown(f"no sequence of {place.calls} calls that was tried could be confirmed"))

    def _note(self, state: State, condition: Term | Inevitable, calls: int) -> None:
        self.omissions += (f"the clause at {each.span} was left out" for each in state.dropped[:1])
        if calls == 0:
            self._hints += [condition] if isinstance(condition, Term) else [condition.given, condition.escape]

    def _record(self, answer: No | Unknown) -> None:
        if isinstance(answer, Unknown):
            self.doubts.append(answer.reason)
        elif answer.bound:
            self.bounds[answer.bound] = None
