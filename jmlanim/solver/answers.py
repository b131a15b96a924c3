"""What queries return and raise."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from jmlanim.solver.store import Fact
from jmlanim.solver.term import Value

if TYPE_CHECKING:
    from jmlanim.solver.model import Model


class Cancelled(Exception):
    """`Solver.cancel` stopped the query."""


class Undetermined(Exception):
    """A value or verdict is out of reach; the message says why."""


@dataclass(frozen=True)
class Yes:
    model: Model


@dataclass(frozen=True)
class No:
    """`bound` is None for a proof, and otherwise names the limit within which nothing was found."""

    bound: str | None = None


@dataclass(frozen=True)
class Unknown:
    reason: str


Answer = Yes | No | Unknown


@dataclass(frozen=True)
class Extreme:
    """`value` is attained, or None for unbounded. Unless `exact`, there may be values beyond it."""

    value: Value | None
    exact: bool


@dataclass(frozen=True)
class Range:
    """Ascending intervals whose outer ends are attained; None is an unbounded end.

    `exact`: no value lies outside them. `dense`: every value inside is attained. `nan`: NaN is a value too.
    `gappy`: it is known that not every value inside is attained.
    """

    intervals: tuple[tuple[Value | None, Value | None], ...]
    exact: bool
    dense: bool
    nan: bool = False
    gappy: bool = False


@dataclass(frozen=True)
class Core:
    """Facts in conflict, in their original order. `minimal`: each is known to be needed."""

    facts: tuple[Fact, ...]
    minimal: bool
