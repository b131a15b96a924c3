"""Pairing the classes and methods of two specifications, and reaching a verdict on each pair."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from jmlanim.analysis.check.inquiry import Inquiry
from jmlanim.analysis.compare.carrying import Carrier, Unmatched
from jmlanim.analysis.compare.refinement import Refinement
from jmlanim.analysis.compare.results import Comparison, Difference, Side, Verdict
from jmlanim.analysis.compare.sides import invariants_of, spelt_out, validity
from jmlanim.animation.encoding.values import Unsupported
from jmlanim.animation.engine import Engine
from jmlanim.animation.feasibility import ArbitraryState, specified_methods
from jmlanim.model import expressions as ex
from jmlanim.model.classes import ClassDecl, Method
from jmlanim.model.contracts import Case, Clause, Contract, Dropped, Frame, SignalsOnly
from jmlanim.model.types import erased
from jmlanim.solver import No

_VERDICTS: dict[tuple[bool, bool], Verdict] = {
    (False, False): "equivalent",
    (False, True): "stronger",
    (True, False): "weaker",
    (True, True): "incomparable",
}


def compare(old: Engine, new: Engine) -> Iterator[Comparison]:
    pairs = _pairs(old.program.requested, new.program.requested)
    for decl in new.program.requested:
        if decl in pairs:
            yield from _Classes(Engine(old.reader, old.options), new, pairs, decl).comparisons()
        else:
            yield from (_blank(each, "added") for each in specified_methods(decl))
    for decl in (each for each in old.program.requested if each not in pairs.values()):
        yield from (_blank(each, "removed") for each in specified_methods(decl))


def _pairs(old: Sequence[ClassDecl], new: Sequence[ClassDecl]) -> dict[ClassDecl, ClassDecl]:
    """By qualified name, then without the package. If only one of each is left, it was renamed."""
    pairs: dict[ClassDecl, ClassDecl] = {}
    names: list[Callable[[ClassDecl], object]] = [
        lambda decl: decl.qualified_name,
        lambda decl: decl.nested_name,
        lambda decl: decl.nested_name.partition(".")[2] if len(pairs) < 1 or decl.enclosing else decl,
    ]
    for name in names:
        sides = [c for c in old if c not in pairs.values()], [c for c in new if c not in pairs]
        for decl in sides[1]:
            namesakes = [[each for each in side if name(each) == name(decl)] for side in sides]
            if len(namesakes[0]) == len(namesakes[1]) == 1:
                pairs[decl] = namesakes[0][0]
    return pairs


def _blank(method: Method, verdict: Verdict = "undecided") -> Comparison:
    return Comparison(method.owner.nested_name, method.name, method.signature, method.span, verdict)


class _Classes:
    def __init__(self, old: Engine, new: Engine, pairs: dict[ClassDecl, ClassDecl], decl: ClassDecl) -> None:
        self._engines, self._old, self._new = (old, new), pairs[decl], decl
        self._carrier = partial(Carrier, old, pairs)
        self._state = ArbitraryState(old)

    def comparisons(self) -> Iterator[Comparison]:
        if invariants_of(self._old) or invariants_of(self._new):
            blank = Comparison(self._new.nested_name, "", "invariants", self._new.span, "undecided")
            yield self._guarded(blank, self._old, self._new, self._invariants)
        inherited = (m for c in self._new.lineage[:-1] if c.origin == "source" for m in c.members.methods)
        members = (*self._new.members.constructors, *self._new.members.methods)
        specified, seen = {*specified_methods(self._old), *specified_methods(self._new)}, set()
        for new in (*sorted(members, key=lambda each: each.span.start), *inherited):
            try:
                old = self._carrier().counterpart(new if new in members else replace(new, owner=self._new))
            except Unmatched:
                old = None
            if new not in members and (old in seen or old not in specified):
                continue
            seen.add(old)
            if old and (old in specified or new in specified):
                yield self._guarded(_blank(new), old, new, partial(self._methods, old, new))
            elif new in specified:
                yield _blank(new, "added")
        yield from (_blank(each, "removed") for each in specified_methods(self._old) if each not in seen)

    def _guarded(
        self,
        blank: Comparison,
        old: Method | ClassDecl,
        new: Method | ClassDecl,
        work: Callable[[Comparison], Comparison],
    ) -> Comparison:
        dropped: list[Dropped] = [
            clause
            for engine, subject in zip(self._engines, (old, new), strict=True)
            for clause in engine.omissions.bearing_on(subject)
        ]
        if dropped:
            return replace(blank, remarks=(f"the clause at {dropped[0].span} was not understood",))
        try:
            return work(blank)
        except Unmatched as error:
            return replace(blank, remarks=(str(error),))
        except Unsupported as error:
            return replace(blank, remarks=(error.diagnostic.headline(),))

    def _invariants(self, blank: Comparison) -> Comparison:
        """As the preconditions of a method that may be called on any object."""
        idle = _like(Method(self._old, self._old.name, (), span=self._old.span, helper=True), ())
        clauses = invariants_of(self._old), self._carrier()(tuple(invariants_of(self._new)))
        old, new = ([replace(idle.cases[0], entry=tuple(each))] for each in clauses)
        inquiry = Inquiry(self._state, idle, self._old, None)
        found = Refinement(inquiry, {"old": old, "new": new}).differences()
        return _concluded(blank, inquiry, [replace(each, kind="state") for each in found])

    def _methods(self, old: Method, new: Method, blank: Comparison) -> Comparison:
        carry = self._carrier()
        if old.static != new.static or erased(old.returns) != carry(erased(new.returns)):
            return replace(blank, verdict="incomparable", remarks=("its declaration has changed",))
        throwable = self._engines[0].program.classes["java.lang.Throwable"]
        cases: dict[Side, list[Case]] = {
            "old": spelt_out(old, old.cases, _unchanged, throwable),
            "new": spelt_out(new, carry.twin(new).cases, carry, throwable),
        }
        parameters = tuple(
            replace(one, nullable=one.nullable or other.nullable)
            for one, other in zip(old.parameters, new.parameters, strict=True)
        )
        either = replace(old, parameters=parameters, nullable=old.nullable or new.nullable, pure=False)
        names = [ex.Name(each, type=each.type) for each in parameters]
        valid = validity(new, names, carry, this=not (new.static or new.constructor))
        inquiry = Inquiry(self._state, _like(either, tuple(valid)), self._old, None)
        inquiry.store = inquiry.store.assume(inquiry.admitted)
        if isinstance(inquiry.engine.solver.solve(inquiry.store), No):
            return replace(blank, remarks=("no state meets the invariants of both sides",))
        refinement = Refinement(inquiry, cases)
        found = _concluded(blank, inquiry, list(refinement.differences()))
        if found.verdict == "stronger" and refinement.is_vacuous():
            return replace(
                found, remarks=("for some input it has no outcome at all, so no code can meet it",)
            )
        return found


def _unchanged(value: object) -> object:
    return value


def _like(method: Method, requires: tuple[Clause, ...]) -> Method:
    """A method with this declaration, which asks for `requires` and does nothing."""
    frame, exits = Frame((), "pure", method.span, ""), SignalsOnly((), False, method.span, "")
    twin = replace(method, overrides=())
    twin.read_contract = lambda: Contract((Case(twin, "normal", twin.span, requires, (), (), exits, frame),))
    return twin


def _concluded(blank: Comparison, inquiry: Inquiry, differences: list[Difference]) -> Comparison:
    ways = any(each.weakens for each in differences), any(not each.weakens for each in differences)
    doubts = () if all(ways) else tuple(dict.fromkeys(inquiry.doubts))
    return replace(
        blank,
        verdict="undecided" if doubts else _VERDICTS[ways],
        differences=tuple(differences),
        bounds=() if all(ways) else tuple(inquiry.bounds),
        remarks=doubts,
    )
