"""bc's numbers: Decimals whose exponent is minus their scale. All of this runs in the context EXACT."""

from __future__ import annotations

from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, ROUND_DOWN, Context, Decimal

from vcli.lib.problems import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.limits import Budget

EXACT = Context(prec=MAX_PREC, rounding=ROUND_DOWN, Emin=MIN_EMIN, Emax=MAX_EMAX)
ZERO, ONE = Decimal(0), Decimal(1)
MOST_DIGITS = 500_000  # one operation cannot be interrupted, and on this many it is still brief
_LARGEST_SMALL = Decimal(1 << 63)
_DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"


class MathError(Exception):
    """Abandons the line that is running."""


def check_digits(count: float) -> None:
    if count > MOST_DIGITS:
        raise Failure(f"a number would have more than {MOST_DIGITS} digits")


def scale_of(number: Decimal) -> int:
    return -(number * 0).adjusted()


def length_of(number: Decimal) -> int:
    return max((number.adjusted() + 1 if abs(number) >= 1 else 0) + scale_of(number), 1)


def truncate(number: Decimal, scale: int) -> Decimal:
    check_digits(scale + max(number.adjusted(), 0))
    return number.quantize(ONE.scaleb(-scale), ROUND_DOWN, EXACT)


def small_integer(number: Decimal) -> int:
    """Towards zero, and held within 64 bits."""
    return int(max(min(number, _LARGEST_SMALL), -_LARGEST_SMALL))


def multiply(left: Decimal, right: Decimal, scale: int) -> Decimal:
    first, second = scale_of(left), scale_of(right)
    return truncate(left * right, min(first + second, max(scale, first, second)))


def divide(left: Decimal, right: Decimal, scale: int) -> Decimal:
    if not right:
        raise MathError("Divide by zero")
    check_digits(scale + max(left.adjusted() - right.adjusted(), 0))
    return (left.scaleb(scale) // right).scaleb(-scale)


def remainder(left: Decimal, right: Decimal, scale: int) -> Decimal:
    if not right:
        raise MathError("Modulo by zero")
    return left - divide(left, right, scale) * right


def power(base: Decimal, exponent: Decimal, scale: int) -> Decimal:
    if abs(exponent) >= 1 << 63:
        raise MathError("exponent too large in raise")
    if not (count := abs(int(exponent))):
        return ONE
    if not base and exponent < 0:
        raise MathError("divide by zero")
    own = scale_of(base)
    if base:
        check_digits(count * max(own, float(Context(prec=9).log10(abs(base.scaleb(own))))))
    whole = base**count
    return divide(ONE, whole, scale) if exponent < 0 else truncate(whole, min(own * count, max(scale, own)))


def square_root(number: Decimal, scale: int) -> Decimal:
    if number < 0:
        raise MathError("Square root of a negative number")
    if number in (0, 1):
        return truncate(number, 0)
    scale = max(scale, scale_of(number))
    check_digits(2 * (digits := scale + max(number.adjusted(), 0) // 2 + 3))
    root = truncate(Context(prec=digits, Emin=MIN_EMIN, Emax=MAX_EMAX).sqrt(number), scale)
    return root - ONE.scaleb(-scale) if root * root > number else root  # sqrt may have rounded up


def read_number(text: str, base: int, budget: Budget) -> Decimal:
    """A digit too large for the base counts as its largest, except when it stands alone."""
    check_digits(len(text))
    whole, _, fraction = text.partition(".")
    if len(whole) == 1 and not fraction:
        return Decimal(_DIGITS.index(whole))
    if base == 10 and (whole + fraction).isdigit():
        return Decimal(text)
    number = ZERO
    for digit in whole + fraction:
        budget.tick()
        number = number * base + min(_DIGITS.index(digit), base - 1)
    return divide(number, Decimal(base) ** len(fraction), len(fraction))


def write_number(number: Decimal, base: int, budget: Budget) -> str:
    if not number:
        return "0"
    sign = "-" if number < 0 else ""
    if base == 10:
        return sign + format(abs(number), "f").lstrip("0")
    whole, fraction = divmod(abs(number), 1)
    before, after = [], []
    while whole:
        budget.tick()
        whole, digit = divmod(whole, base)
        before.append(int(digit))
    weight, scale = ONE, scale_of(number)
    while weight.adjusted() < scale:
        budget.tick()
        digit, fraction = divmod(fraction * base, 1)
        after.append(int(digit))
        weight *= base
    return sign + _spell(before[::-1], base) + ("." + _spell(after, base).lstrip() if after else "")


def _spell(digits: list[int], base: int) -> str:
    """Past base 16, each digit is a space and a decimal number."""
    width = len(str(base - 1))
    return "".join(_DIGITS[digit] if base <= 16 else f" {digit:0{width}}" for digit in digits)
