"""awk's operators on numbers, with C's answers where Python would raise."""

from __future__ import annotations

import math
import operator

from vcli.verbs.awk.values import INFINITY, Fatal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


INVALID = -math.nan  # the NaN of an invalid operation has its sign bit set on x86


def divide(left: float, right: float) -> float:
    if not right:
        raise Fatal("division by zero attempted")
    return left / right


def remainder(left: float, right: float) -> float:
    if not right:
        raise Fatal("division by zero attempted in `%'")
    return INVALID if math.isinf(left) else math.fmod(left, right)


def power(base: float, exponent: float) -> float:
    if not exponent.is_integer() or abs(exponent) >= 2.0**63:
        try:
            return math.pow(base, exponent)
        except (ValueError, OverflowError):
            return INVALID if base < 0 and not exponent.is_integer() else INFINITY
    result, count = 1.0, int(abs(exponent))
    while count:  # by squaring, whose rounding shows in gawk's answers
        if count & 1:
            result *= base
        base *= base
        count >>= 1
    return result if exponent >= 0 else 1 / result if result else math.copysign(INFINITY, result)


def truncate(number: float) -> float:
    return math.modf(number)[1]


OPERATORS: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": divide,
    "%": remainder,
    "^": power,
}
