"""What has been said, in a form that belongs to no provider. It only grows, unless the context overflows."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeVar

Json = dict[str, Any]
T = TypeVar("T")

FRAMING = 24  # characters; what the role and the marks around a message cost
INTERRUPTED = "Interrupted: this command may not have run to its end."
_LENIENT = json.JSONDecoder(strict=False)


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # a JSON object, unless the model slipped

    @cached_property
    def parsed(self) -> Json | None:
        """Lenient where there is one reading: a raw newline, a fence, JSON in a string, the same object twice."""
        rest, found = re.sub(r"\A```\w*|```\Z", "", self.arguments.strip()).strip(), []
        try:
            while rest:
                value, end = _LENIENT.raw_decode(rest)
                found.append(_LENIENT.decode(value) if isinstance(value, str) else value)
                rest = rest[end:].lstrip()
        except (ValueError, RecursionError):
            return None
        first, *others = [value for value in found if value != {}] or [{}]
        return first if isinstance(first, dict) and all(other == first for other in others) else None

    @cached_property
    def replayable(self) -> str:
        """The arguments for the history. Some servers fail on every later request if they do not parse."""
        with suppress(ValueError, RecursionError):
            if isinstance(json.loads(self.arguments), dict):
                return self.arguments
        return json.dumps(self.parsed or {}, ensure_ascii=False)


@dataclass(frozen=True)
class Message:
    """A task, a reply of the model, or a result: what came of a reply's command, or of its call `call_id`."""

    kind: Literal["task", "reply", "result"]
    text: str
    calls: list[ToolCall] = field(default_factory=list)
    call_id: str = ""
    raw: dict[str, list[Json]] = field(default_factory=dict)  # by wire format: the reply as it came, to be replayed

    @classmethod
    def from_json(cls, data: Json) -> Message:
        return cls(**{**data, "calls": [ToolCall(**call) for call in data["calls"]]})

    def rewritten(self, rewrite: Callable[[str], str]) -> Message:
        """A copy in which `rewrite` has been over every string."""
        return self.from_json(json.loads(rewrite(json.dumps(asdict(self), ensure_ascii=False))))

    @property
    def role(self) -> str:
        return "assistant" if self.kind == "reply" else "user"

    @cached_property
    def size(self) -> int:
        return FRAMING + len(self.text) + sum(3 * FRAMING + len(call.arguments) for call in self.calls)


@dataclass
class Conversation:
    """Plain data: `to_json` gives JSON, and `from_json` takes it back."""

    instructions: str = ""
    messages: list[Message] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.measured = (0, 0)  # the last request's characters, and the tokens that the server counted in them
        self.wants_answer = False  # the next reply may not call the tool
        self._tallied: tuple[list[Message], int, list[Message]] = [], 0, []  # the list, its length and its end
        self._size = 0
        self._converted: dict[Callable[[Message], Any], list[Any]] = {}

    @classmethod
    def from_json(cls, data: Json) -> Conversation:
        return cls(data["instructions"], [Message.from_json(message) for message in data["messages"]])

    def to_json(self) -> Json:
        """A message is the same dict each time, so that a journal sees at a glance that it has saved it."""
        return {"instructions": self.instructions, "messages": self.each(asdict).copy()}

    def each(self, convert: Callable[[Message], T]) -> list[T]:
        """The messages in another form. Each is converted once, so neither the list nor its items may be changed."""
        self._tally()
        done = self._converted.setdefault(convert, [])
        done += map(convert, self.messages[len(done) :])
        return done

    def over(self, instructions: str, messages: list[Message]) -> Conversation:
        """A copy with other contents."""
        twin = Conversation(instructions, list(messages))
        twin.measured, twin.wants_answer = self.measured, self.wants_answer
        return twin

    def as_chat(self) -> list[dict[str, str]]:
        """Each message as its `role` and `content`, with the instructions first, as most SDKs take them."""
        turns = ({"role": message.role, "content": message.text} for message in self.messages)
        return [{"role": "system", "content": self.instructions}, *turns]

    @property
    def size(self) -> int:
        self._tally()
        return len(self.instructions) + self._size

    def _tally(self) -> None:
        """Count only the messages that are new, so that a late step costs no more than an early one."""
        messages, (counted, count, last) = self.messages, self._tallied
        if messages is not counted or messages[count - 1 : count] != last:  # it was replaced, or cut back
            count, self._size, self._converted = 0, 0, {}
        self._size += sum(message.size for message in messages[count:])
        self._tallied = messages, len(messages), messages[-1:]

    def add_task(self, text: str) -> None:
        self.close_calls()
        self.wants_answer = False
        if self.messages and self.messages[-1].kind != "reply":
            self.messages.append(Message("reply", "(stopped)"))  # some chat templates insist that the roles alternate
        self.messages.append(Message("task", text))

    def add_reply(self, reply: Message) -> None:
        if not reply.calls and not reply.text.strip():
            reply = Message("reply", "(no text)")  # an empty turn is refused
        self.messages.append(reply)

    def add_result(self, text: str) -> None:
        """Answer the first call that has no result yet, or else the reply as a whole."""
        calls = self.open_calls()
        self.messages.append(Message("result", text, call_id=calls[0].id if calls else ""))

    def open_calls(self) -> list[ToolCall]:
        """The calls of the last reply that have no result yet."""
        for answered, message in enumerate(reversed(self.messages)):
            if not message.call_id:
                return message.calls[answered:]
        return []

    def close_calls(self) -> None:
        """Give each open call a result. Providers refuse a history in which one has none."""
        for _ in self.open_calls():
            self.add_result(INTERRUPTED)

    def forget_reasoning(self) -> bool:
        """Replay the replies as text and calls alone from now on. False if they were so already."""
        had_any = any(message.raw for message in self.messages)
        self.messages = [replace(message, raw={}) if message.raw else message for message in self.messages]
        return had_any


def well_formed(text: str) -> str:
    """With U+FFFD for each lone surrogate: bytes that were not UTF-8, or half of a character in a reply."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
