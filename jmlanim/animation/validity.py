"""Whether a state keeps the class properties."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

from jmlanim.animation.encoding import properties
from jmlanim.animation.encoding.demands import Demand, Origin, attainable, violation
from jmlanim.animation.encoding.heap import Rules
from jmlanim.animation.encoding.invocation import Variation
from jmlanim.animation.encoding.transition import Transition
from jmlanim.animation.state import State, Taken
from jmlanim.records import record
from jmlanim.solver import Answer, No, Term, Unknown, Yes


@record
class Verdict:
    """`answer` is to the question whether some instance violates the property."""

    origin: Origin
    answer: Answer
    violation: Term

    @property
    def status(self) -> Literal["holds", "violated", "undecided"]:
        return (
            "holds"
            if isinstance(self.answer, No)
            else "violated"
            if isinstance(self.answer, Yes)
            else "undecided"
        )


def properties_of(state: State) -> list[Demand]:
    """Static and every object's invariants, and what the last call owes."""
    encoder, heap = state.encoder(), state.heap
    found = list(properties.of_classes(encoder, state.classes, heap, state.depth))
    for each in state.reach.objects:
        found += properties.of_object(encoder, each, heap, state.depth)
    return [*found, *state.owed]


def verdicts(state: State) -> list[Verdict]:
    options = state.engine.options
    found = state.judged.get(options) or _verdicts(state)
    if all(each.status != "undecided" for each in found):
        state.judged[options] = found
    return found


def _verdicts(state: State) -> list[Verdict]:
    terms, solver, demands = state.engine.terms, state.engine.solver, properties_of(state)
    # One question settles the usual case, in which all of them hold.
    together = solver.solve(state.store, violation(terms, demands)) if len(demands) > 1 else None
    found: dict[object, Verdict] = {}
    for each in demands:
        key, unmet = (
            (each.origin.clause, each.origin.subject and each.origin.scope and each.origin.scope.this),
            violation(terms, [each]),
        )
        if key not in found or found[key].status == "holds":
            answer = together if isinstance(together, No) else solver.solve(state.store, unmet)
            found[key] = Verdict(each.origin, answer, unmet)
    return list(found.values())


def summary(found: list[Verdict]) -> Answer:
    """Whether some instance violates any of them."""
    answers = [each.answer for each in found]
    return min(answers, key=_strength, default=No(None))


def _strength(answer: Answer) -> int:
    return 0 if isinstance(answer, Yes) else 1 if isinstance(answer, Unknown) else 2 if answer.bound else 3


def broken(state: State, only: Origin | None = None) -> Answer:
    """Whether for some input of the last call, every outcome violates a property, or the one given."""
    if state.last_call is None:
        return No(None)
    terms, taken = state.engine.terms, state.last_call
    again = repeated(taken, state.heap.level + 1)
    encoder, after = again.encoder, again.after
    outcome = again.outcome(taken.exit)
    # What the outcome settles, such as a new array's length, keeps the search for objects short.
    known = again.setting.store.add([*again.structure, *(each.fact(terms) for each in outcome)])
    roots = [
        each
        for each in again.roots_after or ()
        if not (taken.exit.thrown and each.reference in (again.result, again.created))
    ]
    owed = [*properties.of_classes(encoder, again.classes, after, again.step), *again.owed(taken.exit)]
    for each in replace(encoder.knowledge, simplify=known.simplify).reach(after, roots).objects:
        owed += properties.of_object(encoder, each, after, again.step)
    owed = [each for each in owed if only is None or each.origin.clause is only.clause]
    given, body = attainable(terms, [*outcome, *owed], after.level)
    body = terms.and_(body, *(fact.term for fact in again.structure))
    return state.engine.solver.forall_fails(state.store, given, body, after.level, open_terms(state))


def repeated(taken: Taken, level: int, throwing: bool = False) -> Transition:
    """The same call from the same state, with outcomes of its own that a query can range over."""
    first = taken.transition
    variation = Variation(Rules(separate=True), level)
    return Transition(first.setting, first.call, throwing or bool(taken.exit.thrown), variation)


def open_terms(state: State) -> list[Term]:
    """The open values in the order in which they were named, which is how witnesses are made canonical."""
    values = (each.value for each in state.names.bindings() if each.opened)
    return [each for each in values if isinstance(each, Term) and not each.is_constant]
