"""What od, xxd and hexdump share: reading bytes in rows. And strings."""

from __future__ import annotations

import re

from vcli.core.options import Option
from vcli.core.streams import BLOCK
from vcli.core.verb import verb
from vcli.lib.sizes import parse_size
from vcli.lib.text import encode
from vcli.verbs.text.common import one_of, whole_number, write_pieces

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from vcli.core.call import Call
    from vcli.core.streams import Channel

PRINTABLE = b"." * 32 + bytes(range(32, 127)) + b"." * 129  # a table for `translate`
C_ESCAPES = {byte: "\\" + letter for byte, letter in zip(b"\0\a\b\t\n\v\f\r", "0abtnvfr", strict=True)}
CONTROL_NAMES = (
    "nul soh stx etx eot enq ack bel bs ht nl vt ff cr so si dle dc1 dc2 dc3 dc4 "
    "nak syn etb can em sub esc fs gs rs us sp"
).split()


def byte_count(text: str) -> int:
    """A size that may also be hexadecimal or octal."""
    if text[:1] == "0" and text[1:]:
        return int(text, 16 if text[1] in "xX" else 8)
    return parse_size(text)


def as_character(byte: int) -> str:
    return chr(byte) if 32 <= byte < 127 else C_ESCAPES.get(byte) or f"{byte:03o}"


class Rows:
    """Several inputs as one, cut into rows. `offset` is that of the row last given, and in the end that of the end."""

    def __init__(self, sources: Iterable[Channel], skip: int, most: int | None) -> None:
        self._sources = sources
        self._skip = skip
        self._stop = 1 << 80 if most is None else skip + most
        self.offset = 0

    def cut(self, width: int) -> Iterator[bytes]:
        pending = b""
        for chunk in self._chunks(width):
            pending += chunk
            whole = len(pending) - len(pending) % width
            for start in range(0, whole, width):
                yield pending[start : start + width]
                self.offset += width
            pending = pending[whole:]
        if pending:
            yield pending
            self.offset += len(pending)

    def shown(self, width: int, show: Callable[[bytes], bytes], squeeze: bool) -> Iterator[bytes]:
        """Each row as `show` gives it. With `squeeze`, a star stands for the rows that repeat the one before."""
        previous, starred = b"", False
        for row in self.cut(width):
            repeats = squeeze and row == previous
            if not (repeats and starred):
                yield b"*\n" if repeats else show(row)
            previous, starred = row, repeats

    def _chunks(self, width: int) -> Iterator[bytes]:
        """Reads no more than is wanted, so that an endless input can be sampled."""
        position = 0
        for source in self._sources:
            source.budget.check_size(16 * width)
            while position < self._stop and (
                chunk := source.stream.take(source.budget, min(self._stop - position, BLOCK))
            ):
                source.budget.tick()
                wanted = chunk[max(self._skip - position, 0) :]
                position += len(chunk)
                if position - len(chunk) < self._skip:
                    self.offset = min(position, self._skip)
                yield wanted


@verb(
    "strings",
    "Print the runs of printable characters in files",
    Option("-n", "--bytes", "-NUM", value="N", default="4", help="the shortest run (4)"),
    Option("-t", "--radix", value="o|d|x", convert=one_of(*"odx"), help="print each run's offset"),
    Option("-o", dest="radix", const="o", help="as -t o"),
    Option("-f", "--print-file-name", help="print the file's name before each run"),
    Option("-e", "--encoding", value="s|S|l|b", default="s", convert=one_of(*"sSlb"), help="7, 8 or 16 bits"),
    Option("-s", "--output-separator", value="TEXT", default="\n", help="put TEXT after each run"),
    Option("-a", "--all", help="scan the whole file, as without it"),
)
def strings(call: Call) -> None:
    options = call.options
    shortest = min(whole_number(options.bytes, "minimum string length", 1), 1 << 30)
    character = {"s": rb"[\t -~]", "S": rb"[\t -~\x80-\xff]", "l": rb"(?:[\t -~]\0)", "b": rb"(?:\0[\t -~])"}
    size = 2 if options.encoding in "lb" else 1
    runs, start_of_run = (re.compile(character[options.encoding] + ending) for ending in (b"++", b""))

    def matches(data: bytes) -> Iterator[re.Match[bytes]]:
        at = 0
        while at < len(data):
            call.tick()
            start = start_of_run.search(data, at, at + BLOCK + size)
            if start and (run := runs.match(data, start.start())):
                yield run
                at = run.end()
            else:
                at += BLOCK

    def pieces(source: Channel) -> Iterator[bytes]:
        name = "{standard input}" if source.name == "-" else source.name
        for match in matches(source.read()):
            if len(text := match[0].replace(b"\0", b"")) >= shortest:
                label = f"{name}: " if options.print_file_name else ""
                label += f"{match.start():7{options.radix}} " if options.radix else ""
                yield encode(label) + text + encode(options.output_separator)

    for source in call.inputs(wording="'{name}': {reason}"):
        write_pieces(call.stdout, pieces(source))
