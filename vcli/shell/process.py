"""The state of one shell or subshell. Compiled code takes one of these, always called `sh`, and holds none itself."""

from __future__ import annotations

from vcli.core.streams import CLOSED, open_stream
from vcli.lib.text import encode
from vcli.shell import interpreter, programs
from vcli.shell.control import Abort, Unwind
from vcli.shell.state import Lasting, Own, Running
from vcli.shell.values import COMPUTED, DEFAULT_PATH, Variable
from vcli.syntax.tree import Simple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from threading import Thread
    from typing import Any

    from vcli.core.streams import Stream
    from vcli.core.verb import Verb
    from vcli.fs.filesystem import FileSystem
    from vcli.limits import Budget
    from vcli.shell.registry import Registry
    from vcli.shell.script import Script
    from vcli.shell.values import Array, Subscript
    from vcli.syntax.tree import Part

    Run = Callable[["Process"], int]

_WATCHED = frozenset(["xtrace", "allexport", "noexec", "keyword", "posix"])


class Process(Lasting, Running, Own):
    """It is what core/call.py calls a Process, and what expansion calls a Context: their ways back to the shell.

    The fields here are given by whoever starts it, and a fork keeps them. state.py has the rest.
    """

    budget: Budget
    script: Script

    def __init__(self, registry: Registry, fs: FileSystem, env: Mapping[str, str]) -> None:
        """A shell that has just started."""
        self.registry = registry
        self.fs = fs
        self.subshells: int = 0
        self.depth = 0  # calls of functions, `eval`, `source` and programs under way
        self.given_environment: Mapping[str, str] | None = None  # a spawned program's, in the place of variables
        self.program_name = ""  # what `exec -a` has it call itself
        self.wording = ""  # how whoever spawned it reports a program that cannot be run
        self.start_lasting()
        self.start_running()
        self.start_own(None)
        self.shell_pid: int = self.pid  # what `$$` gives
        self._inherit(env)

    def _inherit(self, env: Mapping[str, str]) -> None:
        for name, value in env.items():
            known = self.variables.get(name)
            if (name == "PATH" and value == DEFAULT_PATH.value) or name[-2:] == "%%":
                continue
            if name not in ("IFS", "OPTIND") and (type(known) is not Variable or known.flags == "x"):
                self.variables[name] = Variable(value, "x")
        level = env.get("SHLVL", "")
        self.variables["SHLVL"] = Variable(str(int(level[:9]) + 1) if level.isdecimal() else "1", "x")
        self.logical = env.get("PWD", "")
        self.variables["PWD"] = Variable(self.directory, "x")

    def fork(self) -> Process:
        """A subshell. It may share variables with this process only while this one waits for it: see `detach`."""
        child = self._child()
        child.fs, child.fds, child.variables = self.fs.view(), self.fds.copy(), self.variables.copy()
        child.functions, child.aliases = self.functions.copy(), self.aliases.copy()
        child.frames, child.hashed = self.frames.copy(), self.hashed.copy()
        return child

    def _child(self) -> Process:
        """It has this process's very tables."""
        child = object.__new__(Process)
        child.__dict__ = self.__dict__.copy()
        child.start_own(self)
        child.subshells += 1
        if self.traps:
            child._drop_traps()
        return child

    def _drop_traps(self) -> None:
        kept = ["ERR"] * ("errtrace" in self.options) + ["DEBUG", "RETURN"] * ("functrace" in self.options)
        self.parent_traps = self.traps
        self.traps = {name: code for name, code in self.traps.items() if not code or name in kept}
        self.running_traps = tuple(name for name in self.running_traps if name in kept)

    def take_lasting(self, other: Process) -> None:
        """Go on from a copy of what `other` keeps between scripts."""
        copy, fields = other.fork(), Lasting()
        copy.detach()
        fields.start_lasting()
        for field in [*vars(fields), "owner"]:
            setattr(self, field, getattr(copy, field))

    def detach(self) -> None:
        """Take copies of the variables that the parent could change, so as to run beside it."""
        tables = [self.variables]
        for index in [index for index, frame in enumerate(self.frames) if frame.owner]:
            self.frames[index] = frame = self.frames[index].copy(None)
            tables.append(frame.hidden)  # type: ignore[arg-type]
        for table in tables:
            for name, variable in table.items():
                if type(variable) is Variable and variable.owner:
                    table[name] = variable.copy(self.owner if table is self.variables else None)

    def empty(self) -> None:
        """Let go of what a process that has ended was keeping."""
        self.job = None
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

    @property
    def is_only_for_this(self) -> bool:
        """Whether it is a job that was started for the command now running, and so ends with it."""
        return self.job is not None and self.job.process is self and self.job.runs(self.at)

    def reads_from(self, descriptor: int) -> bool:
        stream = self.fds.get(descriptor)
        process: Process | None = self
        while process:
            for end in process.pipes:
                if end.pipe is stream:
                    return end.reads is not (self.job is end.job)
            process = process.parent
        return descriptor == 0 or stream is self.fds.get(0)

    def open(self, path: str, mode: str) -> Stream:
        return open_stream(self.fs, self.fds, path, mode, self._open_pipe)

    def _open_pipe(self, inode: int, mode: str) -> Stream:
        from vcli.shell.claims import open_pipe

        return open_pipe(self, inode, mode)

    def lock(self, inode: int, stream: Stream, mode: str) -> bool:
        from vcli.shell.claims import lock

        return lock(self, inode, stream, mode)

    def start_thread(self, work: Callable[[], None]) -> Thread:
        return self.script.start_thread(work)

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
                if type(variable) is Variable and "x" in variable.flags:
                    if isinstance(value := self.compute(name) if COMPUTED in variable.flags else variable.value, str):
                        exported[name] = value
        for name, function in self.functions.items():
            if "x" in function.flags:
                exported[f"BASH_FUNC_{name}%%"] = function.exported_text()
        return exported

    def exported(self, name: str) -> str | None:
        if self.given_environment is not None:
            return self.given_environment.get(name)
        for table in self.tables()[::-1] if self.frames else (self.variables,):
            if type(variable := table.get(name)) is Variable and "x" in variable.flags:
                if isinstance(value := self.compute(name) if COMPUTED in variable.flags else variable.value, str):
                    return value
        return None

    def compute(self, name: str) -> str | Array | None:
        if name == "?":  # the usual one
            return str(self.status)
        from vcli.shell.special import compute

        return compute(self, name)

    def accept(self, name: str, value: str, key: str = "") -> None:
        from vcli.shell.special import accept

        accept(self, name, value, key)

    def evaluate(self, text: str) -> int:
        from vcli.shell.expansion.arithmetic import evaluate

        return evaluate(self, text)

    def subscript(self, text: str) -> Subscript:
        import vcli.shell.expansion.words as words  # the quickest form of import: this can be called for each element

        return words.subscript_of(text)

    def compile_substitution(self, part: Part) -> Callable[[Any], str]:
        import vcli.shell.substitutions as substitutions

        return substitutions.compile_substitution(part)

    def run_text(self, text: str, label: str = "", line: int = 1) -> int:
        return interpreter.run_text(self, text, label, line)

    def spawn(
        self,
        argv: list[str],
        fds: dict[int, Stream],
        env: Mapping[str, str],
        fs: FileSystem,
        budget: Budget,
        wording: str = "{name}: {reason}",
    ) -> int:
        child = self._child()  # a program changes none of the tables
        child.fs, child.fds, child.budget = fs, fds, budget
        child.given_environment, child.wording, child.program_name = env, wording, ""
        return programs.spawn(child, argv)
