"""pr."""

from __future__ import annotations

import re
from itertools import pairwise, zip_longest
from time import time

from vcli.core.options import Option
from vcli.core.streams import FileStream
from vcli.core.verb import verb
from vcli.lib.dates import strftime, zone
from vcli.lib.problems import Failure
from vcli.lib.text import decode, encode
from vcli.verbs.text.common import all_lines, whole_number, write_pieces

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from vcli.core.call import Call
    from vcli.core.streams import Channel

_MARGIN = 5  # the lines above a page's text, and again below it


@verb(
    "pr",
    "Lay out files in pages and columns",
    Option("--columns", "-NUM", value="N", default="1", help="make N columns"),
    Option("-a", "--across", help="fill rows before columns"),
    Option("-m", "--merge", help="give each file a column"),
    Option("-t", "-T", "--omit-header", help="no headers, and no padding of pages"),
    Option("-h", "--header", value="TEXT", help="put TEXT in the header, not the file's name"),
    Option("-D", "--date-format", value="FORMAT", default="%Y-%m-%d %H:%M", help="the header's date"),
    Option("-l", "--length", value="N", default="66", help="lines in a page (66)"),
    Option("-w", "--width", value="N", help="the page's width (72)"),
    Option("-s", "--separator", value="TEXT", optional=True, const="\t", help="put TEXT between columns, unpadded"),
    Option("-n", "--number-lines", help="number the lines"),
    Option("-d", "--double-space", help="put an empty line after each line"),
    Option("-o", "--indent", value="N", default="0", help="indent by N spaces"),
)
def pr(call: Call) -> None:
    sources = list(call.inputs())
    for group in [sources] if call.options.merge and sources else [[source] for source in sources]:
        write_pieces(call.stdout, (encode(line + "\n") for line in _Pages(call, group).lines()))


class _Pages:
    def __init__(self, call: Call, sources: list[Channel]) -> None:
        self._call, self._sources = call, sources
        self._options = options = call.options
        self._count = len(sources) if options.merge else whole_number(options.columns, "number of columns", 1)
        self._width = whole_number(options.width or "72", "page width", 1)
        self._indent = whole_number(options.indent, "line offset")
        length = whole_number(options.length, "page length", 1)
        call.budget.check_size(self._width + self._indent)
        self._framed = not options.omit_header and length > 2 * _MARGIN
        self._height = length - 2 * _MARGIN * self._framed
        self._gap = " " if options.separator is None else options.separator
        self._lead = self._indent + 8 * (options.merge and options.number_lines)
        self._column_width = (
            self._width - self._lead + self._indent - (self._count - 1) * len(self._gap)
        ) // self._count
        if self._column_width < 1:
            raise Failure("page width too narrow")

    def lines(self) -> Iterator[str]:
        spacing = 1 + self._options.double_space
        for number, rows in enumerate(self._pages(max(self._height // spacing, 1)), 1):
            if self._framed:
                yield from (" " * self._indent, "", self._header(number), "", "")
            for row in rows:
                yield from (row, "")[:spacing]
            if self._framed:
                yield from ("" for _ in range(self._height - spacing * len(rows) + _MARGIN))

    def _header(self, page: int) -> str:
        source, options = self._sources[0], self._options
        is_file = isinstance(source.stream, FileStream) and source.name != "-" and not options.merge
        seconds = self._call.fs.stat(source.name).mtime if is_file else time()
        date, label = strftime(options.date_format, seconds, zone(self._call.env)), f"Page {page}"
        title = source.name * is_file if options.header is None else options.header
        room = self._width - len(date + title + label)
        return f"{date}{' ' * max(room // 2, 1)}{title}{' ' * max(room - room // 2, 1)}{label}"

    def _pages(self, height: int) -> Iterator[list[str]]:
        options, count = self._options, self._count
        files = [list(map(decode, all_lines(self._call, [source]))) for source in self._sources]
        if options.merge:
            rows = [self._row(cells, number) for number, cells in enumerate(zip_longest(*files, fillvalue=""), 1)]
            yield from (rows[start : start + height] for start in range(0, len(rows), height))
            return
        (lines,) = files
        if options.number_lines:
            tab = "\t" if count == 1 else "   "
            lines = [f"{number % 100_000:5}{tab}{line}" for number, line in enumerate(lines, 1)]
        for start in range(0, len(lines), height * count):
            cells = lines[start : start + height * count]
            if options.across:
                yield [self._row(cells[first : first + count]) for first in range(0, len(cells), count)]
            else:
                short, longer = divmod(len(cells), count)
                edges = [short * index + min(index, longer) for index in range(min(count, len(cells)) + 1)]
                columns = [cells[first:last] for first, last in pairwise(edges)]
                yield [self._row([cell for cell in row if cell is not None]) for row in zip_longest(*columns)]

    def _row(self, cells: Sequence[str], number: int = 0) -> str:
        self._call.tick()
        options = self._options
        line = " " * self._indent + (f"{number:5}   " if number and options.number_lines else "")
        if self._count == 1:
            return line + cells[0]
        if options.separator is not None and options.width is None:
            return line + self._gap.join(cells)
        *inner, last = (cell.expandtabs()[: self._column_width] for cell in cells)
        line += "".join(cell.ljust(self._column_width) + self._gap for cell in inner) + last.rstrip(" ")
        return re.sub("  +", _with_tabs, line)


def _with_tabs(spaces: re.Match[str]) -> str:
    column, stop = spaces.span()
    tabs = ""
    while stop - column > 1 and column // 8 < stop // 8:
        tabs, column = tabs + "\t", column // 8 * 8 + 8
    return tabs + " " * (stop - column)
