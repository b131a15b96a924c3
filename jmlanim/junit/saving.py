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
            if path.exists() and not force and not _is_ours(path, texts[path]):
                raise not_ours(path)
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


def _is_ours(path: Path, new: str) -> bool:
    """A table has no place for the marker. It is known by its header, and by a marked file beside it."""
    if path.suffix != ".csv":
        return path.is_file() and MARKER.encode() in path.read_bytes()
    beside = any(_is_ours(path.with_suffix(suffix), "") for suffix in (".java", ".anim"))
    return beside and path.read_bytes().splitlines()[:1] == new.encode().splitlines()[:1]
