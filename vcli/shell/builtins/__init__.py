"""The commands that work on the shell's own state. This names each one's module, which is imported on first use."""

from __future__ import annotations

from vcli.core.pipe import BrokenPipe
from vcli.core.verb import Verb
from vcli.lib.problems import Failure
from vcli.shell.control import Blunder, Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from vcli.core.call import Call
    from vcli.shell.process import Process

    Work = Callable[[Process, list[str]], int]

_NAMES = {
    "basics": ": true false echo",
    "completion": "compgen complete compopt",
    "declare": "declare typeset local export readonly unset",
    "directories": "cd pwd pushd popd dirs",
    "flow": "exit return break continue eval source . exec let caller",
    "getopts": "getopts",
    "help": "help",
    "interactive": "history logout fg bg suspend",
    "lookup": "type command builtin hash alias unalias",
    "printf": "printf",
    "read": "read mapfile readarray",
    "resources": "umask ulimit times",
    "settings": "set shopt shift",
    "shells": "bash rbash sh",
    "signals": "trap kill wait jobs disown",
    "test": "test [",
}
MODULES = {name: f"{__name__}.{module}" for module, names in _NAMES.items() for name in names.split()}


class Misuse(Failure):
    """A Failure that is followed by the builtin's usage."""

    def __init__(self, message: str = "", status: int = 2) -> None:
        super().__init__(message, status)


class Builtin(Verb):
    """A verb that is handed the shell itself. With `is_program`, `env` and `xargs` find it too."""

    def __init__(self, name: str, summary: str, usage: str, function: Work, is_program: bool) -> None:
        super().__init__(name, summary, self._work, usage=usage, raw=True)
        self.function = function
        self.is_program = is_program
        self.is_builtin = name not in ("bash", "rbash", "sh")
        self._has_help = name not in (":", "true", "false", "echo", "test", "[")

    def _work(self, call: Call) -> int:
        return self.run(call.process, call.name, call.args)

    def run(self, process: Any, name: str, args: list[str]) -> int:
        sh: Process = process
        try:
            if self._has_help and args == ["--help"]:
                sh.write(self.help() + "\n")
                return 2 if self.is_builtin else 0
            return self.function(sh, args)
        except Failure as failure:
            if str(failure):
                sh.complain(f"{name}: {failure}")
            if isinstance(failure, Misuse):
                sh.write_error(f"{name}: usage: {name} {self.usage}\n")
            return Blunder(2) if failure.status == 2 else failure.status
        except OSError as error:
            sh.complain(f"{name}: write error: {error.strerror}")
        except BrokenPipe:
            if "PIPE" not in sh.traps:
                raise
            sh.complain(f"{name}: write error: Broken pipe")
            sh.signals.append("PIPE")
            sh.watched = True
        except Refused:
            return Blunder(1)  # already reported
        return 1


def builtin(name: str, summary: str, usage: str = "", is_program: bool = False) -> Callable[[Work], Builtin]:
    return lambda function: Builtin(name, summary, usage, function, is_program)


def forbid_if_restricted(sh: Process, what: str = "") -> None:
    if "restricted" in sh.options:
        raise Failure(f"{what}: restricted" if what else "restricted")


def parse_flags(args: list[str], letters: str) -> tuple[dict[str, str], list[str]]:
    """Leading flags, in the order given, and the operands. A colon follows each of `letters` that takes a value."""
    flags: dict[str, str] = {}
    index = 0
    while index < len(args) and len(arg := args[index]) > 1 and arg[0] == "-":
        index += 1
        if arg == "--":
            break
        for at, letter in enumerate(arg[1:], 2):
            if letter == ":" or letter not in letters:
                raise Misuse(f"-{letter}: invalid option")
            flags.pop(letter, None)
            flags[letter] = ""
            if letter + ":" in letters:
                if at == len(arg) and index == len(args):
                    raise Misuse(f"-{letter}: option requires an argument")
                flags[letter] = arg[at:] or args[index]
                index += at == len(arg)
                break
    return flags, args[index:]
