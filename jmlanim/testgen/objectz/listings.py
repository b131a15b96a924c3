"""The cases of a class as a script that checks them, and as a table."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator, Mapping, Sequence

from jmlanim.junit import TestCase
from jmlanim.junit.support import MARKER
from jmlanim.model.printing import spelled, spelled_statement
from jmlanim.model.values import EnumValue
from jmlanim.parse.objectz.values import NUMBER, Kind, Plain, Power, Product
from jmlanim.testgen.objectz.replay import Move, Sight
from jmlanim.testgen.tally import Entry

_HEADER = ("test", "operation", "criterion", "goal", "literals", "status", "calls", "expected")


def as_script(heading: Sequence[str], runs: Mapping[TestCase, list[Move]]) -> str:
    """`heading` has the lines that load the specification."""
    lines = [MARKER, *heading]
    for at, (test, moves) in enumerate(runs.items()):
        lines += ["", *["reset"] * bool(at), *(f"// {each}" for each in test.description.splitlines())]
        for move in moves:
            lines.append("expect refused " * move.refused + spelled_statement(move.statement))
            lines += (f"expect {each}" for each in _claims(move))
    return "\n".join([*lines, ""])


def as_table(rows: Sequence[tuple[Entry, TestCase | None]], runs: Mapping[TestCase, list[Move]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_HEADER)
    for entry, test in rows:
        moves = runs.get(test, []) if test else []
        literals = "; ".join(f"{'T' if value else 'F'}: {each}" for each, value in entry.literals.items())
        calls = "; ".join(spelled_statement(each.statement) for each in moves)
        expected = ["refused"] * any(each.refused for each in moves) + [*_claims(moves[-1])] if moves else []
        status = entry.mark.standing.status + (f": {entry.mark.reason}" if entry.mark.reason else "")
        goal = f"'{entry.text}" if entry.text.startswith(tuple("=+-@")) else entry.text  # never a formula
        name = test.name if test and moves else ""
        writer.writerow(
            [name, entry.method.name, entry.kind, goal, literals, status, calls, "; ".join(expected)]
        )
    return text.getvalue()


def _claims(move: Move) -> Iterator[str]:
    for sight in move.outputs:
        yield from _claim(sight, [*map(spelled, sight.columns)])
    for sight in move.attributes:
        yield from _claim(sight, [".".join([spelled(sight.start), *(each.name for each in sight.path)])])


def _claim(sight: Sight, names: list[str]) -> Iterator[str]:
    """In Z. An output that is a set is read as the sequence of its members."""
    kind = NUMBER if sight.is_size else sight.path[-1].kind
    if not sight.values or len(names) > 1:
        return
    name = names[0].removesuffix(".length")
    if isinstance(kind, Power) and names == [*map(spelled, sight.columns)] and not _is_attribute(sight):
        kind = Power(kind.element, ordered=True)
    subject = f"#{name}" if sight.is_size else name
    yield " ∨ ".join(f"{subject} = {in_z(kind, each)}" for each in sight.values)


def _is_attribute(sight: Sight) -> bool:
    return any(each.kind != "ghost" for each in sight.path[-1].fields)


def in_z(kind: Kind | None, value: object) -> str:
    if isinstance(kind, Plain):
        return (
            value.decl.enum_constants[value.ordinal] if isinstance(value, EnumValue) else str(value).lower()
        )
    assert isinstance(value, tuple) and kind is not None
    if isinstance(kind, Product):
        return f"({', '.join(map(in_z, kind.parts, value))})"
    members = ", ".join(in_z(kind.element, each) for each in value)
    return f"⟨{members}⟩" if kind.ordered else f"{{{members}}}" if value else "∅"
