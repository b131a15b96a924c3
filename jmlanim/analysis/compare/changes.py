"""The cells that one contract's outcome changes although another's frame forbids it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from jmlanim.animation.encoding.slots import element_slot, field_slot
from jmlanim.animation.encoding.transition import Transition
from jmlanim.model import expressions as ex
from jmlanim.model.classes import Field
from jmlanim.model.contracts import AllFields, Case, Each, Elements, Everything, FieldLocation, Location
from jmlanim.model.expressions import Expr, Variable
from jmlanim.model.types import ArrayType, ClassType, Primitive, erased, substituted, type_arguments
from jmlanim.solver import Sort, Term

DEEPEST = 3
MOST_CELLS = 200
Cell = ex.FieldAccess | ex.Index


@dataclass(frozen=True)
class Trespass:
    cell: Cell  # as the state before the call names it
    condition: Term


class Changes:
    """`indices` stand for any index. If it is not `complete`, cells further from the roots may change too."""

    def __init__(self, actor: Transition, judge: Transition) -> None:
        self._actor, self._judge, self._terms = actor, judge, actor.terms
        self.indices: dict[Variable, Term] = {}
        self.complete = True
        self.trespasses: list[Trespass] = []
        everything = all(Everything in map(type, case.frame.locations) for case in judge.cases)
        if actor.after.change and not everything:
            cells = [(case, cell) for case in actor.cases for cell in self._in_frame(case)]
            self.complete &= len(cells) <= MOST_CELLS
            self.trespasses = [self._trespass(*each) for each in cells[:MOST_CELLS]]

    def _in_frame(self, case: Case) -> Iterator[Cell]:
        for location in case.frame.locations:
            yield from self._at(location, case)

    def _at(self, location: Location, case: Case) -> Iterator[Cell]:
        match location:
            case FieldLocation(target, field) if field.kind == "java" and not _has_members(field):
                yield ex.FieldAccess(target, field, type=field.type)
            case FieldLocation(target, field):
                yield from self._stored([field], target, DEEPEST)
                yield from self._reached(case, [target] if target else [])
            case Elements(target) | AllFields(target):
                yield from self._below(target, DEEPEST, deeper=False)
            case Each(variable, _, _, inner):
                self.indices[variable] = self._terms.variable("index", Sort.INT)
                yield from self._at(inner, case)
            case Everything():
                yield from self._reached(case, [])

    def _reached(self, case: Case, others: Sequence[Expr]) -> Iterator[Cell]:
        method, receiver = self._actor.method, self._actor.call.receiver
        roots = [*others, *(ex.Name(each, type=each.type) for each in case.method.parameters)]
        if receiver and not method.constructor and not any(isinstance(each, ex.This) for each in others):
            roots.insert(0, receiver.path)
        statics = (each for decl in self._actor.classes for each in decl.members.fields if each.static)
        yield from self._stored(statics, None, 1)
        for root in roots:
            yield from self._below(root, 1)

    def _below(self, path: Expr, depth: int, deeper: bool = True) -> Iterator[Cell]:
        type_ = erased(path.type)
        if depth > DEEPEST:
            self.complete &= not (deeper and _has_cells(type_))
        elif isinstance(type_, ArrayType):
            self.indices[index := Variable("index", Primitive.INT)] = self._terms.variable("index", Sort.INT)
            yield (cell := ex.Index(path, ex.Name(index, type=index.type), type=type_.element))
            yield from self._below(cell, depth + 1, deeper)
        elif isinstance(type_, ClassType):
            yield from self._stored(type_.decl.instance_fields(), path, depth, deeper)

    def _stored(
        self, fields: Iterable[Field], owner: Expr | None, depth: int, deeper: bool = True
    ) -> Iterator[Cell]:
        types = type_arguments(owner.type) if owner else {}
        holder = erased(owner.type) if owner else None
        for field in fields:
            if not (holder.decl if isinstance(holder, ClassType) else field.owner).representation(field):
                cell = ex.FieldAccess(owner, field, type=substituted(field.type, types))
                yield from [] if field.final else [cell]
                yield from self._below(cell, depth + 1, deeper)

    def _trespass(self, case: Case, cell: Cell) -> Trespass:
        terms, actor, encoder = self._terms, self._actor, self._actor.encoder
        scope = actor.cases[case].scope
        scope = replace(scope, variables={**scope.variables, **self.indices})
        with encoder.apart() as conditions:
            old = encoder.value(cell, scope)
            owner: tuple[Term, ...] = (encoder.term(cell.target, scope),) if cell.target else ()
            if isinstance(cell, ex.Index):
                slot, owner = element_slot(cell.type), (*owner, encoder.term(cell.index, scope))
            else:
                slot = field_slot(cell.field)
        if actor.created is not None and owner and owner[0] is actor.created:
            return Trespass(cell, terms.false)
        changed = terms.not_(encoder.identical(old, actor.after.value(slot, *owner), actor.after))
        frame = self._judge.after.change
        allowed = frame.covers(slot, owner) if frame else terms.false
        named = terms.and_(actor.applies(case), conditions.all_known(terms), *conditions.defined)
        return Trespass(cell, terms.and_(named, changed, terms.not_(allowed)))


def _has_members(field: Field) -> bool:
    return any(each.group is field for each in field.owner.spec.groups)


def _has_cells(type_: object) -> bool:
    if isinstance(type_, ClassType):
        return any(not each.final for each in type_.decl.instance_fields())
    return isinstance(type_, ArrayType)
