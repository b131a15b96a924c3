"""What `compare` says."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from jmlanim.model.source import Span

Verdict = Literal["equivalent", "stronger", "weaker", "incomparable", "added", "removed", "undecided"]
Side = Literal["old", "new"]


@dataclass(frozen=True)
class Difference:
    """An input that `only` one side admits, or an outcome or a state that it alone allows."""

    kind: Literal["input", "outcome", "state"]
    only: Side
    witness: Mapping[str, object]
    objection: str  # what the other side has against it
    span: Span

    @property
    def weakens(self) -> bool:
        return (self.only == "old") == (self.kind == "input")

    @property
    def headline(self) -> str:
        what = {"input": "admits this input", "outcome": "allows this outcome", "state": "allows this state"}
        return f"only the {self.only} specification {what[self.kind]}"


@dataclass(frozen=True)
class Comparison:
    """Of one method or, without a `name`, of a class's invariants."""

    owner: str
    name: str
    signature: str
    span: Span
    verdict: Verdict
    differences: tuple[Difference, ...] = ()
    bounds: tuple[str, ...] = ()  # within which no further difference was found
    remarks: tuple[str, ...] = ()

    @property
    def regresses(self) -> bool:
        """An undecided one does too, if it is known to be weaker or incomparable."""
        return self.verdict in ("incomparable", "removed") or any(each.weakens for each in self.differences)
