"""What Java adds to a constructor's contract."""

from __future__ import annotations

from dataclasses import replace

from jmlanim.model.classes import Method
from jmlanim.model.contracts import Clause, Contract, Frame
from jmlanim.parse.resolve import build
from jmlanim.parse.resolve.body_facts import body_facts, holds
from jmlanim.parse.resolve.contracts import read_contract
from jmlanim.parse.resolve.names import access
from jmlanim.parse.resolve.scope import Scope
from jmlanim.parse.resolve.universe import Universe


def read_constructor_contract(universe: Universe, constructor: Method) -> Contract:
    contract, syntax = read_contract(universe, constructor), universe.method_syntax[constructor]
    if syntax.compact:
        contract = _storing_components(universe, constructor, contract)
    elif syntax.implicit:
        contract = _inherited(constructor, contract)
    if universe.options.constructors == "body" and constructor.owner.origin == "source":
        contract = replace(contract, body_facts=body_facts(universe, constructor, contract))
    return contract


def _inherited(constructor: Method, own: Contract) -> Contract:
    """An implicit constructor does what the superclass's does."""
    parents = [
        each for parent in constructor.owner.supertypes[:1] for each in parent.decl.members.constructors
    ]
    parent = next((each for each in parents if not each.parameters), None)
    if parent is None or parent.owner.origin != "source":
        return replace(own, cases=(replace(own.cases[0], frame=Frame((), "pure", constructor.span, "pure")),))
    cases = tuple(replace(case, method=constructor) for case in parent.contract.cases)
    return Contract(cases, parent.contract.dropped)


def _storing_components(universe: Universe, constructor: Method, contract: Contract) -> Contract:
    """A record's compact constructor stores each parameter that its body does not assign."""
    syntax, span = universe.method_syntax[constructor], constructor.span
    nodes = syntax.read_body().descendants() if syntax.read_body else []
    assigned = {node.parts[0].text for node in nodes if node.kind == "assign"}
    assigned |= {word for node in nodes if node.kind == "other" for word in node.text.split()}
    this = Scope.of_method(universe, constructor).this(span)
    stored = tuple(
        Clause(
            "ensures",
            holds(access(this, field, span), build.name(given, span)),
            span,
            f"ensures this.{given.name} == {given.name};",
        )
        for field, given in zip(constructor.owner.members.fields, constructor.parameters, strict=False)
        if given.name not in assigned
    )
    cases = (
        case if case.kind == "exceptional" else replace(case, ensures=case.ensures + stored)
        for case in contract.cases
    )
    return replace(contract, cases=tuple(cases))
