"""The differences between two lists of lines, placed where GNU diff places them, and their unified form."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from itertools import compress, count, groupby
from operator import ne

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

    from vcli.limits import Budget

    # old[old_start:old_end] becomes new[new_start:new_end]. A hunk's extent has the same form.
    Change = tuple[int, int, int, int]
    Marker = Callable[[bytes, Sequence[bytes]], bytes]  # as marked_lines

NO_NEWLINE = b"\n\\ No newline at end of file\n"
EFFORT = 10_000_000  # about the most steps spent on a shortest answer; past it, a longer one will do
SPARSE_PATIENCE = 400  # rounds of the search that places changes as GNU does, where a quicker one is as short
SHARED, ALONE, COMMON = 0, 1, 2  # a line is in the other file a few times, never, or too often to be a landmark


def lines_of(data: bytes) -> list[bytes]:
    """The lines with their newlines. Only the last can lack one."""
    if b"\r" not in data:
        return data.splitlines(keepends=True)
    *whole, last = data.split(b"\n")
    return [line + b"\n" for line in whole] + ([last] if last else [])


def find_changes(
    old: Sequence[bytes],
    new: Sequence[bytes],
    budget: Budget,
    horizon: int = 3,
    minimal: bool = False,
    key: Callable[[bytes], bytes] | None = None,
) -> list[Change]:
    """What turns `old` into `new`, where lines with the same `key` are equal.

    A change may slide `horizon` lines into the ends that both have in common.
    """
    head = _common_length(old, new, min(len(old), len(new)))
    start = max(head - horizon, 0)
    tail = max(_common_length(reversed(old), reversed(new), min(len(old), len(new)) - start) - horizon, 0)
    old, new = old[start : len(old) - tail], new[start : len(new) - tail]
    if key:
        old, new = list(map(key, old)), list(map(key, new))
    old_kept = list(range(len(old))) if minimal else _landmarks(old, Counter(new))
    new_kept = list(range(len(new))) if minimal else _landmarks(new, Counter(old))
    # Each list of marks ends in a spare False, which also serves as the mark before the first line.
    deleted, inserted = [True] * len(old) + [False], [True] * len(new) + [False]
    for x, y, length in _matches([old[at] for at in old_kept], [new[at] for at in new_kept], budget, minimal):
        for at in old_kept[x : x + length]:
            deleted[at] = False
        for at in new_kept[y : y + length]:
            inserted[at] = False
    _slide(old, deleted, inserted, budget)
    _slide(new, inserted, deleted, budget)
    return list(_marked_changes(deleted, inserted, start))


def group_hunks(
    changes: Sequence[Change], context: int, trivial: Callable[[Change], bool] = lambda change: False
) -> list[list[Change]]:
    """Gather the changes whose context would touch. A `trivial` one is shown only close to one that is not."""
    hunks: list[list[Change]] = []
    for change in changes:
        if hunks and change[0] - hunks[-1][-1][1] < (context if trivial(change) else 2 * context + 1):
            hunks[-1].append(change)
        else:
            hunks.append([change])
    return [hunk for hunk in hunks if not all(map(trivial, hunk))]


def hunk_extent(hunk: Sequence[Change], context: int, old_length: int) -> Change:
    """The lines that a hunk shows, with its context."""
    before, after = min(context, hunk[0][0], hunk[0][2]), min(context, old_length - hunk[-1][1])
    return hunk[0][0] - before, hunk[-1][1] + after, hunk[0][2] - before, hunk[-1][3] + after


def marked_lines(mark: bytes, lines: Sequence[bytes]) -> bytes:
    """Each line after `mark`, and a note if the last has no newline."""
    if not lines:
        return b""
    return mark + mark.join(lines) + (b"" if lines[-1].endswith(b"\n") else NO_NEWLINE)


def unified_hunk(
    old: Sequence[bytes],
    new: Sequence[bytes],
    hunk: Sequence[Change],
    context: int,
    heading: bytes = b"",
    marked: Marker = marked_lines,
) -> bytes:
    at, old_end, new_start, new_end = hunk_extent(hunk, context, len(old))
    ranges = unified_range(at, old_end), unified_range(new_start, new_end)
    parts = [b"@@ -%b +%b @@%b\n" % (*ranges, heading and b" " + heading)]
    for start, end, first, last in hunk:
        parts += marked(b" ", old[at:start]), marked(b"-", old[start:end])
        parts.append(marked(b"+", new[first:last]))
        at = end
    return b"".join(parts) + marked(b" ", old[at:old_end])


def unified_range(start: int, end: int) -> bytes:
    return b"%d" % end if end == start + 1 else b"%d,%d" % (start + (end > start), end - start)


def unified_diff(old_data: bytes, new_data: bytes, budget: Budget, context: int = 3) -> bytes:
    """The hunks of `diff -u`, without the two lines that name the files."""
    old, new = lines_of(old_data), lines_of(new_data)
    hunks = group_hunks(find_changes(old, new, budget, context), context)
    return b"".join(unified_hunk(old, new, hunk, context) for hunk in hunks)


def _common_length(old: Iterable[bytes], new: Iterable[bytes], most: int) -> int:
    return min(next(compress(count(), map(ne, old, new)), most), most)


def _rough_root(number: int) -> int:
    """The greatest power of two that is not above the square root."""
    return 1 << max(number.bit_length() - 1, 0) // 2


def _landmarks(lines: Sequence[bytes], other: Counter[bytes]) -> list[int]:
    """The lines worth matching: not those that the other file lacks, nor a stray common one among such."""
    often = 5 * _rough_root(len(lines) // 64)
    kinds = [ALONE if line not in other else COMMON if other[line] > often else SHARED for line in lines]
    if COMMON in kinds:
        kinds = [kind for doubtful, run in groupby(kinds, bool) for kind in (_settle(list(run)) if doubtful else run)]
    return [at for at, kind in enumerate(kinds) if kind == SHARED]


def _settle(run: list[int]) -> list[int]:
    """In a run of ALONE and COMMON lines, make SHARED the common ones that are many, adjacent or near an end."""
    if ALONE not in run:
        return [SHARED] * len(run)
    first, last = run.index(ALONE), len(run) - run[::-1].index(ALONE)
    core = run[first:last]
    longest = 0 if 4 * core.count(COMMON) > len(core) else _rough_root(len(core) // 4)
    stretches = [list(stretch) for _, stretch in groupby(core)]
    core = [SHARED if kind == COMMON and len(stretch) > longest else kind for stretch in stretches for kind in stretch]
    for _ in ("from the start", "from the end"):
        streak = 0
        for at, kind in enumerate(core):
            streak = streak + 1 if kind == ALONE else 0
            if streak == 3 or (streak and at >= 8):
                break
            if kind == COMMON:
                core[at] = SHARED
        core.reverse()
    return [SHARED] * first + core + [SHARED] * (len(run) - last)


def _matches(old: list[bytes], new: list[bytes], budget: Budget, minimal: bool) -> Iterator[tuple[int, int, int]]:
    """The stretches that stay, as (old start, new start, length): Myers's method, in linear space."""
    size = len(old) + len(new) + 1
    patience = size if minimal else max(EFFORT // size, 32)
    is_sparse = sum(map(Counter(new).__getitem__, old)) <= 4 * size  # in pairs of equal lines
    if is_sparse:
        patience = min(patience, SPARSE_PATIENCE)
    boxes = [(0, len(old), 0, len(new))]
    while boxes:
        left, right, top, bottom = boxes.pop()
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
            x, y, met = _midpoint(old, new, (left, right, top, bottom), patience, budget)
            if met or not is_sparse:
                boxes += (left, x, top, y), (x, right, y, bottom)
            else:
                yield from ((left + x, top + y, 1) for x, y in _longest_chain(old[left:right], new[top:bottom], budget))


def _longest_chain(old: list[bytes], new: list[bytes], budget: Budget) -> Iterator[tuple[int, int]]:
    """The most pairs of equal lines that are in order on both sides: Hunt and Szymanski's method."""
    places: dict[bytes, list[int]] = {}
    for y in reversed(range(len(new))):
        places.setdefault(new[y], []).append(y)
    ends: list[int] = []  # the least y at which a chain of each length can end
    chains = [-1]  # for each length, the last link of that chain
    links: list[tuple[int, int, int]] = []  # x, y and the link before
    for x, line in enumerate(old):
        budget.tick()
        for y in places.get(line, ()):
            length = bisect_left(ends, y)
            ends[length : length + 1], chains[length + 1 : length + 2] = [y], [len(links)]
            links.append((x, y, chains[length]))
    link = chains[-1]
    while link >= 0:
        x, y, link = links[link]
        yield x, y


def _midpoint(old: list[bytes], new: list[bytes], box: Change, patience: int, budget: Budget) -> tuple[int, int, bool]:
    """Search from both corners, and say where the searches met, or else how far one came.

    Each maps a diagonal, x - y, to the x that it reached.
    """
    left, right, top, bottom = box
    lowest, highest = left - bottom, right - top
    forward, backward = {left - top: left}, {right - bottom: right}
    for _ in range(patience):
        budget.tick()
        reached, forward = forward, {}
        for diagonal in _next_diagonals(reached, lowest, highest):
            x = max(reached.get(diagonal - 1, -2) + 1, reached.get(diagonal + 1, -1))
            while x < right and x - diagonal < bottom and old[x] == new[x - diagonal]:
                x += 1
            if diagonal in backward and backward[diagonal] <= x:
                return x, x - diagonal, True
            forward[diagonal] = x
        reached, backward = backward, {}
        for diagonal in _next_diagonals(reached, lowest, highest):
            x = min(reached.get(diagonal - 1, right + 1), reached.get(diagonal + 1, right + 2) - 1)
            while x > left and x - diagonal > top and old[x - 1] == new[x - diagonal - 1]:
                x -= 1
            if diagonal in forward and x <= forward[diagonal]:
                return x, x - diagonal, True
            backward[diagonal] = x
    ends = [(min(x, right, bottom + diagonal), diagonal) for diagonal, x in forward.items()]
    return max(((x, x - diagonal, False) for x, diagonal in ends), key=sum)


def _next_diagonals(reached: dict[int, int], lowest: int, highest: int) -> range:
    high, low = next(iter(reached)), next(reversed(reached))
    return range(high + 1 if high < highest else high - 1, low - 2 if low > lowest else low, -2)


def _slide(lines: Sequence[bytes], marks: list[bool], other_marks: list[bool], budget: Budget) -> None:
    """Move each run of changed lines to join its neighbours; then to face a change in the other file, or else down."""
    # faces[n]: whether the other file has a change after its first n unchanged lines.
    faces = [other_marks[at - 1] for at, marked in enumerate(other_marks) if not marked]
    end = unchanged = 0
    while end < len(lines):
        if not marks[end]:
            end, unchanged = end + 1, unchanged + 1
            continue
        start, end, length = end, marks.index(False, end), 0
        while length != end - start:
            budget.tick()
            length = end - start
            while start and lines[start - 1] == lines[end - 1]:
                start, end, unchanged = start - 1, end - 1, unchanged - 1
                marks[start], marks[end] = True, False
                while marks[start - 1]:
                    start -= 1
            facing = end if faces[unchanged] else len(lines)
            while end < len(lines) and lines[start] == lines[end]:
                marks[start], marks[end] = False, True
                start, end, unchanged = start + 1, marks.index(False, end), unchanged + 1
                if faces[unchanged]:
                    facing = end
        while facing < end:
            start, end, unchanged = start - 1, end - 1, unchanged - 1
            marks[start], marks[end] = True, False


def _marked_changes(deleted: list[bool], inserted: list[bool], offset: int) -> Iterator[Change]:
    x = y = 0
    while x < len(deleted):
        if deleted[x] or inserted[y]:
            x_end, y_end = deleted.index(False, x), inserted.index(False, y)
            yield x + offset, x_end + offset, y + offset, y_end + offset
            x, y = x_end, y_end
        x, y = x + 1, y + 1
