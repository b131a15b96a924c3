"""What a pure method, a constructor or a model field says about its own value."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from jmlanim.animation.encoding import cases, typing
from jmlanim.animation.encoding.heap import Heap
from jmlanim.animation.encoding.slots import derived_slot
from jmlanim.animation.encoding.values import Conditions, Symbolic, scalar
from jmlanim.model.classes import Field, Method
from jmlanim.model.contracts import Represents
from jmlanim.model.expressions import Call, Comparison, Expr, Quantifier, Result, conjuncts, walk
from jmlanim.model.source import Span
from jmlanim.model.types import ClassType, Type, is_floating, is_reference, substituted
from jmlanim.records import record
from jmlanim.solver import Term

if TYPE_CHECKING:
    from jmlanim.animation.encoding.encoder import Encoder, Scope


class Callee(Hashable, Protocol):
    @property
    def name(self) -> str: ...

    @property
    def trivial(self) -> bool:
        """Expanding it in place costs no more than deferring it."""

    def unknown(self, heap: Heap, inputs: Sequence[Term]) -> Symbolic:
        """Its value as a function of the heap, about which nothing is known yet."""

    def expand(self, encoder: Encoder, inputs: Sequence[Symbolic], scope: Scope, span: Span) -> Symbolic: ...

    def complaint(self, text: str) -> str: ...


def _is_plain(expr: Expr) -> bool:
    return not any(isinstance(node, Call | Quantifier) for node in walk(expr))


@record
class PureMethod:
    method: Method
    use_definition: bool

    @property
    def name(self) -> str:
        return self.method.name

    @property
    def type(self) -> Type:
        return ClassType(self.method.owner) if self.method.constructor else self.method.returns

    @cached_property
    def formula(self) -> Expr | None:
        """The expression that the result equals, if there is one."""
        method = self.method
        if self.use_definition and method.contract.definition:
            return method.contract.definition.expr
        # IEEE equality does not pin a value down: 0.0 == -0.0.
        if len(method.cases) == 1 and not is_floating(method.returns):
            for part in (part for clause in method.cases[0].ensures for part in conjuncts(clause.expr)):
                if isinstance(part, Comparison) and part.operator == "==" and not is_floating(part.left.type):
                    for one, other in ((part.left, part.right), (part.right, part.left)):
                        if isinstance(one, Result) and not any(isinstance(n, Result) for n in walk(other)):
                            return other
        return None

    @property
    def trivial(self) -> bool:
        return self.formula is not None and _is_plain(self.formula)

    def complaint(self, text: str) -> str:
        return f"`{text}` misses the precondition of `{self.name}`, may throw, or has no result"

    def unknown(self, heap: Heap, inputs: Sequence[Term]) -> Symbolic:
        return heap.value(derived_slot(self.method, self.type), *inputs)

    def expand(self, encoder: Encoder, inputs: Sequence[Symbolic], scope: Scope, span: Span) -> Symbolic:
        terms, method, heap = encoder.terms, self.method, scope.heap
        arguments = inputs[len(inputs) - len(method.parameters) :]
        this = scalar(inputs[0], span) if len(inputs) > len(arguments) else None
        value = None if self.formula else self.unknown(heap, [scalar(each, span) for each in inputs])
        if method.constructor and value is not None:
            outer, this = this, scalar(value, span)
            encoder.conditions.know(
                heap.level, terms.and_(heap.is_scratch(this), typing.has_class(heap, this, [self.type]))
            )
            if outer is not None and (link := method.owner.members.outer_field):
                encoder.conditions.know(heap.level, encoder.identical(heap.field(link, this), outer, heap))
        scope = replace(scope, this=this, result=None)
        entered = [cases.enter(encoder, case, arguments, scope) for case in method.cases]
        for each in entered:
            encoder.learn(each.conditions)
        returns = self._returns_normally(encoder, entered, heap)
        encoder.require(returns, span, None)
        if value is None:
            assert self.formula is not None
            defined = self.use_definition and method.contract.definition
            inner = (
                replace(scope, variables=dict(zip(method.parameters, arguments, strict=True)))
                if defined
                else entered[0].scope
            )
            value = encoder.under(returns, encoder.fitted, self.formula, method.returns, inner)
            if defined:
                return value
        elif isinstance(value, Term) and is_reference(self.type):
            actual = substituted(self.type, scope.types)
            if actual != self.type:
                encoder.conditions.know(heap.level, typing.well_typed(heap, value, actual, True))
        self._learn_postconditions(encoder, entered, value, returns)
        return value

    def _returns_normally(self, encoder: Encoder, entered: list[cases.Entered], heap: Heap) -> Term:
        terms = encoder.terms
        declared = (decl for each in entered if each.case.written for decl in each.case.signals_only.declared)
        throws = []
        for decl in dict.fromkeys(declared):
            allowed = []
            for each in entered:
                # A clause about the exception object is taken to be satisfiable.
                matching = [
                    s
                    for s in each.case.signals
                    if decl.inherits(s.exception) and not cases.mentions_exception(s)
                ]
                signals = [encoder.under(each.applies, encoder.holds, s.expr, each.scope) for s in matching]
                allowed.append(
                    terms.implies(
                        each.applies, terms.and_(terms.boolean(cases.allows(each.case, decl)), *signals)
                    )
                )
            throws.append(terms.and_(*allowed))
        forced = [each.applies for each in entered if each.case.kind == "exceptional"]
        return terms.and_(
            terms.or_(*(each.applies for each in entered)), terms.not_(terms.or_(*throws, *forced))
        )

    def _learn_postconditions(
        self, encoder: Encoder, entered: list[cases.Entered], value: Symbolic, returns: Term
    ) -> None:
        terms = encoder.terms
        for each in entered:
            guard, scope = terms.and_(returns, each.applies), replace(each.scope, result=value)
            if guard is terms.false:
                continue
            for part in (part for clause in each.case.ensures for part in conjuncts(clause.expr)):
                if not (isinstance(part, Comparison) and self.formula in (part.left, part.right)):
                    promise = encoder.predicate(part, scope)
                    for known in (promise.conditions.known, {scope.heap.level: [promise.holds]}):
                        encoder.conditions.absorb(terms, Conditions(known=known), guard)


@record
class ModelField:
    field: Field
    represents: Represents | None

    @property
    def name(self) -> str:
        return self.field.name

    @property
    def trivial(self) -> bool:
        return self.represents is None or (not self.represents.such_that and _is_plain(self.represents.expr))

    def complaint(self, text: str) -> str:
        return f"the `represents` clause of `{text}` is undefined, or its value does not fit"

    def unknown(self, heap: Heap, inputs: Sequence[Term]) -> Symbolic:
        if self.represents is None:
            return heap.field(self.field, inputs[0] if inputs else None)
        return heap.value(derived_slot(self.field, self.field.type), *inputs)

    def expand(self, encoder: Encoder, inputs: Sequence[Symbolic], scope: Scope, span: Span) -> Symbolic:
        owner = [scalar(each, span) for each in inputs]
        scope = replace(scope, this=owner[0] if owner else None, variables={}, result=None)
        if self.represents and not self.represents.such_that:
            return encoder.fitted(self.represents.expr, self.field.type, scope)
        value = self.unknown(scope.heap, owner)
        if self.represents:
            # The predicate reads the field itself, which must not expand again.
            encoder.expanded[self, scope.heap, tuple(inputs), tuple(scope.types.items())] = (
                value,
                Conditions(),
            )
            encoder.conditions.know(scope.heap.level, encoder.holds(self.represents.expr, scope))
        return value
