"""One run of a program: the limits that it works under, and what it can reach besides its input."""

from __future__ import annotations

from itertools import chain, islice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from vcli.core.call import Call
    from vcli.verbs.jq.inputs import Inputs
    from vcli.verbs.jq.values import Value

SLOT = 32  # the bytes counted for a place in an array or an object
BATCH = 4096


class Halt(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


class Run:
    """Values share their parts, so no single step shows that one has grown too large.

    Instead each step reports what it allocates, loops leave what they are building in `held` under a key of their own,
    and all that is held is weighed whenever enough has been allocated since the last time.
    """

    __slots__ = ("_allowance", "budget", "call", "depth", "held", "inputs", "labels", "tick")

    def __init__(self, call: Call, inputs: Inputs) -> None:
        self.call = call
        self.inputs = inputs
        self.budget = call.budget
        self.tick = call.budget.tick
        self.depth = 0
        self.labels = 0
        self.held: dict[object, Value] = {}
        self._allowance = call.budget.limits.value_bytes // 4

    def allocate(self, size: int) -> None:
        """Call before making a value of `size` bytes."""
        self._allowance -= size
        if self._allowance < 0:
            self.budget.check_size(size)
            weights = [self.weigh(value) for value in self.held.values()]
            self._allowance = min(self.budget.limits.value_bytes // 4 + sum(weights), self.budget.limits.value_bytes)

    def step(self, loop: object, state: Value) -> None:
        """Call at each turn of a loop that carries `state` to the next."""
        self.held[loop] = state
        self.tick()
        self.allocate(SLOT)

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
            self.tick()
            kinds = set(map(type, level))
            strings, arrays, objects = (_of_kind(level, kind) if kind in kinds else [] for kind in (str, list, dict))
            size += SLOT * (sum(map(len, arrays)) + sum(map(len, objects)) + len(objects))
            self.budget.check_size(size)
            size += sum(map(len, chain(strings, chain.from_iterable(objects))))
            level = [*chain.from_iterable(arrays), *chain.from_iterable(map(dict.values, objects))]
        self.budget.check_size(size)
        return size


def _of_kind(values: list[Value], kind: type) -> list[Value]:
    return [value for value in values if type(value) is kind]
