"""Rows to text, in each of the real program's modes."""

from __future__ import annotations

import re
from itertools import chain, zip_longest
from json.encoder import encode_basestring

from vcli.lib.text import decode
from vcli.verbs.sqlite.sql import literal, quoted_if_need_be

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence
    from typing import Any

    from vcli.limits import Budget
    from vcli.verbs.sqlite.database import Database

    Row = Sequence[Any]
    Rows = Iterable[Row]

# A mode in columns: the bar between cells, then its rules above, under the heads, and below.
FRAMES = {
    "column": ("", "", "", ""),
    "markdown": ("|", "", "|-||", ""),
    "table": ("|", "+-++", "+-++", "+-++"),
    "box": ("│", "┌─┬┐", "├─┼┤", "└─┴┘"),
}
MODES = sorted([*FRAMES, "ascii", "csv", "html", "insert", "json", "line", "list", "quote", "tabs"])
CSV_SPECIAL = re.compile(r"""[^!#-&(-~]""")
CONTROL = re.compile(r"\r\n|[\0-\x08\n-\x1f]")
HTML = str.maketrans({"<": "&lt;", ">": "&gt;", "&": "&amp;", '"': "&quot;", "'": "&#39;"})
CELL_BYTES = 120


class Style:
    def __init__(self) -> None:
        self.mode = "list"
        self.headers: bool | None = None  # None until it is asked for either way
        self.separator = "|"
        self.newline = "\n"
        self.null = ""
        self.widths: list[int] = []
        self.wrap = 0
        self.table = "table"


