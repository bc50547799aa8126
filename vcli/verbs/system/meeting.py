"""Verbs by which commands that run at once meet: named pipes and locks."""

from __future__ import annotations

from time import monotonic

from vcli.core.options import Option, UsageError
from vcli.core.streams import FileStream, FolderStream, Stream
from vcli.core.verb import verb
from vcli.lib.modes import apply_mode
from vcli.lib.problems import Failure
from vcli.limits import NEVER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.core.call import Call

_USAGE, _BAD_DESCRIPTOR, _NO_FILE, _NO_PROGRAM = 64, 65, 66, 69  # flock's statuses
_BETWEEN_TRIES = 0.002  # seconds


@verb(
    "mkfifo",
    "Make named pipes",
    Option("-m", "--mode", value="MODE", help="permissions, as for chmod"),
    usage="NAME...",
)
def mkfifo(call: Call) -> None:
    if not call.args:
        raise UsageError("missing operand")
    try:
        mode = None if call.options.mode is None else apply_mode(call.options.mode, 0o666, umask=call.fs.umask)
    except ValueError:
        raise Failure("invalid mode") from None
    for name in call.args:
        try:
            call.fs.mkfifo(name, 0o666)
            if mode is not None:
                call.fs.chmod(name, mode)
        except OSError as error:
            call.error(f"cannot create fifo '{name}': {error.strerror}")


@verb(
    "flock",
    "Run a command with a file locked, or lock the file of a descriptor",
    Option("-x", "-e", "--exclusive", dest="mode", const="x", help="an exclusive lock, which is the default"),
    Option("-s", "--shared", dest="mode", const="s", help="a shared lock"),
    Option("-u", "--unlock", dest="mode", const="u", help="drop the lock"),
    Option("-n", "--nonblock", "--nb", "--nonblocking", dest="seconds", const=0, help="fail rather than wait"),
    Option("-w", "--wait", "--timeout", dest="seconds", value="SECONDS", convert=float, help="wait so long at most"),
    Option("-E", "--conflict-exit-code", value="N", convert=int, default=1, help="the status if it stays locked"),
    Option("-o", "--close", help="no effect: the command never has the descriptor"),
    Option("-F", "--no-fork", help="no effect"),
    usage="FILE COMMAND [ARG]... | FILE -c SCRIPT | DESCRIPTOR",
    stop_at_operand=True,
    failure_status=_USAGE,
)
def flock(call: Call) -> int:
    if not call.args:
        raise UsageError("not enough arguments", _USAGE)
    options, (target, *command) = call.options, call.args
    if command[:1] in (["-c"], ["--command"]):
        if len(command) != 2:
            raise Failure(f"{command[0]} requires exactly one command argument", _USAGE)
        command = ["sh", "-c", command[1]]
    stream = _opened(call, target) if command else _descriptor(call, target)
    inode = stream.handle.node.inode if isinstance(stream, FileStream) else getattr(stream, "inode", id(stream))
    deadline = monotonic() + (NEVER if options.seconds is None else options.seconds)
    while not call.process.lock(inode, stream, options.mode or "x"):
        if not monotonic() < deadline:
            return int(options.conflict_exit_code)
        call.budget.sleep(_BETWEEN_TRIES)
    if command and not call.can_run(command[0]):
        raise Failure(f"failed to execute {command[0]}: No such file or directory", _NO_PROGRAM)
    return call.run(command) if command else 0


def _opened(call: Call, path: str) -> Stream:
    try:
        if call.fs.is_dir(path):
            return FolderStream(call.fs.stat(path).inode)
        return call.process.open(path, "r" if call.fs.exists(path) else "a")
    except OSError as error:
        raise Failure(f"cannot open lock file {path}: {error.strerror}", _NO_FILE) from None


def _descriptor(call: Call, text: str) -> Stream:
    if not text.isdecimal() or len(text) > 9:
        raise Failure(f"bad file descriptor: '{text}'", _USAGE)
    if (stream := call.process.fds.get(int(text))) is None:
        raise Failure(f"{text}: Bad file descriptor", _BAD_DESCRIPTOR)
    return stream
