"""A script as closures: for each command, a test of its address and an action. They hold no state of a run."""

from __future__ import annotations

from functools import lru_cache

from vcli.lib.caching import LONGEST_KEPT
from vcli.lib.lazy import lazy
from vcli.lib.text import decode, encode, in_blocks
from vcli.verbs.sed.addresses import OPEN, compile_test, first_state
from vcli.verbs.sed.parser import Parser
from vcli.verbs.sed.run import DELETE, END, QUIT, Run
from vcli.verbs.sed.script import LINE
from vcli.verbs.sed.substitute import compile_substitution

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.core.streams import Channel
    from vcli.limits import Budget
    from vcli.verbs.sed.addresses import Test
    from vcli.verbs.sed.blocks import BlockEditor
    from vcli.verbs.sed.parser import Source
    from vcli.verbs.sed.script import Command, Script

    Action = Callable[[Run], int | None]

_BYTES_PER_CHARACTER = 64  # what a script's text counts against the value limit, for its closures
_LISTED = {92: "\\\\", 7: "\\a", 8: "\\b", 12: "\\f", 10: "\\n", 13: "\\r", 9: "\\t", 11: "\\v"}


class Program:
    def __init__(self, script: Script, budget: Budget | None) -> None:
        self.script = script
        self.steps: list[tuple[Test | None, Action]] = []
        for at, command in enumerate(script.commands):
            if budget:
                budget.tick()
            # A block is a jump past its end, which is taken when its address does not match.
            test = compile_test(command, at, script, command.negated != (command.name == "{"))
            self.steps.append((test, _action(command, at, script)))

    @lazy
    def blocks(self) -> BlockEditor:
        from vcli.verbs.sed.blocks import BlockEditor

        return BlockEditor(self.script)


def compile_program(sources: tuple[Source, ...], extended: bool, sandbox: bool, codec: str, budget: Budget) -> Program:
    if (size := sum([len(text) for _, text in sources])) <= LONGEST_KEPT:
        return _remembered(sources, extended, sandbox, codec)
    budget.check_size(size * _BYTES_PER_CHARACTER)
    return Program(Parser(extended, sandbox, codec, budget).parse(sources), budget)


@lru_cache(maxsize=32)
def _remembered(sources: tuple[Source, ...], extended: bool, sandbox: bool, codec: str) -> Program:
    return Program(Parser(extended, sandbox, codec, None).parse(sources), None)


def _action(command: Command, index: int, script: Script) -> Action:
    if command.name in _PLAIN:
        return _PLAIN[command.name]
    if command.name == "s":
        return compile_substitution(command.substitution, script)
    if command.name in "b{":
        target = command.target
        return lambda run: target
    if command.name == "c":
        return lambda run: _change(run, command, index)
    act = _WITH_ARGUMENT[command.name]
    return lambda run: act(run, command)


def _delete_first_line(run: Run) -> int:
    _, found, run.space = run.space.partition(run.separator)
    return 0 if found else DELETE


def _print_first_line(run: Run) -> None:
    line, found, _ = run.space.partition(run.separator)
    run.output.line(line, bool(found) or run.terminated)


def _get(run: Run) -> None:
    run.space, run.terminated = run.hold, run.hold_terminated


def _get_more(run: Run) -> None:
    run.add_line(run.hold)
    run.terminated = run.hold_terminated


def _hold(run: Run) -> None:
    run.hold, run.hold_terminated = run.space, run.terminated


def _hold_more(run: Run) -> None:
    _exchange(run)
    _get_more(run)
    _exchange(run)


def _exchange(run: Run) -> None:
    run.space, run.hold = run.hold, run.space
    run.terminated, run.hold_terminated = run.hold_terminated, run.terminated


def _zap(run: Run) -> None:
    run.space = ""


def _next(run: Run) -> int | None:
    if not run.input.pending and run.input.at_end():
        return END
    if not run.quiet:
        run.output.line(run.space, run.terminated)
    run.space = run.next_line()
    return None


