"""Bytes to records, and the walk through the files that the operands name."""

from __future__ import annotations

from vcli.verbs.awk.splitting import ELEMENT_BYTES
from vcli.verbs.awk.tree import SLOTS
from vcli.verbs.awk.values import Fatal, Input, to_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from vcli.core.streams import Channel
    from vcli.verbs.awk.inplace import InPlace
    from vcli.verbs.awk.machine import Machine

NR, FNR, RT, FILENAME, ERRNO = (SLOTS[name] for name in ("NR", "FNR", "RT", "FILENAME", "ERRNO"))
BATCH_SIZE = 96 << 10  # characters cut into records at a time: their fields then fit in the processor's cache


class Reader:
    """Records come in batches. `pending` holds the rest of the batch, and `terminator` is RT for each of them."""

    __slots__ = ("_at", "_channel", "_machine", "_text", "pending", "terminator")

    def __init__(self, channel: Channel, machine: Machine) -> None:
        self._channel = channel
        self._machine = machine
        self._text = ""  # read, and from `_at` on not yet cut into records
        self._at = 0
        self.pending: Iterator[str] = iter(())
        self.terminator = ""

    def read(self) -> str | None:
        record = next(self.pending, None)
        if record is None and self.refill():
            record = next(self.pending)
        if record is not None:
            self._machine.slots[RT] = self.terminator
        return record

    def refill(self) -> list[str]:
        """Start the next batch, and give it. It is empty at the end."""
        separator = self._machine.rs
        if self._machine.is_csv:
            batch = self._cut_as_csv()
        elif len(separator) == 1 and separator.isascii():
            batch = self._cut_at_character(separator)
        else:
            batch = self._cut_at_regex(separator)
        self.pending = iter(batch)
        return batch

    def put_back(self) -> None:
        """Forget how the pending records were cut, because RS changes."""
        self._at -= sum(len(record) + len(self.terminator) for record in self.pending)

    def _cut_at_character(self, separator: str) -> list[str]:
        if self._at >= len(self._text):
            self._text, self._at = self._next_block(separator), 0
            if not self._text:
                return self._last_record()
        text, start = self._text, self._at
        end = text.rfind(separator, start, start + BATCH_SIZE)
        if end < 0 and (end := text.find(separator, start)) < 0:
            self._text, self._at = text[start:] + (more := self._next_block(separator)), 0
            return self._cut_at_character(separator) if more else self._last_record()
        self._at, self.terminator = end + 1, separator
        return text[start:end].split(separator)

    def _cut_as_csv(self) -> list[str]:
        """Lines without their CRs, where one with an odd number of quotes runs on to the next that has."""
        records: list[str] = []
        begun: list[str] = []
        size = 0
        while not records and (lines := self._cut_at_character("\n")):
            text, ending = "\n".join(lines), self.terminator
            bare = [line.removesuffix("\r") for line in lines] if "\r" in text else lines
            if not begun and '"' not in text:
                return bare
            self._machine.budget.check_size(size := size + len(text) + ELEMENT_BYTES * len(lines))
            for line in bare:
                if line.count('"') % 2 != bool(begun):
                    begun.append(line)
                else:
                    records.append("\n".join([*begun, line]) if begun else line)
                    begun.clear()
            if records and begun:  # the next batch starts with the unfinished record
                self._at -= sum(map(len, lines[-len(begun) :])) + len(begun)
        return records or (["\n".join(begun) + ending] if begun else [])

    def _next_block(self, separator: str) -> str:
        return self._machine.decode(next(self._channel.blocks(separator.encode()), b""))

    def _cut_at_regex(self, separator: str) -> list[str]:
        if more := self._channel.read():
            self._text, self._at = self._text[self._at :] + self._machine.decode(more), 0
        text, machine = self._text, self._machine
        while not separator and text.startswith("\n", self._at):
            self._at += 1
        regex, at = machine.regex(separator or "\n\n+|\n$"), self._at
        while at < len(text) and (match := regex.search(text, machine.budget, at)):
            start, end = match.span()
            if end > start:
                record = text[self._at : start]
                self._at, self.terminator = end, text[start:end]
                return [record]
            at = end + 1
        return self._last_record()

    def _last_record(self) -> list[str]:
        rest = self._text[self._at :]
        self._at, self.terminator = len(self._text), ""
        return [rest] if rest else []


class MainInput:
    """The files in ARGV, one after another. `begin_file` runs BEGINFILE, and says whether to skip the file."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._index = 0
        self._found_a_file = False
        self.reader: Reader | None = None
        self.begin_file: Callable[[], object] = lambda: None
        self.end_file: Callable[[], object] = lambda: None
        self.in_place: InPlace | None = None

    def read(self) -> str | None:
        """The next record, counted in NR and FNR."""
        while reader := self.current():
            if (record := reader.read()) is not None:
                self._machine.slots[NR] += 1.0
                self._machine.slots[FNR] += 1.0
                return record
            self.close_file()
        return None

    def current(self) -> Reader | None:
        """The open file, or else the next one; None after the last."""
        while not self.reader and (name := self._next_name()):
            self._open(name)
        return self.reader

    def close_file(self) -> None:
        if self.reader:
            self.reader.put_back()
            self.reader = None
            self.end_file()
            if self.in_place:
                self.in_place.finish()

    def _next_name(self) -> str | None:
        machine = self._machine
        arguments = machine.slots[SLOTS["ARGV"]]
        while self._index + 1 < to_number(machine.slots[SLOTS["ARGC"]]):
            machine.tick()
            self._index += 1
            operand = machine.to_text(arguments.get(str(self._index), ""))
            name, equals, text = operand.partition("=")
            if equals and name.isidentifier() and name.isascii():
                machine.assign_argument(name, text)
            elif operand:
                machine.slots[SLOTS["ARGIND"]] = float(self._index)
                self._found_a_file = True
                return operand
        if self._found_a_file:
            return None
        self._found_a_file = True
        return "-"

    def _open(self, name: str) -> None:
        machine, slots = self._machine, self._machine.slots
        slots[FILENAME], slots[FNR], slots[ERRNO] = Input(name), 0.0, ""
        try:
            reader = Reader(machine.call.input(machine.for_shell(name)), machine)
        except OSError as error:
            slots[ERRNO] = error.strerror
            if self.begin_file():
                return
            if not isinstance(error, IsADirectoryError):
                raise Fatal(f"cannot open file `{name}' for reading: {error.strerror}") from None
            machine.warn(f"command line argument `{name}' is a directory: skipped")
            return
        self.reader = reader
        if self.in_place:
            self.in_place.start(machine.for_shell(name))
        if self.begin_file():
            self.close_file()
