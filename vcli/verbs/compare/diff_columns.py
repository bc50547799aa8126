"""diff -y: the two files side by side."""

from __future__ import annotations

from itertools import zip_longest

from vcli.lib.text import decode, encode
from vcli.verbs.text.widths import display_width

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.verbs.compare.comparison import Comparison

GUTTER = 3


def side_by_side(comparison: Comparison) -> Iterator[bytes]:
    old, new, options = comparison.old, comparison.new, comparison.options
    row = _Columns(comparison).row
    old_at = new_at = 0
    for start, end, first, last in [*comparison.real_changes(), (len(old), len(old), len(new), len(new))]:
        if not options.suppress_common_lines:
            for left, right in zip_longest(old[old_at:start], new[new_at:first], fillvalue=b""):
                if left and (options.left_column or not right):
                    yield row(left, "(", b"")
                elif not options.left_column:
                    yield row(left, " " if left else ")", right)
        for left, right in zip_longest(old[start:end], new[first:last], fillvalue=b""):
            yield row(left, "|" if left and right else "<" if left else ">", right)
        old_at, new_at = end, last


class _Columns:
    def __init__(self, comparison: Comparison) -> None:
        options = comparison.options
        self.budget = comparison.call.budget
        self.budget.check_size(options.width)
        self.tab: int = options.tabsize
        self.keeps_tabs = not options.expand_tabs
        stop = self.tab if self.keeps_tabs else 1  # the right column starts at a tab stop
        offset = (options.width + stop + GUTTER) // (2 * stop) * stop
        self.width: int = max(0, min(offset - GUTTER, options.width - offset))
        self.offset: int = offset if self.width else options.width

    def row(self, left: bytes, mark: str, right: bytes) -> bytes:
        self.budget.tick()
        text, column = self._cell(left, 0)
        ends = left.endswith(b"\n"), right.endswith(b"\n")
        if mark != " ":
            middle = (self.width + self.offset - 1) // 2
            text += self._padding(column, middle) + (mark if mark != "|" or ends[0] == ends[1] else "\\/"[ends[0]])
            column = middle + 1
        if right not in (b"", b"\n"):
            text += self._padding(column, self.offset) + self._cell(right, self.offset)[0]
        return encode(text + "\n" * any(ends))

    def _padding(self, column: int, goal: int) -> str:
        tabs = goal // self.tab - column // self.tab if self.keeps_tabs else 0
        return "\t" * tabs + " " * (goal % self.tab) if tabs > 0 else " " * (goal - column)

    def _cell(self, line: bytes, indent: int) -> tuple[str, int]:
        """As much of the line as fits, and the columns that it takes."""
        text = decode(line.removesuffix(b"\n"))
        if text.isascii() and text.isprintable():
            return text[: self.width], min(len(text), self.width)
        parts: list[str] = []
        wanted = shown = 0
        for character in text:
            self.budget.tick()
            if character == "\r":
                parts.append("\r" + self._padding(0, indent))
                wanted = shown = 0
            elif character == "\t":
                stop = wanted + self.tab - wanted % self.tab
                if wanted == shown and (stop < self.width or not self.keeps_tabs):
                    shown = min(stop, self.width)
                    parts.append("\t" if self.keeps_tabs else " " * (shown - wanted))
                wanted = stop
            elif (wanted := wanted + display_width(character)) <= self.width:
                parts.append(character)
                shown = wanted
        return "".join(parts), shown
