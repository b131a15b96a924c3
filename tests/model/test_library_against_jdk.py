"""Calls the real JDK on random inputs, and holds each outcome against the library's contract."""

import math
import random
import subprocess
from itertools import permutations
from pathlib import Path

import pytest
from specimens import program_of

from jmlanim.model.arithmetic import code_units, float32
from jmlanim.model.interpreter import Interpreter, LocalArray, Undefined
from jmlanim.model.interpreter.calls import admissions, entry_scope
from jmlanim.model.interpreter.evaluation import Evaluation
from jmlanim.model.interpreter.scope import fingerprint
from jmlanim.model.types import (
    BOX_NAMES,
    INTEGER_RANGES,
    ArrayType,
    ClassType,
    Primitive,
    TypeVariable,
    erased,
    is_floating,
    unboxed,
)
from jmlanim.model.values import Boxed, Reference

pytestmark = pytest.mark.java

PROGRAM = program_of("class Empty {}")
JDK_CLASSES = [d for d in PROGRAM.classes.values() if d.origin == "library" and d.package.startswith("java.")]
BOXES = {name.removeprefix("java.lang."): primitive for primitive, name in BOX_NAMES.items()}
SINCE_JAVA_21 = {"List.getFirst()", "List.getLast()"}
# What a random input cannot be: tests/model/test_interpreter.py covers these.
UNTRIED_CLASSES = {"Enum", "Class"}
# A collection that refuses null may throw when asked about it, where the library answers no.
LOOKUPS = {"contains", "containsAll", "containsKey", "containsValue", "get", "getOrDefault", "disjoint"}
TRIALS, MOST_ATTEMPTS = 8, 400
TEXTS = ["", "a", "b", "ab", "aba", "Ab", " a\t", "true", "7", "-12", "+0", "128", "9" * 19, "é\u2003", "😀"]
DOUBLES = [0.0, -0.0, 1.0, 2.0, -0.5, 2.5, 0.49999999999999994, -7.3, 1e30, math.inf, -math.inf, math.nan]


def binary_name(type_):
    if isinstance(type_ := erased(type_), ArrayType):
        return f"{binary_name(type_.element)}[]"
    if isinstance(type_, ClassType):
        return f"{type_.decl.package}.{type_.decl.nested_name.replace('.', '$')}"
    return str(type_)


def is_a(type_, *names):
    return isinstance(type_, ClassType) and any(decl.name in names for decl in type_.decl.lineage)


class Jvm:
    """The conversation with JdkProbe.java."""

    def __init__(self, process):
        self.process = process
        self.count = 0  # of the objects seen so far

    def ask(self, *words):
        print(*words, file=self.process.stdin, flush=True)
        return self.process.stdout.readline().split()

    def member(self, method, receiver=None):
        owner = binary_name(ClassType(method.owner))
        if method.owner.name == "AbstractStringBuilder":  # which is not public
            owner = binary_name(receiver.type) if receiver else "java.lang.StringBuilder"
        parameters = [binary_name(parameter.type) for parameter in method.parameters]
        return owner, "new" if method.constructor else method.name, len(parameters), *parameters

    def call(self, method, receiver, arguments):
        """The result, and the class of the exception."""
        words = [
            self.word(value, each.type) for value, each in zip(arguments, method.parameters, strict=True)
        ]
        answer = self.ask("call", *self.member(method, receiver), self.word(receiver, None), *words)
        if answer[0] == "threw":
            return None, PROGRAM.classes[answer[1]]
        return self.value(answer[0], method.returns if not method.constructor else None), None

    def word(self, value, type_):
        if isinstance(value, LocalArray):
            value = self.array(value.type.element, value.elements)
        if isinstance(value, Boxed):
            value, type_ = value.value, unboxed(value.type)
        if value is None or isinstance(value, Reference):
            return "null" if value is None else f"@{value.identity}"
        text = str(value).replace("inf", "Infinity").replace("nan", "NaN")
        return f"{BOX_NAMES[type_].removeprefix('java.lang.')}:{text}"

    def value(self, word, type_=None):
        if word == "null":
            return None
        if word.startswith("@"):
            identity, name = word[1:].split(":")
            self.count = max(self.count, int(identity) + 1)
            return Reference(int(identity), self.type(name))
        box, text = word.split(":")
        value = text == "true" if box == "Boolean" else float(text) if is_floating(BOXES[box]) else int(text)
        return value if isinstance(type_, Primitive) else Boxed(self.type(f"java.lang.{box}"), value)

    def type(self, name):
        if name.endswith("[]"):
            return ArrayType(self.type(name[:-2]))
        return PROGRAM.type_named(name) if "." in name else Primitive(name)

    def string(self, text, request="string"):
        return self.value(*self.ask(request, *code_units(text)))

    def array(self, element, values):
        return self.value(*self.ask("array", binary_name(element), *(self.word(v, element) for v in values)))

    def contents(self, reference):
        type_ = reference.type
        element = type_.element if isinstance(type_, ArrayType) else None
        element = Primitive.CHAR if is_a(type_, "CharSequence") else element
        return tuple(self.value(word, element) for word in self.ask("contents", f"@{reference.identity}"))


