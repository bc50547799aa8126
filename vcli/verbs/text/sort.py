"""sort."""

from __future__ import annotations

from collections import Counter, defaultdict
from itertools import chain, compress, islice, pairwise
from operator import gt, lt, ne

from vcli.core.options import Option
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.lib.text import decode, encode, split_lines
from vcli.verbs.text.common import ZERO_TERMINATED, all_lines, line_batches, one_of, write_lines, write_pieces

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from typing import Any

    from vcli.core.call import Call
    from vcli.core.streams import Channel
    from vcli.verbs.text.sort_keys import Key

BATCH = 4096  # lines whose keys are made between two looks at the clock
FEW_PILES = 64  # a first key with no more values than this divides the work
RUN = 1 << 17  # items sorted between two looks at the clock
_NAMED_ORDERS = {
    "general-numeric": "g",
    "human-numeric": "h",
    "month": "M",
    "numeric": "n",
    "random": "R",
    "version": "V",
}


def _ordering(letter: str, name: str, help: str) -> Option:
    return Option(f"-{letter}", name, dest="letters", const=letter, repeat=True, help=help)


@verb(
    "sort",
    "Sort lines",
    Option("-k", "--key", value="F[.C][OPTS][,F[.C][OPTS]]", repeat=True, help="sort by these fields"),
    Option("-t", "--field-separator", value="BYTE", help="what separates fields (where blanks begin)"),
    _ordering("n", "--numeric-sort", "compare as numbers"),
    _ordering("g", "--general-numeric-sort", "compare as numbers that may have exponents"),
    _ordering("h", "--human-numeric-sort", "compare as sizes, such as 2K and 1G"),
    _ordering("M", "--month-sort", "compare as names of months"),
    _ordering("V", "--version-sort", "compare as version numbers"),
    _ordering("R", "--random-sort", "shuffle, keeping equal keys together"),
    _ordering("r", "--reverse", "reverse the order"),
    _ordering("f", "--ignore-case", "ignore case"),
    _ordering("b", "--ignore-leading-blanks", "ignore blanks before a key"),
    _ordering("d", "--dictionary-order", "compare only letters, digits and blanks"),
    _ordering("i", "--ignore-nonprinting", "compare only printable bytes"),
    Option(
        "--sort",
        value="ORDER",
        dest="letters",
        repeat=True,
        convert=lambda name: _NAMED_ORDERS[one_of(*_NAMED_ORDERS)(name)],
        help=", ".join(_NAMED_ORDERS),
    ),
    Option("-u", "--unique", help="keep the first of the lines with equal keys"),
    Option("-s", "--stable", help="leave lines with equal keys in their order"),
    Option("-m", "--merge", help="merge files that are sorted"),
    Option("-c", dest="check", const="diagnose-first", help="only check the order"),
    Option("-C", dest="check", const="quiet", help="as -c, with no message"),
    Option(
        "--check",
        value="HOW",
        optional=True,
        const="diagnose-first",
        convert=one_of("diagnose-first", "quiet", "silent"),
        help="as -c, or with quiet as -C",
    ),
    Option("-o", "--output", value="FILE", help="write to FILE, which may be an input"),
    Option("--files0-from", value="FILE", help="read the files' names, each ended by NUL, from FILE"),
    Option("-S", "--buffer-size", value="SIZE", help="no effect"),
    Option("-T", "--temporary-directory", value="DIR", help="no effect"),
    Option("--parallel", value="N", help="no effect"),
    ZERO_TERMINATED,
    failure_status=2,
)
def sort(call: Call) -> int:
    options = call.options
    sorter = _Sorter(call)
    sources = _sources(call)
    if options.check:
        return _check(call, sorter, sources)
    if options.merge:
        lines, copies = sorter.merged(sources), None
    else:
        lines, copies = sorter.sorted(sources)
    try:
        output = call.stdout if options.output is None else call.open(options.output, "w")
    except OSError as error:
        raise Failure(f"open failed: {options.output}: {error.strerror}", 2) from None
    if copies is None:
        write_lines(output, lines, options.end)
    else:
        write_pieces(output, ((line + options.end) * copies[line] for line in lines))
    return 0


