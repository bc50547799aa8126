"""sort."""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import lru_cache
from itertools import chain, compress, count, islice, pairwise
from operator import eq, gt, lt, ne, or_

from vcli.core.options import Option
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.lib.text import decode, encode
from vcli.verbs.text.common import PIECE_BYTES, ZERO_TERMINATED, all_lines, listed_names, one_of, write_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence
    from typing import Any

    from vcli.core.call import Call
    from vcli.core.streams import Channel
    from vcli.verbs.text.sort_keys import Key

BATCH = 4096  # lines whose keys are made between two looks at the clock
FEW = 32  # lines that are simply sorted by each key in turn, the last first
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
    texts = None if options.merge or sorter.keys else sorter.whole_lines(sources)
    lines = [] if texts else sorter.merged(sources) if options.merge else sorter.by_keys(sources)
    try:
        output = call.stdout if options.output is None else call.open(options.output, "w")
    except OSError as error:
        raise Failure(f"open failed: {options.output}: {error.strerror}", 2) from None
    write_lines(output, lines, options.end)
    for text in texts or ():
        output.write(text.encode("latin-1"))
    return 0


def _sources(call: Call) -> list[Channel]:
    names = call.args
    if (listing := call.options.files0_from) is not None:
        if names:
            raise Failure(f"extra operand '{names[0]}'\nfile operands cannot be combined with --files0-from", 2)
        if not (names := listed_names(call.input(listing), b"\0")):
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
    specs = tuple(options.key or [None])
    is_repeatable = "R" not in letters + "".join(options.key)
    return (_parsed if is_repeatable else _parsed.__wrapped__)(specs, letters, delimiter)


@lru_cache(maxsize=64)
def _parsed(specs: tuple[str | None, ...], letters: str, delimiter: bytes | None) -> list[Key]:
    from vcli.verbs.text.sort_keys import Key

    return [Key(spec, letters, delimiter) for spec in specs]


