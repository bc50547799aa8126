"""A shell that lasts: it runs one script after another, and keeps files, variables and functions between them."""

from __future__ import annotations

from _thread import allocate_lock

from vcli.core.stack import with_stack_room
from vcli.core.streams import BytesSource, Capture, Stream
from vcli.fs.filesystem import FileSystem
from vcli.lib.text import encode
from vcli.limits import GLANCE, INSIDE, Budget, Cancelled, LimitExceeded, Limits
from vcli.shell.endings import run_to_end
from vcli.shell.interpreter import run_script
from vcli.shell.options import DEFAULTS, SET_OPTIONS, SHOPT_OPTIONS
from vcli.shell.process import Process
from vcli.shell.registry import Registry
from vcli.shell.script import Common, Script
from vcli.shell.values import Variable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any

    from vcli.core.call import Call
    from vcli.core.verb import Verb
    from vcli.lib.dates.zones import FindZone
    from vcli.shell.process import Run
    from vcli.shell.script import Guard


class Result:
    """`limit` names the field of Limits that stopped the script, or is "cancelled", or None.

    `stdout` and `stderr` are always safe to print: bytes that are not UTF-8 show as U+FFFD there.
    """

    __slots__ = ("limit", "status", "stderr_bytes", "stdout_bytes")

    def __init__(self, stdout_bytes: bytes, stderr_bytes: bytes, status: int, limit: str | None = None) -> None:
        self.stdout_bytes = stdout_bytes
        self.stderr_bytes = stderr_bytes
        self.status = status
        self.limit = limit

    @property
    def stdout(self) -> str:
        return self.stdout_bytes.decode("utf-8", "replace")

    @property
    def stderr(self) -> str:
        return self.stderr_bytes.decode("utf-8", "replace")

    def __repr__(self) -> str:
        return f"Result(stdout={self.stdout!r}, stderr={self.stderr!r}, status={self.status}, limit={self.limit!r})"


