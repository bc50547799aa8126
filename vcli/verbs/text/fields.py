"""Picks fields out of a whole block of lines, for cut and sort, without a step of Python for each line."""

from __future__ import annotations

from vcli.lib.text import join_lines
from vcli.verbs.text.common import LINE_END

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_MOST_FIELDS = 200
_EVERY_BYTE = bytes(range(256))
LARGE = 1 << 15  # bytes from which on a block repays compiling a pattern
_NARROW = 8  # up to this many fields, splitting them all is quicker than a pattern that skips some


def picked_fields(block: bytes, delimiter: bytes, spans: Sequence[slice]) -> list[bytes] | None:
    """These runs of fields from each line, joined by the delimiter. None if that takes a look at each line."""
    *_, last = spans
    delimiters = last.start if last.stop == LINE_END else last.stop - 1  # that a line must have
    if delimiters > _MOST_FIELDS or delimiter == b"\n":
        return None
    if len(spans) == 1 and last.stop == last.start + 1 and (table := _table(block, delimiter, delimiters)):
        cells, width = table
        return cells[last.start :: width]
    return _by_pattern(block, delimiter, spans, delimiters) if len(block) > LARGE else None


def picked_lines(block: bytes, delimiter: bytes, spans: Sequence[slice]) -> bytes | None:
    """As `picked_fields`, as a block again."""
    if spans[-1].stop - spans[0].start > 1 and (table := _table(block, delimiter, spans[-1].start)):
        cells, width = table
        kept = {index for span in spans for index in range(width)[span]}
        lines = len(cells) // width
        for index in reversed(range(width)):
            if index not in kept:
                del cells[index::width]
                width -= 1
        return (delimiter.replace(b"%", b"%%").join([b"%b"] * width) + b"\n") * lines % tuple(cells)
    picked = picked_fields(block, delimiter, spans)
    return join_lines(picked) if picked else None


def _table(block: bytes, delimiter: bytes, least: int) -> tuple[list[bytes], int] | None:
    """All the cells and their number in a line, if each line has the same few delimiters, and `least` of them."""
    count = block.count(delimiter, 0, block.index(b"\n"))
    if not max(least, 1) <= count < _NARROW:
        return None
    shape = block.translate(None, _EVERY_BYTE.translate(None, delimiter + b"\n"))
    if shape != (delimiter * count + b"\n") * (len(shape) // (count + 1)):
        return None
    cells = block.replace(b"\n", delimiter).split(delimiter)
    cells.pop()
    return cells, count + 1


def _by_pattern(block: bytes, delimiter: bytes, spans: Sequence[slice], delimiters: int) -> list[bytes] | None:
    import re

    *inner, last = spans
    mark = re.escape(delimiter)
    field = b"[^%s]*+%s" % (mark, mark)
    pattern, done = b"", 0
    for span in inner:
        pattern += b"%s(%s)" % (field * (span.start - done), field * (span.stop - span.start))
        done = span.stop
    ending = b".*" if last.stop == LINE_END else b"[^%s\n]*+" % mark
    pattern += b"%s(%s%s).*\n" % (field * (last.start - done), field * (delimiters - last.start), ending)
    # A short line makes a match run on into the next, which shows in the count. The added line lets each one end.
    found = re.findall(pattern, block + delimiter * delimiters + b"\n")
    found.pop()
    if len(found) != block.count(b"\n"):
        return None
    return list(map(b"".join, found)) if inner else found