def _sources(call: Call) -> list[Channel]:
    names = call.args
    if (listing := call.options.files0_from) is not None:
        if names:
            raise Failure(f"extra operand '{names[0]}'\nfile operands cannot be combined with --files0-from", 2)
        if not (names := [decode(name) for name in split_lines(call.input(listing).read(), b"\0")]):
            raise Failure(f"no input from '{listing}'", 2)
    try:
        return [call.input(name) for name in names or ["-"]]
    except OSError as error:
        what = "read failed" if isinstance(error, IsADirectoryError) else "cannot read"
        raise Failure(f"{what}: {error.filename}: {error.strerror}", 2) from None


def _check(call: Call, sorter: _Sorter, sources: list[Channel]) -> int:
    if len(sources) > 1:
        raise Failure(f"extra operand '{sources[1].name}' not allowed with -c", 2)
    lines = all_lines(call, sources, call.options.end)
    columns = sorter.columns(lines)
    for index in range(1, len(lines)):
        call.tick()
        in_order = not call.options.unique
        for values, reverse in columns:
            if values[index - 1] != values[index]:
                in_order = (values[index - 1] < values[index]) != reverse
                break
        if not in_order:
            if call.options.check == "diagnose-first":
                call.warn(f"{sources[0].name}:{index + 1}: disorder: {decode(lines[index])}")
            return 1
    return 0


def _keys(call: Call) -> list[Key]:
    options = call.options
    delimiter = options.field_separator
    if delimiter is not None:
        delimiter = b"\0" if delimiter == "\\0" else encode(delimiter)
        if len(delimiter) != 1:
            raise Failure(f"multi-character tab ‘{options.field_separator}’" if delimiter else "empty tab", 2)
    letters = "".join(options.letters)
    if not options.key and not letters.strip("r"):
        return []
    from vcli.verbs.text.sort_keys import Key

    return [Key(spec, letters, delimiter) for spec in options.key or [None]]


