"""One side's contract for a method, with all that is implicit in it written out as clauses."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from jmlanim.analysis.compare.carrying import about
from jmlanim.model import expressions as ex
from jmlanim.model.classes import ClassDecl, Method
from jmlanim.model.contracts import Case, Clause, Signals
from jmlanim.model.expressions import Expr
from jmlanim.model.source import Span
from jmlanim.model.types import ClassType, Primitive, erased, is_reference

Carry = Callable[[Any], Any]


def spelt_out(method: Method, cases: Sequence[Case], carry: Carry, throwable: ClassDecl) -> list[Case]:
    """`cases` are the method's, already carried. They gain non-nullness and the class properties."""
    found = []
    for case in cases:
        arguments = [ex.Name(each, type=each.type) for each in case.method.parameters]
        required = [
            _non_null("requires", value, f"`{own.name}` is non-null by default", own.span)
            for own, value in zip(method.parameters, arguments, strict=True)
            if is_reference(own.type) and not own.nullable
        ]
        owed = [*_owed(method, arguments, carry)]
        ensured = list(owed)
        if is_reference(method.returns) and not method.nullable:
            result = ex.Result(type=carry(method.returns))
            ensured.append(_non_null("ensures", result, "the result is non-null by default", method.span))
        case = replace(case, entry=(*required, *case.entry), ensures=(*case.ensures, *ensured))
        found.append(case if method.constructor else after_a_throw(case, owed, throwable))
    return found


def after_a_throw(case: Case, clauses: Sequence[Clause], throwable: ClassDecl) -> Case:
    signals = (Signals("signals", each.expr, each.span, each.text, throwable, None) for each in clauses)
    return replace(case, signals=(*case.signals, *signals))


def invariants_of(decl: ClassDecl, static: bool = False) -> list[Clause]:
    specs = [each.spec for each in decl.lineage if each.origin == "source"]
    return [c for each in specs for c in (*each.static_invariants, *(() if static else each.invariants))]


def validity(method: Method, arguments: Sequence[Expr], carry: Carry, this: bool) -> Iterator[Clause]:
    """The invariants of the class, the arguments and, with `this`, the receiver."""
    if method.helper:
        return
    yield from map(carry, invariants_of(method.owner, static=not this))
    for parameter, value in zip(method.parameters, arguments, strict=True):
        if isinstance(type_ := erased(parameter.type), ClassType):
            for clause in map(carry, invariants_of(type_.decl)):
                guarded = ex.Logic(
                    "==>", _is_present(value), about(clause.expr, value), type=Primitive.BOOLEAN
                )
                yield replace(clause, expr=guarded)


def _owed(method: Method, arguments: Sequence[Expr], carry: Carry) -> Iterator[Clause]:
    yield from validity(method, arguments, carry, this=not method.static)
    for spec in (each.spec for each in method.owner.lineage if each.origin == "source" and not method.helper):
        yield from map(carry, spec.initially if method.constructor else ())
        own = () if method.static or method.constructor else spec.constraints
        for each in (*spec.static_constraints, *own):
            if each.methods is None or not {method, *method.overrides}.isdisjoint(each.methods):
                yield Clause(each.keyword, carry(each.expr), each.span, each.text)


def _is_present(value: Expr) -> Expr:
    return ex.Comparison("!=", value, ex.Constant(None, type=Primitive.NULL), type=Primitive.BOOLEAN)


def _non_null(keyword: str, value: Expr, text: str, span: Span) -> Clause:
    return Clause(keyword, _is_present(value), span, text)
