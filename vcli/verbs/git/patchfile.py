"""Reads a patch, in git's format or as a plain unified diff, and fits its hunks to a text."""

from __future__ import annotations

import re
from codecs import escape_decode

from vcli.lib.git.objects import PLAIN, GitError
from vcli.lib.linediff import lines_of
from vcli.lib.text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from vcli.limits import Budget

_RANGES = re.compile(rb"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_FACT = re.compile(
    rb"(old mode|new mode|deleted file mode|new file mode) ([0-7]{6})\s*|(rename|copy) (from|to) (.*?)\r?\n"
    rb"|index (\w+)\.\.(\w+).*\n|(?:dis)?similarity index .*\n"
)
_QUOTED = rb'"(?:[^"\\]|\\[0-3][0-7][0-7]|\\[abtnvfr"\\])*+"'


class Hunk:
    def __init__(self, old_start: int, new_start: int) -> None:
        self.starts = old_start, new_start
        self.lines: list[tuple[bytes, bytes]] = []  # each with its mark


class FilePatch:
    """`names` and `modes` are before and after. A name is None where there is no file, and a mode where it stays."""

    def __init__(self, is_git: bool) -> None:
        self.is_git, self.is_copy, self.is_binary = is_git, False, False
        self.names: list[str | None] = [None, None]
        self.modes: list[int | None] = [None, None]
        self.ids = ["", ""]
        self.hunks: list[Hunk] = []
        self.blocks: list[tuple[bytes, int, list[bytes]]] = []  # of a binary patch: the kind, the size and the lines

    @property
    def name(self) -> str:
        return self.names[1] or self.names[0] or ""

    def reverse(self) -> None:
        self.blocks = self.blocks[1:]
        for both in (self.names, self.modes, self.ids):
            both.reverse()
        for hunk in self.hunks:
            hunk.starts = hunk.starts[::-1]
            hunk.lines = [({b"+": b"-", b"-": b"+"}.get(mark, mark), line) for mark, line in hunk.lines]


