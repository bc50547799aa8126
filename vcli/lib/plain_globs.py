"""The shell patterns that need no regex, and the methods that all patterns have."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.limits import Budget


class Glob:
    """A pattern of plain text and stars, which `str`'s methods match. `parts` is the text around the stars."""

    def __init__(self, parts: list[str]) -> None:
        self._head, self._middle, self._tail = parts[0], [part for part in parts[1:-1] if part], parts[-1]
        self.literal = parts[0] if len(parts) == 1 else None  # the only text that matches, if there is just one

    def matches(self, text: str, budget: Budget) -> bool:
        if self.literal is not None:
            return text == self.literal
        if not (text.endswith(self._tail) and text.startswith(self._head)):
            return False
        return 0 <= self._after_middle(text, len(self._head)) <= len(text) - len(self._tail)

    def prefix(self, text: str, budget: Budget, longest: bool) -> int | None:
        """Where the shortest or longest match at the start of `text` ends."""
        return self._end_from(text, 0, longest) if text.startswith(self._head) else None

    def suffix(self, text: str, budget: Budget, longest: bool) -> int | None:
        """Where the shortest or longest match at the end of `text` starts."""
        if not text.endswith(self._tail):
            return None
        end = len(text) - len(self._tail)
        if self.literal is not None:
            return end
        for part in reversed(self._middle):
            if (end := text.rfind(part, 0, end)) < 0:
                return None
        start = text.find(self._head, 0, end) if longest else text.rfind(self._head, 0, end)
        return None if start < 0 else start

    def search(self, text: str, budget: Budget, pos: int = 0) -> tuple[int, int] | None:
        """The span of the first match from `pos` on, as long as it can be."""
        start = text.find(self._head, pos)
        end = None if start < 0 else self._end_from(text, start, longest=True)
        return None if end is None else (start, end)

    def spans(self, text: str, budget: Budget) -> Iterator[tuple[int, int]]:
        """Each match in turn, as `${x//p/r}` finds them: at the very end only an empty text has one."""
        pos = 0
        while pos < (len(text) or 1) and (span := self.search(text, budget, pos)):
            budget.tick()
            if text and span[0] == len(text):
                return
            yield span
            pos = span[1] + (span[0] == span[1])

    def _after_middle(self, text: str, at: int) -> int:
        for part in self._middle:
            if (at := text.find(part, at)) < 0:
                break
            at += len(part)
        return at

    def _end_from(self, text: str, start: int, longest: bool) -> int | None:
        at = start + len(self._head)
        if self.literal is not None:
            return at
        if (at := self._after_middle(text, at)) >= 0:
            at = text.rfind(self._tail, at) if longest else text.find(self._tail, at)
        return None if at < 0 else at + len(self._tail)
