"""How far a task has come, and how it ended."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from vcli.limits import Stop
from vcli.model.wire.common import Reply

Event = dict[str, Any]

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


class Emit(Protocol):
    def __call__(self, kind: str, /, **fields: Any) -> None: ...


class Ended(Stop):
    """Ends a task without an answer. `reason` is one of STATUSES."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


@dataclass(slots=True)
class Line:
    """A line for the REPL."""

    command: str
    source: Literal["typed", "output", "bootstrap", "model"]
    refusal: str = ""  # if set, nothing is run and the model is told this
    remark: str = ""  # goes to the model after the command's output
    has_begun: bool = False
    is_told: bool = False  # its result is in the conversation

    @property
    def is_for_model(self) -> bool:
        """Whether the model is waiting to hear what came of it."""
        return self.source in ("bootstrap", "model")


@dataclass(slots=True)
class Progress:
    lines: list[Line] = field(default_factory=list)  # still to run, ahead of anything on stdin
    task: str = ""
    steps: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    commands_run: int = 0
    slips: int = 0  # replies in a row that gave nothing to run
    reminded: bool = False
    failures: dict[str, int] = field(default_factory=dict)  # how often each command has failed since one last worked
    last_success: tuple[str, str] = ("", "")  # the command, and its output
    answer: str | None = None

    @property
    def usage(self) -> dict[str, int]:
        total = self.input_tokens + self.output_tokens
        return {"input_tokens": self.input_tokens, "output_tokens": self.output_tokens, "total_tokens": total}


@dataclass(slots=True)
class Step:
    """One line while it runs: what it has printed, and what its verbs have done for the loop."""

    line: Line
    stdout: bytearray = field(default_factory=bytearray)
    stderr: bytearray = field(default_factory=bytearray)
    bootstrap: str = ""
    reply: Reply | None = None
    failure: Ended | None = None
    for_loop: bytes | None = None  # the bootstrap or the reply, as its verb is about to print it
    handed_on: bool = False  # `for_loop` came out of the line, and went into no file or pipe

    def keep(self, stream: str, data: bytes) -> bool:
        """Record output. False for what is meant for the loop, which shows it in its own way."""
        if stream == "stdout" and data == self.for_loop:
            self.handed_on = True
            return False
        (self.stdout if stream == "stdout" else self.stderr).extend(data)
        return True


@dataclass(frozen=True)
class Outcome:
    """What came of a task. `answer` is empty unless `reason` is "done", and then `error` is."""

    answer: str
    reason: str
    steps: int
    usage: dict[str, int]
    seconds: float
    error: str = ""

    @property
    def status(self) -> int:
        return STATUSES[self.reason]
