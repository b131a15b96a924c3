"""Restating one program's clauses in the classes, fields and methods of another, to give both one heap."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from jmlanim.animation.encoding.callees import PureMethod
from jmlanim.animation.engine import Engine
from jmlanim.model import expressions as ex
from jmlanim.model.classes import ClassDecl, Field, Method
from jmlanim.model.contracts import Case, Contract, Dropped, FieldLocation, Frame, Location
from jmlanim.model.expressions import Expr
from jmlanim.model.printing import spelled
from jmlanim.model.source import InputError, Source, Span
from jmlanim.model.types import TypeVariable, erased

T = TypeVar("T")


class Unmatched(Exception):
    """The old program has nothing that corresponds."""


class Carrier:
    def __init__(self, old: Engine, pairs: Mapping[ClassDecl, ClassDecl]) -> None:
        """`pairs` gives the old class for new ones; any other goes by its qualified name."""
        self._old, self._pairs = old, pairs
        self._carried: dict[int, tuple[object, Any]] = {}  # by identity, which the first keeps valid
        self._inlining: list[Field] = []

    def __call__(self, value: T) -> T:
        """Raises `Unmatched`."""
        if id(value) not in self._carried:
            self._carried[id(value)] = value, self._carry(value)
        carried: T = self._carried[id(value)][1]
        return carried

    def counterpart(self, method: Method) -> Method | None:
        """The old method of the same name and parameter types."""
        members = self(method.owner).members
        try:
            types = [self(erased(each.type)) for each in method.parameters]
        except Unmatched:
            return None
        lineage = self(method.owner).lineage
        named = (m for decl in reversed(lineage) for m in decl.members.methods if m.name == method.name)
        candidates = members.constructors if method.constructor else named
        return next((m for m in candidates if [erased(p.type) for p in m.parameters] == types), None)

    def twin(self, method: Method) -> Method:
        """A method of the old class that has the new contract, inherited cases included."""
        twin = Method(
            self(method.owner),
            method.name,
            self(method.parameters),
            self(method.returns),
            **{name: getattr(method, name) for name in _PLAIN_PARTS},
        )
        twin.read_contract = lambda: Contract(
            tuple(self._case(each) for each in method.cases), definition=self(method.contract.definition)
        )
        return twin

    def _case(self, case: Case) -> Case:
        parts = {each.name: self(getattr(case, each.name)) for each in fields(case) if each.name != "method"}
        return replace(case, method=self.twin(case.method), **parts)

    def _carry(self, value: Any) -> Any:
        match value:
            case ClassDecl():
                return self._class(value)
            case Field():
                return self._field(value)
            case Method():
                return self._callee(value)
            case TypeVariable():
                return self._variable(value)
            case ex.FieldAccess(target, field) if self._is_redefined(field):
                return self._inlined(field, target)
            case Frame():
                return replace(
                    value, locations=tuple(new for old in value.locations for new in self._cells(old))
                )
            case tuple():
                return tuple(map(self, value))
            case dict():
                return {self(key): self(each) for key, each in value.items()}
            case Span() | Dropped():
                return value
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{each.name: self(getattr(value, each.name)) for each in fields(value)})
        return value

    def _class(self, decl: ClassDecl) -> ClassDecl:
        if decl in self._pairs:
            return self._pairs[decl]
        name = decl.qualified_name
        if name not in self._old.program.classes:
            try:
                self._old.reader.type(Span(Source("<new>", name), 0, len(name)))
            except InputError:
                raise Unmatched(f"the old specification has no class `{name}`") from None
        old = self._old.program.classes.get(name)
        if old is None or [each.name for each in old.lineage] != [each.name for each in decl.lineage]:
            raise Unmatched(f"the old specification has no class `{name}` with the same supertypes")
        return old

    def _variable(self, variable: TypeVariable) -> TypeVariable:
        for new, old in self._pairs.items():
            if variable in new.type_parameters and len(new.type_parameters) == len(old.type_parameters):
                return old.type_parameters[new.type_parameters.index(variable)]
        twin = TypeVariable(variable.name, variable.bound)
        self._carried[id(variable)] = variable, twin  # its bound may mention it
        twin.bound = self(variable.bound)
        return twin

    def _namesake(self, field: Field) -> Field | None:
        owners = reversed(self(field.owner).lineage)
        return next(
            (each for decl in owners for each in decl.members.fields if each.name == field.name), None
        )

    def _field(self, field: Field) -> Field:
        if (old := self._namesake(field)) is None:
            raise Unmatched(f"the old specification has no field `{field.name}`")
        same = erased(old.type) == self(erased(field.type))
        if not same or (old.static, old.nullable, old.final) != (field.static, field.nullable, field.final):
            raise Unmatched(f"the field `{field.name}` is declared differently")
        if _definition(field) != _definition(old) and not self._is_redefined(field):
            raise Unmatched(f"the model field `{field.name}` is represented differently")
        return old

    def _is_redefined(self, field: Field) -> bool:
        clause = field.owner.representation(field)
        if clause is None or clause.such_that:
            return False
        old = self._namesake(field)
        return old is None or _definition(old) != _definition(field)

    def _inlined(self, field: Field, target: Expr | None) -> Expr:
        clause = field.owner.representation(field)
        assert clause is not None
        if field in self._inlining:
            raise Unmatched(f"the model field `{field.name}` is recursive, and represented differently")
        self._inlining.append(field)
        try:
            return self(about(clause.expr, target) if target else clause.expr)
        finally:
            self._inlining.pop()

    def _cells(self, location: Location) -> Iterator[Location]:
        """What only the new class stores makes no difference to a client of the old one."""
        if not isinstance(location, FieldLocation):
            yield self(location)
            return
        field, old = location.field, self._namesake(location.field)
        if old and _group(old) == _group(field):
            yield FieldLocation(self(location.target), old)
        elif not _group(field) + (_group(old) if old else []):
            return
        elif isinstance(location.target, ex.This | None) and not (old and _group(old)):
            members = (
                each for decl in field.owner.lineage for each in decl.spec.groups if each.group is field
            )
            yield from (cell for each in members for cell in self._cells(each.location))
        else:
            raise Unmatched(f"the data group `{field.name}` has other members")

    def _callee(self, method: Method) -> Method:
        """Two contracts that leave a result open would not agree on it, so those share the old method."""
        old = self.counterpart(method)
        if old and (method.owner.origin != "source" or self._says_the_same(method, old, ())):
            return old
        sources = self._old.program.source_classes
        if old is None or (
            PureMethod(method, True).formula
            and not any(old in each.overrides for decl in sources for each in decl.members.methods)
        ):
            self._carried[id(method)] = method, (twin := self.twin(method))
            _ = twin.contract  # now, so that `Unmatched` is raised here
            return twin
        raise Unmatched(f"it calls `{method.name}`, whose contract has changed and gives no formula")

    def _says_the_same(self, new: Method, old: Method, inside: tuple[Method, ...]) -> bool:
        if _wording(new) != _wording(old):
            return False
        for node in (node for expr in _expressions(new) for node in ex.walk(expr)):
            if isinstance(node, ex.FieldAccess) and self._is_redefined(node.field):
                return False
            if isinstance(node, ex.Call) and node.method.owner.origin == "source":
                callee, other = node.method, self.counterpart(node.method)
                if callee not in (*inside, new) and not (
                    other and self._says_the_same(callee, other, (*inside, new))
                ):
                    return False
        return True


_PLAIN_PARTS = (
    "span",
    "visibility",
    "constructor",
    "static",
    "model",
    "pure",
    "helper",
    "varargs",
    "nullable",
)


def about(expr: Expr, subject: Expr) -> Expr:
    return ex.rewritten(expr, lambda node: subject if isinstance(node, ex.This) else None)


def _expressions(method: Method) -> list[Expr]:
    clauses = (clause for case in method.cases for clause in (*case.entry, *case.ensures, *case.signals))
    return [each.expr for each in (*clauses, method.contract.definition) if each]


def _wording(method: Method) -> object:
    shape = [(case.kind == "exceptional", len(case.entry), len(case.ensures)) for case in method.cases]
    nullness = [method.nullable, *(each.nullable for each in method.parameters)]
    return shape, nullness, [each.name for each in method.parameters], [*map(spelled, _expressions(method))]


def _definition(field: Field) -> object:
    clause = field.owner.representation(field)
    return clause and (clause.such_that, spelled(clause.expr))


def _group(field: Field) -> list[str]:
    members = (
        each.location for decl in field.owner.lineage for each in decl.spec.groups if each.group is field
    )
    return sorted(
        " ".join(
            spelled(part) if isinstance(part, Expr) else getattr(part, "name", "")
            for part in vars(each).values()
        )
        for each in members
    )
