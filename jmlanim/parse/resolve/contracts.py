"""A method's contract, with the defaults for what its cases leave out."""

from __future__ import annotations

from dataclasses import replace

from jmlanim.model.classes import ClassDecl, Method
from jmlanim.model.contracts import (
    Case,
    Clause,
    Contract,
    Everything,
    Frame,
    Location,
    OldClause,
    Signals,
    SignalsOnly,
)
from jmlanim.model.expressions import Name, Variable
from jmlanim.model.printing import spelled
from jmlanim.model.source import InputError
from jmlanim.model.types import ClassType
from jmlanim.parse.jml.syntax import CaseSyntax, ClauseSyntax
from jmlanim.parse.resolve import frames
from jmlanim.parse.resolve.conversions import predicate, typed
from jmlanim.parse.resolve.definitions import definition, initialised
from jmlanim.parse.resolve.dropping import Ledger
from jmlanim.parse.resolve.flattening import flattened
from jmlanim.parse.resolve.mentioned import mentioned
from jmlanim.parse.resolve.scope import Scope
from jmlanim.parse.resolve.slips import check_postcondition
from jmlanim.parse.resolve.universe import Universe


def read_contract(universe: Universe, method: Method) -> Contract:
    universe.reading.add(method)
    try:
        return _ContractReader(universe, method).read()
    finally:
        universe.reading.discard(method)


