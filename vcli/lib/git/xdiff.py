"""The differences between two lists of lines, placed where git places them. GNU diff, in linediff, differs."""

from __future__ import annotations

from collections import Counter
from itertools import compress, count
from operator import ne

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from vcli.lib.linediff import Change
    from vcli.limits import Budget

    Lines = Sequence[bytes]

LONG_RUN = 20  # equal lines in a row that make a good place to cut a costly search
PATIENCE = 256  # rounds before such a place is looked for
FAR = 1 << 60


def find_changes(
    old: Lines,
    new: Lines,
    budget: Budget,
    key: Callable[[bytes], bytes] | None = None,
    by_indent: bool = True,
    minimal: bool = False,
) -> list[Change]:
    """What turns `old` into `new`, where lines with the same `key` are equal."""
    left, right = (list(map(key, old)), list(map(key, new))) if key else (old, new)
    most = min(len(left), len(right))
    head = _common_length(left, right, most)
    tail = _common_length(reversed(left), reversed(right), most - head)
    # Each list of marks ends in a spare False, which also serves as the mark before the first line.
    deleted, inserted = (
        [False] * head + [True] * (len(side) - head - tail) + [False] * (tail + 1) for side in (left, right)
    )
    if head + tail < most:
        old_kept, new_kept = _landmarks(left, right, head, tail), _landmarks(right, left, head, tail)
        search = _Search([left[at] for at in old_kept], [right[at] for at in new_kept], budget)
        for x, y, length in search.matches(minimal):
            for at in old_kept[x : x + length]:
                deleted[at] = False
            for at in new_kept[y : y + length]:
                inserted[at] = False
    _slide(left, old if by_indent else None, deleted, inserted, budget)
    _slide(right, new if by_indent else None, inserted, deleted, budget)
    changes: list[Change] = []
    x = y = 0
    old_end, new_end = len(deleted), len(inserted)
    deleted += False, True
    inserted += False, True
    next_x = next_y = -1
    while True:
        next_x = next_x if next_x >= x else deleted.index(True, x)
        next_y = next_y if next_y >= y else inserted.index(True, y)
        skip = min(next_x - x, next_y - y)
        x, y = x + skip, y + skip
        if x >= old_end or y >= new_end:
            return changes
        changes.append((x, x := deleted.index(False, x), y, y := inserted.index(False, y)))


def without_common_end(old: bytes, new: bytes) -> tuple[bytes, bytes]:
    """Git cuts this off, in blocks, before a comparison that shows no context. It can move a change."""
    cut, most = 0, min(len(old), len(new))
    while cut + 1024 <= most and old[len(old) - cut - 1024 : len(old) - cut] == new[-cut - 1024 : len(new) - cut]:
        cut += 1024
    end = old.find(b"\n", len(old) - cut) + 1 if cut else 0
    return (old[:end], new[: end + len(new) - len(old)]) if end else (old, new)


def _common_length(old: Iterable[bytes], new: Iterable[bytes], most: int) -> int:
    return min(next(compress(count(), map(ne, old, new)), most), most)


def _rough_root(number: int) -> int:
    return 1 << (number.bit_length() + 1) // 2


def _landmarks(lines: Lines, other: Lines, head: int, tail: int) -> list[int]:
    """The lines worth matching: not those that the other side lacks, nor a common one that is amid such."""
    counts, often = Counter(other), min(_rough_root(len(lines)), 1024)
    alone, shared, common = b"a", b"s", b"c"
    kinds = b"".join(
        [
            alone if not (times := counts.get(line)) else shared if times < often else common
            for line in lines[head : len(lines) - tail]
        ]
    )

    def is_stray(at: int) -> bool:
        before = kinds[max(at - 100, 0) : at].rpartition(shared)[2]
        after = kinds[at + 1 : at + 101].partition(shared)[0]
        near = before + after
        return alone in before and alone in after and 3 * (near.count(common) + 2) < near.count(alone)

    return [head + at for at, kind in enumerate(kinds) if kind == shared[0] or (kind == common[0] and not is_stray(at))]


