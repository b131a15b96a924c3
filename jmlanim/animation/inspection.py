"""A state as an outline that unfolds, and what the last step did to each value in it."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Literal

from jmlanim.animation import memory
from jmlanim.animation.describing import UNDECIDED, Describer, Description
from jmlanim.animation.encoding.universe import is_immutable
from jmlanim.animation.encoding.values import Seq, Unsupported
from jmlanim.animation.memory import Holder
from jmlanim.animation.parts import Part, as_dynamic, cells_of, element_of, fields_of, length_of
from jmlanim.animation.state import State
from jmlanim.model.classes import ClassDecl
from jmlanim.model.expressions import FieldAccess, Index, Length
from jmlanim.model.printing import spelled
from jmlanim.model.source import NOWHERE, Span
from jmlanim.model.types import ClassType, Primitive, erased, is_reference
from jmlanim.records import entity, record
from jmlanim.solver import Range, Term, Yes

MAX_UNFOLDED = 100
MAX_COMPARED = 16

Change = Literal["", "new", "changed", "narrowed"]


@entity
class Entry:
    """A line of the outline. Except for a class, `key` is an expression that a script can use."""

    key: str
    label: str
    kind: Literal["class", "object", "value"]
    depth: int = 0
    type: str = ""
    part: Part | None = None
    decl: ClassDecl | None = None  # whose methods can be called on it
    span: Span = NOWHERE
    unfolded: bool | None = None  # None if there is nothing inside
    opened: bool = False  # written as `?name`


@record
class Reading:
    description: Description
    change: Change = ""
    was: str = ""


class Inspector:
    """Remembers its answers, so that work that was cancelled is taken up where it stopped."""

    def __init__(self, state: State) -> None:
        self.state = state
        self._describer = Describer(state)
        self._descriptions: dict[str, Description] = {}
        self._insides: dict[str, list[Part]] = {}

    def memory(self, toggled: Collection[str] = ()) -> list[Entry]:
        """Objects by class. They start unfolded and values folded; `toggled` keys are the other way."""
        found = []
        classes = [*(each.type.decl for each in self._holders), *self.state.engine.program.requested]
        for decl in dict.fromkeys(classes):
            key = f"class {decl.qualified_name}"
            found.append(Entry(key, decl.nested_name, "class", type=decl.kind, decl=decl, span=decl.span))
            for holder in (each for each in self._holders if each.type.decl is decl):
                found += self._holder(holder, toggled)
        return found

    def variables(self, toggled: Collection[str] = ()) -> list[Entry]:
        """The script's names, newest first."""
        return [
            entry
            for binding, part in sorted(memory.variables(self.state), key=lambda pair: -pair[0].step)
            for entry in self._value(part, 0, toggled, binding.opened)
        ]

    def reading(self, entry: Entry, before: Inspector | None) -> Reading:
        """An entry's value, and how that differs from what it was a step earlier."""
        assert entry.part is not None
        now = self._description(entry.key, entry.part)
        if before is None:
            return Reading(now)
        if (earlier := before._counterpart(entry.key, entry.part)) is None:
            return Reading(now, "new")
        was = before._description(entry.key, earlier)
        if self._differs(entry.part, earlier, before):
            return Reading(now, "changed", was.text)
        certain = not any(each.text == UNDECIDED.text or "~" in each.text for each in (now, was))
        if certain and now.text != was.text and not was.fixed:
            return Reading(now, "narrowed", was.text)
        return Reading(now)

    @cached_property
    def _holders(self) -> list[Holder]:
        return memory.holders(self.state)

    @cached_property
    def _outermost(self) -> dict[str, Part]:
        fields = (part for holder in self._holders for part in holder.fields)
        return {spelled(each.path): each for each in (*fields, *(p for _, p in memory.variables(self.state)))}

    def _holder(self, holder: Holder, toggled: Collection[str]) -> Iterator[Entry]:
        unfolded = holder.path is None or holder.name not in toggled
        if holder.path:
            label, decl = " = ".join([holder.name, *holder.aliases]), holder.type.decl
            shown = unfolded if holder.fields else None
            yield Entry(holder.name, label, "object", 1, decl=decl, span=decl.span, unfolded=shown)
        for field in holder.fields if unfolded else ():
            yield from self._value(field, 2 if holder.path else 1, toggled)

    def _value(
        self, part: Part, depth: int, toggled: Collection[str], opened: bool = False
    ) -> Iterator[Entry]:
        key, type_ = spelled(part.path), erased(part.type)
        compound = isinstance(part.value, Seq) or (is_reference(type_) and not is_immutable(type_))
        decl = type_.decl if isinstance(type_, ClassType) and type_.decl.origin != "opaque" else None
        span = part.path.field.span if isinstance(part.path, FieldAccess) else NOWHERE
        unfolded = key in toggled if compound else None
        yield Entry(key, _label(part), "value", depth, str(part.type), part, decl, span, unfolded, opened)
        for each in self._inside(part) if unfolded else ():
            yield from self._value(each, depth + 1, toggled)

    def _inside(self, part: Part) -> list[Part]:
        if (key := spelled(part.path)) not in self._insides:
            self._insides[key] = list(self._unfold(part))
        return self._insides[key]

    def _unfold(self, part: Part) -> Iterator[Part]:
        """Each piece is read in the instances in which it is there."""
        state, heap, terms = self.state, self.state.heap, self.state.engine.terms
        there = part.promise or terms.true
        if isinstance(part.value, Term):
            there = terms.and_(there, terms.not_(terms.eq(part.value, terms.integer(0))))
            if not isinstance(state.engine.solver.solve(state.store, there), Yes):
                return
            if len(types := state.knowledge.dynamic_types(heap, part.value, part.type)) == 1:
                part = as_dynamic(part, types[0])
        part = replace(part, promise=there)
        if cells := cells_of(part, heap):
            yield length_of(part, cells)
            for index in range(self._listed(cells.length, there)):
                inside = terms.and_(there, terms.within(cells.length, index + 1, None))
                yield replace(element_of(part, cells, index, heap), promise=inside)
        else:
            for each in fields_of(part, heap, state.encoder(), derived=True):
                yield replace(each, promise=terms.and_(there, each.promise or there))

    def _listed(self, length: Term, there: Term) -> int:
        """How many elements to show: all that are certain, and a few that may be there."""
        engine = self.state.engine
        found = engine.solver.range(self.state.store.assume(there), length)
        if not isinstance(found, Range):
            return 0
        least, most = found.intervals[0][0], found.intervals[-1][1]
        wanted = min(max(int(least or 0), engine.options.max_length), MAX_UNFOLDED)
        return wanted if most is None else min(wanted, int(most))

    def _description(self, key: str, part: Part) -> Description:
        if key not in self._descriptions:
            try:
                self._descriptions[key] = self._describer.describe(part)
            except Unsupported:
                self._descriptions[key] = UNDECIDED
        return self._descriptions[key]

    def _counterpart(self, key: str, later: Part) -> Part | None:
        """What the same expression means in this state."""
        if key in self._outermost or not isinstance(later.path, FieldAccess | Index | Length):
            return self._outermost.get(key)
        target = later.path.target
        owner = target and self._counterpart(spelled(target), replace(later, path=target))
        inside = self._inside(owner) if owner and not isinstance(owner.type, Primitive) else ()
        return next((each for each in inside if spelled(each.path) == key), None)

    def _differs(self, part: Part, earlier: Part, before: Inspector, depth: int = 0) -> bool:
        """Whether in some instance it, or something that its description lists, is not what it was."""
        engine, store = self.state.engine, self.state.store
        terms = engine.terms
        if part.type != earlier.type:
            return True
        if isinstance(part.value, Term) and isinstance(earlier.value, Term):
            promises = (each.promise or terms.true for each in (part, earlier))
            other = store.simplify(terms.and_(terms.not_(terms.eq(part.value, earlier.value)), *promises))
            if other is not terms.false and isinstance(engine.solver.solve(store, other), Yes):
                return True
        if self.state.heap is before.state.heap or depth > 2 or not _is_listed(part):
            return False
        pairs = list(zip(self._inside(part), before._inside(earlier), strict=False))[:MAX_COMPARED]
        return any(self._differs(new, old, before, depth + 1) for new, old in pairs)


def _is_listed(part: Part) -> bool:
    """Whether its description shows its contents, as that of an array or a collection does."""
    type_ = erased(part.type)
    if isinstance(type_, Primitive) or (is_reference(type_) and is_immutable(type_)):
        return False
    return not isinstance(type_, ClassType) or type_.decl.origin == "library"


def _label(part: Part) -> str:
    if isinstance(part.path, Index):
        return f"[{spelled(part.path.index)}]"
    return "length" if isinstance(part.path, Length) else part.label
