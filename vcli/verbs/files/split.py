"""split."""

from __future__ import annotations

from itertools import count, groupby

from vcli.core.call import Call
from vcli.core.operands import operands
from vcli.core.options import Option, UsageError
from vcli.core.streams import Capture, Channel
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.lib.quoting import quote_name, quote_value
from vcli.lib.sizes import parse_size
from vcli.lib.text import encode
from vcli.verbs.files.common import attempting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    Pieces = Iterator[tuple[int, bytes]]  # bytes, with the number of the file that they go to

_LETTERS, _DIGITS, _HEX = "abcdefghijklmnopqrstuvwxyz", "0123456789", "0123456789abcdef"


@verb(
    "split",
    "Cut a file into pieces, named PREFIXaa, PREFIXab and so on",
    Option("-l", "--lines", "-NUM", value="N", help="N lines in each (by default 1000)"),
    Option("-b", "--bytes", value="SIZE", help="SIZE bytes in each"),
    Option("-C", "--line-bytes", value="SIZE", help="whole lines, at most SIZE bytes in each"),
    Option("-n", "--number", value="N", help="N pieces; l/N of whole lines; r/N in turn; K/N prints the Kth"),
    Option("-t", "--separator", value="CHAR", default="\n", help="lines end with CHAR"),
    Option("-a", "--suffix-length", value="N", convert=int, help="suffixes of N characters"),
    Option("-d", dest="numeric_suffixes", const=0, help="number the pieces"),
    Option("--numeric-suffixes", value="FROM", optional=True, const=0, convert=int, help="as -d, from FROM"),
    Option("-x", dest="hex_suffixes", const=0, help="number the pieces in hexadecimal"),
    Option("--hex-suffixes", value="FROM", optional=True, const=0, convert=int, help="as -x, from FROM"),
    Option("--additional-suffix", value="TEXT", default="", help="end each name with TEXT"),
    Option("-e", "--elide-empty-files", help="with -n, make no empty piece"),
    Option("--filter", value="COMMAND", help="give each piece to COMMAND, with its name in $FILE"),
    Option("--verbose", help="name each piece"),
    usage="[FILE [PREFIX]]",
)
def split(call: Call) -> None:
    options = call.options
    path, prefix = [*operands(call, 0, 2), *["-", "x"][len(call.args) :]]
    if sum(way is not None for way in (options.lines, options.bytes, options.line_bytes, options.number)) > 1:
        raise UsageError("cannot split in more than one way")
    separator = b"\0" if options.separator == "\\0" else encode(options.separator)
    if len(separator) != 1:
        raise Failure(f"multi-character separator {quote_value(options.separator)}")
    with attempting("cannot open", f"{quote_name(path)} for reading", quote=str):
        source = call.input(path)
    total = 0
    if options.number is not None:
        manner, only, total = _read_chunks(options.number)
        parts = _equal_parts(source.read(), manner, total, separator, call)
        if only:
            call.stdout.write(next(part for number, part in enumerate(parts, 1) if number == only))
            return
        pieces: Pieces = enumerate(part for part in parts if part or not options.elide_empty_files)
    elif options.bytes is not None:
        pieces = _by_bytes(source, _amount(options.bytes, "bytes"))
    elif options.line_bytes is not None:
        pieces = _by_line_bytes(source, _amount(options.line_bytes, "bytes"), separator)
    else:
        pieces = _by_lines(source, _amount(options.lines or "1000", "lines"), separator)
    _write_pieces(
        call, pieces, (prefix + suffix + options.additional_suffix for suffix in _suffixes(call, total)), path
    )


def _amount(text: str, what: str) -> int:
    try:
        if amount := parse_size(text) if what == "bytes" else parse_size(text + "b", bare_unit=False) // 512:
            return amount
        reason = ": Numerical result out of range"
    except ValueError:
        reason = ""
    raise Failure(f"invalid number of {what}: {quote_value(text)}{reason}")