class Snapshot:
    """A `World` in which `subjects`, the only objects that a call can change, are as they are now."""

    def __init__(self, jvm, subjects):
        self.jvm = jvm
        self.count = jvm.count
        self.known = {each: jvm.contents(each) for each in subjects if isinstance(each, Reference)}

    def contents(self, reference):
        if reference not in self.known:
            self.known[reference] = self.jvm.contents(reference)
        return self.known[reference]

    def field(self, target, field):
        if field.name in ("readOnly", "order"):
            return target.type.decl.kind == "interface" if field.name == "readOnly" else None
        parts = self.contents(target)
        if field.owner.name == "Map":
            return parts[field.name == "values" :: 2]
        return parts[0] if field.owner.name == "Optional" else parts

    def length(self, array):
        return len(self.contents(array))

    def element(self, array, index):
        return self.contents(array)[index]

    def string(self, text):
        return self.jvm.string(text, "literal")

    def result(self, method, receiver, arguments):
        result, thrown = self.jvm.call(method, receiver, arguments)
        assert thrown is None, f"{method} is admitted, but throws {thrown}"
        return result

    def existed(self, reference):
        return reference.identity < self.count


class Inputs:
    """Random values from a small universe, so that equal elements and valid indices are common."""

    def __init__(self, jvm, rng):
        self.jvm, self.rng = jvm, rng
        self.element_type = jvm.type(rng.choice(["java.lang.Integer", "java.lang.String"]))

    def number(self, type_):
        rng = self.rng
        if type_ is Primitive.BOOLEAN:
            return rng.random() < 0.5
        if is_floating(type_):
            value = rng.choice([*DOUBLES, rng.uniform(-2, 2)])
            return float32(value) if type_ is Primitive.FLOAT else value
        if type_ is Primitive.CHAR:
            return rng.choice([*code_units("aabzAZ09 _\né😀"), rng.randint(0, 200), 0xFFFF])
        return rng.choice([-1, 0, 0, 1, 1, 2, 2, 3, 4, 10, 97, rng.randint(-128, 127)])

    def scalar(self, type_):
        """For arithmetic, where a huge number allocates nothing."""
        if type_ not in INTEGER_RANGES or self.rng.random() < 0.5:
            return self.number(type_)
        low, high = INTEGER_RANGES[type_]
        return self.rng.choice([low, high, self.rng.randint(low, high)])

    def element(self):
        if self.element_type.decl.name == "String":
            return self.jvm.string(self.rng.choice("abcde"))
        return Boxed(self.element_type, self.rng.randrange(5))

    def of(self, type_, nullable=False):
        rng, jvm = self.rng, self.jvm
        if isinstance(type_, Primitive):
            return self.number(type_)
        if nullable and rng.random() < 0.15:
            return None
        if isinstance(type_, ArrayType):
            element = self.element_type if isinstance(type_.element, TypeVariable) else type_.element
            values = [self.of(type_.element) for _ in range(rng.randrange(4))]
            return jvm.array(element, sorted(values) if type(values[:1] and values[0]) is int else values)
        if isinstance(type_, TypeVariable) or type_.decl.name == "Object":
            return self.element()
        if primitive := unboxed(type_):
            return Boxed(type_, self.scalar(primitive))
        if type_.decl.name in ("String", "CharSequence"):
            return jvm.string(rng.choice(TEXTS))
        return None if type_.decl.name == "Comparator" else self.instance(type_.decl)

    def instance(self, decl):
        jvm, rng = self.jvm, self.rng
        if decl.name == "Optional":
            return self.invoke(decl, "ofNullable", None, rng.choice([None, self.element()]))
        if decl.name == "Number":
            return self.of(jvm.type(rng.choice(["java.lang.Long", "java.lang.Double"])))
        decl = rng.choice([each for each in JDK_CLASSES if each.inherits(decl) and is_constructible(each)])
        constructor = next(each for each in decl.members.constructors if not each.parameters)
        made, _ = jvm.call(constructor, None, [])
        for _ in range(rng.randrange(4)):
            element = None if rng.random() < 0.1 else self.element()  # some classes refuse null
            if is_a(made.type, "Map"):
                self.invoke(decl, "put", made, element, self.element())
            elif is_a(made.type, "Collection", "AbstractStringBuilder"):
                self.invoke(decl, "add" if is_a(made.type, "Collection") else "append", made, element)
        return made

    def invoke(self, decl, name, receiver, *arguments):
        methods = (method for owner in decl.lineage for method in owner.members.methods)
        method = next(
            each for each in methods if each.name == name and len(each.parameters) == len(arguments)
        )
        return self.jvm.call(method, receiver, arguments)[0]

    def for_call(self, method):
        owner = ClassType(method.owner)
        receiver = None if method.static or method.constructor else self.of(owner)
        if method.name == "equals" and receiver is not None and self.rng.random() < 0.8:
            return receiver, [self.of(owner)]
        is_arithmetic = is_a(owner, "Math", "Number")
        return receiver, [
            self.scalar(each.type)
            if is_arithmetic and each.type in INTEGER_RANGES
            else self.of(each.type, each.nullable)
            for each in method.parameters
        ]


