"""Every class known so far, and where to find more."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from jmlanim.model.classes import ClassDecl, Field, Method, Visibility
from jmlanim.model.expressions import Expr
from jmlanim.model.options import Options
from jmlanim.model.source import NOWHERE, Diagnostic, InputError, Source, Span
from jmlanim.model.types import ClassType, Primitive, Type, TypeVariable
from jmlanim.parse.files import SUFFIXES, Unit, library_units, read_source, read_unit
from jmlanim.parse.jml.syntax import ClassSyntax, MethodSyntax, Node, VariableSyntax

if TYPE_CHECKING:
    from jmlanim.parse.resolve.scope import Scope

_DECLARED = re.compile(r"\b(?:class|interface|enum|record)\s+([\w$]+)")


@dataclass
class Written:
    """Where a class was written, and the classes nested in it."""

    unit: Unit
    syntax: ClassSyntax
    nested: dict[str, ClassDecl]


def visibility(modifiers: frozenset[str], default: Visibility = "package") -> Visibility:
    levels: tuple[Visibility, ...] = ("public", "protected", "private")
    return next((level for level in levels if level in modifiers), default)


class Universe:
    """`resolve` and `attach_readers` are handed in, because the modules that hold them import this one."""

    def __init__(
        self,
        options: Options,
        ignored: Collection[tuple[str, int]],
        resolve: Callable[[Scope, Node, Type | None], Expr],
        attach_readers: Callable[[Universe, list[ClassDecl]], None],
    ) -> None:
        self.options = options
        self.resolve = resolve
        self.classes: dict[str, ClassDecl] = {}
        self.sources: list[Source] = []
        self.diagnostics: list[Diagnostic] = []
        self.ignored_clauses: dict[tuple[str, int], Span] = {}
        self.written: dict[ClassDecl, Written] = {}
        self.field_syntax: dict[Field, VariableSyntax] = {}
        self.method_syntax: dict[Method, MethodSyntax] = {}
        self.definitions: dict[Method, Expr | None] = {}
        self.found_pure: set[Method] = set()
        self.constants: dict[Field, Expr | None] = {}
        self.reading: set[ClassDecl | Method] = set()  # whose supertypes or contract; guards against cycles
        self.units: list[Unit] = []
        # Answers `owner.feature.question(arguments)` for a class of another notation.
        self.foreign_call: Callable[[Expr, str, str, Sequence[Expr], Span], Expr | None] | None = None
        self._ignored = ignored
        self._attach_readers = attach_readers
        self._reported: set[Diagnostic] = set()
        self._tried: set[str] = set()
        self._probed: set[Path] = set()
        self._by_name: dict[str, list[ClassDecl]] = {}
        self._folders: dict[str, dict[str, Path]] = {}
        self._declared: dict[str, dict[str, Path]] = {}
        self._register(library_units(self.report))

    def report(self, diagnostic: Diagnostic) -> None:
        if diagnostic not in self._reported:
            self._reported.add(diagnostic)
            self.diagnostics.append(diagnostic)

    def is_ignored(self, span: Span) -> bool:
        hit = False
        for name, line in self._ignored:
            suffix = PurePath(os.path.normpath(name)).parts
            suffix = suffix[suffix.count("..") :]
            path = PurePath(os.path.abspath(span.source.path)).parts
            if path[-len(suffix) :] == suffix and span.line <= line <= span.last_line:
                self.ignored_clauses.setdefault((name, line), span)
                hit = True
        return hit

    def builtin(self, name: str, *arguments: Type) -> ClassType:
        """A library class, whose name need not be qualified if it is in `java.lang`."""
        return ClassType(self.classes[name if "." in name else f"java.lang.{name}"], arguments)

    def load(self, files: Sequence[Path]) -> list[ClassDecl]:
        """A file that cannot be read is reported, unless no other can."""
        units, errors = [], []
        for path in files:
            try:
                units += self._read(path)
            except InputError as error:
                errors.append(error)
                self.report(error.diagnostic)
        if errors and not units:
            raise errors[0]
        return self._register(units)

    def _read(self, path: Path) -> list[Unit]:
        key = os.path.realpath(path.with_suffix(""))
        if key in self._tried:
            return []
        self._tried.add(key)
        return [read_unit(path, self.options, self.report)]

    def _register(self, units: list[Unit]) -> list[ClassDecl]:
        found: list[ClassDecl] = []
        for unit in units:
            self.sources += unit.sources
            self.units += [] if unit.library else [unit]
            for syntax in unit.syntax.classes:
                decl, *nested = self._declare(unit, syntax, None)
                unit.classes.setdefault(decl.name, decl)
                self._by_name.setdefault(decl.qualified_name, []).append(decl)
                found += [decl, *nested]
        self._attach_readers(self, found)
        return found

    def _declare(self, unit: Unit, syntax: ClassSyntax, enclosing: ClassDecl | None) -> Iterator[ClassDecl]:
        modifiers = syntax.modifiers
        in_interface = enclosing is not None and enclosing.kind == "interface"
        decl = ClassDecl(
            syntax.name,
            unit.syntax.package,
            enclosing,
            syntax.kind,
            "library" if unit.library else "source",
            syntax.span,
            visibility(modifiers, "public" if in_interface else "package"),
            abstract="abstract" in modifiers or syntax.kind == "interface",
            final="final" in modifiers or syntax.kind in ("enum", "record"),
            model="model" in modifiers,
            imposes_invariants=unit.library and "imposed" in modifiers,
            enum_constants=syntax.enum_constants,
            # Bounds follow once all classes of the batch are known.
            type_parameters=tuple(TypeVariable(each.text, Primitive.NULL) for each in syntax.type_parameters),
        )
        self.enter(decl)
        self.written[decl] = Written(unit, syntax, {})
        if enclosing:
            self.written[enclosing].nested.setdefault(decl.name, decl)
        yield decl
        for nested in syntax.nested:
            yield from self._declare(unit, nested, decl)

    def enter(self, decl: ClassDecl) -> None:
        key, copy = decl.qualified_name, 1
        while key in self.classes:
            copy += 1
            key = f"{decl.qualified_name}#{copy}"
        self.classes[key] = decl

    def opaque(self, package: str, name: str, span: Span, enclosing: ClassDecl | None = None) -> ClassDecl:
        decl = ClassDecl(name, package, enclosing, origin="opaque", span=span, visibility="public")
        if known := self.classes.get(decl.qualified_name):
            return known
        parent = "Exception" if name.endswith("Exception") else "Object"
        decl.read_supertypes = lambda: (self.builtin(parent),)
        self.enter(decl)
        return decl

    def make_exception(self, decl: ClassDecl) -> bool:
        """Whether a class can be thrown. One without source can, from the moment that it is."""
        if decl.inherits(self.builtin("Throwable").decl):
            return True
        while decl.origin == "source" and decl.kind == "class":
            decl = decl.supertypes[0].decl
        if decl.origin != "opaque":
            return False
        decl.supertypes = (self.builtin("Exception"),)
        for each in self.classes.values():
            if decl in vars(each).get("lineage", ()):
                del each.lineage
        return True

    def near(self, unit: Unit, package: str, name: str) -> ClassDecl | None:
        """A top-level class beside `unit`, under its package root, or in the library."""
        qualified = f"{package}.{name}" if package else name
        if not unit.library:
            own = package == unit.syntax.package
            folder = unit.folder if own else os.path.join(unit.root, *package.split("."))
            if path := self._files_in(folder).get(name):
                self._load_neighbour(unit, path)
            for decl in self._by_name.get(qualified, ()):
                if self.written[decl].unit.folder == folder:
                    return decl
        return next((decl for decl in self._by_name.get(qualified, ()) if decl.origin == "library"), None)

    def far(self, unit: Unit, package: str, name: str) -> ClassDecl | None:
        """A top-level class in a file of another name beside `unit`, or else the closest loaded one."""
        if package == unit.syntax.package and (path := self._classes_in(unit.folder).get(name)):
            self._load_neighbour(unit, path)

        def closeness(decl: ClassDecl) -> tuple[int, int]:
            parts, own = (each.folder.split(os.sep) for each in (self.written[decl].unit, unit))
            return len(list(takewhile(bool, map(str.__eq__, parts, own)))), -len(parts)

        return max(
            self._by_name.get(f"{package}.{name}" if package else name, ()), key=closeness, default=None
        )

    def _load_neighbour(self, unit: Unit, path: Path) -> None:
        if path in self._probed:
            return
        self._probed.add(path)
        shown = os.path.normpath(unit.path.parent / os.path.relpath(path, unit.folder))
        try:
            self._register(self._read(Path(shown)))
        except InputError as error:
            fault = error.diagnostic
            message = fault.message if fault.span is NOWHERE else f"{fault.message}, so the file is not read"
            self.report(Diagnostic("warning", fault.code, message, fault.span, fault.remedy))

    def _files_in(self, folder: str) -> dict[str, Path]:
        if folder not in self._folders:
            self._folders[folder] = {}
            with suppress(OSError, ValueError):
                names = sorted(name for name in os.listdir(folder) if name.endswith(SUFFIXES))
                self._folders[folder] = {name.rpartition(".")[0]: Path(folder, name) for name in names}
        return self._folders[folder]

    def _classes_in(self, folder: str) -> dict[str, Path]:
        if folder not in self._declared:
            found = self._declared.setdefault(folder, {})
            for path in self._files_in(folder).values():
                with suppress(InputError):
                    if os.path.realpath(path.with_suffix("")) not in self._tried:
                        for name in _DECLARED.findall(read_source(path, self.options.encoding).text):
                            found.setdefault(name, path)
        return self._declared[folder]
