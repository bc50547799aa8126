"""The state of one run: variables, the record, open files, and what the special variables mean."""

from __future__ import annotations

from functools import lru_cache
from itertools import chain
from operator import length_hint
from time import monotonic

from vcli.lib.text import codec_for, decode, encode
from vcli.verbs.awk.files import Files
from vcli.verbs.awk.formatting import number_to_text
from vcli.verbs.awk.lexer import KEYWORDS, unescape
from vcli.verbs.awk.reading import MainInput
from vcli.verbs.awk.record import Record
from vcli.verbs.awk.shortcuts import Remembered, plain_numbers, texts_of_values
from vcli.verbs.awk.splitting import (
    ELEMENT_BYTES,
    listed_characters,
    simple_splitter,
    split_at_any,
    split_csv,
    width_splitter,
)
from vcli.verbs.awk.tree import BUILTINS, SLOTS, SPECIAL_ARRAYS, SPECIAL_SCALARS
from vcli.verbs.awk.values import (
    UNSET,
    Array,
    Fatal,
    Input,
    IntegerKey,
    comparable_number,
    input_number,
    misused_array,
    new_array,
    text_to_number,
    to_integer,
    to_number,
    to_truth,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Mapping

    from vcli.core.call import Call
    from vcli.lib.regex import Regex
    from vcli.verbs.awk.splitting import Splitter
    from vcli.verbs.awk.tree import Program
    from vcli.verbs.awk.values import Value

_ROUND = 0.01  # seconds between two rounds of housekeeping
_AUDIT_SHARE = 20  # measuring the arrays takes at most one part in this many of the time
_SCALARS_SHARE = 3  # all the scalars together may be this many times as long as one
_SEPARATORS = {"FS": " ", "OFS": " ", "ORS": "\n", "RS": "\n", "SUBSEP": "\x1c", "FPAT": "[^[:space:]]+"}
_INITIAL: dict[str, Value] = {
    **dict.fromkeys(["NR", "FNR", "NF", "RSTART", "RLENGTH", "IGNORECASE", "ARGC", "ARGIND"], 0.0),
    **dict.fromkeys(["FILENAME", "RT", "FIELDWIDTHS", "ERRNO"], ""),
    **dict.fromkeys(["CONVFMT", "OFMT"], "%.6g"),
    **_SEPARATORS,
}
_CONVFMT, _OFMT = SLOTS["CONVFMT"], SLOTS["OFMT"]
_INITIAL_SLOTS = [_INITIAL[name] for name in SPECIAL_SCALARS]


class Machine:
    """`slots` holds the variables, and `saved_locals` what each call in progress has to put back there.

    Indexing a Machine by slot reads and assigns a special variable, with all that follows from it.
    """

    def __init__(self, call: Call, program: Program) -> None:
        self.call = call
        self.budget = call.budget
        self.program = program
        self.slots: list[Value] = _INITIAL_SLOTS + [new_array() for _ in SPECIAL_ARRAYS]
        self.slots += [UNSET] * (program.slot_count - len(SLOTS))
        for variable in program.globals.values():
            if variable.is_array_from_the_start:
                self.slots[variable.slot] = new_array()
        self.saved_locals: list[list[Value]] = []
        self.result: Value = UNSET  # of the function that is returning
        self.texts: list[Value] = _INITIAL_SLOTS.copy()  # by slot, the separators and formats as plain text
        self.numbers = Remembered(text_to_number, plain_numbers)
        self.input_numbers = Remembered(input_number, plain_numbers)
        self.inputs = Remembered(Input)
        self.is_bytewise: bool = call.options.characters_as_bytes or codec_for(call.process.exported) == "ascii"
        self.is_csv: bool = call.options.csv
        self.rs = "\n"
        self.ignore_case = False
        self.field_mode = "FS"  # or FPAT or FIELDWIDTHS: whichever was assigned last
        self.separators = " "  # the characters that cut fields, where FS is no more than a list of them
        self.is_plain: Callable[[str], bool] = bool  # whether a text has nothing that overrules `separators`
        self.record = Record(self)
        if self.is_csv:
            self.separators, self.is_plain, self.record.splitter = ",", lambda text: '"' not in text, split_csv
        self._warned: set[str] = set()
        self.files = Files(self)
        self.input = MainInput(self)
        self.status = 0
        self.seed = 1.0
        self.random: Iterator[float] | None = None
        self.next_round = self._next_audit = monotonic() + _ROUND
        self._fitting_length = 0

    def tick(self) -> None:
        """Call in every loop. Now and then it checks the limits and passes output on."""
        if monotonic() >= self.next_round:
            self.budget.tick()
            self.files.flush_full_buffers()
            self._audit()
            self.next_round = monotonic() + _ROUND

    def _audit(self) -> None:
        """Measure the arrays when it is due, or sooner if they have grown to a length that would not fit."""
        held = {id(value): value for value in chain(self.slots, *self.saved_locals)}.values()
        arrays = _arrays_among(held)
        self.budget.check_size(sum([len(value) for value in held if isinstance(value, str)]) // _SCALARS_SHARE)
        length, began = sum(map(len, arrays)), monotonic()
        if began >= self._next_audit or length > self._fitting_length:
            self.budget.check_size(size := _total_size(arrays))
            self._next_audit = began + (monotonic() - began) * _AUDIT_SHARE
            self._fitting_length = max(length * self.budget.limits.value_bytes // (size + 1), length * 17 // 16)

    def warn(self, message: str) -> None:
        self.files.stdout.flush()
        self.call.warn(f"warning: {message}")

    def decode(self, data: bytes) -> str:
        """In the C locale each byte past ASCII is a character of its own."""
        return data.decode("ascii", "surrogateescape") if self.is_bytewise else decode(data)

    def in_locale(self, text: str) -> str:
        """Text from the command line or the program, with the characters that `decode` would give."""
        return self.decode(encode(text)) if self.is_bytewise else text

    def for_shell(self, text: str) -> str:
        """The reverse of `in_locale`."""
        return decode(encode(text)) if self.is_bytewise else text

    def to_text(self, value: Value) -> str:
        if type(value) is float:
            return repr(int(value)) if value.is_integer() else number_to_text(value, self.texts[_CONVFMT], self.budget)
        if isinstance(value, str):
            return value
        raise misused_array()

    def to_printed(self, value: Value) -> str:
        if type(value) is float:
            return repr(int(value)) if value.is_integer() else number_to_text(value, self.texts[_OFMT], self.budget)
        return value if isinstance(value, str) else self.to_text(value)

    def texts_of(self, values: list[Value]) -> list[Value] | None:
        """A shortcut for both `to_text` and `to_printed`."""
        return texts_of_values(values, self.texts[_CONVFMT] == self.texts[_OFMT] == "%.6g")

    def join(self, separator: str, parts: list[str]) -> str:
        self.budget.check_size(sum(map(len, parts)) + len(separator) * len(parts))
        return separator.join(parts)

    def compare(self, relation: Callable[[Value, Value], bool], left: Value, right: Value) -> bool:
        if (first := comparable_number(left)) is not None and (second := comparable_number(right)) is not None:
            return relation(first, second)
        return self.compare_texts(relation, left, right)

    def compare_texts(self, relation: Callable[[Value, Value], bool], left: Value, right: Value) -> bool:
        """For values of which one does not count as a number."""
        if isinstance(left, str) and isinstance(right, str) and not self.ignore_case:
            return relation(left, right)
        if (type(left), type(right)) in ((IntegerKey, float), (float, IntegerKey)):
            return relation(float(left), float(right))
        if self.ignore_case:
            return relation(self.to_text(left).lower(), self.to_text(right).lower())
        return relation(self.to_text(left), self.to_text(right))

    def environment(self) -> Mapping[str, str]:
        """For commands and time zones. It follows what the program has done to ENVIRON."""
        if "ENVIRON" not in self.program.globals:
            return self.call.env
        pairs = self.slots[SLOTS["ENVIRON"]].items()
        return {name: self.for_shell(self.to_text(value)) for name, value in pairs if value is not UNSET}

    def regex(self, pattern: str) -> Regex:
        return _compile_pattern(pattern, self.ignore_case, self.is_bytewise)

    def __getitem__(self, slot: int) -> Value:
        return float(len(self.record.split())) if slot == SLOTS["NF"] else self.slots[slot]

    def __setitem__(self, slot: int, value: Value) -> None:
        name = SPECIAL_SCALARS[slot]
        self.slots[slot] = to_number(value) if name in ("NR", "FNR") else value
        if name == "NF":
            self.record.resize(to_integer(to_number(value)))
        elif name in ("OFS", "ORS", "SUBSEP", "CONVFMT", "OFMT"):
            self.record.whole()  # a record that was changed is joined with the old OFS
            self.texts[slot] = str(self.to_text(value))
        elif self.is_csv and name in ("FS", "FPAT", "FIELDWIDTHS", "RS"):
            if (names := "RS" if name == "RS" else "FS/FIELDWIDTHS/FPAT") not in self._warned:
                self._warned.add(names)
                self.warn(f"assignment to {names} has no effect when using --csv")
        elif name in ("FS", "FPAT", "FIELDWIDTHS"):
            self.field_mode = self.slots[SLOTS["PROCINFO"]]["FS"] = name
            self._choose_splitter()
        elif name == "IGNORECASE":
            self.ignore_case = to_truth(value)
            self._choose_splitter()
        elif name == "RS":
            for reader in filter(None, [self.input.reader, *self.files.readers.values()]):
                reader.put_back()
            self.rs = self.to_text(value)
            self._choose_splitter()

    def assign_argument(self, name: str, text: str) -> None:
        """Carry out `name=text` from the command line."""
        if name in KEYWORDS or name in BUILTINS:
            raise Fatal(f"cannot use gawk builtin `{name}' as variable name")
        if name in self.program.functions:
            raise Fatal(f"cannot use function `{name}' as variable name")
        warnings: list[str] = []
        value = Input(self.in_locale(unescape(text, warnings)))
        for warning in warnings:
            self.warn(warning)
        if name in SPECIAL_SCALARS:
            self[SLOTS[name]] = value
        elif variable := self.program.globals.get(name):
            if type(self.slots[variable.slot]) is Array:
                raise Fatal(f"attempt to use scalar `{name}' as an array")
            self.slots[variable.slot] = value

    def _choose_splitter(self) -> None:
        if self.is_csv:
            return
        self.record.split()  # the change holds from the next record on
        setting = self.to_text(self.slots[SLOTS[self.field_mode]])
        self.separators = listed_characters(setting) if self.field_mode == "FS" and self.rs else ""
        self.is_plain = bool
        self.record.splitter = self._splitter(setting)

    def _splitter(self, setting: str) -> Splitter:
        if self.field_mode == "FIELDWIDTHS":
            return width_splitter(setting)
        if self.field_mode == "FS" and len(setting) <= 1:
            split = simple_splitter(setting)
            return split if self.rs or not setting else lambda text: split(text.replace("\n", setting))
        if separators := self.separators:
            return lambda text: split_at_any(separators, text)
        regex, budget = self.regex(setting), self.budget
        if self.field_mode == "FS":
            return lambda text: regex.split(text, budget)
        from vcli.verbs.awk.contents import ContentSplitter

        splitter = ContentSplitter(regex, budget)
        self.separators, self.is_plain = splitter.separator, splitter.is_plain
        return splitter.split


@lru_cache(maxsize=256)
def _compile_pattern(pattern: str, ignore_case: bool, bytewise: bool) -> Regex:
    from vcli.lib.regex import Regex, RegexError, compile_regex
    from vcli.lib.regex.parser import AwkParser

    try:
        if not bytewise:
            return compile_regex(pattern, "awk", ignore_case=ignore_case)
        parser = AwkParser(encode(pattern).decode("ascii", "surrogateescape"), ignore_case, bytewise=True)
        return Regex(parser.parse(), parser.groups)
    except RegexError as error:
        raise Fatal(f"invalid regexp: {error}: /{pattern}/") from None


def _arrays_among(values: Iterable[Value]) -> list[Array]:
    """One that several names share is given once."""
    return list({id(value): value for value in values if type(value) is Array}.values())


def _total_size(arrays: list[Array]) -> int:
    size = 0
    for array in arrays:
        size += len(array) * ELEMENT_BYTES + sum(map(len, array)) + sum(map(length_hint, array.values()))
        if Array in map(type, array.values()):
            size += _total_size(_arrays_among(array.values()))
    return size
