"""--confirm: the person's yes, no or always. A command's text only words the question: what really runs is judged."""

from __future__ import annotations

import re
import shlex
from threading import Lock
from typing import TYPE_CHECKING

from vcli.cli.repl.person import Person
from vcli.limits import Budget
from vcli.sandbox.shell import Shell
from vcli.shell import builtins

if TYPE_CHECKING:
    from vcli.sandbox.backend import Guard

WRITING = ">"  # stands among the verbs for a redirection to a file
_COMMAND_WORD = re.compile(
    r"(?:^|[|;&(`{!\n]|(?<![\w-])(?:if|elif|then|else|while|until|do|time|xargs|-exec|-execdir)\s)"
    r"(?=\s*(?:\w+=\S*\s+|-\S+\s+)*([\w.\[:/+-]+))"
)
_TO_A_FILE = re.compile(r">(?![>&(]|\s*/dev/)")
_ANSWER = re.compile(r"(?:(y|yes)|(a|always)|(?:no?\b[\s,:;.-]*)?(.*))", re.IGNORECASE | re.DOTALL)


class Approval:
    def __init__(self, person: Person, shell: Shell, shows_commands: bool) -> None:
        self._person = person
        self._shell = shell
        self._shows_commands = shows_commands  # whether the display has just shown the one in question
        self._always: set[str] = set()

    def confirm(self, command: str, budget: Budget) -> bool | str:
        """A container's commands cannot be watched, so each is asked about."""
        verbs = self._named(command) if self._shell.backend.is_virtual else set()
        if verbs and verbs <= self._always:
            return True
        question = "Run this command?" if self._shows_commands else f"{command}\nRun this command?"
        return self._ask(question, verbs - self._always, budget)

    def guard_for(self, command: str, budget: Budget) -> Guard:
        """A verb that the command did not show is asked about when it is about to run. One no holds for the rest."""
        approved, turn = self._named(command), Lock()
        refusals: list[str] = []

        def guard(argv: list[str]) -> str | None:
            name = WRITING if argv[0].startswith(WRITING) else argv[0]
            with turn:
                # A builtin changes only the shell itself, and what it runs or writes comes through here.
                if not refusals and name not in approved | self._always and name not in builtins.MODULES:
                    shown = f"write to {argv[1]}" if name == WRITING else f"run: {shlex.join(argv)[:500]}"
                    verdict = self._ask(f"It is about to {shown}\nAllow {name} in this command?", {name}, budget)
                    if verdict is True:
                        approved.add(name)
                    else:
                        refusals.append(f"the person declined{f': {verdict}' if verdict else ''}")
                return refusals[0] if refusals else None

        return guard

    def _named(self, command: str) -> set[str]:
        words = {word.rpartition("/")[2] for word in _COMMAND_WORD.findall(command)}
        verbs = {word for word in words if self._shell.session.find_verb(word)}
        return verbs | {WRITING} if _TO_A_FILE.search(command) else verbs

    def _ask(self, question: str, verbs: set[str], budget: Budget) -> bool | str:
        """Anything but a yes or an always is a no, and what it says is the reason."""
        lead, _, question = question.rpartition("\n")
        always = f"a: always for {', '.join(sorted(verbs))}; " if verbs else ""
        choices = f"(y: yes; {always}n REASON: no, and tell the model why)" if self._person.has_terminal else ""
        answer = self._person.ask("\n".join(filter(None, [lead, choices, f"{question} [y/N] "])), budget)
        match = _ANSWER.fullmatch((answer or "").strip())
        assert match
        if match[2]:
            self._always |= verbs
        return bool(match[1] or match[2]) or match[3]