class _Search:
    """Myers's method from both corners of a box. `_forward` and `_backward` give the x reached on each diagonal."""

    def __init__(self, old: Lines, new: Lines, budget: Budget) -> None:
        self._old, self._new, self._budget = old, new, budget
        size = len(old) + len(new) + 3
        self._forward, self._backward = [0] * size, [0] * size  # a diagonal is x - y, and may be negative
        self._most_rounds = max(_rough_root(size), 256)

    def matches(self, minimal: bool) -> Iterable[tuple[int, int, int]]:
        """The stretches that stay, as (old start, new start, length)."""
        old, new = self._old, self._new
        boxes = [(0, len(old), 0, len(new), minimal)]
        while boxes:
            left, right, top, bottom, exact = boxes.pop()
            most = min(right - left, bottom - top)
            head = tail = 0
            while head < most and old[left + head] == new[top + head]:
                head += 1
            while head + tail < most and old[right - tail - 1] == new[bottom - tail - 1]:
                tail += 1
            yield left, top, head
            yield right - tail, bottom - tail, tail
            if head + tail < most:
                left, right, top, bottom = left + head, right - tail, top + head, bottom - tail
                x, y, exact_before, exact_after = self._cut((left, right, top, bottom), exact)
                boxes += (left, x, top, y, exact_before), (x, right, y, bottom, exact_after)

    def _cut(self, box: Change, exact: bool) -> tuple[int, int, bool, bool]:
        """Where to part the box, and for each part whether its answer must be the shortest."""
        left, right, top, bottom = box
        old, new, forward, backward = self._old, self._new, self._forward, self._backward
        first, last = left - top, right - bottom
        is_odd = (first - last) & 1
        forward[first], backward[last] = left, right
        down, up = range(first, first - 1, -2), range(last, last - 1, -2)
        rounds = 0
        while True:
            rounds += 1
            self._budget.tick()
            longest = 0
            down = _widened(down, box, forward, -1)
            for diagonal in down:
                x, other = forward[diagonal - 1] + 1, forward[diagonal + 1]
                if other > x:
                    x = other
                y, start = x - diagonal, x
                while x < right and y < bottom and old[x] == new[y]:
                    x, y = x + 1, y + 1
                if x - start > longest:
                    longest = x - start
                forward[diagonal] = x
                if is_odd and backward[diagonal] <= x and diagonal in up:
                    return x, y, True, True
            up = _widened(up, box, backward, FAR)
            for diagonal in up:
                x, other = backward[diagonal + 1] - 1, backward[diagonal - 1]
                if other < x:
                    x = other
                y, start = x - diagonal, x
                while x > left and y > top and old[x - 1] == new[y - 1]:
                    x, y = x - 1, y - 1
                if start - x > longest:
                    longest = start - x
                backward[diagonal] = x
                if not is_odd and x <= forward[diagonal] and diagonal in down:
                    return x, y, True, True
            if not exact:
                if longest > LONG_RUN and rounds > PATIENCE and (cut := self._at_long_run(box, down, up, 4 * rounds)):
                    return cut
                if rounds >= self._most_rounds:
                    return self._furthest(box, down, up)

    def _at_long_run(self, box: Change, down: range, up: range, best: int) -> tuple[int, int, bool, bool] | None:
        left, right, top, bottom = box
        old, new, cut = self._old, self._new, None
        for diagonal in down:
            x = self._forward[diagonal]
            y = x - diagonal
            gain = x - left + y - top - abs(diagonal - (left - top))
            if gain > best and left + LONG_RUN <= x < right and top + LONG_RUN <= y < bottom:
                if old[x - LONG_RUN : x] == new[y - LONG_RUN : y]:
                    best, cut = gain, (x, y, True, False)
        for diagonal in () if cut else up:
            x = self._backward[diagonal]
            y = x - diagonal
            gain = right - x + bottom - y - abs(diagonal - (right - bottom))
            if gain > best and left < x <= right - LONG_RUN and top < y <= bottom - LONG_RUN:
                if old[x : x + LONG_RUN] == new[y : y + LONG_RUN]:
                    best, cut = gain, (x, y, False, True)
        return cut

    def _furthest(self, box: Change, down: range, up: range) -> tuple[int, int, bool, bool]:
        left, right, top, bottom = box
        ahead = max(((x := min(self._forward[d], right, bottom + d), x - d) for d in down), key=sum)
        behind = min(((x := max(self._backward[d], left, top + d), x - d) for d in up), key=sum)
        if right + bottom - sum(behind) < sum(ahead) - left - top:
            return *ahead, True, False
        return *behind, False, True


