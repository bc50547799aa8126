"""Mathematics. Where Python raises, C's functions give nan or an infinity."""

from __future__ import annotations

import math
import sys
from functools import partial

from vcli.verbs.jq.builtins import form, function
from vcli.verbs.jq.builtins.basics import select
from vcli.verbs.jq.filters import Filter, constant
from vcli.verbs.jq.numbers import INFINITY, NAN, NUMBERS, double, whole
from vcli.verbs.jq.operators import negative
from vcli.verbs.jq.ordering import compare
from vcli.verbs.jq.values import wrong

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.verbs.jq.run import Run
    from vcli.verbs.jq.values import Value


def _rounding(to_int: Callable[[float], int]) -> Callable[[float], float]:
    return lambda x: (to_int(x) or math.copysign(0, x)) if abs(x) < 1 << 52 else x


def _logarithm(log: Callable[[float], float], pole: int = 0) -> Callable[[float], float]:
    return lambda x: -INFINITY if x == pole else log(x)


def _lgamma(x: float) -> float:
    return INFINITY if x <= 0 and x.is_integer() else math.lgamma(x)


def _pow(x: float, y: float) -> float:
    try:
        return INFINITY if x == 0 and y < 0 else math.pow(x, y)
    except OverflowError:
        return -INFINITY if x < 0 and y % 2 == 1 else INFINITY


def _ldexp(x: float, exponent: float) -> float:
    try:
        return math.ldexp(x, whole(exponent))
    except OverflowError:
        return x * INFINITY


def _fma(x: float, y: float, z: float) -> float:
    from fractions import Fraction

    return float(Fraction(x) * Fraction(y) + Fraction(z)) if math.isfinite(x * y + z) else x * y + z


OF_INPUT: dict[str, Callable[[float], Value]] = {
    **{name: getattr(math, name) for name in "sqrt cbrt exp exp2 expm1 fabs erf erfc sin cos tan".split()},
    **{name: getattr(math, name) for name in "asin acos atan cosh tanh asinh acosh".split()},
    **{name: _logarithm(getattr(math, name)) for name in ("log", "log2", "log10")},
    **{name: _rounding(getattr(math, name)) for name in ("floor", "ceil", "trunc")},
    "round": _rounding(lambda x: int(x) + int(2 * (x - int(x)))),
    "rint": _rounding(round),
    "nearbyint": _rounding(round),
    "sinh": lambda x: math.sinh(x) if abs(x) < 710.4 else x * INFINITY,
    "atanh": lambda x: x * INFINITY if abs(x) == 1 else math.atanh(x),
    "log1p": _logarithm(math.log1p, -1),
    "logb": _logarithm(lambda x: math.frexp(x)[1] - 1 if math.isfinite(x) else abs(x)),
    "exp10": lambda x: _pow(10, x),
    "significand": lambda x: 2 * math.frexp(x)[0],
    "frexp": lambda x: list(math.frexp(x)),
    "modf": lambda x: list(math.modf(x)),
    "gamma": _lgamma,
    "lgamma": _lgamma,
    "lgamma_r": lambda x: [_lgamma(x), -1 if x < 0 and x % 2 > 1 else 1],
    "tgamma": lambda x: math.gamma(x) if x else INFINITY,
}
OF_TWO: dict[str, Callable[[float, float], float]] = {
    **{name: getattr(math, name) for name in "atan2 copysign fmod hypot nextafter remainder".split()},
    **dict.fromkeys(["ldexp", "scalb", "scalbln"], _ldexp),
    "pow": _pow,
    "drem": math.remainder,
    "nexttoward": math.nextafter,
    "fdim": lambda x, y: max(x - y, 0),
    "fmax": lambda x, y: y if x != x else max(x, y),
    "fmin": lambda x, y: y if x != x else min(x, y),
}
TESTS: dict[str, Callable[[float], bool]] = {
    "isnan": math.isnan,
    "isinfinite": math.isinf,
    "isfinite": lambda x: not math.isinf(x),
    "isnormal": lambda x: sys.float_info.min <= abs(x) < INFINITY,
}


def _calculate(work: Callable[..., Value], *operands: Value) -> Value:
    for operand in operands:
        if type(operand) not in NUMBERS:
            raise wrong(operand, "number required")
    try:
        return work(*map(double, operands))
    except ValueError:
        return NAN
    except OverflowError:
        return INFINITY


def _declare(name: str, arity: int, work: Callable[..., Value]) -> None:
    function(f"{name}/{arity}")(lambda run, value, *arguments: _calculate(work, *(arguments or (value,))))


def _test(name: str) -> Filter:
    return Filter(one=lambda value, env: type(value) in NUMBERS and TESTS[name](double(value)))


for _name, _of_input in OF_INPUT.items():
    _declare(_name, 0, _of_input)
for _name, _of_two in OF_TWO.items():
    _declare(_name, 2, _of_two)
for _name in TESTS:
    form(f"{_name}/0")(partial(_test, _name))
_declare("fma", 3, _fma)
form("finites/0")(lambda: select(_test("isfinite")))
form("normals/0")(lambda: select(_test("isnormal")))
form("nan/0")(lambda: constant(NAN))
form("infinite/0")(lambda: constant(INFINITY))


@function("abs/0")
def _abs(run: Run, value: Value) -> Value:
    return negative(value) if compare(run, value, 0) < 0 else value
