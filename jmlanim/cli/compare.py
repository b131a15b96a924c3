"""`jmlanim compare`"""

from __future__ import annotations

import argparse
from collections import Counter
from pathlib import Path

from jmlanim.analysis.compare import Comparison, compare
from jmlanim.analysis.rendering import witness_text
from jmlanim.animation.engine import Engine
from jmlanim.cli.common import FINDING, FINE, UNDECIDED, add_format, options_of, print_json, tell
from jmlanim.cli.progress import progress
from jmlanim.model.source import InputError


def describe(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", type=Path, metavar="OLD", help="the earlier or reference specification")
    parser.add_argument("new", type=Path, metavar="NEW", help="the one to judge; each is a file or a folder")
    add_format(parser)
    parser.epilog = (
        "examples:\n  jmlanim compare old/Purse.java Purse.java\n  jmlanim compare old src --format json"
    )


def main(arguments: argparse.Namespace) -> int:
    with progress("reading"):
        old, new = (Engine.load([each], options_of(arguments)) for each in (arguments.old, arguments.new))
    tell([*old.program.diagnostics, *new.program.diagnostics])
    found = []
    with progress("comparing") as advance:
        for each in compare(old, new):
            found.append(each)
            if arguments.format == "text":
                print(_text(each), flush=True)
            advance()
    if not found:
        raise InputError("nothing-to-compare", "neither side has a contract or an invariant")
    if arguments.format == "json":
        methods = [_entry(each) for each in found if each.name]
        print_json({"methods": methods, "invariants": [_entry(each) for each in found if not each.name]})
    else:
        print(", ".join(f"{count} {verdict}" for verdict, count in Counter(c.verdict for c in found).items()))
    if any(each.regresses for each in found):
        return FINDING
    lacks_parts = old.program.lacks_parts or new.program.lacks_parts
    return UNDECIDED if lacks_parts or any(each.verdict == "undecided" for each in found) else FINE


def _text(found: Comparison) -> str:
    subject = f"{found.owner}.{found.signature}" if found.name else f"invariants of {found.owner}"
    within = f" within {'; '.join(found.bounds)}" if found.bounds else ""
    lines = [f"{subject}: {found.verdict}{within}", *(f"  {each}" for each in found.remarks)]
    for each in found.differences:
        lines.append(f"  {each.headline}: {witness_text(each.witness) or 'any'}")
        lines.append(f"    {each.span}: {each.objection}")
    return "\n".join(lines)


def _entry(found: Comparison) -> dict[str, object]:
    return {
        "class": found.owner,
        "name": found.name,
        "signature": found.signature,
        "file": found.span.source.path,
        "line": found.span.line,
        "verdict": found.verdict,
        "differences": [
            {"kind": each.kind, "only": each.only, "witness": dict(each.witness), "objection": each.objection}
            for each in found.differences
        ],
        "bounds": list(found.bounds),
        "remarks": list(found.remarks),
    }
