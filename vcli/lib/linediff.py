"""The differences between two lists of lines, placed where GNU diff places them, and their unified form."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from functools import cache
from io import BytesIO
from itertools import compress, count, groupby, takewhile
from operator import ne

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from vcli.limits import Budget

    # old[old_start:old_end] becomes new[new_start:new_end]. A hunk's extent has the same form.
    Change = tuple[int, int, int, int]
    Marker = Callable[[bytes, Sequence[bytes]], bytes]  # as marked_lines

NO_NEWLINE = b"\n\\ No newline at end of file\n"
EFFORT = 10_000_000  # about the most steps spent on a shortest answer; past it, a longer one will do
SPARSE_PATIENCE = 400  # rounds of the search that places changes as GNU does, where a quicker one is as short
SHARED, ALONE, COMMON = 0, 1, 2  # a line is in the other file a few times, never, or too often to be a landmark
LINE_BYTES = 64  # what a line counts against the value limit
_NEAR = 8  # equal lines that are passed one by one, before the rest of their run is measured
_BATCH = 1 << 16  # lines between two looks at the clock
_MOST_CHAINED = 1 << 20  # lines, above which the quicker search would take too much memory
_IS_ZERO = b"\1" + bytes(255)  # a table for `translate`


def lines_of(data: bytes, budget: Budget | None = None) -> list[bytes]:
    """The lines with their newlines. Only the last can lack one. With a `budget`, too many are refused."""
    if budget and len(data) * LINE_BYTES > budget.limits.value_bytes:
        budget.check_size(data.count(b"\n") * LINE_BYTES)
        budget.tick()
    return BytesIO(data).readlines()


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
    head = _run_length(old, new, 0, 0, min(len(old), len(new)), budget)
    start = max(head - horizon, 0)
    most = min(len(old), len(new)) - start
    tail = max(_run_length(old, new, len(old), len(new), most, budget, backwards=True) - horizon, 0)
    old, new = old[start : len(old) - tail], new[start : len(new) - tail]
    if key:
        old, new = ([line for batch in _batches(lines, budget) for line in map(key, batch)] for lines in (old, new))
    old_kept = b"\1" * len(old) if minimal else _landmarks(old, _counts(new, budget), budget)
    new_kept = b"\1" * len(new) if minimal else _landmarks(new, _counts(old, budget), budget)
    left, right = list(compress(old, old_kept)), list(compress(new, new_kept))
    deleted, inserted = bytearray(b"\1" * len(left)), bytearray(b"\1" * len(right))
    for x, y, length in _matches(left, right, budget, minimal):
        deleted[x : x + length] = inserted[y : y + length] = bytes(length)
    deleted, inserted = _spread(deleted, old_kept, budget), _spread(inserted, new_kept, budget)
    _slide(old, deleted, inserted, budget)
    _slide(new, inserted, deleted, budget)
    return list(_marked_changes(deleted, inserted, start, budget))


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


def _batches(lines: Sequence[bytes], budget: Budget) -> Iterator[Sequence[bytes]]:
    for start in range(0, len(lines), _BATCH):
        budget.tick()
        yield lines[start : start + _BATCH]


def _counts(lines: Sequence[bytes], budget: Budget) -> Counter[bytes]:
    counts: Counter[bytes] = Counter()
    for batch in _batches(lines, budget):
        counts.update(batch)
    return counts


def _run_length(
    old: Sequence[bytes], new: Sequence[bytes], x: int, y: int, most: int, budget: Budget, backwards: bool = False
) -> int:
    """How many lines, up to `most`, are the same from `old[x]` and `new[y]` on, or before them."""
    done, step = 0, 8
    while step := min(step, most - done):
        shift = -done - step if backwards else done
        left, right = old[x + shift : x + shift + step], new[y + shift : y + shift + step]
        if left != right:
            differs = map(ne, reversed(left), reversed(right)) if backwards else map(ne, left, right)
            return done + next(compress(count(), differs), step)
        budget.tick()
        done, step = done + step, min(2 * step, 1024)
    return done


def _spread(marks: bytearray, kept: bytes, budget: Budget) -> bytearray:
    """The marks of all lines, given those of the lines that were kept. The others have changed.

    It ends in a spare 0, which also serves as the mark before the first line.
    """
    spread, end, used = bytearray(b"\1" * len(kept) + b"\0"), 0, 0
    while (start := kept.find(1, end)) >= 0:
        budget.tick()
        end = found if (found := kept.find(0, start)) >= 0 else len(kept)
        spread[start:end] = marks[used : (used := used + end - start)]
    return spread


def _rough_root(number: int) -> int:
    """The greatest power of two that is not above the square root."""
    return 1 << max(number.bit_length() - 1, 0) // 2


def _landmarks(lines: Sequence[bytes], other: Counter[bytes], budget: Budget) -> bytes:
    """1 for each line worth matching: not those that the other file lacks, nor a stray common one among such."""
    shared = b"".join([bytes(map(other.__contains__, batch)) for batch in _batches(lines, budget)])
    often = 5 * _rough_root(len(lines) // 64)
    if max(other.values(), default=0) <= often:
        return shared
    kept, end = bytearray(shared), 0

    def kind_at(at: int) -> int:
        if not at & 0xFFF:
            budget.tick()
        return ALONE if not shared[at] else COMMON if other[lines[at]] > often else SHARED

    while (start := shared.find(0, end)) >= 0:
        run = list(takewhile(bool, map(kind_at, range(start, len(lines)))))
        end = start + len(run)
        if COMMON in run:
            kept[start:end] = bytes(_settle(run, budget)).translate(_IS_ZERO)
    return bytes(kept)


def _settle(run: list[int], budget: Budget) -> list[int]:
    """In a run from an ALONE line on, make SHARED the common ones that are many, adjacent or near an end."""
    last = len(run) - run[::-1].index(ALONE)
    longest = 0 if 4 * run[:last].count(COMMON) > last else _rough_root(last // 4)
    core: list[int] = []
    for kind, stretch in groupby(run[:last]):
        budget.tick()
        length = len(list(stretch))
        core += [SHARED if kind == COMMON and length > longest else kind] * length
    for _ in ("from the start", "from the end"):
        streak = 0
        for at, kind in enumerate(core):
            streak = streak + 1 if kind == ALONE else 0
            if streak == 3 or (streak and at >= 8):
                break
            if kind == COMMON:
                core[at] = SHARED
        core.reverse()
    return core + [SHARED] * (len(run) - last)


def _matches(old: list[bytes], new: list[bytes], budget: Budget, minimal: bool) -> Iterator[tuple[int, int, int]]:
    """The stretches that stay, as (old start, new start, length): Myers's method, in linear space."""
    size = len(old) + len(new) + 1
    patience = size if minimal else max(EFFORT // size, 32)

    @cache
    def is_sparse() -> bool:
        """In pairs of equal lines."""
        return size <= _MOST_CHAINED and sum(map(_counts(new, budget).__getitem__, old)) <= 4 * size

    boxes = [(0, len(old), 0, len(new))]
    while boxes:
        left, right, top, bottom = boxes.pop()
        most = min(right - left, bottom - top)
        head = _run_length(old, new, left, top, most, budget)
        tail = _run_length(old, new, right, bottom, most - head, budget, backwards=True)
        yield left, top, head
        yield right - tail, bottom - tail, tail
        if head + tail < most:
            left, right, top, bottom = left + head, right - tail, top + head, bottom - tail
            rounds = takewhile(lambda at: at != SPARSE_PATIENCE or not is_sparse(), range(patience))
            x, y, met = _midpoint(old, new, (left, right, top, bottom), rounds, budget)
            if met or not is_sparse():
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


def _midpoint(
    old: list[bytes], new: list[bytes], box: Change, rounds: Iterator[int], budget: Budget
) -> tuple[int, int, bool]:
    """Search from both corners, and say where the searches met, or else how far one came.

    Each maps a diagonal, x - y, to the x that it reached.
    """
    left, right, top, bottom = box
    lowest, highest = left - bottom, right - top
    forward, backward = {left - top: left}, {right - bottom: right}
    for _ in rounds:
        budget.tick()
        reached, forward = forward, {}
        for diagonal in _next_diagonals(reached, lowest, highest):
            x = max(reached.get(diagonal - 1, -2) + 1, reached.get(diagonal + 1, -1))
            far = x + _NEAR
            while x < right and x - diagonal < bottom and old[x] == new[x - diagonal]:
                x += 1 if x < far else _run_length(old, new, x, x - diagonal, min(right, bottom + diagonal) - x, budget)
            if diagonal in backward and backward[diagonal] <= x:
                return x, x - diagonal, True
            forward[diagonal] = x
        reached, backward = backward, {}
        for diagonal in _next_diagonals(reached, lowest, highest):
            x = min(reached.get(diagonal - 1, right + 1), reached.get(diagonal + 1, right + 2) - 1)
            far = x - _NEAR
            while x > left and x - diagonal > top and old[x - 1] == new[x - diagonal - 1]:
                most = x - max(left, top + diagonal)
                x -= 1 if x > far else _run_length(old, new, x, x - diagonal, most, budget, backwards=True)
            if diagonal in forward and x <= forward[diagonal]:
                return x, x - diagonal, True
            backward[diagonal] = x
    ends = [(min(x, right, bottom + diagonal), diagonal) for diagonal, x in forward.items()]
    return max(((x, x - diagonal, False) for x, diagonal in ends), key=sum)


def _next_diagonals(reached: dict[int, int], lowest: int, highest: int) -> range:
    high, low = next(iter(reached)), next(reversed(reached))
    return range(high + 1 if high < highest else high - 1, low - 2 if low > lowest else low, -2)


def _slide(lines: Sequence[bytes], marks: bytearray, other_marks: bytearray, budget: Budget) -> None:
    """Move each run of changed lines to join its neighbours; then to face a change in the other file, or else down."""
    # faces[n]: whether the other file has a change after its first n unchanged lines.
    faces = bytes(compress(b"\0" + other_marks, other_marks.translate(_IS_ZERO)))
    end = unchanged = 0
    while (start := marks.find(1, end)) >= 0:
        unchanged, end, length = unchanged + start - end, marks.index(0, start), 0
        while length != end - start:
            budget.tick()
            length = end - start
            while start and lines[start - 1] == lines[end - 1]:
                start, end, unchanged = start - 1, end - 1, unchanged - 1
                marks[start], marks[end] = 1, 0
                start = marks.rfind(0, 0, start) + 1
                budget.tick()
            facing = end if faces[unchanged] else len(lines)
            while end < len(lines) and lines[start] == lines[end]:
                marks[start], marks[end] = 0, 1
                start, end, unchanged = start + 1, marks.index(0, end), unchanged + 1
                budget.tick()
                if faces[unchanged]:
                    facing = end
        while facing < end:
            start, end, unchanged = start - 1, end - 1, unchanged - 1
            marks[start], marks[end] = 1, 0


def _marked_changes(deleted: bytearray, inserted: bytearray, offset: int, budget: Budget) -> Iterator[Change]:
    x = y = 0
    next_x = next_y = -1  # the next changed line of each, or else its spare end
    while True:
        budget.tick()
        next_x = next_x if next_x >= x else deleted.find(1, x) % len(deleted)
        next_y = next_y if next_y >= y else inserted.find(1, y) % len(inserted)
        unchanged = min(next_x - x, next_y - y)
        start, first = x + unchanged, y + unchanged
        x, y = deleted.index(0, start), inserted.index(0, first)
        if (x, y) == (start, first):
            return
        yield start + offset, x + offset, first + offset, y + offset
