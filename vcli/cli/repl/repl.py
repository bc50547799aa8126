"""Reads the operator's lines and tasks, and hands each to the loop."""

from __future__ import annotations

import re
import textwrap
from typing import TYPE_CHECKING

from vcli.agent.lines import needs_more
from vcli.agent.progress import Line, Progress
from vcli.cli.repl import editing
from vcli.cli.repl.display import Quiet, Transcript
from vcli.cli.repl.stdio import stdin
from vcli.cli.repl.styles import harmless
from vcli.lib.text import decode
from vcli.limits import NEVER, Budget, Limits
from vcli.sandbox.undo import History

if TYPE_CHECKING:
    from vcli.agent.agent import Agent

TASK_PROMPT = "llm"  # an agent of this name takes text for a task, and any other for a command line
INTERRUPTED = 130
_COMMAND_START = re.compile(r"\s*(!|ask_agent(\s|$))")
_SHELL_START = re.compile(r"\s*(#|[({]|\w+=|\w+\s*\(\)|(for|while|until|if|case|cd|export|set|exit)\b)")


class Repl:
    def __init__(self, agent: Agent, display: Quiet | None = None) -> None:
        self._agent = agent
        self._prompt = f"{agent.name}> "
        self._takes_tasks = agent.name == TASK_PROMPT
        self._display = display or Transcript(self._prompt)
        self._stdin = stdin()
        self._patience = Budget(Limits(seconds=NEVER))
        self._status = 0
        self._task_status = 0  # of the last task that failed: a later line of a script does not hide it
        self._has_exited = False
        agent._person.is_operator = True
        agent._person.transcript = self._display.stdout if self._display.shows_lines else None
        if not agent.shell._container:
            agent._loop.history = History(agent.shell._session)

    def resume(self) -> int:
        outcome = self._agent._loop.resume(self._display)
        return outcome.status if outcome else 0

    def run(self, text: str | None = None) -> int:
        """Take `text`, or else all that is typed or piped in. Gives the exit status."""
        try:
            if text is not None:
                self._echo(text)
                self._take(text)
            elif self._stdin.is_terminal:
                return self._converse()
            else:
                self._read_piped()
        except KeyboardInterrupt:
            return INTERRUPTED
        return self._task_status or self._status

    def _converse(self) -> int:
        editing.enable(self._agent.shell)
        while not self._has_exited:
            try:
                text = self._complete(input(self._prompt))
                if self._takes_tasks and text.strip() in ("exit", "quit"):
                    return 0
                self._take(text)
            except KeyboardInterrupt:
                self._display.stdout.print("")
            except EOFError:
                self._display.stdout.print("")
                return 0
        return self._status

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
        loop, command = self._agent._loop, self._command(text, in_script)
        if (command or text).strip() == "undo" and "undo" not in self._agent.commands:
            self._undo()
            return
        progress = Progress(task=text.strip()) if command is None else Progress([Line(command, "typed")])
        outcome = loop.run(progress, self._display, self._stdin if self._stdin.is_terminal else b"")
        self._status = outcome.status if outcome else loop.status
        if outcome:
            self._task_status = outcome.status or self._task_status
        else:
            self._has_exited = self._agent.shell._session.exited

    def _undo(self) -> None:
        """Not a verb, so that only the operator has it."""
        loop = self._agent._loop
        command = loop.history and loop.history.undo()
        self._status = 0 if command else 1
        if not command:
            reason = "nothing to undo" if loop.history else "it needs the virtual back end"
            self._display.stderr.print(f"undo: {reason}")
            return
        shown = textwrap.shorten(command, 200)
        self._display.stderr.print(harmless(f"undid: {shown}"))
        if loop.model.conversation.messages:
            loop.model.news += f"(The person has undone the changes made by: {shown})\n"
        loop.run(Progress(), self._display)  # runs nothing, and saves the state

    def _command(self, text: str, in_script: bool) -> str | None:
        """The command line that `text` is, or None for a task. In a script, a line that reads as bash is bash."""
        if not self._takes_tasks:
            return text
        if _COMMAND_START.match(text):
            return text.lstrip().removeprefix("!")
        is_bash = text.split()[0] in self._agent.commands or _SHELL_START.match(text)
        return text if in_script and is_bash else None

    def _complete(self, text: str, in_script: bool = False) -> str:
        """Read on while a command is unfinished, or a task's line ends in a backslash."""
        while text.strip():
            command = self._command(text, in_script)
            if not (text.endswith("\\") if command is None else needs_more(command, self._agent.commands)):
                break
            more = input("> ") if self._stdin.is_terminal else self._next_line()
            if more is None:
                break
            text = f"{text[:-1] if command is None else text}\n{more}"
        return text

    def _next_line(self) -> str | None:
        line = decode(self._stdin.read_line(self._patience))
        return line.removeprefix("\ufeff").removesuffix("\n").removesuffix("\r") if line else None

    def _echo(self, text: str) -> None:
        """Show a line that was not typed, as if it had been."""
        if self._display.shows_lines:
            self._display.stdout.print(self._prompt + harmless(text).replace("\n", "\n> "))
