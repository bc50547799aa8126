"""One run of a program: the limits that it works under, and what it can reach besides its input."""

from __future__ import annotations

from itertools import chain, islice
from time import monotonic

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Iterator
    from typing import TypeVar

    from vcli.core.call import Call
    from vcli.verbs.jq.inputs import Inputs
    from vcli.verbs.jq.values import Value

    Item = TypeVar("Item")

SLOT = 32  # the bytes counted for a place in an array or an object
BATCH = 4096
_SHARING = 2  # a value may weigh this many times the limit, since its keys and many of its parts are shared


class Halt(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


class Run:
    """Values share their parts, so no single step shows that one has grown too large.

    Instead each step reports what it allocates, loops leave what they are building in `held` under a key of their own,
    and all that is held is weighed whenever enough has been allocated since the last time.
    """

    __slots__ = ("allowance", "budget", "call", "depth", "held", "inputs", "labels", "tick")

    def __init__(self, call: Call, inputs: Inputs) -> None:
        self.call = call
        self.inputs = inputs
        self.budget = call.budget
        self.tick = call.budget.tick
        self.depth = 0
        self.labels = 0
        self.held: dict[object, Value] = {}
        self.allowance = call.budget.limits.value_bytes // 4

    def allocate(self, size: int) -> None:
        """Call before making a value of `size` bytes."""
        self.allowance -= size
        if size > BATCH:
            self.tick()
        if self.allowance < 0:
            self.budget.check_size(size)
            weights = [self.weigh(value) for value in self.held.values()]
            self.allowance = min(self.budget.limits.value_bytes // 4 + sum(weights), self.budget.limits.value_bytes)

    def step(self, loop: object, state: Value) -> None:
        """Call at each turn of a loop that carries `state` to the next."""
        self.held[loop] = state
        self.allowance -= SLOT
        if self.allowance < 0 or monotonic() >= self.budget.alarm:
            self.tick()
            self.allocate(0)

    def paced(self, items: Collection[Item]) -> Iterable[Item]:
        """For a loop that does little with each of what may be millions."""
        return items if len(items) <= BATCH else chain.from_iterable(self.batches(items))

    def batches(self, items: Iterable[Item], size: int = BATCH) -> Iterator[list[Item]]:
        remaining = iter(items)
        while batch := list(islice(remaining, size)):
            self.tick()
            yield batch

    def sorted(self, items: Iterable[Item], key: Callable[[Item], Value] | None = None) -> list[Item]:
        """Ever longer stretches are sorted, so that no one call has much more to do than merge."""
        ordered: list[Value] = list(items)
        size = 16 * BATCH
        while size < len(ordered):
            for at in range(0, len(ordered), size):
                self.tick()
                ordered[at : at + size] = sorted(ordered[at : at + size], key=key)
            size *= 4
        ordered.sort(key=key)
        return ordered

    def collect(self, loop: object, values: Iterable[Value]) -> list[Value]:
        remaining = iter(values)
        items: list[Value] = []
        self.held[loop] = items
        while True:
            before = len(items)
            items.extend(islice(remaining, BATCH))
            self.allocate(SLOT * (len(items) - before))
            if len(items) < before + BATCH:
                return items
            self.tick()
            self.budget.check_size(SLOT * len(items))

    def weigh(self, value: Value) -> int:
        """The size that `value` would have if it shared nothing, which must be within the limit."""
        size, level = 0, [value]
        while level:
            below: list[Value] = []
            for batch in self.batches(level):
                kinds = set(map(type, batch))
                strings, arrays, objects = (
                    _of_kind(batch, kind) if kind in kinds else [] for kind in (str, list, dict)
                )
                size += SLOT * (sum(map(len, arrays)) + sum(map(len, objects)) + len(objects))
                self.budget.check_size(size // _SHARING)
                size += sum(map(len, chain(strings, chain.from_iterable(objects))))
                below += chain(chain.from_iterable(arrays), chain.from_iterable(map(dict.values, objects)))
            level = below
        self.budget.check_size(size // _SHARING)
        return size


def _of_kind(values: list[Value], kind: type) -> list[Value]:
    return [value for value in values if type(value) is kind]
