"""Bounds the sum of all that a shell keeps. It is counted now and then, so that keeping something costs nothing."""

from __future__ import annotations

from sys import getsizeof
from time import monotonic

from vcli.core.streams import BytesSource
from vcli.limits import GLANCE, LimitExceeded
from vcli.shell.values import Array, Frame, Variable
from vcli.syntax.words import NODE_COST

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

    from vcli.limits import Limits
    from vcli.shell.functions import Function
    from vcli.shell.process import Process
    from vcli.shell.script import Common

KEPT_VALUES = 4  # all that a shell keeps may come to this many times `value_bytes`
_OVERHEAD = 16 << 20  # and to this much more, so that a small limit leaves room for subshells
_ENTRY_COST = 100  # bytes for a name's place in a table, or an element's in an array
_FASTEST_GROWTH = 2 << 30  # bytes a second
_REST = 20  # between two counts, as a multiple of the last one's time; less if the limit could be doubled by then


def take_census(common: Common, shell: Process, limits: Limits) -> None:
    """What a session's processes share is counted once."""
    with common.census_lock:  # the other threads wait here, and so cannot outgrow the count
        began, tally = monotonic(), _Tally()
        if began < common.census_due:
            return
        for process in {shell, *common.running}:
            tally.add_process(process)
        most, cost = KEPT_VALUES * limits.value_bytes + _OVERHEAD, monotonic() - began
        common.census_due = began + cost + max(min(_REST * cost, most / _FASTEST_GROWTH), 2 * cost, GLANCE)
        if tally.size <= most:
            common.excused = 0
        elif tally.size > common.excused:
            common.excused = tally.size + limits.value_bytes // 4
            raise LimitExceeded("value_bytes", limits, f", and {KEPT_VALUES} times that in all that the shell keeps")


class _Tally:
    """Other threads may be changing the tables, so each is copied in one step before it is read."""

    def __init__(self) -> None:
        self.size = 0
        self._seen: set[int] = set()
        self._frames: set[Frame] = set()

    def add_process(self, sh: Process) -> None:
        for table in (sh.variables, sh.functions, sh.aliases, sh.traps, sh.parent_traps, sh.completions, sh.hashed):
            if self._is_new(table):
                self._add_table(table)
        frames = set(sh.frames) - self._frames
        self._frames |= frames
        for frame in frames:
            self._add_table(frame.hidden)
        for texts in (sh.unshifted, sh.history, sh.directories, *[frame.outer_arguments for frame in frames]):
            if self._is_new(texts):
                self.size += _ENTRY_COST * len(texts)
                self._add(texts)
        self._add([sh.text, sh.last_argument])
        for stream in list(sh.fds.values()):
            if isinstance(stream, BytesSource) and stream is not sh.script.stdin and self._is_new(stream):
                self.size += len(stream.buffer)

    def _is_new(self, thing: object) -> bool:
        known = id(thing) in self._seen
        self._seen.add(id(thing))
        return not known

    def _add_table(self, table: Mapping[str, Any]) -> None:
        names = list(table)
        self.size += _ENTRY_COST * len(names)
        self._add(names)
        self._add(list(table.values()))

    def _add(self, things: Iterable[Any]) -> None:
        for thing in things:
            thing = thing.value if isinstance(thing, Variable) else thing
            if thing is None or (isinstance(thing, str) and len(thing) < _ENTRY_COST) or not self._is_new(thing):
                continue
            if isinstance(thing, str):
                self.size += getsizeof(thing)
            elif isinstance(thing, Array):
                self.size += thing.size + _ENTRY_COST * len(thing.items)
            elif isinstance(thing, tuple):
                self._add(thing[:1])  # a hashed program's path
            else:
                self.size += _function_size(thing)


def _function_size(function: Function) -> int:
    if not function.size:
        from gc import get_referents

        size, level = 0, [function.definition]
        while level := [part for part in get_referents(*level) if not isinstance(part, (type, int)) and part]:
            size += sum([len(part) if isinstance(part, str) else NODE_COST for part in level])
        function.size = size
    return function.size
