"""The locations that a frame lists."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from jmlanim.model.classes import ClassDecl
from jmlanim.model.contracts import AllFields, Each, Elements, Everything, FieldLocation, Location
from jmlanim.model.expressions import (
    Call,
    Constant,
    EnumConstant,
    Expr,
    FieldAccess,
    Index,
    Length,
    Name,
    This,
    Variable,
)
from jmlanim.model.source import InputError
from jmlanim.model.types import ArrayType, ClassType, Primitive, SeqType, erased, is_reference
from jmlanim.parse.jml.syntax import Node
from jmlanim.parse.resolve import build, limits, names
from jmlanim.parse.resolve.conversions import integral, mismatch, predicate
from jmlanim.parse.resolve.scope import Scope

_NOTHING = ("\\nothing", "\\strictly_nothing", "\\less_than_nothing", "\\empty")
_UNIONS = ("\\set_union", "\\locset", "\\singleton", "\\storeref")
_Loop = tuple[Variable, Expr, Expr]


def content(holder: Expr) -> list[FieldAccess]:
    """The ghost sequences in which the library keeps what a collection or a builder holds."""
    type_ = erased(holder.type)
    fields = type_.decl.instance_fields() if isinstance(type_, ClassType) else ()
    stored = (each for each in fields if each.owner.origin == "library" and each.kind == "ghost")
    return [names.access(holder, each, holder.span) for each in stored if isinstance(each.type, SeqType)]


def changeable_content(holder: Expr) -> list[Location]:
    return [FieldLocation(holder, each.field) for each in content(holder) if not each.field.final]


def locations(scope: Scope, node: Node) -> list[Location]:
    scope = replace(scope, at_entry=True)
    if node.kind == "parentheses":
        return locations(scope, node.parts[0])
    if node.kind == "builtin":
        return _builtin(scope, node)
    if node.kind == "conditional":
        condition, then, otherwise = node.parts
        test = predicate(scope, condition)
        return _where(test, locations(scope, then)) + _where(
            build.negation(test, test.span), locations(scope, otherwise)
        )
    if node.kind == "union":
        return _union(scope, node)
    if node.kind == "informal":
        scope.report(
            "note", "informal-predicate", "an informal frame is taken to allow everything", node.span
        )
        return [Everything()]
    loops: list[_Loop] = []
    return looped(_innermost(scope, node, loops), loops)


def looped(found: list[Location], loops: Sequence[_Loop]) -> list[Location]:
    for variable, low, high in reversed(loops):
        found = [Each(variable, low, high, location) for location in found]
    return found


def _where(condition: Expr, found: list[Location]) -> list[Location]:
    """A loop that runs once if the condition holds."""
    span = condition.span
    never, once = build.integer(0, span), build.integer(1, span)
    count = build.choice(condition, once, never, Primitive.INT, span)
    return looped(found, [(Variable("once", Primitive.INT, span=span), once, count)])


def _union(scope: Scope, node: Node) -> list[Location]:
    """KeY's `\\infinite_union int i; range; locations`."""
    range_node, body, declared, *more = node.parts
    if declared.kind == "variable" and not (more or range_node.absent):
        index = Variable(declared.text, scope.type(declared.parts[0]), span=declared.span)
        scope = scope.declaring(index)
        range_ = predicate(scope, range_node)
        (binder,) = limits.binders("sum", [index], range_, range_)
        if binder.lowers and binder.uppers:
            return looped(
                _where(range_, locations(scope, body)), [(index, binder.lowers[0], binder.uppers[0])]
            )
    raise InputError(
        "unsupported", "a union is supported only over one integer between two limits", node.span
    )


def _builtin(scope: Scope, node: Node) -> list[Location]:
    word, parts = node.text, node.parts
    if word in _NOTHING:
        return []
    if word in ("\\everything", "\\not_specified", "\\allLocs"):
        return [Everything()]
    if word in _UNIONS or (word == "\\old" and len(parts) == 1):
        return [location for part in parts for location in locations(scope, part)]
    if word in ("\\all_fields", "\\fields_of") and len(parts) == 1:
        return locations(scope, Node("select", node.span, "*", *parts))
    if word == "\\array_range" and len(parts) == 3:
        return locations(scope, Node("slice", node.span, "", *parts))
    raise InputError("unsupported", f"`{word}` is not supported in a frame", node.span)


