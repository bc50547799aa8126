"""The awk verb: its flags, its program's text, and its error messages."""

from __future__ import annotations

from functools import lru_cache

from vcli.core.options import Option, UsageError
from vcli.core.verb import Verb
from vcli.lib.problems import Failure
from vcli.lib.text import decode
from vcli.limits import Stop
from vcli.verbs.awk.compiler import Compiler
from vcli.verbs.awk.machine import Machine
from vcli.verbs.awk.parser import Parser
from vcli.verbs.awk.resolver import resolve
from vcli.verbs.awk.runner import run
from vcli.verbs.awk.tree import SLOTS, ProgramError
from vcli.verbs.awk.values import Fatal, Input

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.core.call import Call
    from vcli.verbs.awk.tree import Program

_OPTIONS = (
    Option("-F", "--field-separator", value="FS", help="separate fields by this regex"),
    Option("-v", "--assign", value="NAME=VALUE", repeat=True, help="set a variable before the program starts"),
    Option("-f", "--file", value="FILE", repeat=True, help="read the program from a file"),
    Option("-e", "--source", value="TEXT", repeat=True, help="take this as program text"),
    Option("-i", "--include", value="FILE", repeat=True, help="load a library; `inplace` edits the files in place"),
    Option("-b", "--characters-as-bytes", help="take each byte for a character, as under LC_ALL=C"),
    Option("-k", "--csv", help="read CSV: a quoted field may hold commas, newlines and doubled quotes"),
    Option("-r", "--re-interval", help="allow {n,m} in regexes, as is always so"),
    Option("-V", "--version", help="print the version of gawk that this follows"),
)
_VERSION = "5.2.1"
_COMMAND_LINE = "cmd. line"
_PROCINFO: dict[str, str | float] = {
    "FS": "FS",
    "version": _VERSION,
    "platform": "posix",
    "strftime": "%a %b %e %H:%M:%S %Z %Y",
}
_PROCINFO |= dict.fromkeys(["uid", "euid", "gid", "egid"], 1000.0)
_SUFFIX_NAMES = ("inplace::suffix", "INPLACE_SUFFIX")


class _Source:
    """The pieces of a program, each with the name that messages call it by, as one text."""

    def __init__(self, pieces: list[tuple[str, str]]) -> None:
        self._pieces = pieces
        self.text = "".join([text + "\n" for _, text in pieces])

    def locate(self, offset: int) -> tuple[str, str, int]:
        """`name:line`, the text of that line, and the column."""
        offset = min(offset, len(self.text) - 1)
        for name, text in self._pieces:  # noqa: B007
            if offset <= len(text):
                break
            offset -= len(text) + 1
        start, number = text.rfind("\n", 0, offset) + 1, text.count("\n", 0, offset) + 1
        return f"{name}:{number}", text[start:].partition("\n")[0], offset - start


def _awk(call: Call) -> int:
    if call.options.version:
        call.print(f"GNU Awk {_VERSION} (as vcli implements it)")
        return 0
    source = _read_source(call)
    try:
        program = _parse(source.text)
    except ProgramError as error:
        where, line, column = source.locate(error.offset)
        if error.pointed:
            call.warn(f"{where}: {line}")
        raise Failure(f"{where}: {' ' * column + '^ ' if error.pointed else ''}{error}") from None
    for warning, offset in program.warnings:
        call.warn(f"{source.locate(offset)[0]}: warning: {warning}")
    machine = Machine(call, program)
    try:
        _execute(machine, source)
    except Stop:
        machine.files.salvage()
        raise
    del machine.record, machine.files, machine.input  # they refer back to it, which only the collector would undo
    return machine.status


def _execute(machine: Machine, source: _Source) -> None:
    try:
        _set_up(machine)
        run(Compiler(machine))
    except Fatal as fatal:
        machine.files.stdout.flush()
        machine.call.warn(f"{_context(machine, source, fatal)}fatal: {fatal}")
        machine.status = 2
    machine.files.close_all()


def _context(machine: Machine, source: _Source, fatal: Fatal) -> str:
    where = "" if fatal.offset is None else f"{source.locate(fatal.offset)[0]}: "
    name, number = (machine.to_text(machine.slots[SLOTS[name]]) for name in ("FILENAME", "FNR"))
    return where if number == "0" else f"{where}(FILENAME={name} FNR={number}) "


@lru_cache(maxsize=32)
def _parse(text: str) -> Program:
    return resolve(Parser(text).parse())


def _read_source(call: Call) -> _Source:
    pieces = []
    for option, value in call.options.given:
        if option == "source":
            pieces.append((_COMMAND_LINE, value))
        elif option == "file" or (option == "include" and value != "inplace"):
            pieces.append((value, _read_file(call, value)))
    if not (call.options.file or call.options.source):
        if not call.args:
            raise UsageError("no program given")
        pieces.append((_COMMAND_LINE, call.args.pop(0)))
    return _Source(pieces)


def _read_file(call: Call, name: str) -> str:
    path = f"{name}.awk" if not call.fs.exists(name) and call.fs.exists(f"{name}.awk") else name
    try:
        return decode(call.input(path).read())
    except OSError as error:
        raise Failure(f"fatal: cannot open source file `{name}' for reading: {error.strerror}", 2) from None


def _set_up(machine: Machine) -> None:
    call, slots = machine.call, machine.slots
    for index, arg in enumerate([call.name, *call.args]):
        slots[SLOTS["ARGV"]][str(index)] = Input(machine.in_locale(arg))
    slots[SLOTS["ARGC"]] = len(call.args) + 1.0
    slots[SLOTS["PROCINFO"]].update(_PROCINFO)
    if machine.is_csv:
        slots[SLOTS["PROCINFO"]]["CSV"] = 1.0
    if "ENVIRON" in machine.program.globals:
        slots[SLOTS["ENVIRON"]].update({name: Input(machine.in_locale(value)) for name, value in call.env.items()})
    suffix = ""
    for option, value in call.options.given:
        if option == "field_separator":
            machine.assign_argument("FS", value)
        elif option == "assign":
            name, equals, text = value.partition("=")
            if not equals:
                raise UsageError(f"`{value}' argument to `-v' not in `var=value' form")
            if name in _SUFFIX_NAMES:
                suffix = text
            elif name.isidentifier() and name.isascii():
                machine.assign_argument(name, text)
            else:
                raise Fatal(f"`{name}' is not a legal variable name")
    if "inplace" in call.options.include:
        from vcli.verbs.awk.inplace import InPlace

        machine.input.in_place = InPlace(machine, suffix)


awk, gawk = (
    Verb(
        name,
        "Scan and process text by patterns",
        _awk,
        _OPTIONS,
        usage="PROGRAM [FILE | NAME=VALUE]...",
        stop_at_operand=True,
        failure_status=2,
    )
    for name in ("awk", "gawk")
)
