"""Many records at once, with their fields as columns."""

from __future__ import annotations

from itertools import compress

from vcli.verbs.awk.splitting import split_at_any, split_at_blanks
from vcli.verbs.awk.tree import FIELD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from vcli.verbs.awk.machine import Machine
    from vcli.verbs.awk.values import Value

    Column = tuple[str, list[Value]]  # one of the types in `tree`, and a result for each row

_NOT_FOR_STR_SPLIT = "\r\v\f\x1c\x1d\x1e\x1f"  # what only Python takes for a blank


class Unsuited(Exception):
    """The batch has to be run a record at a time."""


class Rows:
    """
    positions: the records' places in their batch.
    assigned:  by slot, the variables that were set for each row.
    edited:    by number, the fields that were.
    is_stale:  some of the records were changed in a selection, so that none can be read here.
    """

    def __init__(self, machine: Machine, records: list[str], positions: Sequence[int]) -> None:
        self._machine = machine
        self.positions = positions
        self.assigned: dict[int, Column] = {}
        self.replace_records(records)

    def __len__(self) -> int:
        return len(self._records)

    def replace_records(self, records: list[str]) -> None:
        self._records = records
        self.edited: dict[int, Column] = {}
        self.is_stale = False
        self._source: tuple[Rows, list[Value]] | None = None  # rows that are split already, and which of them these are
        self._flat: list[str] = []  # where all records have `_width` fields: those, with a marker after each record
        self._width = 0
        self._ragged: list[list[str]] = []

    def select(self, mask: list[Value]) -> Rows:
        records = list(compress(self._records, mask))
        if len(records) == len(self):
            return self
        rows = Rows(self._machine, records, list(compress(self.positions, mask)) if records else ())
        rows.assigned, rows.edited = _selected(self.assigned, mask), _selected(self.edited, mask)
        rows.is_stale = self.is_stale
        if self._source or self._flat or self._ragged:
            rows._source = self, mask
        return rows

    def records(self) -> list[str]:
        """As they were before any field was `edited`."""
        if self.is_stale:
            raise Unsuited
        return self._records

    def field(self, index: int) -> Column:
        """A negative index counts from the last field."""
        if self.is_stale or (index < 0 and self.edited):
            raise Unsuited
        return self.edited.get(index) or (FIELD, self._field(index))

    def field_counts(self) -> list[float]:
        if self.is_stale:
            raise Unsuited
        least = float(max(self.edited, default=0))
        return [max(count, least) for count in self._field_counts()] if least else self._field_counts()

    def _field(self, index: int) -> list[str]:
        if self._source:
            return list(compress(self._source[0]._field(index), self._source[1]))
        self._split()
        position = index - 1 if index > 0 else index
        if self._ragged:
            return [fields[position] if -len(fields) <= position < len(fields) else "" for fields in self._ragged]
        if not -self._width <= position < self._width:
            return [""] * len(self)
        return self._flat[position % self._width :: self._width + 1]

    def _field_counts(self) -> list[float]:
        if self._source:
            return list(compress(self._source[0]._field_counts(), self._source[1]))
        self._split()
        return list(map(float, map(len, self._ragged))) or [float(self._width)] * len(self)

    def _split(self) -> None:
        if not (self._flat or self._ragged or self._split_evenly()):
            split = self._machine.record.splitter
            self._ragged = [split(record) if record else [] for record in self._records]

    def _split_evenly(self) -> bool:
        """One call cuts all the records, if they turn out to have as many fields each."""
        records, separators, split = self._records, self._machine.separators, self._machine.record.splitter
        text, marker = "".join(records), "\0"
        if not separators or not records[0] or marker in text or marker in separators:
            return False
        if split is not split_at_blanks:
            flat = split_at_any(separators, f"{separators[0]}{marker}{separators[0]}".join(records))
        elif text.isascii() and not any(character in text for character in _NOT_FOR_STR_SPLIT):
            flat = f" {marker} ".join(records).split()
        else:
            return False
        width = len(split(records[0]))
        if len(flat) != len(records) * (width + 1) - 1 or flat[width :: width + 1].count(marker) != len(records) - 1:
            return False
        if width < 2 and not (width and all(records)):  # an empty record has no field, not one
            return False
        self._flat, self._width = flat, width
        return True


def _selected(columns: dict[int, Column], mask: list[Value]) -> dict[int, Column]:
    return {place: (kind, list(compress(items, mask))) for place, (kind, items) in columns.items()}
