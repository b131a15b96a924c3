"""Carrying out a statement on a draft."""

from __future__ import annotations

from dataclasses import replace

from jmlanim.animation import creation
from jmlanim.animation.draft import Draft
from jmlanim.animation.encoding import typing
from jmlanim.animation.encoding.demands import Demand, Origin
from jmlanim.animation.encoding.encoder import Scope
from jmlanim.animation.encoding.frames import Footprint, Havoc
from jmlanim.animation.encoding.heap import Heap
from jmlanim.animation.encoding.invocation import Exit, Invocation
from jmlanim.animation.encoding.quantifiers import for_all_below
from jmlanim.animation.encoding.reach import Reached
from jmlanim.animation.encoding.slots import LENGTH, NO_NULLS, element_slot, field_slot
from jmlanim.animation.encoding.transition import Transition
from jmlanim.animation.encoding.values import Symbolic, listed, scalar
from jmlanim.animation.state import Taken
from jmlanim.animation.validity import properties_of
from jmlanim.behaviors import graph_of
from jmlanim.model import expressions as ex
from jmlanim.model.contracts import Elements, FieldLocation, Location
from jmlanim.model.expressions import Expr, Variable, rewritten, walk
from jmlanim.model.printing import spelled
from jmlanim.model.source import Diagnostic, InputError, Span
from jmlanim.model.statements import Assign, Assume, Bind, Invoke, Statement
from jmlanim.model.types import ArrayType, Type, is_reference, substituted, type_arguments
from jmlanim.model.wording import counted
from jmlanim.solver import Fact, Term, Yes

# Inside these a call may not happen at all, or happen many times, so it is no step of its own.
_CONDITIONAL = (ex.Quantifier, ex.Logic, ex.Conditional, ex.Let, ex.SeqOf, ex.Old)

# How many calls at each end of a long repetition stand for the rest.
ENDS = 2


