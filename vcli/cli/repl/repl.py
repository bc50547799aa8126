"""Reads the operator's lines and tasks, and hands each to the loop."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from vcli.agent.agent import Agent
from vcli.agent.events import Event
from vcli.agent.hooks import Hooks
from vcli.agent.lines import needs_more
from vcli.agent.task import Ended, Line, Task
from vcli.cli.repl import editing
from vcli.cli.repl.approval import Approval
from vcli.cli.repl.display import Quiet, Transcript
from vcli.cli.repl.material import with_piped_text
from vcli.cli.repl.person import Person
from vcli.cli.repl.slash import COMMANDS, SlashCommands
from vcli.cli.repl.styles import harmless
from vcli.cli.stdio import stdin
from vcli.lib.problems import Failure
from vcli.lib.text import decode
from vcli.limits import NEVER, Budget, LimitExceeded, Limits

INTERRUPTED = 130
_COMMAND_START = re.compile(r"\s*(!|ask_agent(\s|$))")
_SHELL_START = re.compile(r"\s*(#|[({]|\w+=|\w+\s*\(\)|(for|while|until|if|case|cd|export|set|exit)\b)")


class Repl:
    """With `takes_tasks`, text is a task; else it is a command line."""

    def __init__(self, agent: Agent, takes_tasks: bool, display: Quiet | None = None) -> None:
        self._agent = agent
        self._prompt = f"{agent.name}> "
        self._takes_tasks = takes_tasks
        self._display = display or Transcript(self._prompt)
        self._stdin = stdin()
        self._patience = Budget(Limits(seconds=NEVER))
        self._status = 0
        self._task_status = 0  # of the last task that failed: a later line of a script does not hide it
        self._has_exited = False
        self.person = Person()
        self.person.transcript = self._display.stdout if self._display.shows_lines else None
        self.person.before_asking = self._display.hush
        self._slash = SlashCommands(agent, self._display, self.person, takes_tasks)
        self._approval = Approval(self.person, agent.shell, self._display.shows_lines)

    def resume(self) -> int:
        """Carry on the task of the saved state. If it is done, give its answer again."""
        task = self._agent.saved_task()
        if task.answer is not None:
            self._display({"type": "reply", "text": f"DONE: {task.answer}", "input_tokens": 0, "output_tokens": 0})
        with self._at_the_controls():
            self._perform(task)
        return self._status

    def run(self, text: str | None = None) -> int:
        """Take `text`, or else all that is typed or piped in. Gives the exit status."""
        try:
            with self._at_the_controls():
                if text is not None:
                    self._take_argument(text)
                elif self._stdin.is_terminal:
                    return self._converse()
                else:
                    self._read_piped()
        except KeyboardInterrupt:
            return INTERRUPTED
        return self._task_status or self._status

    @contextmanager
    def _at_the_controls(self) -> Iterator[None]:
        """Only meanwhile does the agent put its questions to the terminal."""
        wiring = self._agent.wiring
        before = wiring.operator, wiring.may_reach
        wiring.operator, wiring.may_reach = self._with_person, self.person.allows
        try:
            yield
        finally:
            wiring.operator, wiring.may_reach = before

    def _with_person(self, hooks: Hooks) -> Hooks:
        if self._agent.wiring.settings.confirm is True:
            hooks = replace(hooks, confirm=self._approval.confirm, guard_for=self._approval.guard_for)
        if self._slash.history:
            hooks = replace(hooks, around=self._slash.history.step)
        return self.person.answer_questions(hooks)

    def _converse(self) -> int:
        editing.enable(self._agent.shell, list(COMMANDS))
        while not self._has_exited:
            try:
                text = self._complete(input(self._prompt))
                if self._takes_tasks and text.strip() in ("exit", "quit"):
                    self._status = 0
                    break
                self._take(text)
            except KeyboardInterrupt:
                self._display.stdout.print("")
            except EOFError:
                self._display.stdout.print("")
                self._status = 0
                break
        if self._slash.tasks > 1:
            self._display.stderr.print(f"In all: {self._slash.cost}")
        return self._status

    def _take_argument(self, text: str) -> None:
        """Without a terminal, --confirm has only stdin for its answers."""
        self._echo(text)
        is_for_answers = self._agent.wiring.settings.confirm is True and not self.person.has_terminal
        if not (self._stdin.is_terminal or is_for_answers or self._command(text, False) or self._slash.meant_by(text)):
            try:
                text = with_piped_text(text, self._stdin, self._agent.shell, self._display.stderr)
            except (Ended, LimitExceeded) as error:
                raise Failure(str(error), 2) from None
        self._take(text)

    def _read_piped(self) -> None:
        line = self._next_line()
        while line is not None and not line.strip():
            line = self._next_line()
        if self._takes_tasks and not _COMMAND_START.match(line or ""):
            self._take_whole(line)
            return
        while line is not None:
            if line.strip():
                text = self._complete(line, in_script=True)
                self._echo(text)
                self._take(text, in_script=True)
            if self._has_exited or self._task_status == INTERRUPTED:
                return
            line = self._next_line()
        if not self._takes_tasks:
            self._echo("")

    def _take_whole(self, first_line: str | None) -> None:
        if first_line is None:
            self._display.stderr.print("vcli: no task was given: pass one as an argument, or pipe it in")
            self._status = 2
            return
        task = "\n".join([first_line, *iter(self._next_line, None)]).strip()
        self._echo(task)
        self._take(task)

    def _take(self, text: str, in_script: bool = False) -> None:
        """Run a command line or a task, and all that follows from it."""
        if not text.strip():
            return
        command = self._command(text, in_script)
        if name := self._slash.meant_by(typed := (command or text).strip()):
            self._has_exited = typed == "/exit"
            self._status = 0 if self._has_exited else self._slash.run(typed, name)
        else:
            self._perform(Task(text.strip()) if command is None else Task(lines=[Line(command, "typed")]))

    def _perform(self, task: Task) -> None:
        try:
            outcome, status = self._agent.perform(task, self._show, self._stdin if self._stdin.is_terminal else b"")
        finally:
            self._display.hush()
        self._status = outcome.status if outcome else status
        if outcome:
            self._task_status = outcome.status or self._task_status
        else:
            self._has_exited = self._agent.shell.session.exited

    def _show(self, event: Event) -> None:
        self._slash.count(event)
        self._display(event)

    def _command(self, text: str, in_script: bool) -> str | None:
        """The command line that `text` is, or None for a task. In a script, a line that reads as bash is bash."""
        if not self._takes_tasks:
            return text
        if _COMMAND_START.match(text):
            return text.lstrip().removeprefix("!")
        is_bash = text.split()[0] in self._agent.commands or _SHELL_START.match(text)
        return text if in_script and is_bash else None

    def _complete(self, text: str, in_script: bool = False) -> str:
        """Read on while a command is unfinished, a task's line ends in a backslash, or the rest of a paste waits."""
        while text.strip():
            command = self._command(text, in_script)
            is_pasted = command is None and text not in COMMANDS and self._stdin.is_terminal and editing.has_more()
            if not (text.endswith("\\") or is_pasted if command is None else needs_more(command, self._agent.commands)):
                break
            more = input("> ") if self._stdin.is_terminal else self._next_line()
            if more is None:
                break
            text = "\n".join([text.removesuffix("\\") if command is None and not is_pasted else text, more])
        return text

    def _next_line(self) -> str | None:
        line = decode(self._stdin.read_line(self._patience))
        return line.removeprefix("\ufeff").removesuffix("\n").removesuffix("\r") if line else None

    def _echo(self, text: str) -> None:
        """Show a line that was not typed, as if it had been."""
        if self._display.shows_lines:
            self._display.stdout.print(self._prompt + harmless(text).replace("\n", "\n> "))
