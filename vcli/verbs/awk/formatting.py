"""awk's printf, and the text of numbers."""

from __future__ import annotations

from functools import lru_cache
from math import copysign, isfinite

from vcli.lib.printf import INTEGER_LETTERS, REAL_LETTERS, Conversion, read_conversion
from vcli.verbs.awk.values import Fatal, comparable_number, to_integer, to_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from vcli.limits import Budget
    from vcli.verbs.awk.values import Value

_LETTERS = INTEGER_LETTERS | REAL_LETTERS | {"c", "s"}
_NATIVE_SIZE = 200  # a wider conversion is checked against the value limit first


class Format:
    """A parsed format. Where Python's `%` gives the same for finite numbers, `native` is its template for that."""

    __slots__ = ("conversions", "native", "pieces", "positions", "template")

    def __init__(self, template: str) -> None:
        self.template = template
        self.pieces: list[str | Conversion] = []
        self.positions: dict[Conversion, int] = {}  # from `%2$s`
        at = 0
        while (start := template.find("%", at)) >= 0:
            self.pieces.append(template[at:start])
            at = self._read(start)
        self.pieces.append(template[at:])
        self.conversions = [piece for piece in self.pieces if isinstance(piece, Conversion)]
        self.native = None
        if not self.positions and all(map(_is_native, self.conversions)):
            self.native = "".join(p.replace("%", "%%") if isinstance(p, str) else p.source for p in self.pieces)

    def _read(self, start: int) -> int:
        conversion, end = read_conversion(self.template, start, "hlLjzt")
        if conversion.letter == "$" and (position := conversion.width) > 0:
            conversion, end = read_conversion(self.template, end - 1, "hlLjzt")
            self.positions[conversion] = position
        if conversion.letter in _LETTERS and "ll" not in conversion.source:
            self.pieces.append(conversion)
        else:
            self.pieces.append("%" if conversion.letter == "%" else self.template[start:end])
        return end

    def apply(
        self, values: Sequence[Value], to_text: Callable[[Value], str], budget: Budget, bytewise: bool = False
    ) -> str:
        rest = iter(values)
        parts, size = [], 0
        for piece in self.pieces:
            if isinstance(piece, Conversion):
                if piece in self.positions:
                    rest = iter(values[self.positions[piece] - 1 :])
                if piece.has_star:
                    piece = self._with_stars(piece, rest)
                piece = _convert(piece, self._next(rest), to_text, budget, bytewise)
            parts.append(piece)
            budget.check_size(size := size + len(piece))
        return "".join(parts)

    def _with_stars(self, conversion: Conversion, rest: Iterator[Value]) -> Conversion:
        return conversion.with_stars(lambda: to_integer(to_number(self._next(rest))))

    def _next(self, rest: Iterator[Value]) -> Value:
        for value in rest:
            return value
        raise Fatal(f"not enough arguments to satisfy format string\n\t`{self.template}'")


parse_format = lru_cache(maxsize=256)(Format)


def number_to_text(number: float, template: str, budget: Budget) -> str:
    """Whole numbers in full, and others by `template`: the value of CONVFMT or OFMT."""
    if number.is_integer():
        return str(int(number))
    if not isfinite(number):
        return _not_finite(number)
    if template == "%.6g":
        return f"{number:.6g}"
    return parse_format(template).apply([number], "{:.6g}".format, budget)


def spells_non_finite(text: str) -> bool:
    """Whether a native template may have been given an infinity or a NaN, which gawk writes with a sign."""
    return "inf" in text or "nan" in text


def _is_native(conversion: Conversion) -> bool:
    letter, flags, precision = conversion.letter, conversion.flags, conversion.precision
    if conversion.has_star or max(conversion.width, precision or 0) > _NATIVE_SIZE or "'" in flags:
        return False
    if not set(conversion.source).isdisjoint("jzt"):
        return False
    return letter in "sfeg" or (letter in "di" and precision is None)


def _convert(
    conversion: Conversion, value: Value, to_text: Callable[[Value], str], budget: Budget, bytewise: bool
) -> str:
    letter = conversion.letter
    if letter == "s":
        return conversion.characters(to_text(value), budget)
    if letter == "c":
        if (code := comparable_number(value)) is None:
            return conversion.pad(to_text(value)[:1] or "\0", budget)
        character = _character(to_integer(code), bytewise)
        return Conversion("s", conversion.flags, conversion.width).text(character, budget)
    number = to_number(value)
    if not isfinite(number):
        return _not_finite(number).upper() if letter.isupper() else _not_finite(number)
    if letter in REAL_LETTERS:
        return conversion.real(number, budget)
    if letter in "di" or -(2.0**63) <= number < 2.0**64:
        return conversion.integer(int(number), budget)
    return Conversion("g", conversion.flags, conversion.width, conversion.precision).real(number, budget)


def _character(code: int, bytewise: bool) -> str:
    from vcli.lib.escapes import byte_character

    is_valid = 0 <= code < 0xD800 or 0xE000 <= code < 0x110000
    return chr(code) if is_valid and not bytewise else byte_character(code)


def _not_finite(number: float) -> str:
    return ("-" if copysign(1, number) < 0 else "+") + ("inf" if number == number else "nan")
