"""shuf."""

from __future__ import annotations

from itertools import repeat

from vcli.core.operands import operands
from vcli.core.options import Option, UsageError
from vcli.core.streams import FileStream
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.lib.text import encode
from vcli.verbs.text.common import ZERO_TERMINATED, all_lines, whole_number, write_pieces

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from vcli.core.call import Call
    from vcli.core.streams import Channel


@verb(
    "shuf",
    "Print lines in random order",
    Option("-n", "--head-count", value="N", help="print N lines at most"),
    Option("-e", "--echo", help="shuffle the arguments"),
    Option("-i", "--input-range", value="LOW-HIGH", help="shuffle these numbers"),
    Option("-r", "--repeat", help="a line may come again"),
    Option("-o", "--output", value="FILE", help="write to FILE"),
    Option("--random-source", value="FILE", help="take the random bytes from FILE"),
    ZERO_TERMINATED,
    usage="[FILE]",
)
def shuf(call: Call) -> None:
    options = call.options
    count = None if options.head_count is None else whole_number(options.head_count, "line count")
    items, is_piped = _population(call)
    if options.random_source is None:
        from random import Random

        below: Callable[[int], int] = Random().randrange
    else:
        below = _Dice(call.open(options.random_source)).below
        if is_piped and count and not options.repeat and isinstance(items, list):
            items = _sample(call, items, count, below)
    output = call.stdout if options.output is None else call.open(options.output, "w")
    if not options.repeat:
        count = len(items) if count is None else min(count, len(items))
        call.budget.check_size(16 * count)
        positions = _shuffled(len(items), count, below)
        if options.random_source is not None:  # if it runs out, nothing is printed
            positions = iter(list(positions))
    elif items or count == 0:
        positions = map(below, repeat(len(items)) if count is None else repeat(len(items), count))
    else:
        raise Failure("no lines to repeat")
    template = (b"%d" if isinstance(items, range) else b"%s") + options.end
    write_pieces(output, (template % items[position] for position in positions))


class _Dice:
    """Numbers from a file's bytes, as GNU draws them: what one draw leaves of a byte goes into the next."""

    def __init__(self, source: Channel) -> None:
        self._source = source
        self._value, self._range = 0, 1  # a random number below the range

    def below(self, limit: int) -> int:
        while True:
            while self._range < limit:
                if not (byte := self._source.read(1)):
                    raise Failure(f"‘{self._source.name}’: end of file")
                self._value, self._range = self._value << 8 | byte[0], self._range << 8
            rounds, spare = divmod(self._range, limit)
            turn, number = divmod(self._value, limit)
            self._value, self._range = (turn, rounds) if turn < rounds else (number, spare)
            if turn < rounds:
                return number


def _sample(call: Call, lines: list[bytes], count: int, below: Callable[[int], int]) -> list[bytes]:
    """The lines that GNU keeps of a pipe, whose length it cannot know. It draws once more, for the end."""
    kept = lines[:count]
    for at in range(count, len(lines) + 1):
        call.tick()
        if (place := below(at + 1)) < count and at < len(lines):
            kept[place] = lines[at]
    return kept


def _population(call: Call) -> tuple[list[bytes] | range, bool]:
    """The items, and whether they come from a pipe."""
    options = call.options
    if options.input_range is None:
        if options.echo:
            return [encode(arg) for arg in call.args], False
        source = call.input(*operands(call, 0, 1) or ["-"])
        return all_lines(call, [source], options.end), not isinstance(source.stream, FileStream)
    if options.echo:
        raise UsageError("cannot combine -e and -i options")
    operands(call, 0, 0)
    low, _, high = options.input_range.partition("-")
    if not (low.isdecimal() and high.isdecimal() and int(low) <= int(high) + 1 < 1 << 63):
        raise Failure(f"invalid input range: ‘{options.input_range}’")
    return range(int(low), int(high) + 1), False


def _shuffled(size: int, count: int, below: Callable[[int], int]) -> Iterator[int]:
    """The start of a Fisher-Yates shuffle of `range(size)`. Only the places that were swapped are kept."""
    swapped: dict[int, int] = {}
    for place in range(count):
        other = place + below(size - place)
        yield swapped.get(other, other)
        swapped[other] = swapped.pop(place, place)
