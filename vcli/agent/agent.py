"""The public Agent: a Shell, and a model that can drive it. What concerns the model is imported on first use."""

from __future__ import annotations

from functools import cached_property

from vcli.agent.manual import MANUAL, packaged_manual
from vcli.agent.settings import NAMES, Settings
from vcli.agent.shell import Shell
from vcli.agent.verbs import agent_verbs
from vcli.core.verb import Verb, simple_verb

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, TypeVar

    from vcli.agent.connection import Connection
    from vcli.agent.loop import Loop
    from vcli.agent.progress import Event, Outcome
    from vcli.agent.repl.person import Person
    from vcli.core.options import Option

    Function = TypeVar("Function", bound=Callable[..., Any])


class Agent:
    """`name` is the REPL's prompt. The other keywords are those of Shell, and the fields of Settings.

    An Agent does one thing at a time. Only `cancel` is for calling while it does.
    """

    def __init__(self, name: str = "vcli", **keywords: Any) -> None:
        self.name = name
        self.shell = Shell(**{key: value for key, value in keywords.items() if key not in NAMES})
        self._settings = Settings()
        if not self.shell.fs.exists(MANUAL):
            self.shell.fs.write_bytes(MANUAL, packaged_manual())
        for verb in agent_verbs(self):
            self.shell._session.register(verb)
        self._configure({key: value for key, value in keywords.items() if key in NAMES})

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

        result = self.shell.run(quote_prose(line, self.commands))
        return (result.stdout + result.stderr).removesuffix("\n")

    def ask(self, task: str, on_event: Callable[[Event], object] | None = None) -> Outcome:
        """Have the model do a task. A later one continues the conversation. A failure is a `reason`, not raised."""
        from vcli.agent.progress import Progress

        if not task.strip():
            raise ValueError("the task is empty")
        outcome = self._loop.run(Progress(task=task), on_event)
        assert outcome, "a task ends with an answer or a reason"
        return outcome

    def run(self) -> int:
        """The REPL, on the process's stdin and stdout. Gives the exit status."""
        from vcli.agent.repl.repl import Repl

        return Repl(self).run()

    def cancel(self) -> None:
        """From any thread: stop the task, in a script or in a request. The agent stays usable."""
        self._loop.stop("cancelled", "cancelled")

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
        from vcli.agent.repl.person import Person

        return Person()
