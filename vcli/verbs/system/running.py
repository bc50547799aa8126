"""Verbs that wait, or that find or run another command."""

from __future__ import annotations

from vcli.core.options import Option, UsageError
from vcli.core.verb import verb
from vcli.fs.filesystem import EXECUTE
from vcli.limits import NEVER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.core.call import Call

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_SIGNALS = dict(enumerate("HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM".split(), 1))
_TIMED_OUT = 124
_OWN_FAILURE = 125
_NOT_RUN = "failed to run command ‘{name}’: {reason}"


def _duration(text: str, status: int) -> float:
    try:
        seconds = float(text[:-1]) * _SECONDS[text[-1]] if text[-1:] in _SECONDS else float(text)
    except ValueError:
        seconds = -1
    if not seconds >= 0 or "_" in text:
        raise UsageError(f"invalid time interval ‘{text}’", status)
    return seconds


def _command(args: list[str]) -> list[str]:
    if not args:
        raise UsageError("missing operand", _OWN_FAILURE)
    return args


@verb("sleep", "Wait for a time", usage="NUMBER[s|m|h|d]...")
def sleep(call: Call) -> None:
    if not call.args:
        raise UsageError("missing operand")
    call.budget.sleep(sum(_duration(arg, 1) for arg in call.args))


def _signal_number(text: str) -> int:
    """Only the signals that end a command are known."""
    for number, name in _SIGNALS.items():
        if text.upper() in (str(number), name, f"SIG{name}"):
            return number
    raise ValueError(text)


@verb(
    "timeout",
    "Run a command, and stop it after a time",
    Option("-s", "--signal", value="SIGNAL", default=15, convert=_signal_number, help="the signal to send"),
    Option("--preserve-status", help="exit with 128 plus the signal, not 124"),
    Option("-v", "--verbose", help="say so when time runs out"),
    Option("-k", "--kill-after", value="DURATION", default="0", help="no effect: the first signal stops the command"),
    Option("--foreground", help="no effect"),
    usage="DURATION COMMAND [ARG]...",
    stop_at_operand=True,
    failure_status=_OWN_FAILURE,
)
def timeout(call: Call) -> int:
    from time import monotonic

    options, command = call.options, _command(call.args[1:])
    seconds = _duration(call.args[0], _OWN_FAILURE) or NEVER
    _duration(options.kill_after, _OWN_FAILURE)
    deadline = monotonic() + seconds
    status = call.run(command, seconds=seconds, overtime=128 + options.signal, wording=_NOT_RUN)
    if status != 128 + options.signal or monotonic() < deadline:
        return status
    if options.verbose:
        call.warn(f"sending signal {_SIGNALS[options.signal]} to command ‘{command[0]}’")
    return status if options.preserve_status or _SIGNALS[options.signal] == "KILL" else _TIMED_OUT


@verb("nohup", "Run a command", usage="COMMAND [ARG]...", stop_at_operand=True, failure_status=_OWN_FAILURE)
def nohup(call: Call) -> int:
    return call.run(_command(call.args))


@verb(
    "nice",
    "Run a command, or print the niceness, which is always 0",
    Option("-n", "--adjustment", "-NUM", value="N", convert=int, help="no effect"),
    usage="[COMMAND [ARG]...]",
    stop_at_operand=True,
    failure_status=_OWN_FAILURE,
)
def nice(call: Call) -> int:
    if call.args or call.options.given:
        return call.run(_command(call.args))
    call.print("0")
    return 0


@verb(
    "stdbuf",
    "Run a command",
    Option("-i", "--input", value="MODE", help="no effect"),
    Option("-o", "--output", value="MODE", help="no effect"),
    Option("-e", "--error", value="MODE", help="no effect"),
    usage="COMMAND [ARG]...",
    stop_at_operand=True,
    failure_status=_OWN_FAILURE,
)
def stdbuf(call: Call) -> int:
    return call.run(_command(call.args))


@verb("which", "Print the paths of commands", Option("-a", help="print every match"), usage="NAME...")
def which(call: Call) -> int:
    status = int(not call.args)
    for name in call.args:
        if paths := list(_locations(call, name)):
            call.print("\n".join(paths if call.options.a else paths[:1]))
        else:
            status = 1
    return status


def _locations(call: Call, name: str) -> Iterator[str]:
    folders = call.env.get("PATH", "/usr/bin").split(":")
    for path in [name] if "/" in name else [f"{folder or '.'}/{name}" for folder in folders]:
        folder, _, base = path.rpartition("/")
        found = call.process.find_verb(base) if folder == "/usr/bin" else None
        is_program = found and getattr(found, "is_program", True)  # a builtin such as `cd` is not
        if is_program or (call.fs.is_file(path) and call.fs.stat(path).mode & EXECUTE):
            yield path
