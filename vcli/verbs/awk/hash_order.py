"""The order in which gawk's `for (key in array)` visits subscripts, which unsorted output shows.

gawk picks one of three tables by an array's first subscript. This replays the insertions into a model of that table.
It does not know of deleted elements, whose places can linger in gawk.
"""

from __future__ import annotations

from itertools import groupby, repeat
from operator import mod
from struct import unpack

from vcli.lib.text import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

_BUCKET_COUNTS = (13, 127, 1021, 8191, 131071, 1048573, 8388593, 16777213)
_MOST_REPLAYED = 100_000  # larger tables are left in the order of insertion
_MOST_WASTE = 2048  # unused places in the table of small integers, past which new ones go to the side table
_WORD = 0xFFFFFFFF
_FACTOR = 65599
_WIDEST_IN_LANES = 100  # characters in a key


def hash_order(keys: list[str], tick: Callable[[], None]) -> list[str]:
    """`keys` are in the order of their insertion."""
    if len(keys) < 2 or not is_integer(keys[0]) or keys[0][0] == "-":
        return _hashed_order(keys, tick)
    numbers, others, leaves, waste = [], [], set(), 0
    for key in keys:
        if not is_integer(key) or (number := int(key)) < 0:
            others.append(key)
            continue
        if waste + (1 << _leaf_bits(number, 9)) > _MOST_WASTE:  # gawk's estimate can be below the leaf that it takes
            others.append(key)
            continue
        bits = _leaf_bits(number, 10)
        if (leaf := number >> bits << bits) not in leaves:
            tick()
            leaves.add(leaf)
            waste += 1 << bits
        waste -= 1
        numbers.append(key)
    return _hashed_order(others, tick) + sorted(numbers, key=int)


def _hashed_order(keys: list[str], tick: Callable[[], None]) -> list[str]:
    if not 1 < len(keys) <= _MOST_REPLAYED:
        return keys
    if not is_integer(keys[0]):
        return _replay(keys, string_hashes(keys, tick), 1)
    others = [key for key in keys if not is_integer(key)]
    integers = list(filter(is_integer, keys))
    return _hashed_order(others, tick) + _replay(integers, list(map(_integer_hash, integers)), 2)


def _replay(keys: list[str], hashes: Sequence[int], per_link: int) -> list[str]:
    """Each bucket is a chain that grows at its head. The table is rebuilt when it has three keys to a bucket."""
    order: list[int] = []
    for count in _BUCKET_COUNTS:
        order += range(len(order), min(3 * count - 1, len(keys)))
        bucket_of = list(map(mod, hashes[: len(order)], repeat(count))).__getitem__
        if per_link == 1:
            order.reverse()
            order.sort(key=bucket_of)
        else:
            chains = [list(chain) for _, chain in groupby(sorted(order, key=bucket_of), bucket_of)]
            links = (chain[at : at + per_link] for chain in chains for at in range(0, len(chain), per_link)[::-1])
            order = [key for link in links for key in link]
        if len(order) == len(keys):
            break
    return list(map(keys.__getitem__, order))


def is_integer(key: str) -> bool:
    """Whether it is a 32-bit integer as awk would write it."""
    digits = key.removeprefix("-")
    if not (digits.isdigit() and digits.isascii() and len(digits) <= 10):
        return False
    return key == "0" or (digits[0] != "0" and -(1 << 31) <= int(key) < 1 << 31)


def _leaf_bits(number: int, most: int) -> int:
    """The table of small integers takes room in leaves of 2 to this power."""
    bits = (max(number.bit_length() - 1, 10) + 1) // 2
    while bits > most:
        bits = (bits + 1) // 2
    return bits


def string_hashes(keys: list[str], tick: Callable[[], None]) -> Sequence[int]:
    """Many keys are hashed together, each in a 64-bit lane of one long integer. Leading NULs change no hash."""
    width = max(map(len, keys))
    if len(keys) < 10 or width > _WIDEST_IN_LANES or not all(map(str.isascii, keys)):
        return [string_hash(key, tick) for key in keys]
    table = "".join(map(str.rjust, keys, repeat(width), repeat("\0"))).encode()
    lanes, total = bytearray(8 * len(keys)), 0
    for column in range(width):
        lanes[::8] = table[column::width]
        total += int.from_bytes(lanes, "little") * pow(_FACTOR, width - 1 - column, _WORD + 1)
    return unpack(f"<{2 * len(keys)}I", total.to_bytes(len(lanes), "little"))[::2]


def string_hash(key: str, tick: Callable[[], None]) -> int:
    code, data = 0, memoryview(encode(key)).cast("b")
    for start in range(0, len(data), 1 << 16):
        tick()
        for byte in data[start : start + (1 << 16)]:
            code = (code * _FACTOR + byte) & _WORD
    return code


def _integer_hash(key: str) -> int:
    code = int(key) & _WORD
    for left, right in ((3, 5), (4, 17), (25, 6)):
        code ^= (code << left) & _WORD
        code = (code + (code >> right)) & _WORD
    return code
