"""`diff --cc`: a file against several parents, with only the hunks that no one parent accounts for."""

from __future__ import annotations

import re
from itertools import accumulate

from vcli.lib.git.objects import Entry, Withheld, is_binary
from vcli.lib.git.xdiff import find_changes, without_common_end
from vcli.lib.linediff import lines_of
from vcli.lib.text import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.limits import Budget
    from vcli.verbs.git.output.diffs import Differ

    Lost = list[tuple[bytes, int]]  # lines, each with a bit for every parent that had it


def combined_patch(
    differ: Differ, path: str, parents: list[Entry | None], result: Entry | None, is_working: bool = False
) -> bytes:
    try:
        *olds, new = map(differ.repo.objects.contents, [*parents, result])
    except Withheld:
        differ.repo.call.warn(f"{path}: left out, as it is hidden for its contents")
        return b""
    modes = [entry.mode if entry else 0 for entry in (*parents, result)]
    ids = ",".join(map(differ.short, parents))
    head = f"diff --cc {differ.name(path)}\nindex {ids}..{differ.short(None if is_working else result)}\n"
    if not any(parents):
        head += f"new file mode {modes[-1]:06o}\n"
    elif len(set(modes)) > 1:
        head += "deleted file " * (not result) + "mode " + ",".join(f"{mode:06o}" for mode in modes[:-1])
        head += f"..{modes[-1]:06o}\n" if result else "\n"
    if any(map(is_binary, [*olds, new])):
        return encode(head + "Binary files differ\n")
    hunks = b"".join(_Merge(differ, olds, new).hunks()) if result else b""
    if not hunks and len(set(modes)) == 1 and not is_working:
        return b""
    head += f"--- {differ.name(path, 'a/') if any(parents) else '/dev/null'}\n"
    return encode(f"{head}+++ {differ.name(path, 'b/') if result else '/dev/null'}\n") + hunks


class _Merge:
    """Each list has a place for every line of the result, and one for its end."""

    def __init__(self, differ: Differ, olds: list[bytes], new: bytes) -> None:
        budget, key = differ.repo.budget, differ.options.key
        self._context = 3 if differ.options.unified is None else differ.options.unified
        self._lines, self._bits = lines_of(new), [1 << number for number in range(len(olds))]
        self._added = [0] * (len(self._lines) + 1)  # a bit for every parent that lacks the line
        self._lost: list[Lost] = [[] for _ in self._added]  # what was dropped just before it
        for bit, old in zip(self._bits, olds, strict=True):
            before, after = map(lines_of, without_common_end(old, new))
            for start, end, first, last in find_changes(before, after, budget, key):
                self._lost[first] = _joined(self._lost[first], before[start:end], bit, budget)
                self._added[first:last] = [bits | bit for bits in self._added[first:last]]

    def _spans(self, places: list[int]) -> list[tuple[int, int]]:
        """Runs of changed places that are near each other. Lines that were only lost end before their place."""
        spans: list[tuple[int, int]] = []
        for at in places:
            if spans and (at == spans[-1][1] or at < self._end(spans[-1][1]) + self._context):
                spans[-1] = spans[-1][0], at + 1
            else:
                spans.append((at, at + 1))
        return spans

    def _end(self, end: int) -> int:
        return end - (not self._added[end - 1])

    def hunks(self) -> Iterator[bytes]:
        added, lost, lines = self._added, self._lost, self._lines
        shown = [False] * (len(added) + 1)
        muted: set[int] = set()  # context, whose lost lines are not shown
        for start, end in self._spans([at for at, bits in enumerate(added) if bits or lost[at]]):
            kinds = {*added[start:end], *(bits for at in range(start, end) for _, bits in lost[at])} - {0}
            if len(kinds) > 1 or kinds == {sum(self._bits)}:
                first, last = max(start - self._context, 0), min(max(self._end(end) + self._context, end), len(added))
                muted.update(at for at in range(first, start) if not shown[at])
                shown[first:last] = [True] * (last - first)
        starts = [list(accumulate((self._count(at, bit) for at in range(len(added))), initial=1)) for bit in self._bits]
        fence, end = b"@" * (len(self._bits) + 1), 0
        while True in shown[end:]:
            start = shown.index(True, end)
            heading = next((line for line in reversed(lines[end:start]) if re.match(rb"[A-Za-z_$]", line)), b"")
            heading = heading[:40].rstrip()[:-1]
            end = shown.index(False, start)
            ranges = b"".join(b" -%d,%d" % (each[start], each[end] - each[start]) for each in starts)
            ranges += b" +%d,%d " % (start + 1, min(end, len(lines)) - start)
            yield fence + ranges + fence + (heading and b" " + heading) + b"\n"
            for at in range(start, end):
                yield from (self._marked(line, bits, b"-") for line, bits in lost[at] if at not in muted)
                if at < len(lines):
                    yield self._marked(lines[at], added[at], b"+")

    def _count(self, at: int, bit: int) -> int:
        """How many of one parent's lines belong to a place."""
        return sum(bool(bits & bit) for _, bits in self._lost[at]) + (
            at < len(self._lines) and not self._added[at] & bit
        )

    def _marked(self, line: bytes, bits: int, mark: bytes) -> bytes:
        return b"".join(mark if bits & bit else b" " for bit in self._bits) + line.removesuffix(b"\n") + b"\n"


def _joined(known: Lost, lines: list[bytes], bit: int, budget: Budget) -> Lost:
    """Add what one more parent lost, sharing the longest common subsequence."""
    budget.check_size(8 * len(known) * len(lines))
    table = [[0] * (len(lines) + 1)]
    for text, _ in known:
        budget.tick()
        above, row = table[-1], [0]
        for at, line in enumerate(lines):
            row.append(above[at] + 1 if line == text else max(row[-1], above[at + 1]))
        table.append(row)
    joined, old, new = [], len(known), len(lines)
    while old or new:
        if old and new and known[old - 1][0] == lines[new - 1]:
            old, new = old - 1, new - 1
            joined.append((lines[new], known[old][1] | bit))
        elif new and (not old or table[old][new - 1] >= table[old - 1][new]):
            joined.append((lines[new := new - 1], bit))
        else:
            joined.append(known[old := old - 1])
    return joined[::-1]