class Reader:
    """`strip` is the number of folders to take off each name. With `recounts`, the hunks' counts are ignored."""

    def __init__(self, data: bytes, strip: int | None, recounts: bool, budget: Budget) -> None:
        self._lines, self._at = lines_of(data), 0
        self._strip, self._recounts, self._budget = strip, recounts, budget

    def _line(self, ahead: int = 0) -> bytes:
        return self._lines[self._at + ahead] if self._at + ahead < len(self._lines) else b""

    def _has_names(self) -> bool:
        return self._line().startswith(b"--- ") and self._line(1).startswith(b"+++ ")

    def __iter__(self) -> Iterator[FilePatch]:
        while line := self._line():
            self._budget.tick()
            if line.startswith(b"diff --git "):
                yield self._body(self._git_header())
            elif self._has_names() and self._line(2).startswith(b"@@ -"):
                yield self._body(FilePatch(is_git=False))
            elif _RANGES.match(line):
                raise GitError(
                    f"error: patch fragment without header at line {self._at + 1}: {decode(line).rstrip()}", 128
                )
            else:
                self._at += 1

    def _name(self, text: bytes, strip: int | None) -> str | None:
        quoted = re.match(_QUOTED, text)
        name = decode(escape_decode(quoted[0][1:-1])[0] if quoted else re.split(rb"[\t\r\n]", text)[0])
        if name == "/dev/null":
            return None
        parts = re.sub("/+", "/", name).split("/")
        strip = min(len(parts) - 1, 1) if strip is None else strip
        if strip >= len(parts):
            raise GitError(f"error: unable to find filename in patch at line {self._at + 1}", 128)
        return "/".join(parts[strip:])

    def _git_header(self) -> FilePatch:
        patch, both = FilePatch(is_git=True), self._line()[11:].rstrip(b"\r\n")
        # The two names are the same, unless lines follow that give them.
        halves = both[: len(both) // 2], both[len(both) // 2 + 1 :]
        name = self._name(halves[1], self._strip) if b"/" in halves[1] or not self._strip else None
        patch.names = [name, name]
        self._at += 1
        while fact := _FACT.fullmatch(self._line()):
            self._at += 1
            if fact[1]:
                side = fact[1].startswith(b"new")
                patch.modes[side] = int(fact[2], 8)
                if b"file" in fact[1]:
                    patch.names[not side] = None
            elif fact[3]:
                patch.is_copy = fact[3] == b"copy"
                patch.names[fact[4] == b"to"] = self._name(fact[5], max((self._strip or 1) - 1, 0))
            elif fact[6]:
                patch.ids = [decode(fact[6]), decode(fact[7])]
        return patch

    def _body(self, patch: FilePatch) -> FilePatch:
        if self._has_names():
            lines = self._line(), self._line(1)
            old, new = (self._name(line[4:], self._strip) for line in lines)
            if not patch.is_git and old and new:
                is_absent = [
                    bool(re.search(rb"\t(1970-01-01|1969-12-31) \d\d:\d\d:00(\.0+)? ", line)) for line in lines
                ]
                new = old if new.startswith(old) else new
                old, new = None if is_absent[0] else new, None if is_absent[1] else new
            patch.names = [old, new]
            self._at += 2
        if not any(patch.names):
            raise self._corrupt()
        if patch.names[0] is None:
            patch.modes[1] = patch.modes[1] or PLAIN
        patch.is_binary = self._line().startswith((b"GIT binary patch", b"Binary files "))
        self._at += patch.is_binary
        while patch.is_binary and (block := re.fullmatch(rb"(literal|delta) (\d{1,12})\s*", self._line())):
            patch.blocks.append((block[1], int(block[2]), []))
            self._at += 1
            while (line := self._line()).strip():
                patch.blocks[-1][2].append(line)
                self._at += 1
            self._at += 1
        while self._line().startswith(b"@@ -"):
            patch.hunks.append(self._hunk())
        if not (patch.hunks or patch.is_binary or any(patch.modes) or patch.names[0] != patch.names[1]):
            raise GitError(f"error: patch with only garbage at line {self._at + 1}", 128)
        return patch

    def _hunk(self) -> Hunk:
        if not (ranges := _RANGES.match(self._line())):
            raise self._corrupt()
        hunk, old, new = Hunk(int(ranges[1]), int(ranges[3])), int(ranges[2] or 1), int(ranges[4] or 1)
        self._at += 1
        while self._continues() if self._recounts else old or new:
            self._budget.tick()
            line = b" \n" if self._line() == b"\n" else self._line()
            mark = line[:1]
            if mark not in (b" ", b"-", b"+") or not line.endswith(b"\n"):
                raise self._corrupt()
            old, new = old - (mark != b"+"), new - (mark != b"-")
            is_unended = self._line(1).startswith(b"\\ ")
            hunk.lines.append((mark, line[1 : len(line) - is_unended]))
            self._at += 1 + is_unended
        if all(mark == b" " for mark, _ in hunk.lines):
            raise self._corrupt()
        return hunk

    def _continues(self) -> bool:
        return self._line()[:1] in (b" ", b"-", b"+", b"\n") and not self._has_names()

    def _corrupt(self) -> GitError:
        return GitError(f"error: corrupt patch at line {self._at + 1}", 128)


def fit(hunks: list[Hunk], data: bytes, budget: Budget, key: Callable[[bytes], bytes], is_bare: bool) -> bytes | Hunk:
    """The patched text, or the hunk that fits nowhere. `is_bare` allows hunks with no context."""
    lines = lines_of(data)
    keys: list[bytes | None] = list(map(key, lines))  # None for a line that a hunk has taken
    for hunk in hunks:
        old = [key(line) for mark, line in hunk.lines if mark != b"+"]
        last, near = len(lines) - len(old), max(hunk.starts[1] - 1, 0)
        at_start = hunk.starts[0] <= (0 if is_bare else 1)
        at_end = not is_bare and hunk.lines[-1][0] != b" "
        places = [0] * (not at_end or not last) if at_start else [last] if at_end else _outwards(min(near, last), last)
        for place in places:
            budget.tick()
            if place >= 0 and keys[place : place + 1][: len(old)] == old[:1] and keys[place : place + len(old)] == old:
                break
        else:
            return hunk
        present = iter(lines[place : place + len(old)])
        marked = [(mark, line if mark == b"+" else next(present)) for mark, line in hunk.lines]
        new = [line for mark, line in marked if mark != b"-"]
        lines[place : place + len(old)], keys[place : place + len(old)] = new, [None] * len(new)
    return b"".join(lines)


def _outwards(start: int, last: int) -> Iterator[int]:
    for distance in range(last + 1):
        yield from (place for place in (start + distance, start - distance) if 0 <= place <= last)
