"""Combining the styles of several inputs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import prod

from jmlanim.model.expressions import Variable
from jmlanim.model.source import InputError
from jmlanim.solver import Term
from jmlanim.testgen.covering import TooManyCombinations, cover
from jmlanim.testgen.styles import Style

MAX_ROWS = 5000
_FEW_ROWS = 32
_FEWER = "pass --combine pairwise or --combine 1"


@dataclass(frozen=True)
class Factor:
    """Its inputs all take the same style."""

    label: str
    inputs: tuple[Variable, ...]
    styles: tuple[Style, ...]


@dataclass(frozen=True)
class Combination:
    chosen: tuple[tuple[Factor, Style], ...]

    @property
    def styles(self) -> dict[Variable, Style]:
        return {each: style for factor, style in self.chosen for each in factor.inputs}

    @property
    def conditions(self) -> list[Term]:
        return [style.condition for _, style in self.chosen if style.condition]

    @property
    def text(self) -> str:
        return ", ".join(f"{factor.label} {style.word}".strip() for factor, style in self.chosen)


def strength_of(combine: str) -> int | None:
    """How many factors' styles are combined in every way; None is all of them."""
    word = combine.lower().removesuffix("-way")
    if word in ("all", "pairwise"):
        return {"all": None, "pairwise": 2}[word]
    if not (word.isascii() and word.isdigit() and len(word) < 4 and int(word)):
        raise InputError("bad-option", f"`combine` takes all, pairwise or a number from 1, not `{combine}`")
    return int(word)


def chosen_strength(levels: Sequence[int], combine: str | None) -> int | None:
    """Without `combine`, all combinations if they are few and otherwise all pairs."""
    strength = strength_of(combine or ("all" if prod(levels) <= _FEW_ROWS else "pairwise"))
    if (least := prod(sorted(levels)[-(strength or len(levels)) :])) > MAX_ROWS:
        message = f"these combinations take at least {least:,} tests, and the limit is {MAX_ROWS:,}"
        raise InputError("too-many-combinations", message, remedy=_FEWER)
    return strength


def combinations(
    factors: Sequence[Factor], combine: str | None, possible: Callable[..., bool]
) -> list[Combination]:
    levels = [len(each.styles) for each in factors]
    strength = chosen_strength(levels, combine)

    def picked(row: Mapping[int, int]) -> Combination:
        return Combination(tuple((factors[at], factors[at].styles[level]) for at, level in row.items()))

    constrained = any(style.condition for each in factors for style in each.styles)
    try:
        rows = cover(
            levels, strength, (lambda row: possible(*picked(row).conditions)) if constrained else None
        )
    except TooManyCombinations as error:
        raise InputError("too-many-combinations", str(error), remedy=_FEWER) from None
    return [picked(dict(enumerate(row))) for row in rows.rows]
