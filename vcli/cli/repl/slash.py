"""The REPL's own commands. They are no verbs, so only the operator has them."""

from __future__ import annotations

import difflib
import textwrap
from collections import Counter

from vcli.agent.agent import Agent
from vcli.agent.events import Event
from vcli.cli.repl.display import Quiet, totals
from vcli.cli.repl.person import Person
from vcli.cli.repl.styles import harmless
from vcli.sandbox.undo import History

COMMANDS = {
    "/help": "Show this",
    "/diff": "Show what has changed under the mounts",
    "/apply": "Write those changes to the host",
    "/undo": "Take back the last step",
    "/cost": "Show the steps and tokens so far",
    "/clear": "Forget the conversation, and keep the files",
    "/exit": "Leave",
}
TASK_HELP = "Any other text is a task, and !COMMAND runs in the shell. Ctrl-C stops a step."


class SlashCommands:
    """Each method gives an exit status."""

    def __init__(self, agent: Agent, display: Quiet, person: Person, takes_tasks: bool) -> None:
        self.history = History(agent.shell.session) if agent.shell.backend.is_virtual else None
        self.tasks = 0  # that have called on the model
        self._agent, self._display, self._person, self._takes_tasks = agent, display, person, takes_tasks
        self._spent: Counter[str] = Counter()
        self._seconds = 0.0

    def meant_by(self, text: str) -> str | None:
        """The command that `text` is, or a slip for. A path, and all that goes on after its first word, is neither."""
        if text in COMMANDS or (text == "undo" and text not in self._agent.commands):
            return "/" + text.lstrip("/")
        is_word = text.startswith("/") and text[1:].isalpha() and not self._agent.shell.fs.exists(text)
        return next(iter(difflib.get_close_matches(text, COMMANDS, 1, 0.75)), None) if is_word else None

    def run(self, text: str, name: str) -> int:
        if text.lstrip("/") != name[1:]:
            return self._complain(f"there is no {text}; did you mean {name}?")
        status: int = getattr(self, f"_{name[1:]}")()
        self._agent.save_shell()
        return status

    def count(self, event: Event) -> None:
        if event["type"] == "end" and event["steps"]:
            self._spent.update(dict(event["usage"], steps=event["steps"]))
            self._seconds += event["seconds"]
            self.tasks += 1

    @property
    def cost(self) -> str:
        spent = totals(self._spent["steps"], self._spent, self._seconds, is_whole=True)
        return f"{self.tasks} task{'s' * (self.tasks != 1)}, {spent}"

    def _help(self) -> int:
        rows = [f"{name:<8}{meaning}" for name, meaning in COMMANDS.items()]
        self._display.stdout.print("\n".join([*rows, TASK_HELP if self._takes_tasks else "`help` lists the verbs."]))
        return 0

    def _diff(self) -> int:
        from vcli.cli.changes import show_changes

        if not self._agent.shell.fs.tree.mounts:
            return self._complain("/diff: nothing is mounted; start with --mount DIR")
        show_changes(self._agent.shell, self._display.stdout)
        return 0

    def _apply(self) -> int:
        from vcli.cli.changes import apply_now

        if not self._agent.shell.fs.tree.mounts:
            return self._complain("/apply: nothing is mounted; start with --mount DIR")
        return 0 if apply_now(self._agent.shell, self._person) else 1

    def _undo(self) -> int:
        if not (command := self.history and self.history.undo()):
            return self._complain(f"undo: {'nothing to undo' if self.history else 'it needs the virtual back end'}")
        shown, dialogue = textwrap.shorten(command, 200), self._agent.wiring.dialogue
        self._display.stderr.print(harmless(f"undid: {shown}"))
        if dialogue.conversation.messages:
            dialogue.news += f"(The person has undone the changes made by: {shown})\n"
        return 0

    def _cost(self) -> int:
        self._display.stdout.print(self.cost)
        return 0

    def _clear(self) -> int:
        self._agent.reset()
        self._display.stderr.print("The conversation is forgotten. The files are as they were.")
        return 0

    def _complain(self, message: str) -> int:
        self._display.stderr.print(harmless(message))
        return 1
