"""Looking for what tells two contracts of one method apart."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from jmlanim.analysis.check.inquiry import Inquiry
from jmlanim.analysis.check.instance import Instance, confirm
from jmlanim.analysis.check.narrowing import time_share
from jmlanim.analysis.check.observations import as_witness
from jmlanim.analysis.check.outcomes import EVERY, FIRST, Ending, Outcomes, all_hold
from jmlanim.analysis.compare.changes import DEEPEST, Changes, Trespass
from jmlanim.analysis.compare.results import Difference, Side
from jmlanim.analysis.compare.sides import after_a_throw
from jmlanim.animation.encoding.demands import violation
from jmlanim.animation.encoding.heap import PLAIN
from jmlanim.model import expressions as ex
from jmlanim.model.classes import Method
from jmlanim.model.contracts import Case, Clause, Contract
from jmlanim.model.interpreter import Objection
from jmlanim.model.types import Primitive
from jmlanim.solver import Term, Yes

_OTHER: dict[Side, Side] = {"old": "new", "new": "old"}
_REMARK_SHARE = 0.3


class Refinement:
    def __init__(self, inquiry: Inquiry, cases: Mapping[Side, Sequence[Case]]) -> None:
        self._inquiry, self._terms, self._cases = inquiry, inquiry.terms, cases
        self._sides = {
            side: Outcomes(inquiry.setting, inquiry.call, each, FIRST, PLAIN) for side, each in cases.items()
        }
        self._admitted = {
            side: all_hold(self._terms, each.transition.precondition) for side, each in self._sides.items()
        }

    def differences(self) -> Iterator[Difference]:
        for side in _OTHER:
            for found in (self._input(side), self._outcome(_OTHER[side])):
                yield from [found] if found else []

    def is_vacuous(self) -> bool:
        """Whether the new contract has no outcome for some input for which the old one has."""
        inquiry = self._inquiry
        possible, every = (
            inquiry.outcomes(self._cases["old"], FIRST),
            inquiry.outcomes(self._cases["new"], EVERY),
        )
        with time_share(inquiry.engine, _REMARK_SHARE):
            return isinstance(
                inquiry.ask([*self._admitted.values(), possible.occurs()], every.challenge()), Yes
            )

    def _input(self, only: Side) -> Difference | None:
        inquiry, other = self._inquiry, _OTHER[only]

        def judge(instance: Instance) -> Difference:
            instance.confirm_valid()
            confirm(not all(map(instance.refusal, self._cases[only])), "one side admits the input")
            refusals = [each for case in self._cases[other] if (each := instance.refusal(case))]
            confirm(len(refusals) == len(self._cases[other]), "the other side does not admit the input")
            objection = " and ".join(
                dict.fromkeys(f"`{each.clause.text}` does not hold" for each in refusals)
            )
            witness = as_witness(inquiry.observed(instance))
            return Difference("input", only, witness, objection, refusals[0].clause.span)

        refused = violation(self._terms, self._sides[other].transition.precondition)
        return inquiry.search("inputs", judge, [self._admitted[only], refused])

    def _outcome(self, only: Side) -> Difference | None:
        terms, actor, other = self._terms, self._sides[only], self._sides[_OTHER[only]]
        judged, changes = other.transition.onto(actor.transition), Changes(actor.transition, other.transition)
        trespass = terms.or_(*(each.condition for each in changes.trespasses))
        for ending in actor.endings:
            unmet = violation(terms, demands := judged.outcome(ending.exit))
            given = [*self._admitted.values(), actor.taken(ending), terms.or_(unmet, trespass)]
            judge = partial(self._judge, only, ending, changes, unmet)
            promises = [each.known(terms) for each in demands]
            if found := self._inquiry.search("outcomes", judge, given, promises=promises):
                return found
        if not changes.complete:
            self._inquiry.bounds[f"{DEEPEST} references from the receiver and the arguments"] = None
        return None

    def _judge(
        self, only: Side, ending: Ending, changes: Changes, unmet: Term, instance: Instance
    ) -> Difference:
        inquiry, model, actor, other = (
            self._inquiry,
            instance.model,
            self._sides[only],
            self._sides[_OTHER[only]],
        )
        instance.confirm_valid()
        applying = [case for case in other.method.cases if not instance.refusal(case)]
        confirm(applying, "both sides admit the input")
        outcome = instance.outcome(actor, ending)
        trespasses = (
            [] if model.value(unmet) else [each for each in changes.trespasses if model.value(each.condition)]
        )
        watching = partial(self._watching, trespasses[:1], changes, instance)
        confirm(not instance.objections(outcome, watching(actor.method)), "one side allows the outcome")
        objections = instance.objections(outcome, watching(other.method))
        if thrown := outcome.thrown:
            declared = (decl for case in applying for decl in case.signals_only.declared)
            if not any(map(thrown.inherits, declared)):
                objections.append(Objection(applying[0].span, f"no case that applies names {thrown.name}"))
        confirm(objections, "the other side forbids the outcome")
        after = inquiry.changes(instance, outcome)
        witness = {**as_witness(inquiry.observed(instance)), **after}
        return Difference("outcome", only, witness, objections[0].message, objections[0].span)

    def _watching(
        self, trespasses: list[Trespass], changes: Changes, instance: Instance, method: Method
    ) -> Method:
        """The method with a clause that reads the cell, since the interpreter holds frames against those."""
        throwable = self._inquiry.engine.program.classes["java.lang.Throwable"]
        position = {
            p: at for side in self._cases.values() for c in side for at, p in enumerate(c.method.parameters)
        }

        def watched(case: Case) -> Case:
            def settled(node: ex.Expr) -> ex.Expr | None:
                if isinstance(node, ex.Name) and node.variable in changes.indices:
                    return ex.Constant(instance.model.value(changes.indices[node.variable]), type=node.type)
                if isinstance(node, ex.Name) and node.variable in position:
                    return replace(node, variable=case.method.parameters[position[node.variable]])
                return None

            clauses = [_reading(ex.rewritten(each.cell, settled), case) for each in trespasses]
            return after_a_throw(replace(case, ensures=(*case.ensures, *clauses)), clauses, throwable)

        cases = tuple(map(watched, method.cases))
        return replace(method, read_contract=lambda: Contract(cases))


def _reading(cell: ex.Expr, case: Case) -> Clause:
    assert isinstance(cell, ex.FieldAccess | ex.Index)
    cell = replace(cell, target=ex.Old(cell.target, type=cell.target.type)) if cell.target else cell
    either = (ex.Comparison(sign, cell, cell, type=Primitive.BOOLEAN) for sign in ("==", "!="))
    return Clause("ensures", ex.Logic("||", *either, type=Primitive.BOOLEAN), case.span, "")
