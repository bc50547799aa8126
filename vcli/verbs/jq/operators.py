"""The arithmetic operators, on values."""

from __future__ import annotations

from vcli.verbs.jq.numbers import EXACT, NAN, NUMBERS, double, negate, whole
from vcli.verbs.jq.ordering import sort_keys
from vcli.verbs.jq.run import SLOT
from vcli.verbs.jq.values import JqError, wrong, wrong_pair

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.verbs.jq.run import Run
    from vcli.verbs.jq.values import Value

    Operator = Callable[[Run, Value, Value], Value]

LONGEST_STRING = (1 << 31) - 1


def add(run: Run, left: Value, right: Value) -> Value:
    kind, other = type(left), type(right)
    if kind is int is other and -EXACT < left < EXACT and -EXACT < right < EXACT:
        return left + right
    if kind in NUMBERS and other in NUMBERS:
        return double(left) + double(right)
    if left is None or right is None:
        return right if left is None else left
    if kind is not other or kind is bool:
        raise wrong_pair(left, right, "cannot be added")
    run.allocate((len(left) + len(right)) * (1 if kind is str else SLOT))
    return left | right if kind is dict else left + right


def subtract(run: Run, left: Value, right: Value) -> Value:
    kind, other = type(left), type(right)
    if kind is int is other and -EXACT < left < EXACT and -EXACT < right < EXACT:
        return left - right
    if kind in NUMBERS and other in NUMBERS:
        return double(left) - double(right)
    if kind is list is other:
        keys = sort_keys(run, left + right)
        unwanted = set(run.paced(keys[len(left) :]))
        return [item for item, key in zip(run.paced(left), keys, strict=False) if key not in unwanted or item != item]
    raise wrong_pair(left, right, "cannot be subtracted")


def multiply(run: Run, left: Value, right: Value) -> Value:
    kind, other = type(left), type(right)
    if kind is int is other and 0 < abs(product := left * right) < EXACT:
        return product
    if kind in NUMBERS and other in NUMBERS:
        return double(left) * double(right)
    if kind is str and other in NUMBERS:
        return _repeat(run, left, right)
    if other is str and kind in NUMBERS:
        return _repeat(run, right, left)
    if kind is dict is other:
        run.weigh(right)
        return _merge(run, left, right)
    raise wrong_pair(left, right, "cannot be multiplied")


def _repeat(run: Run, text: str, times: float) -> str | None:
    if not times >= 0:
        return None
    count = min(whole(times), LONGEST_STRING)
    if len(text) * count >= LONGEST_STRING:
        raise JqError("Repeat string result too long")
    run.allocate(len(text) * count)
    return text * count


def _merge(run: Run, left: dict[str, Value], right: dict[str, Value]) -> dict[str, Value]:
    run.tick()
    merged: dict[str, Value] = add(run, left, right)
    for key, member in right.items():
        if type(member) is dict is type(left.get(key)):
            merged[key] = _merge(run, left[key], member)
    return merged


def divide(run: Run, left: Value, right: Value) -> Value:
    if type(left) in NUMBERS and type(right) in NUMBERS:
        if not right:
            raise wrong_pair(left, right, "cannot be divided because the divisor is zero")
        return double(left) / double(right)
    if type(left) is str is type(right):
        run.allocate(len(left) + SLOT * left.count(right))
        return left.split(right) if left and right else list(left)
    raise wrong_pair(left, right, "cannot be divided")


def remainder(run: Run, left: Value, right: Value) -> Value:
    if type(left) is int is type(right) and 0 <= left < EXACT and 0 < right < EXACT:
        return left % right
    if type(left) not in NUMBERS or type(right) not in NUMBERS:
        raise wrong_pair(left, right, "cannot be divided (remainder)")
    if left != left or right != right:
        return NAN
    dividend, divisor = whole(double(left)), whole(double(right))
    if not divisor:
        raise wrong_pair(left, right, "cannot be divided (remainder) because the divisor is zero")
    rest = abs(dividend) % abs(divisor)
    return float(-rest if dividend < 0 else rest)


def negative(value: Value) -> Value:
    if type(value) not in NUMBERS:
        raise wrong(value, "cannot be negated")
    return negate(value)


ARITHMETIC: dict[str, Operator] = {"+": add, "-": subtract, "*": multiply, "/": divide, "%": remainder}
