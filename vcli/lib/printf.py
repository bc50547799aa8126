"""C's printf conversions. Each caller supplies the values, and decides what an unknown letter means."""

from __future__ import annotations

from functools import lru_cache

from vcli.lib.text import decode, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from decimal import Decimal

    from vcli.limits import Budget

INTEGER_LETTERS = frozenset("diouxX")
REAL_LETTERS = frozenset("eEfFgGaA")
STAR = -1  # a width or a precision that is taken from the arguments
_HUGE = 1 << 62  # stands for a number too long to read, which is past any limit
_INFINITY = float("inf")


class Conversion:
    """One `%` directive. `letter` is empty where the format ended first, and `source` is the directive as written."""

    __slots__ = ("flags", "letter", "precision", "source", "width")

    def __init__(
        self, letter: str, flags: str = "", width: int = 0, precision: int | None = None, source: str = ""
    ) -> None:
        self.letter = letter
        self.flags = flags
        self.width = width
        self.precision = precision
        self.source = source

    @property
    def has_star(self) -> bool:
        return self.width == STAR or self.precision == STAR

    def with_stars(self, next_integer: Callable[[], int]) -> Conversion:
        """This conversion with an argument in place of each `*`."""
        flags, width, precision = self.flags, self.width, self.precision
        if width == STAR and (width := next_integer()) < 0:
            flags, width = flags + "-", -width
        if precision == STAR and (precision := next_integer()) < 0:
            precision = None
        return Conversion(self.letter, flags, width, precision, self.source)

    def pad(self, text: str, budget: Budget) -> str:
        """Apply only the width, counted in characters."""
        if self.width <= len(text):
            return text
        budget.check_size(self.width)
        return text.ljust(self.width) if "-" in self.flags else text.rjust(self.width)

    def characters(self, text: str, budget: Budget) -> str:
        """`%s`, counted in characters as awk does."""
        return self.pad(text[: self.precision], budget)

    def text(self, text: str, budget: Budget) -> str:
        """`%s`, counted in bytes as C does."""
        if text.isascii():
            return self.pad(text[: self.precision], budget)
        return decode(self.characters(encode(text).decode("latin-1"), budget).encode("latin-1"))

    def integer(self, value: int, budget: Budget) -> str:
        """`%o`, `%x`, `%X` and `%u`, where a negative value wraps at 64 bits; `%d` for any other letter."""
        letter, precision, prefix = self.letter, self.precision, ""
        if letter in "ouxX":
            value = value % (1 << 64) if value < 0 else value
            digits = format(value, "d" if letter == "u" else letter)
        else:
            prefix, digits = self._sign(value < 0), str(abs(value))
        if precision is not None:
            budget.check_size(precision)
            digits = digits.lstrip("0").zfill(precision)
        if "#" in self.flags:
            if letter == "o" and not digits.startswith("0"):
                digits = "0" + digits
            elif letter in "xX" and value:
                prefix = "0" + letter
        return self._pad_number(prefix, digits, precision is None, budget)

    def real(self, value: float | Decimal, budget: Budget) -> str:
        """`%e`, `%f`, `%g`, `%a` and their capitals. A Decimal is taken for the exact value of a long double."""
        letter = self.letter.lower()
        precision = 6 if self.precision is None else self.precision
        budget.check_size(precision)
        prefix = self._sign(_is_negative(value))
        finite = -_INFINITY < value < _INFINITY
        if not finite:
            digits = "inf" if value == value else "nan"
        elif letter == "a":
            from vcli.lib.floats import hexadecimal_digits

            prefix, digits = prefix + "0x", hexadecimal_digits(value, self.precision)
        elif isinstance(value, (float, int)):
            digits = format(abs(value), f"{'#' if '#' in self.flags else ''}.{precision}{letter}")
        else:
            from vcli.lib.floats import decimal_digits

            digits = decimal_digits(value, letter, precision, "#" in self.flags)
        padded = self._pad_number(prefix, digits, finite, budget)
        return padded if letter == self.letter else padded.upper()

    def _sign(self, negative: bool) -> str:
        return "-" if negative else "+" if "+" in self.flags else " " if " " in self.flags else ""

    def _pad_number(self, prefix: str, digits: str, zeros_allowed: bool, budget: Budget) -> str:
        if zeros_allowed and "0" in self.flags and "-" not in self.flags:
            budget.check_size(self.width)
            return prefix + digits.zfill(self.width - len(prefix))
        return self.pad(prefix + digits, budget)


@lru_cache(maxsize=256)
def parse_format(template: str, modifiers: str = "") -> tuple[str | Conversion, ...]:
    """Literal text and conversions, in order. `%%` is literal; `modifiers` are size letters to skip, as in `%ld`."""
    pieces: list[str | Conversion] = []
    at = 0
    while (start := template.find("%", at)) >= 0:
        pieces.append(template[at:start])
        conversion, at = read_conversion(template, start, modifiers)
        pieces.append("%" if conversion.source == "%%" else conversion)
    return tuple(filter(None, [*pieces, template[at:]]))


def read_conversion(template: str, start: int, modifiers: str = "") -> tuple[Conversion, int]:
    """The conversion whose `%` is at `start`, and where it ends: for formats with a grammar of their own."""
    at = _skip(template, start + 1, "-+ #0'")
    flags = template[start + 1 : at]
    width, at = _read_size(template, at)
    precision = None
    if template.startswith(".", at):
        precision, at = _read_size(template, at + 1)
    at = _skip(template, at, modifiers)
    letter = template[at : at + 1]
    return Conversion(letter, flags, width, precision, template[start : at + 1]), at + len(letter)


def _read_size(template: str, start: int) -> tuple[int, int]:
    if template.startswith("*", start):
        return STAR, start + 1
    end = _skip(template, start, "0123456789")
    return int(template[start:end] or 0) if end - start < 19 else _HUGE, end


def _skip(template: str, at: int, characters: str) -> int:
    while at < len(template) and template[at] in characters:
        at += 1
    return at


def _is_negative(value: float | Decimal) -> bool:
    """By the sign bit, which a zero and a NaN have too."""
    if value > 0 or value < 0:
        return value < 0
    from math import copysign

    return copysign(1, value) < 0