class _Sorter:
    """Sorts stably by each key in turn, the last first: far quicker than comparing tuples."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._end: bytes = call.options.end
        self._keys = _keys(call)
        self._reverse = "r" in call.options.letters
        self._unique = call.options.unique
        self._line_breaks_ties = not (self._keys and (self._unique or call.options.stable))

    def sorted(self, sources: list[Channel]) -> tuple[list[bytes], Mapping[bytes, int] | None]:
        """The lines in order. Where many repeat, each comes once, and its number of copies is given beside."""
        batches = line_batches(self._call, sources, self._end)
        lines: list[bytes] = []
        for batch in batches:
            lines += batch
            if len(lines) > BATCH:
                break
        if not ((self._unique or self._line_breaks_ties) and _has_many_repeats(lines)):
            lines += chain.from_iterable(batches)
            return self._sorted(lines), None
        copies = Counter(lines)
        for batch in batches:
            copies.update(batch)
        return self._sorted(list(copies)), None if self._unique else copies

    def merged(self, sources: list[Channel]) -> list[bytes]:
        """Always takes the least of the files' next lines, whether or not the files are in order."""
        from heapq import merge

        lines: list[bytes] = []
        starts = [0]
        for source in sources:
            lines += all_lines(self._call, [source], self._end)
            starts.append(len(lines))
            self._call.budget.check_size(sum(map(len, lines[starts[-2] :])) + 16 * len(lines))
        columns = self.columns(lines)
        ranks = dict(zip(self._order(columns), range(len(lines)), strict=True))
        order = []
        for index in merge(*(range(*span) for span in pairwise(starts)), key=ranks.__getitem__):
            self._call.tick()
            order.append(index)
        return self._arranged(lines, order, columns)

    def columns(self, lines: list[bytes], done: int = 0) -> list[tuple[list[Any], bool]]:
        """For each key, its value in each line and whether it is reversed. None follows a key that has no ties."""
        columns = []
        for key in self._keys[done:]:
            values = self._values(key, lines)
            columns.append((values, key.reverse))
            if _ascends(values, key.reverse) or _has_no_ties(values):
                return columns
        return [*columns, (lines, self._reverse)] if self._line_breaks_ties else columns

    def _values(self, key: Key, lines: list[bytes]) -> list[Any]:
        values = []
        for start in range(0, len(lines), BATCH):
            self._call.tick()
            values += key.values(lines[start : start + BATCH], self._end)
        return values

    def _sorted(self, lines: list[bytes], done: int = 0) -> list[bytes]:
        """The lines are alike in the first `done` keys."""
        keys = self._keys[done:]
        if not keys:
            self._sort(lines, None, self._reverse)
            return list(compress(lines, _changes(lines))) if self._unique else lines
        if len(keys) > 1 and len(lines) > BATCH and len(set(keys[0].values(lines[:BATCH], self._end))) <= FEW_PILES:
            piles = self._piles(lines, self._values(keys[0], lines), keys[0].reverse)
            if len(piles) <= 4 * FEW_PILES:  # each fits the processor's cache far better than the whole
                return list(chain.from_iterable(self._sorted(pile, done + 1) for pile in piles))
        columns = self.columns(lines, done)
        if self._unique:
            return self._arranged(lines, self._order(columns), columns)
        (values, reverse), *others = columns
        if others and not _ascends(*others[0]):
            order = self._order(others)
            lines, values = list(map(lines.__getitem__, order)), list(map(values.__getitem__, order))
        if _has_few_values(values):
            return list(chain.from_iterable(self._piles(lines, values, reverse)))
        return self._arranged(lines, self._order([(values, reverse)]), columns)

    def _order(self, columns: list[tuple[list[Any], bool]]) -> list[int]:
        order = list(range(len(columns[0][0])))
        for values, reverse in reversed(columns):
            self._sort(order, values.__getitem__, reverse)
        return order

    def _piles(self, lines: list[bytes], values: list[Any], reverse: bool) -> list[list[bytes]]:
        """Sort in linear time, by dealing the lines onto a pile for each value."""
        piles: defaultdict[Any, list[bytes]] = defaultdict(list)
        for start in range(0, len(lines), RUN):
            self._call.tick()
            for value, line in zip(values[start : start + RUN], lines[start : start + RUN], strict=True):
                piles[value].append(line)
        self._sort(distinct := list(piles), None, reverse)
        return list(map(piles.__getitem__, distinct))

    def _arranged(self, lines: list[bytes], order: list[int], columns: list[tuple[list[Any], bool]]) -> list[bytes]:
        arranged = map(lines.__getitem__, order)
        if not self._unique:
            return list(arranged)
        changes = [_changes(list(map(values.__getitem__, order))) for values, _ in columns]
        return list(compress(arranged, map(any, zip(*changes, strict=True))))

    def _sort(self, items: list[Any], key: Callable[[int], Any] | None, reverse: bool) -> None:
        """Nothing interrupts `list.sort`, so a long list is sorted in runs, which later calls need only merge."""
        run = RUN
        while run < len(items):
            for start in range(0, len(items), run):
                self._call.tick()
                items[start : start + run] = sorted(items[start : start + run], key=key, reverse=reverse)
            run *= 8
        self._call.tick()
        items.sort(key=key, reverse=reverse)


def _changes(values: list[Any]) -> Iterable[bool]:
    """Whether each value differs from the one before it."""
    return map(ne, values, chain([None], values))


def _ascends(values: list[Any], reverse: bool) -> bool:
    """Whether they are in order already, with no ties."""
    return all(map(gt if reverse else lt, values, islice(values, 1, None)))


def _has_no_ties(values: list[Any]) -> bool:
    return len(set(values[:BATCH])) == min(len(values), BATCH) and len(set(values)) == len(values)


def _has_few_values(values: list[Any]) -> bool:
    return len(values) > BATCH and len(set(values[:BATCH])) < BATCH // 2


def _has_many_repeats(lines: list[bytes]) -> bool:
    """Judged on the first. If so, counting the lines and sorting one of each is quicker."""
    return len(lines) > BATCH and len(set(lines[:BATCH])) < 0.9 * BATCH
