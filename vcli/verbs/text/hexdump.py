"""hexdump, whose every layout is a format in its own small language."""

from __future__ import annotations

import re

from vcli.core.options import Option
from vcli.core.verb import verb
from vcli.lib.escapes import expand_format
from vcli.lib.printf import Conversion, read_conversion
from vcli.lib.problems import Failure
from vcli.lib.text import decode, encode
from vcli.verbs.text.common import write_pieces
from vcli.verbs.text.dumps import PRINTABLE, Rows, as_character, byte_count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.core.call import Call
    from vcli.limits import Budget

_CANONICAL = r'''"%08.8_Ax\n"
"%08.8_ax  " 8/1 "%02x " "  " 8/1 "%02x "
"  |" 16/1 "%_p" "|\n"'''
_UNIT = r'\s*+(\d{1,9})?\s*+(?:/\s*(\d))?\s*+"((?:\\.|[^"\\])*+)"\s*+'
_DIRECTIVE = r"(%[-+ #0]*\d*(?:\.\d*)?)(_[aA][dox]|_[cp]|[cdiouxX])"


def _layout(unit: str) -> str:
    return '"%07.7_Ax\\n"\n"%07.7_ax " ' + unit + ' "\\n"'


def _layout_option(letter: str, name: str, layout: str) -> Option:
    return Option(f"-{letter}", f"--{name}", dest="format", const=layout, repeat=True, help=name.replace("-", " "))


@verb(
    "hexdump",
    "Print bytes in hexadecimal and other forms",
    _layout_option("C", "canonical", _CANONICAL),
    _layout_option("b", "one-byte-octal", _layout('16/1 "%03o "')),
    _layout_option("c", "one-byte-char", _layout('16/1 "%3_c "')),
    _layout_option("d", "two-bytes-decimal", _layout('8/2 "  %05u "')),
    _layout_option("o", "two-bytes-octal", _layout('8/2 " %06o "')),
    _layout_option("x", "two-bytes-hex", _layout('8/2 "   %04x "')),
    Option("-e", "--format", value="FORMAT", repeat=True, help="units of COUNT/SIZE and a quoted printf format"),
    Option("-n", "--length", value="N", convert=byte_count, help="read N bytes at most"),
    Option("-s", "--skip", value="N", default=0, convert=byte_count, help="skip N bytes"),
    Option("-v", "--no-squeezing", help="do not print * for rows that repeat"),
)
def hexdump(call: Call) -> None:
    options = call.options
    texts = options.format or [_layout('8/2 "%04x "')]
    formats = [_parse(line) for text in texts for line in (text.split("\n") if "_Ax" in text else [text])]
    width = max(map(_size, formats))
    for units in formats:
        if units[-1].size and not units[-1].counted:  # it fills the row
            units[-1].count += (width - _size(units)) // units[-1].size
    rows = Rows(call.inputs(), options.skip, options.length)

    def show(row: bytes) -> bytes:
        return encode("".join(text for units in formats for text in _render(units, row, rows.offset, call.budget)))

    if width:
        write_pieces(call.stdout, rows.shown(width, show, not options.no_squeezing))
    closing = [unit for units in formats for unit in units if unit.closes]
    if closing and rows.offset:
        call.print(closing[-1].text(b"", rows.offset, call.budget), end="")


class _Unit:
    """A format that is applied `count` times, to `size` bytes each. One that `closes` is printed once, at the end."""

    def __init__(self, count: str, size: str, template: str) -> None:
        self.counted, self.count = bool(count), int(count or 1)
        *pieces, self._ending = re.split(_DIRECTIVE, expand_format(template, []))
        if "%" in "".join([*pieces[::3], self._ending]):
            raise Failure(f"bad conversion character in {template}")
        self._fields = []
        for literal, flags, kind in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
            usual = 0 if kind[:2] in ("_a", "_A") else 1 if kind[-1] in "cp" else 4
            if usual and int(size or usual) not in ((1,) if usual == 1 else (1, 2, 4, 8)):
                raise Failure(f"bad byte count for conversion character {kind}")
            self._fields.append((literal, read_conversion(flags + kind[-1], 0)[0], kind, usual and int(size or usual)))
        self.size = sum(field[-1] for field in self._fields)
        self.closes = any(kind[:2] == "_A" for _, _, kind, _ in self._fields)

    def text(self, data: bytes, offset: int, budget: Budget, trim: bool = False) -> str:
        """Past the end of the data each field is blank. `trim` drops a last blank."""
        text = ""
        for literal, conversion, kind, size in self._fields:
            text += literal
            if not data and not self.closes:
                text += conversion.pad("", budget)
            else:
                text += (
                    _field(conversion, kind, data[:size].ljust(size, b"\0"), budget)
                    if size
                    else conversion.integer(offset, budget)
                )
            data, offset = data[size:], offset + size
        return text + (self._ending[:-1] if trim and self._ending[-1:].isspace() else self._ending)


def _field(conversion: Conversion, kind: str, data: bytes, budget: Budget) -> str:
    if kind == "_c":
        return conversion.text(as_character(data[0]), budget)
    if kind in ("_p", "c"):
        return conversion.text(decode(data if kind == "c" else data.translate(PRINTABLE)), budget)
    return conversion.integer(int.from_bytes(data, "little", signed=kind in "di"), budget)


def _parse(text: str) -> list[_Unit]:
    if not re.fullmatch(f"(?:{_UNIT})+", text):
        raise Failure(f"bad format {{{text}}}")
    return [_Unit(*parts) for parts in re.findall(_UNIT, text)]


def _size(units: list[_Unit]) -> int:
    return sum(unit.count * unit.size for unit in units)


def _render(units: list[_Unit], row: bytes, offset: int, budget: Budget) -> Iterator[str]:
    at = length = 0
    for unit in units:
        if unit.closes:
            return
        for turn in range(unit.count):
            budget.tick()
            text = unit.text(row[at : at + (unit.size or 1)], offset + at, budget, trim=0 < turn == unit.count - 1)
            at, length = at + unit.size, length + len(text)
            budget.check_size(length)
            yield text
