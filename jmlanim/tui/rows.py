"""A list with a cursor that draws only what is in view, so that its length costs a key press nothing."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.cache import LRUCache
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from jmlanim.model.source import Span


@dataclass(frozen=True, eq=False)
class Row:
    """The cursor stops on rows that have a `key`, and follows that key when the rows are replaced."""

    text: Content
    key: Hashable = None
    item: Any = None
    spans: Sequence[Span] = ()  # where in the specification it comes from
    hang: int | None = None  # the indent of wrapped lines; None cuts a long row off
    marked: bool = False


class Rows(ScrollView, can_focus=True):
    COMPONENT_CLASSES: ClassVar[set[str]] = {"rows--cursor", "rows--marked"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)", show=False),
        Binding("down,j", "move(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("home", "page(-1000000)", show=False),
        Binding("end", "page(1000000)", show=False),
        Binding("enter", "choose", show=False),
    ]

    @dataclass
    class Moved(Message):
        """The user has put the cursor on a row, or only the focus on its pane."""

        rows: Rows
        row: Row
        by_focus: bool = False

    @dataclass
    class Chosen(Message):
        """Enter, or a double click."""

        rows: Rows
        row: Row

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.rows: Sequence[Row] = ()
        self.cursor: int | None = None
        self._lines: list[tuple[int, Content]] = []
        self._tops: list[int] = [0]
        self._laid_out_for = -1
        self._wanted: tuple[int, bool] | None = None
        self._wrapped: LRUCache[Hashable, list[Content]] = LRUCache(1024)
        self._strips: LRUCache[Hashable, Strip] = LRUCache(512)

    @property
    def row(self) -> Row | None:
        return None if self.cursor is None else self.rows[self.cursor]

    @property
    def plain(self) -> str:
        return "\n".join(each.text.plain for each in self.rows)

    def show(self, rows: Sequence[Row], key: Hashable = None) -> None:
        """Replace the rows. The cursor goes to `key`, or stays with its row if that is still there."""
        same = len(rows) == len(self.rows) and all(map(_look_alike, rows, self.rows))
        stops = {row.key: at for at, row in enumerate(rows) if row.key is not None}
        cursor = stops.get(
            self.row.key if key is None and self.row else key, next(iter(stops.values()), None)
        )
        moved = cursor != self.cursor
        self.rows, self.cursor = rows, cursor
        if not same:
            self._lay_out()
        if cursor is not None and (moved or key is not None):
            self.reveal(cursor)
        if moved or not same:
            self.refresh()

    def reveal(self, index: int, top: bool = False) -> None:
        """Scroll a row into view, now and whenever the size changes."""
        self._wanted = index, top
        if self.size.height and index < len(self._tops) - 1:
            start, end = self._tops[index : index + 2]
            region = Region(0, start, 1, min(end - start, self.size.height))
            self.scroll_to_region(region, animate=False, top=top, immediate=True, force=True, x_axis=False)

    def height_from(self, index: int) -> int:
        return self._tops[-1] - self._tops[max(index, 0)]

    def painted(self, index: int, line: Content) -> Content:
        """A hook for styling that is too slow to do for rows out of view."""
        return line

    def render_line(self, y: int) -> Strip:
        width, y = self.scrollable_content_region.width, y + self.scroll_offset.y
        if y >= len(self._lines) or width < 2:
            return Strip.blank(width, self.visual_style.rich_style)
        index, line = self._lines[y]
        line = self.painted(index, line)
        part = "rows--cursor" if index == self.cursor else "rows--marked" if self.rows[index].marked else ""
        style = self.get_visual_style(part) if part else self.visual_style
        if (key := (line.plain, tuple(line.spans), style, width)) not in self._strips:
            cut = line.truncate(width, ellipsis=True, pad=True)
            self._strips[key] = Visual.to_strips(self, cut, width, 1, style, pad=True, apply_selection=False)[
                0
            ]
        return self._strips[key]

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strips.clear()

    def on_resize(self) -> None:
        if self._laid_out_for != self.scrollable_content_region.width:
            self._lay_out()
        if self._wanted:
            self.reveal(*self._wanted)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and (y := offset.y + self.scroll_offset.y) < len(self._lines):
            index = self._lines[y][0]
            if self.rows[index].key is not None:
                self._put_cursor(index)
                if event.chain > 1:
                    self.action_choose()

    def action_move(self, rows: int) -> None:
        """By this many stops; past the last, it scrolls."""
        stops = [at for at, row in enumerate(self.rows) if row.key is not None]
        at = stops.index(self.cursor) if self.cursor in stops else 0
        if stops and (target := stops[max(0, min(at + rows, len(stops) - 1))]) != self.cursor:
            self._put_cursor(target)
        else:
            self.scroll_relative(y=rows, animate=False, immediate=True)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(self.size.height - 1, 1))

    def action_choose(self) -> None:
        if self.row:
            self.post_message(self.Chosen(self, self.row))

    def _put_cursor(self, index: int) -> None:
        self.cursor = index
        self.reveal(index)
        self.refresh()
        self.post_message(self.Moved(self, self.rows[index]))

    def _lay_out(self) -> None:
        width = self._laid_out_for = self.scrollable_content_region.width
        self._lines, self._tops = [], [0]
        for index, row in enumerate(self.rows):
            self._lines += ((index, each) for each in self._wrap(row, width))
            self._tops.append(len(self._lines))
        self.virtual_size = Size(0, len(self._lines))

    def _wrap(self, row: Row, width: int) -> list[Content]:
        if row.hang is None or row.text.cell_length <= width or width < row.hang + 8:
            return [row.text]
        if (key := (row.text.plain, tuple(row.text.spans), width)) not in self._wrapped:
            first, *rest = _broken(row.text[row.hang :], width - row.hang)
            self._wrapped[key] = [row.text[: row.hang] + first, *(each.pad_left(row.hang) for each in rest)]
        return self._wrapped[key]


def _broken(line: Content, width: int) -> list[Content]:
    """Two spaces part a line's phrases. A phrase that does not fit starts a line, if that keeps it whole."""
    lines = [Content()]
    for phrase in line.divide([each.end() for each in re.finditer(r"[^\s@](?=  )", line.plain)]):
        bare = phrase[len(phrase) - len(phrase.plain.lstrip()) :]
        if lines[-1] and lines[-1].cell_length + phrase.cell_length > width >= bare.cell_length:
            lines.append(bare)
        else:
            lines[-1:] = (lines[-1] + phrase).wrap(width)
    return lines


def _look_alike(one: Row, other: Row) -> bool:
    return one is other or (one.marked == other.marked and one.text.is_same(other.text))
