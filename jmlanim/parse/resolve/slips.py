"""Points out postconditions that are well-formed, but can hardly be what was meant."""

from __future__ import annotations

from jmlanim.model.expressions import Arithmetic, Comparison, Expr, FieldAccess, Index, Old, walk
from jmlanim.model.printing import spelled
from jmlanim.parse.resolve.scope import Scope


def check_postcondition(scope: Scope, expr: Expr) -> None:
    """Finds `x == x + e`."""
    for part in walk(expr):
        match part:
            case Comparison("==", FieldAccess() | Index() as place, Arithmetic("+" | "-", operand, _)):
                if not isinstance(operand, Old) and (name := spelled(place)) == spelled(operand):
                    message = f"both sides read `{name}` after the call"
                    remedy = f"write `\\old({name})` for its value before"
                    scope.report("warning", "missing-old", message, operand.span, remedy)
