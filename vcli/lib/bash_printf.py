"""bash's `printf`: C's conversions over string arguments, with the format reused until they run out."""

from __future__ import annotations

import time
from functools import lru_cache

from vcli.lib.caching import LONGEST_KEPT
from vcli.lib.escapes import byte_character, expand_argument, expand_format, leading
from vcli.lib.printf import INTEGER_LETTERS, REAL_LETTERS, Conversion, read_conversion
from vcli.lib.text import decode, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from decimal import Decimal

    from vcli.limits import Budget

_SPACE = " \t\n\v\f\r"
_DIGITS = {8: "01234567", 10: "0123456789", 16: "0123456789abcdefABCDEF"}
_REAL = (
    r"(?ai)\s*([-+]?(?:(0x(?:[\da-f]+\.?[\da-f]*|\.[\da-f]+)(?:p[-+]?\d+)?)"
    r"|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?|nan))"
)


def _parse(template: str, budget: Budget | None = None) -> tuple[tuple[str | Conversion, ...], tuple[str, ...]]:
    pieces: list[str | Conversion] = []
    warnings: list[str] = []
    at = 0
    while (start := template.find("%", at)) >= 0:
        if budget:
            budget.tick()
        pieces.append(expand_format(template[at:start], warnings, budget))
        conversion, at = read_conversion(template, start, "hjlLtz")
        if conversion.letter == "(" and (end := template.find(")T", at)) >= 0:
            conversion.letter, conversion.source, at = "(T", template[at:end], end + 2
        pieces.append("%" if conversion.source == "%%" else conversion)
    pieces.append(expand_format(template[at:], warnings, budget))
    return tuple(filter(None, pieces)), tuple(warnings)


_parse_cached = lru_cache(maxsize=256)(_parse)


