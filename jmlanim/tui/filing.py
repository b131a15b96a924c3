"""The dialogs that read and write files."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Collection
from pathlib import Path

from textual.app import App

from jmlanim.animation.script.report import Report
from jmlanim.animation.script.tree_pictures import TREE_FORMATS
from jmlanim.behaviors import BehaviorGraph, to_dot, to_mermaid
from jmlanim.model.files import write_atomically
from jmlanim.tui.dialogs import Answer, Field, Form, Question, Sheet
from jmlanim.tui.looks import text
from jmlanim.tui.workbench import Exchange, Workbench

_PICTURES = {"dot": ("Graphviz DOT", ".dot", to_dot), "mermaid": ("Mermaid", ".mmd", to_mermaid)}


def typed_path(typed: str) -> Path:
    return Path(os.path.expanduser(typed.strip("\"'")))


class Filing:
    def __init__(self, app: App[None], bench: Workbench) -> None:
        self._app, self._bench = app, bench

    async def save(self, rename: bool = False) -> bool:
        """Whether it was saved."""
        document = self._bench.document
        path = None if rename else document.path
        if path is None:
            field = Field("file", str(document.suggested_path), is_path=True)
            answer = await self._app.push_screen_wait(Form(Sheet("Save the animation", "Save", [field])))
            if not (answer and answer.values[0]):
                return False
            path = typed_path(answer.values[0])
            path = path if path.suffix.lower() == ".anim" else Path(f"{path}.anim")
        if document.is_foreign(path) and not await self._may_replace(path):
            return False
        report = await asyncio.wrap_future(self._bench.save(path))
        return report is not None and report.status == "passed"

    async def may_leave(self) -> bool:
        """Stops the solver, and asks what is to become of unsaved steps."""
        bench = self._bench
        if bench.thread.job and bench.thread.job.label:
            bench.thread.cancel()
        if not (bench.view and bench.view.unsaved):
            return True
        question = f"`{bench.view.title}` has steps that are not saved."
        answer = await self._app.push_screen_wait(
            Question("Unsaved steps", question, {"s": "Save", "d": "Discard"})
        )
        if answer == "d":
            bench.document.abandon()
        return answer == "d" or (answer == "s" and await self.save())

    async def offer_recovery(self) -> None:
        if backup := self._bench.document.left_behind():
            question = "An earlier run on these files ended with steps that were not saved."
            answers = {"r": "Recover", "d": "Discard"}
            answer = await self._app.push_screen_wait(Question("Unsaved steps were found", question, answers))
            if answer == "r":
                self._bench.recover(backup)
            elif answer == "d":
                backup.unlink(missing_ok=True)

    async def picture(self, graph: BehaviorGraph | None, active: Collection[int]) -> None:
        subjects = {"tree": "the execution tree"}
        if graph:
            subjects[graph.method.name] = f"the behaviours of {graph.method.name}"
        kinds = [(subject, form) for subject in subjects for form in _PICTURES]
        labels = [text(f"{subjects[subject]}, as {_PICTURES[form][0]}") for subject, form in kinds]

        def usual_name(answer: Answer) -> list[str]:
            subject, form = kinds[answer.choice]
            return [subject + _PICTURES[form][1]]

        sheet = Sheet(
            "Write a picture", "Write", [Field("file", is_path=True)], lambda: labels, hints=usual_name
        )
        if not (answer := await self._app.push_screen_wait(Form(sheet))):
            return
        path, form = typed_path(answer.values[0] or usual_name(answer)[0]), kinds[answer.choice][1]
        if graph and answer.choice >= len(_PICTURES):
            await self._write(path, lambda: _PICTURES[form][2]([graph], min(active, default=None)))
        else:
            session = self._bench.document.session
            await self._write(path, lambda: TREE_FORMATS[form](session.root, session.current))

    async def _write(self, path: Path, contents: Callable[[], str]) -> None:
        def work() -> Exchange:
            write_atomically(path, contents())
            return Exchange(Report(), heading=f"Wrote {path}")

        if not os.path.exists(path) or await self._may_replace(path):
            self._bench.perform(f"writing {path}", work)

    async def _may_replace(self, path: Path) -> bool:
        own = path == self._bench.document.path
        question = f"`{path}` {'was changed by another program' if own else 'exists already'}."
        return (
            await self._app.push_screen_wait(Question("Replace the file?", question, {"r": "Replace"})) == "r"
        )
