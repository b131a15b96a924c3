"""Taking a step: a statement turns a state into the next one, or is refused."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from jmlanim.animation.draft import Draft, Opened
from jmlanim.animation.encoding.values import Symbolic
from jmlanim.animation.execution import Execution
from jmlanim.animation.explanation import Explanation, explain
from jmlanim.animation.state import State, Taken
from jmlanim.model.source import Diagnostic
from jmlanim.model.statements import Statement
from jmlanim.records import entity
from jmlanim.solver import No, Unknown


@entity
class Step:
    """`statement` is None for a step that only picks among instances, as `instantiate` does."""

    statement: Statement | None
    before: State
    state: State
    calls: tuple[Taken, ...]
    opened: tuple[Opened, ...]
    result: Symbolic | None
    notes: tuple[Diagnostic, ...]
    undecided: str  # why the solver could not tell whether any instance is left


@entity
class Refusal:
    draft: Draft
    bound: str | None

    @cached_property
    def explanation(self) -> Explanation:
        return explain(self.draft, self.bound)


def take(state: State, statement: Statement) -> Step | Refusal:
    """Raises `InputError` for a statement that makes no sense here, and `Unsupported`."""
    execution = Execution(Draft(state))
    execution.run(statement)
    return conclude(execution.draft, statement, execution.result)


def conclude(draft: Draft, statement: Statement | None, result: Symbolic | None = None) -> Step | Refusal:
    answer = draft.engine.solver.solve(draft.state.store)
    if isinstance(answer, No):
        return Refusal(draft, answer.bound)
    undecided = answer.reason if isinstance(answer, Unknown) else ""
    state = replace(draft.state, depth=draft.step)
    return Step(
        statement,
        draft.before,
        state,
        tuple(draft.calls),
        tuple(draft.opened),
        result,
        tuple(draft.notes),
        undecided,
    )
