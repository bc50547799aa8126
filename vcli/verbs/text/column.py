"""column."""

from __future__ import annotations

import re

from vcli.core.options import Option
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.lib.text import encode
from vcli.verbs.text.common import all_lines, whole_number, write_pieces
from vcli.verbs.text.widths import display_width

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.core.call import Call


@verb(
    "column",
    "Lay out lines in columns, or their fields as a table",
    Option("-t", "--table", help="make a table of the fields"),
    Option("-s", "--separator", value="CHARS", help="what separates fields (blanks)"),
    Option("-o", "--output-separator", value="TEXT", default="  ", help="put TEXT between a table's columns"),
    Option("-N", "--table-columns", value="NAMES", default="", help="name the columns, as in A,B"),
    Option("-d", "--table-noheadings", help="do not print the names"),
    Option("-R", "--table-right", value="COLUMNS", default="", help="align these columns right"),
    Option("-H", "--table-hide", value="COLUMNS", default="", help="leave these columns out"),
    Option("-l", "--table-columns-limit", value="N", help="the Nth column takes the rest of the line"),
    Option("-L", "--keep-empty-lines", help="keep empty lines"),
    Option("-c", "--output-width", value="N", help="the page's width (COLUMNS, or 80)"),
    Option("-x", "--fillrows", help="fill rows before columns"),
)
def column(call: Call) -> None:
    options = call.options
    if options.table and options.fillrows:
        raise Failure("mutually exclusive arguments: --table --fillrows")
    if not options.table and (options.table_columns or options.table_right or options.table_hide):
        raise Failure("option --table required for all --table-*")
    lines = [line.decode(errors="backslashreplace") if line.strip() else "" for line in all_lines(call, call.inputs())]
    if lines := lines if options.keep_empty_lines else list(filter(None, lines)):
        laid_out = _table(call, lines) if options.table else _filled(call, lines)
        write_pieces(call.stdout, (encode(line + "\n") for line in laid_out))


def _filled(call: Call, entries: list[str]) -> Iterator[str]:
    from_env = call.env.get("COLUMNS", "")
    page = whole_number(call.options.output_width or (from_env if from_env.isdecimal() else "80"), "columns argument")
    tabs = max(map(display_width, entries)) // 8 + 1
    across = max(page // (8 * tabs), 1)
    down = -(-len(entries) // across)
    for row in range(down):
        *cells, last = entries[row * across : (row + 1) * across] if call.options.fillrows else entries[row::down]
        yield "".join(cell + "\t" * (tabs - display_width(cell) // 8) for cell in cells) + last


def _table(call: Call, lines: list[str]) -> Iterator[str]:
    options = call.options
    names = options.table_columns.split(",") if options.table_columns else []
    rows = list(_rows(call, lines))
    count = max(len(names), *map(len, rows))
    if names and not options.table_noheadings:
        rows.insert(0, names)
    call.budget.check_size(count * len(rows))
    widths = [0] * count
    for row in rows:
        call.tick()
        widths[: len(row)] = map(max, widths, map(display_width, row))
    hidden, right = _chosen(options.table_hide, names, count), _chosen(options.table_right, names, count)
    shown = [index for index in range(count) if index not in hidden]
    call.budget.check_size(count * len(options.output_separator))
    for row in rows:
        cells = []
        for index in shown:
            text = row[index] if index < len(row) else ""
            padding = " " * (widths[index] - display_width(text))
            cells.append(padding + text if index in right and text else text if index == shown[-1] else text + padding)
        yield options.output_separator.join(cells)


def _rows(call: Call, lines: list[str]) -> Iterator[list[str]]:
    separators, limit = call.options.separator, call.options.table_columns_limit
    most = whole_number(limit, "columns limit argument", 1) if limit else 0
    split = re.compile("[ \t]+" if separators is None else f"[{re.escape(separators or chr(10))}]").split
    for line in lines:
        call.tick()
        line = line.strip(" \t") if separators is None else line
        yield [line] if most == 1 else split(line, max(most - 1, 0))


def _chosen(listing: str, names: list[str], count: int) -> set[int]:
    """The indexes of columns that are given by name or by number. 0 is all of them."""
    indexes: set[int] = set()
    for item in filter(None, listing.split(",")):
        if item in names:
            indexes.add(names.index(item))
        elif item.isdecimal():
            indexes.update([int(item) - 1] if int(item) else range(count))
        else:
            raise Failure(f"undefined column name '{item}'")
    return indexes