def is_constructible(decl):
    return not decl.abstract and any(not each.parameters for each in decl.members.constructors)


def orders(reference, parts):
    """The library's order of a set, a map, or equal priorities is any that suits its contracts."""
    if is_a(reference.type, "Map"):
        return (sum(pairs, ()) for pairs in permutations(zip(parts[::2], parts[1::2], strict=True)))
    unordered = is_a(reference.type, "Collection") and not is_a(reference.type, "List", "Deque")
    return permutations(parts) if unordered else [parts]


def trial(jvm, method, receiver, arguments):
    """Whether the contract admits the input. Fails if it does and the JDK's outcome breaks it."""
    interpreter = Interpreter(PROGRAM)
    before = Snapshot(jvm, [receiver, *arguments])
    shown = f"{method} on {[before.known.get(each, each) for each in (receiver, *arguments)]} of {receiver}"
    if receiver is not None:
        method = receiver.type.decl.implementation(method)
    if not admissions(Evaluation(PROGRAM), method, receiver, arguments, before)[0]:
        return False
    result, thrown = jvm.call(method, receiver, arguments)
    if thrown:
        is_lookup_of_null = thrown.name == "NullPointerException" and method.name in LOOKUPS
        if not is_lookup_of_null:
            assert method.contract.definition, f"{shown} throws {thrown}"
            with pytest.raises(Undefined):
                interpreter.evaluate(
                    method.contract.definition.expr, entry_scope(method, receiver, arguments, before)
                )
                pytest.fail(f"{shown} throws {thrown}")
        return False
    after = Snapshot(jvm, [receiver, *arguments, result])
    if method.pure:
        for each in before.known.keys() & after.known.keys():
            assert fingerprint(before.known[each]) == fingerprint(after.known[each]), f"{shown} is impure"
    this, subject = result if method.constructor else receiver, result if method.pure else receiver
    for order in orders(subject, after.known[subject]) if subject in after.known else [None]:
        after.known[subject] = order
        found = [
            each.message for each in interpreter.objections(method, this, arguments, before, after, result)
        ]
        if isinstance(subject, Reference):
            found += [clause.text for clause in interpreter.invariants(subject, after)]
        if not found:
            return True
    pytest.fail(f"{shown} gives {result} and leaves {list(after.known.values())}: {found}")


@pytest.fixture(scope="module")
def jvm():
    command = ["java", Path(__file__).with_name("JdkProbe.java")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield Jvm(process)


def real_members(decl):
    """Without the default constructors, which the library does not declare."""
    members = (*decl.members.constructors, *decl.members.methods)
    return [
        each for each in members if each.visibility == "public" and not each.model and each.span != decl.span
    ]


def test_the_jdk_has_every_member_supertype_and_constant(jvm):
    for decl in JDK_CLASSES:
        name = binary_name(ClassType(decl))
        for parent in decl.supertypes if decl.name != "StrictMath" else ():
            assert jvm.ask("extends", binary_name(parent), name) == ["true"], f"{name} extends {parent}"
        for method in real_members(decl):
            if repr(method) not in SINCE_JAVA_21:
                assert jvm.ask("static", *jvm.member(method)) == [str(method.static).lower()], method
        for field in decl.members.fields:
            if field.kind == "java" and isinstance(field.type, Primitive):
                real = jvm.value(*jvm.ask("constant", name, field.name), field.type)
                assert fingerprint(field.initial.value) == fingerprint(real), field


def described(decl):
    return [
        method
        for method in real_members(decl)
        if method.contract.definition or any(case.entry or case.ensures for case in method.contract.cases)
        if repr(method) not in SINCE_JAVA_21 and "Class" not in method.signature
    ]


@pytest.mark.parametrize(
    "decl", [each for each in JDK_CLASSES if each.name not in UNTRIED_CLASSES and described(each)], ids=repr
)
def test_the_jdk_meets_the_contracts(jvm, decl):
    for method in described(decl):
        rng, admitted = random.Random(repr(method)), 0
        for _ in range(MOST_ATTEMPTS):
            admitted += trial(jvm, method, *Inputs(jvm, rng).for_call(method))
            if admitted == TRIALS:
                break
        assert admitted, f"no input is admitted by {method}"
