"""What find prints for -printf and -ls."""

from __future__ import annotations

from errno import ELOOP

from vcli.core.walk import child_path
from vcli.fs.nodes import Link
from vcli.lib.escapes import byte_character, leading
from vcli.lib.modes import mode_string
from vcli.lib.printf import Conversion, read_conversion
from vcli.lib.problems import Failure
from vcli.verbs.files.common import DEVICE_NUMBER, OWNER, OWNER_ID, c_escaped, disk_bytes, link_count, time_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.core.walk import Entry
    from vcli.verbs.files.find.search import Search

    Describe = Callable[[Entry], str]

_ESCAPES = dict(zip("abfnrtv\\", "\a\b\f\n\r\t\v\\", strict=True))
# find shows seconds with ten decimals.
_TIME_FORMATS = {
    "": "%a %b %e %H:%M:%S.%N0 %Y",
    "@": "%s.%N0",
    "S": "%S.%N0",
    "T": "%T.%N0",
    "X": "%T.%N0",
    "+": "%F+%T.%N0",
}


def _type_across_link(search: Search, entry: Entry) -> str:
    try:
        return search.fs.stat(entry.path).kind.replace("-", "f")
    except OSError as error:
        return "L" if error.errno == ELOOP else "N"


def _leading_folders(search: Search, entry: Entry) -> str:
    folder, slash, _ = (entry.path.rstrip("/") or "/").rpartition("/")
    return folder if slash else "."


_FACTS: dict[str, Callable[[Search, Entry], object]] = {
    "p": lambda search, entry: entry.path,
    "P": lambda search, entry: entry.path[len(child_path(search.start, "")) :],
    "H": lambda search, entry: search.start,
    "f": lambda search, entry: entry.name + "/" * (entry.path.endswith("/") and entry.name != "/"),
    "h": _leading_folders,
    "l": lambda search, entry: entry.node.target if isinstance(entry.node, Link) else "",
    "s": lambda search, entry: entry.node.size,
    "b": lambda search, entry: disk_bytes(entry.node) // 512,
    "k": lambda search, entry: disk_bytes(entry.node) // 1024,
    "S": lambda search, entry: f"{disk_bytes(entry.node) / entry.node.size if entry.node.size else 1:g}",
    "i": lambda search, entry: entry.node.inode,
    "n": lambda search, entry: link_count(search.fs, entry.path, entry.node),
    "M": lambda search, entry: mode_string(entry.node.mode, entry.node.kind),
    "y": lambda search, entry: entry.node.kind.replace("-", "f"),
    "Y": _type_across_link,
    "D": lambda search, entry: DEVICE_NUMBER,
    "F": lambda search, entry: "tmpfs",
    **dict.fromkeys("ug", lambda search, entry: OWNER),
    **dict.fromkeys("UG", lambda search, entry: OWNER_ID),
}


def compile_format(search: Search, template: str) -> Describe:
    pieces: list[str | Describe] = []
    at = 0
    while at < len(template) and not template.startswith("\\c", at):
        piece: str | Describe
        if template[at] == "\\":
            piece, at = _escape(search, template, at + 1)
        elif template[at] == "%":
            piece, at = _directive(search, template, at)
        else:
            piece, at = template[at], at + 1
        pieces.append(piece)

    def describe(entry: Entry) -> str:
        parts, size = [], 0
        for piece in pieces:
            parts.append(text := piece if isinstance(piece, str) else piece(entry))
            if (size := size + len(text)) > 4096:
                search.budget.check_size(size)
        return "".join(parts)

    return describe


def _escape(search: Search, template: str, at: int) -> tuple[str, int]:
    if digits := leading(template, at, 3, "01234567"):
        return byte_character(int(digits, 8)), at + len(digits)
    letter = template[at : at + 1]
    if letter not in _ESCAPES:
        search.call.warn(f"warning: unrecognized escape `\\{letter}'")
    return _ESCAPES.get(letter, "\\" + letter), at + 1


def _directive(search: Search, template: str, start: int) -> tuple[str | Describe, int]:
    conversion, end = read_conversion(template, start)
    letter, budget = conversion.letter, search.budget
    if not letter:
        raise Failure("error: % at end of format string")
    if letter == "%":
        return "%", end
    if letter in "dm":
        number = Conversion("d" if letter == "d" else "o", conversion.flags, conversion.width, conversion.precision)
        return lambda entry: number.integer(entry.depth if letter == "d" else entry.node.mode, budget), end
    if letter in "act":
        return _time(search, conversion, ""), end
    if letter in "ABCT" and end < len(template):
        return _time(search, conversion, template[end]), end + 1
    if letter in "{[(":
        raise Failure(f"error: the format directive `%{letter}' is reserved for future use")
    if letter not in _FACTS:
        search.call.warn(f"warning: unrecognized format directive `%{letter}'")
        return conversion.source, end
    fact = _FACTS[letter]
    return lambda entry: conversion.text(str(fact(search, entry)), budget), end


def _time(search: Search, conversion: Conversion, field: str) -> Describe:
    from vcli.lib.dates import strftime, zone

    template, here, letter = _TIME_FORMATS.get(field, "%" + field), zone(search.call.env), conversion.letter.lower()
    return lambda entry: conversion.text(strftime(template, time_of(entry.node, letter), here), search.budget)


def long_listing(search: Search) -> Describe:
    from vcli.verbs.files.times import time_format

    show_time = time_format("locale", search.call.env)

    def describe(entry: Entry) -> str:
        node = entry.node
        names = [entry.path, node.target] if isinstance(node, Link) else [entry.path]
        shown = " -> ".join(c_escaped(name).replace(" ", "\\ ").replace('"', '\\"') for name in names)
        return (
            f"{node.inode:9} {disk_bytes(node) // 1024:6} {mode_string(node.mode, node.kind)} "
            f"{link_count(search.fs, entry.path, node):3} {OWNER:8} {OWNER:8} {node.size:8} "
            f"{show_time(node.mtime)} {shown}\n"
        )

    return describe
