"""The locations that postconditions name outside `\\old`, for `missing-frame = mentioned`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from jmlanim.model.classes import Field, Method
from jmlanim.model.contracts import Elements, FieldLocation, Location
from jmlanim.model.expressions import (
    Call,
    Expr,
    FieldAccess,
    Index,
    Length,
    Let,
    Name,
    New,
    Old,
    Quantifier,
    Result,
    SeqOf,
    This,
    Variable,
    children,
    rewritten,
    walk,
)
from jmlanim.model.printing import spelled
from jmlanim.model.types import ArrayType, ClassType, Primitive, erased
from jmlanim.parse.resolve import build
from jmlanim.parse.resolve.frames import looped
from jmlanim.parse.resolve.universe import Universe

MAX_CALL_DEPTH = 4


def mentioned(universe: Universe, predicates: Iterable[Expr], known: Iterable[Variable]) -> list[Location]:
    """`known` are the variables that have a value at entry."""
    finder = _Finder(universe, set(known))
    for predicate in predicates:
        finder.visit(predicate, ())
    return list(finder.found.values())


class _Finder:
    def __init__(self, universe: Universe, known: set[Variable]) -> None:
        self.universe = universe
        self.known = known
        self.found: dict[tuple[str, Field | None], Location] = {}

    def visit(self, expr: Expr, within: tuple[Method | Field, ...]) -> None:
        parts = list(children(expr))
        match expr:
            case Old():
                return
            case Let(variable, value, body):
                parts = [value, build.substitute(body, {variable: value})]
            case Quantifier(range=range_) if range_:
                # `i < a.length` says which elements are meant, not that `a` is another array.
                parts = [expr.body, *_without_lengths(range_)]
            case SeqOf(element=element):
                parts = [element]
            case FieldAccess(target, field):
                self._field(target, field, within)
            case Index(array, index) if isinstance(array.type, ArrayType):
                self._add(array, None)
                parts = [index, *_owners(array)]
            case Call(method=method) if method not in within and len(within) < MAX_CALL_DEPTH:
                for meaning in self._meanings(expr):
                    self.visit(meaning, (*within, method))
        for part in parts:
            self.visit(part, within)

    def _field(self, target: Expr | None, field: Field, within: tuple[Method | Field, ...]) -> None:
        if not field.final:
            self._add(target, field)
        owner = erased(target.type) if target else ClassType(field.owner)
        derived = field.kind == "model" and field not in within
        if derived and isinstance(owner, ClassType) and (represents := owner.decl.representation(field)):
            self.visit(_seen_from(represents.expr, target, {}), (*within, field))

    def _meanings(self, call: Call) -> Iterator[Expr]:
        method = call.method
        if not self.universe.reading.isdisjoint((method, *method.overrides)):
            return
        clauses = [(case.method, clause) for case in method.cases for clause in case.ensures]
        for owner, clause in [*clauses, (method, method.contract.definition)]:
            if clause:
                arguments = dict(zip(owner.parameters, call.arguments, strict=True))
                yield _seen_from(clause.expr, call.receiver, arguments)

    def _add(self, target: Expr | None, field: Field | None) -> None:
        loops: list[tuple[Variable, Expr, Expr]] = []
        if target is not None and (target := self._at_entry(target, loops)) is None:
            return
        location = FieldLocation(target, field) if field else Elements(target, None, None) if target else None
        if location:
            self.found.setdefault((spelled(target) if target else "", field), looped([location], loops)[0])

    def _at_entry(self, path: Expr, loops: list[tuple[Variable, Expr, Expr]]) -> Expr | None:
        """The path with each index that is unknown at entry widened to all; None for a new object."""
        if isinstance(path, Old):
            return self._at_entry(path.operand, loops)
        if not any(
            isinstance(part, Result | New) or (isinstance(part, Name) and part.variable not in self.known)
            for part in walk(path)
        ):
            return _without_old(path)
        if (
            isinstance(path, Call)
            and (meaning := path.method.contract.definition)
            and path.method.owner.origin == "library"
        ):
            arguments = dict(zip(path.method.parameters, path.arguments, strict=True))
            return self._at_entry(_seen_from(meaning.expr, path.receiver, arguments), loops)
        if not isinstance(path, FieldAccess | Index) or path.target is None:
            return None
        if (target := self._at_entry(path.target, loops)) is None:
            return None
        if isinstance(path, FieldAccess):
            return replace(path, target=target)
        index = Variable(f"i{len(loops) or ''}", Primitive.INT, span=path.span)
        loops.append((index, build.integer(0, path.span), build.plus(build.length(target), -1)))
        return replace(path, target=target, index=build.name(index, path.span))


def _without_old(expr: Expr) -> Expr:
    return rewritten(expr, lambda part: _without_old(part.operand) if isinstance(part, Old) else None)


def _without_lengths(range_: Expr) -> list[Expr]:
    def hidden(part: Expr) -> Expr | None:
        return (
            build.integer(0, part.span)
            if isinstance(part, Length) and isinstance(part.target.type, ArrayType)
            else None
        )

    return [rewritten(range_, hidden)]


def _owners(array: Expr) -> list[Expr]:
    """What naming an array's elements names besides: not the variable that holds the array."""
    if isinstance(array, FieldAccess) and array.field.kind != "model":
        return [array.target] if array.target else []
    if isinstance(array, Index) and isinstance(array.target.type, ArrayType):
        return [array.index, *_owners(array.target)]
    return [array]


def _seen_from(expr: Expr, receiver: Expr | None, arguments: dict[Variable, Expr]) -> Expr:
    def replacement(part: Expr) -> Expr | None:
        return (
            arguments.get(part.variable)
            if isinstance(part, Name)
            else receiver
            if isinstance(part, This)
            else None
        )

    return rewritten(expr, replacement)
