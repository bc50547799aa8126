"""Many records at once, with their fields as columns."""

from __future__ import annotations

from itertools import compress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from vcli.verbs.awk.machine import Machine
    from vcli.verbs.awk.values import Value

    Column = tuple[str, list[Value]]  # one of the types in `tree`, and a result for each row

_NOT_FOR_STR_SPLIT = "\0\r\v\f\x1c\x1d\x1e\x1f"  # the marker below, and what only Python takes for a blank


class Rows:
    """`positions` are the records' places in their batch. `assigned` has the variables that were set for each row."""

    def __init__(self, machine: Machine, records: list[str], positions: Sequence[int]) -> None:
        self._machine = machine
        self.records = records
        self.positions = positions
        self.assigned: dict[int, Column] = {}
        self._source: tuple[Rows, list[Value]] | None = None  # rows that are split already, and which of them these are
        self._flat: list[str] = []  # where all records have `_width` fields: those, with a marker after each record
        self._width = 0
        self._ragged: list[list[str]] = []

    def select(self, mask: list[Value]) -> Rows:
        records = list(compress(self.records, mask))
        if len(records) == len(self.records):
            return self
        rows = Rows(self._machine, records, list(compress(self.positions, mask)) if records else ())
        rows.assigned = {slot: (kind, list(compress(items, mask))) for slot, (kind, items) in self.assigned.items()}
        if self._source or self._flat or self._ragged:
            rows._source = self, mask
        return rows

    def field(self, index: int) -> list[str]:
        """A negative index counts from the last field."""
        if self._source:
            return list(compress(self._source[0].field(index), self._source[1]))
        self._split()
        position = index - 1 if index > 0 else index
        if self._ragged:
            return [fields[position] if -len(fields) <= position < len(fields) else "" for fields in self._ragged]
        if not -self._width <= position < self._width:
            return [""] * len(self.records)
        return self._flat[position % self._width :: self._width + 1]

    def field_counts(self) -> list[float]:
        if self._source:
            return list(compress(self._source[0].field_counts(), self._source[1]))
        self._split()
        return list(map(float, map(len, self._ragged))) or [float(self._width)] * len(self.records)

    def _split(self) -> None:
        if not (self._flat or self._ragged or self._split_evenly()):
            split = self._machine.record.splitter
            self._ragged = [split(record) if record else [] for record in self.records]

    def _split_evenly(self) -> bool:
        """One call cuts all the records, if they turn out to have as many fields each."""
        records, separator, marker = self.records, self._machine.separator, self._machine.rs
        if not separator or separator == marker or not records[0]:
            return False
        width = len(self._machine.record.splitter(records[0]))
        if separator == " ":
            text, marker = "".join(records), "\0"
            if not text.isascii() or any(character in text for character in _NOT_FOR_STR_SPLIT):
                return False
            flat = " \0 ".join(records).split()
        else:
            flat = f"{separator}{marker}{separator}".join(records).split(separator)
        if len(flat) != len(records) * (width + 1) - 1 or flat[width :: width + 1].count(marker) != len(records) - 1:
            return False
        if width < 2 and not (width and all(records)):  # an empty record has no field, not one
            return False
        self._flat, self._width = flat, width
        return True
