"""The order in which gawk's `for (key in array)` visits subscripts, which unsorted output shows.

gawk picks one of three tables by an array's first subscript. This replays the insertions into a model of that table.
It does not know of deleted elements, whose places can linger in gawk.
"""

from __future__ import annotations

from vcli.core.text import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_BUCKET_COUNTS = (13, 127, 1021, 8191, 131071, 1048573, 8388593, 16777213)
_MOST_REPLAYED = 100_000  # larger tables are left in the order of insertion
_MOST_WASTE = 2048  # unused places in the table of small integers, past which new ones go to the side table
_WORD = 0xFFFFFFFF


def hash_order(keys: list[str], tick: Callable[[], None]) -> list[str]:
    """`keys` are in the order of their insertion."""
    if len(keys) < 2 or not _is_integer(keys[0]) or keys[0][0] == "-":
        return _hashed_order(keys, tick)
    numbers, others, leaves, waste = [], [], set(), 0
    for key in keys:
        if not _is_integer(key) or (number := int(key)) < 0:
            others.append(key)
            continue
        bits = _leaf_bits(number)
        if waste + (1 << bits) > _MOST_WASTE:
            others.append(key)
            continue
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
    if not _is_integer(keys[0]):
        return _replay(keys, _string_hash, 1, tick)
    others = [key for key in keys if not _is_integer(key)]
    return _hashed_order(others, tick) + _replay(list(filter(_is_integer, keys)), _integer_hash, 2, tick)


def _replay(keys: list[str], hash_of: Callable[[str], int], per_link: int, tick: Callable[[], None]) -> list[str]:
    """Each bucket is a chain that grows at its head. The table is rebuilt when it has three keys to a bucket."""
    hashes: dict[str, int] = {}
    for key in keys:
        tick()
        hashes[key] = hash_of(key)
    order: list[str] = []
    for count in _BUCKET_COUNTS:
        buckets: dict[int, list[str]] = {}
        for key in order + keys[len(order) : 3 * count - 1]:
            buckets.setdefault(hashes[key] % count, []).append(key)
        order = []
        for _, chain in sorted(buckets.items()):
            for start in reversed(range(0, len(chain), per_link)):
                order += chain[start : start + per_link]
        if len(order) == len(keys):
            break
    return order


def _is_integer(key: str) -> bool:
    """Whether it is a 32-bit integer as awk would write it."""
    digits = key.removeprefix("-")
    if not (digits.isdigit() and digits.isascii() and len(digits) <= 10):
        return False
    return key == "0" or (digits[0] != "0" and -(1 << 31) <= int(key) < 1 << 31)


def _leaf_bits(number: int) -> int:
    """The table of small integers takes room in leaves of 2 to this power."""
    bits = max(number.bit_length() - 1, 10)
    while bits >= 10:
        bits = (bits + 1) // 2
    return bits


def _string_hash(key: str) -> int:
    code = 0
    for byte in memoryview(encode(key)).cast("b"):
        code = (code * 65599 + byte) & _WORD
    return code


def _integer_hash(key: str) -> int:
    code = int(key) & _WORD
    for left, right in ((3, 5), (4, 17), (25, 6)):
        code ^= (code << left) & _WORD
        code = (code + (code >> right)) & _WORD
    return code
