"""Parses a file's declarations with tree-sitter.

It sees only an outline. Bodies are emptied, since they may be `{ ... }`, unfinished or JML, and
constructors without one, which its grammar refuses, are given one.
"""

from __future__ import annotations

import re
from bisect import bisect_left

import tree_sitter
import tree_sitter_java

from jmlanim.model.source import Source, Span

_JAVA = tree_sitter.Language(tree_sitter_java.language())
_BODY = re.compile(r"\brecord\s+\w+\s*[<(][^{;]*\{|(\)[\s\[\]]*(?:throws\s[\w\s.,]+)?|\bstatic\s*)\{")
_BRACE = re.compile(r"[{}]")
_CLASS_NAME = re.compile(r"\b(?:class|enum|record)\s+([\w$]+)")
_BODILESS = re.compile(
    r"(?<=[;{}])\s*+(?:(?:@[\w.]++|public|protected|private|<[^;{}()]*>)\s++)*+"
    r"([\w$]++)\s*+\([^;{}]*\)\s*+(?:throws\s[\w\s.,]++)?;"
)


class Outline:
    def __init__(self, source: Source, code: str) -> None:
        """`code` is the source without comments."""
        self.source = source
        self.code = code
        # One byte for each character keeps tree-sitter's offsets equal to ours.
        text = _without_bodies(code if code.isascii() else re.sub(r"[^\0-~]", _ascii, code))
        classes = set(_CLASS_NAME.findall(text))
        self._inserted: list[int] = []

        def with_body(match: re.Match[str]) -> str:
            if match[1] not in classes:
                return match[0]
            self._inserted.append(match.end() - 1 + len(self._inserted))
            return match[0][:-1] + "{}"

        self.root = tree_sitter.Parser(_JAVA).parse(_BODILESS.sub(with_body, text).encode()).root_node

    def start(self, node: tree_sitter.Node) -> int:
        return node.start_byte - bisect_left(self._inserted, node.start_byte)

    def end(self, node: tree_sitter.Node) -> int:
        return node.end_byte - bisect_left(self._inserted, node.end_byte)

    def span(self, node: tree_sitter.Node) -> Span:
        return Span(self.source, self.start(node), self.end(node))

    def text(self, node: tree_sitter.Node) -> str:
        return self.code[self.start(node) : self.end(node)]


def first_error(node: tree_sitter.Node) -> tree_sitter.Node:
    while not node.is_error and (faulty := next((child for child in node.children if child.has_error), None)):
        node = faulty
    return node


def _ascii(match: re.Match[str]) -> str:
    return " " if match[0].isspace() or match[0] in "\ufeff\u200b" else "_"


def _without_bodies(code: str) -> str:
    pieces, kept, position = [], 0, 0
    while opening := _BODY.search(code, position):
        position, depth = opening.end(), 1
        if opening[1] is None:
            continue
        for brace in _BRACE.finditer(code, position):
            depth += 1 if brace[0] == "{" else -1
            if depth == 0:
                pieces += [code[kept:position], " " * (brace.start() - position)]
                kept = position = brace.start()
                break
        else:
            break
    return "".join(pieces) + code[kept:]
