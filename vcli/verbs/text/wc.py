"""wc."""

from __future__ import annotations

from codecs import getincrementaldecoder

from vcli.core.options import Option, UsageError
from vcli.core.streams import FileStream
from vcli.core.verb import verb
from vcli.fs.nodes import File
from vcli.lib.text import codec_for, decode
from vcli.verbs.text.common import check_pieces, listed_names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.core.call import Call
    from vcli.core.streams import Channel
    from vcli.limits import Budget

LARGE = 1 << 15  # bytes
_COLUMNS = ("lines", "words", "chars", "bytes", "max_line_length")
# Each byte's part in a word: a space, a letter, or NUL for a control character, which neither starts nor ends one.
_WORD_SHAPES = b"\0" * 9 + b" " * 5 + b"\0" * 18 + b" " + b"x" * 94 + b"\0" + b"x" * 128
_WIDE_SPACES = "[\xa0\u1680\u2000-\u200a\u202f\u205f\u2060\u3000]"


@verb(
    "wc",
    "Count lines, words and bytes",
    Option("-l", "--lines", help="count newlines"),
    Option("-w", "--words", help="count words"),
    Option("-m", "--chars", help="count characters"),
    Option("-c", "--bytes", help="count bytes"),
    Option("-L", "--max-line-length", help="measure the widest line"),
    Option("--files0-from", value="FILE", help="read the files' names, each ended by NUL, from FILE"),
)
def wc(call: Call) -> None:
    options, names = call.options, call.args
    columns = [column for column in _COLUMNS if getattr(options, column)] or ["lines", "words", "bytes"]
    if options.files0_from is None:
        width = _width(call, names or ["-"], len(columns))
    elif names:
        raise UsageError(f"extra operand '{names[0]}'\nfile operands cannot be combined with --files0-from")
    else:
        listing = call.input(options.files0_from)
        if not (names := listed_names(listing, b"\0")):
            return
        width = _width(call, names, len(columns)) if isinstance(listing.stream, FileStream) else 1

    row = " ".join([f"{{{column}:{width}}}" for column in columns]).format_map
    totals = dict.fromkeys(columns, 0)
    is_bytewise = options.chars and codec_for(call.process.exported) == "ascii"
    for name in names or ["-"]:
        counts = dict.fromkeys(columns, 0)
        try:
            _count(call.input(name), counts, is_bytewise)
        except OSError as error:
            call.error(f"{name}: {error.strerror}")
            if not isinstance(error, IsADirectoryError):
                continue
        call.print(f"{row(counts)} {name}" if names else row(counts))
        for column, count in counts.items():
            totals[column] = max(totals[column], count) if column == "max_line_length" else totals[column] + count
    if len(names) > 1:
        call.print(f"{row(totals)} total")


def _width(call: Call, names: list[str], columns: int) -> int:
    """Room for the files' total size, and at least 7 where a size cannot be known."""
    if len(names) == columns == 1:
        return 1
    least, total = 1, 0
    for name in names:
        call.tick()
        node = None if name == "-" else call.fs.lookup(name)
        if node and node.kind != "c":
            least, total = (least, total + node.size) if isinstance(node, File) else (7, total)
        elif node or name == "-":  # /dev/stdin may be a file
            stream = call.process.fds.get(0) if name in ("-", "/dev/stdin") else None
            least, total = (least, total + stream.handle.node.size) if isinstance(stream, FileStream) else (7, total)
    return max(least, len(str(total)))


def _count(source: Channel, counts: dict[str, int], is_bytewise: bool) -> None:
    """Add to those of the counts that are there."""
    decoder = getincrementaldecoder("utf-8")("ignore") if "words" in counts or "chars" in counts else None
    last_shape = b" "
    for chunk in source.blocks() if "max_line_length" in counts else source.chunks():
        if "bytes" in counts:
            counts["bytes"] += len(chunk)
        if "lines" in counts:
            counts["lines"] += chunk.count(b"\n")
        if "max_line_length" in counts:
            counts["max_line_length"] = max(counts["max_line_length"], _widest(chunk, source.budget))
        if decoder:
            text = None if chunk.isascii() and not decoder.getstate()[0] else decoder.decode(chunk)
            if "chars" in counts:
                counts["chars"] += len(chunk if is_bytewise or text is None else text)
            if "words" in counts:
                shapes = (chunk if text is None else _narrowed(text)).translate(_WORD_SHAPES).replace(b"\0", b"")
                counts["words"] += _word_starts(shapes := last_shape + shapes)
                last_shape = shapes[-1:]


def _word_starts(shapes: bytes) -> int:
    """`shapes.count(b" x")`. A long text is quicker read as 16-bit characters, from its first byte and its second."""
    if len(shapes) < LARGE:
        return shapes.count(b" x")
    return sum(str(memoryview(shapes)[start:], "utf-16-le", "ignore").count("\u7820") for start in (0, 1))


def _narrowed(text: str) -> bytes:
    """With no wide spaces or controls."""
    chunk = text.encode()
    if any(lead in chunk for lead in b"\xc2\xe1\xe2\xe3"):  # how wide spaces and controls begin
        import re

        chunk = re.sub("[\x80-\x9f\u2028\u2029]", "", re.sub(_WIDE_SPACES, " ", text)).encode()
    return chunk


def _widest(block: bytes, budget: Budget) -> int:
    from vcli.verbs.text.widths import display_width

    check_pieces(budget, block, b"\t\r\f")
    widest = 0
    for line in decode(block).replace("\r", "\n").replace("\f", "\n").split("\n"):
        budget.tick()
        *tabbed, last = line.split("\t")
        widest = max(
            widest, sum(display_width(piece, budget) // 8 * 8 + 8 for piece in tabbed) + display_width(last, budget)
        )
    return widest
