"""`jmlanim check`"""

from __future__ import annotations

import argparse
from dataclasses import dataclass, field
from pathlib import Path

from jmlanim.analysis.findings import CODES, Finding, is_defect, unsuppressed
from jmlanim.analysis.rendering import as_json, as_sarif, as_text, tally
from jmlanim.cli.common import (
    BAD_INPUT,
    FINDING,
    FINE,
    UNDECIDED,
    add_format,
    add_jobs,
    gravest,
    options_of,
    print_json,
    tell,
)
from jmlanim.cli.table_flags import add_table_flags, tables_and_others
from jmlanim.model.configuration import suppressed_codes
from jmlanim.model.source import Diagnostic

EXAMPLES = """examples:
  jmlanim check Purse.java
  jmlanim check src --suppress overflow --scripts findings
  jmlanim check src --format sarif > jml.sarif
  jmlanim check fares.xlsx --levels fares.pict --annotate marked.xlsx"""


@dataclass
class Output:
    """Gathers what the checks yield. Text is printed as it arrives."""

    format: str
    suppressed_codes: frozenset[str]
    findings: list[Finding] = field(default_factory=list)
    remarks: list[Diagnostic] = field(default_factory=list)
    summary: list[str] = field(default_factory=list)  # closing lines of the text format
    keys: dict[str, object] = field(default_factory=dict)  # of the JSON object, beside `findings`
    undecided: bool = False
    suppressed: int = 0

    def report(self, findings: list[Finding]) -> None:
        shown = unsuppressed(findings, self.suppressed_codes)
        self.suppressed += len(findings) - len(shown)
        self.findings += shown
        if self.format == "text":
            for each in shown:
                print(as_text(each), end="\n\n", flush=True)

    def remark(self, diagnostics: list[Diagnostic]) -> None:
        """An error among them means bad input."""
        tell(diagnostics)
        self.remarks += diagnostics

    def close(self) -> int:
        if self.format == "json":
            findings = [as_json(each) for each in self.findings]
            print_json({"findings": findings, "suppressed": self.suppressed, **self.keys})
        elif self.format == "sarif":
            print_json(as_sarif(self.findings, self.remarks))
        else:
            hidden = f", {self.suppressed} suppressed" if self.suppressed else ""
            print(*self.summary, tally(self.findings) + hidden, sep="\n")
        return gravest(
            BAD_INPUT if any(each.severity == "error" for each in self.remarks) else FINE,
            FINDING if any(map(is_defect, self.findings)) else FINE,
            UNDECIDED if self.undecided else FINE,
        )


def describe(parser: argparse.ArgumentParser) -> None:
    summary = "a specification, a folder of them, or a rule table"
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help=summary)
    add_format(parser, "sarif")
    parser.add_argument(
        "--suppress", action="append", default=[], choices=CODES, metavar="CODE", help="leave out this code"
    )
    add_jobs(parser)
    parser.add_argument("--scripts", type=Path, metavar="DIR", help="save each finding's animation here")
    tables = add_table_flags(parser)
    tables.add_argument("--annotate", type=Path, metavar="OUT.xlsx", help="write a copy with faults marked")
    tables.add_argument("--force", action="store_true", help="overwrite a file that jmlanim did not write")
    parser.epilog = EXAMPLES


def main(arguments: argparse.Namespace) -> int:
    output = Output(arguments.format, frozenset([*arguments.suppress, *suppressed_codes(Path.cwd(), CODES)]))
    tables, specifications = tables_and_others(arguments)
    if tables:
        from jmlanim.cli.check_tables import check_tables

        check_tables(tables, arguments, output)
    if specifications:
        _check_specifications(specifications, arguments, output)
    if arguments.scripts:
        _save_scripts(output.findings, arguments.scripts)
    return output.close()


def _check_specifications(paths: list[Path], arguments: argparse.Namespace, output: Output) -> None:
    from jmlanim.cli.check_specifications import check_specifications

    check_specifications(paths, options_of(arguments), arguments.jobs, output)


def _save_scripts(findings: list[Finding], folder: Path) -> None:
    from jmlanim.analysis.check.scripts import save_scripts

    save_scripts(findings, folder)
