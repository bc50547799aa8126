"""How ls shows a list of entries: one a line, in columns, between commas or in the long form."""

from __future__ import annotations

from vcli.core.options import UsageError
from vcli.fs.nodes import Link
from vcli.lib.modes import mode_string
from vcli.lib.quoting import quote_name, quote_name_if_needed, quote_value
from vcli.verbs.files.common import OWNER, OWNER_ID, c_escaped, disk_bytes, link_count, size_format, time_of, type_mark

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.core.call import Call
    from vcli.core.options import Options
    from vcli.fs.nodes import Node

QUOTING_STYLES: dict[str, Callable[[str], str]] = {
    "literal": str,
    "shell": quote_name_if_needed,
    "shell-escape": quote_name_if_needed,
    "shell-always": quote_name,
    "shell-escape-always": quote_name,
    "c": lambda name: '"' + c_escaped(name).replace('"', '\\"') + '"',
    "escape": lambda name: c_escaped(name).replace(" ", "\\ "),
    "locale": quote_value,
}
_SYNONYMS = {"verbose": "long", "horizontal": "across"}
_GAP = 2  # between columns


class Item:
    __slots__ = ("known", "name", "node", "path")

    def __init__(self, name: str, path: str, node: Node) -> None:
        self.name = name
        self.path = path
        self.node = node
        self.known = True  # or else only its name and its kind can be told


def _chosen_format(options: Options) -> str:
    chosen = "single-column"
    for flag, value in options.given:
        if flag == "format":
            chosen = _SYNONYMS.get(value, value)
        elif flag in ("no_owner", "o", "numeric_uid_gid", "full_time"):
            chosen = "long"
        elif flag == "one" and chosen != "long":
            chosen = "single-column"
    return chosen


def _mode(item: Item) -> str:
    return mode_string(item.node.mode, item.node.kind)


def _unknown(column: Callable[[Item], str], item: Item) -> str:
    return item.node.kind + "?" * 9 if column is _mode else "?"


def _aligned(cells: list[str], measured: list[str]) -> list[str]:
    width = max(map(len, measured))
    return [cell.rjust(width) for cell in cells]


