"""Long JSON text, read a window at a time: one call of the json module can be neither stopped nor measured."""

from __future__ import annotations

import re
from json import JSONDecodeError

from vcli.lib.collector import without_collector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.limits import Budget
    from vcli.verbs.jq.values import Value

    Scan = Callable[[str, int], tuple[Value, int]]

WINDOW = 1 << 20  # characters
BLANKS = re.compile(r"[ \t\r\n]*")
_BYTES_BY_MARK = {"{": 110, "[": 60, ",": 40, ":": 20, ".": 50}
_SWELLING = 4  # a document may take this many times the value limit, once it is read


def footprint(text: str, budget: Budget) -> int:
    """What the values that `text` spells count for against the value limit: a share of the memory that they take."""
    size = len(text)
    for at in range(0, len(text), WINDOW):
        budget.tick()
        size += sum([text.count(mark, at, at + WINDOW) * each for mark, each in _BYTES_BY_MARK.items()])
    return max(size // _SWELLING, len(text))


class WindowScanner:
    """Reads what `scan` reads, from one text. A container that overruns a window is read in runs of its members."""

    def __init__(self, scan: Scan, budget: Budget) -> None:
        self._scan = scan
        self._budget = budget
        self._window, self._offset = "", 0
        self._size = self._measured = 0

    def scan(self, text: str, start: int) -> tuple[Value, int]:
        self._size, self._measured = 0, start
        return self._value(text, start)

    def _value(self, text: str, start: int) -> tuple[Value, int]:
        if not text.startswith(("[", "{"), start):
            return self._scan(text, start)
        if self._offset + len(self._window) < min(start + WINDOW // 2, len(text)):
            self._budget.tick()
            self._window, self._offset = text[start : start + WINDOW], start
        try:
            value, end = self._scan(self._window, start - self._offset)
        except (StopIteration, ValueError):
            return without_collector(self._container, text, start)
        return value, end + self._offset

    def _measure(self, text: str, end: int) -> None:
        """Count what has been read, up to `end`."""
        self._budget.tick()
        if end > self._measured + WINDOW:
            self._budget.check_size(size := self._size + footprint(text[self._measured : end], self._budget))
            self._size, self._measured = size, end

    def _container(self, text: str, start: int) -> tuple[Value, int]:
        opening, closing = "[]" if text[start] == "[" else "{}"
        whole: Value = [] if opening == "[" else {}
        add = whole.extend if opening == "[" else whole.update
        at, singly_until = _skip(text, start + 1), 0
        if text.startswith(closing, at):
            return whole, at + 1
        while True:
            self._measure(text, at)
            member, end = self._member(text, at, opening)
            if text[end - 1] == '"' and end > at + WINDOW:  # a long string swells no further, whatever marks it holds
                self._size, self._measured = self._size + end - at, end
            add(member)
            if text.startswith(closing, comma := _skip(text, end)):
                return whole, comma + 1
            at = _skip(text, _past(",", text, comma))
            # A run ends where the text looks as it does here. That the run then parses proves the guess right.
            before, after = text[end - 1 : comma].lstrip("0123456789"), text[comma : at + 2].rstrip("0123456789")
            if at >= singly_until and (cut := text.rfind(before + after, at, at + WINDOW)) > at:
                run = f"{opening}{text[at : cut + len(before)]}{closing}"
                try:
                    members, end = self._scan(run, 0)
                except (StopIteration, ValueError):
                    end = 0
                if end == len(run):
                    add(members)
                    at = _skip(text, cut + len(before) + 1)
                    continue
            if at >= singly_until:
                singly_until = at + WINDOW

    def _member(self, text: str, at: int, opening: str) -> tuple[Value, int]:
        """As a container of one."""
        if opening == "[":
            value, end = self._value(text, at)
            return [value], end
        _past('"', text, at)
        key, end = self._scan(text, at)
        value, end = self._value(text, _skip(text, _past(":", text, _skip(text, end))))
        return {key: value}, end


def _skip(text: str, at: int) -> int:
    return BLANKS.match(text, at).end()  # type: ignore[union-attr]


def _past(mark: str, text: str, at: int) -> int:
    if not text.startswith(mark, at):
        raise JSONDecodeError(f"Expecting {mark}", text, at)
    return at + 1
