"""stat."""

from __future__ import annotations

from vcli.core.call import Call
from vcli.core.operands import operands
from vcli.core.options import Option
from vcli.core.streams import FileStream
from vcli.core.verb import verb
from vcli.fs.nodes import Link, Node
from vcli.lib.escapes import expand_format
from vcli.lib.modes import mode_string
from vcli.lib.printf import Conversion, parse_format
from vcli.lib.quoting import quote_name
from vcli.verbs.files.common import (
    DEVICE_NUMBER,
    DISK_BLOCK,
    OWNER,
    OWNER_ID,
    disk_bytes,
    kind_name,
    link_count,
    report,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_TERSE = "%n %s %b %f %u %g %D %i %h %t %T %X %Y %Z %W %o\n"
_FULL = (
    "  File: %N\n"
    "  Size: %-10s\tBlocks: %-10b IO Block: %-6o %F\n"
    f"Device: {DEVICE_NUMBER >> 8},{DEVICE_NUMBER & 255}\tInode: %-11i Links: %h\n"
    "Access: (%04a/%10.10A)  Uid: (%5u/%8U)   Gid: (%5g/%8G)\n"
    "Access: %x\nModify: %y\nChange: %z\n Birth: %w\n"
)
_TYPE_BITS = {"-": 0o100000, "d": 0o40000, "l": 0o120000, "c": 0o20000, "p": 0o10000}
_NUMBERS: dict[str, Callable[[Node], int]] = {
    "a": lambda node: node.mode,
    "b": lambda node: disk_bytes(node) // 512,
    "B": lambda node: 512,
    "f": lambda node: _TYPE_BITS[node.kind] | node.mode,
    "i": lambda node: node.inode,
    "o": lambda node: DISK_BLOCK,
    "s": lambda node: node.size,
    **dict.fromkeys("dD", lambda node: DEVICE_NUMBER),
    **dict.fromkeys("ug", lambda node: OWNER_ID),
    **dict.fromkeys("rRtT", lambda node: 0),
}
_BASES = {"a": "o", "f": "x", "D": "x"}


@verb(
    "stat",
    "Show a file's size, mode, times and other facts",
    Option(
        "-c",
        "--format",
        value="FORMAT",
        convert=lambda text: text + "\n",
        help="print FORMAT: %n name, %s size, %a mode, %F type, %y time and others",
    ),
    Option(
        "--printf",
        dest="format",
        value="FORMAT",
        convert=lambda text: expand_format(text, []),
        help="as -c, with backslash escapes and no newline",
    ),
    Option("-t", "--terse", help="print the facts on one line"),
    Option("-L", "--dereference", help="describe what links lead to"),
    usage="FILE...",
)
def stat(call: Call) -> None:
    options = call.options
    pieces = parse_format((_TERSE if options.terse else _FULL) if options.format is None else options.format)
    for path in operands(call):
        try:
            node = _stdin_node(call) if path == "-" else call.fs.stat(path, follow=options.dereference)
        except OSError as error:
            report(call, "cannot statx", path, error)
            continue
        call.budget.check_size(sum(piece.width for piece in pieces if isinstance(piece, Conversion)))
        call.print("".join(piece if isinstance(piece, str) else _fact(call, piece, path, node) for piece in pieces), "")


def _stdin_node(call: Call) -> Node:
    stream = call.stdin.stream
    return stream.handle.node if isinstance(stream, FileStream) else call.fs.stat("/dev/stdin")


def _fact(call: Call, conversion: Conversion, path: str, node: Node) -> str:
    letter, budget = conversion.letter, call.budget
    if not letter:
        return conversion.source
    if letter in _NUMBERS or letter == "h":
        number = link_count(call.fs, path, node) if letter == "h" else _NUMBERS[letter](node)
        as_number = Conversion(_BASES.get(letter, "u"), conversion.flags, conversion.width, conversion.precision)
        return as_number.integer(number, budget)
    seconds = node.atime if letter in "xX" else node.ctime if letter in "zZ" else node.mtime
    if letter in "WXYZ":
        return _seconds(call, conversion, seconds)
    if letter in "wxyz":
        from vcli.verbs.files.times import time_format

        return conversion.text(time_format("full-iso", call.env)(seconds), budget)
    if letter == "N":
        names = [path, node.target] if isinstance(node, Link) else [path]
        return conversion.text(" -> ".join(map(quote_name, names) if call.options.format else names), budget)
    texts = {"n": path, "A": mode_string(node.mode, node.kind), "F": kind_name(node), "U": OWNER, "G": OWNER, "m": "/"}
    return conversion.text(texts.get(letter, "?"), budget)


def _seconds(call: Call, conversion: Conversion, seconds: float) -> str:
    decimals = 9 if conversion.source[-2] == "." else conversion.precision or 0
    call.budget.check_size(decimals)
    whole, _, fraction = f"{seconds:.6f}".partition(".")
    return conversion.pad(whole + ("." + fraction.ljust(decimals, "0")[:decimals] if decimals else ""), call.budget)
