"""Many records at once, with their fields as columns."""

from __future__ import annotations

from itertools import compress, repeat
from operator import itemgetter

from vcli.verbs.awk.record import Record
from vcli.verbs.awk.splitting import split_at_any, split_at_blanks
from vcli.verbs.awk.tree import SLOTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from vcli.verbs.awk.machine import Machine
    from vcli.verbs.awk.values import Value

    Column = list[Value]  # a result for each row

_NOT_FOR_STR_SPLIT = "\r\v\f\x1c\x1d\x1e\x1f"  # what only Python takes for a blank


class Rows:
    """What a Record gives, for each of many.

    positions: the records' places in their batch.
    known:     by slot, what a variable has been given for each row; for an array, the pieces that split filled it with.
    highest:   no later field is asked for, nor the number of fields; or -1.
    """

    def __init__(self, machine: Machine, records: list[str], positions: Sequence[int], highest: int) -> None:
        self._machine = machine
        self._records = records
        self.positions = positions
        self._highest = highest
        self.known: dict[int, Column] = {}
        self._assigned: dict[int, Column] = {}  # by number, the values that fields were given
        self._source: tuple[Rows, Column] | None = None  # rows that are split already, and which of them these are
        self._flat: list[str] = []  # where all records have `_width` fields: those, with a marker after each record
        self._width = 0
        self._ragged: list[list[str]] = []

    def __len__(self) -> int:
        return len(self._records)

    @property
    def is_split(self) -> bool:
        return bool(self._source or self._flat or self._ragged)

    def select(self, mask: Column) -> Rows:
        if all(mask):
            return self
        records = list(compress(self._records, mask))
        rows = Rows(self._machine, records, list(compress(self.positions, mask)) if records else (), self._highest)
        rows.known, rows._assigned = _selected(self.known, mask), _selected(self._assigned, mask)
        if self.is_split:
            rows._source = self, mask
        return rows

    def with_field(self, number: int, values: Column) -> Rows:
        records = self._records if number else list(map(str, self._texts(values)))
        rows = Rows(self._machine, records, self.positions, self._highest)
        rows.known = self.known.copy()
        if number:
            rows._assigned, rows._source = self._assigned | {number: values}, (self, [])
        return rows

    def values(self, number: int) -> Column:
        return self._assigned.get(number) or self._machine.inputs.column(self.texts(number))

    def texts(self, number: int) -> list[str]:
        if number in self._assigned:
            return self._texts(self._assigned[number])
        return self._as_read(number) if number else self._rebuilt() if self._assigned else self._records

    def counts(self) -> list[int]:
        counts, least = self._counts_as_read(), max(self._assigned, default=0)
        return [max(count, least) for count in counts] if least and least > min(counts) else counts

    def _texts(self, values: Column) -> list[str]:
        return self._machine.texts_of(values) or list(map(self._machine.to_text, values))

    def _rebuilt(self) -> list[str]:
        counts, separator = self.counts(), self._machine.texts[SLOTS["OFS"]]
        if counts.count(counts[0]) == len(counts):
            return list(map(separator.join, zip(*map(self.texts, range(1, counts[0] + 1)), strict=True)))
        record, texts = Record(self._machine), []
        record.splitter = self._machine.record.splitter
        for row, record.text in enumerate(self._records):
            record.fields = None
            for number, values in self._assigned.items():
                record[number] = values[row]
            texts.append(record.whole())
        return texts

    def _as_read(self, number: int) -> list[str]:
        if self._source:
            return _chosen(self._source[0]._as_read(number), self._source[1])
        self._split()
        if self._ragged:
            try:
                return list(map(itemgetter(number - 1), self._ragged))
            except IndexError:
                return [fields[number - 1] if number <= len(fields) else "" for fields in self._ragged]
        return self._flat[number - 1 :: self._width + 1] if number <= self._width else [""] * len(self)

    def _counts_as_read(self) -> list[int]:
        if self._source:
            return _chosen(self._source[0]._counts_as_read(), self._source[1])
        self._split()
        return list(map(len, self._ragged)) or [self._width] * len(self)

    def _split(self) -> None:
        if not (self._flat or self._ragged or self._split_plainly()):
            split = self._machine.record.splitter
            self._ragged = [split(record) if record else [] for record in self._records]

    def _split_plainly(self) -> bool:
        """By `str.split`, if that gives the same: in one call, if the records have as many fields each."""
        machine, records = self._machine, self._records
        separators, split = machine.separators, machine.record.splitter
        if not separators or "\0" in separators or not all(records):
            return False
        text = "".join(records)
        if "\0" in text or not machine.is_plain(text):
            return False
        separator = None if split is split_at_blanks else separators[0]
        if not separator and (not text.isascii() or any(character in text for character in _NOT_FOR_STR_SPLIT)):
            return False
        width = len(split(records[0]))
        if len(separators) > 1 or not 0 < self._highest < width - 2:
            text = f"{separators[0]}\0{separators[0]}".join(records)
            flat = split_at_any(separators, text) if separator else text.split()
            is_even = len(flat) == len(records) * (width + 1) - 1
            if width and is_even and flat[width :: width + 1].count("\0") == len(records) - 1:
                self._flat, self._width = flat, width
                return True
        if len(separators) == 1:
            self._ragged = list(map(str.split, records, repeat(separator), repeat(self._highest)))
        return bool(self._ragged)


def _chosen(column: Column, mask: Column) -> Column:
    return list(compress(column, mask)) if mask else column


def _selected(columns: dict[int, Column], mask: Column) -> dict[int, Column]:
    return {place: list(compress(column, mask)) for place, column in columns.items()}
