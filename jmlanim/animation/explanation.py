"""Why a step is refused: the clauses in conflict, the values they met, and the defaults that take part."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace

from jmlanim.animation.describing import Describer
from jmlanim.animation.draft import Draft
from jmlanim.animation.encoding.demands import Origin
from jmlanim.animation.encoding.encoder import Scope
from jmlanim.animation.encoding.heap import Rules
from jmlanim.animation.encoding.invocation import Exit, Variation
from jmlanim.animation.encoding.transition import ANY_CASE, Transition
from jmlanim.animation.encoding.values import Unsupported
from jmlanim.animation.parts import Part
from jmlanim.animation.state import Taken
from jmlanim.model import expressions as ex
from jmlanim.model.printing import spelled
from jmlanim.model.source import NOWHERE, Span
from jmlanim.records import record
from jmlanim.solver import Core, Fact, No, Store, Term, Unknown, Yes

MAX_VALUES = 8
# Past this many facts, tracing a conflict through the history takes longer than a user would wait.
MAX_TRACED = 1500


@record
class Reason:
    text: str
    span: Span
    step: int  # the step that it belongs to, counted from 1
    implicit: bool

    def __str__(self) -> str:
        place = "" if self.span is NOWHERE else f"{self.span.source.path}:{self.span.line}: "
        return place + self.text


@record
class Explanation:
    """`reasons` cannot all hold; if `minimal`, any fewer of them can."""

    step: int
    reasons: tuple[Reason, ...]
    values: tuple[tuple[str, str], ...]  # expressions in those clauses, and what they were before the step
    minimal: bool
    bound: str | None
    instead: tuple[str, ...] = ()  # exceptions by which a call that cannot return can end

    def lines(self) -> list[str]:
        own = [each for each in self.reasons if each.step == self.step]
        lines = [f"{each}{' (implicit)' if each.implicit else ''}" for each in own]
        lines += (
            [f"where {', '.join(f'{name} is {value}' for name, value in self.values)}"] if self.values else []
        )
        lines += (f"forced by step {each.step}: {each}" for each in self.reasons if each.step != self.step)
        lines += (f"it can end with `throws {each}`" for each in self.instead)
        lines += [] if self.minimal else ["(not all of these may be needed: the solver ran out of time)"]
        return lines + ([f"(searched within {self.bound})"] if self.bound else [])


def explain(draft: Draft, bound: str | None) -> Explanation:
    core = _core(draft, draft.facts)
    facts, minimal = list(core.facts), core.minimal
    for fact in list(facts):
        if (
            isinstance(fact.origin, Origin)
            and fact.origin.text == ANY_CASE
            and fact.origin.step == draft.step
        ):
            facts[facts.index(fact) : facts.index(fact) + 1] = _case_by_case(draft, fact, core.facts)
    origins = list(dict.fromkeys(each.origin for each in facts if isinstance(each.origin, Origin)))
    stated = (each for each in origins if each.kind != "structure")
    reasons = [Reason(each.text, each.span, each.step, each.kind == "implicit") for each in stated]
    reasons += _defaults(draft, draft.calls[-1]) if draft.calls else ()
    values = dict(pair for each in origins if each.step == draft.step for pair in _values(draft, each))
    ordered = sorted(dict.fromkeys(reasons), key=lambda each: -each.step)
    instead = tuple(_exceptions_instead(draft.calls[-1], draft)) if draft.calls else ()
    shown = tuple(values.items())[:MAX_VALUES]
    return Explanation(draft.step, tuple(ordered), shown, minimal, bound, instead)


def _core(draft: Draft, own: Sequence[Fact]) -> Core:
    """Where there is a choice, blame the step's precondition before its outcome, and what earlier
    steps did before what they needed. The solver prefers the facts that come last."""
    earlier = sorted(draft.before.store.facts, key=_is_effect)
    if len(earlier) + len(own) <= MAX_TRACED:
        blamed = _within(draft, draft.before.store, own).facts
        return draft.engine.solver.core(Store(draft.terms), [*earlier, *reversed(blamed)])
    settled = set(draft.facts[: draft.last_call_from])
    store = draft.calls[-1].transition.setting.store if draft.calls else draft.before.store
    core = _within(draft, store, [each for each in own if each not in settled])
    return Core((*core.facts, Fact(draft.terms.true, _history(draft))), core.minimal)


def _within(draft: Draft, store: Store, facts: Sequence[Fact]) -> Core:
    """The earliest facts that conflict with a whole store, which is quick where it is concrete."""
    solver, needed = draft.engine.solver, list[Fact]()
    minimal = True

    def conflict(count: int) -> bool:
        nonlocal minimal
        answer = solver.solve(store.add([*needed, *facts[:count]]))
        minimal &= not isinstance(answer, Unknown)
        return isinstance(answer, No)

    while count := bisect_left(range(len(facts)), True, key=conflict):
        needed.insert(0, facts[count - 1])
        facts = facts[: count - 1]
    return Core(tuple(needed), minimal)


def _history(draft: Draft) -> Origin:
    before = (
        f"the {len(draft.calls) - 1:,} calls before it" if len(draft.calls) > 1 else "the steps before it"
    )
    return Origin("choice", f"{before} left the values below", draft.step)


def _is_effect(fact: Fact) -> bool:
    origin = fact.origin
    if not isinstance(origin, Origin) or origin.kind in ("structure", "choice"):
        return True
    return origin.clause is not None and origin.clause.keyword != "requires"


def _exceptions_instead(taken: Taken, draft: Draft) -> Iterator[str]:
    first = taken.transition
    declared = dict.fromkeys(decl for case in first.cases for decl in case.signals_only.declared)
    for decl in declared if taken.exit == Exit() else ():
        again = Transition(first.setting, first.call, throwing=True)
        if _can_end(again, Exit(decl, explicit=True), draft):
            yield decl.name


def _can_end(transition: Transition, exit_: Exit, draft: Draft) -> bool:
    demands = [*transition.entry, *transition.selection(exit_), *transition.outcome(exit_)]
    facts = [*transition.structure, *(each.fact(draft.terms) for each in demands)]
    return isinstance(draft.engine.solver.solve(transition.setting.store.add(facts)), Yes)


def _case_by_case(draft: Draft, disjunction: Fact, core: Sequence[Fact]) -> list[Fact]:
    """In place of "some case applies", what rules out each case."""
    transition = next(
        (
            t.transition
            for t in draft.calls
            if any(d.origin is disjunction.origin for d in t.transition.precondition)
        ),
        None,
    )
    others = [each for each in draft.facts if each is not disjunction and each in core]
    found: list[Fact] = []
    for case in transition.cases if transition else ():
        assert transition is not None
        facts = [*others, *(each.fact(draft.terms) for each in transition.entering(case))]
        if isinstance(draft.engine.solver.solve(draft.before.store.add(facts)), No):
            found += _core(draft, facts).facts
    return found or [disjunction]


def _defaults(draft: Draft, taken: Taken) -> Iterator[Reason]:
    """Frames, type ranges and non-nullness are built into the heap, so each is tried by lifting it."""
    first, terms, solver = taken.transition, draft.terms, draft.engine.solver

    def possible(variation: Variation) -> bool:
        again = Transition(first.setting, first.call, bool(taken.exit.thrown), variation)
        return _can_end(again, taken.exit, draft)

    entry = [*first.structure, *(each.fact(terms) for each in [*first.entry, *first.selection(taken.exit)])]
    if not isinstance(solver.solve(first.setting.store.add(entry)), Yes):
        return
    method = first.method
    if possible(Variation(Rules(lifted=True))):
        text = "the outcome would lie outside the range of its Java type; JML arithmetic does not wrap"
        yield Reason(text, method.span, draft.step, True)
    elif possible(Variation(Rules(nullable=True))):
        yield Reason(
            "the outcome would need a null where JML's default is non-null; see `nullable`",
            method.span,
            draft.step,
            True,
        )
    elif possible(Variation(unframed=True)):
        simplify = first.setting.store.simplify
        for case in (case for case in first.cases if simplify(first.applies(case)) is not terms.false):
            text = f"{case.frame.text or 'purity'} keeps a value that would have to change"
            yield Reason(text, case.frame.span, draft.step, case.frame.origin != "written")


def _values(draft: Draft, origin: Origin) -> Iterator[tuple[str, str]]:
    """The operands of a clause that the step did not choose itself."""
    if origin.expr is None or origin.scope is None:
        return
    # The step's own arguments and new objects are needed to read them; its clauses are not.
    structure = [
        each for each in draft.facts if isinstance(each.origin, Origin) and each.origin.kind == "structure"
    ]
    store = draft.calls[-1].transition.setting.store if draft.calls else draft.before.store.add(structure)
    if not isinstance(draft.engine.solver.solve(store), Yes):
        return
    state = replace(draft.before, store=store)
    for node in operands(origin.expr, origin.scope):
        encoder = state.encoder()
        try:
            value = encoder.value(node, origin.scope)
        except Unsupported:
            continue
        scope = origin.scope
        chosen = (
            scope.before is not None
            and isinstance(value, Term)
            and store.simplify(value).level >= scope.heap.level
        )
        if not chosen:
            heap = scope.before or scope.heap
            yield (
                spelled(node),
                Describer(state, heap)
                .describe(Part(node, value, encoder.conditions.all_known(draft.terms)))
                .text,
            )


def operands(expr: ex.Expr, scope: Scope) -> Iterator[ex.Expr]:
    """The largest parts that name a value, and that use no quantified variable."""
    closed = all(node.variable in scope.variables for node in ex.walk(expr) if isinstance(node, ex.Name))
    if closed and isinstance(expr, ex.Name | ex.FieldAccess | ex.Length | ex.Index | ex.Old | ex.Call):
        yield expr
    elif not isinstance(expr, ex.Old):
        for child in ex.children(expr):
            yield from operands(child, scope)
