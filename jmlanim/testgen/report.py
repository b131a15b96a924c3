"""Goals as text and as JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from jmlanim.testgen.criteria import COMPOSED, CRITERIA, Standing, rebuilt_dnf
from jmlanim.testgen.tally import Entry

_SIGNS = {True: "T", False: "F", None: "-"}


def as_json(entry: Entry) -> dict[str, object]:
    return {
        "class": entry.owner.nested_name,
        "method": entry.method.name,
        "criterion": entry.kind,
        "goal": entry.text,
        "case": entry.case or None,
        "literals": dict(entry.literals),
        "major": entry.major,
        "status": entry.mark.standing.status,
        "reason": entry.mark.reason,
        "forced": entry.mark.forced,
        "calls": list(entry.mark.trial.lines) if entry.mark.trial else [],
    }


def summary(entries: Sequence[Entry]) -> list[str]:
    """A line for each kind of goal."""
    lines = []
    for kind in dict.fromkeys(each.kind for each in entries if each.kind != "values"):
        counts = Counter(_status(each) for each in entries if each.kind == kind)
        label = {"behavior": "behaviours", "boundary": "boundaries"}.get(kind, kind)
        lines.append(f"{label}: {', '.join(f'{counts[each]} {each}' for each in sorted(counts))}")
    return lines


def tables(entries: Sequence[Entry]) -> Iterator[str]:
    """Each method's truth tables, and its other goals that no test meets."""
    for (owner, method), own in groupby(entries, key=lambda each: (each.owner, each.method)):
        yield f"{owner.nested_name}.{method.signature}"
        for case, group in groupby(own, key=lambda each: each.case):
            rows = list(group)
            if case:
                yield from _table(case, rows)
            else:
                missed = (each for each in rows if not (each.mark.trial and each.mark.forced))
                yield from (f"  {each.kind} {each.text}: {_verdict(each)}" for each in missed)
        yield ""


def _table(case: int, rows: Sequence[Entry]) -> Iterator[str]:
    columns = rows[0].columns
    letters = [chr(ord("a") + at % 26) + "'" * (at // 26) for at in range(len(columns))]
    yield f"  case {case}, {(CRITERIA | COMPOSED)[rows[0].kind]}"
    yield from (f"    {letter}: {text}" for letter, text in zip(letters, columns, strict=True))
    yield f"    {''.join(f' {each:<2}' for each in letters)}  requires"
    for row in rows:
        cells = (
            ("[{}]" if each == row.major else " {} ").format(_SIGNS[row.literals.get(each)])
            for each in columns
        )
        yield f"    {''.join(cells)}  {_SIGNS[row.outcome]:<9} {_verdict(row)}"
    true = (row for row in rows if row.outcome and row.mark.standing is Standing.COVERED)
    whole = [
        tuple(row.literals[each] for each in columns) for row in true if len(row.literals) == len(columns)
    ]
    if terms := rebuilt_dnf(whole):
        texts = (" && ".join("!" * (not value) + letters[at] for at, value in each.items()) for each in terms)
        yield f"    the true rows give: {' || '.join(each or 'true' for each in texts)}"


def _status(entry: Entry) -> str:
    return entry.mark.standing.status + ("" if entry.mark.forced else " unless the code chooses otherwise")


def _verdict(entry: Entry) -> str:
    return _status(entry) + (f": {entry.mark.reason}" if entry.mark.reason else "")
