"""Reading and writing the user's own files."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from jmlanim.model.source import InputError, Source

MAX_BYTES = 16 * 2**20
MARKER = "// Written by jmlanim, which may overwrite this file. Delete this line to keep your own changes."


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return _bounded(file, str(path))
    except OSError as error:
        raise InputError("unreadable", f"cannot read {path}: {error.strerror}") from None


def _bounded(file: BinaryIO, name: str) -> bytes:
    """A pipe or a device has no size to ask for."""
    if len(content := file.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise InputError("too-large", f"{name} is larger than {MAX_BYTES // 2**20} MB")
    return content


def read_text(path: Path, encoding: str) -> Source:
    """Strictly: two levels that differ in an undecodable letter must not become one."""
    remedy = "save it as UTF-8, or name its encoding, as in --encoding cp1252 or --encoding utf-16"
    content = read_bytes(path)
    try:
        text = content.decode(encoding)
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError("not-text", f"line {line} of {path} is not {encoding} text", remedy=remedy) from None
    if "\0" in text:
        raise InputError("not-text", f"{path} is not {encoding} text", remedy=remedy)
    return Source(str(path), text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))


def read_script(path: Path) -> Source:
    return _script(str(path), read_bytes(path))


def read_standard_input() -> Source:
    return _script("<stdin>", _bounded(sys.stdin.buffer, "standard input"))


def _script(name: str, content: bytes) -> Source:
    return checked_script(name, io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace").read())


def checked_script(name: str, text: str) -> Source:
    if "\0" in text:
        raise InputError("not-text", f"{name} is not UTF-8 text", remedy="if it is UTF-16, save it as UTF-8")
    return Source(name, text)


def not_ours(path: Path) -> InputError:
    remedy = "move it, write somewhere else, or pass --force"
    return InputError("would-overwrite", f"{path} was not written by jmlanim", remedy=remedy)


def write_atomically(path: Path, content: str | bytes | Iterator[bytes]) -> None:
    """Whatever happens, the file holds either its old content or the new one."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        content = content.encode() if isinstance(content, str) else content
        with partial.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
        partial.replace(path)
    except OSError as error:
        raise InputError("unwritable", f"cannot write {path}: {error.strerror}") from None
    finally:
        partial.unlink(missing_ok=True)


def relative_path(path: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # on another drive
        return path.resolve().as_posix()
