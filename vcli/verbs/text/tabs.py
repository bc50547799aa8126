"""Verbs that count columns, a byte each: expand, unexpand and fold."""

from __future__ import annotations

import re
from bisect import bisect_right
from itertools import pairwise

from vcli.core.options import Option
from vcli.core.streams import BLOCK
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.verbs.text.common import check_pieces, whole_number, write_pieces

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from vcli.core.call import Call

_TABS = Option("-t", "--tabs", value="LIST", repeat=True, help="stops every N columns (8), or at those listed")
_OLD_TABS = Option("-NUM", value="N", dest="old_tabs", repeat=True, help="stops every NUM columns")


class _Stops:
    """Listed tab stops, then one each `_every` columns, counted from `_origin`: `/N` and `+N` end a list so."""

    def __init__(self, call: Call) -> None:
        items = " ".join([*call.options.tabs, *call.options.old_tabs]).replace(",", " ").split() or ["8"]
        last = (
            "/" + items.pop() if len(items) == 1 and items[0].isdigit() else items.pop() if items[-1][0] in "/+" else ""
        )
        self._listed = [whole_number(item, "tab size", 1) for item in items]
        if any(earlier >= later for earlier, later in pairwise(self._listed)):
            raise Failure("tab sizes must be ascending")
        self._every = whole_number(last[1:], "tab size", 1) if last else 0
        self._origin = self._listed[-1] if last[:1] == "+" and items else 0
        self.size = 0 if self._listed else self._every  # the distance between stops, if there is just one
        self.widest = max([self._every, *self._listed])

    def after(self, column: int) -> int | None:
        if (index := bisect_right(self._listed, column)) < len(self._listed):
            return self._listed[index]
        return column + self._every - (column - self._origin) % self._every if self._every else None


def _rewrite_lines(
    call: Call, rewrite: Callable[[bytes], Iterator[bytes]], at_once: Callable[[bytes], bytes | None] = lambda _: None
) -> None:
    """`at_once` gives what `rewrite` would make of a whole block's lines, or None."""

    def pieces() -> Iterator[bytes]:
        unended = b""  # a line can begin in one file and end in the next
        for block in (block for source in call.inputs() for block in source.blocks()):
            if not block.endswith(b"\n"):
                call.budget.check_size(len(unended := unended + block))
                continue
            block, unended = unended + block, b""
            if len(block) <= BLOCK and (whole := at_once(block)) is not None:
                yield whole
            else:
                for line in block.split(b"\n")[:-1]:
                    yield from rewrite(line + b"\n")
        yield from rewrite(unended)

    write_pieces(call.stdout, pieces())


def _cut_at(call: Call, marks: bytes, pattern: bytes, text: bytes) -> list[bytes]:
    """The matches of `pattern`, which are made of `marks`, and the text between them."""
    check_pieces(call.budget, text, marks)
    return re.split(b"(%s)" % pattern, text) if any(map(text.count, marks)) else [text]


def _moved(column: int, text: bytes) -> int:
    return max(column - 1, 0) if text == b"\b" else column + len(text)


@verb("expand", "Turn tabs into spaces", _TABS, _OLD_TABS, Option("-i", "--initial", help="only before the text"))
def expand(call: Call) -> None:
    stops = _Stops(call)
    call.budget.check_size(stops.widest)

    def rewrite(line: bytes) -> Iterator[bytes]:
        rest = line.lstrip(b" \t") if call.options.initial else b""
        column = 0
        for piece in _cut_at(call, b"\t\b", b"[\t\b]", line.removesuffix(rest)):
            if piece == b"\t":
                piece = b" " * ((stops.after(column) or column + 1) - column)
            column = _moved(column, piece)
            yield piece
        yield rest

    def at_once(block: bytes) -> bytes | None:
        is_plain = 0 < stops.size < 100 and not call.options.initial and block.find(b"\b") == block.find(b"\r") == -1
        return block.expandtabs(stops.size) if is_plain else None

    _rewrite_lines(call, rewrite, at_once)


@verb(
    "unexpand",
    "Turn spaces before the text into tabs",
    _TABS,
    _OLD_TABS,
    Option("-a", "--all", help="all runs of blanks, as with -t"),
    Option("--first-only", help="only before the text, even with -t"),
)
def unexpand(call: Call) -> None:
    options, stops = call.options, _Stops(call)
    everywhere = (options.all or options.tabs) and not options.first_only

    def rewrite(line: bytes) -> Iterator[bytes]:
        rest = b"" if everywhere else line.lstrip(b" \t")
        column = 0
        for piece in _cut_at(call, b" \t\b", b"[ \t]+|\b", line.removesuffix(rest)):
            if piece[:1] in (b" ", b"\t") and (piece != b" " or not column):
                piece, column = _tabbed(call, piece, column, stops)
            else:
                column = _moved(column, piece)
            yield piece
        yield rest

    _rewrite_lines(call, rewrite)


def _tabbed(call: Call, blanks: bytes, column: int, stops: _Stops) -> tuple[bytes, int]:
    """A run of blanks with a tab for each stop that it reaches, and the column after it."""
    tabs = used = 0
    for count, blank in enumerate(blanks, 1):
        call.tick()
        if (stop := stops.after(column)) is None:
            break
        column = stop if blank == ord("\t") else column + 1
        if column == stop:
            tabs, used = tabs + 1, count
    return b"\t" * tabs + blanks[used:], column


@verb(
    "fold",
    "Break long lines",
    Option("-w", "--width", "-NUM", value="N", default="80", help="the longest line, in columns (80)"),
    Option("-s", "--spaces", help="break after a blank where there is one"),
    Option("-b", "--bytes", help="a tab, a backspace and a return count as one column"),
)
def fold(call: Call) -> None:
    options = call.options
    width = whole_number(options.width, "number of columns", 1)

    def counts_bytes(text: bytes) -> bool:
        return bool(options.bytes) or max(map(text.find, b"\t\b\r")) < 0

    def at_once(block: bytes) -> bytes | None:
        if options.spaces or width > BLOCK or not counts_bytes(block):
            return None
        return b"\n".join([*re.findall(b"(.{1,%d}+|(?=\n))\n?" % width, block), b""])

    def rewrite(line: bytes) -> Iterator[bytes]:
        text, start = line.removesuffix(b"\n"), 0
        is_plain = counts_bytes(text)
        while (stop := start + width if is_plain else _fitting(call, text, start, width)) < len(text):
            if options.spaces:
                stop = max(text.rfind(b" ", start, stop), text.rfind(b"\t", start, stop)) + 1 or stop
            yield text[start:stop] + b"\n"
            start = stop
        yield line[start:]

    _rewrite_lines(call, rewrite, at_once)


def _fitting(call: Call, text: bytes, start: int, width: int) -> int:
    """The end of the bytes from `start` that fit in `width` columns. The first always does."""
    column = 0
    for at in range(start, len(text)):
        call.tick()
        byte = text[at : at + 1]
        column = 0 if byte == b"\r" else column // 8 * 8 + 8 if byte == b"\t" else _moved(column, byte)
        if column > width and at > start:
            return at
    return len(text)
