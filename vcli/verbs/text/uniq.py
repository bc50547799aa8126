"""uniq."""

from __future__ import annotations

from bisect import bisect_right
from itertools import chain, compress, count, groupby, repeat
from operator import itemgetter, ne, sub

from vcli.core.operands import operands
from vcli.core.options import Option, UsageError
from vcli.core.verb import verb
from vcli.lib.text import join_lines, split_lines
from vcli.verbs.text.common import ZERO_TERMINATED, one_of, whole_number, write_pieces

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from vcli.core.call import Call
    from vcli.core.options import Options
    from vcli.core.streams import Channel

    Keys = Callable[[list[bytes]], list[bytes]]

_LARGE = 1 << 14  # bytes
_LONG_RUN = 64  # from this many lines on, measuring a run is quicker than splitting it


@verb(
    "uniq",
    "Merge neighbouring lines that are equal",
    Option("-c", "--count", help="put the number of repeats before each line"),
    Option("-d", "--repeated", help="only lines that repeat"),
    Option("-u", "--unique", help="only lines that do not repeat"),
    Option("-D", dest="all_repeated", const="none", help="every copy of the lines that repeat"),
    Option(
        "--all-repeated",
        value="HOW",
        optional=True,
        const="none",
        convert=one_of("none", "prepend", "separate"),
        help="as -D, with empty lines: none, prepend or separate",
    ),
    Option(
        "--group",
        value="HOW",
        optional=True,
        const="separate",
        convert=one_of("separate", "prepend", "append", "both"),
        help="every line, with empty lines: separate, prepend, append or both",
    ),
    Option("-i", "--ignore-case", help="ignore case"),
    Option("-f", "--skip-fields", "-NUM", value="N", default="0", help="do not compare the first N fields"),
    Option("-s", "--skip-chars", value="N", default="0", help="do not compare the first N bytes"),
    Option("-w", "--check-chars", value="N", help="compare N bytes at most"),
    ZERO_TERMINATED,
    usage="[INPUT [OUTPUT]]",
)
def uniq(call: Call) -> None:
    options = call.options
    if options.group and (options.count or options.repeated or options.unique or options.all_repeated):
        raise UsageError("--group is mutually exclusive with -c/-d/-D/-u")
    if options.all_repeated and options.count:
        raise UsageError("printing all duplicated lines and repeat counts is meaningless")
    input_name, output_name, *_ = *operands(call, 0, 2), "-", "-"
    keys_of = _key_maker(options)
    source = call.input(input_name)
    output = call.stdout if output_name == "-" else call.open(output_name, "w")
    if options.group or options.all_repeated:
        write_pieces(output, _whole_groups(source, keys_of, options))
        return
    for lines, counts in _runs(source, keys_of, options.end):
        if options.repeated or options.unique:
            wanted = [not options.unique if size > 1 else not options.repeated for size in counts]
            lines, counts = list(compress(lines, wanted)), list(compress(counts, wanted))
        output.write(_counted(counts, lines, options.end) if options.count else join_lines(lines, options.end))


def _counted(counts: list[int], lines: list[bytes], end: bytes) -> bytes:
    templates = {count: b"%7d %%s%s" % (count, end) for count in set(counts)}
    return b"".join(map(templates.__getitem__, counts)) % tuple(lines)


def _key_maker(options: Options) -> Keys:
    if options.skip_fields == options.skip_chars == "0" and options.check_chars is None and not options.ignore_case:
        return lambda lines: lines
    fields = min(whole_number(options.skip_fields, "number of fields to skip"), 1 << 30)
    start = whole_number(options.skip_chars, "number of bytes to skip")
    width = options.check_chars
    stop = None if width is None else start + whole_number(width, "number of bytes to compare")

    def keys_of(lines: list[bytes]) -> list[bytes]:
        if fields:
            import re

            skipped = re.compile(rb"(?:[ \t\n]*+[^ \t\n]*+){0,%d}" % fields)
            lines = list(map(skipped.sub, repeat(b""), lines, repeat(1)))
        if start or stop is not None:
            lines = list(map(itemgetter(slice(start, stop)), lines))
        return list(map(bytes.upper, lines)) if options.ignore_case else lines

    return keys_of


def _runs(source: Channel, keys_of: Keys, end: bytes) -> Iterator[tuple[list[bytes], list[int]]]:
    """A block at a time, the first line of each run of equal lines and the run's length."""
    unfinished: list[bytes] = []
    repeats = 0
    for block in source.blocks(end):
        firsts, sizes, block = _long_runs(block, end)
        lines = unfinished + firsts + split_lines(block, end)
        keys = keys_of(lines)
        starts = [0, *compress(count(1), map(ne, keys, keys[1:]))]
        counts = list(map(sub, [*starts[1:], len(lines)], starts))
        counts[0] += repeats
        for at, size in enumerate(sizes, len(unfinished)):
            counts[bisect_right(starts, at) - 1] += size - 1
        unfinished, repeats = [lines[starts.pop()]], counts.pop() - 1
        yield list(map(lines.__getitem__, starts)), counts
    if unfinished:
        yield unfinished, [repeats + 1]


def _long_runs(block: bytes, end: bytes) -> tuple[list[bytes], list[int], bytes]:
    """While the block goes on in long runs of one line: those lines, the runs' lengths, and the rest of the block."""
    lines: list[bytes] = []
    sizes: list[int] = []
    start = total = 0
    while total >= _LONG_RUN * (len(lines) - 4) and len(block) > _LARGE and (stop := block.find(end, start) + 1):
        line, size, step = block[start:stop], 1, 1
        while step:  # double the stride while it fits, then halve it
            if block.startswith(line * step, start + size * len(line)):
                size, step = size + step, step * 2 if step == size else step // 2
            else:
                step //= 2
        lines.append(line[:-1])
        sizes.append(size)
        start, total = start + size * len(line), total + size
    return lines, sizes, block[start:]


def _whole_groups(source: Channel, keys_of: Keys, options: Options) -> Iterator[bytes]:
    end, style = options.end, options.group or options.all_repeated
    blocks = map(split_lines, source.blocks(end), repeat(end))
    keyed = chain.from_iterable(zip(keys_of(lines), lines, strict=True) for lines in blocks)
    started = False
    for _, group in groupby(keyed, itemgetter(0)):
        lines = map(itemgetter(1), group)
        held, second = next(lines), next(lines, None)
        if second is None and options.all_repeated:
            continue
        if style in ("prepend", "both") or (started and style != "none"):
            yield end
        started = True
        for line in chain([] if second is None else [second], lines):
            yield held + end
            held = line
        if not options.unique:
            yield held + end
    if started and style in ("append", "both"):
        yield end
