"""The orders that PROCINFO["sorted_in"], asort and asorti can name."""

from __future__ import annotations

from functools import cmp_to_key

from vcli.verbs.awk.hash_order import hash_order, is_integer
from vcli.verbs.awk.values import (
    Array,
    Fatal,
    Input,
    IntegerKey,
    comparable_number,
    text_to_number,
    to_integer,
    to_number,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from vcli.verbs.awk.compiler import Compiler
    from vcli.verbs.awk.values import Value


def loop_values(compiler: Compiler, array: Array, order: str, from_fields: bool) -> Iterable[Value]:
    """What `for (key in array)` assigns. In gawk a subscript that came from input still compares as input does."""

    def retyped(key: str) -> str:
        return Input(key) if from_fields or type(key) is Input else str(key)

    keys = ordered_keys(compiler, array, order)
    if keys and is_integer(next(iter(array))):
        return (IntegerKey(key) if is_integer(key) else retyped(key) for key in keys)
    return map(Input if from_fields else retyped, keys)


def ordered_keys(compiler: Compiler, array: Array, order: str) -> list[str]:
    """`order` is a name such as `@val_num_desc`, or that of a function in the program."""
    machine = compiler.machine
    if order in ("", "@unsorted"):
        return hash_order(list(array), machine.tick)
    if routine := compiler.functions.get(order):
        values = dict(array)

        def compare(first: str, second: str) -> int:
            return to_integer(to_number(routine.invoke(str(first), values[first], str(second), values[second])))

        return sorted(hash_order(list(array), machine.tick), key=cmp_to_key(compare))

    def text(value: Value) -> str:
        return machine.to_text(value).lower() if machine.ignore_case else machine.to_text(value)

    def by_type(value: Value) -> tuple[int, Value]:
        number = comparable_number(value)
        return (1, text(value)) if number is None else (0, number)

    def by_value(rank: Callable[[Value], Any]) -> Callable[[str], Any]:
        """Subarrays come last, and the subscript settles a tie."""
        return lambda key: (1, key) if type(array[key]) is Array else (0, rank(array[key]), key)

    ranks: dict[str, Callable[[str], Any]] = {
        "@ind_str": text,
        "@ind_num": lambda key: (text_to_number(key), key),
        "@val_str": by_value(text),
        "@val_num": by_value(lambda value: (to_number(value), text(value))),
        "@val_type": by_value(by_type),
    }
    name, _, direction = order.rpartition("_")
    if name not in ranks or direction not in ("asc", "desc"):
        raise Fatal(f"sort comparison function `{order}' is not defined")
    return sorted(array, key=ranks[name], reverse=direction == "desc")
