"""Values that a statement makes without a call: open values, arbitrary objects and arrays."""

from __future__ import annotations

from collections.abc import Sequence

from jmlanim.animation.draft import Draft, Opened
from jmlanim.animation.encoding import properties, typing
from jmlanim.animation.encoding.demands import Origin
from jmlanim.animation.encoding.heap import Heap, Rules
from jmlanim.animation.encoding.reach import Reached
from jmlanim.animation.encoding.slots import CLASS, LENGTH, element_slot
from jmlanim.animation.encoding.universe import enum_decl
from jmlanim.animation.encoding.values import Seq, Unsupported, listed
from jmlanim.model.expressions import AnyObject, Expr, Name, Open, Variable
from jmlanim.model.source import Diagnostic, Span
from jmlanim.model.types import ArrayType, ClassType, SeqType, Type, erased, is_reference, is_subtype, unboxed
from jmlanim.solver import Fact, Term

MAX_ROWS = 1000


def open_value(draft: Draft, node: Open | AnyObject) -> Term:
    terms, heap, type_ = draft.terms, draft.state.heap, node.type
    name = node.name if isinstance(node, Open) else "any"
    nullable = isinstance(node, Open) and node.nullable and is_reference(type_)
    variable = Variable(name, type_, True, node.span)
    existing = tuple(draft.state.reach.objects) if is_reference(type_) else ()
    if isinstance(type_, SeqType):
        raise Unsupported("an open sequence", node.span)
    if primitive := unboxed(type_):
        value = heap.constants.box(typing.arbitrary(heap, name, primitive), primitive)
    elif not is_reference(type_) or enum_decl(type_):
        value = typing.arbitrary(heap, name, type_)
    elif (
        isinstance(node, Open)
        and not is_container(type_)
        and (choices := _candidates(draft, existing, type_))
    ):
        value = _one_of(draft, node, choices)
    else:
        value = _arbitrary_object(draft, Name(variable, type=type_), nullable)
    if nullable:
        value = terms.ite(
            terms.variable(f"{name} is null", terms.true.sort, level=heap.level), terms.integer(0), value
        )
    draft.opened.append(Opened(node, value, draft.state.heap, existing))
    if isinstance(node, Open):
        draft.bind(variable, value, opened=True)
    return value


def is_container(type_: Type) -> bool:
    """A string, an array or a collection."""
    type_ = erased(type_)
    return not isinstance(type_, ClassType) or (
        type_.decl.origin == "library" and any(type_.decl.instance_fields())
    )


def new_array(draft: Draft, type_: ArrayType, contents: Seq) -> Term:
    terms, slot = draft.terms, element_slot(type_.element)
    heap = Heap(
        draft.engine.universe,
        draft.state.heap,
        written=lambda cell, arguments: contents.at(arguments[1]) if cell == slot else None,
    )
    array = heap.reference(1)
    draft.move_to(heap)
    code = terms.integer(heap.universe.code(type_))
    draft.build(terms.eq(heap.read(CLASS, array), code), terms.eq(heap.read(LENGTH, array), contents.length))
    return array


def blank_array(draft: Draft, type_: ArrayType, lengths: Sequence[Term], span: Span) -> Term:
    """`new T[n][m]`."""
    terms, default = draft.terms, draft.state.heap.constants.default(type_.element)
    draft.add(
        Fact(terms.within(each, 0, None), Origin("implicit", "a length is not negative", draft.step, span))
        for each in lengths
    )
    if len(lengths) == 1:
        return new_array(draft, type_, Seq(lengths[0], lambda _: default))
    rows = 1
    for length in map(draft.state.store.simplify, lengths[:-1]):
        if not length.is_constant or (rows := rows * max(int(length.value), 1)) > MAX_ROWS:
            raise Unsupported(
                f"an array of arrays with an open number of rows, or with over {MAX_ROWS},", span
            )
    assert isinstance(type_.element, ArrayType)
    count = int(draft.state.store.simplify(lengths[0]).value)
    items = [blank_array(draft, type_.element, lengths[1:], span) for _ in range(count)]
    return new_array(draft, type_, listed(terms, items, default))


def _candidates(draft: Draft, existing: Sequence[Reached], type_: Type) -> list[tuple[Term, Term]]:
    state, found = draft.state, []
    for each in existing:
        types = state.knowledge.dynamic_types(state.heap, each.reference, each.path.type)
        if fitting := [one for one in types if is_subtype(one, type_)]:
            typed = (
                draft.terms.true
                if fitting == types
                else typing.has_class(state.heap, each.reference, fitting)
            )
            found.append((draft.terms.and_(each.guard, typed), each.reference))
    return found


def _one_of(draft: Draft, node: Open, choices: list[tuple[Term, Term]]) -> Term:
    terms = draft.terms
    only = len(choices) == 1
    value = choices[0][1] if only else typing.arbitrary(draft.state.heap, node.name, node.type, nullable=True)
    among = terms.or_(*(terms.and_(guard, terms.eq(value, each)) for guard, each in choices))
    draft.add(
        [Fact(among, Origin("implicit", f"`?{node.name}` is an object that exists", draft.step, node.span))]
    )
    if not draft.state.reach.complete:
        message = f"`?{node.name}` ranges over the objects found within max-length and max-objects"
        draft.notes.append(Diagnostic("note", "bounded", message, node.span))
    return value


def _arbitrary_object(draft: Draft, path: Expr, nullable: bool) -> Term:
    universe, type_ = draft.engine.universe, path.type
    heap = Heap(universe, draft.state.heap, rules=Rules(isolated=True))
    reference = heap.reference(1)
    draft.move_to(heap)
    if isinstance(bare := erased(type_), ClassType):
        draft.use(bare.decl)
        draft.rely_on(bare.decl)
    classes = [bare] if is_container(type_) else [t for t in universe.subtypes(type_) if not unboxed(t)]
    draft.build(
        typing.has_class(heap, reference, classes), typing.well_typed(heap, reference, type_, nullable)
    )
    state, terms = draft.state, draft.terms
    encoder = state.encoder()
    for each in state.knowledge.reach(heap, [Reached(reference, path, terms.true)]).objects:
        new = Reached(each.reference, each.path, terms.and_(each.guard, heap.is_new(each.reference)))
        for imposed in (True, False):
            draft.demand(properties.of_object(encoder, new, heap, draft.step, imposed))
    return reference
