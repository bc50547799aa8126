"""The variables whose values the shell works out when they are read."""

from __future__ import annotations

import os
import time

from vcli.shell.options import LETTERS, SET_OPTIONS, SHOPT_OPTIONS
from vcli.shell.values import Array, Associative, Indexed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from vcli.shell.process import Process


def compute(sh: Process, name: str) -> str | Array | None:
    value = _COMPUTE[name](sh)
    return str(value) if isinstance(value, int) else Indexed(map(str, value)) if isinstance(value, list) else value


def accept(sh: Process, name: str, value: str, key: str = "") -> None:
    """Take an assignment to one of them. Most pay it no heed."""
    if name == "RANDOM":
        sh.seed = sh.evaluate(value) & 0xFFFFFFFF
    elif name == "SECONDS":
        sh.started = time.monotonic() - sh.evaluate(value)
    elif name == "BASH_ARGV0":
        sh.name = value
    elif name == "BASH_ALIASES" and key:
        sh.aliases[key] = value


def _random(sh: Process) -> int:
    """The minimal standard generator, folded to 15 bits, so that a seed gives the numbers that it gives in bash."""
    seed = int.from_bytes(os.urandom(4)) if sh.seed is None else sh.seed
    sh.seed = seed = (seed or 123459876) * 16807 % 0x7FFFFFFF
    return (seed >> 16 ^ seed) & 0x7FFF


def call_stack(sh: Process) -> list[tuple[str, str, int]]:
    """Each call's function, its file and the line that it was called from, innermost first."""
    calls = [(frame.name, frame.source, frame.line) for frame in reversed(sh.frames) if frame.name]
    return calls + [("main", sh.file, 0)] if sh.file else calls


def _function_names(sh: Process) -> list[str] | None:
    return [name for name, _, _ in call_stack(sh)] if any(frame.is_function for frame in sh.frames) else None


def _command(sh: Process) -> str:
    from vcli.syntax.printer import one_line

    return one_line(sh.trapped or sh.at)


def _table(items: dict[str, str]) -> Array:
    table = Associative()
    table.items = items
    return table


def _argument_lists(sh: Process) -> list[Sequence[str]]:
    """Innermost first. Those of functions are kept only under `extdebug`."""
    return [*[frame.arguments for frame in reversed(sh.frames) if frame.arguments is not None], sh.first_arguments]


_COMPUTE: dict[str, Callable[[Process], str | int | list[str] | list[int] | Array | None]] = {
    "$": lambda sh: sh.shell_pid,
    "!": lambda sh: sh.last_job or None,
    "-": lambda sh: "".join([letter for letter, name in LETTERS.items() if name in sh.options]) + sh.invocation,
    "0": lambda sh: sh.name,
    "\\j": lambda sh: len(sh.jobs),  # for a prompt
    "_": lambda sh: sh.last_argument,
    "BASHOPTS": lambda sh: ":".join(sorted(sh.options & SHOPT_OPTIONS)),
    "BASHPID": lambda sh: sh.pid,
    "BASH_ALIASES": lambda sh: _table(dict(sh.aliases)),
    "BASH_ARGC": lambda sh: [len(arguments) for arguments in _argument_lists(sh)],
    "BASH_ARGV": lambda sh: [text for arguments in _argument_lists(sh) for text in reversed(arguments)],
    "BASH_ARGV0": lambda sh: sh.name,
    "BASH_CMDS": lambda sh: _table({name: path for name, (path, _) in sh.hashed.items()}),
    "BASH_COMMAND": _command,
    "BASH_EXECUTION_STRING": lambda sh: sh.text if sh.invocation == "c" else None,
    "BASH_LINENO": lambda sh: [line for _, _, line in call_stack(sh)],
    "BASH_SOURCE": lambda sh: [source for _, source, _ in call_stack(sh)],
    "BASH_SUBSHELL": lambda sh: sh.subshells,
    "DIRSTACK": lambda sh: [sh.directory, *sh.directories],
    "EPOCHREALTIME": lambda sh: f"{time.time():.6f}",
    "EPOCHSECONDS": lambda sh: int(time.time()),
    "FUNCNAME": _function_names,
    "LINENO": lambda sh: sh.at.line,
    "PIPESTATUS": lambda sh: [sh.statuses] if isinstance(sh.statuses, int) else sh.statuses,
    "RANDOM": _random,
    "SECONDS": lambda sh: int(time.monotonic() - sh.started),
    "SHELLOPTS": lambda sh: ":".join(sorted(sh.options & SET_OPTIONS)),
    "SRANDOM": lambda sh: int.from_bytes(os.urandom(4)),
}
