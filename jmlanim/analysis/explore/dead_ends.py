"""The fewest calls after which no call can change an object any more."""

from __future__ import annotations

from functools import cache

from jmlanim.analysis.check.narrowing import time_share
from jmlanim.analysis.explore.enabling import any_call, enabling, may_change, omission, validity, ways_of
from jmlanim.analysis.explore.explorer import Explorer
from jmlanim.analysis.explore.goals import Inevitable, Scene
from jmlanim.analysis.explore.results import NotFound, Outcome, Undecided
from jmlanim.animation.encoding.demands import attainable
from jmlanim.animation.encoding.invocation import Setting
from jmlanim.animation.encoding.reach import Reached
from jmlanim.animation.encoding.values import Unsupported
from jmlanim.animation.engine import Engine
from jmlanim.animation.feasibility import ArbitraryState
from jmlanim.model.classes import ClassDecl
from jmlanim.model.types import ClassType
from jmlanim.solver import No, Term

_PROOF_SHARE = 0.3


def nearest_dead_end(engine: Engine, decl: ClassDecl, depth: int) -> Outcome:
    """A class that never changes has none."""
    if decl.abstract or not any(may_change(behavior) for _, behavior in ways_of(decl)):
        return NotFound("")
    if reason := omission(engine.omissions, decl):
        return Undecided(reason)

    def stuck(scene: Scene) -> Inevitable:
        assert scene.subject is not None
        given, moves = _moves(scene.setting, scene.subject, decl)
        scene.assume(*given)
        return Inevitable(scene.terms.true, moves, scene.state.heap.level + 1)

    try:
        return NotFound("") if _always_moves(engine, decl) else Explorer(engine, decl).reach(stuck, depth)
    except Unsupported as error:
        return Undecided(error.diagnostic.headline())


def _always_moves(engine: Engine, decl: ClassDecl) -> bool:
    state = ArbitraryState(engine)
    subject, store = state.receiver(ClassType(decl))
    setting = Setting(state.heap, store, engine.options)
    given, moves = _moves(setting, subject, decl)
    with time_share(engine, _PROOF_SHARE):
        return engine.solver.forall_fails(store, [validity(setting, subject), *given], moves, 1) == No()


def _moves(setting: Setting, subject: Reached, decl: ClassDecl) -> tuple[list[Term], Term]:
    """What is given, and that arguments of the next level enable a behaviour that may change something."""
    terms, level = setting.heap.terms, setting.heap.level + 1
    call = cache(lambda method: any_call(setting, subject, method, level))
    ways = [
        attainable(terms, enabling(call(method), behavior), level)
        for method, behavior in ways_of(decl)
        if may_change(behavior)
    ]
    return [fact for given, _ in ways for fact in given], terms.or_(*(body for _, body in ways))
