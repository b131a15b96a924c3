"""Writing suites to a folder without losing anybody's work."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from jmlanim.junit.suite import Suite
from jmlanim.model.files import MARKER, not_ours
from jmlanim.model.source import InputError


def save(suites: Sequence[Suite], folder: Path, force: bool = False) -> list[Path]:
    """Writes every file or none. A file without the marker line is replaced only by `force`."""
    texts: dict[Path, str] = {}
    for suite in suites:
        for name, text in suite.files.items():
            if texts.setdefault(folder / name, text) != text:
                raise InputError("name-clash", f"two test classes would both be written to {folder / name}")
    drafts = {path: path.with_name(f".{path.name}.{os.getpid()}.tmp") for path in texts}
    written = []
    try:
        for path in texts:
            if path.exists() and not force:
                _check_ours(path, texts[path])
        for path, draft in drafts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            written.append(draft)
            draft.write_bytes(texts[path].encode())
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise InputError(
            "cannot-write", f"cannot write {error.filename or folder}: {error.strerror}"
        ) from None
    finally:
        for draft in written:
            draft.unlink(missing_ok=True)
    return list(texts)


def _check_ours(path: Path, new: str) -> None:
    """A table has no place for the marker. It is known by a marked file beside it, and by its header."""
    is_table = path.suffix == ".csv"
    bearers = [path.with_suffix(".java"), path.with_suffix(".anim")] if is_table else [path]
    if not any(each.is_file() and MARKER.encode() in each.read_bytes() for each in bearers):
        raise not_ours(path)
    if is_table and path.read_bytes().splitlines()[:1] != new.encode().splitlines()[:1]:
        message = f"{path} has other columns than the new table, and may hold your own changes"
        raise InputError("would-overwrite", message, remedy="move it, or pass --force")
