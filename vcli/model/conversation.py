"""What has been said, in a form that belongs to no provider. It only grows, unless the context overflows."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Json = dict[str, Any]

LONG_RESULT = 2000  # characters; shrinking halves such results before it drops any step
SHORT_RESULT = 200
DROPPED_NOTE = "\n\n(Earlier steps were dropped to fit the context. Their commands did run: carry on from here.)"
INTERRUPTED = "Interrupted: this command may not have run to its end."


@dataclass(slots=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # a JSON object, unless the model slipped

    @property
    def parsed(self) -> Json | None:
        try:
            arguments = json.loads(self.arguments)
        except (ValueError, RecursionError):
            return None
        return arguments if isinstance(arguments, dict) else None

    @property
    def replayable(self) -> str:
        """The arguments for the history. Some servers fail on every later request if they do not parse."""
        return "{}" if self.parsed is None else self.arguments


@dataclass(slots=True)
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

    @property
    def size(self) -> int:
        return len(self.text) + sum(len(call.arguments) for call in self.calls)


@dataclass(slots=True)
class Conversation:
    """Plain data: `to_json` gives JSON, and `from_json` takes it back."""

    instructions: str = ""
    messages: list[Message] = field(default_factory=list)

    @classmethod
    def from_json(cls, data: Json) -> Conversation:
        return cls(data["instructions"], [Message.from_json(message) for message in data["messages"]])

    def to_json(self) -> Json:
        return asdict(self)

    def as_chat(self) -> list[dict[str, str]]:
        """Each message as its `role` and `content`, with the instructions first, as most SDKs take them."""
        turns = ({"role": message.role, "content": message.text} for message in self.messages)
        return [{"role": "system", "content": self.instructions}, *turns]

    @property
    def size(self) -> int:
        return len(self.instructions) + sum(message.size for message in self.messages)

    def add_task(self, text: str) -> None:
        self.close_calls()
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
        for message in self.messages:
            message.raw = {}
        return had_any

    def shrink(self) -> bool:
        """Give up about half of the steps' text, and keep the task and the newest step. False if nothing can go."""
        before = self.size
        target = before - sum(message.size for message in self.messages if message.kind != "task") // 2
        for remove in (self._halve_long_result, self._drop_oldest_step, self._drop_oldest_task):
            while self.size > target and remove():
                pass
        return self.size != before or self._halve_long_result(SHORT_RESULT)

    def _halve_long_result(self, longer_than: int = LONG_RESULT) -> bool:
        results = [message for message in self.messages if message.kind == "result" and message.size > longer_than]
        if not results:
            return False
        longest = max(results, key=lambda message: message.size)
        kept = longest.size // 4
        longest.text = f"{longest.text[:kept]}\n[... cut to fit the context ...]\n{longest.text[-kept:]}"
        return True

    def _drop_oldest_step(self) -> bool:
        """Drop a reply together with its results."""
        tasks, replies = self._positions("task"), self._positions("reply")
        steps = [at for at in replies if not tasks or at > tasks[-1]]
        if len(steps) < 2:
            return False
        del self.messages[steps[0] : steps[1]]
        opening = self.messages[steps[0] - 1]
        opening.text = opening.text.removesuffix(DROPPED_NOTE) + DROPPED_NOTE
        return True

    def _drop_oldest_task(self) -> bool:
        tasks = self._positions("task")
        if len(tasks) < 2:
            return False
        del self.messages[: tasks[1]]
        return True

    def _positions(self, kind: str) -> list[int]:
        return [at for at, message in enumerate(self.messages) if message.kind == kind]
