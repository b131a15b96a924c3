"""A class's supertypes, fields and methods, each read when it is first needed."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

from jmlanim.model.classes import ClassDecl, Field, Members, Method
from jmlanim.model.expressions import Variable
from jmlanim.model.source import InputError
from jmlanim.model.types import ClassType, Primitive, Type, TypeVariable, erased, substituted, type_arguments
from jmlanim.parse.jml.keywords import PURITY
from jmlanim.parse.jml.syntax import MethodSyntax, Node, VariableSyntax
from jmlanim.parse.resolve import implicit
from jmlanim.parse.resolve.class_specs import read_spec
from jmlanim.parse.resolve.constructors import read_constructor_contract
from jmlanim.parse.resolve.contracts import read_contract
from jmlanim.parse.resolve.conversions import opaque_ancestry
from jmlanim.parse.resolve.initialisers import static_value
from jmlanim.parse.resolve.scope import Scope
from jmlanim.parse.resolve.universe import Universe, visibility

MAX_SUPERTYPES = 200


def attach_readers(universe: Universe, classes: list[ClassDecl]) -> None:
    for decl in classes:
        decl.read_supertypes = partial(_supertypes, universe, decl)
        decl.read_members = partial(_members, universe, decl)
        decl.read_spec = partial(read_spec, universe, decl)
        for variable in decl.type_parameters:
            variable.bound = universe.builtin("Object")
    # A bound may name any class of the batch, so this comes second.
    for decl in classes:
        if decl.type_parameters:
            _bind(
                Scope.of_class(universe, decl),
                decl.type_parameters,
                universe.written[decl].syntax.type_parameters,
            )


def _bind(scope: Scope, variables: tuple[TypeVariable, ...], written: tuple[Node, ...]) -> None:
    for variable, node in zip(variables, written, strict=True):
        if node.parts:
            bound = end = scope.type(node.parts[0])
            while isinstance(end, TypeVariable) and end is not variable:
                end = end.bound
            variable.bound = bound if isinstance(end, ClassType) else variable.bound


def _supertypes(universe: Universe, decl: ClassDecl) -> tuple[ClassType, ...]:
    if decl is universe.builtin("Object").decl:
        return ()
    syntax, scope = universe.written[decl].syntax, Scope.of_class(universe, decl)

    def parent(node: Node) -> ClassType | None:
        type_ = scope.type(node)
        if not isinstance(type_, ClassType) or type_.decl in universe.reading:
            scope.report(
                "warning", "bad-supertype", f"`{decl.name}` cannot inherit from `{type_}`", node.span
            )
            return None
        # Read now, while a cycle back to this class would show.
        if len(type_.decl.lineage) > MAX_SUPERTYPES:
            raise InputError("too-deep", f"a class may have {MAX_SUPERTYPES} supertypes", node.span)
        return type_

    universe.reading.add(decl)
    try:
        superclass = parent(syntax.superclass) if syntax.superclass else None
        interfaces = tuple(filter(None, map(parent, syntax.interfaces)))
    finally:
        universe.reading.discard(decl)
    if decl.kind == "enum":
        superclass = universe.builtin("Enum", ClassType(decl))
    return (superclass or universe.builtin("Record" if decl.kind == "record" else "Object"), *interfaces)


def _members(universe: Universe, decl: ClassDecl) -> Members:
    syntax, scope = universe.written[decl].syntax, Scope.of_class(universe, decl)
    components = [
        replace(each, modifiers=each.modifiers | {"private", "final"}) for each in syntax.components
    ]
    fields = [_field(scope, decl, each) for each in (*components, *syntax.body.fields)]
    outer_field = _outer_field(decl, syntax.modifiers)
    written = [*syntax.body.methods, *implicit.methods(syntax, decl)]
    methods = [_method(scope, decl, each) for each in written]
    return Members(
        (*fields, *filter(None, [outer_field])),
        tuple(each for each in methods if not each.constructor),
        tuple(each for each in methods if each.constructor),
        outer_field,
    )


def _outer_field(decl: ClassDecl, modifiers: frozenset[str]) -> Field | None:
    outer = decl.enclosing
    if outer is None or decl.kind != "class" or "static" in modifiers or outer.kind == "interface":
        return None
    type_ = ClassType(outer, outer.type_parameters)
    return Field(decl, f"{outer.name}.this", type_, decl.span, visibility="private", final=True)


def _field(scope: Scope, decl: ClassDecl, syntax: VariableSyntax) -> Field:
    modifiers, type_ = syntax.modifiers, scope.type(syntax.type)
    kind: Any = next((word for word in ("ghost", "model") if word in modifiers), "java")
    constant = decl.kind == "interface" and kind == "java"
    field = Field(
        decl,
        syntax.name,
        type_,
        syntax.span,
        kind,
        visibility(modifiers, "public" if decl.kind == "interface" else "package"),
        static=constant or "static" in modifiers,
        final=constant or "final" in modifiers,
        nullable=scope.nullable(type_, modifiers),
    )
    field.read_initial = partial(static_value, scope.universe, field)
    scope.universe.field_syntax[field] = syntax
    return field


def _method(scope: Scope, decl: ClassDecl, syntax: MethodSyntax) -> Method:
    universe, modifiers, in_interface = scope.universe, syntax.modifiers, decl.kind == "interface"
    variables = tuple(TypeVariable(each.text, universe.builtin("Object")) for each in syntax.type_parameters)
    scope = replace(scope, type_variables=variables, modifiers=modifiers)
    _bind(scope, variables, syntax.type_parameters)
    returns = scope.type(syntax.returns) if syntax.returns else Primitive.VOID
    concrete = syntax.read_body is not None or not modifiers.isdisjoint(("default", "static"))
    method = Method(
        decl,
        syntax.name,
        tuple(_parameter(scope, each) for each in syntax.parameters),
        returns,
        syntax.span,
        visibility(modifiers, "public" if in_interface else "package"),
        constructor=syntax.returns is None,
        static="static" in modifiers,
        abstract="abstract" in modifiers or (in_interface and not concrete),
        model="model" in modifiers,
        helper="helper" in modifiers,
        varargs=syntax.varargs,
        nullable=scope.nullable(returns, modifiers),
        type_parameters=variables,
        throws=tuple(filter(None, (_thrown(scope, each) for each in syntax.throws))),
    )
    method.overrides = _overridden(method)
    inherited = any(each.pure and each not in universe.found_pure for each in method.overrides)
    by_class = not PURITY.isdisjoint(universe.written[decl].syntax.modifiers)
    method.pure = (
        inherited
        or by_class
        or not PURITY.isdisjoint(modifiers)
        or (method.model and returns is not Primitive.VOID)
    )
    method.read_contract = partial(
        read_constructor_contract if method.constructor else read_contract, universe, method
    )
    universe.method_syntax[method] = syntax
    return method


def _parameter(scope: Scope, syntax: VariableSyntax) -> Variable:
    type_ = scope.type(syntax.type)
    return Variable(syntax.name, type_, scope.nullable(type_, syntax.modifiers), syntax.span)


def _thrown(scope: Scope, node: Node) -> ClassDecl | None:
    try:
        return scope.exception(node)
    except InputError as error:
        scope.universe.report(replace(error.diagnostic, severity="warning"))
        return None


def _overridden(method: Method) -> tuple[Method, ...]:
    if method.constructor or method.static:
        return ()
    decl, own = method.owner, [_signature_type(each.type) for each in method.parameters]
    similar = [
        other
        for ancestor in decl.lineage[:-1]
        if ancestor.origin != "opaque"
        for other in ancestor.members.methods
        if other.name == method.name and not other.static and other.visibility != "private"
    ]
    arguments = type_arguments(ClassType(decl, decl.type_parameters)) if similar else {}

    def matches(other: Method, view: dict[TypeVariable, Type]) -> bool:
        return own == [_signature_type(substituted(each.type, view)) for each in other.parameters]

    return tuple(other for other in similar if matches(other, arguments) or matches(other, {}))


def _signature_type(type_: Type) -> Type | str:
    """The package of a class without source may be a guess, so only its name counts."""
    return str(erased(type_)) if opaque_ancestry(type_) else erased(type_)
