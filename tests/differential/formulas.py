"""JML expressions, each as text and as a Python function."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace

from solver_cases import java_div, java_rem

from differential.heaps import CALL, LIMITS, Heap

COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_STRICT = COMPARISONS | {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    ">>": operator.rshift,
    "<==>": operator.eq,
    "<=!=>": operator.ne,
}
_FOLDS = {
    "forall": all,
    "exists": any,
    "sum": sum,
    "num_of": sum,
    "product": math.prod,
    "min": min,
    "max": max,
}


class Undefined(Exception):
    pass


@dataclass(slots=True)
class At:
    """Where a formula is evaluated. `bound` has the quantified variables."""

    now: Heap
    before: Heap
    bound: dict

    @staticmethod
    def rest(heap):
        return At(heap, heap, {})


@dataclass(frozen=True)
class Formula:
    """It is defined wherever its `guards` hold. A place also has a `cell`, of the kind `slot`."""

    text: str
    value: Callable
    guards: tuple = ()
    cell: Callable | None = None
    slot: str = ""

    def truth(self, at):
        """None if it is undefined."""
        try:
            return self.value(at)
        except Undefined:
            return None


def defined_if(condition):
    if not condition:
        raise Undefined


def constant(value):
    if value is None or isinstance(value, bool):
        text = {None: "null", True: "true", False: "false"}[value]
    elif abs(value) >= LIMITS["long"][1]:
        edge = "MAX" if value > 0 else "MIN"
        text = f"(Long.{edge}_VALUE + {value - LIMITS['long'][value > 0]})"
    else:
        text = f"{value}{'L' * (abs(value) > LIMITS['int'][1])}"
    return Formula(f"({text})" if text.startswith("-") else text, lambda _: value)


def applied(template, meaning, *operands):
    values = [each.value for each in operands]
    return Formula(
        template.format(*(each.text for each in operands)),
        lambda at: meaning(*[value(at) for value in values]),
        tuple(guard for each in operands for guard in each.guards),
    )


def binary(left, symbol, right):
    one, other, guards = left.value, right.value, left.guards + right.guards
    if meaning := _STRICT.get(symbol):
        value = lambda at: meaning(one(at), other(at))  # noqa: E731
    elif symbol in "/%":
        guards += (binary(replace(right, guards=()), "!=", constant(0)),)

        def value(at):
            dividend, divisor = one(at), other(at)
            defined_if(divisor)
            return (java_div if symbol == "/" else java_rem)(dividend, divisor)
    else:
        value = {
            "&&": lambda at: one(at) and other(at),
            "||": lambda at: one(at) or other(at),
            "==>": lambda at: not one(at) or other(at),
        }[symbol]
    return Formula(f"({left.text} {symbol} {right.text})", value, guards)


def negation(formula):
    return applied("!{}", operator.not_, formula)


def conjunction(parts):
    values = [each.value for each in parts]
    text = " && ".join(each.text for each in parts) or "true"
    return Formula(f"({text})", lambda at: all(value(at) for value in values))


def conditional(condition, then, otherwise):
    return Formula(
        f"({condition.text} ? {then.text} : {otherwise.text})",
        lambda at: (then if condition.value(at) else otherwise).value(at),
        condition.guards + then.guards + otherwise.guards,
    )


def wrapped(number, type_):
    low, high = LIMITS[type_]
    return (number - low) % (high - low + 1) + low


def within(formula, values):
    low, high, value = values[0], values[-1], formula.value
    text = f"({constant(low).text} <= {formula.text} && {formula.text} <= {constant(high).text})"
    return Formula(text, lambda at: low <= value(at) <= high, formula.guards)


def old(formula):
    return Formula(
        f"\\old({formula.text})",
        lambda at: formula.value(At(at.before, at.before, at.bound)),
        tuple(map(old, formula.guards)),
    )


def is_null(reference):
    return binary(replace(reference, guards=()), "==", constant(None))


def is_present(reference):
    return binary(replace(reference, guards=()), "!=", constant(None))


def is_fresh(reference):
    def value(at):
        name = reference.value(at)
        defined_if(name)
        return name.startswith("new") and at.now.read(name, "fresh")

    return Formula(f"\\fresh({reference.text})", value)


def place(text, cell, slot, guards=()):
    return Formula(text, lambda at: at.now.read(*cell(at)), guards, cell, slot)


def variable(name, owner=CALL, slot=""):
    return place(name, lambda _: (owner, name), slot or name)


THIS = variable("this")


def member(target, key, nullable=False):
    def cell(at):
        defined_if(owner := target.value(at))
        return owner, key

    text = f"{target.text}.{key}{'()' * (key == 'size')}".removeprefix("this.")
    return place(text, cell, key, (*target.guards, *[is_present(target)] * nullable))


@dataclass(frozen=True)
class Row:
    """An array, or a list of integers."""

    reference: Formula
    is_list: bool

    @property
    def length(self):
        return member(self.reference, "size" if self.is_list else "length")

    def has(self, index):
        return conjunction([binary(constant(0), "<=", index), binary(index, "<", self.length)])

    def boxed(self, index):
        length = self.length

        def cell(at):
            position = index.value(at)
            defined_if(0 <= position < length.value(at))
            return self.reference.value(at), position

        text = self.reference.text + (f".get({index.text})" if self.is_list else f"[{index.text}]")
        guards = (*self.reference.guards, *index.guards, self.has(index))
        return place(text, cell, "item" if self.is_list else "element", guards)

    def __getitem__(self, index):
        item = self.boxed(index)

        def unboxed(at):
            defined_if((value := item.value(at)) is not None)
            return value

        return replace(item, text=f"((int) {item.text})", value=unboxed) if self.is_list else item

    def each(self, body, kind="forall", name="i"):
        """`body` gets the index."""
        return quantified(kind, name, constant(0), self.length, body)

    def all_within(self, values):
        if not self.is_list:
            return self.each(lambda i: within(self[i], values))
        return self.each(lambda i: binary(is_present(self.boxed(i)), "&&", within(self[i], values)))

    def search(self, template, meaning, wanted):
        def value(at):
            name, sought = self.reference.value(at), wanted.value(at)
            return meaning([at.now.read(name, i) for i in range(self.length.value(at))], sought)

        text = template.format(self.reference.text, wanted.text)
        return Formula(text, value, self.reference.guards + wanted.guards)


def quantified(kind, name, low, high, body):
    """From `low` to below `high`. The body has to be defined at each index, even once the value is known."""
    inner = body(Formula(name, lambda at: at.bound[name]))

    def value(at):
        indices = range(low.value(at), high.value(at))
        defined_if(indices or kind not in ("min", "max"))
        return _FOLDS[kind]([inner.value(At(at.now, at.before, at.bound | {name: i})) for i in indices])

    guards = low.guards + high.guards
    if kind in ("min", "max"):
        guards += (binary(low, "<", high),)
    text = f"(\\{kind} int {name}; {low.text} <= {name} && {name} < {high.text}; {inner.text})"
    return Formula(text, value, guards)
