"""What a task tells as it goes. docs/agent.md says when each comes."""

from typing import Any, Literal, TypedDict

from vcli.model.events import AnyEvent, ModelEvent

Source = Literal["typed", "output", "bootstrap", "model"]


class Usage(TypedDict):
    input_tokens: int
    output_tokens: int
    total_tokens: int
    cached_tokens: int  # those of the input that the provider had cached


class WordsEvent(AnyEvent):
    type: Literal["task", "correction", "question"]
    text: str


class CommandEvent(AnyEvent):
    type: Literal["command"]
    command: str
    source: Source


class OutputEvent(AnyEvent):
    type: Literal["output"]
    stdout: str
    stderr: str
    status: int | None


class PrintEvent(AnyEvent):
    type: Literal["print"]
    stream: str
    text: str


class ReplyEvent(AnyEvent):
    type: Literal["reply"]
    text: str
    input_tokens: int
    output_tokens: int


class EndEvent(AnyEvent):
    type: Literal["end"]
    answer: str
    reason: str
    steps: int
    usage: Usage
    seconds: float
    error: str
    value: Any


Event = ModelEvent | WordsEvent | CommandEvent | OutputEvent | PrintEvent | ReplyEvent | EndEvent