class Layout:
    def __init__(self, call: Call) -> None:
        self.call = call
        options = self.options = call.options
        self.format = _chosen_format(options)
        self.long = self.format == "long"
        self.room = options.block_size or size_format("1024")
        self.columns: list[Callable[[Item], str]] = []  # what stands before the name, aligned to the right
        if options.inode:
            self.columns.append(lambda item: str(item.node.inode))
        if options.size:
            self.columns.append(lambda item: self.room(disk_bytes(item.node)))
        if self.long:
            self._add_long_columns()

    def _add_long_columns(self) -> None:
        from vcli.verbs.files.times import time_format

        options, fs = self.options, self.call.fs
        style = options.time_style or ("full-iso" if options.full_time else self.call.env.get("TIME_STYLE", "locale"))
        try:
            self.show_time = time_format(style, self.call.env)
        except ValueError:
            raise UsageError(f"invalid argument {quote_value(style)} for ‘time style’", 2) from None
        owner = str(OWNER_ID) if options.numeric_uid_gid else OWNER
        owner_count = (not options.no_owner) + (not (options.o or options.no_group)) + options.author
        show_size = options.block_size or str
        self.columns += [
            _mode,
            lambda item: str(link_count(fs, item.path, item.node)),
            *[lambda item: owner] * owner_count,
            lambda item: show_size(item.node.size),
        ]

    def quoted(self, name: str) -> str:
        text = QUOTING_STYLES[self.options.quoting_style](name)
        if self.options.hide_control_chars:
            return "".join(character if character.isprintable() else "?" for character in text)
        return text

    def show_total(self, items: list[Item]) -> None:
        if self.long or self.options.size:
            total = sum(disk_bytes(item.node) for item in items if item.known)
            self.call.print(f"total {self.room(total)}", self.options.end)

    def show(self, items: list[Item], measured: list[Item]) -> None:
        """Print `items`, in columns wide enough for all of `measured`."""
        if not items:
            return
        lines = self._names(items)
        if self.columns:
            table = [self._column(column, items, measured) for column in self.columns]
            lines = list(map(" ".join, zip(*table, lines, strict=True)))
        if self.format == "commas":
            lines = _between_commas(lines, self._line_width())
        elif self.format in ("vertical", "across"):
            lines = self._in_columns(lines)
        self.call.budget.check_size(sum(map(len, lines)))
        self.call.print(self.options.end.join(lines), self.options.end)

    def _column(self, column: Callable[[Item], str], items: list[Item], measured: list[Item]) -> list[str]:
        self.call.tick()
        cells = [column(item) if item.known else _unknown(column, item) for item in items]
        if self.format == "commas":
            return cells
        return _aligned(cells, cells if len(items) == len(measured) else list(map(column, measured)))

    def _names(self, items: list[Item]) -> list[str]:
        options = self.options
        if self.long:
            return [self._time_and_name(item) for item in items]
        if options.marks or options.hide_control_chars or options.quoting_style != "literal":
            return [self.quoted(item.name) + self._mark(item.node) for item in items]
        return [item.name for item in items]

    def _time_and_name(self, item: Item) -> str:
        self.call.tick()
        if not item.known:
            return f"{'?':>{len(self.show_time(0))}} {self.quoted(item.name)}"
        start = f"{self.show_time(time_of(item.node, self.options.time))} {self.quoted(item.name)}"
        if not isinstance(item.node, Link):
            return start + self._mark(item.node)
        target = self.call.fs.lookup(item.path) if self.options.marks != "slash" else None
        return f"{start} -> {self.quoted(item.node.target)}{self._mark(target) if target else ''}"

    def _mark(self, node: Node) -> str:
        mark = type_mark(node)
        return (
            mark if mark in {"slash": "/", "file-type": "/@|", "classify": "/@|*"}.get(self.options.marks, "") else ""
        )

    def _line_width(self) -> float:
        columns = self.call.env.get("COLUMNS", "")
        width = self.options.width if self.options.width is not None else int(columns) if columns.isdecimal() else 80
        return width or float("inf")

    def _in_columns(self, cells: list[str]) -> list[str]:
        limit = self._line_width()
        if limit == float("inf"):
            return ["  ".join(cells)]
        for count in range(max(1, min(len(cells), -(-int(limit) // 3))), 0, -1):
            self.call.tick()
            height = -(-len(cells) // count)
            if self.format == "across":
                columns = [cells[start::count] for start in range(count)]
            else:
                columns = [cells[start * height : (start + 1) * height] for start in range(count)]
            widths = [max(map(len, column), default=0) + _GAP for column in columns]
            if sum(max(3, width) for width in widths[:-1]) + max(3, widths[-1] - _GAP) < limit:
                break
        return [self._row([column[row] for column in columns if row < len(column)], widths) for row in range(height)]

    def _row(self, cells: list[str], widths: list[int]) -> str:
        tab, line, start = self.options.tabsize, "", 0
        for cell, width in zip(cells[:-1], widths, strict=False):
            line, at = line + cell, start + len(cell)
            start += width
            while at < start:
                jumps = tab > 0 and start // tab > (at + 1) // tab
                line, at = (line + "\t", at + tab - at % tab) if jumps else (line + " ", at + 1)
        return line + cells[-1]


def _between_commas(cells: list[str], limit: float) -> list[str]:
    lines, length = [[cells[0]]], len(cells[0])
    for cell in cells[1:]:
        length += len(cell) + 2
        if length >= limit:
            lines.append([])
            length = len(cell)
        lines[-1].append(cell)
    return [", ".join(line) + "," * (line is not lines[-1]) for line in lines]