class _Sorter:
    """Text is compared as Latin-1, which has the order of its bytes, and which Python sorts much faster."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._end: bytes = call.options.end
        self.keys = _keys(call)
        self._reverse = "r" in call.options.letters
        self._unique = call.options.unique
        self._line_breaks_ties = not (self.keys and (self._unique or call.options.stable))

    def whole_lines(self, sources: list[Channel]) -> Iterator[str]:
        """The output, where there are no keys. Where many lines repeat, they are counted and sorted once."""
        end = self._end.decode()
        lines: list[str] = []
        copies: Counter[str] | set[str] | None = None
        size = 0
        for block in (block for source in sources for block in source.blocks(self._end)):
            batch = block.decode("latin-1").removesuffix(end).split(end)
            self._call.budget.check_size(size := size + len(block) + 16 * len(batch))
            if copies is not None:
                copies.update(batch)
                continue
            is_judged = len(lines) > BATCH
            lines += batch
            if not is_judged and len(lines) > BATCH and _has_many_repeats(lines, self._unique):
                copies = set(lines) if self._unique else Counter(lines)
        lines = lines if copies is None else list(copies)
        self._sort(lines, None, self._reverse)
        if isinstance(copies, Counter):
            runs = ((line + end) * copies[line] for line in lines)
            return map("".join, (islice(runs, 256) for _ in range(0, len(lines), 256)))
        lines = list(compress(lines, _changes(lines))) if self._unique and copies is None else lines
        return (end.join(lines[start : start + BATCH]) + end for start in range(0, len(lines), BATCH))

    def by_keys(self, sources: list[Channel]) -> list[bytes]:
        if len(lines := all_lines(self._call, sources, self._end)) > FEW:
            return self._sorted(lines, 0, self._unique)
        columns = self.columns(lines)
        return _arranged(lines, self._order(columns), columns if self._unique else [])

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
        return _arranged(lines, order, columns if self._unique else [])

    def columns(self, lines: list[bytes], done: int = 0) -> list[tuple[list[Any], bool]]:
        """For each key after the first `done`, its value in each line and whether it is reversed.

        None follows a key that has no ties.
        """
        self._call.budget.check_size(16 * len(lines) * len(self.keys))
        columns = []
        for key in self.keys[done:]:
            columns.append((values := self._values(key, lines), key.reverse))
            if len(lines) > FEW and (_ascends(values, key.reverse) or _has_no_ties(values)):
                return columns
        return [*columns, (lines, self._reverse)] if self._line_breaks_ties else columns

    def _values(self, key: Key, lines: list[bytes]) -> list[Any]:
        budget, values = self._call.budget, []
        if not key.letters.isdisjoint("ghV"):  # their values are tuples
            budget.check_size(PIECE_BYTES * len(lines))
        for start in range(0, len(lines), BATCH):
            budget.tick()
            batch = lines[start : start + BATCH]
            if "V" in key.letters:  # each run of digits is an object for a while
                budget.check_size(4 * PIECE_BYTES * max(map(len, batch)))
            values += key.values(batch, self._end)
        return values

    def _sorted(self, lines: list[bytes], done: int, unique: bool) -> list[bytes]:
        """By the keys after the first `done`. Where ties are rare, a later key is worked out only for them."""
        if done == len(self.keys):
            if self._line_breaks_ties:
                self._sort(lines, None, self._reverse)
            return lines[:1] if unique else lines
        key, is_last = self.keys[done], done + 1 == len(self.keys)
        values = self._values(key, lines)
        if _has_few_values(values):
            if is_last:
                piles = self._piles(lines, values, key.reverse)
                return list(chain.from_iterable(self._sorted(pile, done + 1, unique) for pile in piles))
            later, places = self.columns(lines, done + 1), []
            unsorted = later[: -1 if _ascends(*later[-1]) else None]
            if not (unsorted or unique):
                return list(chain.from_iterable(self._piles(lines, values, key.reverse)))
            for indexes in self._piles(range(len(lines)), values, key.reverse):
                for column, reverse in reversed(unsorted):
                    self._sort(indexes, column.__getitem__, reverse)
                places += indexes
            return _arranged(lines, places, [(values, key.reverse), *later] if unique else [])
        order = self._order([(values, key.reverse)])
        lines, values = list(map(lines.__getitem__, order)), list(map(values.__getitem__, order))
        del order
        if unique and is_last:
            return list(compress(lines, _changes(values)))
        repeats = bytes(map(eq, values, islice(values, 1, None)))
        if 1 in repeats and (self._line_breaks_ties or not is_last):
            del values
            places = list(compress(count(), map(or_, b"\0" + repeats, repeats + b"\0")))
            tied = self._sorted(list(map(lines.__getitem__, places)), done + 1, False)
            for place, index in zip(places, self._order([(self._values(key, tied), key.reverse)]), strict=True):
                lines[place] = tied[index]
            if unique:
                return _arranged(lines, range(len(lines)), self.columns(lines, done))
        return lines

    def _order(self, columns: list[tuple[list[Any], bool]]) -> list[int]:
        order = list(range(len(columns[0][0])))
        for values, reverse in reversed(columns):
            self._sort(order, values.__getitem__, reverse)
        return order

    def _piles(self, items: Sequence[Any], values: list[Any], reverse: bool) -> list[list[Any]]:
        """Sort in linear time, by dealing the items onto a pile for each value."""
        piles: defaultdict[Any, list[Any]] = defaultdict(list)
        for start in range(0, len(items), RUN):
            self._call.tick()
            for value, item in zip(values[start : start + RUN], items[start : start + RUN], strict=True):
                piles[value].append(item)
        self._sort(distinct := list(piles), None, reverse)
        return list(map(piles.__getitem__, distinct))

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


def _arranged(lines: list[bytes], order: Sequence[int], columns: list[tuple[list[Any], bool]]) -> list[bytes]:
    """With `columns`, less each line that is alike in them all to the one before."""
    arranged = map(lines.__getitem__, order)
    changes = [_changes(list(map(values.__getitem__, order))) for values, _ in columns]
    return list(compress(arranged, map(any, zip(*changes, strict=True))) if columns else arranged)


def _changes(values: list[Any]) -> Iterable[bool]:
    """Whether each value differs from the one before it."""
    return map(ne, values, chain([None], values))


def _ascends(values: list[Any], reverse: bool) -> bool:
    """Whether they are in order already, with no ties."""
    return all(map(gt if reverse else lt, values, islice(values, 1, None)))


def _has_no_ties(values: list[Any]) -> bool:
    return len(values) <= 8 * RUN and all(len(set(part)) == len(part) for part in (values[:BATCH], values))


def _has_few_values(values: list[Any]) -> bool:
    sample = values[:: len(values) // (4 * BATCH) + 1]
    return len(set(sample)) < 0.8 * len(sample)


def _has_many_repeats(lines: list[str], unique: bool) -> bool:
    """Judged on the first. If so, counting the lines and sorting one of each is quicker."""
    return len(set(lines[:BATCH])) < (0.98 if unique else 0.9) * BATCH