class _ContractReader:
    def __init__(self, universe: Universe, method: Method) -> None:
        self.universe = universe
        self.method = method
        self.scope = Scope.of_method(universe, method)
        self.ledger = Ledger(universe)
        self.definition: Clause | None = None
        # Nested cases share the clauses around them.
        self.resolved: dict[int, tuple[ClauseSyntax, list[Clause]]] = {}

    def read(self) -> Contract:
        method = self.method
        if (computed := definition(self.universe, method)) is not None:
            self.definition = Clause("returns", computed, computed.span, f"returns {spelled(computed)};")
        syntax = self.universe.method_syntax[method]
        cases = [self._case(leaf) for leaf in flattened(syntax.cases)]
        if not cases and not self._inherits_cases():
            cases = [self._case(CaseSyntax(method.span))]
        if syntax.implicit or not syntax.cases:
            cases = [replace(case, written=False) for case in cases]
        return Contract(tuple(cases), self.ledger.dropped, self.definition)

    def _inherits_cases(self) -> bool:
        syntaxes = (self.universe.method_syntax.get(parent) for parent in self.method.overrides)
        return any(case.inheritable for syntax in syntaxes if syntax for case in syntax.cases)

    def _case(self, syntax: CaseSyntax) -> Case:
        scope, entry = self.scope, list[Clause]()
        for clause in syntax.clauses:
            if clause.keyword in ("requires", "recommends", "old"):
                entry += (added := self._clause(scope, clause))
                scope = scope.declaring(*(each.variable for each in added if isinstance(each, OldClause)))
        narrowing = [each for each in syntax.clauses if _only_assigned(each)]
        listed = [each for each in syntax.clauses if each.keyword == "assignable"] or narrowing[:1]
        handled = ("requires", "recommends", "old", "assignable", "signals_only")
        others = (each for each in syntax.clauses if each.keyword not in handled and each not in listed)
        after = [resolved for clause in others for resolved in self._clause(scope, clause)]
        signals = tuple(each for each in after if isinstance(each, Signals))
        return Case(
            self.method,
            syntax.kind,
            syntax.span,
            tuple(entry),
            tuple(each for each in after if not isinstance(each, Signals)),
            signals,
            self._signals_only(scope, syntax, signals),
            self._written_frame(scope, listed) or self._default_frame(syntax, entry, after),
            syntax.inheritable,
        )

    def _clause(self, scope: Scope, clause: ClauseSyntax) -> list[Clause]:
        if id(clause) not in self.resolved:
            self.resolved[id(clause)] = (
                clause,
                self.ledger.attempt(clause, lambda: self._resolve(scope, clause)) or [],
            )
        return self.resolved[id(clause)][1]

    def _resolve(self, scope: Scope, clause: ClauseSyntax) -> list[Clause]:
        keyword, span, text, first = clause.keyword, clause.span, clause.text, clause.parts[0]
        scope = replace(scope, place=f"`{keyword}`")
        match keyword:
            case "old":
                named: list[Clause] = []
                for declared in clause.parts:
                    variable, value = initialised(replace(scope, at_entry=True), declared)
                    named.append(OldClause(keyword, value, span, text, variable))
                    scope = scope.declaring(variable)
                return named
            case "ensures":
                expr = predicate(replace(scope, result=self.method.returns, two_state=True), first)
                check_postcondition(scope, expr)
                return [Clause(keyword, expr, span, text)]
            case "signals":
                exception = scope.exception(first.parts[0])
                unnamed = any(each.text == "\\exception" for each in clause.parts[1].descendants())
                name = first.text or ("exception" if unnamed else "")
                caught = Variable(name, ClassType(exception), span=first.span) if name else None
                if caught:
                    value = Name(caught, type=caught.type, span=first.span)
                    scope = scope.naming({first.text: value, "\\exception": value})
                scope = replace(scope, two_state=True)
                return [Signals(keyword, predicate(scope, clause.parts[1]), span, text, exception, caught)]
            case "returns":
                if self.method.owner.origin != "library":
                    raise InputError(
                        "unknown-clause",
                        "`returns` is not a JML clause",
                        span,
                        "write `ensures \\result == …`",
                    )
                self.definition = Clause(keyword, typed(scope, first, self.method.returns), span, text)
                return []
        return [Clause("requires", predicate(replace(scope, at_entry=True), first), span, text)]

    def _signals_only(self, scope: Scope, case: CaseSyntax, signals: tuple[Signals, ...]) -> SignalsOnly:
        def listed(clause: ClauseSyntax) -> list[ClassDecl] | None:
            return self.ledger.attempt(clause, lambda: [scope.exception(part) for part in clause.parts])

        clauses = [each for each in case.clauses if each.keyword == "signals_only"]
        written = [(clause, types) for clause in clauses if (types := listed(clause)) is not None]
        if case.kind == "normal":
            return SignalsOnly((), False, case.span, "normal_behavior")
        if written:
            every = dict.fromkeys(each for _, types in written for each in types)
            allowed = (one for one in every if all(any(map(one.inherits, types)) for _, types in written))
            return SignalsOnly(
                tuple(allowed), False, written[0][0].span, " ".join(each.text for each, _ in written)
            )
        runtime, error = (self.universe.builtin(name).decl for name in ("RuntimeException", "Error"))
        named = [
            each.exception
            for each in signals
            if each.exception.inherits(runtime) or each.exception.inherits(error)
        ]
        declared = tuple(dict.fromkeys((*self.method.throws, *named)))
        if case.kind == "exceptional" and not declared:
            declared = (runtime,)
        thrown = ", ".join(each.name for each in self.method.throws)
        return SignalsOnly(declared, True, self.method.span, f"throws {thrown}" if thrown else "")

    def _written_frame(self, scope: Scope, clauses: list[ClauseSyntax]) -> Frame | None:
        scope = replace(scope, place="a frame")

        def listed(clause: ClauseSyntax) -> list[Location] | None:
            parts = clause.parts[0].parts if _only_assigned(clause) else clause.parts
            if [part.text for part in parts] == ["\\not_specified"]:
                return None
            return self.ledger.attempt(
                clause, lambda: [one for part in parts for one in frames.locations(scope, part)]
            )

        read = [(clause, listed(clause)) for clause in clauses]
        # The union with a clause that was not understood is unknown, so the default has to stand in.
        if not read or any(found is None and not self.universe.is_ignored(each.span) for each, found in read):
            return None
        if not (understood := [(clause, found) for clause, found in read if found is not None]):
            return None
        span, locations = understood[0][0].span, tuple(one for _, found in understood for one in found)
        if len(understood) > 1:
            message = "several `assignable` clauses in one case are read as their union"
            scope.report("note", "repeated-frame", message, understood[1][0].span, "merge them into one")
        if locations and self.method.pure and not self.method.constructor:
            scope.report("warning", "pure-frame", "a pure method assigns nothing, whatever this allows", span)
            return None
        return Frame(locations, "written", span, " ".join(clause.text for clause, _ in understood))

    def _default_frame(self, case: CaseSyntax, entry: list[Clause], after: list[Clause]) -> Frame:
        method = self.method
        if method.pure:
            return Frame((), "pure", method.span, "pure")
        if self.universe.options.missing_frame == "mentioned" and method.owner.origin == "source":
            known = [*method.parameters, *(each.variable for each in entry if isinstance(each, OldClause))]
            found = mentioned(self.universe, (each.expr for each in after), known)
            return Frame(tuple(found), "mentioned", case.span, "missing-frame = mentioned")
        return Frame((Everything(),), "omitted", case.span, "assignable \\everything;")


def _only_assigned(clause: ClauseSyntax) -> bool:
    return clause.keyword == "ensures" and [part.text for part in clause.parts] == ["\\only_assigned"]
