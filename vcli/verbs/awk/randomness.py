"""The numbers that gawk's rand gives for a seed: an additive feedback generator, drawn through a shuffling table."""

from __future__ import annotations

from itertools import cycle, islice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_WORD = 0xFFFFFFFF
_RANGE = 1 << 31
_DEGREE = 63
_TABLE_SIZE = 512


def fractions(seed: int) -> Iterator[float]:
    numbers = islice(_shuffled(_additive(seed)), 10 * _DEGREE, None)
    while True:
        low, high = next(numbers), next(numbers)
        if (fraction := 0.5 + (low / _RANGE + high) / _RANGE - 0.5) < 1.0:  # the halves round as gawk's do
            yield fraction


def _additive(seed: int) -> Iterator[int]:
    state = [seed & _WORD]
    while len(state) < _DEGREE:
        last = state[-1] - (state[-1] & _RANGE) * 2  # as a signed word
        state.append(16807 * (last or 123459876) % (_RANGE - 1))
    for at in cycle([*range(1, _DEGREE), 0]):
        state[at] = word = (state[at] + state[at - 1]) & _WORD
        yield word >> 1


def _shuffled(numbers: Iterator[int]) -> Iterator[int]:
    *table, last = islice(numbers, _TABLE_SIZE + 1)
    for number in numbers:
        at = last % _TABLE_SIZE
        last, table[at] = table[at], number
        yield last
