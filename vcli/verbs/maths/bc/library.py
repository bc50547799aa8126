"""The functions of `bc -l`, by power series. Each gives the true value cut to the scale, but for s and c."""

from __future__ import annotations

from collections.abc import Callable
from decimal import ROUND_HALF_EVEN, Decimal, localcontext
from itertools import count

from vcli.limits import Budget
from vcli.verbs.maths.bc.numbers import ONE, MathError, check_digits, divide, multiply, small_integer, truncate

_GUARD_DIGITS = 25
_SMALL = Decimal("0.01")  # an argument is brought below this, where its series converges quickly
_COST = 10  # a series takes many operations, so it is allowed this many times fewer digits


def calculate(name: str, arguments: list[Decimal], scale: int, budget: Budget) -> Decimal:
    if len(arguments) != (2 if name == "j" else 1):
        raise MathError("Parameter number mismatch")
    x = arguments[-1]
    if name == "l" and x <= 0:
        return truncate(1 - ONE.scaleb(scale), scale)  # GNU bc's stand-in for minus infinity
    # Digits before the point: those of the result, or those that cancel on the way to it.
    leading = small_integer(abs(x)) // 2 if name in "ej" else max(x.adjusted(), 0)
    check_digits((digits := scale + leading + _GUARD_DIGITS) * _COST)
    if name in "sc":
        return (_sine if name == "s" else _cosine)(x, scale, budget)
    with localcontext(prec=digits, rounding=ROUND_HALF_EVEN):
        result = FUNCTIONS[name](*arguments, budget)
    return truncate(result, scale)


def _series(term: Decimal, ratio: Callable[[int], Decimal], budget: Budget) -> Decimal:
    """The sum of `term` and those after it, where `ratio(n)` leads from term n - 1 to term n."""
    total = term
    for n in count(1):
        budget.tick()
        term *= ratio(n)
        if total + term == total:
            break
        total += term
    return total


def _exponential(x: Decimal, budget: Budget) -> Decimal:
    halvings = 0
    while abs(x) > _SMALL:
        x, halvings = x / 2, halvings + 1
    result = _series(ONE, lambda n: x / n, budget)
    for _ in range(halvings):
        budget.tick()
        result *= result
    return result


def _logarithm(x: Decimal, budget: Budget) -> Decimal:
    factor = 2
    while abs(x - 1) > _SMALL:
        budget.tick()
        x, factor = (+x).sqrt(), factor * 2
    return factor * _odd_powers((x - 1) / (x + 1), 1, budget)


def _arctangent(x: Decimal, budget: Budget) -> Decimal:
    factor = 1
    while abs(x) > _SMALL:
        budget.tick()
        x, factor = x / (1 + (1 + x * x).sqrt()), factor * 2
    return factor * _odd_powers(x, -1, budget)


def _odd_powers(x: Decimal, sign: int, budget: Budget) -> Decimal:
    """x + x^3/3 + x^5/5 ..., with signs that alternate if `sign` is -1."""
    square = sign * x * x
    return _series(x, lambda n: square * (2 * n - 1) / (2 * n + 1), budget)


def _sine(x: Decimal, scale: int, budget: Budget) -> Decimal:
    """Each step is cut to the few spare digits that GNU bc keeps, since that shows in its last digit."""
    eighth, working = calculate("a", [ONE], 11 * scale // 10 + 2, budget), scale + 2
    half_turns = divide(divide(abs(x), eighth, 0) + 2, Decimal(4), 0)
    total = term = (abs(x) - 4 * half_turns * eighth) * (-1 if half_turns % 2 else 1)
    square = multiply(-term, term, working)
    for n in count(3, 2):
        budget.tick()
        if not (term := multiply(term, divide(square, Decimal(n * (n - 1)), working), working)):
            break
        total += term
    return truncate(-total if x < 0 else total, scale)


def _cosine(x: Decimal, scale: int, budget: Budget) -> Decimal:
    working = 12 * scale // 10
    return truncate(_sine(x + 2 * calculate("a", [ONE], working, budget), working, budget), scale)


def _bessel(order: Decimal, x: Decimal, budget: Budget) -> Decimal:
    whole = abs(small_integer(order))
    first = -ONE if order < 0 and whole % 2 else ONE
    for n in range(1, whole + 1):
        budget.tick()
        first *= x / (2 * n)
    return _series(first, lambda n: -x * x / (4 * n * (n + whole)), budget)


FUNCTIONS: dict[str, Callable[..., Decimal]] = {
    "e": _exponential,
    "l": _logarithm,
    "a": _arctangent,
    "j": _bessel,
}
