"""Which objects a set of references leads to."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from jmlanim.animation.encoding import typing
from jmlanim.animation.encoding.heap import Heap
from jmlanim.animation.encoding.slots import CLASS, LENGTH, element_slot
from jmlanim.animation.encoding.universe import Universe, held_type, is_immutable
from jmlanim.animation.encoding.values import Seq
from jmlanim.model.classes import ClassDecl
from jmlanim.model.expressions import Cast, Constant, Expr, FieldAccess, Index
from jmlanim.model.options import Options
from jmlanim.model.types import (
    ArrayType,
    ClassType,
    Primitive,
    Type,
    erased,
    is_reference,
    is_subtype,
    substituted,
    type_arguments,
)
from jmlanim.records import record
from jmlanim.solver import Term

# Past these, the search stops and says that it is incomplete.
MAX_UNKNOWN_OBJECTS = 64
MAX_KNOWN_LENGTH = 1000
MAX_CLASSES = 16


@record
class Reached:
    """Where `guard` holds, `path` leads to the object `reference`."""

    reference: Term
    path: Expr
    guard: Term


@dataclass
class Reach:
    objects: list[Reached] = field(default_factory=list)
    # Where the search stopped: the static types that it did not follow, and their youngest reference.
    loose_types: list[Type] = field(default_factory=list)
    loose_top: int = 0

    @property
    def complete(self) -> bool:
        return not self.loose_types


@record
class Knowledge:
    """What a state knows, as far as that keeps its terms small."""

    options: Options
    simplify: Callable[[Term], Term] = lambda term: term

    def dynamic_types(self, heap: Heap, reference: Term, static: Type) -> list[Type]:
        if reference in heap.constants.texts:
            return [heap.universe.string]
        if box := heap.constants.boxed_by(reference):
            return [box]
        candidates = heap.universe.subtypes(static)
        if len(candidates) > 1 and (reference.low or 0) > 0:
            code = self.simplify(heap.read(CLASS, reference))
            if code.is_constant and (known := heap.universe.type_of(int(code.value))) in candidates:
                assert known is not None
                return [known]
        return candidates

    def reach(self, heap: Heap, roots: Iterable[Reached]) -> Reach:
        return _Search(self, heap).run(roots, persist=True)

    def all_reached(self, heap: Heap, roots: Iterable[Reached]) -> list[Reached] | None:
        """None as soon as it is clear that the objects cannot all be listed."""
        found = _Search(self, heap).run(roots, persist=False)
        return found.objects if found.complete else None


def static_roots(heap: Heap, classes: Iterable[ClassDecl]) -> list[Reached]:
    """The objects that these classes' static fields hold."""
    return [
        Reached(value, FieldAccess(None, each, type=each.type), heap.terms.true)
        for decl in classes
        if decl.origin == "source"
        for each in decl.members.fields
        if each.static and each.kind != "model" and not is_immutable(each.type)
        if isinstance(value := heap.field(each, None), Term)
    ]


def type_closure(universe: Universe, types: Iterable[Type]) -> list[Type]:
    """Every dynamic type that references of these static types can lead to."""
    seen: dict[Type, None] = {}
    pending = list(types)
    while pending:
        for type_ in list(universe.subtypes(pending.pop())):
            if type_ not in seen:
                seen[type_] = None
                held = [held_type(each.type) for each in universe.reference_fields([type_])]
                pending += filter(is_reference, [type_.element] if isinstance(type_, ArrayType) else held)
    return list(seen)


class _Search:
    def __init__(self, knowledge: Knowledge, heap: Heap) -> None:
        self.knowledge, self.heap, self.terms = knowledge, heap, heap.terms
        self.found = Reach()

    def run(self, roots: Iterable[Reached], persist: bool) -> Reach:
        terms, simplify = self.terms, self.knowledge.simplify
        pending = deque((root, 0) for root in roots)
        seen: set[tuple[Term, Term]] = set()
        unknown = 0
        while pending and (persist or self.found.complete):
            item, depth = pending.popleft()
            reference = simplify(item.reference)
            guard = simplify(terms.and_(item.guard, typing.is_present(self.heap, reference)))
            if guard is terms.false or {(reference, guard), (reference, terms.true)} & seen:
                continue
            seen.add((reference, guard))
            unknown += not reference.is_constant and depth > 0
            if depth > self.knowledge.options.max_objects or (unknown > MAX_UNKNOWN_OBJECTS and depth):
                self._give_up(item.path.type, reference)
                continue
            item = Reached(reference, item.path, guard)
            self.found.objects.append(item)
            if not is_immutable(item.path.type):
                # Depth counts unknown objects in a row, since only those can go on for ever.
                below = 0 if reference.is_constant else depth
                pending += (
                    (child, below + (not simplify(child.reference).is_constant))
                    for child in self._children(item)
                )
        return self.found

    def _give_up(self, type_: Type, reference: Term) -> None:
        self.found.loose_types.append(type_)
        self.found.loose_top = max(self.found.loose_top, reference.high or 0, self.heap.linked_top)

    def _children(self, item: Reached) -> Iterator[Reached]:
        heap, terms, static = self.heap, self.terms, item.path.type
        types = self.knowledge.dynamic_types(heap, item.reference, static)
        path = item.path
        if len(types) == 1 and types[0] != erased(static) and not isinstance(static, ArrayType):
            path = path if _is_library(types[0]) else Cast(path, type=types[0])
        if isinstance(path.type, ArrayType):
            slot = element_slot(path.type.element)
            cells = Seq(heap.read(LENGTH, item.reference), lambda i: heap.read(slot, item.reference, i))
            yield from self._items(cells, path, path.type.element, item.guard)
            return
        fields = heap.universe.reference_fields(types)
        if len({each.owner for each in fields}) > MAX_CLASSES or any(isinstance(t, ArrayType) for t in types):
            self._give_up(static, heap.terms.integer(heap.top))
            return
        arguments = type_arguments(static)
        for each in fields:
            owner, guard, target = ClassType(each.owner), item.guard, path
            if not is_subtype(path.type, owner):
                guard = terms.and_(guard, typing.instance_of(heap, item.reference, owner))
                target = Cast(path, type=owner)
            access = FieldAccess(target, each, type=substituted(each.type, arguments))
            value = heap.field(each, item.reference)
            if isinstance(value, Seq):
                yield from self._items(value, access, held_type(access.type), guard)
            elif not is_immutable(access.type):
                yield Reached(value, access, guard)

    def _items(self, cells: Seq, path: Expr, element: Type, guard: Term) -> Iterator[Reached]:
        if is_immutable(element):
            return
        terms = self.terms
        length = self.knowledge.simplify(cells.length)
        limit = MAX_KNOWN_LENGTH if length.is_constant else self.knowledge.options.max_length
        if length.high is None or length.high > limit:
            self._give_up(element, cells.at(terms.integer(limit)))
        for index in range(limit if length.high is None else min(limit, length.high)):
            position = terms.integer(index)
            access = Index(path, Constant(index, type=Primitive.INT), type=element)
            yield Reached(cells.at(position), access, terms.and_(guard, terms.lt(position, length)))


def _is_library(type_: Type) -> bool:
    return isinstance(type_, ClassType) and type_.decl.origin == "library"
