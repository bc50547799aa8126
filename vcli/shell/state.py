"""The fields of a process, grouped by what a fork does with them."""

from __future__ import annotations

from itertools import count
from time import monotonic

from vcli.shell.options import DEFAULTS
from vcli.shell.values import COMPUTED, DEFAULT_IFS, DEFAULT_PATH, Indexed, Variable
from vcli.syntax.tree import Simple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any, Protocol

    from vcli.core.streams import Stream
    from vcli.shell.functions import Function
    from vcli.shell.jobs import Job, PipeEnd
    from vcli.shell.process import Process
    from vcli.shell.values import Frame

    class Located(Protocol):
        line: int


_COMPUTED_NAMES = {
    "": "_ BASH_ARGV0 BASH_COMMAND BASH_EXECUTION_STRING BASH_SUBSHELL EPOCHREALTIME EPOCHSECONDS LINENO",
    "i": "BASHPID RANDOM SECONDS SRANDOM",
    "r": "BASHOPTS SHELLOPTS",
    "a": "BASH_ARGC BASH_ARGV BASH_LINENO BASH_SOURCE DIRSTACK FUNCNAME PIPESTATUS",
    "A": "BASH_ALIASES BASH_CMDS",
}
DEFAULT_VARIABLES: dict[str, str | Variable] = {
    **{name: Variable(None, COMPUTED + flag) for flag, names in _COMPUTED_NAMES.items() for name in names.split()},
    "BASH": "/usr/bin/bash",
    "BASH_VERSINFO": Variable(Indexed(["5", "2", "15", "1", "release", "x86_64-pc-linux-gnu"]), "ar"),
    "BASH_VERSION": "5.2.15(1)-release",
    "EUID": Variable("1000", "ir"),
    "GROUPS": Variable(Indexed(["1000"]), "a"),
    "HOSTNAME": "vcli",
    "HOSTTYPE": "x86_64",
    "IFS": DEFAULT_IFS,
    "MACHTYPE": "x86_64-pc-linux-gnu",
    "OLDPWD": Variable(None, "x"),
    "OPTERR": "1",
    "OPTIND": Variable("1", "i"),
    "OSTYPE": "linux-gnu",
    "PATH": DEFAULT_PATH,
    "PPID": Variable("1", "ir"),
    "PS4": "+ ",
    "SHELL": "/bin/bash",
    "TERM": "dumb",
    "UID": Variable("1000", "ir"),
}
NOWHERE = Simple(1)
_NOTHING: Mapping[str, Any] = {}
_pids = count()


class Lasting:
    """What outlasts a script. A subshell, a fork of the session and a branch all start with it."""

    def start_lasting(self) -> None:
        self.variables = DEFAULT_VARIABLES.copy()
        self.functions: dict[str, Function] = {}
        self.aliases: dict[str, str] = {}
        # Those three are copied. The rest are replaced whole and never changed, so they are shared.
        self.options = DEFAULTS
        self.logical = ""  # the directory as `cd` reached it, through links
        self.directories: tuple[str, ...] = ()  # below the top of the stack of `pushd`
        self.resources: Mapping[str, tuple[float, float]] = _NOTHING  # the soft and hard limits of `ulimit`
        self.completions: Mapping[str, str] = _NOTHING
        self.history: tuple[str, ...] = ()
        self.started = monotonic()
        self.status = 0
        self.statuses: int | list[int] = []  # PIPESTATUS
        self.last_argument = "bash"
        self.last_job = ""


class Running:
    """Where a script has got to. A subshell goes on from there; the next script, and a fork of the session, do not."""

    def start_running(self) -> None:
        self.fds: dict[int, Stream] = {}
        self.frames: list[Frame] = []
        self.hashed: dict[str, tuple[str, int]] = {}  # each program's path, and how often it was run
        # Those three are copied. The rest are replaced whole and never changed, so they are shared.
        self.hashed_for: object = DEFAULT_PATH.value  # the value of PATH that those were found by
        self.shelved: tuple[Mapping[int, Stream | None], ...] = ()  # what the redirections in force have replaced
        self.jobs: list[Job] = []
        self.job: Job | None = None  # the one that this process is part of

        self.name = "bash"
        self.file = ""  # the script being run, if it is a file
        self.text = ""  # the script
        self.invocation = "c"  # the last letter of `$-`
        self.unshifted: list[str] = []  # the arguments as they were given
        self.shifted = 0  # how many of those are gone
        self.first_arguments: list[str] = []  # those that the script began with
        self.set_arguments: list[str] | None = None  # the last that `set` gave: those outlast a sourced file

        self.at: Located = NOWHERE  # the command being run
        self.last_call: tuple[Located, Located] = (NOWHERE, NOWHERE)  # a function's call, and the last that it ran
        self.substituted = 0  # the status of this command's last `$( )`
        self.holes: list[int] = []  # the numbers that were expanded into the arithmetic being evaluated
        self.loops = 0
        self.testing = 0  # above zero where a failure is only an answer, as after `if`
        self.trace_level = 1
        self.watched = False  # whether commands must take their slow path: see `set_options`

        self.traps: Mapping[str, str] = _NOTHING  # a subshell keeps only some
        self.parent_traps: Mapping[str, str] = _NOTHING
        self.running_traps: tuple[str, ...] = ()
        self.trapped: Located | None = None  # while a trap runs, the command that set it off
        self.status_before_trap = 0


class Own:
    """What each process has for itself, and no fork passes on."""

    def start_own(self, parent: Process | None) -> None:
        self.parent = parent
        self.pid = 1000 + next(_pids) % 4_000_000
        self.owner = object()  # see Variable
        self.seed: int | None = None
        self.signals: list[str] = []  # received and not yet acted on
        self.pipes: list[PipeEnd] = []
        self.held: tuple[Stream, ...] = ()  # named pipes and locked files that are open with no descriptor