class Session:
    """Any thread may use it. Scripts run one at a time."""

    def __init__(self, fs: FileSystem, env: Mapping[str, str], limits: Limits, zones: FindZone | None = None) -> None:
        """Without `zones`, TZ can give only a fixed offset."""
        self.limits = limits
        self.exited = False  # whether the last script ran `exit`
        self.was_stopped = False  # whether a limit or a cancellation ended it
        self._registry = Registry()
        self._shell = Process(self._registry, fs, {"HOME": "/home/user", "USER": "user", **env})
        self._common = Common(zones)
        self._lock = allocate_lock()
        self._running: Script | None = None
        self._caller: Budget | None = None  # of the verb that this session is a branch for

    @property
    def fs(self) -> FileSystem:
        return self._shell.fs

    @property
    def commands(self) -> dict[str, Callable[[list[str]], Any]]:
        return self.registry.entries

    @property
    def missed(self) -> set[str]:
        """The commands that its scripts asked for in vain."""
        return self._common.missed

    @property
    def zones(self) -> FindZone | None:
        return self._common.zones

    @property
    def registry(self) -> Registry:
        self._registry.run = self._call  # only now, since the cycle keeps a session in memory until a collection
        return self._registry

    def register(self, verb: Verb) -> None:
        self.registry.add(verb)

    def verb_names(self) -> list[str]:
        return self._registry.names()

    def find_verb(self, name: str) -> Verb | None:
        return self._registry.find(name)

    def set_variable(self, name: str, value: str, export: bool = False) -> None:
        self._shell.variables[name] = Variable(value, "x") if export else value

    def run(
        self,
        script: str,
        stdin: bytes | Stream = b"",
        *,
        stdout: Stream | None = None,
        stderr: Stream | None = None,
        name: str | None = None,
        args: Sequence[str] = (),
        budget: Budget | None = None,
        guard: Guard | None = None,
    ) -> Result:
        """Run as `bash -c` does, or as the file `name`. Output is captured, unless a stream is given for it.

        `budget`, which serves for one script, lets another thread stop this one even before its turn has come.

        `guard` is called, off the clock and on any thread, with the words of each verb or builtin before it runs, and
        with `[">", PATH]` or `[">>", PATH]` before a redirection opens a file to write. It gives None, or a reason to
        refuse: the command then fails with status 126.
        """

        def work(sh: Process) -> int:
            sh.name, sh.file, sh.invocation = name or "bash", name or "", "" if name else "c"
            sh.arguments = sh.first_arguments = list(args)
            return run_script(sh, script)

        return self._execute(work, stdin, stdout, stderr, Script(budget or Budget(self.limits), self._common, guard))

    @property
    def is_running(self) -> bool:
        return self._running is not None

    @property
    def budget(self) -> Budget | None:
        """That of the running script."""
        return script.budget if (script := self._running) else None

    def cancel(self) -> None:
        """Stop the script that is running, if there is one."""
        if script := self._running:
            script.budget.stop(Cancelled())

    def fork(self) -> Session:
        """An independent copy: files, variables, functions and commands."""
        fs = FileSystem(self.fs.tree.fork(), self.fs.cwd, self.fs.umask)
        twin = Session(fs, {}, self.limits, self.zones)
        twin.registry.copy_from(self._registry)
        twin._shell.take_lasting(self._shell)
        return twin

    def branch(self, call: Call) -> Session:
        """For a running verb: a session over the very same files, whose scripts run beside the caller's.

        It starts with a copy of the commands and of the caller's variables, functions and directory. Each of its
        scripts has a time limit of its own, and stops when the caller is stopped.
        """
        caller = call.process
        assert isinstance(caller, Process)
        twin = Session(call.fs.view(), {}, self.limits)
        twin.registry.copy_from(self._registry)
        twin._common = self._common
        twin._caller, twin._shell.depth = call.budget, caller.depth + 1
        twin._shell.take_lasting(caller)
        for name, value in (caller.given_environment or {}).items():
            if not name.endswith("%%"):
                twin.set_variable(name, value, export=True)
        _forget_script(twin._shell)
        return twin

    def snapshot(self) -> dict[str, Any]:
        """All that lasts between scripts, but for the files, as JSON can hold it."""
        from vcli.shell.snapshots import take

        return take(self._shell)

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        """Go back to a snapshot. It runs no command. Raises ValueError, and changes nothing, if it is not one."""
        from vcli.shell.snapshots import restore

        restore(self._shell, snapshot)

    def _call(self, verb: Verb, args: list[str]) -> str:
        script = Script(Budget(self.limits), self._common, None)
        result = self._execute(lambda sh: verb.run(sh, verb.name, args), b"", None, None, script)
        return (result.stdout + result.stderr).removesuffix("\n")

    def _execute(
        self, work: Run, stdin: bytes | Stream, stdout: Stream | None, stderr: Stream | None, script: Script
    ) -> Result:
        output = stdout or Capture(self.limits, "output_bytes")
        errors = stderr or Capture(self.limits, "output_bytes")
        fds = {0: stdin if isinstance(stdin, Stream) else BytesSource(stdin), 1: output, 2: errors}
        inside = INSIDE.get()
        token = INSIDE.set((*inside, self))
        try:
            if self in inside and self._running:
                script.budget.place_under(self._running.budget)
                script.guard = script.guard or self._running.guard
                status, stop = _supervise(self._reentered(script), work, fds)
            else:
                status, stop = self._run_in_turn(work, fds, script)
        finally:
            INSIDE.reset(token)
        if stop:
            errors.write_last(encode(f"bash: {stop}\n"), self.limits)
        return Result(_captured(output, stdout), _captured(errors, stderr), int(status), stop.limit if stop else None)

    def _run_in_turn(self, work: Run, fds: dict[int, Stream], script: Script) -> tuple[int, LimitExceeded | None]:
        budget = script.budget
        if self._caller:
            budget.end_with(self._caller)
        try:
            budget.tick()
            if not self._lock.acquire(blocking=False):
                with budget.off_the_clock():
                    while not self._lock.acquire(timeout=GLANCE):
                        budget.before_blocking()
        except LimitExceeded as stop:
            return stop.status, stop
        try:
            return self._run_alone(work, fds, script)
        finally:
            self._lock.release()

    def _run_alone(self, work: Run, fds: dict[int, Stream], script: Script) -> tuple[int, LimitExceeded | None]:
        sh = self._shell
        sh.script = self._running = script
        if sh.directory != sh.logical:  # the host has changed directory
            sh.logical = sh.fs.cwd
            self.set_variable("PWD", sh.logical, export=True)
        try:
            sh.status, stop = _supervise(sh, work, fds)
            self.was_stopped = stop is not None
            return sh.status, stop
        finally:
            self._running = None
            if not self._caller:
                self._common.claims.clear()
            self.exited = sh.script.exited
            _forget_script(sh)

    def _reentered(self, script: Script) -> Process:
        """A process for a custom verb that calls back: it has the session's state, and the outer script's deadline."""
        shell = self._shell
        sh = shell.fork()
        sh.fs, sh.owner, sh.variables, sh.functions = shell.fs, shell.owner, shell.variables, shell.functions
        sh.script = script
        sh.depth += len(INSIDE.get())
        sh.budget.check_nesting(len(INSIDE.get()))
        _forget_script(sh)
        return sh


def _captured(stream: Stream, given: Stream | None) -> bytes:
    return stream.value() if stream is not given and isinstance(stream, Capture) else b""


def _supervise(sh: Process, work: Run, fds: dict[int, Stream]) -> tuple[int, LimitExceeded | None]:
    """Run `work` and the jobs that it starts. Gives its status, and the limit that stopped it, if one did."""
    script = sh.script
    sh.fds, sh.budget, script.shell, script.stdin = fds, script.budget, sh, fds[0]
    limits, sh.budget.audit = sh.budget.limits, script.audit
    try:
        status = with_stack_room(lambda: run_to_end(sh, work), sh.budget)
        script.wait_for_all()
        script.audit()
        return status, None
    except LimitExceeded as error:
        stop = error
    except RecursionError:
        stop = LimitExceeded("depth", limits)
    except MemoryError:
        stop = LimitExceeded("value_bytes", limits)
    finally:
        script.stop_all()
        script.budget.audit = None
        del script.shell  # with no cycle, a shell is freed as soon as it is dropped
    return stop.status, stop.with_traceback(None)


def _forget_script(sh: Process) -> None:
    sh.start_running()
    sh.signals, sh.pipes = [], []
    if sh.options is not DEFAULTS:
        sh.set_options(sh.options & SHOPT_OPTIONS | DEFAULTS & SET_OPTIONS)
