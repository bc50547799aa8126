"""curl's URL patterns: {one,two}, [1-10], [01-10:2] and [a-z]."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

from vcli.lib.http import Fault, NetworkError
from vcli.limits import Budget

_PIECE = re.compile(
    r"""\\(?P<escaped>[][{}])
      | \{(?P<set>[^][{}]+)\}
      | \[(?P<first>\d{1,18}|[A-Za-z])-(?P<last>\d{1,18}|[A-Za-z])(?::(?P<step>\d{1,18}))?\]
      | \[\] | \[[0-9A-Fa-f.]*:[0-9A-Fa-f:.]*\]  # an empty pair, or an IPv6 address
      | (?P<stray>[][{}])""",
    re.VERBOSE,
)


def expand(pattern: str, budget: Budget) -> Iterator[tuple[str, Sequence[str]]]:
    """Each URL, with what each set or range stands for in it."""
    literals, choices, end = [""], [], 0
    for piece in _PIECE.finditer(pattern):
        literals[-1] += pattern[end : piece.start()]
        end = piece.end()
        if piece["set"] or piece["first"] or piece["stray"]:
            choices.append(piece["set"].split(",") if piece["set"] else _range(piece, budget))
            budget.check_words(prod(map(len, choices)))
            literals.append("")
        else:
            literals[-1] += piece["escaped"] or piece[0]
    for chosen in product(*choices):
        yield "".join(map(str.__add__, literals, [*chosen, pattern[end:]])), chosen


def _range(piece: re.Match[str], budget: Budget) -> list[str]:
    first, last, step = piece["first"], piece["last"], int(piece["step"] or 1)
    if first and step and first.isdigit() == last.isdigit():
        number = int if first.isdigit() else ord
        if numbers := range(number(first), number(last) + 1, step):
            budget.check_words(len(numbers))
            return [str(n).zfill(len(first)) if first.isdigit() else chr(n) for n in numbers]
    problem = "unmatched brace" if piece[0] in "{}" else "bad range"
    raise NetworkError(Fault.URL, f"{problem} in URL position {piece.start() + 2}; -g turns patterns off")


def fill_name(name: str, chosen: Sequence[str]) -> str:
    """An output file's name, in which #1 stands for the first set or range."""
    values = {f"#{number}": value for number, value in enumerate(chosen, 1)}
    return re.sub(r"#\d+", lambda mark: values.get(mark[0], mark[0]), name)
