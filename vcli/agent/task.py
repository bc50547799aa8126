"""How far a task has come, and how it ended."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from vcli.agent.events import Source, Usage
from vcli.limits import Stop

Value = TypeVar("Value", covariant=True)

# Why a task ends, and the exit status for it.
STATUSES = {
    "done": 0,
    "provider": 1,
    "state": 1,
    "settings": 2,
    "steps": 3,
    "tokens": 3,
    "time": 3,
    "repeating": 3,
    "format": 3,
    "cancelled": 130,
}


class Ended(Stop):
    """Ends a task without an answer. `reason` is one of STATUSES."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


@dataclass(slots=True)
class Line:
    """A line for the REPL."""

    command: str
    source: Source
    refusal: str = ""  # if set, nothing is run and the model is told this
    remark: str = ""  # goes to the model after the command's output
    has_begun: bool = False
    is_told: bool = False  # its result is in the conversation

    @property
    def is_for_model(self) -> bool:
        """Whether the model is waiting to hear what came of it."""
        return self.source in ("bootstrap", "model")


@dataclass(slots=True)
class Task:
    """A line that the operator typed is one too, with no text until it calls on the model."""

    text: str = ""
    lines: list[Line] = field(default_factory=list)  # still to run, ahead of anything on stdin
    read_answer: Callable[[str], Any] | None = None  # gives the answer's value, or raises ValueError with the reason
    commands_run: int = 0
    slips: int = 0  # replies in a row that gave nothing to run
    reminded: bool = False
    failures: dict[str, int] = field(default_factory=dict)  # how often each command has failed since one last worked
    last_success: tuple[str, str] = ("", "")  # the command, and its output
    answer: str | None = None
    value: Any = None


@dataclass(frozen=True)
class Outcome(Generic[Value]):
    """What came of a task. `answer` is empty unless `reason` is "done", and then `error` is.

    `value` is the answer as the type that `returns` named. It is None without one, and after a failure.
    """

    answer: str
    reason: str
    steps: int
    usage: Usage
    seconds: float
    error: str = ""
    value: Value | None = None

    @property
    def status(self) -> int:
        return STATUSES[self.reason]
