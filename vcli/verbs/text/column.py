"""column."""

from __future__ import annotations

import re
from itertools import repeat, zip_longest

from vcli.core.options import Option
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.lib.text import encode
from vcli.verbs.text.common import PIECE_BYTES, check_pieces, line_batches, whole_number, write_pieces
from vcli.verbs.text.widths import display_width

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from vcli.core.call import Call

_BATCH = 4096  # cells between two looks at the limits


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
    lines: list[str] = []
    for batch in line_batches(call, call.inputs(), b"\n"):
        check_pieces(call.budget, batch[0], encode(options.separator or " \t") if options.table else b"")
        call.budget.check_size(len(batch[0]) * (1 if batch[0].isascii() else 16))  # an invalid byte is slow to show
        lines += [line.decode(errors="backslashreplace") if line.strip() else "" for line in batch]
        call.budget.check_size(len(lines) * PIECE_BYTES)
    if lines := lines if options.keep_empty_lines else list(filter(None, lines)):
        laid_out = _table(call, lines) if options.table else _filled(call, lines)
        write_pieces(call.stdout, (encode(line + "\n") for line in laid_out))


def _filled(call: Call, entries: list[str]) -> Iterator[str]:
    from_env = call.env.get("COLUMNS", "")
    page = whole_number(call.options.output_width or (from_env if from_env.isdecimal() else "80"), "columns argument")
    tabs = max(map(display_width, entries, repeat(call.budget))) // 8 + 1
    across = max(page // (8 * tabs), 1)
    down = -(-len(entries) // across)
    for row in range(down):
        *cells, last = entries[row * across : (row + 1) * across] if call.options.fillrows else entries[row::down]
        yield "".join(cell + "\t" * (tabs - display_width(cell, call.budget) // 8) for cell in cells) + last


def _table(call: Call, lines: list[str]) -> Iterator[str]:
    options = call.options
    names = options.table_columns.split(",") if options.table_columns else []
    rows = [names] * bool(names and not options.table_noheadings) + _rows(call, lines)
    count = max(len(names), max(map(len, rows)))
    call.budget.check_size(count * (8 * len(rows) + 4 * PIECE_BYTES + len(options.output_separator)))
    hidden, right = _chosen(options.table_hide, names, count), _chosen(options.table_right, names, count)
    columns = [*zip_longest(*rows, fillvalue=""), *[("",) * len(rows)] * count][:count]
    shown = [index for index in range(count) if index not in hidden]
    padded = [_padded(call, columns[index], index in right, index == shown[-1]) for index in shown]
    return map(options.output_separator.join, zip(*padded, strict=True) if padded else [()] * len(rows))


def _padded(call: Call, cells: Sequence[str], right: bool, is_last: bool) -> Iterable[str]:
    call.tick()
    if is_last and not right:
        return cells
    is_plain = (joined := "".join(cells)).isascii() and joined.isprintable()
    widths = list(map(len, cells) if is_plain else map(display_width, cells, repeat(call.budget)))
    widest = max(widths)
    lengths = (
        repeat(widest) if is_plain else (widest - width + len(cell) for cell, width in zip(cells, widths, strict=True))
    )
    if is_last:
        return (cell and cell.rjust(length) for cell, length in zip(cells, lengths, strict=False))
    return map(str.rjust if right else str.ljust, cells, lengths)


def _rows(call: Call, lines: list[str]) -> list[list[str]]:
    separators, limit = call.options.separator, call.options.table_columns_limit
    most = whole_number(limit, "columns limit argument", 1) if limit else 0
    split = re.compile("[ \t]+" if separators is None else f"[{re.escape(separators or chr(10))}]").split
    rows: list[list[str]] = []
    cells = due = 0
    for line in lines if separators is not None else map(str.strip, lines, repeat(" \t")):
        rows.append(row := [line] if most == 1 else split(line, most and most - 1))
        if (cells := cells + len(row)) > due:
            due = cells + _BATCH
            call.tick()
            call.budget.check_size(cells * PIECE_BYTES // 2)
    return rows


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
