"""The members that Java declares unasked, as the syntax that a user would have written for them."""

from __future__ import annotations

from jmlanim.model.classes import ClassDecl
from jmlanim.parse.jml.syntax import CaseSyntax, ClassSyntax, ClauseSyntax, MethodSyntax, Node, VariableSyntax

_PURE = frozenset(("public", "pure"))


def methods(syntax: ClassSyntax, decl: ClassDecl) -> list[MethodSyntax]:
    written = syntax.body.methods
    constructors = [each for each in written if each.returns is None]
    found = []
    if syntax.kind == "record":
        taken = {each.name for each in written if not each.parameters}
        found = [_accessor(each) for each in syntax.components if each.name not in taken]
        if not any(len(each.parameters) == len(syntax.components) for each in constructors):
            found.append(_constructor(syntax, decl, _PURE))
    elif syntax.kind == "enum":
        found = [_values(syntax), *([_value_of(syntax)] if syntax.enum_constants else [])]
    elif syntax.kind == "class" and not constructors:
        found = [_constructor(syntax, decl, frozenset())]
    return found


def _constructor(syntax: ClassSyntax, decl: ClassDecl, modifiers: frozenset[str]) -> MethodSyntax:
    modifiers = (modifiers - {"public"}) | {decl.visibility}
    method = MethodSyntax(syntax.name, syntax.span, modifiers, None, syntax.components, implicit=True)
    method.compact = syntax.kind == "record"
    method.read_body = lambda: Node("block", syntax.span)
    return method


def _returning(name: str, modifiers: frozenset[str], returns: Node, value: Node) -> MethodSyntax:
    method = MethodSyntax(name, value.span, modifiers, returns, [], implicit=True)
    method.read_body = lambda: Node("return", value.span, "", value)
    return method


def _accessor(component: VariableSyntax) -> MethodSyntax:
    value = Node("name", component.span, component.name)
    return _returning(component.name, _PURE | component.modifiers, component.type, value)


def _values(syntax: ClassSyntax) -> MethodSyntax:
    span = syntax.span
    array = Node("array_type", span, "", Node("type", span, syntax.name))
    constants = Node("elements", span, "", *(Node("name", span, each) for each in syntax.enum_constants))
    return _returning("values", _PURE | {"static"}, array, constants)


def _value_of(syntax: ClassSyntax) -> MethodSyntax:
    span, name = syntax.span, Node("name", syntax.span, "name")

    def names(constant: str) -> Node:
        return Node("call", span, "equals", name, Node("string", span, f'"{constant}"'))

    def picked(constants: tuple[str, ...]) -> Node:
        if len(constants) == 1:
            return Node("select", span, constants[0], Node("name", span, syntax.name))
        early, late = constants[: len(constants) // 2], constants[len(constants) // 2 :]
        return Node(
            "conditional",
            span,
            "",
            Node("junction", span, "||", *map(names, early)),
            picked(early),
            picked(late),
        )

    method = _returning(
        "valueOf", _PURE | {"static"}, Node("type", span, syntax.name), picked(syntax.enum_constants)
    )
    method.parameters = [
        VariableSyntax("name", span, Node("type", span, "java.lang.String"), frozenset(["non_null"]))
    ]
    known = Node("junction", span, "||", *map(names, syntax.enum_constants))
    method.cases = [
        CaseSyntax(span, clauses=[ClauseSyntax("requires", span, "`name` names a constant", (known,))])
    ]
    return method
