"""jq's equality and order. Python's own would take true for 1, and cannot be stopped inside a huge value."""

from __future__ import annotations

from vcli.verbs.jq.numbers import NUMBERS, Literal
from vcli.verbs.jq.values import CONTAINERS, NULL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from vcli.verbs.jq.run import Run
    from vcli.verbs.jq.values import Value

RANKS: dict[type, int] = {NULL: 0, bool: 1, int: 3, float: 3, Literal: 3, str: 4, list: 5, dict: 6}
NAN_RANK = 2


def equal(run: Run, left: Value, right: Value) -> bool:
    kind = type(left)
    if kind not in CONTAINERS:
        return left == right and (kind is bool) == (type(right) is bool)
    if kind is not type(right) or len(left) != len(right):
        return False
    if left is right:
        return True
    run.tick()
    if kind is list:
        return all(equal(run, *pair) for pair in zip(run.paced(left), right, strict=True))
    return all(key in right and equal(run, member, right[key]) for key, member in run.paced(left.items()))


def compare(run: Run, left: Value, right: Value) -> int:
    """Negative if `left` comes first, zero for a tie, and else positive."""
    kind = type(left)
    if difference := RANKS[kind] - RANKS[type(right)]:
        return difference
    if kind not in CONTAINERS:
        return 0 if left == right else -1 if left < right or left != left else 1
    run.tick()
    if kind is dict:
        keys, other_keys = run.sorted(left), run.sorted(right)
        if keys != other_keys:
            return -1 if keys < other_keys else 1
        left, right = [left[key] for key in keys], [right[key] for key in keys]
    for pair in zip(run.paced(left), right, strict=False):
        if difference := compare(run, *pair):
            return difference
    return len(left) - len(right)


def sort_keys(run: Run, values: Sequence[Value]) -> Sequence[Value]:
    """For each value, a hashable one that Python orders as jq orders the value."""
    run.tick()
    kinds = set(map(type, values))
    if kinds == {str} or (
        kinds <= NUMBERS and (float not in kinds or all(value == value for value in run.paced(values)))
    ):
        return values
    if kinds & CONTAINERS:
        run.weigh(list(values))
    if kinds == {list} and set(map(len, values)) in ({1}, {2}, {3}):
        return list(zip(*[sort_keys(run, column) for column in zip(*values, strict=True)], strict=True))
    return [_sort_key(run, value) for value in run.paced(values)]


def _sort_key(run: Run, value: Value) -> tuple[Value, ...]:
    kind = type(value)
    if kind not in CONTAINERS:
        return (RANKS[kind], value) if value == value else (NAN_RANK,)
    run.tick()
    if kind is list:
        return (RANKS[list], *[_sort_key(run, member) for member in run.paced(value)])
    keys = tuple(sorted(value))
    return (RANKS[dict], keys, *[_sort_key(run, value[key]) for key in keys])
