"""`tree`, `offers`, `changes` and `counterexample`: what the animator's panes show, for scripts."""

from __future__ import annotations

from collections.abc import Sequence

from jmlanim.animation import breaches, memory
from jmlanim.animation.inspection import Inspector
from jmlanim.animation.remarks import missing_outcomes
from jmlanim.animation.script import offers
from jmlanim.animation.script.history import Node, drawing
from jmlanim.animation.script.report import Report
from jmlanim.animation.script.resolution import expression
from jmlanim.animation.script.syntax import Text
from jmlanim.animation.script.tree_pictures import TREE_FORMATS
from jmlanim.animation.state import State
from jmlanim.animation.steps import Step
from jmlanim.model.source import InputError
from jmlanim.model.types import ClassType, erased
from jmlanim.solver import Term


def draw_tree(root: Node, current: Node, form: Text, report: Report) -> None:
    if not form:
        report.output += (line for line, _ in drawing(root, current))
    elif str(form) in TREE_FORMATS:
        report.output += TREE_FORMATS[str(form)](root, current).splitlines()
    else:
        raise InputError("syntax", "only `dot` or `mermaid` may follow `tree`", form.span)


def list_offers(state: State, subject: Text, report: Report) -> None:
    for operation in _operations(state, subject):
        report.output.append(operation.label)
        for way in operation.ways:
            offer = offers.judge(state, operation, way)
            report.output.append(
                f"  {offer.verdict}: {way.label}{f'  ({offer.detail})' * bool(offer.detail)}"
            )


def _operations(state: State, subject: Text) -> list[offers.Operation]:
    if not subject:
        raise InputError("syntax", "`offers` takes an object or a class", subject.span)
    for decl in state.engine.program.source_classes:
        if str(subject) in (decl.nested_name, decl.qualified_name) and str(subject) not in state.names:
            return offers.on_class(decl, state)
    part = memory.part_of(state, expression(state, subject))
    if not (isinstance(type_ := erased(part.type), ClassType) and isinstance(part.value, Term)):
        raise InputError("not-an-object", f"the type `{part.type}` has no methods", subject.span)
    types = state.knowledge.dynamic_types(state.heap, part.value, part.type)
    exact = types[0] if len(types) == 1 and isinstance(types[0], ClassType) else type_
    receiver = str(subject) if exact.decl is type_.decl else f"(({exact}) {subject})"
    return offers.on_object(receiver, exact.decl)


def list_changes(steps: Sequence[Step], report: Report) -> None:
    if not steps:
        raise InputError("nothing-to-undo", "no step has been taken")
    now, before = Inspector(steps[-1].state), Inspector(steps[-1].before)
    for entry in (*now.memory(), *now.variables()[::-1]):
        if entry.part and (reading := now.reading(entry, before)).change:
            was = f", was {reading.was}" if reading.was else ""
            value = f"{'=' if reading.description.fixed else 'in'} {reading.description}"
            report.output.append(f"{reading.change}: {entry.key} {value}{was}")
    report.output = report.output or ["nothing changed"]
    report.diagnostics += missing_outcomes(steps[-1])


def list_counterexamples(steps: Sequence[Step], report: Report) -> None:
    failing = [each for each in breaches.standings(steps[-1].state) if each.fails] if steps else []
    for each in (breaches.diagnosed(each, steps) for each in failing):
        owner = f" of `{each.owner}`" if each.owner else ""
        report.output.append(f"`{each.text}`{owner} is {each.status}: {each.remark}")
        report.output += (f"  {line}" for line in each.counterexample)
    report.output = report.output or ["no property is known to fail"]
