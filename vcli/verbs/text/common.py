"""What several of the text filters share."""

from __future__ import annotations

from vcli.core.options import Option, UsageError
from vcli.core.streams import BLOCK
from vcli.lib.problems import Failure
from vcli.lib.text import decode, join_lines, split_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

    from vcli.core.call import Call
    from vcli.core.streams import Channel
    from vcli.limits import Budget

DIGITS = "0123456789"
BLANKS = b" \t\r\v\f"
PIECE_BYTES = 64  # what a field or a word takes as an object of its own
FEW_HUNDREDS = 3
LINE_END = 1 << 62  # the stop of a range with no end
CANNOT_OPEN = "cannot open '{name}' for reading: {reason}"
ZERO_TERMINATED = Option("-z", "--zero-terminated", dest="end", const=b"\0", default=b"\n", help="lines end in NUL")


def whole_number(text: str, meaning: str, least: int = 0) -> int:
    """An argument that must be an integer from `least` up. The error reads `invalid MEANING: ‘text’`."""
    digits = text.removeprefix("-" if least < 0 and text[:1] == "-" else "+")
    if not (digits.isascii() and digits.isdigit() and len(digits) < 20 and int(text) >= least):
        raise Failure(f"invalid {meaning}: ‘{text}’")
    return int(text)


def one_of(*choices: str) -> Callable[[str], str]:
    """A converter for an argument that is one of `choices`, or the start of just one."""

    def convert(text: str) -> str:
        (choice,) = [text] if text in choices else [choice for choice in choices if choice.startswith(text)]
        return choice

    return convert


def check_pieces(budget: Budget, data: bytes, separators: bytes = BLANKS) -> None:
    """Call before cutting `data` at these bytes: a huge line may have more pieces than time or memory allow."""
    if len(data) > 4 * BLOCK:
        budget.check_size(PIECE_BYTES * (len(data) - len(data.translate(None, separators))))
        budget.tick()


def cuttable_lines(source: Channel, end: bytes = b"\n", separators: bytes = BLANKS) -> Iterator[bytes]:
    """Each line, once `check_pieces` has passed it."""
    for block in source.blocks(end):
        check_pieces(source.budget, block, separators)
        yield from split_lines(block, end)


def slices(data: bytes) -> Iterator[bytes]:
    """A block, or a huge line a block's length at a time."""
    return (data[start : start + BLOCK] for start in range(0, len(data), BLOCK))


def listed_names(source: Channel, end: bytes) -> list[str]:
    data = source.read()
    source.budget.check_words(data.count(end))
    source.budget.check_size(4 * len(data))
    return list(map(decode, split_lines(data, end)))


def each_number(numbers: range, width: int, after: bytes) -> bytes:
    """Each number, right-aligned in `width`, then `after`. A whole hundred is its first digits between 00, 01..."""
    template = b"%%%dd" % width + after.replace(b"%", b"%%")
    hundreds = range(max(-(-numbers.start // 100), 1), numbers.stop // 100) if numbers.step == 1 else range(0)
    if len(hundreds) < FEW_HUNDREDS:
        return template * len(numbers) % tuple(numbers)
    first, last = range(numbers.start, hundreds.start * 100), range(hundreds.stop * 100, numbers.stop)
    endings = [b"", *(b"%02d%s" % (number, after) for number in range(100))]
    middle = [(b"%d" % hundred).rjust(width - 2).join(endings) for hundred in hundreds]
    return b"".join([template * len(first) % tuple(first), *middle, template * len(last) % tuple(last)])


def numbered_lines(numbers: range, width: int, separator: bytes, lines: Sequence[bytes]) -> bytes:
    return each_number(numbers, width, separator.replace(b"%", b"%%") + b"%s\n") % tuple(lines)


def line_batches(call: Call, sources: Iterable[Channel], end: bytes) -> Iterator[list[bytes]]:
    """Every line of `sources`, to be kept. The lines, with two pointers for each, must fit the value limit."""
    size = 0
    for source in sources:
        for block in source.blocks(end):
            lines = split_lines(block, end)
            call.budget.check_size(size := size + len(block) + 16 * len(lines))
            yield lines


def all_lines(call: Call, sources: Iterable[Channel], end: bytes = b"\n") -> list[bytes]:
    lines: list[bytes] = []
    for batch in line_batches(call, sources, end):
        lines += batch
    return lines


def write_lines(output: Channel, lines: list[bytes], end: bytes = b"\n") -> None:
    for start in range(0, len(lines), 8192):
        output.write(join_lines(lines[start : start + 8192], end))


def write_pieces(output: Channel, pieces: Iterable[bytes]) -> None:
    """Gather small pieces into blocks. What was made before a Failure is still written."""
    block = bytearray()
    try:
        for piece in pieces:
            output.budget.tick()
            block += piece
            if len(block) >= BLOCK >> 2:
                output.write(bytes(block))
                block.clear()
    except Failure:
        output.write(bytes(block))
        raise
    output.write(bytes(block))


def terminated_blocks(source: Channel, end: bytes) -> Iterator[bytes]:
    """As `blocks`, with an end added to a last line that lacks one."""
    for block in source.blocks(end):
        yield block if block.endswith(end) else block + end


def parse_ranges(text: str, unit: str) -> list[tuple[int, int]]:
    """A list such as `1,3-5,7-`, as sorted slice bounds. Those that overlap are merged. `unit` is for errors."""
    bounds = []
    for item in text.replace(" ", ",").split(","):
        first, dash, last = item.partition("-")
        if (first + last).strip(DIGITS) or max(len(first), len(last)) > 18:
            raise UsageError(f"invalid {unit} value ‘{item.lstrip(DIGITS + '-') or item}’")
        if item == "-":
            raise UsageError("invalid range with no endpoint: -")
        start = int(first or bool(dash))
        stop = int(last or LINE_END) if dash else start
        if not start:
            raise UsageError(f"{unit}s are numbered from 1")
        if stop < start:
            raise UsageError("invalid decreasing range")
        bounds.append((start - 1, stop))
    merged: list[tuple[int, int]] = []
    for start, stop in sorted(bounds):
        if merged and start < merged[-1][1]:
            start, stop = merged[-1][0], max(stop, merged.pop()[1])
        merged.append((start, stop))
    return merged
