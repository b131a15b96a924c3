"""Entering a specification case: its `old` variables and its precondition."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from jmlanim.animation.encoding.demands import Origin
from jmlanim.animation.encoding.values import Conditions, Predicate, Symbolic
from jmlanim.model.classes import ClassDecl
from jmlanim.model.contracts import Case, Clause, OldClause, Signals
from jmlanim.model.expressions import Expr, Name, Unary, conjunction, conjuncts, walk
from jmlanim.model.printing import spelled
from jmlanim.model.types import Primitive
from jmlanim.records import record
from jmlanim.solver import Term

if TYPE_CHECKING:
    from jmlanim.animation.encoding.encoder import Encoder, Scope


@record
class Part:
    """One conjunct of a clause, or the definedness of an `old` clause."""

    clause: Clause
    expr: Expr
    predicate: Predicate


@record
class Entered:
    case: Case
    applies: Term  # the precondition is defined and true
    scope: Scope  # with the parameters and the `old` variables
    parts: tuple[Part, ...]
    conditions: Conditions  # each part's, under the parts before it


def enter(
    encoder: Encoder, case: Case, arguments: Sequence[Symbolic], scope: Scope, guard: Term | None = None
) -> Entered:
    terms = encoder.terms
    scope = replace(scope, variables=dict(zip(case.method.parameters, arguments, strict=True)))
    applies, parts, conditions = terms.true if guard is None else guard, [], Conditions()
    for clause in case.entry:
        if isinstance(clause, OldClause):
            bound: list[Symbolic] = []

            def bind(clause: OldClause = clause, scope: Scope = scope, bound: list[Symbolic] = bound) -> Term:
                bound.append(encoder.fitted(clause.expr, clause.variable.type, scope))
                return terms.true

            new = [Part(clause, clause.expr, encoder.predicate_of(bind))]
            scope = scope.binding(clause.variable, bound[0])
        elif applies is terms.false:
            continue
        else:
            new = [Part(clause, each, encoder.predicate(each, scope)) for each in conjuncts(clause.expr)]
        for part in new:
            conditions.absorb(terms, part.predicate.conditions, applies)
            applies = terms.and_(applies, part.predicate.holds)
        parts += new
    return Entered(case, applies, scope, tuple(parts), conditions)


def no_normal_return(entered: Entered, step: int) -> Origin:
    """Why a call that returns normally must lie outside an exceptional case."""
    requires = entered.case.requires
    condition = conjunction([each.expr for each in requires])
    text = f"the call must throw where `{spelled(condition)}`" if requires else "the call must always throw"
    span = requires[0].span if len(requires) == 1 else entered.case.span
    outside = Unary("!", condition, type=Primitive.BOOLEAN)
    return Origin("clause", text, step, span, None, outside, entered.scope)


def allows(case: Case, exception: ClassDecl) -> bool:
    only = case.signals_only
    return any(map(exception.inherits, only.declared)) or (only.implicit_runtime and is_unchecked(exception))


def is_unchecked(exception: ClassDecl) -> bool:
    return any(decl.qualified_name == "java.lang.RuntimeException" for decl in exception.lineage)


def mentions_exception(clause: Signals) -> bool:
    return any(isinstance(node, Name) and node.variable is clause.variable for node in walk(clause.expr))
