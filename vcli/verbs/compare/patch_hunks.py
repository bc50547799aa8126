"""Where a hunk fits in a file, the file that comes of it, and how one that does not fit is written down."""

from __future__ import annotations

from itertools import groupby

from vcli.lib.linediff import lines_of, unified_range
from vcli.verbs.compare.comparison import squeezed
from vcli.verbs.compare.diff_forms import line_range

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.core.call import Call
    from vcli.verbs.compare.patch_reading import Hunk


class Draft:
    """A file while it is being patched. Places count its old lines from 0."""

    def __init__(self, call: Call, data: bytes) -> None:
        self.call = call
        self.lines = lines_of(data, call.budget)
        self.loose = call.options.ignore_whitespace
        self.keys = list(map(self._loosely, self.lines)) if self.loose else self.lines
        self.output: list[bytes] = []
        self.done = 0  # the old lines before this one are settled
        self.drift = 0  # from where the last hunk said it was, to where it was found
        self.growth = 0

    def _loosely(self, line: bytes) -> bytes:
        self.call.tick()
        return squeezed(line)

    def locate(self, hunk: Hunk, fuzz: int) -> int | None:
        """The nearest place where the hunk fits, if `fuzz` lines of context at each end may differ."""
        guess, size = hunk.starts[0] + self.drift, len(hunk.old)
        if not size:
            return guess
        context = max(hunk.before, hunk.after)
        head, tail = fuzz + hunk.before - context, fuzz + hunk.after - context
        # Less context at one end than at the other means that the file ended there.
        places: Iterator[int]
        if head < 0 and hunk.starts[0] <= 0:
            places = iter([0] * (self.done <= hunk.before))
        elif tail < 0:
            places = iter([len(self.lines) - size] * (len(self.lines) - size >= self.done))
        else:
            places = self._nearest_first(guess, len(self.lines) - size + tail)
        head = max(head, 0)
        wanted = hunk.old[head : size - max(tail, 0)]
        wanted = list(map(squeezed, wanted)) if self.loose else wanted
        for place in places:
            self.call.tick()
            start = place + head
            if self.keys[start : start + 1] == wanted[:1] or not wanted:
                if self.keys[start : start + len(wanted)] == wanted:
                    self.drift += place - guess
                    return place
        return None

    def _nearest_first(self, guess: int, last: int) -> Iterator[int]:
        later, earlier = max(guess, 0), min(guess - 1, last)
        while later <= last or earlier >= self.done:
            if later <= last and (earlier < self.done or later - guess <= guess - earlier):
                yield later
                later += 1
            else:
                yield earlier
                earlier -= 1

    def apply(self, hunk: Hunk, place: int) -> bool:
        """False where the hunk would change lines that are settled."""
        if place + hunk.before < self.done:
            return False
        for mark, line in hunk.lines:
            if mark != b" ":
                self.output += self.lines[self.done : place]
                self.output += [line] * (mark == b"+")
                self.done = max(self.done, place + (mark == b"-"))
            place += mark != b"+"
        self.growth += hunk.growth
        return True

    def has_other_line_ends(self, hunk: Hunk, place: int) -> bool:
        if not (hunk.old and self.lines):
            return False
        return hunk.old[0].endswith(b"\r\n") != self.lines[max(0, min(place, len(self.lines) - 1))].endswith(b"\r\n")

    def result(self) -> bytes:
        ended = [line if line.endswith(b"\n") else line + b"\n" for line in self.output]
        rest = self.lines[self.done :]
        return b"".join(ended + rest if rest else ended[:-1] + self.output[-1:])


def rejected(hunk: Hunk, shift: int, form: str) -> bytes:
    """The hunk for a .rej file, `shift` lines further on."""
    old, new = (start + shift for start in hunk.starts)
    spans = (old, old + len(hunk.old)), (new, new + len(hunk.old) + hunk.growth)
    runs = [sorted(run, key=lambda pair: pair[0] == b"+") for _, run in groupby(hunk.lines, lambda p: p[0] == b" ")]
    if form == "unified":
        title = b"@@ -%b +%b @@%b\n" % (unified_range(*spans[0]), unified_range(*spans[1]), hunk.heading)
        return title + b"".join(mark + line for run in runs for mark, line in run)
    parts = [b"***************%b\n" % hunk.heading]
    titles = (b"*** %b ****\n", b"--- %b ----\n") if form == "context" else (b"*** %b\n", b"--- %b -----\n")
    for title, (start, end), other in zip(titles, spans, (b"+", b"-"), strict=True):
        parts.append(title % (line_range(start, end) if end > start else b"0"))
        for run in runs:
            both = form == "context" and run[0][0] != run[-1][0]
            parts += [(b"! " if both else mark + b" ") + line for mark, line in run if mark != other]
    return b"".join(parts)