class Renderer:
    def __init__(self, style: Style, database: Database, budget: Budget) -> None:
        self._style = style
        self._database = database
        self._budget = budget
        self._texts: dict[type, Callable[[Any], str]] = {
            str: str,
            int: str,
            float: self._real,
            bytes: lambda blob: decode(blob.partition(b"\0")[0]),
            type(None): lambda _: style.null,
        }

    def render(self, names: list[str], rows: Rows) -> Iterator[str]:
        """There is at least one row."""
        style = self._style
        if style.mode in FRAMES:
            return self._columns(names, rows)
        if style.mode in ("html", "insert", "json", "line"):
            method: Callable[[list[str], Rows], Iterator[str]] = getattr(self, f"_{style.mode}")
            return method(names, rows)
        join, end, texts = style.separator.join, style.newline, self._texts
        rows = chain([names] if style.headers else [], rows)
        if spell := {"csv": self._csv, "quote": self.literal}.get(style.mode):
            return (join(map(spell, row)) + end for row in rows)
        return (join([each if type(each) is str else texts[type(each)](each) for each in row]) + end for row in rows)

    def literal(self, value: Any) -> str:
        if type(value) is float:
            return self._database.rows("SELECT printf('%!.20g', ?)", value)[0][0]  # type: ignore[no-any-return]
        if type(value) is bytes:
            return f"X'{value.hex()}'"
        return literal(value) if type(value) is str else "NULL" if value is None else str(value)

    def stored(self, value: Any) -> str:
        """A literal on one line, which gives the same value when it is read back."""
        if type(value) is float and (value.is_integer() or value - value):
            return f"{int(value)}.0" if abs(value) < 1 << 63 else self.literal(value).replace("Inf", "1e999")
        text = self.literal(value)
        if type(value) is str and ("\n" in value or "\r" in value or "\0" in value):
            for code, marks in ((13, ["\\r", "\\015"]), (10, ["\\n", "\\012"])):
                if chr(code) in value:
                    spare = (f"({marks[0]}{number})" for number in range(len(value)))
                    mark = next(mark for mark in chain(marks, spare) if mark not in value)
                    text = f"replace({text.replace(chr(code), mark)},'{mark}',char({code}))"
            text = text.replace("\0", "'||char(0)||'")
        return text

    def _text(self, value: Any) -> str:
        return self._texts[type(value)](value)

    def _real(self, number: float) -> str:
        text = repr(number)
        if number and len(text) <= 16 and "e" not in text and "n" not in text:
            return text
        return self._database.rows("SELECT CAST(? AS TEXT)", number)[0][0]  # type: ignore[no-any-return]

    def _csv(self, value: Any) -> str:
        text = self._texts[type(value)](value)
        if value is not None and (not text or self._style.separator in text or CSV_SPECIAL.search(text)):
            return '"' + text.replace('"', '""') + '"'
        return text

    def _html(self, names: list[str], rows: Rows) -> Iterator[str]:
        for row in chain([names] if self._style.headers else [], rows):
            tag = "TH" if row is names else "TD"
            yield "<TR>" + "".join(f"<{tag}>{self._text(cell).translate(HTML)}</{tag}>\n" for cell in row) + "</TR>\n"

    def _insert(self, names: list[str], rows: Rows) -> Iterator[str]:
        columns = f"({','.join(map(quoted_if_need_be, names))})" if self._style.headers else ""
        start = f"INSERT INTO {quoted_if_need_be(self._style.table)}{columns} VALUES("
        return (start + ",".join(map(self.stored, row)) + ");\n" for row in rows)

    def _json(self, names: list[str], rows: Rows) -> Iterator[str]:
        def spelled(value: Any) -> str:
            if type(value) is str or type(value) is bytes:
                return encode_basestring(decode(value) if isinstance(value, bytes) else value)
            return "null" if value is None else self.literal(value).replace("Inf", "1e999")

        keys, before = [encode_basestring(name) + ":" for name in names], "[{"
        for row in rows:
            yield before + ",".join(map(str.__add__, keys, map(spelled, row))) + "}"
            before = ",\n{"
        yield "]\n"

    def _line(self, names: list[str], rows: Rows) -> Iterator[str]:
        sizes, newline = [len(name.encode(errors="replace")) for name in names], self._style.newline
        labels = [" " * (max(5, *sizes) - size) + name for name, size in zip(names, sizes, strict=True)]
        for number, row in enumerate(rows):
            yield newline if number else ""
            yield "".join(f"{label} = {self._text(cell)}{newline}" for label, cell in zip(labels, row, strict=True))

    def _columns(self, names: list[str], rows: Rows) -> Iterator[str]:
        style, size = self._style, 0
        asked = [*style.widths, *[0] * len(names)][: len(names)]
        wraps = [abs(width) or style.wrap for width in asked]
        heads = [_lines(name, wrap)[0] for name, wrap in zip(names, wraps, strict=True)]
        widths = [max(abs(width), len(head)) for width, head in zip(asked, heads, strict=True)]
        table = []
        for row in rows:
            cells = list(map(_lines, map(self._text, row), wraps))
            table.append(list(zip_longest(*cells, fillvalue="")))
            for line in table[-1]:
                widths = list(map(max, widths, map(len, line)))
                size += CELL_BYTES * len(line) + sum(map(len, line))
            self._budget.check_size(size)
            self._database.watch.begin()
        self._budget.check_size(sum(widths))
        bar, above, middle, below = FRAMES[style.mode]

        def rule(marks: str) -> str:
            return marks and marks[0] + marks[2].join(marks[1] * (width + 2) for width in widths) + marks[3] + "\n"

        def padded(line: Row) -> str:
            cells = [(str.rjust if asked[at] < 0 else str.ljust)(text, widths[at]) for at, text in enumerate(line)]
            return f"{bar} {f' {bar} '.join(cells)} {bar}\n" if bar else "  ".join(cells) + "\n"

        if bar:
            centred = [" " * ((width - len(head)) // 2) + head for head, width in zip(heads, widths, strict=True)]
            yield rule(above) + padded(list(map(str.ljust, centred, widths))) + rule(middle)
        elif style.headers:
            yield padded(heads) + padded(["-" * width for width in widths])
        between = "" if all(len(lines) == 1 for lines in table) else rule(middle) if above else "" if bar else "\n"
        for number, lines in enumerate(table):
            yield between if number else ""
            yield from map(padded, lines)
        yield rule(below)


def _lines(text: str, wrap: int) -> list[str]:
    """A cell's lines. `wrap` is the longest, or 0."""
    if text.isprintable() and (not wrap or len(text) <= wrap):
        return [text]
    lines = [line.expandtabs() for line in CONTROL.split(text)]
    if len(lines) > 1 and not lines[-1]:
        lines.pop()
    return [line[at : at + wrap] for line in lines for at in range(0, len(line) or 1, wrap)] if wrap else lines


def query_plan(rows: list[Row], parent: int = 0, margin: str = "") -> Iterator[str]:
    """EXPLAIN QUERY PLAN's rows as a tree."""
    steps = [row for row in rows if row[1] == parent]
    for row in steps:
        yield f"{margin}{'`--' if row is steps[-1] else '|--'}{row[3]}\n"
        yield from query_plan(rows, row[0], margin + ("   " if row is steps[-1] else "|  "))
