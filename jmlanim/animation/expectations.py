"""Deciding `expect` lines."""

from __future__ import annotations

from contextlib import suppress

from jmlanim.animation import validity, witness
from jmlanim.animation.describing import Describer
from jmlanim.animation.encoding.demands import Origin
from jmlanim.animation.explanation import operands
from jmlanim.animation.memory import part_of
from jmlanim.animation.remarks import MAX_NAMED, sample
from jmlanim.animation.state import State
from jmlanim.animation.steps import Step
from jmlanim.model.expressions import Comparison, Constant, EnumConstant, Expr
from jmlanim.model.interpreter import Undefined
from jmlanim.model.printing import spelled, spelled_constant
from jmlanim.model.values import Unevaluable
from jmlanim.records import record
from jmlanim.solver import Answer, Model, No, Term, Unknown, Yes

DISAGREEMENT = "the solver and the interpreter disagree about a witness; please report this"


@record
class Judgement:
    """`met` is None when the question is undecided."""

    met: bool | None
    detail: str = ""
    bound: str | None = None


def _judged(answer: Answer, wanted: bool, if_yes: str, if_no: str) -> Judgement:
    if isinstance(answer, Unknown):
        return Judgement(None, answer.reason)
    if isinstance(answer, No):
        return Judgement(not wanted, if_no, answer.bound)
    return Judgement(wanted, if_yes)


def always(state: State, expr: Expr) -> Judgement:
    terms, solver, predicate = state.engine.terms, state.engine.solver, state.predicate(expr)
    failing = terms.and_(predicate.known, terms.not_(predicate.holds))
    answer = solver.solve(state.store, failing)
    if isinstance(answer, No) and predicate.known is not terms.true:
        # Contracts that nothing satisfies would otherwise make every claim about their calls true.
        returning = solver.solve(state.store, predicate.known)
        if not isinstance(returning, Yes):
            return _judged(returning, True, "", "a pure call in it has no result that its contract allows")
    if not isinstance(answer, Yes):
        return _judged(answer, False, "", "")
    model = _least(state, failing, answer.model)
    try:
        value = witness.evaluated(state, model, expr, state.scope_of(expr))
    except Unevaluable:
        value = False
    if value is True:
        return Judgement(None, DISAGREEMENT)
    how = (
        f"undefined{sample(state, model, failing)}: {value.reason}"
        if isinstance(value, Undefined)
        else f"false{sample(state, model, failing)}"
    )
    return Judgement(False, f"it is {how}{_operands(state, expr)}")


def possibly(state: State, expr: Expr) -> Judgement:
    predicate = state.predicate(expr)
    answer = state.engine.solver.solve(state.store, predicate.known, predicate.holds)
    if isinstance(answer, Yes):
        disagrees = witness.contradicts(state, answer.model, expr, state.scope_of(expr), holds=True)
        return Judgement(None, DISAGREEMENT) if disagrees else Judgement(True)
    return _judged(answer, True, "", f"it is true in no instance{_operands(state, expr)}")


def valid(state: State, wanted: bool) -> Judgement:
    verdicts = validity.verdicts(state)
    violated = next((each for each in verdicts if each.status == "violated"), None)
    judgement = _judged(validity.summary(verdicts), not wanted, "", "every property holds")
    if violated is None:
        return (
            judgement
            if state.reach.complete or judgement.bound
            else Judgement(judgement.met, judgement.detail, OBJECT_BOUND)
        )
    detail = violation_text(state, violated)
    return Judgement(None, DISAGREEMENT) if detail is None else Judgement(judgement.met, detail)


def broken(state: State) -> Judgement:
    return _judged(
        validity.broken(state),
        True,
        "",
        "every input of the last call has an outcome that keeps the properties",
    )


OBJECT_BOUND = "the objects found within max-length and max-objects"


def violation_text(state: State, verdict: validity.Verdict) -> str | None:
    """A sentence with values that violate the property; None if the interpreter does not confirm them."""
    assert isinstance(verdict.answer, Yes)
    origin = verdict.origin
    model = _least(state, verdict.violation, verdict.answer.model)
    if (
        origin.expr
        and origin.scope
        and witness.contradicts(state, model, origin.expr, origin.scope, holds=False)
    ):
        return None
    owner = f" of `{spelled(origin.subject)}`" if origin.subject else ""
    instance = sample(state, model, verdict.violation)
    return f"`{origin.text}`{owner} fails{instance}{_values_in(state, model, origin)}"


def blame_for(step: Step, verdict: validity.Verdict) -> str:
    """Whether the step's call forces a violation or only allows it. Empty where that is not known."""
    earlier = (each for each in validity.verdicts(step.before) if each.violation is verdict.violation)
    if any(each.status == "violated" for each in earlier):
        return "it failed before this step too"
    if not step.calls:
        return ""
    match validity.broken(step.state, verdict.origin):
        case Yes():
            return "broken: for some input, no outcome of the call keeps it"
        case No(None):
            return "not implied: the code could keep it, but the postcondition does not say so"
    return ""


def _values_in(state: State, model: Model, origin: Origin) -> str:
    """The clause's primitive operands in this instance."""
    found = {}
    if origin.expr and origin.scope:
        for node in operands(origin.expr, origin.scope):
            with suppress(Unevaluable):
                value = witness.evaluated(state, model, node, origin.scope)
                if value is None or isinstance(value, bool | int | float):
                    found[spelled(node)] = spelled_constant(value, node.type)
    return f", where {', '.join(f'{name} is {value}' for name, value in found.items())}" if found else ""


def _least(state: State, condition: Term, found: Model) -> Model:
    least = state.engine.solver.canonical(state.store, [condition], validity.open_terms(state)[-MAX_NAMED:])
    return least.model if isinstance(least, Yes) else found


def _operands(state: State, expr: Expr) -> str:
    sides = (expr.left, expr.right) if isinstance(expr, Comparison) else ()
    describer, found = Describer(state), []
    for side in (each for each in sides if not isinstance(each, Constant | EnumConstant)):
        part = part_of(state, side)
        if isinstance(state.engine.solver.solve(state.store, part.promise or state.engine.terms.true), Yes):
            found.append(f"`{spelled(side)}` is {describer.describe(part).text}")
    return f" ({', '.join(found)})" if found else ""
