"""cut."""

from __future__ import annotations

from functools import lru_cache
from itertools import chain, repeat
from operator import itemgetter

from vcli.core.options import Option, UsageError
from vcli.core.streams import BLOCK
from vcli.core.verb import verb
from vcli.lib.text import encode, join_lines, split_lines
from vcli.verbs.text.common import LINE_END, ZERO_TERMINATED, check_pieces, parse_ranges, terminated_blocks
from vcli.verbs.text.fields import picked_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from vcli.core.call import Call


@verb(
    "cut",
    "Print chosen parts of each line",
    Option("-f", "--fields", value="LIST", repeat=True, help="these fields, as in 1,3-5,7-"),
    Option("-b", "--bytes", value="LIST", repeat=True, help="these bytes"),
    Option("-c", "--characters", value="LIST", repeat=True, dest="bytes", help="as -b"),
    Option("-d", "--delimiter", value="BYTE", help="what separates fields (a tab)"),
    Option("-s", "--only-delimited", help="drop the lines with no delimiter"),
    Option("--complement", help="print the other parts"),
    Option("--output-delimiter", value="TEXT", help="put TEXT between the parts"),
    Option("-n", help="no effect"),
    ZERO_TERMINATED,
)
def cut(call: Call) -> None:
    options, end = call.options, call.options.end
    spans = _spans(call)
    delimiter = b"\t" if options.delimiter is None else encode(options.delimiter) or b"\0"
    if len(delimiter) > 1:
        raise UsageError("the delimiter must be a single character")
    if options.output_delimiter is not None:
        glue = encode(options.output_delimiter) or b"\0"
    else:
        glue = delimiter if options.fields else b""
    by_pattern = glue == delimiter and end == b"\n" and spans[0].stop and not options.only_delimited
    for source in call.inputs():
        if options.fields and delimiter == end:  # then the whole input is one line, whose fields are its lines
            if data := source.read():
                _check_fields(call, data, spans, end)
                call.stdout.write(_fields_by_line([data.removesuffix(end)], spans, end, glue, False)[0] + end)
            continue
        for block in terminated_blocks(source, end):
            if len(glue) > 1:
                call.budget.check_size(len(glue) * (block.count(delimiter) if options.fields else len(block)))
            if not options.fields:
                lines = _bytes(split_lines(block, end), spans, glue)
            elif by_pattern and len(block) <= BLOCK and (picked := picked_lines(block, delimiter, spans)):
                call.stdout.write(picked)
                continue
            else:
                _check_fields(call, block, spans, delimiter)
                lines = _fields_by_line(split_lines(block, end), spans, delimiter, glue, options.only_delimited)
            call.stdout.write(join_lines(lines, end))


def _check_fields(call: Call, data: bytes, spans: list[slice], delimiter: bytes) -> None:
    last = spans[-1]
    if (last.start if last.stop == LINE_END and call.options.output_delimiter is None else last.stop) > BLOCK:
        check_pieces(call.budget, data, delimiter)


def _spans(call: Call) -> list[slice]:
    options = call.options
    lists = [*options.fields, *options.bytes]
    if len(lists) != 1:
        raise UsageError(
            "only one list may be specified" if lists else "you must specify a list of bytes, characters, or fields"
        )
    if options.bytes and options.delimiter is not None:
        raise UsageError("an input delimiter may be specified only when operating on fields")
    if options.bytes and options.only_delimited:
        raise UsageError("suppressing non-delimited lines makes sense\n\tonly when operating on fields")
    return _parsed(lists[0], bool(options.fields), options.complement)


@lru_cache(maxsize=64)
def _parsed(text: str, of_fields: bool, complement: bool) -> list[slice]:
    bounds = parse_ranges(text, "field" if of_fields else "byte/character position")
    if complement:
        edges = [0, *chain.from_iterable(bounds), LINE_END]
        bounds = [(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True) if start < stop]
    for at in reversed(range(1, len(bounds))) if of_fields else ():
        if bounds[at - 1][1] == bounds[at][0]:
            bounds[at - 1 : at + 1] = [(bounds[at - 1][0], bounds[at][1])]
    return [slice(*bound) for bound in bounds or [(0, 0)]]


def _bytes(lines: list[bytes], spans: list[slice], glue: bytes) -> list[bytes]:
    picked = map(itemgetter(*spans), lines)
    return list(picked if len(spans) == 1 else map(glue.join, map(filter, repeat(None), picked)))


def _fields_by_line(
    lines: list[bytes], spans: list[slice], delimiter: bytes, glue: bytes, only_delimited: bool
) -> list[bytes]:
    # The rest of a line stays in one piece, where it is all wanted as it is.
    splits = spans[-1].start if spans[-1].stop == LINE_END and glue == delimiter else spans[-1].stop
    rows: Iterable[list[bytes]] = map(bytes.split, lines, repeat(delimiter), repeat(splits or 1))
    pick = itemgetter(*spans)
    if only_delimited:
        rows = (row for row in rows if len(row) > 1)
    if len(spans) == 1:
        return [glue.join(pick(row)) if len(row) > 1 else row[0] for row in rows]
    return [glue.join(chain(*pick(row))) if len(row) > 1 else row[0] for row in rows]