def _widened(diagonals: range, box: Change, reached: list[int], edge: int) -> range:
    left, right, top, bottom = box
    high, low = diagonals[0], diagonals[-1]
    if low > left - bottom:
        low -= 2
        reached[low] = edge
    if high < right - top:
        high += 2
        reached[high] = edge
    return range(high - 1, low, -2)


def _slide(lines: Lines, texts: Lines | None, marks: list[bool], other_marks: list[bool], budget: Budget) -> None:
    """Move each run of changed lines to join others; then to face a change on the other side, or to read best."""
    if True not in marks:
        return
    # The numbers of unchanged lines after which the other side has a change.
    faced = {at - changed for changed, at in enumerate(compress(count(), other_marks))}
    end = unchanged = 0
    while True:
        try:
            start = marks.index(True, end)
        except ValueError:
            return
        unchanged += start - end
        end, length = marks.index(False, start), 0
        while length != end - start:
            budget.tick()
            length = end - start
            while start and lines[start - 1] == lines[end - 1]:
                start, end, unchanged = start - 1, end - 1, unchanged - 1
                marks[start], marks[end] = True, False
                while marks[start - 1]:
                    start -= 1
            earliest, facing = end, end if unchanged in faced else None
            while end < len(lines) and lines[start] == lines[end]:
                marks[start], marks[end] = False, True
                start, end, unchanged = start + 1, marks.index(False, end), unchanged + 1
                if unchanged in faced:
                    facing = end
        if facing is None:
            ends = range(max(earliest, end - length - 1, end - 100), end + 1)
            facing = _best_end(texts, ends, length) if texts and len(ends) > 1 else end
        while facing < end:
            start, end, unchanged = start - 1, end - 1, unchanged - 1
            marks[start], marks[end] = True, False


def _best_end(lines: Lines, ends: range, length: int) -> int:
    best, best_indent, best_penalty = -1, 0, 0
    for end in ends:
        indent, penalty = map(sum, zip(_awkwardness(lines, end), _awkwardness(lines, end - length), strict=True))
        if best < 0 or 60 * ((indent > best_indent) - (indent < best_indent)) + penalty <= best_penalty:
            best, best_indent, best_penalty = end, indent, penalty
    return best


def _indent(line: bytes) -> int:
    """-1 for a blank line."""
    space = line[: len(line) - len(line.lstrip(b" \t\r\n"))]
    width = len(space.translate(None, b"\r\n").expandtabs())
    return 200 if width >= 200 else -1 if space == line else width


def _blanks_and_indent(lines: Iterable[bytes]) -> tuple[int, int]:
    blanks = 0
    for line in lines:
        if (indent := _indent(line)) >= 0:
            return blanks, indent
        blanks += 1
    return blanks, 0 if blanks == 20 else -1


def _awkwardness(lines: Lines, at: int) -> tuple[int, int]:
    """For a change that starts or ends just before line `at`: the indent there, and a penalty by git's weights."""
    blanks_before, before = _blanks_and_indent(reversed(lines[max(at - 20, 0) : at]))
    blanks_after, after = _blanks_and_indent(lines[at + 1 : at + 21])
    indent = _indent(lines[at]) if at < len(lines) else -1
    blanks_after, indent = (blanks_after + 1, after) if indent < 0 else (0, indent)
    blanks = blanks_before + blanks_after
    penalty = (at == 0) + 21 * (at >= len(lines)) - 30 * blanks + 6 * blanks_after
    if 0 <= before < indent:
        penalty += 10 if blanks else -4
    elif 0 <= indent < before:
        penalty += 17 if blanks else 24 if after > indent else 23
    return indent, penalty
