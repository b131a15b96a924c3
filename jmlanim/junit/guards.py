"""Preconditions as a Java class, which tells a random driver how near its arguments are to meeting them."""

from __future__ import annotations

from collections.abc import Iterator

from jmlanim.junit.code import Code, block, caught, quoted
from jmlanim.junit.members import reflected_signature
from jmlanim.junit.names import binary_name
from jmlanim.junit.suite import OracleClass, Suite, java_path, needed_sources
from jmlanim.junit.support import java_source
from jmlanim.model.classes import ClassDecl, Method
from jmlanim.model.program import Program

_NAME = "JmlGuards"


def guard_class(subject: ClassDecl) -> str:
    return f"{subject.package}.{_NAME}".lstrip(".")


def guard_suite(program: Program, subject: ClassDecl) -> Suite:
    """Its `applyAsInt` takes `Class#signature`, and the receiver followed by the arguments."""
    suite = Suite()
    written = OracleClass(program, subject.package, _NAME, suite)
    cases = []
    for method in _guarded(program, subject):
        heading = written.wrappers.guard(method)
        first = 0 if heading.receiver else 1
        passed = (Code(f"all[{at}]", "Object").cast(p.java) for at, p in enumerate(heading.parameters, first))
        key = quoted(f"{binary_name(method.owner)}#{reflected_signature(method)}")
        cases.append(f"case {key}: return {heading.name}({', '.join(each.text for each in passed)});")
    choice = block("switch (key)", [*cases, "default: return JmlGuard.ADMITTED;"])
    attempt = caught(choice, "undefined", ["return 0;"])
    methods = [block("public int applyAsInt(String key, Object[] all)", attempt)]
    written.finish(subject, methods, [], implements="java.util.function.ToIntBiFunction<String, Object[]>")
    suite.files[java_path(subject.package, _NAME)] += java_source("JmlGuard")
    return suite


def _guarded(program: Program, subject: ClassDecl) -> Iterator[Method]:
    """The subject's methods, and whatever can make it or an argument."""
    sources = needed_sources(program, {subject})
    for decl in [each for each in program.source_classes if each.span.source in sources and not each.model]:
        members = decl.members
        methods = [each for each in members.methods if each.static or subject.inherits(decl)]
        for each in (*methods, *(() if members.outer_field else members.constructors)):
            if not each.model and (each.dropped or any(case.written for case in each.cases)):
                yield each
