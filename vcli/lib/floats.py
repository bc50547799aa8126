"""Floating point that Python's float cannot print: x86's long double, with its 64 bits of mantissa, and `%a`."""

from __future__ import annotations

from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, ROUND_HALF_EVEN, Context, Decimal, localcontext

_EXACT = Context(prec=MAX_PREC, rounding=ROUND_HALF_EVEN, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])
_READING = Context(prec=200, Emin=-4951, Emax=4932, traps=[])  # keeps the integers below small
_MANTISSA_BITS = 64


def long_double(text: str) -> float | Decimal:
    """The exact value of the long double nearest to a decimal number. Zero and infinity are floats."""
    value = _READING.create_decimal(text)
    if not value or not value.is_finite():
        return float(value)
    mantissa, exponent = _binary(value, _MANTISSA_BITS)
    if exponent >= 0:
        return Decimal(mantissa << exponent).copy_sign(value)
    return Decimal(mantissa * 5**-exponent).scaleb(exponent, _EXACT).copy_sign(value)


def decimal_digits(value: Decimal, letter: str, precision: int, keep_point: bool) -> str:
    """`%e`, `%f` or `%g` of the value without its sign."""
    trim = letter == "g" and not keep_point
    with localcontext(_EXACT):
        if letter == "g":
            precision = max(precision, 1) - 1
            power = int(format(value, f".{precision}e").partition("e")[2])
            letter, precision = ("f", precision - power) if -4 <= power <= precision else ("e", precision)
        digits, _, exponent = format(abs(value), f".{precision}{letter}").partition("e")
    if "." not in digits:
        digits += "." * keep_point
    elif trim:
        digits = digits.rstrip("0").removesuffix(".")
    return f"{digits}e{int(exponent):+03}" if exponent else digits


def hexadecimal_digits(value: float | Decimal, precision: int | None) -> str:
    """`%a` after its `0x`. The first digit holds one bit of a double, and four of a long double."""
    bits, places = (_MANTISSA_BITS, 15) if isinstance(value, Decimal) else (53, 13)
    mantissa, exponent = _binary(value, bits) if value else (0, -4 * places)
    exponent += 4 * places
    if precision is not None and precision < places:
        mantissa, places = _divide(mantissa, 16 ** (places - precision)), precision
    digits = f"{mantissa:0{places + 1}x}"
    if len(digits) > places + 1:
        digits, exponent = digits[:-1], exponent + 4
    fraction = digits[1:].rstrip("0").ljust(precision or 0, "0")
    return f"{digits[0]}{'.' if fraction else ''}{fraction}p{exponent:+}"


def _binary(value: float | Decimal, bits: int) -> tuple[int, int]:
    """The mantissa of that many bits, and the power of two, that come nearest to the value's size."""
    numerator, denominator = value.as_integer_ratio()
    exponent = numerator.bit_length() - denominator.bit_length() - bits
    while True:
        mantissa = _divide(abs(numerator) << max(-exponent, 0), denominator << max(exponent, 0))
        if mantissa.bit_length() <= bits:
            return mantissa, exponent
        exponent += 1


def _divide(numerator: int, denominator: int) -> int:
    """Rounds a half to the even side."""
    quotient, rest = divmod(numerator, denominator)
    return quotient + (2 * rest + (quotient & 1) > denominator)