class Printer:
    """One run of `printf`. Only TZ is read from `env`.

    It leaves `messages` for stderr, the `status`, and `counts`: each name given to `%n`, with the bytes before it.
    """

    __slots__ = ("args", "budget", "counts", "env", "messages", "parts", "status", "stopped", "used")

    def __init__(self, args: Sequence[str], budget: Budget, env: Mapping[str, str]) -> None:
        self.args = args
        self.messages: list[str] = []
        self.counts: dict[str, int] = {}
        self.parts: list[str] = []
        self.budget = budget
        self.env = env
        self.status = 0
        self.stopped = False
        self.used = 0

    def format(self, template: str) -> str:
        pieces, warnings = _parse_cached(template) if len(template) <= LONGEST_KEPT else _parse(template, self.budget)
        self.messages += warnings
        text = self._repeat(pieces)
        return text if text.isascii() else decode(encode(text))

    def _repeat(self, pieces: tuple[str | Conversion, ...]) -> str:
        parts, size, budget = self.parts, 0, self.budget
        most = budget.limits.value_bytes
        while True:
            for piece in pieces:
                text = piece if isinstance(piece, str) else self._convert(piece)
                parts.append(text)
                if (size := size + len(text)) > most:
                    budget.check_size(size)
                if self.stopped:
                    return "".join(parts)
            if not 0 < self.used < len(self.args):
                return "".join(parts)
            budget.tick()

    def _convert(self, conversion: Conversion) -> str:
        if conversion.source == "%s" and conversion.letter == "s":  # else it is the layout of a time
            return self._next()
        self.budget.tick()
        if conversion.has_star:
            conversion = conversion.with_stars(self._next_integer)
        letter, budget = conversion.letter, self.budget
        if letter == "s":
            return conversion.text(self._next(), budget)
        if letter in INTEGER_LETTERS:
            return conversion.integer(self._next_integer(signed=letter in "di"), budget)
        if letter in REAL_LETTERS:
            return conversion.real(self._next_real(conversion), budget)
        if letter == "b":
            text, self.stopped = expand_argument(self._next(), self.messages, budget)
            return conversion.text(text, budget)
        if letter == "c":
            return conversion.pad(byte_character(encode(self._next()[:1] + "\0")[0]), budget)
        if letter in ("q", "Q"):
            return self._quoted(conversion)
        if letter == "(T":
            return conversion.text(self._time(conversion.source), budget)
        if letter == "n":
            self.counts[self._next()] = len(encode("".join(self.parts)))
            return ""
        self._fail(
            f"`{letter}': invalid format character" if letter else f"`{conversion.source}': missing format character"
        )
        self.stopped = True
        return ""

    def _quoted(self, conversion: Conversion) -> str:
        from vcli.lib.quoting import MOST_GROWTH, quote_backslash

        text = self._next()
        self.budget.check_size(len(text) * MOST_GROWTH)
        if conversion.letter == "Q":  # the precision cuts the argument, not its quoted form
            text = decode(encode(text)[: conversion.precision])
            conversion = Conversion("q", conversion.flags, conversion.width)
        return conversion.text(quote_backslash(text, self.budget), self.budget)

    def _time(self, template: str) -> str:
        from vcli.lib.dates import strftime, zone

        seconds = self._next_integer() if self.used < len(self.args) else -1
        return strftime(template or "%X", int(time.time()) if seconds in (-1, -2) else seconds, zone(self.env))

    def _next(self) -> str:
        self.used += 1
        return self.args[self.used - 1] if self.used <= len(self.args) else ""

    def _next_integer(self, signed: bool = True) -> int:
        text = self._next()
        if len(text) < 19 and text.isascii() and text.isdigit() and text[0] != "0":
            return int(text)
        if text.startswith(("'", '"')):
            return _character_code(text)
        value, complete = _read_integer(text)
        low, high = (-1 << 63, (1 << 63) - 1) if signed else (1 - (1 << 64), (1 << 64) - 1)
        if not complete:
            self._invalid_number(text)
        elif not low <= value <= high:
            self.messages.append(f"warning: {text}: Numerical result out of range")
        return value if low <= value <= high else low if signed and value < 0 else high

    def _next_real(self, conversion: Conversion) -> float | Decimal:
        import re

        text = self._next()
        if text.startswith(("'", '"')):
            text = str(_character_code(text))
        match = re.match(_REAL, text)
        if text and (not match or match.end() < len(text)):
            self._invalid_number(text)
        if not match:
            return 0.0
        number = _from_hexadecimal(match[1]) if match[2] else match[1]
        if _double_will_do(value := float(number), conversion):
            return value
        from vcli.lib.floats import long_double

        return long_double(number)

    def _invalid_number(self, text: str) -> None:
        kind = "hex " if text.startswith("0x") else "octal " if text[0] == "0" and text[1:2].isdigit() else ""
        self._fail(f"{text}: invalid {kind}number")

    def _fail(self, message: str) -> None:
        self.messages.append(message)
        self.status = 1


def _character_code(text: str) -> int:
    code = ord(text[1:2] or "\0")
    return code - 0xDC00 if 0xDC80 <= code <= 0xDCFF else code


def _read_integer(text: str) -> tuple[int, bool]:
    """As strtol with base 0: the value, and whether it took the whole text."""
    signed = text.lstrip(_SPACE)
    body = signed[1:] if signed.startswith(("+", "-")) else signed
    base, start = (16, 2) if body.startswith(("0x", "0X")) else (8, 0) if body.startswith("0") else (10, 0)
    digits = leading(body, start, len(body), _DIGITS[base])
    value = int(digits.lstrip("0")[:30] or "0", base)  # thirty digits are out of range in any base
    return -value if signed.startswith("-") else value, not text or (bool(digits) and start + len(digits) == len(body))


def _from_hexadecimal(text: str) -> str:
    try:
        return format(float.fromhex(text), ".60e")
    except OverflowError:
        return "-inf" if text[0] == "-" else "inf"


def _double_will_do(value: float, conversion: Conversion) -> bool:
    """Whether the doubles on both sides print alike, so that the long double between them does too."""
    precision = 6 if conversion.precision is None else conversion.precision
    if conversion.letter in "aA" or precision > 15 or not 1e-300 < abs(value) < 1e300:
        return False
    style = f".{precision}{conversion.letter}"
    return format(value * (1 - 1e-15), style) == format(value * (1 + 1e-15), style)
