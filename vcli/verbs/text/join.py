"""join and comm: verbs that walk two sorted files together."""

from __future__ import annotations

from itertools import chain, compress, count
from operator import lt

from vcli.core.operands import operands
from vcli.core.options import Option
from vcli.core.streams import BLOCK
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.lib.text import decode, encode, split_lines
from vcli.verbs.text.common import BLANKS, ZERO_TERMINATED, check_pieces, whole_number, write_pieces

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from vcli.core.call import Call
    from vcli.core.streams import Channel

    Keyed = tuple[bytes, bytes | None]  # what a line joins on, and the line with one delimiter between fields

_END = b"", None
_ORDER_OPTIONS = (
    Option("--check-order", dest="check", const="always", help="stop at the first line that is out of order"),
    Option("--nocheck-order", dest="check", const="never", help="do not check the order"),
)


class _OrderCheck:
    """By default disorder matters only once some line has had no partner, and is reported once for each file."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._mode = call.options.check
        self._reported: set[int] = set()
        self.unpaired = False

    def disorder(self, side: int, message: str) -> None:
        if self._mode == "always":
            raise Failure(message)
        if self._mode is None and self.unpaired and side not in self._reported:
            self._reported.add(side)
            self._call.warn(message)

    def finish(self) -> None:
        if self._reported:
            raise Failure("input is not in sorted order")


def _descents(keys: list[bytes], previous: bytes) -> list[int]:
    """Where a key is less than the one before. The files are cut there, so a fault is met when its line is read."""
    with_previous = [previous, *keys]  # sorting what is in order is the quickest way to see that it is
    return [] if sorted(with_previous) == with_previous else list(compress(count(), map(lt, keys, with_previous)))


@verb(
    "comm",
    "Print in three columns the lines only in FILE1, only in FILE2, and in both",
    Option("-1", dest="hidden", const=0, repeat=True, help="leave out the lines only in FILE1"),
    Option("-2", dest="hidden", const=1, repeat=True, help="leave out the lines only in FILE2"),
    Option("-3", dest="hidden", const=2, repeat=True, help="leave out the lines in both"),
    Option("--output-delimiter", value="TEXT", default="\t", help="put TEXT between the columns"),
    Option("--total", help="end with the three counts"),
    *_ORDER_OPTIONS,
    ZERO_TERMINATED,
    usage="FILE1 FILE2",
)
def comm(call: Call) -> None:
    order = _OrderCheck(call)
    write_pieces(call.stdout, _compare(call, order))
    order.finish()


def _ordered_runs(source: Channel, side: int, end: bytes, order: _OrderCheck) -> Iterator[list[bytes]]:
    last_two, message = [b"", b""], f"file {side + 1} is not in sorted order"
    for block in source.blocks(end):
        lines, start = split_lines(block, end), 0
        for at in _descents(lines, last_two[1]):
            yield lines[start:at]
            order.disorder(side, message)
            start = at
        yield lines[start:]
        last_two = (last_two + lines[-2:])[-2:]
    if last_two[1] < last_two[0]:  # at a file's end its last pair is checked again
        order.disorder(side, message)


def _compare(call: Call, order: _OrderCheck) -> Iterator[bytes]:
    options, end = call.options, call.options.end
    sources = list(map(call.input, operands(call, 2, 2)))
    lefts, rights = (chain.from_iterable(_ordered_runs(sources[side], side, end, order)) for side in (0, 1))
    delimiter = encode(options.output_delimiter) or b"\0"
    shows_left, shows_right, shows_both = (column not in options.hidden for column in range(3))
    right_indent, both_indent = delimiter * shows_left, delimiter * (shows_left + shows_right)
    only_left = only_right = both = 0
    out = bytearray()
    left, right = next(lefts, None), next(rights, None)
    try:
        while True:
            if left is not None and (right is None or left < right):
                only_left, order.unpaired = only_left + 1, True
                if shows_left:
                    out += left + end
                left = next(lefts, None)
            elif right is None:
                break
            elif left == right:
                both += 1
                if shows_both:
                    out += both_indent + right + end
                left, right = next(lefts, None), next(rights, None)
            else:
                only_right, order.unpaired = only_right + 1, True
                if shows_right:
                    out += right_indent + right + end
                right = next(rights, None)
            if len(out) > BLOCK:
                yield bytes(out)
                out.clear()
    except Failure:
        yield bytes(out)
        raise
    yield bytes(out)
    if options.total:
        yield delimiter.join([*(b"%d" % number for number in (only_left, only_right, both)), b"total"]) + end


@verb(
    "join",
    "Join the lines of two sorted files that agree in a field",
    Option("-1", value="FIELD", dest="field1", help="join on this field of FILE1"),
    Option("-2", value="FIELD", dest="field2", help="join on this field of FILE2"),
    Option("-j", value="FIELD", dest="field", default="1", help="join on this field of both"),
    Option("-t", value="BYTE", dest="delimiter", help="what separates fields (blanks)"),
    Option("-a", value="1|2", dest="also", repeat=True, help="also print that file's lines with no partner"),
    Option("-v", value="1|2", dest="only", repeat=True, help="only print that file's lines with no partner"),
    Option("-o", value="LIST", dest="format", repeat=True, help="print these fields, as in 0,1.2,2.2; or auto"),
    Option("-e", value="TEXT", dest="filler", default="", help="print TEXT for an empty field"),
    Option("-i", "--ignore-case", help="ignore case"),
    Option("--header", help="join the first lines, whatever they hold"),
    *_ORDER_OPTIONS,
    ZERO_TERMINATED,
    usage="FILE1 FILE2",
)
def join(call: Call) -> None:
    options = call.options
    while options.format and len(call.args) > 2 and call.args[0][:2] in ("0", "1.", "2."):
        options.format.append(call.args.pop(0))
    if operands(call, 2, 2) == ["-", "-"]:
        raise Failure("both files cannot be standard input")
    for number in [*options.also, *options.only]:
        if number not in ("1", "2"):
            raise Failure(f"invalid file number: ‘{number}’")
    order = _OrderCheck(call)
    left, right = _Side(call, 0, order), _Side(call, 1, order)
    write_pieces(call.stdout, _joined(call, left, right, order))
    order.finish()


def _delimiter(call: Call) -> bytes | None:
    text = call.options.delimiter
    if text is None:
        return None
    delimiter = b"\0" if text == "\\0" else encode(text) or b"\n"
    if len(delimiter) > 1:
        raise Failure(f"multi-character tab ‘{text}’")
    return delimiter


class _Side:
    """One file of a join. `first` is its first line, and `rest` gives the others."""

    def __init__(self, call: Call, side: int, order: _OrderCheck) -> None:
        options = call.options
        self.field = whole_number((options.field1, options.field2)[side] or options.field, "field number", 1) - 1
        self.prints_unpaired = str(side + 1) in [*options.also, *options.only]
        self._call, self._side, self._order, self._delimiter = call, side, order, _delimiter(call)
        self.rest: Iterator[Keyed] = chain.from_iterable(self._ordered_runs(call.input(call.args[side])))
        self.first = next(self.rest, _END)

    def _ordered_runs(self, source: Channel) -> Iterator[Iterable[Keyed]]:
        options, field = self._call.options, self.field
        previous, passed = b"", 0
        for block in source.blocks(options.end):
            check_pieces(source.budget, block, self._delimiter or BLANKS)
            lines, start = split_lines(block, options.end), 0
            is_even = self._delimiter or (options.end == b"\n" and _has_single_spaces(block))
            rows, delimiter = lines if is_even else list(map(_with_single_spaces, lines)), self._delimiter or b" "
            if field:
                keys = [cells[field] if field < len(cells := row.split(delimiter, field + 1)) else b"" for row in rows]
            else:
                keys = [row.partition(delimiter)[0] for row in rows]
            keys = list(map(bytes.upper, keys)) if options.ignore_case else keys
            if options.header and not passed:
                keys[0] = b""
            for at in _descents(keys, previous):
                yield zip(keys[start:at], rows[start:at], strict=True)
                self._order.disorder(self._side, f"{source.name}:{passed + at + 1}: is not sorted: {decode(lines[at])}")
                start = at
            yield zip(keys[start:], rows[start:], strict=True)
            previous, passed = keys[-1], passed + len(lines)


def _has_single_spaces(block: bytes) -> bool:
    """Whether the only blanks are single spaces, and none starts a line."""
    return b"\t" not in block and b"  " not in b" " + block.replace(b"\n", b" ")


def _with_single_spaces(line: bytes) -> bytes:
    *fields, last = line.replace(b"\t", b" ").replace(b"\n", b" ").split(b" ")
    return b" ".join([*filter(None, fields), last])


def _joined(call: Call, left: _Side, right: _Side, order: _OrderCheck) -> Iterator[bytes]:
    (key, row), (other_key, other_row) = left.first, right.first
    line, prints_pairs = _Layout(call, left, right).line, not call.options.only
    if call.options.header and (row is not None or other_row is not None):
        heads = row, other_row
        (key, row), (other_key, other_row) = next(left.rest, _END), next(right.rest, _END)
        yield line(*heads)
    while row is not None or other_row is not None:
        both = row is not None and other_row is not None
        if both and key == other_key:
            firsts, seconds, shared = [row], [other_row], key
            key, row = next(left.rest, _END)
            if key == shared and row is not None:
                key, row = _gather(call, left, (key, row), firsts)
            other_key, other_row = next(right.rest, _END)
            if other_key == shared and other_row is not None:
                other_key, other_row = _gather(call, right, (other_key, other_row), seconds)
            for first in firsts if prints_pairs else ():
                for second in seconds:
                    yield line(first, second)
            continue
        if key < other_key if both else other_row is None:
            if left.prints_unpaired:
                yield line(row, None)
            key, row = next(left.rest, _END)
        else:
            if right.prints_unpaired:
                yield line(None, other_row)
            other_key, other_row = next(right.rest, _END)
        order.unpaired |= both


def _gather(call: Call, side: _Side, first: Keyed, rows: list[bytes | None]) -> Keyed:
    """Add to `rows` that line and those that follow with the same key, and give the line after them."""
    size = 0
    for key, row in chain([first], side.rest):
        if key != first[0]:
            return key, row
        rows.append(row)
        call.budget.check_size(size := size + 48 + len(row or b""))
    return _END


class _Layout:
    """Makes an output line from a line of each file, either of which may be missing."""

    def __init__(self, call: Call, left: _Side, right: _Side) -> None:
        options = call.options
        self._keys = left.field, right.field
        self._glue, self._filler = _delimiter(call) or b" ", encode(options.filler)
        self._end: bytes = options.end
        self._budget = call.budget
        specs = " ".join(options.format).replace(",", " ").split()
        if set(specs) == {"auto"}:
            self._places = self._all_places([self._fields(side.first[1]) for side in (left, right)])
        else:
            self._places = [_place(spec) for spec in specs if spec != "auto"]
        self._keeps_order = not (self._places or self._filler or left.field or right.field)

    def line(self, left: bytes | None, right: bytes | None) -> bytes:
        glue = self._glue
        if self._keeps_order:
            if left is None or right is None:
                return (left or right or b"") + self._end
            return left + self._end if (at := right.find(glue)) < 0 else left + right[at:] + self._end
        rows, (first, second) = (self._fields(left), self._fields(right)), self._keys
        if not (self._places or self._filler):
            key = rows[0].pop(first) if first < len(rows[0]) else b""
            other_key = rows[1].pop(second) if second < len(rows[1]) else b""
            return glue.join([other_key if left is None else key, *rows[0], *rows[1]]) + self._end
        joined = (1, second) if left is None else (0, first)
        cells = []
        for place in self._places or self._all_places(rows):
            side, field = place or joined
            row = rows[side]
            cells.append((row[field] if field < len(row) else b"") or self._filler)
        self._budget.check_size(sum(map(len, cells)))
        return glue.join(cells) + self._end

    def _fields(self, line: bytes | None) -> list[bytes]:
        return line.split(self._glue) if line else []

    def _all_places(self, rows: Sequence[list[bytes]]) -> list[tuple[int, int] | None]:
        places = [(side, field) for side in (0, 1) for field in range(len(rows[side])) if field != self._keys[side]]
        return [None, *places]


def _place(spec: str) -> tuple[int, int] | None:
    """The file and the field of `1.2`. None stands for `0`, the field that is joined on."""
    if spec == "0":
        return None
    if spec[:2] not in ("1.", "2."):
        raise Failure(f"invalid field specifier: ‘{spec}’")
    return int(spec[0]) - 1, whole_number(spec[2:], "field number", 1) - 1
