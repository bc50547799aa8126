"""Verbs that put things in another order: tac, rev and tsort."""

from __future__ import annotations

from vcli.core.operands import operands
from vcli.core.options import Option
from vcli.core.streams import BLOCK
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.lib.text import decode, encode
from vcli.verbs.text.common import PIECE_BYTES, cuttable_lines, write_lines, write_pieces

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.core.call import Call


@verb(
    "tac",
    "Print lines in reverse order",
    Option("-s", "--separator", value="TEXT", default="\n", help="what separates the records (a newline)"),
    Option("-r", "--regex", help="the separator is a regex, in the syntax of Emacs"),
    Option("-b", "--before", help="the separator starts a record"),
)
def tac(call: Call) -> None:
    separator = encode(call.options.separator) or b"\0"
    for source in call.inputs(wording="failed to open '{name}' for reading: {reason}"):
        if call.options.regex:
            write_pieces(call.stdout, map(encode, _between_matches(call, decode(source.read()))))
        else:
            write_pieces(call.stdout, _records_backwards(source.read(), separator, call.options.before))


def _between_matches(call: Call, text: str) -> Iterator[str]:
    """As GNU does, look for the match that starts last, in the text before the one found before."""
    from vcli.lib.regex.backwards import matches_backwards
    from vcli.lib.regex.tree import RegexError

    if not call.options.separator:
        raise Failure("separator cannot be empty")
    stop = len(text)
    try:
        for start, end in matches_backwards(call.options.separator, text, call.budget):
            edge = start if call.options.before else end
            yield text[edge:stop]
            stop = edge
    except RegexError as error:
        raise Failure(str(error)) from None
    yield text[:stop]


def _records_backwards(data: bytes, separator: bytes, before: bool) -> Iterator[bytes]:
    *earlier, last = data.rsplit(separator, 1)
    if not earlier:
        yield last
        return
    yield separator + last if before else last
    stop, reach = len(earlier[0]), BLOCK
    while True:
        start = max(stop - reach, 0)
        first, *records = data[start:stop].rsplit(separator)
        if records:
            joined = separator.join(reversed(records))
            yield separator + joined if before else joined + separator
        if not start:
            yield first if before else first + separator
            return
        stop, reach = start + len(first), BLOCK if records else 2 * reach


@verb("rev", "Reverse the characters of each line")
def rev(call: Call) -> None:
    for source in call.inputs(wording="cannot open {name}: {reason}"):
        for block in source.blocks():
            call.print("\n".join(reversed(decode(block)[::-1].split("\n"))), end="")


@verb("tsort", "Order items so that the first of each pair comes before the second", usage="[FILE]")
def tsort(call: Call) -> None:
    (name,) = operands(call, 0, 1) or ["-"]
    words: list[bytes] = []
    for line in cuttable_lines(call.input(name)):
        words += line.split()
        call.budget.check_size(2 * PIECE_BYTES * len(words))
    if len(words) % 2:
        raise Failure(f"{name}: input contains an odd number of tokens")
    successors: dict[bytes, list[bytes]] = {word: [] for word in sorted(set(words))}
    waiting = dict.fromkeys(successors, 0)
    for before, after in zip(words[::2], words[1::2], strict=True):
        call.tick()
        if before != after:
            successors[before].append(after)
            waiting[after] += 1
    while waiting:
        ready = [item for item, count in waiting.items() if not count]
        for item in ready:
            call.tick()
            del waiting[item]
            for after in reversed(successors.pop(item)):
                waiting[after] -= 1
                if not waiting[after]:
                    ready.append(after)
        write_lines(call.stdout, ready)
        if waiting:
            loop = _find_loop(call, successors)
            call.error(f"{name}: input contains a loop:")
            for item in loop:
                call.warn(decode(item))
            successors[loop[-1]].remove(loop[0])
            waiting[loop[0]] -= 1


def _find_loop(call: Call, successors: dict[bytes, list[bytes]]) -> list[bytes]:
    """Every item has a predecessor, so a walk backwards must come round. Each item of the loop precedes the next."""
    call.tick()
    predecessor = {after: before for before in reversed(successors) for after in successors[before]}
    item = next(iter(successors))
    steps: dict[bytes, int] = {}
    while item not in steps:
        steps[item] = len(steps)
        item = predecessor[item]
    return [item, *list(steps)[: steps[item] : -1]]
