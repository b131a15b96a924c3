"""Checking classes method by method, and reporting each defect once."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from jmlanim.analysis.check.coverage import dead_cases, gaps
from jmlanim.analysis.check.definedness import Definedness
from jmlanim.analysis.check.inquiry import Defect, Inquiry
from jmlanim.analysis.check.invariants import class_inquiry, inconsistency, undefined_invariants
from jmlanim.analysis.check.looseness import Looseness, omitted_frames
from jmlanim.analysis.check.satisfiability import Satisfiability
from jmlanim.analysis.check.scripts import Scripts
from jmlanim.analysis.check.suppression import is_suppressed
from jmlanim.analysis.findings import CODES, Finding, Place, is_defect
from jmlanim.analysis.workers import Project
from jmlanim.animation.encoding.values import Unsupported
from jmlanim.animation.engine import Engine
from jmlanim.animation.feasibility import ArbitraryState
from jmlanim.model.classes import ClassDecl, Method
from jmlanim.model.contracts import Dropped
from jmlanim.model.program import Program
from jmlanim.model.source import Span
from jmlanim.solver import No, Store

Status = Literal["proved", "bounded", "flawed", "undecided", "unsupported"]


@dataclass(frozen=True)
class Result:
    """What became of a method, of a class's invariants, or of reading the files."""

    kind: Literal["method", "invariants", "reading"]
    owner: str
    name: str
    place: Place
    status: Status
    findings: tuple[Finding, ...] = ()
    bounds: tuple[str, ...] = ()  # within which nothing more was found
    doubts: tuple[str, ...] = ()  # what was left undecided or unsupported, even beside a finding
    suppressed: int = 0  # by comments


def check_project(project: Project, jobs: int) -> Generator[Result, None, None]:
    classes = [each for each in project.reader.program.requested if has_invariants(each) or subjects_of(each)]
    with closing(project.each_class(check_class, classes, jobs)) as results:
        yield from without_repeats(results)


def reading_of(program: Program) -> Result:
    """The reader's diagnostics that are findings, in the files that were asked for."""
    stems = {_stem(decl.span) for decl in program.requested}
    others = {_stem(decl.span) for decl in program.source_classes} - stems
    told = [each for each in program.diagnostics if each.code in CODES and _stem(each.span) not in others]
    findings = tuple(
        Finding(each.code, each.message, Place.of(each.span), remedy=each.remedy)
        for each in dict.fromkeys(told)
        if not is_suppressed(each.code, [each.span])
    )
    status: Status = "flawed" if any(map(is_defect, findings)) else "proved"
    return Result("reading", "", "", Place(""), status, findings, suppressed=len(set(told)) - len(findings))


def _stem(span: Span) -> str:
    """A `.jml` file and its `.java` are one."""
    return span.source.path.rpartition(".")[0]


def subjects_of(decl: ClassDecl) -> list[Method]:
    """The members with a contract, and the inherited ones that have to keep this class's own properties."""
    members = sorted((*decl.members.constructors, *decl.members.methods), key=lambda each: each.span.start)
    inherited = [
        method
        for parent in decl.lineage[:-1]
        for method in parent.members.methods
        if decl.spec.invariants or decl.spec.constraints
        if decl.implementation(method) is method
        if not (method.static or method.pure or method.helper or method.visibility == "private")
    ]
    return [each for each in (*members, *inherited) if _is_specified(each)]


def has_invariants(decl: ClassDecl) -> bool:
    inherited = (each.spec for each in decl.lineage if each.origin == "source")
    return any(spec.invariants or spec.static_invariants for spec in inherited)


def _is_specified(method: Method) -> bool:
    own = (case.written and case.method.owner.origin == "source" for case in method.cases)
    return method.owner.origin == "source" and (any(own) or bool(method.dropped))


def check_class(engine: Engine, decl: ClassDecl) -> Iterator[Result]:
    """Raises `Cancelled` if the engine's solver is cancelled."""
    return (each() for each in checks_of(engine, decl))


def checks_of(engine: Engine, decl: ClassDecl) -> list[Callable[[], Result]]:
    """To be run in order. One that was cancelled can be run again."""
    check = _ClassCheck(engine, decl, Scripts(engine, decl))
    return [
        *[check.invariants] * has_invariants(decl),
        *(partial(check.method, m) for m in subjects_of(decl)),
    ]


