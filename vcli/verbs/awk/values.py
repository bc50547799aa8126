"""awk's values: a float, a str, an Input that may look like a number, or an Array."""

from __future__ import annotations

import re
from collections import defaultdict
from itertools import repeat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    Value = Any  # the closures test for the exact type, which a union cannot follow
    Array = defaultdict[str, Value]
else:
    Array = defaultdict

INFINITY = float("inf")
_NUMBER = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|[-+](?:inf|nan)(?=\s*$))\s*", re.ASCII | re.I)


class Fatal(Exception):
    """Ends the run with status 2. The nearest statement sets `offset` as this passes by."""

    offset: int | None = None


class Input(str):
    """Text from outside the program, which compares as a number if it looks like one."""

    __slots__ = ()


class Pattern(str):
    """The value of `@/regex/`."""

    __slots__ = ()


class IntegerKey(str):
    """A subscript that gawk keeps as an integer. It is a string, except in a comparison with a plain number."""

    __slots__ = ()


class _Unset(Input):
    """It equals both "" and 0."""

    __slots__ = ()
    __float__ = staticmethod((0.0).__float__)


UNSET = _Unset()
_unset = repeat(UNSET).__next__


def new_array() -> Array:
    """Reading a missing element creates it, as in awk."""
    return defaultdict(_unset)


def fail(message: str) -> NoReturn:
    raise Fatal(message)


def misused_array(name: str = "") -> Fatal:
    array = f"array `{name}'" if name else "array"
    return Fatal(f"attempt to use {array} in a scalar context")


def scalar(value: Value, name: str = "") -> Value:
    if type(value) is Array:
        raise misused_array(name)
    return value


def text_to_number(text: str) -> float:
    """The number that the text starts with, or zero."""
    try:
        number = float(text)
        if number - number == 0.0 and text.isascii() and "_" not in text:  # Python reads more forms than awk
            return number
    except ValueError:
        pass
    match = _NUMBER.match(text)
    return float(match[1]) if match else 0.0


def to_number(value: Value) -> float:
    if type(value) is float:
        return value
    if type(value) is Array:
        raise misused_array()
    return text_to_number(value) if value else 0.0


def input_number(text: str) -> float | None:
    """The number that the whole text spells, if it does."""
    if text.isdigit() and text.isascii():
        return float(text)
    match = _NUMBER.fullmatch(text)
    return float(match[1]) if match else None


def comparable_number(value: Value) -> float | None:
    """The number that a value counts as in a comparison; None where it counts as a string."""
    if type(value) is Input:
        return float(value) if value.isdigit() and value.isascii() else input_number(value)
    return value if type(value) is float else 0.0 if value is UNSET else None


def to_truth(value: Value) -> bool:
    if type(value) is Input:
        return bool(value) and input_number(value) != 0.0
    if type(value) is Array:
        raise misused_array()
    return bool(value)


def to_integer(number: float) -> int:
    """Towards zero. An infinity or a NaN becomes a value past every range."""
    return int(number) if -1e19 < number < 1e19 else 1 << 64 if number > 0 else -1 << 64


def number_from_literal(text: str) -> float:
    """As in program text and strtonum, where 0x11 is hexadecimal and 011 is octal."""
    may_have_base = text.startswith("0") and text[1:2].isalnum()
    if may_have_base and (match := re.match(r"0[xX]([\da-fA-F]+)|0([0-7]+)(?![\d.eE])", text)):
        whole = int(match[1], 16) if match[1] else int(match[2], 8)
        return float(whole) if whole.bit_length() < 1024 else INFINITY
    return text_to_number(text)


def type_name(value: Value) -> str:
    if value is UNSET:
        return "unassigned"
    if type(value) is Input:
        return "string" if input_number(value) is None else "strnum"
    return {float: "number", Array: "array", Pattern: "regexp"}.get(type(value), "string")
