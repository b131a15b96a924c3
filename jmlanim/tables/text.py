"""Reading a user's file, and comparing the words in it."""

from __future__ import annotations

import difflib
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from jmlanim.model.files import read_bytes
from jmlanim.model.source import InputError, Source

_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}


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


def tidy(text: str) -> str:
    """Without stray spaces, invisible marks and control characters."""
    if not text.isprintable():
        text = "".join(c for c in text if c.isspace() or unicodedata.category(c) not in ("Cc", "Cf", "Cs"))
    return " ".join(unicodedata.normalize("NFC", text).split())


def key(text: str) -> str:
    return narrow(tidy(text)).casefold()


def narrow(text: str) -> str:
    """East Asian keyboards type letters, digits and signs in full width."""
    return text if text.isascii() else text.translate(_NARROW)


def nearest(word: str, known: Iterable[str]) -> str:
    choices = {key(each): each for each in known}
    return next((choices[each] for each in difflib.get_close_matches(key(word), choices, 1)), "")


def suggestion(word: str, known: Iterable[str]) -> str:
    choices = {key(each): each for each in known}
    if near := nearest(word, choices.values()):
        return f"did you mean `{near}`?"
    return "there are " + listed([f"`{each}`" for each in choices.values()]) if choices else ""


def listed(words: list[str], most: int = 8) -> str:
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
