"""Whether real calls bring an object into the state of a witness."""

from __future__ import annotations

from collections.abc import Sequence

from jmlanim.analysis.check.narrowing import time_share
from jmlanim.analysis.explore import Explorer, Found, NotFound, satisfying
from jmlanim.analysis.explore.patience import OutOfPatience, Patience
from jmlanim.analysis.findings import Reach
from jmlanim.animation.engine import Engine
from jmlanim.model.classes import ClassDecl
from jmlanim.model.expressions import Expr, conjunction

DEPTH, REPEATS = 4, 200
# Of the time-out: for each question, and for all that one class's findings ask.
_QUESTION_SHARE, _CLASS_SHARE = 0.1, 0.3


class Approach:
    """Searches on one class, which share their work and their time."""

    def __init__(self, engine: Engine, decl: ClassDecl) -> None:
        self._patience = Patience(engine.solver.timeout * _CLASS_SHARE)
        self._engine, self._explorer = engine, Explorer(engine, decl, meanwhile=self._patience.check)

    def to(self, claims: Sequence[Expr]) -> tuple[Reach, Found | None]:
        """The claims are about `this`."""
        self._patience.start(self._patience.seconds_left)
        try:
            with time_share(self._engine, _QUESTION_SHARE):
                outcome = self._explorer.reach(satisfying(conjunction(claims)), DEPTH, repeats=REPEATS)
        except OutOfPatience:
            return Reach(
                "unknown", "no calls were found in the time; `explore --goal` looks for longer"
            ), None
        finally:
            self._patience.stop()
        if isinstance(outcome, Found) and not outcome.caveat and not outcome.state.dropped:
            return Reach("yes", f"the receiver gets there by {'; '.join(outcome.lines)}"), outcome
        if isinstance(outcome, NotFound):
            return Reach("not-found", f"no calls lead to this very state within {outcome.bound}"), None
        reason = "the calls that were found may not suffice" if isinstance(outcome, Found) else outcome.reason
        return Reach("unknown", f"whether calls lead to this state is undecided: {reason}"), None
