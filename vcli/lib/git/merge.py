"""Merges two versions of a text that have a common base."""

from __future__ import annotations

from vcli.lib.git.xdiff import find_changes
from vcli.lib.linediff import lines_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.limits import Budget

    Lines = list[bytes]


def merge_texts(
    base: bytes, ours: bytes, theirs: bytes, labels: tuple[bytes, bytes], budget: Budget
) -> tuple[bytes, bool]:
    """The result, and whether it has conflicts between markers."""
    parts: list[tuple[Lines, Lines | None]] = []  # lines, or the two sides of a conflict
    gap: Lines | None = None  # the unchanged lines since the last conflict, while no change came between
    for left, right, is_change in _stretches(lines_of(base), lines_of(ours), lines_of(theirs), budget):
        if right is None:
            parts.append((left, None))
            gap = None if is_change or gap is None else gap + left
        elif gap is not None and len(gap) <= 3:
            while (last := parts.pop())[1] is None:
                pass
            parts.append((last[0] + gap + left, (last[1] or []) + gap + right))
            gap = []
        else:
            parts.append((left, right))
            gap = []
    end = b"\r\n" if all(text.partition(b"\n")[0].endswith(b"\r") for text in (base, ours, theirs)) else b"\n"
    merged = []
    for left, right in parts:
        if right is None:
            merged += left
        else:
            first, second = (b"".join(side) + end * (bool(side) and side[-1][-1:] != b"\n") for side in (left, right))
            merged += b"<<<<<<< ", labels[0], end, first, b"=======", end, second, b">>>>>>> ", labels[1], end
    return b"".join(merged), any(right is not None for _, right in parts)


def _stretches(base: Lines, ours: Lines, theirs: Lines, budget: Budget) -> Iterator[tuple[Lines, Lines | None, bool]]:
    """Lines, with the other side's if they conflict, and whether they are one side's change."""
    sides = ours, theirs
    changes = sorted(
        (start, end, side, last - end)
        for side, lines in enumerate(sides)
        for start, end, _, last in find_changes(base, lines, budget, by_indent=False)
    )[::-1]
    at, shifts = 0, [0, 0]
    while changes:
        start, end = changes[-1][:2]
        yield base[at:start], None, False
        before, involved = list(shifts), set()
        while changes and changes[-1][0] <= end:
            _, stop, side, shift = changes.pop()
            end, shifts[side] = max(end, stop), shift
            involved.add(side)
        left, right = (lines[start + before[side] : end + shifts[side]] for side, lines in enumerate(sides))
        at = end
        if len(involved) == 1:
            yield left if 0 in involved else right, None, True
            continue
        done = 0
        for first, last, other_first, other_last in find_changes(left, right, budget, by_indent=False):
            yield left[done:first], None, False
            yield left[first:last], right[other_first:other_last], True
            done = last
        yield left[done:], None, False
    yield base[at:], None, False
