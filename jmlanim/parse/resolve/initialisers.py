"""The values that fields start with, where the source makes them plain."""

from __future__ import annotations

import re
from contextlib import suppress

from jmlanim.model.classes import Field
from jmlanim.model.expressions import Constant, EnumConstant, Expr, NewArray, walk
from jmlanim.model.source import InputError, Span
from jmlanim.model.types import Primitive, Type, is_floating, is_integral, is_reference
from jmlanim.parse.jml.statements import StatementParser
from jmlanim.parse.resolve import build
from jmlanim.parse.resolve.conversions import typed
from jmlanim.parse.resolve.scope import Scope
from jmlanim.parse.resolve.universe import Universe


def default_value(type_: Type, span: Span) -> Expr | None:
    if is_reference(type_):
        return build.null(span)
    if type_ is Primitive.BOOLEAN:
        return build.truth(False, span)
    if is_integral(type_) or is_floating(type_):
        return Constant(0 if is_integral(type_) else 0.0, type=type_, span=span)
    return None


def initial_value(universe: Universe, field: Field) -> Expr | None:
    """A field's initialiser, if it consists of constants, enum constants and arrays."""
    if field not in universe.constants:
        universe.constants[field] = None  # also the answer for an initialiser that depends on itself
        syntax = universe.field_syntax.get(field)
        if syntax and syntax.initialiser:
            scope = Scope.of_class(universe, field.owner, static=field.static).as_code()
            with suppress(InputError):
                parser = StatementParser.over(syntax.initialiser)
                value = typed(scope, parser.finish(parser.initial_value()), field.type)
                if all(isinstance(part, Constant | EnumConstant | NewArray) for part in walk(value)):
                    universe.constants[field] = value
    return universe.constants[field]


def static_value(universe: Universe, field: Field) -> Expr | None:
    """Its value after the class's initialisation, if nothing that runs then can have changed it."""
    syntax = universe.field_syntax[field]
    if not field.static or field.kind == "model":
        return None
    value = initial_value(universe, field)
    if field.final and not isinstance(value, NewArray):
        return value
    if syntax.initialiser is None and (field.nullable or not is_reference(field.type)):
        value = default_value(field.type, field.span) if field.owner.origin == "source" else None
    return None if _may_change(universe, field) else value


def _may_change(universe: Universe, field: Field) -> bool:
    """Judged from the text of the static initialisers: do they assign it, or run code of its class?"""
    owner = field.owner
    body = universe.written[owner].syntax.body
    own = "|".join(re.escape(name) for name in {owner.name, *(method.name for method in body.methods)})
    runs_own_code = re.compile(rf"\b(?:{own})\s*\(")
    if any(field.name in block.text or runs_own_code.search(block.text) for block in body.static_blocks):
        return True
    code = [each.initialiser.text for each in body.fields if "static" in each.modifiers and each.initialiser]
    changed = any(runs_own_code.search(text) or assigns(text, field.name) for text in code)
    return not field.final and (changed or bool(owner.enum_constants))


def assigns(code: str, name: str) -> bool:
    word = re.escape(name)
    stepped = rf"(?:\+\+|--)[\s(]*(?:\w+\s*\.\s*)?{word}\b|\b{word}[\s)]*(?:\+\+|--)"
    return bool(re.search(rf"{stepped}|\b{word}[\s)]*(?:[-+*/%&|^]|<<|>>>?)?=(?!=)", code))
