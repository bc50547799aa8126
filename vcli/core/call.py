"""One run of one verb: all that it is given, and all that it can reach."""

from __future__ import annotations

from vcli.core.streams import CLOSED, BytesSource, Capture, Channel, FileStream, Stream
from vcli.lib.text import encode
from vcli.limits import Killed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping, Sequence
    from threading import Thread
    from typing import Protocol

    from vcli.core.options import Options
    from vcli.core.verb import Verb
    from vcli.fs.filesystem import FileSystem
    from vcli.limits import Budget

    class Process(Protocol):
        """What the shell lends to a verb. It is the verbs' only way back to the shell."""

        fs: FileSystem
        fds: dict[int, Stream]
        budget: Budget

        @property
        def has_own_input(self) -> bool:
            """See Call."""

        def reads_from(self, descriptor: int) -> bool:
            """Whether the Pipe there is one to read, as that of `<( )` is. One object serves for both ends."""

        def open(self, path: str, mode: str) -> Stream:
            """A named pipe stays open until the verb ends."""

        def lock(self, inode: int, stream: Stream, mode: str) -> bool:
            """Try to lock a file, shared (s) or exclusive (x), for as long as `stream` is open; or unlock it (u)."""

        def start_thread(self, work: Callable[[], None]) -> Thread:
            """A thread of the script's. A limit that it meets stops the script."""

        def verb_names(self) -> list[str]:
            """The names in the registry."""

        def find_verb(self, name: str) -> Verb | None:
            """What the registry holds under `name`, loaded."""

        def environment(self) -> Mapping[str, str]:
            """The exported variables."""

        def exported(self, name: str) -> str | None:
            """One of those. It is quicker, if the others are not wanted."""

        def spawn(
            self,
            argv: list[str],
            fds: dict[int, Stream],
            env: Mapping[str, str],
            fs: FileSystem,
            budget: Budget,
            wording: str,
        ) -> int:
            """Run a verb or a script file as a child process would run: it cannot change the caller's state."""


class Call:
    """`args` are the operands, left after `options` are parsed. `stdin`, `stdout` and `stderr` carry bytes."""

    __slots__ = ("_env", "args", "budget", "fs", "name", "options", "process", "status", "stderr", "stdin", "stdout")
    options: Options

    def __init__(self, process: Process, name: str, args: list[str]) -> None:
        fds, budget = process.fds, process.budget
        self.process = process
        self.name = name
        self.args = args
        self.fs = process.fs
        self.budget = budget
        self.stdin = Channel(fds.get(0, CLOSED), budget)
        self.stdout = Channel(fds.get(1, CLOSED), budget)
        self.stderr = Channel(fds.get(2, CLOSED), budget)
        self.status = 0  # `error` sets it, so a verb that carries on after one can end with `return call.status`
        self._env: Mapping[str, str] | None = None

    @property
    def env(self) -> Mapping[str, str]:
        if self._env is None:
            self._env = self.process.environment()
        return self._env

    @property
    def has_own_input(self) -> bool:
        """Whether stdin is a pipe into this very command or a redirection on it, and not a loop's or a script's."""
        return self.process.has_own_input

    def tick(self) -> None:
        """Stop here if the script's time is up or it was cancelled. Reading and writing do so too."""
        self.budget.tick()

    def print(self, text: str, end: str = "\n") -> None:
        self.stdout.write(encode(text + end))

    def warn(self, message: str) -> None:
        """Write `name: message` to stderr."""
        try:
            self.stderr.write(encode(f"{self.name}: {message}\n"))
        except OSError:
            pass  # stderr is closed: there is nowhere left to say it

    def error(self, message: str, status: int = 1) -> None:
        self.warn(message)
        self.status = status

    def open(self, path: str, mode: str = "r") -> Channel:
        """Open a file or a device, in a mode of `FileSystem.open`. There is nothing to close or flush."""
        channel = Channel(self.process.open(path, mode), self.budget, path)
        return self._bounded(channel) if mode == "r" and type(self.stdout.stream) is FileStream else channel

    def input(self, name: str) -> Channel:
        """Open a file to read, or stdin for `-`."""
        if name != "-":
            return self.open(name)
        return self._bounded(self.stdin) if type(self.stdout.stream) is FileStream else self.stdin

    def is_output(self, source: Channel) -> bool:
        """Whether `source` is the very file that stdout writes to."""
        stream, output = source.stream, self.stdout.stream
        if not (isinstance(output, FileStream) and isinstance(stream, FileStream)):
            return False
        return stream.handle.node.inode == output.handle.node.inode

    def _bounded(self, source: Channel) -> Channel:
        """A verb never reads back its own output. Real tools buffer theirs, so `tail -n +3 f >> f` ends."""
        if isinstance(stream := source.stream, FileStream) and stream.end is None and self.is_output(source):
            source.stream = stream.rest()
        return source

    def inputs(
        self, names: Sequence[str] | None = None, status: int = 1, wording: str = "{name}: {reason}"
    ) -> Iterator[Channel]:
        """Open each of `names` (by default `args`; with none, stdin). One that fails is reported and passed over."""
        for name in (self.args if names is None else names) or ("-",):
            try:
                source = self.input(name)
            except OSError as error:
                self.error(wording.format(name=name, reason=error.strerror), status)
            else:
                yield source

    def run(
        self,
        argv: Sequence[str],
        *,
        stdin: bytes | Stream | None = None,
        stdout: Stream | None = None,
        stderr: Stream | None = None,
        env: Mapping[str, str] | None = None,
        cwd: str | None = None,
        seconds: float | None = None,
        overtime: int = 124,
        wording: str = "‘{name}’: {reason}",
    ) -> int:
        """Run a command on this call's streams, or those given, and return its status: `overtime` after `seconds`.

        One that cannot be run is reported in `wording`, and gives 126 or 127.
        """
        fds, fs = self.process.fds.copy(), self.fs.view()
        if stdin is not None:
            fds[0] = BytesSource(stdin) if isinstance(stdin, bytes) else stdin
        if stdout is not None:
            fds[1] = stdout
        if stderr is not None:
            fds[2] = stderr
        if cwd is not None:
            fs.chdir(cwd)
        budget = self.budget
        if seconds is not None:
            budget = budget.child(seconds)
            budget.overtime = overtime
        try:
            env = self.env if env is None else env
            return self.process.spawn(list(argv), fds, env, fs, budget, f"{self.name}: {wording}")
        except Killed as killed:
            if seconds is None or killed.budget is not budget:
                raise
            return killed.status

    def can_run(self, name: str) -> bool:
        """Whether `name` is a program that `run` could start. Builtins such as cd are not."""
        if (verb := self.process.find_verb(name.rpartition("/")[2])) and verb.is_program:
            return True
        paths = [name] if "/" in name else [f"{folder or '.'}/{name}" for folder in self.env.get("PATH", "").split(":")]
        return any(node and node.kind == "-" and node.mode & 0o100 for node in map(self.fs.lookup, paths))

    def capture(self, argv: Sequence[str], stdin: bytes | Stream | None = None) -> tuple[int, bytes]:
        """As `run`, and give the command's stdout beside its status."""
        output = Capture(self.budget.limits)
        return self.run(argv, stdin=stdin, stdout=output), output.value()
