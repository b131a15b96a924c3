"""Classes and their members.

Declarations refer to each other in cycles, so a reader creates them first and hands each a function
that reads its details on first use. Nothing changes after that. They are equal only to themselves.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from jmlanim.model.contracts import Case, ClassSpec, Contract, Dropped, Represents
from jmlanim.model.expressions import Expr, Variable
from jmlanim.model.source import NOWHERE, Span
from jmlanim.model.types import ClassType, Primitive, Type, TypeVariable
from jmlanim.records import record

Visibility = Literal["public", "protected", "package", "private"]


@dataclass(eq=False, repr=False)
class Field:
    """A `chosen` field is no part of any state. Each call picks its values afresh, and they are the same at
    entry and at exit: hidden variables, the branch taken, the state between two halves of an operation."""

    owner: ClassDecl
    name: str
    type: Type
    span: Span = NOWHERE
    kind: Literal["java", "ghost", "model", "chosen"] = "java"
    visibility: Visibility = "package"  # Java's; `spec_public` does not change it
    static: bool = False
    final: bool = False
    nullable: bool = False
    read_initial: Callable[[], Expr | None] = lambda: None

    @cached_property
    def initial(self) -> Expr | None:
        """A static field's value once its class is initialised, where the source makes that plain.

        It is a `Constant`, an `EnumConstant`, or a `NewArray` of these.
        """
        return self.read_initial()

    def __repr__(self) -> str:
        return f"{self.owner.name}.{self.name}"


@dataclass(eq=False, repr=False)
class Method:
    """A method or a constructor. A constructor has its class's name and returns `void`."""

    owner: ClassDecl
    name: str
    parameters: tuple[Variable, ...]
    returns: Type = Primitive.VOID
    span: Span = NOWHERE  # the name
    visibility: Visibility = "package"
    constructor: bool = False
    static: bool = False
    abstract: bool = False
    model: bool = False
    pure: bool = False  # declared, inherited, or by its class
    helper: bool = False
    varargs: bool = False
    nullable: bool = False  # of the result
    type_parameters: tuple[TypeVariable, ...] = ()
    throws: tuple[ClassDecl, ...] = ()
    overrides: tuple[Method, ...] = ()  # all of them, however distant, the most general first
    read_contract: Callable[[], Contract] = Contract

    @cached_property
    def contract(self) -> Contract:
        return self.read_contract()

    @cached_property
    def cases(self) -> tuple[Case, ...]:
        """Every case that binds this method, inherited ones first. Never empty."""
        inherited = [case for parent in self.overrides for case in parent.contract.cases if case.inheritable]
        every = (*inherited, *self.contract.cases)
        # An unspecified ancestor would otherwise admit every input, whatever the override requires.
        return tuple(case for case in every if case.written) or every[-1:]

    def revise(self, contract: Contract, heirs: Iterable[Method]) -> None:
        """For a program that nothing has used yet. `heirs` include the methods that override this one."""
        self.contract = contract
        for each in (self, *heirs):
            vars(each).pop("cases", None)

    @property
    def dropped(self) -> tuple[Dropped, ...]:
        return tuple(clause for method in (*self.overrides, self) for clause in method.contract.dropped)

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join(f'{p.type} {p.name}' for p in self.parameters)})"

    def __repr__(self) -> str:
        return f"{self.owner.nested_name}.{self.signature}"


@record
class Members:
    """What a class itself declares, implicit constructors and record accessors included."""

    fields: tuple[Field, ...] = ()
    methods: tuple[Method, ...] = ()
    constructors: tuple[Method, ...] = ()
    outer_field: Field | None = None  # an inner class's enclosing instance; also among `fields`


@dataclass(eq=False, repr=False)
class ClassDecl:
    """`origin` tells the user's source from the bundled library and from a class known only by name."""

    name: str
    package: str = ""
    enclosing: ClassDecl | None = None
    kind: Literal["class", "interface", "enum", "record"] = "class"
    origin: Literal["source", "library", "opaque"] = "source"
    span: Span = NOWHERE  # the name
    visibility: Visibility = "package"
    abstract: bool = False  # true of interfaces too
    final: bool = False
    model: bool = False  # exists in specifications only
    imposes_invariants: bool = False  # they hold by construction, so they are assumed and never checked
    outcome_enables: bool = False  # an input without an outcome disables a method, and is no defect
    enum_constants: tuple[str, ...] = ()
    type_parameters: tuple[TypeVariable, ...] = ()
    read_supertypes: Callable[[], tuple[ClassType, ...]] = tuple
    read_members: Callable[[], Members] = Members
    read_spec: Callable[[], ClassSpec] = ClassSpec
    _implementations: dict[Method, Method] = field(default_factory=dict, init=False)

    @cached_property
    def supertypes(self) -> tuple[ClassType, ...]:
        """The superclass, which is `Object` for an interface, and then the interfaces. No cycles."""
        return self.read_supertypes()

    @cached_property
    def members(self) -> Members:
        return self.read_members()

    @cached_property
    def spec(self) -> ClassSpec:
        return self.read_spec()

    @cached_property
    def nested_name(self) -> str:
        return f"{self.enclosing.nested_name}.{self.name}" if self.enclosing else self.name

    @cached_property
    def qualified_name(self) -> str:
        return f"{self.package}.{self.nested_name}" if self.package else self.nested_name

    @cached_property
    def lineage(self) -> tuple[ClassDecl, ...]:
        """This class and all its supertypes, each after its own supertypes."""
        ancestors = (ancestor for parent in self.supertypes for ancestor in parent.decl.lineage)
        return (*dict.fromkeys(ancestors), self)

    def inherits(self, other: ClassDecl) -> bool:
        return other in self.lineage

    def instance_fields(self) -> Iterator[Field]:
        """Without `objectState` and `owner`, which JML gives to `Object` and few specifications use."""
        owners = (decl for decl in self.lineage if decl.qualified_name != "java.lang.Object")
        return (each for decl in owners for each in decl.members.fields if not each.static)

    def find_field(self, name: str) -> Field | None:
        """The one that the name means here, which may hide others."""
        fields = (field for ancestor in reversed(self.lineage) for field in ancestor.members.fields)
        return next((each for each in fields if each.name == name and each.owner.origin != "opaque"), None)

    def implementation(self, method: Method) -> Method:
        """The most specific declaration of `method` for an object of exactly this class."""
        if method not in self._implementations:
            family = [
                candidate
                for decl in self.lineage
                for candidate in decl.members.methods
                if candidate is method or method in candidate.overrides
            ]
            latest = [one for one in family if not any(one in other.overrides for other in family)]
            self._implementations[method] = min(latest, key=lambda one: one.abstract, default=method)
        return self._implementations[method]

    def representation(self, model_field: Field) -> Represents | None:
        """The most specific `represents` clause of a model field, for an object of exactly this class."""
        clauses = (clause for decl in reversed(self.lineage) for clause in decl.spec.represents)
        return next((clause for clause in clauses if clause.field is model_field), None)

    def __repr__(self) -> str:
        return self.qualified_name
