"""Picks fields out of a whole block of lines, for cut and sort, without a step of Python for each line."""

from __future__ import annotations

from vcli.verbs.text.common import LINE_END

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_MOST_FIELDS = 200
_NARROW = 8  # up to this many fields, splitting them all is quicker than a pattern that skips some
_SAMPLE = 1024


def picked_fields(block: bytes, delimiter: bytes, spans: Sequence[slice]) -> list[bytes] | None:
    """These runs of fields from each line, joined by the delimiter. None if some line has too few fields."""
    *_, last = spans
    delimiters = last.start if last.stop == LINE_END else last.stop - 1  # that a line must have
    if delimiters > _MOST_FIELDS or delimiter == b"\n":
        return None
    widths = {line.count(delimiter) + 1 for line in block[:_SAMPLE].split(b"\n")[:-1]}
    is_table = len(widths) == 1 and delimiters < min(widths) <= _NARROW
    return (is_table and _by_column(block, delimiter, spans, *widths)) or _by_pattern(
        block, delimiter, spans, delimiters
    )


def _by_column(block: bytes, delimiter: bytes, spans: Sequence[slice], width: int) -> list[bytes] | None:
    """None unless each line has `width` fields. Each newline is made a cell, so they must then form a column."""
    spread = block.replace(b"\n", delimiter + b"\n" + delimiter)
    lines, cells = (len(spread) - len(block)) // 2, spread.split(delimiter)
    cells.pop()
    if len(cells) != lines * (width + 1) or cells[width :: width + 1].count(b"\n") != lines:
        return None
    columns = [cells[index :: width + 1] for span in spans for index in range(width)[span]]
    return columns[0] if len(columns) == 1 else list(map(delimiter.join, zip(*columns, strict=True)))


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
