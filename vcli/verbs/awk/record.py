"""The current record and its fields."""

from __future__ import annotations

from vcli.verbs.awk.splitting import LONG_TEXT, check_field_count, split_at_blanks
from vcli.verbs.awk.tree import SLOTS
from vcli.verbs.awk.values import Fatal, Input

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.verbs.awk.machine import Machine
    from vcli.verbs.awk.splitting import Splitter
    from vcli.verbs.awk.values import Value

_FIELD_BYTES = 16  # what an empty field counts for against the value limit


class _Assigned(str):
    """The text of a field that was assigned, with the value, which keeps its type and its precision."""

    __slots__ = ("value",)
    value: Value


class Record:
    """`fields` is None until one is wanted, and `text` is None from a change to a field until it is wanted.

    Indexing gives and takes awk values, so a Record can be assigned to as an array can.
    """

    __slots__ = ("_machine", "fields", "splitter", "text")

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self.text: str | None = ""
        self.fields: list[str] | None = None
        self.splitter: Splitter = split_at_blanks

    def whole(self) -> str:
        if self.text is None:
            self.text = self._machine.join(self._machine.texts[SLOTS["OFS"]], self.split())
        return self.text

    def split(self) -> list[str]:
        if self.fields is None:
            if (text := self.text) and len(text) > LONG_TEXT:
                check_field_count(self.splitter, text, self._machine.budget)
            self.fields = self.splitter(text) if text else []
        return self.fields

    def field(self, index: int) -> str:
        if index > 0:
            fields = self.fields or self.split()
            return fields[index - 1] if index <= len(fields) else ""
        if index < 0:
            raise Fatal(f"attempt to access field {index}")
        return self.whole()

    def resize(self, count: int) -> None:
        if count < 0:
            raise Fatal("NF set to negative value")
        self.extend(count)
        del self.split()[count:]
        self.text = None

    def extend(self, count: int) -> None:
        """Add empty fields up to `count`. The text stays as it is."""
        self._machine.budget.check_size(count * _FIELD_BYTES)
        fields = self.split()
        fields += [""] * (count - len(fields))

    def __getitem__(self, index: int) -> Value:
        text = self.field(index)
        return text.value if type(text) is _Assigned and index else Input(text)

    def __setitem__(self, index: int, value: Value) -> None:
        if index < 0:
            raise Fatal(f"attempt to access field {index}")
        text = self._machine.to_text(value)
        if not index:
            self.text, self.fields = str(text), None
            return
        fields = self.fields or self.split()
        if index > len(fields):
            self.extend(index)
        fields[index - 1] = assigned = _Assigned(text)
        assigned.value = value
        self.text = None
