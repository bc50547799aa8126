"""Shell patterns: `*`, `?`, `[...]`, and extglob's `?(a|b)` and its kin. A backslash quotes; `/` is not special."""

from __future__ import annotations

from functools import lru_cache

from vcli.lib.caching import LONGEST_KEPT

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


def escape_glob(text: str) -> str:
    """A pattern that matches just `text`."""
    for char in "" if text.isalnum() else "\\*?[]()|!@+^-#%":
        if char in text:
            text = text.replace(char, "\\" + char)
    return text


def _around_stars(pattern: str, extglob: bool) -> list[str] | None:
    """The text around the stars, or None if the pattern has other wildcards, or very many."""
    bare = pattern.replace("\\\\", "\0b").replace("\\*", "\0s")  # no name or argument holds a NUL
    if any(bare.count(char) > bare.count("\\" + char) for char in ("?[(" if extglob else "?[") if char in bare):
        return None
    if "\0" in pattern or bare.count("*") > LONGEST_KEPT:
        return None
    if "\\" not in pattern:
        return pattern.split("*")
    bare = bare.replace("\\", "") + "\\" * bare.endswith("\\")
    return [part.replace("\0s", "*").replace("\0b", "\\") for part in bare.split("*")]


def compile_glob(pattern: str, *, extglob: bool = False, ignore_case: bool = False) -> Glob:
    """Any text is a pattern: a bracket that is never closed stands for itself. Only a huge one raises RegexError."""
    return (_compile_cached if len(pattern) <= LONGEST_KEPT else _compile)(pattern, extglob, ignore_case)


def _compile(pattern: str, extglob: bool, ignore_case: bool) -> Glob:
    if not ignore_case and (parts := _around_stars(pattern, extglob)):
        return Glob(parts)
    from vcli.lib.regex.wildcards import TreeGlob

    return TreeGlob(pattern, extglob, ignore_case)


_compile_cached = lru_cache(maxsize=512)(_compile)