def without_repeats(results: Iterable[Result]) -> Iterator[Result]:
    """A clause that several cases, methods or subclasses share is reported the first time."""
    seen: set[object] = set()
    for result in results:
        new = []
        for each in result.findings:
            places = {each.place, *(place for place, _ in each.related)}
            if each.code == "gap":
                places.remove(each.place)
            elif each.code in ("undefined", "overflow"):
                places = {each.place}
            if (key := (each.code, frozenset(places or [each.place]))) not in seen:
                seen.add(key)
                new.append(each)
        yield replace(result, findings=tuple(new))


class _ClassCheck:
    def __init__(self, engine: Engine, decl: ClassDecl, scripts: Scripts) -> None:
        self._engine, self._decl, self._scripts = engine, decl, scripts
        self._state = ArbitraryState(engine)
        self._valid: Store | None = None
        self._obstacle = ""  # why no method of an object can be checked

    def invariants(self) -> Result:
        decl = self._decl

        def examine(inquiry: Inquiry) -> Iterator[Defect]:
            self._valid = inquiry.store
            if defect := inconsistency(inquiry):
                self._obstacle = "no object satisfies the invariants"
                yield defect
            else:
                yield from undefined_invariants(inquiry)

        blank = Result("invariants", decl.nested_name, "", Place.of(decl.span), "proved")
        dropped = self._engine.omissions.bearing_on(decl)
        return self._result(blank, dropped, lambda: class_inquiry(self._state, decl), examine, [decl.span])

    def method(self, method: Method) -> Result:
        decl = self._decl
        blank = Result("method", decl.nested_name, method.name, Place.of(method.span), "proved")
        on_object = not (method.static or method.helper)
        if self._obstacle and on_object:
            return replace(blank, status="flawed")
        known = self._valid if on_object and not method.constructor else None
        dropped = (*self._engine.omissions.bearing_on(method), *self._engine.omissions.bearing_on(decl))
        lines = [method.span, *(case.span for case in method.contract.cases)]
        return self._result(
            blank, dropped, lambda: Inquiry(self._state, method, decl, known), _examine, lines
        )

    def _result(
        self,
        blank: Result,
        dropped: tuple[Dropped, ...],
        begin: Callable[[], Inquiry],
        examine: Callable[[Inquiry], Iterator[Defect]],
        lines: list[Span],
    ) -> Result:
        if dropped:
            # Whatever was found could be an effect of the missing clause.
            doubt = f"the clause at {dropped[0].span} was not understood"
            return replace(blank, status="unsupported", doubts=(doubt,))
        try:
            inquiry = begin()
            defects = list(examine(inquiry))
        except Unsupported as error:
            doubt = f"{error.diagnostic.span}: {error.diagnostic.message}"
            return replace(blank, status="unsupported", doubts=(doubt,))
        except RecursionError:
            return replace(blank, status="unsupported", doubts=("its contracts nest too deeply",))
        shown = [each for each in defects if not self._is_silenced(each.finding, lines)]
        findings = tuple(self._scripts.added_to(each, inquiry) for each in shown)
        flawed = any(is_defect(each.finding) for each in defects)
        status: Status = (
            "flawed"
            if flawed
            else "undecided"
            if inquiry.doubts
            else "bounded"
            if inquiry.bounds
            else "proved"
        )
        return replace(
            blank,
            status=status,
            findings=findings,
            bounds=tuple(inquiry.bounds),
            doubts=tuple(dict.fromkeys(inquiry.doubts)),
            suppressed=len(defects) - len(shown),
        )

    def _is_silenced(self, finding: Finding, lines: list[Span]) -> bool:
        place = finding.place
        source = next(each for each in self._engine.program.sources if each.path == place.file)
        return is_suppressed(finding.code, lines) or is_suppressed(finding.code, [place.span_in(source)])


def _examine(inquiry: Inquiry) -> Iterator[Defect]:
    method, definedness = inquiry.method, Definedness(inquiry)
    if inquiry.engine.solver.solve(inquiry.store) == No():
        inquiry.doubts.append("its receiver and arguments cannot all satisfy their invariants")
        return
    if method.owner is not inquiry.of:
        if not inquiry.of.outcome_enables:
            yield from Satisfiability(inquiry, definedness).defects(only_properties=True)
        return
    yield from definedness.defects()
    yield from dead_cases(inquiry, definedness)
    if not method.owner.outcome_enables:
        yield from Satisfiability(inquiry, definedness).defects()
        yield from gaps(inquiry, definedness)
    # Notes are a courtesy: one that cannot be decided is left out, and says nothing about the method.
    bounds, doubts = dict(inquiry.bounds), list(inquiry.doubts)
    yield from Looseness(inquiry).defects()
    yield from omitted_frames(inquiry)
    inquiry.bounds, inquiry.doubts = bounds, doubts
