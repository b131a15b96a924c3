"""The text on arrows and lifelines."""

from __future__ import annotations

import html
import re
from typing import NamedTuple

from jmlanim.model.source import Span
from jmlanim.monitor.automaton import NEW, Unsupported

NAME = r"(?:[^\W\d]|\$)[\w$]*"
QUALIFIED = rf"{NAME}(?:\.{NAME})*"
_TAG = re.compile(
    r"(?i)(?<!<)</?(?:[bius]|em|strong|code|font|color|size|back|plain)(?:[: ][^<>]*)?>|\*\*|\"\""
)
_STEREOTYPE = re.compile(r"<<[^<>]*>>|«[^«»]*»")
_NUMBER = re.compile(r"^\d+(?:\.\d+)*(?:[.:)] ?| )")
_TIMED = re.compile(r"(?:after|every|at)(?: ?\( ?| )\d|when ?\(.*[<>=]|when ")


class Trigger(NamedTuple):
    """A transition's label, `events [guard] / action`. Events that are prose stay as they are."""

    events: tuple[str, ...]
    guard: str
    action: str | None


def plain(text: str) -> str:
    """Without line breaks, markup and character codes."""
    text = _TAG.sub("", re.sub(r"(?i)\\[nlrt]|<br ?/?>", " ", text))
    text = re.sub(r"<U\+([0-9A-Fa-f]{4,5})>", r"&#x\1;", text)
    text = re.sub(r"(?<!&)#(\d{1,6};)", r"&#\1", re.sub(r"(?<!&)#([a-z]+;)", r"&\1", text))
    return " ".join(re.sub(r"&#?\w{1,8};", lambda code: html.unescape(code[0]), text).split())


def is_name(text: str) -> bool:
    return bool(re.fullmatch(NAME, text))


def is_class_name(text: str) -> bool:
    return bool(re.fullmatch(QUALIFIED, text))


def _masked(text: str) -> str:
    """The same length, with spaces for all that lies inside brackets or strings."""
    text = re.sub(r'"[^"]*"', lambda string: '"' * len(string[0]), text)
    signs, depth = [], 0
    for sign in text:
        depth -= sign in ")]" and depth > 0
        signs.append(" " if depth else sign)
        depth += sign in "(["
    return "".join(signs)


def method_in(text: str) -> str:
    """The `m` of `1.2: r = x.m(a) : T`, or `new`. Anything else is given back, and names no method."""
    if re.match(r"(?i)(?:<<|«) ?(?:create|new)|new(?:$| ?\(| [A-Z])", text):
        return NEW
    text = _NUMBER.sub("", _STEREOTYPE.sub("", text).strip())
    shape = rf"(?:[\w$<>\[\] ]+ ?:?= ?)?(?:{NAME}\.)?({NAME}) ?(?:\( *\))?(?: ?(?::|->) ?[\w$.<>\[\], ?]+)?;?"
    found = re.fullmatch(shape, _masked(text))
    return found[1] if found else text


def trigger_in(text: str, span: Span) -> Trigger:
    text = plain(text)
    mask = _masked(text)
    slash = mask.find("/") if "/" in mask else len(text)
    bracket = mask.find("[", 0, slash) if "[" in mask[:slash] else slash
    guard = text[bracket + 1 : slash].strip().removesuffix("]").strip()
    if _TIMED.match(text):
        raise Unsupported("a time or change event", span)
    cuts = [(-1, 0), *(each.span() for each in re.finditer(r",|\|\|?| or ", mask[:bracket])), (bracket, 0)]
    pieces = (text[cuts[at][1] : cuts[at + 1][0]].strip() for at in range(len(cuts) - 1))
    events = tuple(dict.fromkeys(method_in(each) for each in pieces if each))
    action = text[slash + 1 :].strip() if slash < len(text) else None
    return Trigger((), "else", action) if events == ("else",) else Trigger(events, guard, action)


def class_in(label: str) -> str | None:
    """The `C` of `x:C`, `:C` or `C`."""
    text = _STEREOTYPE.sub("", plain(label)).strip("_ ")
    found = re.fullmatch(rf"(?:[^:]*: ?)?({QUALIFIED}) ?(?:<.*>|~.*~)?", text)
    return found[1] if found else None
