"""The state of one shell or subshell. Compiled code takes one of these, always called `sh`, and holds none itself."""

from __future__ import annotations

from itertools import count
from time import monotonic

from vcli.core.streams import CLOSED
from vcli.lib.text import encode
from vcli.shell.control import Abort, Unwind
from vcli.shell.options import DEFAULTS
from vcli.shell.values import COMPUTED, Frame, Indexed, Variable
from vcli.syntax.tree import Simple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, Protocol

    from vcli.core.streams import Stream
    from vcli.core.verb import Verb
    from vcli.fs.filesystem import FileSystem
    from vcli.limits import Budget
    from vcli.shell.functions import Function
    from vcli.shell.jobs import Job, PipeEnd, Script
    from vcli.shell.registry import Registry

    class Located(Protocol):
        line: int

    Run = Callable[["Process"], int]
    Text = Callable[["Process"], str]

DEFAULT_IFS = " \t\n"
DEFAULT_PATH = Variable("/usr/local/bin:/usr/bin:/bin", "x")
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
_WATCHED = frozenset(["xtrace", "allexport", "noexec", "keyword", "posix"])
_pids = count()


class Process:
    """It is also what core/call.py calls a Process: the verbs' way back to the shell."""

    budget: Budget
    script: Script

    # These seldom change, so they start out on the class, where a fork need not copy them.
    program_name = ""  # what `exec -a` has it call itself
    wording = ""  # how whoever spawned it reports a program that cannot be run
    parent_traps: Mapping[str, str] = _NOTHING
    completions: Mapping[str, str] = _NOTHING
    history: tuple[str, ...] = ()
    resources: Mapping[str, tuple[float, float]] = _NOTHING  # the soft and hard limits of `ulimit`
    directories: tuple[str, ...] = ()  # below the top of the stack of `pushd`
    name = "bash"
    file = ""  # the script being run, if it is a file
    text = ""  # the script
    invocation = "c"  # the last letter of `$-`
    set_arguments: list[str] | None = None  # the last that `set` gave: those outlast a sourced file
    last_job = ""
    running_traps: tuple[str, ...] = ()
    trapped: Located | None = None  # while a trap runs, the command that set it off
    last_call: tuple[Located, Located] = (NOWHERE, NOWHERE)  # a function's call, and the last command that it ran
    status_before_trap = 0
    job: Job | None = None  # the one that this process is part of

    def __init__(self, registry: Registry, fs: FileSystem, env: Mapping[str, str]) -> None:
        """A shell that has just started."""
        self.registry = registry
        self.fs = fs
        self.fds: dict[int, Stream] = {}
        self.given_environment: Mapping[str, str] | None = None  # a spawned program's, in the place of variables

        self.owner = object()  # see Variable
        self.variables = DEFAULT_VARIABLES.copy()
        self.frames: list[Frame] = []
        self.functions: dict[str, Function] = {}
        self.aliases: dict[str, str] = {}
        self.options = DEFAULTS
        self.traps: Mapping[str, str] = _NOTHING  # replaced whole, never changed
        self.hashed: dict[str, tuple[str, int]] = {}  # each program's path, and how often it was run
        self.hashed_for: object = None  # the value of PATH that those were found by

        self.unshifted: list[str] = []  # the arguments as they were given: replaced whole, never changed
        self.shifted = 0  # how many of those are gone
        self.shell = self  # the process that `$$` names
        self.parent: Process | None = None
        self.pid = new_pid()
        self.subshells = 0
        self.started = monotonic()
        self.seed: int | None = None

        self.at: Located = NOWHERE  # the command being run
        self.status = 0
        self.statuses: int | list[int] = []  # PIPESTATUS
        self.substituted = 0  # the status of this command's last `$( )`
        self.last_argument = "bash"
        self.holes: list[int] = []  # the numbers that were expanded into the arithmetic being evaluated
        self.depth = 0  # calls of functions, `eval`, `source` and programs under way
        self.loops = 0
        self.testing = 0  # above zero where a failure is only an answer, as after `if`
        self.trace_level = 1
        self.watched = False  # whether commands must take their slow path: see `set_options`
        self.signals: list[str] = []  # received and not yet acted on
        self.jobs: list[Job] = []  # replaced whole, never changed
        self.pipes: list[PipeEnd] = []
        self.shelved: tuple[Mapping[int, Stream | None], ...] = ()  # what the redirections in force have replaced
        self._inherit(env)

    def _inherit(self, env: Mapping[str, str]) -> None:
        for name, value in env.items():
            known = self.variables.get(name)
            if (name == "PATH" and value == DEFAULT_PATH.value) or name.endswith("%%"):
                continue
            if name not in ("IFS", "OPTIND") and (not isinstance(known, Variable) or known.flags == "x"):
                self.variables[name] = Variable(value, "x")
        level = env.get("SHLVL", "")
        self.variables["SHLVL"] = Variable(str(int(level[:9]) + 1) if level.isdecimal() else "1", "x")
        self.logical = env.get("PWD", "")  # the directory as `cd` reached it, through links
        self.variables["PWD"] = Variable(self.directory, "x")

    def fork(self) -> Process:
        """A subshell. It may share variables with this process only while this one waits for it: see `detach`."""
        child = object.__new__(Process)
        child.__dict__ = self.__dict__.copy()
        child.parent = self
        child.fs = self.fs.view()
        child.fds = self.fds.copy()
        child.owner = object()
        child.variables = self.variables.copy()
        child.frames = self.frames.copy()
        child.functions = self.functions.copy()
        child.aliases = self.aliases.copy()
        child.hashed = self.hashed.copy()
        child.pid = new_pid()
        child.subshells += 1
        child.seed = None
        child.signals, child.pipes = [], []
        if self.traps:
            kept = ["ERR"] * ("errtrace" in self.options) + ["DEBUG", "RETURN"] * ("functrace" in self.options)
            child.traps = {name: code for name, code in self.traps.items() if not code or name in kept}
            child.parent_traps = self.traps
            child.running_traps = tuple(name for name in self.running_traps if name in kept)
        return child

    def detach(self) -> None:
        """Take copies of the variables that the parent could change, so as to run beside it."""
        tables = [self.variables]
        for index in [index for index, frame in enumerate(self.frames) if frame.owner]:
            self.frames[index] = frame = self.frames[index].copy(None)
            tables.append(frame.hidden)  # type: ignore[arg-type]
        for table in tables:
            for name, variable in table.items():
                if isinstance(variable, Variable) and variable.owner:
                    table[name] = variable.copy(self.owner if table is self.variables else None)

    def empty(self) -> None:
        """Let go of what a process that has ended was keeping."""
        self.variables, self.functions, self.aliases, self.traps, self.fds = {}, {}, {}, {}, {}
        self.frames, self.jobs, self.arguments, self.last_argument = [], [], [], ""

    def tables(self) -> list[dict[str, Any]]:
        """The hidden variables, and last the visible ones."""
        return [*[frame.hidden for frame in self.frames], self.variables]

    def set_options(self, options: frozenset[str]) -> None:
        """Also call it when the traps or the pending signals have changed."""
        self.options = options
        self.watched = not _WATCHED.isdisjoint(options) or "DEBUG" in self.traps or bool(self.signals)

    @property
    def arguments(self) -> list[str]:
        return self.unshifted[self.shifted :] if self.shifted else self.unshifted

    @arguments.setter
    def arguments(self, arguments: list[str]) -> None:
        self.unshifted, self.shifted = arguments, 0

    @property
    def argument_count(self) -> int:
        return len(self.unshifted) - self.shifted

    @property
    def directory(self) -> str:
        """The working directory as `cd` reached it, unless the host has moved it or that path now leads elsewhere."""
        fs, logical = self.fs, self.logical
        if logical == fs.cwd or (logical.startswith("/") and fs.exists(logical) and fs.realpath(logical) == fs.cwd):
            return logical
        return fs.cwd

    @property
    def source(self) -> str:
        """The file that the running code came from."""
        return next((frame.source for frame in reversed(self.frames) if frame.name), self.file)

    @property
    def has_own_input(self) -> bool:
        return isinstance(self.at, Simple) and self.at.has_input

    def refuses(self, argv: list[str]) -> bool:
        """Ask the script's guard, and report its reason if it says no."""
        if (reason := self.script.refusal(argv, self.budget)) is not None:
            self.complain(f"{argv[0]}: refused: {reason}")
        return reason is not None

    def write(self, text: str) -> None:
        self.fds.get(1, CLOSED).write(encode(text), self.budget)

    def write_error(self, text: str, descriptor: int = 2) -> None:
        try:
            self.fds.get(descriptor, CLOSED).write(encode(text), self.budget)
        except OSError:
            pass  # there is nowhere left to say it

    def complain(self, message: str) -> None:
        if self.given_environment is None:
            message = f"{self.source or self.name}: line {self.at.line}: {message}"
        self.write_error(message + "\n")

    def error(self, message: str, kind: type[Unwind] = Abort) -> Unwind:
        """Report an error now, while the redirections around it hold, and give the exception to raise."""
        self.complain(message)
        return kind()

    def verb_names(self) -> list[str]:
        return self.registry.names()

    def find_verb(self, name: str) -> Verb | None:
        return self.registry.find(name)

    def environment(self) -> Mapping[str, str]:
        if self.given_environment is not None:
            return self.given_environment
        exported = {}
        for table in self.tables():
            for name, variable in table.items():
                if isinstance(variable, Variable) and "x" in variable.flags:
                    if isinstance(value := self._compute(name) if COMPUTED in variable.flags else variable.value, str):
                        exported[name] = value
        for name, function in self.functions.items():
            if "x" in function.flags:
                exported[f"BASH_FUNC_{name}%%"] = function.exported_text()
        return exported

    def _compute(self, name: str) -> object:
        from vcli.shell.special import compute

        return compute(self, name)

    def spawn(
        self,
        argv: list[str],
        fds: dict[int, Stream],
        env: Mapping[str, str],
        fs: FileSystem,
        budget: Budget,
        wording: str = "{name}: {reason}",
    ) -> int:
        from vcli.shell.programs import spawn

        child = self.fork()
        child.fds, child.given_environment, child.fs, child.budget, child.wording = fds, env, fs, budget, wording
        child.program_name = ""
        return spawn(child, argv)


def new_pid() -> int:
    return 1000 + next(_pids) % 4_000_000