def _read_chunks(text: str) -> tuple[str, int, int]:
    """The manner (`l/`, `r/` or nothing), the one piece wanted or else 0, and the count of pieces."""
    manner = text[:2] if text.startswith(("l/", "r/")) else ""
    only, slash, last = text.removeprefix(manner).rpartition("/")
    total = _amount(last, "chunks")
    if slash and not (only.isdecimal() and 0 < int(only[:20]) <= total):
        raise Failure(f"invalid chunk number: {quote_value(only)}")
    return manner, int(only or 0), total


def _by_bytes(source: Channel, size: int) -> Pieces:
    done = 0
    while data := source.read(min(size - done % size, 1 << 20)):
        yield done // size, data
        done += len(data)


def _by_lines(source: Channel, size: int, separator: bytes) -> Pieces:
    done = 0
    for block in source.blocks(separator):
        *lines, unfinished = block.split(separator)
        at = 0
        while group := lines[at : at + size - done % size]:
            yield done // size, separator.join(group) + separator
            at, done = at + len(group), done + len(group)
        if unfinished:
            yield done // size, unfinished


def _by_line_bytes(source: Channel, size: int, separator: bytes) -> Pieces:
    rest = b""
    for number in count():
        data = rest + source.read(size - len(rest))
        if not data:
            return
        end = data.rfind(separator) + 1 if len(data) == size and separator in data else size
        rest = data[end:]
        yield number, data[:end]


def _equal_parts(data: bytes, manner: str, total: int, separator: bytes, call: Call) -> Iterator[bytes]:
    *whole, unfinished = data.split(separator) if manner == "r/" else [b""]
    lines = [line + separator for line in whole] + [unfinished]
    start, size = 0, max(1, len(data) // total)
    for number in range(1, total + 1):
        call.tick()
        end = len(data) if number == total else number * size
        if manner == "l/":
            end = start if start >= end else data.find(separator, end - 1) + 1 or len(data)
        yield b"".join(lines[number - 1 :: total]) if manner == "r/" else data[start:end]
        start = end


def _suffixes(call: Call, total: int) -> Iterator[str]:
    """Unless their length is set, they grow when they run out, and still sort in order: yz is followed by zaaa."""
    options = call.options
    alphabet = _DIGITS if options.numeric_suffixes is not None else _LETTERS if options.hex_suffixes is None else _HEX
    first, base, start = options.numeric_suffixes or options.hex_suffixes or 0, len(alphabet), ""
    if (length := min(options.suffix_length or 2, 256)) < 0:
        raise Failure(f"invalid suffix length: ‘{length}’")
    while not options.suffix_length and base**length < total:
        length += 1
    grows = not (options.suffix_length or total or first)
    while True:
        for number in range(first, (base - grows) * base ** (length - 1)):
            yield start + "".join(alphabet[number // base**place % base] for place in reversed(range(length)))
        if not grows:
            raise Failure("output file suffixes exhausted")
        start, length = start + alphabet[-1], length + 1


def _write_pieces(call: Call, pieces: Pieces, names: Iterator[str], source: str) -> None:
    options = call.options
    for _, group in groupby(pieces, key=lambda piece: piece[0]):
        name = next(names)
        if options.verbose:
            call.print(f"executing with FILE={name}" if options.filter else f"creating file {quote_name(name)}")
        if call.fs.exists(name) and call.fs.lookup(name) is call.fs.lookup(source):
            raise Failure(f"{quote_name(name)} would overwrite input; aborting")
        held = Capture(call.budget.limits)
        output = Channel(held, call.budget) if options.filter else call.open(name, "w")
        for _, data in group:
            output.write(data)
        if options.filter:
            if status := call.run(["sh", "-c", options.filter], stdin=held.value(), env={**call.env, "FILE": name}):
                raise Failure(f"with FILE={name}, exit {status} from command: {options.filter}", status)
