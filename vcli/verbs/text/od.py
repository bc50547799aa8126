"""od."""

from __future__ import annotations

import re
from struct import pack, unpack

from vcli.core.options import Option
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.verbs.text.common import one_of, write_pieces
from vcli.verbs.text.dumps import CONTROL_NAMES, PRINTABLE, Rows, as_character, byte_count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.core.call import Call

_ADDRESSES = {"o": "{:07o}", "d": "{:07d}", "x": "{:06x}", "n": ""}
_SIZES = {"C": 1, "S": 2, "I": 4, "L": 8, "F": 4, "D": 8, "1": 1, "2": 2, "4": 4, "8": 8}
_TYPE = "([ac]|[doux][1248CSIL]?|f[48FD]?)(z?)"
_SHORTHANDS = {
    "a": "a",
    "b": "o1",
    "c": "c",
    "d": "u2",
    "f": "fF",
    "i": "dI",
    "l": "dL",
    "o": "o2",
    "s": "d2",
    "x": "x2",
}


@verb(
    "od",
    "Print bytes in octal and other forms",
    Option("-t", "--format", value="TYPE", repeat=True, help="a, c, or one of d o u x f and a size; z adds the text"),
    *(
        Option(f"-{flag}", dest="format", const=kind, repeat=True, help=f"as -t {kind}")
        for flag, kind in _SHORTHANDS.items()
    ),
    Option(
        "-A", "--address-radix", value="o|d|x|n", default="o", convert=one_of(*_ADDRESSES), help="the offsets' base"
    ),
    Option("-j", "--skip-bytes", value="N", default=0, convert=byte_count, help="skip N bytes"),
    Option("-N", "--read-bytes", value="N", convert=byte_count, help="read N bytes at most"),
    Option("-w", "--width", value="N", optional=True, const=32, default=16, convert=byte_count, help="bytes in a row"),
    Option("-v", "--output-duplicates", help="do not print * for rows that repeat"),
    Option("--endian", value="ORDER", default="little", convert=one_of("little", "big"), help="little or big"),
)
def od(call: Call) -> None:
    options = call.options
    for text in options.format:
        if not re.fullmatch(f"(?:{_TYPE})+", text):
            raise Failure(f"invalid type string ‘{text}’")
    specs = re.findall(_TYPE, " ".join(options.format) or "o2")
    types = [_Type(spec, with_text, options.endian) for spec, with_text in specs]
    width, largest = options.width, max(kind.size for kind in types)
    if not width or width % largest:
        call.warn(f"warning: invalid width {width}; using {largest} instead")
        width = largest
    columns = max((kind.digits + 1) * (width // kind.size) for kind in types)
    call.budget.check_size(columns * len(types))
    address = _ADDRESSES[options.address_radix].format
    sources = list(call.inputs())
    rows = Rows(sources, options.skip_bytes, options.read_bytes)

    def show(row: bytes) -> bytes:
        lines = [kind.line(row, width, columns) for kind in types]
        return (address(rows.offset) + ("\n" + " " * len(address(0))).join(lines) + "\n").encode()

    write_pieces(call.stdout, rows.shown(width, show, not options.output_duplicates))
    if rows.offset < options.skip_bytes:
        raise Failure("cannot skip past end of combined input")
    if sources and address(0):
        call.print(address(rows.offset))


class _Type:
    """One way to show a row. `digits` is the width of its widest value."""

    def __init__(self, spec: str, with_text: str, order: str) -> None:
        self._letter = letter = spec[0]
        self._with_text = with_text
        self.size = size = _SIZES.get(spec[1:]) or {"a": 1, "c": 1, "f": 8}.get(letter, 4)
        code = "fd"[size == 8] if letter == "f" else ("bhiq" if letter == "d" else "BHIQ")[size.bit_length() - 1]
        self._order, self._code = "<" if order == "little" else ">", code
        if letter in "acf":
            self.digits = {1: 3, 4: 15, 8: 24}[size]
        else:
            self.digits = len(
                format(-(128 << 8 * size - 8) if letter == "d" else (1 << 8 * size) - 1, letter.replace("u", "d"))
            )

    def line(self, row: bytes, width: int, columns: int) -> str:
        """The values spread over `columns`, so that those of every type line up."""
        count, slots = -(-len(row) // self.size), width // self.size
        values = unpack(f"{self._order}{count}{self._code}", row.ljust(count * self.size, b"\0"))
        line = "".join(
            self._text(value).rjust(columns * (slots - index) // slots - columns * (slots - index - 1) // slots)
            for index, value in enumerate(values)
        )
        return f"{line:{columns}}  >{row.translate(PRINTABLE).decode()}<" if self._with_text else line

    def _text(self, value: int) -> str:
        letter = self._letter
        if letter in "ox":
            return f"{value:0{self.digits}{letter}}"
        if letter == "c":
            return as_character(value)
        if letter == "a":
            value &= 127
            return CONTROL_NAMES[value] if value <= 32 else "del" if value == 127 else chr(value)
        return self._shortest(value) if letter == "f" else str(value)

    def _shortest(self, value: float) -> str:
        """The fewest digits that read back as the same value."""
        usual, least_normal = (6, 2.0**-126) if self.size == 4 else (15, 2.0**-1022)
        for digits in range(usual if abs(value) >= least_normal else 1, 18):
            text = f"{value:.{digits}g}"
            if pack(self._code, float(text)) == pack(self._code, value):
                break
        return text
