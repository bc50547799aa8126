"""Runs what is left of a batch's statements, record by record."""

from __future__ import annotations

from collections import deque
from itertools import chain, compress, groupby, islice, pairwise, repeat
from operator import attrgetter, itemgetter, length_hint
from time import monotonic

from vcli.verbs.awk.reading import FNR, NR
from vcli.verbs.awk.values import Fatal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from vcli.verbs.awk.machine import Machine
    from vcli.verbs.awk.terms import Stream

_LONGEST_STRIDE = 64  # turns between two looks at the clock
_BRIEF = 0.001  # seconds


class Step:
    """`stream` runs the statement at `offset` for each of `positions`. `left` counts those that it has not finished."""

    __slots__ = ("left", "offset", "positions", "stream")

    def __init__(self, stream: Stream, positions: Sequence[int], offset: int) -> None:
        self.left = repeat(True, len(positions))
        self.stream = compress(stream, self.left)
        self.positions = positions
        self.offset = offset


def run_steps(machine: Machine, steps: list[Step], count: int) -> None:
    """The strides grow while they are brief, so that the limits hold although most steps are not timed."""
    turns, stride, then = _in_order(steps), 1, monotonic()
    try:
        while deque(islice(turns, stride), 1):
            now = monotonic()
            stride, then = min(4 * stride, _LONGEST_STRIDE) if now - then < _BRIEF else 1, now
            if now >= machine.next_round:
                machine.tick()
    except Fatal as fatal:
        unfinished = [step for step in steps if length_hint(step.left)]
        failed = min(unfinished, key=lambda step: step.positions[-length_hint(step.left)])
        fatal.offset, count = fatal.offset or failed.offset, failed.positions[-length_hint(failed.left)] + 1
        raise
    finally:
        machine.slots[NR] += count
        machine.slots[FNR] += count


def _in_order(steps: list[Step]) -> Iterator[object]:
    """The steps' turns: by record, and for one record in the order of the program."""
    groups = [(at, [step.stream for step in group]) for at, group in groupby(steps, attrgetter("positions"))]
    streams = [group[0] if len(group) == 1 else zip(*group, strict=False) for _, group in groups]
    if all(before[-1] <= after[0] for (before, _), (after, _) in pairwise(groups)):
        return chain(*[islice(stream, len(at)) for stream, (at, _) in zip(streams, groups, strict=True)])
    positions = list(chain.from_iterable(map(itemgetter(0), groups)))
    owners = list(chain.from_iterable(repeat(stream, len(at)) for stream, (at, _) in zip(streams, groups, strict=True)))
    return map(next, map(owners.__getitem__, sorted(range(len(owners)), key=positions.__getitem__)))
