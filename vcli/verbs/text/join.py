"""join and comm: verbs that walk two sorted files together."""

from __future__ import annotations

from functools import partial
from itertools import chain, repeat

from vcli.core.operands import operands
from vcli.core.options import Option
from vcli.core.streams import BLOCK
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.lib.text import decode, encode, split_lines
from vcli.verbs.text.common import BLANKS, ZERO_TERMINATED, cuttable_lines, whole_number, write_pieces

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.core.call import Call

    Row = list[bytes]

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


def _compare(call: Call, order: _OrderCheck) -> Iterator[bytes]:
    options, end = call.options, call.options.end
    files = [
        chain.from_iterable(map(split_lines, call.input(name).blocks(end), repeat(end)))
        for name in operands(call, 2, 2)
    ]
    delimiter = encode(options.output_delimiter) or b"\0"
    shown = [column for column in range(3) if column not in options.hidden]
    indents = {column: delimiter * place for place, column in enumerate(shown)}
    counts, out = [0, 0, 0], bytearray()
    next_left, next_right = (partial(next, file, None) for file in files)
    left, right, last_left, last_right = next_left(), next_right(), b"", b""
    try:
        while left is not None or right is not None:
            column = 2 if left == right else 0 if right is None or (left is not None and left < right) else 1
            line = (right if column == 1 else left) or b""
            counts[column] += 1
            if column != 2:
                order.unpaired = True
            if column in indents:
                out += indents[column] + line + end
                if len(out) > BLOCK:
                    yield bytes(out)
                    out.clear()
            # At a file's end its last pair is checked again.
            if column != 1:
                if line < last_left if (left := next_left()) is None else left < line:
                    order.disorder(0, "file 1 is not in sorted order")
                last_left = line
            if column:
                if line < last_right if (right := next_right()) is None else right < line:
                    order.disorder(1, "file 2 is not in sorted order")
                last_right = line
    except Failure:
        yield bytes(out)
        raise
    yield bytes(out)
    if options.total:
        yield delimiter.join([*(b"%d" % count for count in counts), b"total"]) + end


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
    layout = _Layout(call, left, right)
    write_pieces(call.stdout, (layout.line(*pair) for pair in _pairs(call, left, right, order)))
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
    """One file of a join. `row` is its next line's fields, or None at the end, and `key` is what that line joins on."""

    def __init__(self, call: Call, side: int, order: _OrderCheck) -> None:
        options = call.options
        self.field = whole_number((options.field1, options.field2)[side] or options.field, "field number", 1) - 1
        self.prints_unpaired = str(side + 1) in [*options.also, *options.only]
        self.key = b""
        self.row: Row | None = None
        self._call, self._side, self._order, self._delimiter = call, side, order, _delimiter(call)
        self._lines = enumerate(cuttable_lines(call.input(call.args[side]), options.end, self._delimiter or BLANKS), 1)
        self._folds = options.ignore_case
        self.advance()

    def advance(self) -> Row | None:
        """Move on a line, and give the row that was left."""
        passed, previous_key = self.row, self.key
        number, line = next(self._lines, (0, b""))
        self.row = row = self._split(line) if number else None
        if row is not None:
            key = row[self.field] if self.field < len(row) else b""
            self.key = key.upper() if self._folds else key
            if self.key < previous_key:
                message = f"{self._call.args[self._side]}:{number}: is not sorted: {decode(line)}"
                self._order.disorder(self._side, message)
        return passed

    def take_group(self) -> list[Row | None]:
        rows: list[Row | None] = []
        key, size = self.key, 0
        while self.row is not None and self.key == key:
            if rows:
                self._call.budget.check_size(size := size + 16 * len(self.row) + 32 + sum(map(len, self.row)))
            rows.append(self.advance())
        return rows

    def _split(self, line: bytes) -> Row:
        if self._delimiter:
            return line.split(self._delimiter) if line else []
        if all(fields := line.replace(b"\t", b" ").replace(b"\n", b" ").split(b" ")):
            return fields
        last, fields = fields.pop(), list(filter(None, fields))
        return [*fields, last] if fields or last else []


def _pairs(call: Call, left: _Side, right: _Side, order: _OrderCheck) -> Iterator[tuple[Row | None, Row | None]]:
    if call.options.header and (left.row is not None or right.row is not None):
        left.key = right.key = b""
        yield left.advance(), right.advance()
    while left.row is not None or right.row is not None:
        both = left.row is not None and right.row is not None
        if both and left.key == right.key:
            firsts, seconds = left.take_group(), right.take_group()
            if not call.options.only:
                yield from ((first, second) for first in firsts for second in seconds)
            continue
        side = left if (left.key < right.key if both else right.row is None) else right
        if side.prints_unpaired:
            yield (left.row, None) if side is left else (None, right.row)
        side.advance()
        order.unpaired |= both


class _Layout:
    """Makes an output line from a row of each file, either of which may be missing."""

    def __init__(self, call: Call, left: _Side, right: _Side) -> None:
        options = call.options
        self._keys = left.field, right.field
        self._glue, self._filler = _delimiter(call) or b" ", encode(options.filler)
        self._end: bytes = options.end
        self._budget = call.budget
        specs = " ".join(options.format).replace(",", " ").split()
        if specs == ["auto"]:
            self._places = self._all_places(left.row, right.row)
        else:
            self._places = [_place(spec) for spec in specs]

    def line(self, *rows: Row | None) -> bytes:
        left, right = rows
        if left and right and not (self._places or self._filler):
            first, second = self._keys
            key = left[first : first + 1] or [b""]
            return (
                self._glue.join(key + left[:first] + left[first + 1 :] + right[:second] + right[second + 1 :])
                + self._end
            )
        cells = []
        for place in self._places or self._all_places(*rows):
            side, field = place or (int(rows[0] is None), self._keys[rows[0] is None])
            row = rows[side] or []
            cells.append((row[field] if field < len(row) else b"") or self._filler)
        self._budget.check_size(sum(map(len, cells)))
        return self._glue.join(cells) + self._end

    def _all_places(self, *rows: Row | None) -> list[tuple[int, int] | None]:
        places = [
            (side, field) for side in (0, 1) for field in range(len(rows[side] or [])) if field != self._keys[side]
        ]
        return [None, *places]


def _place(spec: str) -> tuple[int, int] | None:
    """The file and the field of `1.2`. None stands for `0`, the field that is joined on."""
    if spec == "0":
        return None
    if spec[:2] not in ("1.", "2."):
        raise Failure(f"invalid field specifier: ‘{spec}’")
    return int(spec[0]) - 1, whole_number(spec[2:], "field number", 1) - 1
