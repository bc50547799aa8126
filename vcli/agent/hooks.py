"""Where a loop meets whoever runs it: an application, the REPL or a parent agent."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from vcli.agent.events import Event
from vcli.limits import Budget
from vcli.model.conversation import Json

if TYPE_CHECKING:
    from vcli.sandbox.backend import Guard


@dataclass(frozen=True)
class Hooks:
    emit: Callable[[Event], object] = lambda event: None
    confirm: Callable[[str, Budget], object] = lambda command, budget: True  # only True runs it; a text says why not
    guard_for: Callable[[str, Budget], Guard | None] = lambda command, budget: None  # for a command that was confirmed
    ask_human: Callable[[str, Budget], object] = lambda question, budget: None  # None if nobody can answer
    around: Callable[[str], AbstractContextManager[None]] = lambda command: nullcontext()  # each command, for undo
    save: Callable[[Json | None], None] | None = None  # given the conversation, or None to save the shell alone
    follow: str = "typed"  # whose output is followed, beside the model's replies: nobody's, the operator's, anyone's

    def for_subtask(self, number: int) -> Hooks:
        """Its pieces of text would mingle with the others', and its end is not the task's."""

        def emit(event: Event) -> None:
            if event["type"] not in ("text", "end"):
                event.setdefault("subtask", number)
                self.emit(event)

        return replace(self, emit=emit, around=Hooks.around, save=None)


def from_user(function: Callable[[str], Any]) -> Callable[[str, Budget], object]:
    """It may be async, and may wait for long: a cancellation does not wait for it."""
    from vcli.core.awaiting import call_aside

    return lambda text, budget: call_aside(lambda: function(text), budget)
