"""What the wire formats share: the reply that each one gives, the single tool, and the reading of a body."""

from __future__ import annotations

import json
import random
import re
import string
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol

from vcli.lib.http import NetworkError
from vcli.model.conversation import Conversation, Json, Message, ToolCall

Ending = Literal["finished", "cut off", "refused", "malformed", "overflow"]  # the loop never sees the last
OnText = Callable[[str], None]


@dataclass(slots=True)
class Reply:
    message: Message
    ending: Ending
    input_tokens: int
    output_tokens: int
    cached_tokens: int = 0  # among the input tokens
    is_ollamas: bool = False

    def __post_init__(self) -> None:
        """Some gateways give the counts as strings."""
        counts = self.input_tokens, self.output_tokens, self.cached_tokens
        self.input_tokens, self.output_tokens, self.cached_tokens = map(int, counts)


class WireFormat(Protocol):
    def request(self, conversation: Conversation, with_tool: bool, stream: bool) -> Json:
        """The request's body, but for the model and its parameters."""

    def assemble(self, events: Iterable[Json], on_text: OnText) -> Json:
        """From the events of a stream, the body that a plain request would have got."""

    def unpack(self, body: Json) -> Reply: ...


class ErrorInBody(Exception):
    """An error that came under HTTP 200."""

    def __init__(self, body: Json) -> None:
        self.body = body


class CutStream(Exception):
    """The body ended before its end marker."""


END_OF_STREAM: Json = {"type": "[DONE]"}
_KEEP_ALIVE = re.compile(r"null|:.*|\[?(ping|keep.?alive|heartbeat)\]?", re.IGNORECASE)


def read_reply(wire: WireFormat, chunks: Iterable[bytes], on_text: OnText) -> Reply:
    """Read a body, plain or streamed: servers do not always give the kind that was asked for."""
    lines = _lines(chunks)
    first = next((line for line in lines if line.strip()), "").lstrip("\ufeff \t")
    if first.startswith(("data:", "event:", "id:", "retry:", ":")):
        return wire.unpack(_checked(wire.assemble(_events(first, lines), on_text)))
    return wire.unpack(_parse("\n".join([first, *lines])))


def until_cut(events: Iterable[Json], is_whole: Callable[[], object]) -> Iterator[Json]:
    """Once a server has said why the reply ended, it need not send an end marker, or hang up in good order."""
    try:
        for event in events:
            if event is END_OF_STREAM or event.get("type") == "message_stop":
                return
            yield event
    except (CutStream, NetworkError):
        if not is_whole():
            raise
    if not is_whole():
        raise CutStream


def add_call(calls: list[ToolCall], id: str | None, name: str | None, arguments: Any) -> ToolCall | None:
    """None for one that came twice. An id that is made up has nine letters and digits: Mistral takes no other."""
    call = ToolCall(id or "", name or "", arguments_text(arguments))
    twins = [other for other in calls if other.id == id or not id]
    if any((twin.name, twin.parsed) == (call.name, call.parsed) for twin in twins):
        return None
    if twins or not id:
        call = replace(call, id="".join(random.choices(string.ascii_letters + string.digits, k=9)))
    calls.append(call)
    return call


def refusal(*words: str | None) -> Message:
    """With no calls, and nothing to replay."""
    return Message("reply", " ".join(filter(None, words)))


def arguments_text(arguments: Any) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments or {}, ensure_ascii=False)


def _lines(chunks: Iterable[bytes]) -> Iterator[str]:
    pending = bytearray()
    for chunk in chunks:
        pending += chunk
        if b"\n" in chunk:
            *lines, pending = pending.split(b"\n")
            yield from (line.decode("utf-8", "replace").removesuffix("\r") for line in lines)
    yield pending.decode("utf-8", "replace")


def _events(first: str, rest: Iterator[str]) -> Iterator[Json]:
    """The data of each server-sent event."""
    data: list[str] = []
    for lines in ([first], rest, [""]):
        for line in lines:
            piece = line.removeprefix("data:").strip() if line.startswith("data:") else ""
            lacks_blank_line = data and data[-1].endswith("}") and piece.startswith(("{", "[DONE]"))
            if data and (not line or lacks_blank_line):
                yield END_OF_STREAM if data == ["[DONE]"] else _parse("\n".join(data))
                data = []
            if piece and (data or not _KEEP_ALIVE.fullmatch(piece)):
                data.append(piece)


def _parse(text: str) -> Json:
    try:
        body = json.loads(text, strict=False)
    except ValueError:
        if text.strip()[:1] in ("", "{", "["):
            raise CutStream from None
        raise
    return _checked(body[0] if isinstance(body, list) else body)


def _checked(body: Json) -> Json:
    if body.get("error") or "error" in (body.get("type"), body.get("object")):
        raise ErrorInBody(body)
    return body
