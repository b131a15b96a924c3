"""The statements that ask about a state and leave it as it is: `expect`, `show` and `why`."""

from __future__ import annotations

from collections.abc import Sequence

from jmlanim.animation import expectations, memory
from jmlanim.animation.describing import Describer
from jmlanim.animation.expectations import Judgement
from jmlanim.animation.remarks import left_out, undefined_clauses
from jmlanim.animation.script.report import Report
from jmlanim.animation.script.resolution import expression
from jmlanim.animation.script.stepping import attempt
from jmlanim.animation.script.syntax import Text
from jmlanim.animation.state import State
from jmlanim.animation.steps import Refusal, Step
from jmlanim.model.contracts import Dropped
from jmlanim.model.expressions import Comparison, Constant, Expr
from jmlanim.model.source import Diagnostic, InputError
from jmlanim.model.types import Primitive, is_reference
from jmlanim.solver import No, Unknown


def expect(state: State, claim: Text, report: Report) -> None:
    dropped: Sequence[Dropped] = state.dropped
    if claim.masked in ("valid", "violated", "broken"):
        wanted = claim.masked == "valid"
        judgement = (
            expectations.broken(state) if claim.masked == "broken" else expectations.valid(state, wanted)
        )
    elif call := claim.after("refused"):
        outcome, _ = attempt(state, call)
        dropped = (outcome.draft.state if isinstance(outcome, Refusal) else outcome.state).dropped
        judgement = _refused(outcome)
    else:
        possible = claim.after("possible")
        expr = expression(state, possible or claim, Primitive.BOOLEAN)
        dropped = (*dropped, *state.engine.omissions.bearing_on(expr))
        judgement = expectations.possibly(state, expr) if possible else expectations.always(state, expr)
    report.diagnostics += (left_out(each) for each in dict.fromkeys(dropped) if each not in state.dropped)
    doubt = state.doubt or (f"the clause at {dropped[0].span} was left out" if dropped else "")
    bound = f" (searched within {judgement.bound})" if judgement.bound else ""
    if judgement.met is None:
        report.add(
            "undecided",
            Diagnostic("warning", "undecided", f"this is undecided: {judgement.detail}", claim.span),
        )
    elif doubt:
        seems = "is met" if judgement.met else f"is not met ({judgement.detail})"
        report.add("undecided", Diagnostic("warning", "undecided", f"this {seems}, but {doubt}", claim.span))
    elif not judgement.met:
        report.add(
            "failed", Diagnostic("error", "expectation", f"not met: {judgement.detail}{bound}", claim.span)
        )
    elif bound:
        report.diagnostics.append(Diagnostic("note", "bounded", f"this is met{bound}", claim.span))


def _refused(outcome: Step | Refusal) -> Judgement:
    if isinstance(outcome, Refusal):
        return Judgement(True, bound=outcome.bound)
    return (
        Judgement(None, outcome.undecided) if outcome.undecided else Judgement(False, "the call can happen")
    )


def show(state: State, text: Text, report: Report) -> None:
    if not text:
        report.output += memory.listing(state)
        return
    expr = expression(state, text)
    for holder in memory.holders(state) if is_reference(expr.type) else ():
        if str(text) in (holder.name, *holder.aliases) and _is_present(state, expr):
            report.output += memory.holder_lines(holder, Describer(state))
            return
    report.diagnostics += (
        left_out(each) for each in state.engine.omissions.bearing_on(expr) if each not in state.dropped
    )
    part, terms, solver = memory.part_of(state, expr), state.engine.terms, state.engine.solver
    defined = solver.solve(state.store, part.promise or terms.true)
    if isinstance(defined, Unknown):
        report.add(
            "undecided", Diagnostic("warning", "undecided", f"this is undecided: {defined.reason}", text.span)
        )
    elif isinstance(defined, No):
        report.output.append(f"{text} is undefined")
    else:
        encoder = state.encoder()
        encoder.value(expr, state.scope_of(expr))
        failing = terms.not_(terms.and_(*encoder.conditions.defined))
        partial = not isinstance(solver.solve(state.store, encoder.conditions.all_known(terms), failing), No)
        line = memory.line(str(text), Describer(state).describe(part))
        report.output.append(line + ", or undefined" * partial)


def _is_present(state: State, expr: Expr) -> bool:
    null = Constant(None, type=Primitive.NULL)
    return bool(expectations.always(state, Comparison("!=", expr, null, type=Primitive.BOOLEAN)).met)


def why(state: State, text: Text, report: Report) -> None:
    if not text:
        raise InputError("syntax", "`why` takes a call", text.span)
    outcome, written = attempt(state, text)
    if isinstance(outcome, Refusal):
        report.explanation = outcome.explanation
        report.output += [f"{written} is refused:", *(f"  {line}" for line in outcome.explanation.lines())]
        report.diagnostics += refusal_remarks(outcome)
    elif outcome.undecided:
        report.add(
            "undecided",
            Diagnostic("warning", "undecided", f"this is undecided: {outcome.undecided}", text.span),
        )
    else:
        report.output.append(f"{written} is not refused")


def refusal_remarks(refusal: Refusal) -> list[Diagnostic]:
    draft = refusal.draft
    found = [left_out(each) for each in draft.state.dropped[len(draft.before.dropped) :]]
    return found + [each for taken in draft.calls[-1:] for each in undefined_clauses(draft.state, taken)]
