"""`jmlanim run`"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path

from jmlanim.animation.script.report import Report, Status, worst
from jmlanim.animation.script.session import Session
from jmlanim.cli.common import EXIT_STATUS, add_format, options_of, print_json, tell
from jmlanim.cli.progress import progress
from jmlanim.model.files import read_script, read_standard_input
from jmlanim.model.options import Options
from jmlanim.model.source import InputError


def describe(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scripts", nargs="+", metavar="SCRIPT", help="an .anim file, or - for standard input")
    add_format(parser)
    parser.epilog = "examples:\n  jmlanim run purse.anim\n  jmlanim run specs/*/*.anim --format json"


def main(arguments: argparse.Namespace) -> int:
    options, statuses, entries = options_of(arguments), [], []
    for path in arguments.scripts:
        status: Status = "passed"
        output: list[str] = []
        for report in replay(path, session_for(path, options)):
            tell(report.diagnostics)
            status = worst(status, report.status)
            output += report.output
            if arguments.format == "text" and report.output:
                print("\n".join(report.output), flush=True)
        statuses.append(status)
        entries.append({"path": path, "status": status, "output": output})
        if arguments.format == "text":
            print(f"{path}: {status}", flush=True)
    if arguments.format == "json":
        print_json({"scripts": entries})
    return EXIT_STATUS[worst(*statuses)]


def session_for(path: str, options: Options) -> Session:
    return Session(options, Path(path).parent)


def replay(path: str, session: Session) -> Iterator[Report]:
    try:
        script = read_standard_input() if path == "-" else read_script(Path(path))
    except InputError as error:
        yield Report("error", diagnostics=[error.diagnostic], halts=True)
        return
    with progress(f"replaying {script.path}", len(script.text.splitlines())) as advance:
        for report in session.replay(script):
            yield report
            advance()
