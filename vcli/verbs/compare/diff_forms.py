"""The forms of diff's output that programs read back: plain, context, unified, ed and RCS."""

from __future__ import annotations

from vcli.lib.linediff import group_hunks, hunk_extent, marked_lines, unified_hunk
from vcli.verbs.compare.comparison import line_test

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from vcli.lib.linediff import Change, Marker
    from vcli.verbs.compare.comparison import Comparison

HEADING_BYTES = 40


def _marker(comparison: Comparison, gap: bytes) -> Marker:
    """How to put a mark before lines, with `gap` between, under -t, -T and --suppress-blank-empty."""
    options = comparison.options
    if not (options.expand_tabs or options.initial_tab or options.suppress_blank_empty):
        return lambda mark, lines: marked_lines(mark + gap, lines)

    def marked(mark: bytes, line: bytes) -> bytes:
        start = (mark if gap else mark.strip()) + b"\t" if options.initial_tab else mark + gap
        if options.suppress_blank_empty and line == b"\n":
            start = start.rstrip()
        comparison.call.tick()
        comparison.call.budget.check_size(line.count(b"\t") * options.tabsize)
        return marked_lines(start, [line.expandtabs(options.tabsize) if options.expand_tabs else line])

    return lambda mark, lines: b"".join([marked(mark, line) for line in lines])


def line_range(start: int, end: int) -> bytes:
    """The first and the last line, counted from 1. An empty range is the line before it."""
    return b"%d,%d" % (start + 1, end) if end > start + 1 else b"%d" % end


def _letter(change: Change) -> bytes:
    return b"a" if change[0] == change[1] else b"d" if change[2] == change[3] else b"c"


def normal(comparison: Comparison) -> Iterator[bytes]:
    marked = _marker(comparison, b" ")
    for change in comparison.real_changes():
        start, end, first, last = change
        letter = _letter(change)
        yield b"%b%b%b\n" % (line_range(start, end), letter, line_range(first, last))
        yield marked(b"<", comparison.old[start:end]) + b"---\n" * (letter == b"c")
        yield marked(b">", comparison.new[first:last])


def _hunks(comparison: Comparison) -> Iterator[tuple[list[Change], bytes]]:
    """Each hunk, and the last line above it that -p or -F takes for the start of a function."""
    options, old = comparison.options, comparison.old
    patterns = [*options.show_function_line, *["^[[:alpha:]$_]"] * options.show_c_function]
    is_heading: Callable[[bytes], bool] | None = line_test(comparison.call, patterns) if patterns else None
    searched, heading = 0, b""
    for hunk in group_hunks(comparison.changes, comparison.context, comparison.is_trivial):
        if is_heading:
            start = hunk_extent(hunk, comparison.context, len(old))[0]
            heading, searched = next(filter(is_heading, reversed(old[searched:start])), heading), start
        yield hunk, heading.lstrip()[:HEADING_BYTES].rstrip()


def unified(comparison: Comparison) -> Iterator[bytes]:
    marked = _marker(comparison, b"")
    for hunk, heading in _hunks(comparison):
        yield unified_hunk(comparison.old, comparison.new, hunk, comparison.context, heading, marked)


def context(comparison: Comparison) -> Iterator[bytes]:
    marked = _marker(comparison, b" ")
    for hunk, heading in _hunks(comparison):
        yield context_hunk(comparison.old, comparison.new, hunk, comparison.context, heading, marked)


def context_hunk(
    old: Sequence[bytes], new: Sequence[bytes], hunk: Sequence[Change], lines: int, heading: bytes, marked: Marker
) -> bytes:
    extent = hunk_extent(hunk, lines, len(old))
    parts = [b"***************%b\n" % (heading and b" " + heading)]
    for side, text, title, own_mark in (0, old, b"*** %b ****\n", b"-"), (2, new, b"--- %b ----\n", b"+"):
        at, stop = extent[side : side + 2]
        parts.append(title % line_range(at, stop))
        if any(change[side] < change[side + 1] for change in hunk):
            for change in hunk:
                start, end = change[side : side + 2]
                mark = b"!" if _letter(change) == b"c" else own_mark
                parts += marked(b" ", text[at:start]), marked(mark, text[start:end])
                at = end
            parts.append(marked(b" ", text[at:stop]))
    return b"".join(parts)


def ed(comparison: Comparison) -> Iterator[bytes]:
    for change in reversed(comparison.real_changes()):
        start, end, first, last = change
        yield line_range(start, end) + _letter(change) + b"\n"
        for at, line in enumerate(comparison.new[first:last], first + 1):
            if line == b".\n":  # alone, a dot would end the text
                yield b"..\n.\ns/.//\n" + b"a\n" * (at < last)
            else:
                yield line + b".\n" * (at == last)


def rcs(comparison: Comparison) -> Iterator[bytes]:
    for start, end, first, last in comparison.real_changes():
        if end > start:
            yield b"d%d %d\n" % (start + 1, end - start)
        if last > first:
            yield b"a%d %d\n" % (end, last - first) + b"".join(comparison.new[first:last])
