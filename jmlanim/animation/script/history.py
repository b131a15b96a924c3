"""The execution tree, and the script that rebuilds it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from jmlanim.animation.steps import Step
from jmlanim.model.options import OPTIONS, Options

# These take effect from their line on. The others bear on reading, and so on the whole animation.
STEP_OPTIONS = ("timeout", "max-length", "max-objects", "invariants")


@dataclass(eq=False)
class Node:
    """A step, as the text that replays it. `step` is None at the root, and in a branch that has not
    been replayed since the specification was last read."""

    parent: Node | None
    text: str
    options: Options
    step: Step | None = None
    children: list[Node] = field(default_factory=list)
    # Lines that change no state and are saved with it: expectations, `show`s and comments.
    lines: list[str] = field(default_factory=list)
    comment: str = ""

    def path(self) -> list[Node]:
        """The steps from the start to here."""
        nodes, node = [], self
        while node.parent:
            nodes.append(node)
            node = node.parent
        return nodes[::-1]

    def child(self, text: str, options: Options) -> Node:
        """The child for this step; taking the same step again returns to its branch."""
        for each in self.children:
            if each.text == text and each.options == options:
                return each
        self.children.append(Node(self, text, options))
        return self.children[-1]

    def walk(self, last: frozenset[Node] = frozenset()) -> Iterator[tuple[Node, int]]:
        """This node and all below it, each with its depth. Branches through `last` come last."""
        pending = [(self, 0)]
        while pending:
            node, depth = pending.pop()
            yield node, depth
            pending += ((each, depth + 1) for each in sorted(node.children, key=last.__contains__)[::-1])


def drawing(root: Node, current: Node) -> list[tuple[str, Node]]:
    """One line a node. Only forks indent, so a long animation stays narrow."""
    lines, pending = [], [(root, "", "")]
    while pending:
        node, first, rest = pending.pop()
        lines.append((f"{first}{'●' if node is current else '○'} {node.text or 'start'}", node))
        for position, each in reversed(list(enumerate(node.children, 1))):
            forks = (
                ("", "")
                if len(node.children) == 1
                else ("└─", "  ")
                if position == len(node.children)
                else ("├─", "│ ")
            )
            pending.append((each, rest + forks[0], rest + forks[1]))
    return lines


def option_lines(before: Options, after: Options, names: Iterable[str] = OPTIONS) -> list[str]:
    return [
        f"option {name} = {after.spelled(name)}"
        for name in names
        if before is not after and before.spelled(name) != after.spelled(name)
    ]


def with_step_options(options: Options, source: Options) -> Options:
    for name in STEP_OPTIONS:
        options = options.with_option(name, source.spelled(name))
    return options


def replay_lines(root: Node, current: Node, start: Options, end: Options) -> list[str]:
    """Statements that visit every branch, and stop at `current`."""
    path, lines, at, options = current.path(), [], 0, start
    for node, depth in root.walk(frozenset(path)):
        if node.parent:
            lines += _back(at - depth + 1) + option_lines(options, node.options, STEP_OPTIONS)
            lines.append(f"{node.text}  {node.comment}".rstrip())
            options = node.options
        lines += node.lines
        at = depth
    return lines + _back(at - len(path)) + option_lines(options, end, STEP_OPTIONS)


def _back(steps: int) -> list[str]:
    return [f"back {steps}" if steps > 1 else "back"] if steps else []
