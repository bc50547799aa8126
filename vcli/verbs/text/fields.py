"""Picks fields out of a whole block of lines, for cut and sort, without a step of Python for each line."""

from __future__ import annotations

from functools import cache

from vcli.lib.text import join_lines
from vcli.verbs.text.common import LINE_END

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_MOST_FIELDS = 200
LARGE = 1 << 15  # bytes from which on a block repays compiling a pattern
_NARROW = 4  # up to this many fields, splitting them all is quicker than a pattern that skips some


def picked_fields(block: bytes, delimiter: bytes, span: slice) -> list[bytes] | None:
    """One run of fields from each line. None if that takes a look at each line."""
    count = block.count(delimiter, 0, block.index(b"\n"))
    is_column = span.stop == span.start + 1 and (count < _NARROW or len(block) <= LARGE)
    is_rest = span.stop > count and len(block) > LARGE
    if (is_column or is_rest) and max(span.start, 1) <= count < _MOST_FIELDS and _is_table(block, delimiter, count):
        if is_column:
            return block.replace(b"\n", delimiter).split(delimiter)[span.start : -1 : count + 1]
        import re

        return re.split(b"\n" + _field(delimiter) * span.start, b"\n" + block[:-1])[1:]
    if not (pattern := _pattern(block, delimiter, [span])):
        return None
    import re

    found = re.findall(b"\n" + pattern, _padded(block, delimiter))
    found.pop()
    return found if len(found) == block.count(b"\n") else None


def picked_lines(block: bytes, delimiter: bytes, spans: Sequence[slice]) -> bytes | None:
    """Any runs of fields from each line, as a block again. None if that takes a look at each line."""
    if len(spans) == 1:
        return join_lines(picked) if (picked := picked_fields(block, delimiter, *spans)) else None
    count = block.count(delimiter, 0, block.index(b"\n"))
    if spans[0].start <= count < _NARROW and count and _is_table(block, delimiter, count):
        return _columns(block, delimiter, count + 1, [at for span in spans for at in range(count + 1)[span]])
    if not (pattern := _pattern(block, delimiter, spans)):
        return None
    import re

    pieces, stride = re.split(b"(\n)%s.*+" % pattern, _padded(block, delimiter)), len(spans) + 2
    is_whole = len(pieces) == stride * (block.count(b"\n") + 1) + 1
    return b"".join(pieces[2 : 1 - stride]) if is_whole else None


def _columns(block: bytes, delimiter: bytes, width: int, wanted: list[int]) -> bytes:
    cells = block.replace(b"\n", delimiter).split(delimiter)
    row = [delimiter] * (2 * len(wanted) - 1) + [b"\n"]
    pieces = row * (len(cells) // width)
    for place, at in enumerate(wanted):
        pieces[2 * place :: len(row)] = cells[at:-1:width]
    return b"".join(pieces)


def _is_table(block: bytes, delimiter: bytes, count: int) -> bool:
    """Whether each line has so many delimiters."""
    shape = block.translate(None, _all_but(delimiter))
    return delimiter != b"\n" and shape == (delimiter * count + b"\n") * (len(shape) // (count + 1))


@cache
def _all_but(delimiter: bytes) -> bytes:
    return bytes(range(256)).translate(None, delimiter + b"\n")


def _field(delimiter: bytes) -> bytes:
    """With the delimiter after it. A set of one is far quicker than a set of two."""
    return b"[^\\x%02x]*+\\x%02x" % (delimiter[0], delimiter[0])


def _pattern(block: bytes, delimiter: bytes, spans: Sequence[slice]) -> bytes | None:
    """For the start of a line, with a group for each run. On a short line it runs on, so fewer are found."""
    *inner, last = spans
    delimiters = last.start if last.stop == LINE_END else last.stop - 1  # that a line must have
    if delimiters > _MOST_FIELDS or delimiter == b"\n" or len(block) <= LARGE:
        return None
    field, pattern, done = _field(delimiter), b"", 0
    for span in inner:
        pattern += b"%s(%s)" % (field * (span.start - done), field * (span.stop - span.start))
        done = span.stop
    is_inner = block.count(delimiter, 0, block.index(b"\n")) > delimiters
    ending = b".*+" if last.stop == LINE_END else b"[^\\x%02x%s]*+" % (delimiter[0], b"" if is_inner else b"\n")
    return pattern + b"%s(%s%s)" % (field * (last.start - done), field * (delimiters - last.start), ending)


def _padded(block: bytes, delimiter: bytes) -> bytes:
    """With a newline before each line, and one more line, in which any match can end."""
    return b"".join([b"\n", block, delimiter * _MOST_FIELDS])
