"""The public Agent: a Shell, and a model that can drive it. What concerns the model is imported on first use."""

from __future__ import annotations

from _thread import allocate_lock
from contextlib import suppress
from functools import cached_property

from vcli.agent.manual import MANUAL, packaged_manual
from vcli.agent.settings import NAMES, Settings
from vcli.agent.verbs import agent_verbs
from vcli.core.verb import Verb, simple_verb
from vcli.sandbox.shell import Shell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, TypeVar

    from vcli.agent.connection import Connection
    from vcli.agent.loop import Loop
    from vcli.agent.progress import Event, Outcome
    from vcli.cli.repl.person import Person
    from vcli.core.options import Option
    from vcli.core.streams import Stream
    from vcli.sandbox.shell import OnOutput
    from vcli.sandbox.state import Journal
    from vcli.shell.result import Result

    Function = TypeVar("Function", bound=Callable[..., Any])


class Agent:
    """`name` is the REPL's prompt. The other keywords are those of Shell, and the fields of Settings.

    An Agent does one thing at a time. Only `cancel` is for calling while it does.
    """

    _journal: Journal | None = None  # the command line's --state

    def __init__(self, name: str = "vcli", **keywords: Any) -> None:
        settings = {key: keywords.pop(key) for key in NAMES & keywords.keys()}
        if keywords.get("backend", "virtual") != "virtual" and any(map(settings.get, ("allow", "secrets", "aws"))):
            raise ValueError("a container cannot be held to a list of hosts: give it network=True, or none")
        self._adopt(name, Shell(**keywords), settings)
        self._install_manual()
        for verb in self._verbs:
            self.shell._session.register(verb)

    @property
    def commands(self) -> dict[str, Callable[[list[str]], Any]]:
        """The registry: a plain dict from names to functions of a list of arguments."""
        return self.shell.commands

    def cmd(
        self, name: str | None = None, help: str | None = None, *, stream: bool = False, options: Sequence[Option] = ()
    ) -> Callable[[Function], Function]:
        """Register a function as a verb: by default under its own name, and with its docstring as help.

        The function gets a list of arguments with the piped lines appended, and what it returns is printed. With
        `stream` it gets a Call, and returns an exit status; if it declares `options`, other flags are refused.
        """
        if callable(name):  # used bare, as @agent.cmd
            return self.cmd()(name)
        if self.shell._container:
            raise ValueError("custom verbs need the virtual back end: a container's pipelines cannot call Python")

        def register(function: Function) -> Function:
            verb_name, summary = name or function.__name__, help or (function.__doc__ or "").strip()
            if stream:
                verb = Verb(verb_name, summary, function, options, usage="[ARG]...", raw=not options)
            else:
                verb = simple_verb(verb_name, summary, function)
            self.shell._session.register(verb)
            return function

        return register

    def execute(self, line: str) -> str:
        """Run one line, and follow nothing. Gives its stdout and then its stderr, less the last newline."""
        from vcli.agent.lines import quote_prose

        result = self._run(quote_prose(line, self.commands), b"", None)
        return (result.stdout + result.stderr).removesuffix("\n")

    def ask(self, task: str, on_event: Callable[[Event], object] | None = None) -> Outcome:
        """Have the model do a task. A later one continues the conversation. A failure is a `reason`, not raised."""
        from vcli.agent.progress import Progress

        if not task.strip():
            raise ValueError("the task is empty")
        if not self._busy.acquire(blocking=False):
            raise RuntimeError("this agent is in the middle of a task: give the other one to agent.fork()")
        try:
            outcome = self._loop.run(Progress(task=task), on_event)
        finally:
            self._busy.release()
        assert outcome, "a task ends with an answer or a reason"
        return outcome

    async def ask_async(self, task: str, on_event: Callable[[Event], object] | None = None) -> Outcome:
        """As `ask`, on a thread of its own. Cancelling stops the script or the request. `on_event` runs on the loop."""
        from vcli.core.awaiting import in_thread, on_loop

        listener = on_event and on_loop(on_event)
        return await in_thread(lambda: self.ask(task, listener), self.cancel)

    def fork(self) -> Agent:
        """An independent agent with the same settings and verbs, a fork of the shell, and no conversation yet."""
        twin = object.__new__(Agent)
        twin._adopt(self.name, self.shell.fork(), vars(self._settings))
        for ours, theirs in zip(self._verbs, twin._verbs, strict=True):
            if self.shell._session.find_verb(ours.name) is ours:  # else it was removed or replaced
                twin.shell._session.register(theirs)
        return twin

    def run(self) -> int:
        """The REPL, on the process's stdin and stdout. Gives the exit status."""
        from vcli.cli.repl.repl import Repl

        return Repl(self).run()

    def cancel(self) -> None:
        """From any thread: stop the task, in a script or in a request. The agent stays usable."""
        if "_loop" in vars(self):
            self._loop.stop("cancelled", "cancelled")
        self.shell.cancel()

    def _adopt(self, name: str, shell: Shell, settings: dict[str, Any]) -> None:
        self.name = name
        self.shell = shell
        self._settings = Settings()
        self._verbs = agent_verbs(self)
        self._busy = allocate_lock()
        self._configure(settings)

    def _install_manual(self) -> None:
        """Not in a mounted home, where it would count as a change. Without the file, the loop reads the package's."""
        fs = self.shell.fs
        if not fs.exists(MANUAL) and not any(mount.holds(MANUAL) for mount in fs.tree.mounts):
            with suppress(OSError):
                self.shell._write(MANUAL, packaged_manual())

    def _run(self, script: str, stdin: bytes | Stream, on_output: OnOutput | None) -> Result:
        if not self.shell._container:
            return self.shell.run(script, stdin, on_output=on_output)
        from vcli.sandbox.sides import run_across

        return run_across(self.shell, script, stdin, on_output)

    def _configure(self, settings: dict[str, Any]) -> None:
        self._settings.update(settings)
        vars(self).pop("_connection", None)
        if self._settings.allow or self._settings.secrets or self._settings.aws:  # so that a wrong one is refused now
            for name, placeholder in self._connection.network.placeholders.items():
                self.shell._session.set_variable(name, placeholder, export=True)

    @cached_property
    def _loop(self) -> Loop:
        from vcli.agent.loop import Loop

        return Loop(self)

    @cached_property
    def _connection(self) -> Connection:
        from vcli.agent.connection import Connection

        return Connection(self._settings, self._person)

    @cached_property
    def _person(self) -> Person:
        from vcli.cli.repl.person import Person

        return Person()
