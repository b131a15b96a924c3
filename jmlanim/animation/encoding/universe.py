"""How objects and their classes are numbered.

A reference is an integer, and null is 0:

- Enum constants are small negative numbers.
- Below them lies the scratch region, for objects that a pure call creates inside an expression.
  Nothing can assign to those, and no field of another object can hold one.
- Each step that may allocate owns the next block of positive numbers, so age is a comparison.
  The first block holds what exists from the start, among it string literals and boxes.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from jmlanim.model.classes import ClassDecl, Field
from jmlanim.model.program import Program
from jmlanim.model.types import (
    ArrayType,
    ClassType,
    SeqType,
    Type,
    TypeVariable,
    erased,
    is_reference,
    is_subtype,
    type_arguments,
)
from jmlanim.solver import Terms

BLOCK = 2**16
MAX_REFERENCE = 2**40
MAX_CODE = 2**20
LOWEST_ENUM = -(2**20)
MAX_LENGTH = 2**31 - 1

Key = TypeVar("Key", bound=Hashable)


def held_type(type_: Type) -> Type:
    return type_.element if isinstance(type_, SeqType) else type_


def enum_decl(type_: Type) -> ClassDecl | None:
    type_ = erased(type_)
    return type_.decl if isinstance(type_, ClassType) and type_.decl.kind == "enum" else None


def is_immutable(type_: Type) -> bool:
    """Strings, boxes and enum constants: values more than objects, which no frame needs to follow."""
    type_ = erased(type_)
    if not isinstance(type_, ClassType):
        return not isinstance(type_, ArrayType)
    decl = type_.decl
    if decl.kind != "enum" and not (decl.origin == "library" and decl.final):
        return False
    return all(
        each.final and (decl.kind == "enum" or not is_reference(held_type(each.type)))
        for each in decl.instance_fields()
    )


class Universe:
    def __init__(self, program: Program, terms: Terms) -> None:
        self.program = program
        self.terms = terms
        self.object = program.type_named("java.lang.Object")
        self.string = program.type_named("java.lang.String")
        self.array_types: list[ArrayType] = []
        # For each type variable, the (type, nullable) pairs that some static type binds it to.
        self.bindings: dict[TypeVariable, dict[tuple[Type, bool], None]] = {}
        self._types: list[Type] = []
        self._codes: dict[Type, int] = {}
        self._enum_starts: dict[ClassDecl, int] = {}
        self._next_enum = 0
        self._seen_classes = 0
        self._subtypes: dict[Type, list[Type]] = {}
        self._announced: dict[tuple[Type, bool], list[tuple[TypeVariable, Type]]] = {}
        self._last_permanent = BLOCK

    def code(self, type_: Type) -> int:
        """The number of an erased type. 0 is no type: the class of what is not allocated."""
        self._notice_classes()
        return self._register(erased(type_))

    def type_of(self, code: int) -> Type | None:
        return self._types[code - 1] if 0 < code <= len(self._types) else None

    @property
    def all_types(self) -> list[Type]:
        self._notice_classes()
        return list(self._types)

    def subtypes(self, type_: Type) -> list[Type]:
        """The dynamic types of a static type. An abstract one stands for its subclasses without source."""
        type_ = erased(type_)
        self.code(type_)
        if type_ not in self._subtypes:
            self._subtypes[type_] = [each for each in self._types if is_subtype(each, type_)]
        return self._subtypes[type_]

    def grouped(self, types: Iterable[Type], key: Callable[[ClassDecl], Key]) -> dict[Key, list[Type]]:
        groups: dict[Key, list[Type]] = {}
        for type_ in types:
            decl = type_.decl if isinstance(type_, ClassType) else self.object.decl
            groups.setdefault(key(decl), []).append(type_)
        return groups

    def enum_range(self, decl: ClassDecl) -> tuple[int, int]:
        """The references of an enum's constants, in order."""
        self._notice_classes()
        start = self._enum_starts[decl]
        return start, start + len(decl.enum_constants) - 1

    def enum_at(self, reference: int) -> tuple[ClassDecl, int] | None:
        for decl, start in self._enum_starts.items():
            if 0 <= reference - start < len(decl.enum_constants):
                return decl, reference - start
        return None

    def permanent_reference(self) -> int:
        """A number in the first block for an object that exists from the start."""
        self._last_permanent -= 1
        return self._last_permanent

    def announce(self, type_: Type, nullable: bool) -> list[tuple[TypeVariable, Type]]:
        """Note a static type before any axiom needs it. Returns what it says its fields hold."""
        if (type_, nullable) not in self._announced:
            held = self._announced[type_, nullable] = []
            self.code(type_)
            if isinstance(type_, ClassType) and (arguments := type_arguments(type_)):
                stored = {held_type(each.type) for each in type_.decl.instance_fields()}
                held += (
                    (variable, argument)
                    for variable, argument in arguments.items()
                    if variable in stored and is_reference(argument)
                )
            for variable, argument in held:
                self.bindings.setdefault(variable, {})[argument, nullable] = None
                self.announce(argument, nullable)
        return self._announced[type_, nullable]

    def reference_fields(self, types: Iterable[Type]) -> list[Field]:
        """The stored fields through which objects of these classes hold other objects."""
        fields = (
            each
            for type_ in types
            if isinstance(type_, ClassType)
            for each in type_.decl.instance_fields()
            if is_reference(held_type(each.type))
            and not (each.kind == "model" and type_.decl.representation(each))
        )
        return list(dict.fromkeys(fields))

    def _notice_classes(self) -> None:
        classes = self.program.classes
        if len(classes) != self._seen_classes:
            self._seen_classes = len(classes)
            # Relatives get adjacent numbers, so that `instanceof` is mostly one interval.
            for decl in sorted(classes.values(), key=_ancestry):
                self._register(ClassType(decl))

    def _register(self, type_: Type) -> int:
        if type_ not in self._codes:
            self._types.append(type_)
            self._codes[type_] = len(self._types)
            self._subtypes.clear()
            if isinstance(type_, ArrayType):
                self.array_types.append(type_)
                self._register(type_.element)
            elif decl := enum_decl(type_):
                self._next_enum -= len(decl.enum_constants)
                self._enum_starts[decl] = self._next_enum
        return self._codes[type_]


def _ancestry(decl: ClassDecl) -> list[str]:
    parents = [parent.decl for parent in decl.supertypes if parent.decl.supertypes]
    return [*(_ancestry(parents[0]) if parents else []), decl.qualified_name]
