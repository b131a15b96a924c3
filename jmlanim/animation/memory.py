"""A state laid out for reading: its objects by class, and its variables."""

from __future__ import annotations

from jmlanim.animation.describing import Describer, Description
from jmlanim.animation.encoding.universe import is_immutable
from jmlanim.animation.encoding.values import Unsupported
from jmlanim.animation.parts import Part, as_dynamic, fields_of
from jmlanim.animation.state import Binding, State
from jmlanim.model.expressions import Expr, FieldAccess
from jmlanim.model.printing import spelled
from jmlanim.model.types import ClassType, erased
from jmlanim.records import record


@record
class Holder:
    """An object, or with no `path` the static part of a class."""

    type: ClassType
    path: Expr | None
    aliases: tuple[str, ...]
    fields: tuple[Part, ...]

    @property
    def name(self) -> str:
        return spelled(self.path) if self.path else "static"


def holders(state: State) -> list[Holder]:
    """The objects of the user's classes, nearest first. Asks no solver."""
    encoder, found = state.encoder(), []
    for decl in state.classes:
        statics = []
        for field in (each for each in decl.members.fields if each.static):
            access = FieldAccess(None, field, type=field.type)
            if not (field.final and field.initial and is_immutable(field.type)):
                try:
                    statics.append(part_of(state, access))
                except Unsupported:
                    continue
        found += [Holder(ClassType(decl), None, (), tuple(statics))] if statics else []
    names = [(state.store.simplify(each.reference), spelled(each.path)) for each in state.named_objects]
    for each in state.reach.objects:
        types = state.knowledge.dynamic_types(state.heap, each.reference, each.path.type)
        type_ = types[0] if len(types) == 1 else erased(each.path.type)
        if isinstance(type_, ClassType) and type_.decl.origin == "source" and not is_immutable(type_):
            part = as_dynamic(Part(each.path, each.reference), type_)
            aliases = tuple(
                name for value, name in names if value is each.reference and name != spelled(each.path)
            )
            # The fields of an object that may not be there are described for the instances in which it is.
            fields = fields_of(part, state.heap, encoder, derived=True)
            guarded = (
                Part(f.path, f.value, encoder.terms.and_(each.guard, f.promise or each.guard)) for f in fields
            )
            found.append(Holder(type_, each.path, aliases, tuple(guarded)))
    return found


def part_of(state: State, expr: Expr) -> Part:
    """An expression's value, in the instances in which it is defined."""
    encoder = state.encoder()
    with encoder.apart() as conditions:
        value = encoder.value(expr, state.scope_of(expr))
    return Part(expr, value, encoder.terms.and_(conditions.all_known(encoder.terms), *conditions.defined))


def variables(state: State) -> list[tuple[Binding, Part]]:
    return [(each, Part(each.expr, each.value)) for each in state.names.bindings()]


def line(label: str, description: Description) -> str:
    return f"{label} {'=' if description.fixed else 'in'} {description}"


def holder_lines(holder: Holder, describer: Describer) -> list[str]:
    heading = f"{' = '.join([holder.name, *holder.aliases])}: {holder.type}"
    return [heading, *("  " + line(each.label, describer.describe(each)) for each in holder.fields)]


def listing(state: State) -> list[str]:
    """The whole state, as `show` prints it."""
    describer, shown = Describer(state), holders(state)
    lines = [each for holder in shown for each in holder_lines(holder, describer)]
    objects = {name for holder in shown for name in (holder.name, *holder.aliases)}
    for binding, part in variables(state):
        if binding.variable.name not in objects or binding.opened:
            lines.append(line(binding.variable.name, describer.describe(part)))
    return lines or ["nothing has been created yet"]
