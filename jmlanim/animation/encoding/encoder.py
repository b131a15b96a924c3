"""Expressions as terms.

Every expression yields a total value. What has to hold for that value to mean anything, and what
callees promise about it, is gathered on the side in `Conditions`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import field, replace
from typing import TypeVar, TypeVarTuple

from jmlanim.animation.encoding import arithmetic, calls, intrinsics, quantifiers, typing
from jmlanim.animation.encoding.heap import Heap
from jmlanim.animation.encoding.reach import Knowledge, Reached
from jmlanim.animation.encoding.slots import LENGTH, element_slot
from jmlanim.animation.encoding.values import (
    Conditions,
    Hazard,
    Predicate,
    Seq,
    Symbolic,
    Unsupported,
    choose,
    scalar,
)
from jmlanim.model import expressions as ex
from jmlanim.model.expressions import Expr, Variable
from jmlanim.model.printing import spelled
from jmlanim.model.source import Span
from jmlanim.model.types import (
    Primitive,
    SeqType,
    Type,
    TypeArguments,
    is_floating,
    is_reference,
    is_subtype,
    substituted,
    unboxed,
)
from jmlanim.records import record
from jmlanim.solver import Term, Terms

Outcome = TypeVar("Outcome")
Arguments = TypeVarTuple("Arguments")


@record
class Scope:
    heap: Heap
    before: Heap | None = None  # what `\\old` reads, if that is another heap
    this: Term | None = None
    variables: Mapping[Variable, Symbolic] = field(default_factory=dict)
    result: Symbolic | None = None
    types: TypeArguments = field(default_factory=dict)
    callees: tuple[Hashable, ...] = ()  # the pure methods and model fields being expanded
    needs_invariants: bool = False  # a pure call is defined only where its objects' invariants hold
    choices: Heap | None = None  # holds the call's `chosen` fields

    def binding(self, variable: Variable, value: Symbolic) -> Scope:
        return replace(self, variables={**self.variables, variable: value})

    def type_of(self, expr: Expr) -> Type:
        return substituted(expr.type, self.types) if self.types else expr.type


class Encoder:
    def __init__(self, terms: Terms, knowledge: Knowledge, roots: Sequence[Reached] | None = None) -> None:
        """`roots` lead to every object that there is; without them, other objects may exist."""
        self.terms = terms
        self.knowledge = knowledge
        self.roots = roots
        self.conditions = Conditions()
        self.expanded: dict[Hashable, tuple[Symbolic, Conditions]] = {}

    def plain(self) -> Encoder:
        """An encoder whose terms are right in every state, for definitions that states share."""
        return Encoder(self.terms, Knowledge(self.knowledge.options))

    def predicate(self, expr: Expr, scope: Scope) -> Predicate:
        return self.predicate_of(self.term, expr, scope)

    def predicate_of(self, encode: Callable[[*Arguments], Term], *arguments: *Arguments) -> Predicate:
        terms = self.terms
        with self.apart() as conditions:
            value = encode(*arguments)
        defined = terms.and_(*conditions.defined)
        return Predicate(value, defined, conditions.all_known(terms), terms.and_(defined, value), conditions)

    @contextmanager
    def apart(self) -> Iterator[Conditions]:
        """Gather the conditions of what is encoded inside separately."""
        outer, self.conditions = self.conditions, Conditions()
        try:
            yield self.conditions
        finally:
            self.conditions = outer

    def under(self, guard: Term, encode: Callable[[*Arguments], Outcome], *arguments: *Arguments) -> Outcome:
        """Encode something that is evaluated only where `guard` holds."""
        with self.apart() as inner:
            outcome = encode(*arguments)
        self.conditions.absorb(self.terms, inner, guard)
        return outcome

    def holds(self, expr: Expr, scope: Scope) -> Term:
        """Defined and true, where being undefined is not the enclosing expression's problem."""
        predicate = self.predicate(expr, scope)
        self.learn(predicate.conditions)
        return predicate.holds

    def learn(self, conditions: Conditions) -> None:
        self.conditions.absorb(self.terms, Conditions(known=conditions.known), self.terms.true)

    def require(self, condition: Term, span: Span, reason: Callable[[], str] | None) -> None:
        if condition is not self.terms.true:
            self.conditions.defined.append(condition)
            if reason:
                self.conditions.hazards.append(Hazard(self.terms.not_(condition), span, reason()))

    def term(self, expr: Expr, scope: Scope) -> Term:
        return scalar(self.value(expr, scope), expr.span)

    def target(self, expr: Expr, scope: Scope) -> Term:
        """A reference that is about to be followed."""
        reference = self.term(expr, scope)
        if not isinstance(expr, ex.This):
            present = typing.is_present(scope.heap, reference)
            self.require(present, expr.span, lambda: f"`{spelled(expr)}` is null")
        return reference

    def fitted(self, expr: Expr, type_: Type, scope: Scope) -> Symbolic:
        """A value that is about to be stored in a variable of this type."""
        value = self.value(expr, scope)
        if isinstance(value, Term):
            fits = typing.fits(scope.heap, value, type_)
            self.require(fits, expr.span, lambda: f"`{spelled(expr)}` does not fit in `{type_}`")
        return value

    def cells(self, expr: Expr, scope: Scope) -> Seq:
        """The elements of an array or a sequence."""
        if isinstance(expr.type, SeqType):
            sequence = self.value(expr, scope)
            assert isinstance(sequence, Seq)
            return sequence
        array, heap = self.target(expr, scope), scope.heap
        slot = element_slot(getattr(expr.type, "element", Primitive.NULL))
        return Seq(heap.read(LENGTH, array), lambda index: heap.read(slot, array, index))

    def identical(self, left: Symbolic, right: Symbolic, heap: Heap) -> Term:
        """The same value, bit for bit: unlike `==`, this is true of two NaNs."""
        terms, same = self.terms, heap.constants.same
        if isinstance(left, Seq) and isinstance(right, Seq):
            length = right.length if right.length.is_constant else left.length
            alike = quantifiers.for_all_below(terms, length, lambda i: same(left.at(i), right.at(i)))
            return terms.and_(terms.eq(left.length, right.length), alike)
        assert isinstance(left, Term) and isinstance(right, Term)
        return same(left, right)

    def value(self, expr: Expr, scope: Scope) -> Symbolic:
        terms, heap = self.terms, scope.heap
        match expr:
            case ex.Constant(value):
                return heap.constants.of(value, expr.type)
            case ex.Name(variable):
                return scope.variables[variable]
            case ex.FieldAccess(holder, member):
                owner = self.target(holder, scope) if holder else None
                if member.kind == "model":
                    return calls.model_field(self, expr, owner, scope)
                return (scope.choices if member.kind == "chosen" and scope.choices else heap).field(
                    member, owner
                )
            case ex.Written(operand):
                return self.value(operand, scope)
            case ex.This() if scope.this is not None:
                return scope.this
            case ex.Result() if scope.result is not None:
                return scope.result
            case ex.Comparison():
                return self._comparison(expr, scope)
            case ex.Logic():
                return self._logic(expr, scope)
            case ex.Arithmetic():
                return arithmetic.binary(self, expr, scope)
            case ex.Unary():
                return arithmetic.unary(self, expr, scope)
            case ex.Old(operand):
                return self.value(operand, replace(scope, heap=scope.before or heap, before=None))
            case ex.Index(target, index, checked=False):
                return self.cells(target, scope).at(self.term(index, scope))
            case ex.Index(target, index):
                cells, position = self.cells(target, scope), self.term(index, scope)
                inside = terms.and_(terms.within(position, 0, None), terms.lt(position, cells.length))
                self.require(inside, expr.span, lambda: f"`{spelled(index)}` is outside `{spelled(target)}`")
                return cells.at(position)
            case ex.Length(target):
                return self.cells(target, scope).length
            case ex.Call():
                return calls.pure_call(self, expr, scope)
            case ex.Conditional(condition, then, otherwise):
                test = self.term(condition, scope)
                if test.is_constant:
                    return self.value(then if test.value else otherwise, scope)
                first = self.under(test, self.value, then, scope)
                return choose(terms, test, first, self.under(terms.not_(test), self.value, otherwise, scope))
            case ex.Quantifier():
                return quantifiers.quantifier(self, expr, scope)
            case ex.SeqOf():
                return quantifiers.sequence(self, expr, scope)
            case ex.Let(variable, bound, body):
                return self.value(body, scope.binding(variable, self.fitted(bound, variable.type, scope)))
            case ex.EnumConstant():
                return heap.constants.enum(expr)
            case ex.Cast():
                return self._cast(expr, scope)
            case ex.Box(operand):
                primitive = unboxed(expr.type) or operand.type
                return heap.constants.box(
                    scalar(self.fitted(operand, primitive, scope), expr.span), primitive
                )
            case ex.Unbox(operand):
                return self.unbox(self.target(operand, scope), unboxed(operand.type) or expr.type, heap)
            case ex.InstanceOf(operand, tested):
                return self.instance_of(self.term(operand, scope), scope.type_of(operand), tested, heap)
            case ex.TypeLiteral(denoted):
                return terms.integer(heap.universe.code(denoted))
            case ex.New():
                return calls.creation(self, expr, scope)
            case ex.NewArray():
                return intrinsics.new_array(self, expr, scope)
            case ex.Intrinsic():
                return intrinsics.intrinsic(self, expr, scope)
        raise Unsupported(f"`{spelled(expr)}` in this place", expr.span)

    def instance_of(self, reference: Term, static: Type, tested: Type, heap: Heap) -> Term:
        if is_subtype(static, tested):
            return typing.is_present(heap, reference)
        if reference in heap.constants.texts:
            return self.terms.boolean(is_subtype(heap.universe.string, tested))
        return typing.instance_of(heap, reference, tested)

    def unbox(self, reference: Term, primitive: Type, heap: Heap) -> Term:
        constants = heap.constants
        if (canonical := constants.is_canonical_box(reference, primitive)) is not self.terms.true:
            is_box = typing.has_class(heap, reference, [constants.box_type(primitive)])
            self.conditions.know(heap.level, self.terms.implies(is_box, canonical))
        return constants.unbox(reference, primitive)

    def _cast(self, expr: ex.Cast, scope: Scope) -> Symbolic:
        value, source = self.value(expr.operand, scope), scope.type_of(expr.operand)
        if isinstance(value, Seq):
            return value
        if not is_reference(expr.type):
            return arithmetic.converted(self.terms, value, source, expr.type)
        if not is_subtype(source, expr.type):
            present = typing.is_present(scope.heap, value)
            allowed = self.terms.implies(present, self.instance_of(value, source, expr.type, scope.heap))
            self.require(allowed, expr.span, lambda: f"`{spelled(expr.operand)}` is not a `{expr.type}`")
        return value

    def _logic(self, expr: ex.Logic, scope: Scope) -> Term:
        terms, left = self.terms, self.term(expr.left, scope)
        matters = {"&&": left, "==>": left, "||": terms.not_(left), "<==": terms.not_(left)}
        guard = matters.get(expr.operator, terms.true)
        right = terms.false if guard is terms.false else self.under(guard, self.term, expr.right, scope)
        match expr.operator:
            case "&&" | "&":
                return terms.and_(left, right)
            case "||" | "|":
                return terms.or_(left, right)
            case "==>":
                return terms.implies(left, right)
        return terms.implies(right, left)

    def _comparison(self, expr: ex.Comparison, scope: Scope) -> Term:
        terms = self.terms
        left, right = self.value(expr.left, scope), self.value(expr.right, scope)
        if expr.operator in ("==", "!="):
            if is_floating(expr.left.type):
                equal = terms.float_eq(scalar(left, expr.span), scalar(right, expr.span))
            else:
                equal = self.identical(left, right, scope.heap)
            return equal if expr.operator == "==" else terms.not_(equal)
        low, high = scalar(left, expr.span), scalar(right, expr.span)
        if expr.operator == "<:":
            return intrinsics.subtype(scope.heap, low, high)
        if expr.operator in (">", ">="):
            low, high = high, low
        return terms.lt(low, high) if expr.operator in ("<", ">") else terms.le(low, high)
