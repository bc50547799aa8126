"""wc."""

from __future__ import annotations

from codecs import getincrementaldecoder
from itertools import compress

from vcli.core.options import Option, UsageError
from vcli.core.streams import BLOCK, FileStream
from vcli.core.verb import verb
from vcli.fs.nodes import File
from vcli.lib.text import codec_for, decode
from vcli.verbs.text.common import check_pieces, listed_names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from vcli.core.call import Call
    from vcli.fs.nodes import Node
    from vcli.limits import Budget

    Counts = tuple[int, int, int, int, int]  # lines, words, characters, bytes, and the widest line's width

LARGE = 1 << 15  # bytes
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
    shown = options.lines, options.words, options.chars, options.bytes, options.max_line_length
    shown = shown if True in shown else (True, True, False, True, False)
    is_measured = True
    if options.files0_from is not None:
        if names:
            raise UsageError(f"extra operand '{names[0]}'\nfile operands cannot be combined with --files0-from")
        listing = call.input(options.files0_from)
        if not (names := listed_names(listing, b"\0")):
            return
        is_measured = isinstance(listing.stream, FileStream)
    nodes: dict[str, Node | None] = {}
    columns = shown.count(True)
    width = _width(call, names or ["-"], nodes) if is_measured and (len(names) > 1 or columns > 1) else 1
    row = " ".join([f"%{width}d"] * columns)
    is_bytewise = options.chars and codec_for(call.process.exported) == "ascii"
    if isinstance(call.stdout.stream, FileStream):
        nodes.clear()  # it may be one of them, and change
    table = []
    for name in names or ["-"]:
        try:
            if isinstance(node := nodes.get(name), File) and not node.origin and (seen := node.glance(BLOCK)):
                chunks: Iterable[bytes] = seen[:1]
            else:
                if not isinstance(node, File):
                    nodes.clear()  # they may change while a pipe is read
                chunks = call.input(name).blocks() if options.max_line_length else call.input(name).chunks()
            counts = _count(chunks, shown, is_bytewise, call.budget)
        except OSError as error:
            call.error(f"{name}: {error.strerror}")
            if not isinstance(error, IsADirectoryError):
                continue
            counts = 0, 0, 0, 0, 0
        table.append(counts)
        call.print(row % tuple(compress(counts, shown)), f" {name}\n" if names else "\n")
    if len(names) > 1:
        *sums, widths = zip((0, 0, 0, 0, 0), *table, strict=True)
        call.print(row % tuple(compress([*map(sum, sums), max(widths)], shown)), " total\n")


def _width(call: Call, names: list[str], nodes: dict[str, Node | None]) -> int:
    """Room for the files' total size, and at least 7 where a size cannot be known. What is found goes in `nodes`."""
    least, total = 1, 0
    for name in names:
        call.budget.tick()
        node = nodes[name] = None if name == "-" else call.fs.lookup(name)
        if node and node.kind != "c":
            least, total = (least, total + node.size) if isinstance(node, File) else (7, total)
        elif node or name == "-":  # /dev/stdin may be a file
            stream = call.process.fds.get(0) if name in ("-", "/dev/stdin") else None
            least, total = (least, total + stream.handle.node.size) if isinstance(stream, FileStream) else (7, total)
    return max(least, len(str(total)))


def _count(chunks: Iterable[bytes], shown: tuple[bool, ...], is_bytewise: bool, budget: Budget) -> Counts:
    """Only the counts that are `shown` are right."""
    shows_lines, shows_words, shows_chars, _, shows_widest = shown
    lines = words = chars = size = widest = 0
    decoder = getincrementaldecoder("utf-8")("ignore") if shows_words or shows_chars else None
    shapes = b" "
    for chunk in chunks:
        size += len(chunk)
        if shows_lines:
            lines += chunk.count(b"\n")
        if shows_widest:
            widest = max(widest, _widest(chunk, budget))
        if decoder:
            text = None if chunk.isascii() and not decoder.getstate()[0] else decoder.decode(chunk)
            chars += len(chunk if is_bytewise or text is None else text)
            if shows_words:
                narrow = chunk if text is None else _narrowed(text)
                words += _word_starts(shapes := shapes[-1:] + narrow.translate(_WORD_SHAPES).replace(b"\0", b""))
    return lines, words, chars, size, widest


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
