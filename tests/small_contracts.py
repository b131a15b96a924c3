"""Random classes with two small fields, whose defects, refinements and reachable states can be listed.

The invariant keeps x and y within VALUES, and each precondition does so for n. A postcondition either
bounds what it assigns or equates it with an expression, so every outcome lies within WIDE.
"""

from dataclasses import dataclass, replace
from itertools import product

from random_contracts import VALUES, Formula, number, predicate, within

FIELDS = ("x", "y")
WIDE = range(-3, 6)
UNDEFINED = None


def truth(formula, leaves):
    try:
        return bool(formula.value(leaves))
    except ZeroDivisionError:
        return UNDEFINED


def total(draw):
    """A formula without a division."""
    while "/" in (formula := draw()).text or "%" in formula.text:
        pass
    return formula


@dataclass(frozen=True)
class Case:
    requires: Formula
    throws: bool
    frame: tuple
    ensures: Formula

    @staticmethod
    def random(rng, divisions=False):
        frame = tuple(rng.sample(FIELDS, rng.randint(1, 2)))
        before = ["\\old(x)", "\\old(y)", "n"]
        ensures = total(lambda: predicate(rng, [*frame, *frame, *before]))
        if rng.random() < 0.5:
            value, frame = total(lambda: number(rng, before)), frame[:1]
            ensures = Formula(f"{frame[0]} == {value.text}", lambda v: v[frame[0]] == value.value(v))
        draw = lambda: predicate(rng, [*FIELDS, "n"])  # noqa: E731
        return Case(draw() if divisions else total(draw), rng.random() < 0.2, frame, ensures)

    @property
    def text(self):
        bounds = (f"{WIDE[0]} <= {each} && {each} <= {WIDE[-1]}" for each in self.frame)
        after = " && ".join([*bounds, self.ensures.text])
        ending = f"signals_only Error; signals (Error) {after};" if self.throws else f"ensures {after};"
        return (
            f"{'exceptional' if self.throws else 'normal'}_behavior requires {within('n')};\n"
            f"requires {self.requires.text}; assignable {', '.join(self.frame)}; {ending}"
        )

    def outcomes(self, given):
        old = {"\\old(x)": given["x"], "\\old(y)": given["y"], "n": given["n"]}
        states = product(*(WIDE if each in self.frame else [given[each]] for each in FIELDS))
        return {(self.throws, x, y) for x, y in states if self.ensures.value(old | {"x": x, "y": y})}


@dataclass(frozen=True)
class Pair:
    invariant: Formula
    methods: tuple

    @staticmethod
    def random(rng, divisions=False):
        while not (invariant := total(lambda: predicate(rng, FIELDS))).value({"x": 0, "y": 0}):
            pass
        methods = (tuple(Case.random(rng, divisions) for _ in range(rng.randint(1, 3))) for _ in range(3))
        return Pair(invariant, tuple(methods))

    def mutated(self, rng):
        def changed(cases):
            at, other = rng.randrange(len(cases)), Case.random(rng)
            part = rng.choice(["requires", "frame", "ensures", "throws"])
            swapped = (*cases[:at], replace(cases[at], **{part: getattr(other, part)}), *cases[at + 1 :])
            return rng.choice([swapped, swapped, (*cases, other), cases[::-1], cases[1:] or cases])

        return replace(self, methods=tuple(map(changed, self.methods)))

    @property
    def text(self):
        methods = (
            f"/*@ {' also '.join(case.text for case in cases)} */\nvoid m{at}(int n) {{}}\n"
            for at, cases in enumerate(self.methods)
        )
        return (
            f"class Pair {{ private int x, y;\n//@ invariant {within('x')} && {within('y')};\n"
            f"//@ invariant {self.invariant.text};\n//@ ensures x == 0 && y == 0;\nPair() {{}}\n"
            f"{''.join(methods)}}}\n"
        )

    def is_valid(self, x, y):
        return x in VALUES and y in VALUES and self.invariant.value({"x": x, "y": y})

    @property
    def inputs(self):
        rows = product(VALUES, repeat=3)
        return [{"x": x, "y": y, "n": n} for x, y, n in rows if self.is_valid(x, y)]

    def applying(self, method, given):
        return [case for case in self.methods[method] if truth(case.requires, given)]

    def outcomes(self, method, given):
        """None if no case admits the input."""
        cases = self.applying(method, given)
        return set.intersection(*(case.outcomes(given) for case in cases)) if cases else None

    def kept(self, method, given):
        found = self.outcomes(method, given)
        return None if found is None else {each for each in found if self.is_valid(*each[1:])}
