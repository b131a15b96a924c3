"""The fewest calls that end in one whose every outcome breaks a class property."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from jmlanim.analysis.check.inquiry import Inquiry
from jmlanim.analysis.check.narrowing import time_share
from jmlanim.analysis.check.outcomes import EVERY, FIRST, Outcomes
from jmlanim.analysis.explore import plans
from jmlanim.analysis.explore.enabling import omission
from jmlanim.analysis.explore.explorer import Explorer
from jmlanim.analysis.explore.goals import OUTER, Goal, Inevitable, Scene
from jmlanim.analysis.explore.results import Found, NotFound, Outcome, Undecided
from jmlanim.animation import breaches, validity
from jmlanim.animation.encoding.values import Unsupported
from jmlanim.animation.engine import Engine
from jmlanim.animation.feasibility import ArbitraryState
from jmlanim.animation.steps import Step, take
from jmlanim.model import expressions as ex
from jmlanim.model.classes import ClassDecl, Method
from jmlanim.model.statements import Invoke
from jmlanim.model.types import ClassType, erased
from jmlanim.solver import No, Yes

_PROOF_SHARE = 0.3


def nearest_violation(
    engine: Engine, decl: ClassDecl, depth: int, progress: Callable[[int], object] = lambda depth: None
) -> Outcome:
    """The script ends with the offending call. `NotFound` has no bound if no method can offend."""
    if reason := omission(engine.omissions, decl):
        return Undecided(reason)
    makers = plans.makers(engine.program, decl)
    classes = list(dict.fromkeys(each.owner for each in makers)) or [decl]
    state = ArbitraryState(engine)
    methods = [
        method
        for owner in classes
        for method in plans.callable_methods(owner)
        if plans.has_contract(method) and method not in makers and _may_break(state, method, owner)
    ]
    searches = [
        ([each for each in makers if _may_break(state, each, each.owner)], True, 0),
        (methods if depth else [], not makers and not decl.enum_constants, depth - 1),
    ]
    outcome: Outcome = NotFound("")
    for suspects, static, most in searches:
        if suspects := [each for each in suspects if each.static or each.constructor or not static]:
            explorer = Explorer(engine, decl, static=static, progress=progress)
            outcome = explorer.reach_any([*map(_breaking, suspects)], most)
            if isinstance(outcome, Found):
                return _with_call(outcome, suspects[outcome.goal])
            if isinstance(outcome, Undecided):
                return outcome
            outcome = NotFound(outcome.bound.replace(f"depth {most}", f"depth {depth}", 1))
    if not makers and not decl.enum_constants and not all(each.static for each in methods):
        return Undecided(f"no constructor or factory gives a `{decl.nested_name}`")
    return NotFound("depth 0") if methods and not depth else outcome


def broken_properties(found: Found) -> list[str]:
    """What the last call of a violation's script can break."""
    return [each.text for each in breaches.standings(found.state) if each.fails]


def _may_break(state: ArbitraryState, method: Method, of: ClassDecl) -> bool:
    """False if it keeps the properties in every valid state, reached or not."""
    try:
        inquiry = Inquiry(state, method, of, None)
        every = inquiry.outcomes(method.cases, EVERY)
        if not any(map(every.owed, every.endings)):
            return False
        given = [inquiry.admitted, inquiry.outcomes(method.cases, FIRST).occurs()]
        with time_share(state.engine, _PROOF_SHARE):
            return inquiry.ask(given, every.challenge(keeping=True)) != No()
    except Unsupported:
        return True


def _breaking(method: Method) -> Goal:
    def goal(scene: Scene) -> Inevitable:
        terms, type_ = scene.terms, scene.subject and erased(scene.subject.path.type)
        if isinstance(type_, ClassType) and method not in plans.callable_methods(type_.decl):
            return Inevitable(terms.false, terms.true, scene.state.heap.level + 1)
        setting, call = scene.call(method)
        level = setting.heap.level + 2
        shown, every = (Outcomes(setting, call, method.cases, each) for each in (level - 1, level))
        challenge = every.challenge(keeping=True)
        admitted = scene.met(every.transition.entry)
        scene.assume(*(terms.implies(admitted, each) for each in challenge.given))
        return Inevitable(admitted, challenge.body, level, shown.occurs())

    return goal


def _with_call(found: Found, method: Method) -> Found | Undecided:
    for statement in _calls(found, method):
        step = take(found.state, statement)
        if isinstance(step, Step) and not step.undecided and isinstance(validity.broken(step.state), Yes):
            calls = found.calls + (not method.constructor)
            return replace(found, script=(*found.script, statement), state=step.state, calls=calls)
    return Undecided(f"the animator does not confirm that the call of `{method.name}` breaks a property")


def _calls(found: Found, method: Method) -> Iterator[Invoke]:
    """The call, with each of its exits."""
    arguments = tuple(found.values[each.name] for each in method.parameters)
    if method.constructor:
        planner = plans.Planner(found.state.engine.program, found.state.names)
        created = ex.New(method, arguments, found.values.get(OUTER), type=ClassType(method.owner))
        statement = Invoke(created, planner.subject(method.owner))
    else:
        receiver = None if method.static else found.subject
        statement = Invoke(ex.Call(receiver, method, arguments, not method.static, type=method.returns))
    yield statement
    for thrown in dict.fromkeys(decl for case in method.cases for decl in case.signals_only.declared):
        yield Invoke(statement.call, throws=thrown)