class Execution:
    def __init__(self, draft: Draft, sketchy: bool = False) -> None:
        """A `sketchy` repetition leaves out quantified postconditions, except at its ends. It then knows
        less of the state, and takes a time that grows with the count and not with its square."""
        self.draft, self._sketchy = draft, sketchy
        self.terms = draft.terms
        self.result: Symbolic | None = None
        self._values: dict[Variable, Symbolic] = {}
        self._opens: dict[str, Term] = {}

    def run(self, statement: Statement) -> None:
        draft = self.draft
        match statement:
            case Invoke():
                for done in range(statement.repeat):
                    sketch = self._sketchy and ENDS <= done < statement.repeat - ENDS
                    self.result = self.call(statement.call, statement, sketch)
                    if draft.state.store.contradictory:
                        break
                if statement.result and self.result is not None:
                    draft.bind(statement.result, self.result)
            case Bind(variable, value):
                draft.bind(variable, self.evaluate(value, variable.type))
            case Assign(place, value):
                self._assign(place, value)
            case Assume(None):
                draft.demand(properties_of(draft.state))
            case Assume(predicate) if predicate:
                for part in ex.conjuncts(predicate):
                    lowered = self._without_effects(part, calls=False)
                    scope = self._scope(lowered)
                    origin = Origin(
                        "choice", f"assume {spelled(part)}", draft.step, part.span, None, lowered, scope
                    )
                    draft.rely_on(part)
                    draft.demand(
                        [Demand(self.terms.true, draft.state.encoder().predicate(lowered, scope), origin)]
                    )
        if draft.calls:
            owed = [demand for each in draft.calls for demand in each.transition.owed(each.exit)]
            draft.state = replace(draft.state, last_call=draft.calls[-1], owed=tuple(owed))
        if draft.engine.options.invariants == "assume":
            draft.demand(properties_of(draft.state))

    def evaluate(self, expr: Expr, type_: Type | None = None) -> Symbolic:
        """The value, in the instances in which it is defined and fits the type."""
        draft, lowered = self.draft, self._without_effects(expr)
        encoder, scope, found = draft.state.encoder(), self._scope(lowered), []

        def encode() -> Term:
            found.append(encoder.fitted(lowered, type_ or expr.type, scope))
            return self.terms.true

        predicate = encoder.predicate_of(encode)
        reasons = " or ".join(dict.fromkeys(each.reason for each in predicate.conditions.hazards))
        text = f"`{spelled(expr)}` is defined" + (f", which it is not where {reasons}" if reasons else "")
        draft.rely_on(lowered)
        draft.demand([Demand(self.terms.true, predicate, Origin("implicit", text, draft.step, expr.span))])
        return found[0]

    def call(
        self, expr: ex.Call | ex.New, how: Invoke | None = None, sketch: bool = False
    ) -> Symbolic | None:
        draft = self.draft
        invocation = self._invocation(expr)
        draft.use(invocation.method.owner)
        throwing = bool(how and (how.throws or how.behavior))
        transition = Transition(draft.state.setting, invocation, throwing)
        for target, _ in transition.targets:
            draft.rely_on(target.method)
        exit_ = _exit(transition, how, expr.span) if how else Exit()
        outcome = [each for each in transition.outcome(exit_) if not (sketch and each.predicate.holds.height)]
        draft.last_call_from = len(draft.facts)
        draft.add(transition.structure)
        draft.demand([*transition.entry, *transition.selection(exit_), *outcome])
        draft.move_to(transition.after)
        draft.calls.append(Taken(transition, exit_, outcome))
        if exit_.thrown:
            return None
        self._follow_body(transition)
        return transition.created or transition.result

    def _invocation(self, expr: ex.Call | ex.New) -> Invocation:
        if isinstance(expr, ex.Call):
            method, target = expr.method, None if expr.method.static else expr.receiver
            types = {**(type_arguments(target.type) if target else {}), **expr.types}
        else:
            method, target, types = expr.constructor, expr.outer, type_arguments(expr.type)
        receiver = (
            Reached(scalar(self.evaluate(target), expr.span), target, self.terms.true) if target else None
        )
        arguments = []
        for parameter, argument in zip(method.parameters, expr.arguments, strict=True):
            arguments.append(value := self.evaluate(argument, substituted(parameter.type, types)))
            if not parameter.nullable and not isinstance(argument, ex.Open) and isinstance(value, Term):
                self._require_elements(value, parameter.type, parameter.name, parameter.span)
        return Invocation(method, receiver, tuple(arguments), types, getattr(expr, "virtual", True))

    def _require_elements(self, array: Term, type_: Type, name: str, span: Span) -> None:
        """Hold an array that the script made to the non-null default of the place that it goes to."""
        terms, heap = self.terms, self.draft.state.heap

        def filled(reference: Term, static: Type) -> Term:
            if not (isinstance(static, ArrayType) and is_reference(static.element)):
                return terms.true

            def each(index: Term) -> Term:
                element = heap.read(element_slot(static.element), reference, index)
                return terms.and_(typing.is_present(heap, element), filled(element, static.element))

            return terms.and_(
                heap.read(NO_NULLS, reference), for_all_below(terms, heap.read(LENGTH, reference), each)
            )

        origin = Origin(
            "implicit", f"the elements of `{name}` are non-null by default", self.draft.step, span
        )
        self.draft.add([Fact(filled(array, type_), origin)])

    def _follow_body(self, transition: Transition) -> None:
        """Under `constructors = body`, take from the body whatever the contract does not contradict."""
        draft, solver = self.draft, self.draft.engine.solver
        for demand in transition.body_facts():
            fact = demand.fact(self.terms)
            open_so_far = draft.state.store.simplify(fact.term) is not self.terms.true
            if open_so_far and isinstance(solver.solve(draft.state.store, fact.term), Yes):
                draft.add([fact])
                message = f"taken from the constructor's body: {demand.origin.text}"
                draft.notes.append(Diagnostic("note", "from-body", message, demand.origin.span))

    def _assign(self, place: ex.FieldAccess | ex.Index, source: Expr) -> None:
        draft, terms = self.draft, self.terms
        location: Location
        if isinstance(place, ex.Index):
            index = self._named(place.index)
            place = replace(place, target=self._named(place.target), index=index)
            slot, location = element_slot(place.type), Elements(place.target, index, index)
        else:
            place = replace(place, target=place.target and self._named(place.target))
            slot, location = field_slot(place.field), FieldLocation(place.target, place.field)
            draft.use(place.field.owner)
        value = scalar(self.evaluate(source, place.type), source.span)
        self.evaluate(place)
        if slot.field and is_reference(slot.type) and not slot.nullable:
            origin = Origin("implicit", f"`{slot.name}` is non-null by default", draft.step, slot.field.span)
            draft.add([Fact(typing.is_present(draft.state.heap, value), origin)])
            self._require_elements(value, slot.type, slot.name, slot.field.span)
        before, encoder = draft.state.heap, draft.state.encoder()
        footprint = Footprint(encoder, [location], self._scope(place), ())
        change = Havoc(encoder, before, [(terms.true, footprint.covers)])
        written = lambda cell, _: value if cell == slot else None  # noqa: E731
        draft.move_to(Heap(before.universe, before, change=change, allocates=False, written=written))

    def _named(self, expr: Expr) -> ex.Name:
        return self._holding(self.evaluate(expr), expr)

    def _holding(self, value: Symbolic, expr: Expr) -> ex.Name:
        variable = Variable(spelled(expr), expr.type, True)
        self._values[variable] = value
        return ex.Name(variable, type=expr.type, span=expr.span)

    def _scope(self, expr: Expr) -> Scope:
        # Names mean what they did before the statement, even if it opens a value of the same name.
        scope = self.draft.before.scope_of(expr)
        return replace(scope, heap=self.draft.state.heap, variables={**scope.variables, **self._values})

    def _without_effects(self, expr: Expr, calls: bool = True) -> Expr:
        """Perform the creations and calls in an expression, and put their values in their places."""

        def perform(node: Expr) -> Expr | None:
            if isinstance(node, ex.Open):
                if node.name not in self._opens:
                    self._opens[node.name] = creation.open_value(self.draft, node)
                return self._holding(self._opens[node.name], node)
            if isinstance(node, ex.AnyObject):
                return self._holding(creation.open_value(self.draft, node), node)
            if not calls:
                if (
                    isinstance(node, ex.Call)
                    and not node.method.pure
                    and node.method.owner.origin != "opaque"
                ):
                    raise InputError(
                        "impure-call",
                        f"`{node.method.name}` is not pure, so it must be a step of its own",
                        node.span,
                    )
                return None
            if isinstance(node, _CONDITIONAL):
                return self._without_effects(node, calls=False)
            if isinstance(node, ex.NewArray):
                return self._holding(self._array(node), node)
            if isinstance(node, ex.Call | ex.New):
                if (value := self.call(node)) is None:
                    raise InputError("void-value", f"`{spelled(node)}` has no value", node.span)
                return self._holding(value, node)
            return None

        effectful = ex.Open | ex.AnyObject | ex.Call | ex.New | ex.NewArray
        return rewritten(expr, perform) if any(isinstance(node, effectful) for node in walk(expr)) else expr

    def _array(self, expr: ex.NewArray) -> Term:
        assert isinstance(expr.type, ArrayType)
        if expr.dimensions:
            lengths = [scalar(self.evaluate(each), each.span) for each in expr.dimensions]
            return creation.blank_array(self.draft, expr.type, lengths, expr.span)
        items = [scalar(self.evaluate(each, expr.type.element), each.span) for each in expr.elements]
        default = self.draft.state.heap.constants.default(expr.type.element)
        return creation.new_array(self.draft, expr.type, listed(self.terms, items, default))


def _exit(transition: Transition, how: Invoke, span: Span) -> Exit:
    method = transition.method

    def numbered(kind: str, number: int, count: int) -> int:
        if not 1 <= number <= count:
            raise InputError(
                f"no-such-{kind}", f"`{method.name}` has {counted(count, kind)}, so no {kind} {number}", span
            )
        return number - 1

    case = None if how.case is None else method.cases[numbered("case", how.case, len(method.cases))]
    if how.behavior is None:
        return Exit(how.throws, case)
    behaviors = graph_of(method).behaviors
    behavior = behaviors[numbered("behavior", how.behavior, len(behaviors))]
    if how.throws and not behavior.thrown:
        raise InputError(
            "no-such-behavior", f"behavior {how.behavior} of `{method.name}` returns normally", span
        )
    return Exit(how.throws, case, behavior)
