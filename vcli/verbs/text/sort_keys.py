"""sort's keys. Each turns a batch of lines into values that Python orders as sort should."""

from __future__ import annotations

import re
from itertools import repeat

from vcli.lib.problems import Failure
from vcli.lib.text import join_lines
from vcli.verbs.text.common import LINE_END
from vcli.verbs.text.fields import picked_fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_FAR = 1 << 30  # stands for any greater position, which `re` could not count to
FEW = 32  # texts that do not repay compiling a pattern
_DIGITS = b"0123456789"
_EXACT_DIGITS = 15  # a float tells apart all numbers this short
_NUMBER = rb"-?(?:\d+\.?\d*|\.\d+)"
_UNPRINTABLE = bytes([*range(32), *range(127, 256)])
_MONTHS = {name: number for number, name in enumerate(b"JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split(), 1)}


class Key:
    """Fields and characters count from 0. `last_field` None is the line's end, and `last_length` 0 the field's end."""

    def __init__(self, spec: str | None, default_letters: str, delimiter: bytes | None) -> None:
        self.delimiter = delimiter
        start, comma, stop = ("1" if spec is None else spec).partition(",")
        field, offset, start_letters = _position(start, spec)
        last_field, last_length, end_letters = _position(stop, spec) if comma else ("", "", "")
        if not int(field) or not int(last_field or 1):
            raise Failure(f"field number is zero: invalid field specification ‘{spec}’", 2)
        if not int(offset or 1):
            raise Failure(f"character offset is zero: invalid field specification ‘{spec}’", 2)
        if not start_letters + end_letters:
            start_letters = end_letters = default_letters
        self.field, self.offset = min(int(field), _FAR) - 1, min(int(offset or 1), _FAR) - 1
        self.last_field = min(int(last_field), _FAR) - 1 if last_field else None
        self.last_length = min(int(last_length or 0), _FAR)
        self.blanks_at_start, self.blanks_at_end = "b" in start_letters, "b" in end_letters
        self.letters = letters = set(start_letters + end_letters)
        self.reverse = "r" in letters
        if len(letters & set("ghMn")) + bool(letters & set("diRV")) > 1:
            raise Failure(f"options '-{''.join(sorted(letters - set('br'), key=str.lower))}' are incompatible", 2)
        orders = (_ORDERS[letter] for letter in _ORDERS if letter in letters)
        self._order = _shuffler() if "R" in letters else next(orders, None)

    def values(self, lines: list[bytes], end: bytes) -> list[Any]:
        texts = self._texts(lines, end)
        if "d" in self.letters or "i" in self.letters:
            texts = list(map(bytes.translate, texts, repeat(None), repeat(self._ignored())))
        if "f" in self.letters:
            texts = list(map(bytes.upper, texts))
        return self._order(texts) if self._order else list(map(bytes.decode, texts, repeat("latin-1")))

    def _ignored(self) -> bytes:
        return re.sub(rb"[A-Za-z0-9 \t\n]", b"", bytes(range(256))) if "d" in self.letters else _UNPRINTABLE

    def _texts(self, lines: list[bytes], end: bytes) -> list[bytes]:
        field, last_field, delimiter = self.field, self.last_field, self.delimiter
        if self.offset or self.last_length or end != b"\n" or delimiter == end:
            return self.texts_by_line(lines)
        if last_field is None and not field and not self.blanks_at_start:
            return lines
        if last_field is not None and (last_field < field or (self.blanks_at_start and delimiter)):
            return self.texts_by_line(lines)
        block = join_lines(lines)
        if delimiter and not self.blanks_at_start and len(block) < _FAR >> 8:
            span = slice(field, LINE_END if last_field is None else last_field + 1)
            if texts := picked_fields(block, delimiter, span):
                return texts
        text = b".*" if last_field is None else self._whole_fields(last_field - field + 1, b"\n")
        return re.findall(b"%s(%s).*\n" % (self._start(field, self.blanks_at_start, 0, b"\n"), text), block)

    def texts_by_line(self, lines: list[bytes]) -> list[bytes]:
        """The way that is right for any key: find where it starts and ends in each line."""
        if self.last_field is None:
            stop = b".*"
        elif self.last_length:
            stop = self._start(self.last_field, self.blanks_at_end, self.last_length)
        else:
            stop = self._whole_fields(self.last_field + 1)
        start = self._start(self.field, self.blanks_at_start, self.offset)
        matches = [re.compile(pattern, re.DOTALL).match for pattern in (start, stop)]
        starts, stops = (map(re.Match.end, filter(None, map(match, lines))) for match in matches)
        return [line[start:stop] for line, start, stop in zip(lines, starts, stops, strict=True)]

    # `fence` is the newline where a pattern runs over a block, and must stay within one line of it.

    def _start(self, fields: int, blanks: bool, offset: int, fence: bytes = b"") -> bytes:
        skipped = self._field(fence) + (re.escape(self.delimiter) + b"?+" if self.delimiter else b"")
        pattern = b"(?:%s){0,%d}" % (skipped, fields) if fields else b""
        return pattern + (_blanks(fence) if blanks else b"") + (b".{0,%d}" % offset if offset else b"")

    def _whole_fields(self, count: int, fence: bytes = b"") -> bytes:
        field = self._field(fence)
        return field + (b"(?:%s%s){0,%d}" % (re.escape(self.delimiter or b""), field, count - 1) if count > 1 else b"")

    def _field(self, fence: bytes) -> bytes:
        if self.delimiter:
            return b"[^%s%s]*+" % (re.escape(self.delimiter), fence)
        return _blanks(fence) + b"[^ \t\n]*+"


def _position(text: str, spec: str | None) -> tuple[str, str, str]:
    """The field, the character and the letters of `F[.C][OPTS]`."""
    numbers = text.rstrip("bdfghiMnRrV")
    field, dot, character = numbers.partition(".")
    if not field.isdecimal() or (dot and not character.isdecimal()):
        raise Failure(f"stray character in field spec: invalid field specification ‘{spec}’", 2)
    return field, character, text[len(numbers) :]


def _blanks(fence: bytes) -> bytes:
    return b"[ \t]*+" if fence else b"[ \t\n]*+"


def _prefixes(pattern: bytes, texts: list[bytes]) -> list[Any]:
    """The groups of `pattern` at the start of each text, after blanks. They are empty where it does not match."""
    block = join_lines(texts)
    if block.count(b"\n") > len(texts):
        block = join_lines([text.replace(b"\n", b" ") for text in texts])
    return re.findall(rb"[ \t]*+(?:%s)?.*\n" % pattern, block)


def _exact(numbers: list[bytes]) -> list[Any]:
    if not all(numbers):
        numbers = [number or b"0" for number in numbers]
    if max(map(len, numbers)) <= _EXACT_DIGITS:
        return list(map(int if b"".join(numbers).isdigit() else float, numbers))  # `int` is twice as quick
    from decimal import Decimal

    # A long number that a float could also spell must equal that float, which another batch may hold.
    return [Decimal(float(short) if len(short := _trimmed(text)) <= _EXACT_DIGITS else short) for text in numbers]


def _trimmed(number: bytes) -> str:
    whole, _, fraction = number.decode().partition(".")
    sign = "-" * whole.startswith("-")
    return (sign + f"{whole.lstrip('-0')}.{fraction.rstrip('0')}".removesuffix(".")).removesuffix("-") or "0"


def _numeric(texts: list[bytes]) -> list[Any]:
    if not b"".join(texts).isdigit():
        texts = list(map(_leading_number, texts)) if len(texts) <= FEW else _prefixes(b"(%s)" % _NUMBER, texts)
    return _exact(texts)


def _leading_number(text: bytes) -> bytes:
    text = text.lstrip(b" \t\n")
    rest = text.removeprefix(b"-").lstrip(_DIGITS).removeprefix(b".").lstrip(_DIGITS)
    number = text[: len(text) - len(rest)]
    return number if number.strip(b"-.") else b""


def _human(texts: list[bytes]) -> list[Any]:
    found = _prefixes(b"(%s)([kKMGTPEZY]?)" % _NUMBER, texts)
    return [
        (b" KMGTPEZY".find(unit.upper()) * ((number > 0) - (number < 0)), number)
        for number, (_, unit) in zip(_exact([digits for digits, _ in found]), found, strict=True)
    ]


def _general(texts: list[bytes]) -> list[Any]:
    pattern = rb"(?i:[\r\v\f]*([+-]?(?:0x[\da-f]{1,200}|(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf|nan)))"
    return list(map(_general_value, _prefixes(pattern, texts)))


def _general_value(text: bytes) -> tuple[int, float]:
    """What is no number comes first, and then NaN."""
    if not text:
        return 0, 0
    value = int(text, 16) if b"x" in text.lower() else float(text)
    return (2, value) if value == value else (1, 0)


def _month(texts: list[bytes]) -> list[Any]:
    return [_MONTHS.get(text.lstrip(b" \t\n")[:3].upper(), 0) for text in texts]


def _version(texts: list[bytes]) -> list[Any]:
    from vcli.verbs.text.versions import version_key

    return list(map(version_key, texts))


def _shuffler() -> Callable[[list[bytes]], list[Any]]:
    from hashlib import blake2b
    from os import urandom

    salt = urandom(16)
    return lambda texts: [blake2b(text, digest_size=16, salt=salt).digest() for text in texts]


_ORDERS: dict[str, Callable[[list[bytes]], list[Any]]] = {
    "n": _numeric,
    "h": _human,
    "g": _general,
    "M": _month,
    "V": _version,
}