def _next_appended(run: Run) -> int | None:
    if not run.input.pending and run.input.at_end():
        return DELETE if run.call.options.posix else END
    run.add_line(run.next_line())
    return None


def _branch_on_replacement(run: Run, command: Command) -> int | None:
    replaced, run.replaced = run.replaced, False
    return command.target if replaced == (command.name == "t") else None


def _quit(run: Run, command: Command) -> int:
    if command.name == "q":
        if not run.quiet:
            run.output.line(run.space, run.terminated)
        run.write_appended()
        run.output.text("")
    run.status = command.number or 0
    return QUIT


def _insert(run: Run, command: Command) -> None:
    if command.text:
        run.output.line(command.text[:-1])


def _change(run: Run, command: Command, index: int) -> int:
    """A range is changed into one copy of the text, at its end."""
    if not command.start or not command.end or run.ranges.get(index, first_state(command.start)) < OPEN:
        _insert(run, command)
    return DELETE


def _opened(run: Run, name: str) -> Channel | None:
    """A file that cannot be read counts as empty."""
    try:
        return run.call.open(name)
    except OSError:
        return None


def _read_file(run: Run, command: Command) -> None:
    def copy() -> None:
        source = _opened(run, command.text)
        run.output.text("")
        for block in source.blocks() if source else ():
            run.output.text(decode(block))

    if not (command.start and command.start.kind == LINE and not command.start.number and not command.end):
        run.append(copy)
    elif run.line_number == 1:
        copy()


def _read_line(run: Run, command: Command) -> None:
    if command.text not in run.read_files:
        run.read_files[command.text] = _opened(run, command.text)
    if (source := run.read_files[command.text]) and (line := source.readline(run.separator.encode())):
        run.append(lambda: run.output.text(decode(line)))


def _write(run: Run, command: Command) -> None:
    line, found, _ = run.space.partition(run.separator) if command.name == "W" else (run.space, "", "")
    run.files[command.text].line(line, bool(found) or run.terminated)


def _execute(run: Run, command: Command) -> None:
    if command.text:
        run.output.text(run.shell(command.text))
    else:
        run.space = run.shell(run.space).removesuffix(run.separator)


def _transliterate(run: Run, command: Command) -> None:
    run.space = in_blocks(run.space, lambda text: text.translate(command.table), run.budget)


def _list(run: Run, command: Command) -> None:
    width = run.call.options.line_length if command.number is None else command.number
    row: list[str] = []
    used = 0
    for byte in encode(run.space):
        shown = _LISTED.get(byte) or (chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}")
        if width and used + len(shown) >= width:
            run.output.text("".join(row) + "\\\n")
            row, used = [], 0
        row.append(shown)
        used += len(shown)
        run.budget.tick()
    run.output.line("".join(row) + "$")


_PLAIN: dict[str, Action] = {
    "=": lambda run: run.output.line(str(run.line_number)),
    "d": lambda run: DELETE,
    "D": _delete_first_line,
    "F": lambda run: run.output.line(run.input.name),
    "g": _get,
    "G": _get_more,
    "h": _hold,
    "H": _hold_more,
    "n": _next,
    "N": _next_appended,
    "p": lambda run: run.output.line(run.space, run.terminated),
    "P": _print_first_line,
    "x": _exchange,
    "z": _zap,
}
_WITH_ARGUMENT: dict[str, Callable[[Run, Command], int | None]] = {
    "a": lambda run, command: run.append(lambda: run.output.text(command.text)),
    "e": _execute,
    "i": _insert,
    "l": _list,
    "q": _quit,
    "Q": _quit,
    "r": _read_file,
    "R": _read_line,
    "t": _branch_on_replacement,
    "T": _branch_on_replacement,
    "w": _write,
    "W": _write,
    "y": _transliterate,
}
