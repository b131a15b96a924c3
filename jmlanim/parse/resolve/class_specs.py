"""What a class says of itself: invariants, constraints, representations and data groups."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from jmlanim.model.classes import ClassDecl, Field, Method
from jmlanim.model.contracts import ClassSpec, Clause, Constraint, FieldLocation, GroupMember, Represents
from jmlanim.model.expressions import Comparison, FieldAccess, This, walk
from jmlanim.model.printing import spelled
from jmlanim.model.source import InputError
from jmlanim.model.types import Primitive, erased
from jmlanim.parse.jml.syntax import ClauseSyntax, Node
from jmlanim.parse.resolve import frames
from jmlanim.parse.resolve.calls import methods_named
from jmlanim.parse.resolve.conversions import predicate, typed
from jmlanim.parse.resolve.dropping import Ledger
from jmlanim.parse.resolve.names import access
from jmlanim.parse.resolve.scope import DATA_GROUP, Scope
from jmlanim.parse.resolve.universe import Universe


def read_spec(universe: Universe, decl: ClassDecl) -> ClassSpec:
    return _SpecReader(universe, decl).read()


class _SpecReader:
    def __init__(self, universe: Universe, decl: ClassDecl) -> None:
        self.universe = universe
        self.decl = decl
        self.scope = Scope.of_class(universe, decl)
        self.clauses: dict[str, list[Clause]] = {}
        self.groups: list[GroupMember] = []

    def read(self) -> ClassSpec:
        ledger = Ledger(self.universe)
        for clause in self.universe.written[self.decl].syntax.body.clauses:
            ledger.attempt(clause, partial(self._clause, clause))
        for field in self.decl.members.fields:
            syntax = self.universe.field_syntax.get(field)
            for clause in syntax.groups if syntax else ():
                ledger.attempt(clause, partial(self._group_clause, field, clause))

        def all_of(keyword: str) -> tuple[Clause, ...]:
            return tuple(self.clauses.get(keyword, ()))

        return ClassSpec(
            all_of("invariant"),
            all_of("static invariant"),
            tuple(each for each in all_of("constraint") if isinstance(each, Constraint)),
            tuple(each for each in all_of("static constraint") if isinstance(each, Constraint)),
            all_of("initially"),
            all_of("axiom"),
            tuple(each for each in all_of("represents") if isinstance(each, Represents)),
            tuple(self.groups),
            ledger.dropped,
        )

    def _clause(self, clause: ClauseSyntax) -> None:
        keyword, span, text = clause.keyword, clause.span, clause.text
        static = "static" in clause.modifiers and keyword in ("invariant", "constraint")
        scope = replace(self.scope, static=static, place=f"`{keyword}`", two_state=keyword == "constraint")
        if keyword == "represents":
            return self._represents(scope, clause)
        if keyword == "invariant" and self._fills_group(scope, clause.parts[0]):
            return None
        resolved = Clause(keyword, predicate(scope, clause.parts[0]), span, text)
        if keyword == "constraint":
            methods = tuple(method for each in clause.parts[1:] for method in self._methods(each))
            resolved = Constraint(keyword, resolved.expr, span, text, methods if clause.parts[1:] else None)
        if keyword == "axiom" and any(isinstance(part, This) for part in walk(resolved.expr)):
            keyword = "invariant"
        self.clauses.setdefault(f"static {keyword}" if static else keyword, []).append(resolved)
        return None

    def _fills_group(self, scope: Scope, claim: Node) -> bool:
        """KeY's `footprint == locations` and `\\subset(locations, footprint)` say what is in a data group."""
        if claim.text not in ("==", "\\subset") or len(claim.parts) != 2:
            return False
        named, members = claim.parts if claim.text == "==" else reversed(claim.parts)
        own = named.kind == "name" or (named.kind == "select" and named.parts[0].text == "this")
        group = self.decl.find_field(named.text) if own else None
        if group is None or group.type != self.universe.builtin(DATA_GROUP):
            return False
        self.groups += [GroupMember(group, each) for each in frames.locations(scope, members)]
        return True

    def _methods(self, signature: Node) -> list[Method]:
        found = methods_named(self.decl, signature.text)
        if not any(part.absent for part in signature.parts):
            wanted = [erased(self.scope.type(part)) for part in signature.parts]
            found = [each for each in found if [erased(one.type) for one in each.parameters] == wanted]
        if not found and signature.text != "\\nothing":
            raise InputError("unknown-name", f"`{self.decl.name}` has no such method", signature.span)
        return found

    def _field(self, node: Node) -> Field:
        named = self.scope.value(node)
        if not isinstance(named, FieldAccess) or not (named.target is None or isinstance(named.target, This)):
            raise InputError("type-mismatch", "expected a field of this class", node.span)
        return named.field

    def _represents(self, scope: Scope, clause: ClauseSyntax) -> None:
        named, meaning = clause.parts
        field, such_that = self._field(named), meaning.kind == "such_that"
        if field.kind != "model":
            remedy = f"declare it `model`, or relate `{field.name}` to the state with an invariant"
            raise InputError("type-mismatch", f"`{field.name}` is not a model field", named.span, remedy)
        scope = replace(scope, static=field.static)
        if field.type == self.universe.builtin(DATA_GROUP) and not such_that:
            self.groups += [
                GroupMember(field, one) for part in meaning.parts for one in frames.locations(scope, part)
            ]
            return
        if len(meaning.parts) > 1:
            raise InputError("syntax", "a field is represented by one expression", meaning.span)
        expr = predicate(scope, meaning.parts[0]) if such_that else typed(scope, meaning.parts[0], field.type)
        found = self.clauses.setdefault("represents", [])
        earlier = next((each for each in found if isinstance(each, Represents) and each.field is field), None)
        if earlier and (spelled(earlier.expr), earlier.such_that) == (spelled(expr), such_that):
            return
        if earlier:
            # All of a field's clauses hold, so the first one defines it and the others constrain it.
            claim = expr if such_that else Comparison("==", scope.value(named), expr, type=Primitive.BOOLEAN)
            invariants = self.clauses.setdefault("static invariant" if field.static else "invariant", [])
            invariants.append(Clause("represents", claim, clause.span, clause.text))
            return
        found.append(Represents("represents", expr, clause.span, clause.text, field, such_that))

    def _group_clause(self, field: Field, clause: ClauseSyntax) -> None:
        groups, this = clause.parts, None if field.static else self.scope.this(clause.span)
        locations = [FieldLocation(this, field), *frames.changeable_content(access(this, field, clause.span))]
        if clause.keyword == "maps":
            groups, locations = groups[1:], frames.locations(self.scope, groups[0])
        self.groups += [
            GroupMember(self._field(group), location) for group in groups for location in locations
        ]
