"""What `jmlanim check` prints, and its exit status."""

from __future__ import annotations

from dataclasses import dataclass, field

from jmlanim.analysis.findings import Finding, is_defect, unsuppressed
from jmlanim.analysis.rendering import as_json, as_sarif, as_text, tally
from jmlanim.cli.common import (
    BAD_INPUT,
    FINDING,
    FINE,
    UNDECIDED,
    gravest,
    print_json,
    tell,
)
from jmlanim.model.source import Diagnostic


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