def _innermost(scope: Scope, node: Node, loops: list[_Loop]) -> list[Location]:
    if node.kind == "slice":
        array = _path(scope, node.parts[0], loops)
        if not isinstance(array.type, ArrayType):
            return _whole(array)
        return [Elements(array, *_ends(scope, node))]
    if node.kind == "select" and node.text == "*":
        sliced = _has_slice(node)
        owner = _path(scope, node.parts[0], loops) if sliced else names.receiver(scope, node.parts[0])
        if isinstance(owner, ClassDecl):
            return [
                FieldLocation(None, each) for each in owner.members.fields if each.static and not each.final
            ]
        if not is_reference(owner.type):
            raise mismatch(owner, "an object")
        return [Elements(owner, None, None) if isinstance(owner.type, ArrayType) else AllFields(owner)]
    return _denoted(scope, _path(scope, node, loops))


def _whole(holder: Expr) -> list[Location]:
    """`c[*]` on a collection, or an element of a sequence: all of it may change."""
    if isinstance(holder, FieldAccess) and isinstance(holder.type, SeqType):
        return [FieldLocation(holder.target, holder.field)]
    if found := changeable_content(holder):
        return found
    raise mismatch(holder, "an array")


def _denoted(scope: Scope, place: Expr) -> list[Location]:
    inside = changeable_content(place)
    match place:
        case FieldAccess(target, field):
            return [FieldLocation(target, field), *inside] if not field.final else inside
        case Index(target, index):
            return (
                [Elements(target, index, index), *inside]
                if isinstance(target.type, ArrayType)
                else _whole(target)
            )
        case This():
            message = "`this` is not a location, and is read as `this.*`"
            scope.report("warning", "not-a-location", message, place.span, "write `this.*`")
            return [AllFields(place)]
        case Call(receiver, method) if receiver and method.model and method.owner.origin == "library":
            return changeable_content(receiver)
        case Name() | Call() if inside:
            return inside
        case Name() | Constant() | EnumConstant() | Length():
            what = place.span.text
            remedy = f"write `{what}[*]` for its elements" if isinstance(place.type, ArrayType) else ""
            remedy = f"write `{what}.*` for its fields" if isinstance(place.type, ClassType) else remedy
            message = f"no caller can see `{what}` change, so this entry allows nothing"
            scope.report("warning", "not-a-location", message, place.span, remedy)
            return []
    remedy = "list fields and array elements, separated by commas"
    raise InputError("not-a-location", "this is not a field or an array element", place.span, remedy)


def _has_slice(node: Node) -> bool:
    return node.kind == "slice" or (node.kind in ("select", "index") and _has_slice(node.parts[0]))


def _ends(scope: Scope, node: Node) -> tuple[Expr | None, Expr | None]:
    low, high = (None if end.absent else integral(scope, scope.tentative(end)) for end in node.parts[1:])
    return low, high


def _path(scope: Scope, node: Node, loops: list[_Loop]) -> Expr:
    """The expression with a new variable for each `[*]` on the way, whose limits go to `loops`."""
    if not _has_slice(node):
        return scope.value(node)
    target = _path(scope, node.parts[0], loops)
    if node.kind == "select":
        return scope.settled(names.field_of(scope, target, node.text, node.span))
    if not isinstance(target.type, ArrayType | SeqType):
        raise mismatch(target, "an array")
    if node.kind == "index":
        return build.element(target, integral(scope, scope.tentative(node.parts[1])), node.span)
    low, high = _ends(scope, node)
    index = Variable(f"i{len(loops) or ''}", Primitive.INT, span=node.span)
    loops.append((index, low or build.integer(0, node.span), high or build.plus(build.length(target), -1)))
    return build.element(target, build.name(index, node.span), node.span)
