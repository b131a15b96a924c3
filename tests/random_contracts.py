"""Random small classes as JML text, each with a plain Python meaning that shares no code with jmlanim.

A `Box` has the fields x, y and a[0], a[1]. Each method takes a number `n` and another box `o`, which
may be the receiver. Contracts keep whatever they assign within VALUES, so outcomes can be listed.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

VALUES = range(-1, 3)
CELLS = ("x", "y", "a[0]", "a[1]")
ARITHMETIC = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda left, right: int(left / right),
    "%": lambda left, right: left - right * int(left / right),
}
COMPARISONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le}


@dataclass(frozen=True)
class Formula:
    """`value` takes a dictionary from leaves' text to their values."""

    text: str
    value: Callable

    def holds(self, leaves):
        try:
            return self.value(leaves)
        except (ZeroDivisionError, KeyError):
            return False


def number(rng, leaves, depth=1):
    if depth == 0 or rng.random() < 0.45:
        if rng.random() < 0.25:
            constant = rng.choice(VALUES)
            return Formula(f"({constant})", lambda _: constant)
        leaf = rng.choice(leaves)
        return Formula(leaf, lambda values: values[leaf])
    left, right = number(rng, leaves, depth - 1), number(rng, leaves, depth - 1)
    if "a[0]" in leaves and rng.random() < 0.15:
        return Formula(f"a[{left.text}]", lambda values: values[f"a[{left.value(values)}]"])
    symbol = rng.choice("+++--*/%")
    meaning = ARITHMETIC[symbol]
    return Formula(f"({left.text} {symbol} {right.text})", lambda v: meaning(left.value(v), right.value(v)))


def predicate(rng, leaves, depth=1):
    if depth and rng.random() < 0.3:
        p, q = predicate(rng, leaves, depth - 1), predicate(rng, leaves, depth - 1)
        symbol, meaning = rng.choice(
            [
                ("&&", lambda v: p.value(v) and q.value(v)),
                ("||", lambda v: p.value(v) or q.value(v)),
                ("==>", lambda v: not p.value(v) or q.value(v)),
                ("<==>", lambda v: p.value(v) == q.value(v)),
            ]
        )
        return Formula(f"({p.text} {symbol} {q.text})", meaning)
    symbol, compare = rng.choice(list(COMPARISONS.items()))
    if "a[0]" in leaves and rng.random() < 0.15:
        name, fold = rng.choice([("forall", all), ("exists", any)])
        limit = number(rng, leaves, 0)
        return Formula(
            f"(\\{name} int i; 0 <= i && i < a.length; a[i] {symbol} {limit.text})",
            lambda v: fold(compare(v[cell], limit.value(v)) for cell in CELLS[2:]),
        )
    left, right = number(rng, leaves), number(rng, leaves, 0)
    return Formula(f"({left.text} {symbol} {right.text})", lambda v: compare(left.value(v), right.value(v)))


def within(text):
    return f"{VALUES[0]} <= {text} && {text} <= {VALUES[-1]}"


READABLE = (*CELLS, "o.x")
BEFORE = (*READABLE, "n", "n")


@dataclass(frozen=True)
class Case:
    requires: Formula
    throws: bool
    frame: tuple
    ensures: Formula

    @staticmethod
    def random(rng):
        frame = tuple(rng.sample(READABLE, rng.randint(1, 2)))
        old = [f"\\old({each})" for each in READABLE]
        ensures = predicate(rng, [*frame, *frame, *rng.sample(old, 2), "n", "o.x"])
        return Case(predicate(rng, BEFORE), rng.random() < 0.25, frame, ensures)

    @property
    def text(self):
        after = " && ".join([*map(within, self.frame), self.ensures.text])
        ending = f"signals_only Error; signals (Error) {after};" if self.throws else f"ensures {after};"
        kind = "exceptional" if self.throws else "normal"
        return f"{kind}_behavior requires {self.requires.text}; assignable {', '.join(self.frame)}; {ending}"


def place(leaf, this, other):
    """A heap is the cells of box 0, then those of box 1."""
    return len(CELLS) * (other if leaf == "o.x" else this) + CELLS.index(leaf.removeprefix("o."))


@dataclass(frozen=True)
class Box:
    invariant: Formula
    methods: tuple

    @staticmethod
    def random(rng):
        start = dict.fromkeys(CELLS, 0)
        invariant = predicate(rng, CELLS)
        while not invariant.holds(start):
            invariant = predicate(rng, CELLS)
        methods = tuple(tuple(Case.random(rng) for _ in range(rng.randint(1, 3))) for _ in range(3))
        return Box(invariant, methods)

    @property
    def text(self):
        methods = (
            f"/*@ {' also '.join(case.text for case in cases)} */\nvoid m{at}(int n, Box o) {{}}\n"
            for at, cases in enumerate(self.methods)
        )
        return (
            f"class Box {{ int x, y; final int[] a;\n//@ invariant {self.invariant.text};\n"
            "//@ ensures x == first && y == 0 && \\fresh(a) && a.length == 2 && a[0] == 0 && a[1] == 0;\n"
            f"Box(int first) {{}}\n{''.join(methods)}}}\n"
        )

    def keeps(self, heap, boxes=(0, 1)):
        return all(self.invariant.holds({c: heap[place(c, box, box)] for c in CELLS}) for box in boxes)

    def outcomes(self, method, heap, this, n, other, throws):
        """The heaps that a call can leave."""
        before = {leaf: heap[place(leaf, this, other)] for leaf in READABLE} | {"n": n}
        cases = [case for case in self.methods[method] if case.requires.holds(before)]
        if not cases or not self.keeps(heap, (this, other)) or any(c.throws != throws for c in cases):
            return
        free = sorted(set.intersection(*({place(leaf, this, other) for leaf in c.frame} for c in cases)))
        old = {f"\\old({leaf})": value for leaf, value in before.items()} | {"n": n}
        for chosen in product(VALUES, repeat=len(free)):
            after = tuple(dict(zip(free, chosen, strict=True)).get(at, cell) for at, cell in enumerate(heap))
            leaves = old | {leaf: after[place(leaf, this, other)] for leaf in READABLE}
            if all(case.ensures.holds(leaves) for case in cases):
                yield after
