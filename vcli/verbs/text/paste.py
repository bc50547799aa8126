"""paste."""

from __future__ import annotations

from itertools import chain, cycle, repeat, zip_longest

from vcli.core.options import Option
from vcli.core.streams import BLOCK
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.lib.text import encode, join_lines, split_lines
from vcli.verbs.text.common import ZERO_TERMINATED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from vcli.core.call import Call
    from vcli.core.streams import Channel

_ESCAPES = {ord("0"): b""} | {letter: b"%c" % byte for letter, byte in zip(b"bfnrtv", b"\b\f\n\r\t\v", strict=True)}


@verb(
    "paste",
    "Put the lines of files side by side",
    Option("-d", "--delimiters", value="LIST", default="\t", help="use these bytes in turn, instead of tabs"),
    Option("-s", "--serial", help="make one line of each file"),
    ZERO_TERMINATED,
)
def paste(call: Call) -> None:
    end, delimiters = call.options.end, _delimiters(call.options.delimiters)
    if call.options.serial:
        for source in call.inputs():
            _serial(call, source, delimiters)
        return
    names = call.args or ["-"]
    piped = _Lines(
        call.input("-") if "-" in names else call.stdin, end
    )  # each `-` takes the next line of the one stdin
    readers = [piped if name == "-" else _Lines(call.open(name), end) for name in names]
    shares = {reader: readers.count(reader) for reader in readers}
    while ready := [max(count // share, 1) for reader, share in shares.items() if (count := reader.fill(share))]:
        rows = min(*ready, max(BLOCK // len(readers), 1))
        batches = {reader: reader.take(rows * share) for reader, share in shares.items()}
        cells = zip_longest(*map(batches.__getitem__, readers), fillvalue=b"")
        if len(delimiters) == 1:
            lines = list(map(delimiters[0].join, cells))
        else:
            lines = [_interleave(row, chain([b""], cycle(delimiters))) for row in cells]
        call.stdout.write(join_lines(lines, end))


def _delimiters(text: str) -> list[bytes]:
    delimiters = []
    spelling = iter(encode(text))
    for byte in spelling:
        if byte != ord("\\"):
            delimiters.append(b"%c" % byte)
        elif letter := next(spelling, 0):
            delimiters.append(_ESCAPES.get(letter, b"%c" % letter))
        else:
            raise Failure(f"delimiter list ends with an unescaped backslash: {text}")
    return delimiters or [b""]


def _interleave(cells: Iterable[bytes], before_each: Iterator[bytes]) -> bytes:
    return b"".join([next(before_each) + cell for cell in cells])


def _serial(call: Call, source: Channel, delimiters: list[bytes]) -> None:
    end = call.options.end
    before_each = chain([b""], cycle(delimiters))
    for block in source.blocks(end):
        if len(delimiters) == 1:
            call.stdout.write(next(before_each) + block.removesuffix(end).replace(end, delimiters[0]))
        else:
            call.stdout.write(_interleave(split_lines(block, end), before_each))
    call.stdout.write(end)


class _Lines:
    """The lines of one input that have been read and not yet pasted."""

    def __init__(self, source: Channel, end: bytes) -> None:
        self._blocks = map(split_lines, source.blocks(end), repeat(end))
        self._lines: list[bytes] = []

    def fill(self, least: int) -> int:
        """Read until `least` are at hand or the input ends, and say how many are."""
        while len(self._lines) < least and (more := next(self._blocks, None)):
            self._lines += more
        return len(self._lines)

    def take(self, count: int) -> Iterator[bytes]:
        taken = self._lines[:count]
        del self._lines[:count]
        return iter(taken)
