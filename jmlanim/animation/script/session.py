"""An animation in progress: its specification, its options, its tree, and where in the tree it is."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from jmlanim.animation import validity
from jmlanim.animation.describing import Describer
from jmlanim.animation.encoding.invocation import Exit
from jmlanim.animation.encoding.values import Unsupported
from jmlanim.animation.engine import Engine
from jmlanim.animation.expectations import blame_for, violation_text
from jmlanim.animation.instantiation import Undecided
from jmlanim.animation.parts import Part
from jmlanim.animation.remarks import remarks
from jmlanim.animation.script import history, questions
from jmlanim.animation.script.history import STEP_OPTIONS, Node
from jmlanim.animation.script.report import Report, worst
from jmlanim.animation.script.stepping import attempt, without_behavior
from jmlanim.animation.script.syntax import KEYWORDS, MAX_STATEMENT, QUESTIONS, Text, lines_of
from jmlanim.animation.state import State
from jmlanim.animation.steps import Refusal, Step
from jmlanim.behaviors import graph_of
from jmlanim.model.expressions import Call
from jmlanim.model.files import relative_path
from jmlanim.model.options import OPTIONS, Options
from jmlanim.model.source import NOWHERE, Diagnostic, InputError, Source, Span
from jmlanim.model.statements import Invoke
from jmlanim.solver import Solver


class Session:
    """Runs statements. Nothing that it is given raises, except `Cancelled` from a cancelled solver,
    which leaves the session as it was before the statement."""

    def __init__(self, options: Options | None = None, folder: Path = Path()) -> None:
        """`folder` is what `load` paths are relative to."""
        self.options = options or Options()
        self.folder = folder
        self.paths: list[Path] = []
        self.ignored: list[tuple[str, int]] = []
        self.root = self.current = Node(None, "", self.options)
        self.heading: list[str] = []  # the comments that a script starts with
        self.unreplayed: list[
            str
        ] = []  # the rest of a script that stopped, kept so that saving loses nothing
        self._start: State | None = None
        self._told: set[str] = set()

    @property
    def engine(self) -> Engine:
        return self.start.engine

    @property
    def solver(self) -> Solver | None:
        """For another thread to cancel. Unlike `engine`, it loads nothing."""
        return start.engine.solver if (start := self._start) else None

    @property
    def start(self) -> State:
        if self._start is None:
            self._start = State.initial(Engine.load(self.paths, self.options, self.ignored))
        return self._start

    @property
    def state(self) -> State:
        return self.current.step.state if self.current.step else self.start

    @property
    def steps(self) -> list[Step]:
        """From the start to the current state."""
        return [node.step for node in self.current.path() if node.step]

    def execute(self, line: str) -> Report:
        """Run what a user typed. Unlike a script's lines, only what succeeds is kept for saving."""
        report = Report()
        for text, written in lines_of(Source("<input>", line)):
            report.merge(each := self._run(text, written, keep=False))
            if each.halts:
                break
        return report

    def ask(self, line: str) -> Report:
        """Run one question, such as `expect` or `show`, without keeping it."""
        kept = list(self.current.lines)
        report = self.execute(line.replace("\n", " "))
        self.current.lines = kept
        return report

    def replay(self, script: Source) -> Iterator[Report]:
        """Run a script, one report a statement, up to the first that halts it."""
        lines = lines_of(Source(script.path, script.text.rstrip("\n")))
        for text, written in lines:
            report = self._run(text, written, keep=True)
            if report.halts:
                self.unreplayed = [written, *(line for _, line in lines)]
            yield report

    def load(self, paths: Sequence[Path]) -> Report:
        return self._guarded(lambda report: self._load(paths, report), NOWHERE)

    def reload(self) -> Report:
        """Read the specification again and replay the steps so far, up to the first that no longer works."""
        return self._guarded(
            lambda report: self._reread(self.paths, self.options, self.ignored, report), NOWHERE
        )

    def go_to(self, node: Node) -> Report:
        return self._guarded(lambda report: self._go_to(node, report), NOWHERE)

    def script(self, folder: Path | None = None) -> str:
        """The whole tree as a script that is to be saved in `folder`."""
        reading = [name for name in OPTIONS if name not in STEP_OPTIONS]
        lines = [*self.heading, *history.option_lines(Options(), self.options, reading)]
        lines += (f"load {relative_path(path, folder or self.folder)}" for path in self.paths)
        lines += (f"ignore {file}:{line}" for file, line in self.ignored)
        lines += history.replay_lines(self.root, self.current, Options(), self.options)
        return "\n".join([*lines, *self.unreplayed, ""])

    def _guarded(self, work: Callable[[Report], None], span: Span) -> Report:
        report = Report()
        try:
            work(report)
        except InputError as error:
            located = (
                error.diagnostic
                if error.diagnostic.span is not NOWHERE
                else replace(error.diagnostic, span=span)
            )
            report.add("error", located)
            report.halts = True
        except Unsupported as error:
            report.add("undecided", error.diagnostic)
            report.halts = True
        except (Undecided, RecursionError) as error:
            reason = str(error) if isinstance(error, Undecided) else "it nests too deeply"
            report.add("undecided", Diagnostic("warning", "undecided", f"this is undecided: {reason}", span))
            report.halts = True
        if self._start:
            report.diagnostics[:0] = self._untold(self._start.engine.program.diagnostics)
        return report

    def _untold(self, diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
        new = [each for each in diagnostics if each.headline() not in self._told]
        self._told.update(each.headline() for each in new)
        return new

    def _run(self, text: Text, written: str, keep: bool) -> Report:
        if not text:
            if written.strip() or keep:
                (self.current.lines if self.paths else self.heading).append(written.rstrip())
            return Report()
        word = next((each for each in KEYWORDS if text.after(each) is not None), "")
        rest = text.after(word) if word else text
        assert rest is not None
        node = self.current
        report = self._guarded(lambda report: self._dispatch(word, text, rest, report), text.span)
        comment = (
            written[text.span.end - text.source.line_starts[text.span.line - 1] :].lstrip("; \t").rstrip()
        )
        if word in QUESTIONS:
            report.halts = report.status == "error"
            kept = keep or (word == "expect" and report.status == "passed")
            node.lines += [written.strip()] if kept and not report.halts else []
        elif comment and not report.halts:
            if self.current is not node and word not in ("back", "reset"):
                self.current.comment = comment
            else:
                self.current.lines.append(comment)
        return report

    def _dispatch(self, word: str, text: Text, rest: Text, report: Report) -> None:
        if len(text.masked) > MAX_STATEMENT:
            raise InputError("too-large", f"a statement may have {MAX_STATEMENT:,} characters", text.span)
        if word in ("next", "reset", "changes", "counterexample") and rest:
            raise InputError("syntax", f"nothing may follow `{word}`", rest.span)
        match word:
            case "load":
                if not rest:
                    raise InputError("syntax", "`load` takes a path", text.span)
                self._load([self.folder / str(rest).strip('"').replace("\\", "/")], report)
            case "option":
                self._option(rest, report)
            case "ignore":
                self._ignore(rest, report)
            case "back":
                self._back(rest.number("`back`", 10**9 - 1) if rest else 1, text.span)
            case "reset":
                self.current = self.root
            case "tree" | "offers" | "changes" | "counterexample":
                self._give_insight(word, rest, report)
            case "next":
                self._next(text.span, report)
            case "expect":
                questions.expect(self.state, rest, report)
            case "show":
                questions.show(self.state, rest, report)
            case "why":
                questions.why(self.state, rest, report)
            case _:
                self._advance(self.current, *attempt(self.state, text), text.span, report)

    def _give_insight(self, word: str, rest: Text, report: Report) -> None:
        from jmlanim.animation.script import insights  # few scripts need it, and all would wait for it

        match word:
            case "tree":
                insights.draw_tree(self.root, self.current, rest, report)
            case "offers":
                insights.list_offers(self.state, rest, report)
            case "changes":
                insights.list_changes(self.steps, report)
            case _:
                insights.list_counterexamples(self.steps, report)

    def _advance(
        self, parent: Node, outcome: Step | Refusal, written: str, span: Span, report: Report
    ) -> None:
        if isinstance(outcome, Refusal):
            report.explanation, report.halts = outcome.explanation, True
            message = "\n    ".join([f"`{written}` is refused", *outcome.explanation.lines()])
            doubtful = outcome.draft.state.dropped or outcome.draft.state.doubt
            report.add("undecided" if doubtful else "failed", Diagnostic("error", "refused", message, span))
            report.diagnostics += questions.refusal_remarks(outcome)
            return
        if outcome.undecided:
            message = f"it is not known whether this step can happen: {outcome.undecided}"
            report.add("undecided", Diagnostic("warning", "undecided", message, span))
        elif outcome.state.doubt != outcome.before.doubt:
            report.add("undecided", Diagnostic("warning", "undecided", outcome.state.doubt, span))
        if not outcome.undecided:
            self._comment_on(outcome, written, span, report)
        if outcome.state.dropped:
            report.status = worst(report.status, "undecided")
        self.current = parent.child(written, self.options)
        for later, _ in self.current.walk():
            later.step = None  # a branch that is taken again hangs on the new state
        self.current.step = outcome

    def _comment_on(self, step: Step, written: str, span: Span, report: Report) -> None:
        found = remarks(step)
        once = [each for each in found if each.code in ("left-open", "from-body")]
        report.diagnostics += [each for each in found if each not in once] + self._untold(once)
        for verdict in validity.verdicts(step.state):
            if verdict.status == "violated" and (text := violation_text(step.state, verdict)):
                message, blame = f"after `{written}`, {text}", blame_for(step, verdict)
                report.diagnostics.append(
                    Diagnostic("warning", "violated", message, verdict.origin.span, blame)
                )
            elif verdict.status != "holds":
                message = f"after `{written}`, it is not known whether this holds"
                report.add("undecided", Diagnostic("warning", "undecided", message, verdict.origin.span))
        statement = step.statement
        if (
            isinstance(statement, Invoke)
            and statement.result is None
            and isinstance(statement.call, Call)
            and step.result is not None
        ):
            description = Describer(step.state).describe(Part(statement.call, step.result))
            report.output.append(f"{written} {'=' if description.fixed else 'in'} {description}")

    def _back(self, count: int, span: Span) -> None:
        if count > self.state.depth:
            taken = (
                "no step has"
                if not self.state.depth
                else f"only {self.state.depth} step{'s have' if self.state.depth > 1 else ' has'}"
            )
            raise InputError("nothing-to-undo", f"{taken} been taken", span)
        for _ in range(count):
            self.current = self.current.parent or self.root

    def _next(self, span: Span, report: Report) -> None:
        node, step = self.current, self.current.step
        if not (node.parent and step and isinstance(step.statement, Invoke)):
            raise InputError("nothing-to-retry", "`next` follows a call", span)
        chosen = step.calls[-1].exit
        behaviors = list(graph_of(step.calls[-1].transition.method).behaviors)
        if chosen != Exit():
            behaviors = behaviors[
                next((at + 1 for at, each in enumerate(behaviors) if chosen.admits(each)), 0) :
            ]
        for behavior in behaviors:
            outcome, written = _attempt_line(
                step.before, f"{without_behavior(node.text)} behavior {behavior.number}"
            )
            if isinstance(outcome, Step):
                report.output.append(f"behavior {behavior.number} ({behavior.exit}): {behavior.guard}")
                self._advance(node.parent, outcome, written, span, report)
                return
        report.add(
            "failed",
            Diagnostic("error", "refused", "the last call has no further behaviour that can occur", span),
        )
        report.halts = True

    def _load(self, paths: Sequence[Path], report: Report) -> None:
        if any("\0" in str(each) for each in paths):
            raise InputError("no-such-file", "a path cannot contain a NUL character")
        if new := [each for each in paths if each.resolve() not in map(Path.resolve, self.paths)]:
            self._reread([*self.paths, *new], self.options, self.ignored, report)

    def _option(self, text: Text, report: Report) -> None:
        if not (sides := text.assignment()):
            raise InputError("syntax", "`option` takes `NAME = VALUE`", text.span)
        options = self.options.with_option(str(sides[0]), str(sides[1]), text.span)
        if self._start and str(sides[0]) not in STEP_OPTIONS and options != self.options:
            self._reread(self.paths, options, self.ignored, report)
        self.options = options
        if self._start:
            self.engine.configure(options)

    def _ignore(self, text: Text, report: Report) -> None:
        if not (match := re.fullmatch(r"(.+?):(\d{1,9})(?::\d+)?", str(text))):
            raise InputError("syntax", "`ignore` takes `FILE:LINE`", text.span)
        entry = match[1].replace("\\", "/"), int(match[2])
        if entry not in self.ignored:
            self._reread(self.paths, self.options, [*self.ignored, entry], report, entry)
        clause = self.engine.reader.ignored_clauses[entry]
        report.diagnostics.append(Diagnostic("note", "ignored", "going on without this clause", clause))

    def _reread(
        self,
        paths: list[Path],
        options: Options,
        ignored: list[tuple[str, int]],
        report: Report,
        must_hit: tuple[str, int] | None = None,
    ) -> None:
        engine = Engine.load(paths, options, ignored)
        if must_hit and must_hit not in engine.reader.ignored_clauses:
            raise InputError("no-such-clause", f"there is no clause at {must_hit[0]}:{must_hit[1]}")
        target = self.current
        self.paths, self.options, self.ignored = paths, options, ignored
        self._start, self.current = State.initial(engine), self.root
        for node, _ in self.root.walk():
            node.step = None
            node.options = history.with_step_options(options, node.options)
        self._go_to(target, report)

    def _go_to(self, target: Node, report: Report) -> None:
        """Replays the steps on the way that have no state yet, and stops before one that fails."""
        reached = self.root
        try:
            for number, node in enumerate(target.path(), 1):
                if node.step is None and not self._restore(
                    node, reached.step.state if reached.step else self.start, number, report
                ):
                    break
                reached = node
        finally:
            self.current = reached
            self.engine.configure(self.options)

    def _restore(self, node: Node, before: State, number: int, report: Report) -> bool:
        self.engine.configure(node.options)
        try:
            outcome, _ = _attempt_line(before, node.text)
        except (InputError, Unsupported) as error:
            reasons = [error.diagnostic.message]
        except Undecided as error:
            reasons = [str(error)]
        else:
            if isinstance(outcome, Step):
                node.step = outcome
                return True
            report.explanation, reasons = outcome.explanation, outcome.explanation.lines()
        message = "\n    ".join([f"step {number}, `{node.text}`, no longer works", *reasons])
        report.add("failed", Diagnostic("error", "stale-step", message))
        report.halts = True
        return False


def _attempt_line(state: State, line: str) -> tuple[Step | Refusal, str]:
    text, _ = next(lines_of(Source("<animation>", line)))
    return attempt(state, text)
