"""jq's numbers are doubles, yet one that no arithmetic has touched is printed as it was written.

An int holds a whole literal of any length, or a result small enough to be exact. A Literal holds any other literal.
"""

from __future__ import annotations

INFINITY = float("inf")
NAN = float("nan")
LARGEST = "1.7976931348623157e+308"
EXACT = 1 << 52  # two ints within this have a sum that a double holds exactly


class Literal(float):
    __slots__ = ("text",)
    text: str


NUMBERS = frozenset({int, float, Literal})


def literal(text: str) -> float:
    """The number for a literal in JSON's own syntax."""
    number = Literal(text)
    number.text = text
    if "e" in text or "E" in text or "0.000000" in text:
        return _respelled(number)
    return number


def _respelled(number: Literal) -> float:
    from decimal import Decimal, InvalidOperation

    try:
        number.text = str(Decimal(number.text))
    except InvalidOperation:
        return float(number)
    return number


def parse_number(text: str) -> float | None:
    """Read a number as leniently as jq does: `+1`, `01`, `.5`, `1.`, `nan`. None if it is not one."""
    if not text.isascii() or "_" in text or text != text.strip():
        return None
    if text.isdigit() and len(text) < 300:
        return int(text)
    try:
        number = Literal(text)
    except ValueError:
        return None
    if text[-1].isalpha():
        return float(number)
    if number and len(text) < 300 and text[1:].isdigit() and text[0] in "+-":
        return int(text)
    number.text = text
    return _respelled(number)


def double(number: float) -> float:
    try:
        return float(number)
    except OverflowError:
        return INFINITY if number > 0 else -INFINITY


def whole(number: float) -> int:
    """Towards zero and into 64 bits, as C's cast. `number` is not nan."""
    return int(max(-(1 << 63), min(number, (1 << 63) - 1)))


def float_text(number: float) -> str:
    text = repr(number)
    if text.endswith(".0"):
        return text[:-2]
    if "e+" in text:
        mantissa, _, exponent = text.partition("e+")
        sign, digits = "-" * (number < 0), mantissa.lstrip("-").replace(".", "")
        zeros = int(exponent) + 1 - len(digits)
        return text if zeros > 15 else sign + digits + "0" * zeros
    return "null" if text == "nan" else text.replace("inf", LARGEST)


def negate(number: float) -> float:
    if type(number) is not Literal:
        return -number
    return literal(number.text[1:] if number.text[0] == "-" else "-" + number.text if number else number.text)
