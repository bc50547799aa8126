"""Chat Completions: OpenAI's, and that of llama.cpp, Ollama, vLLM, OpenRouter, Gemini and Azure."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from vcli.lib.single_tool import TOOL_DESCRIPTION, TOOL_NAME, TOOL_SCHEMA
from vcli.model.conversation import Conversation, Json, Message, ToolCall
from vcli.model.wire.common import END_OF_STREAM, CutStream, Ending, ErrorInBody, OnText, Reply, arguments_text, call_id

TOOL = {"type": "function", "function": {"name": TOOL_NAME, "description": TOOL_DESCRIPTION, "parameters": TOOL_SCHEMA}}
ENDINGS: dict[str | None, Ending] = {"length": "cut off", "content_filter": "refused"}
REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details", "extra_content")
# These come a piece a chunk. Any other field comes whole, and some servers repeat it.
PIECEMEAL = {"content", "refusal", "reasoning_content", "reasoning", "arguments", "text", "summary"}


def request(conversation: Conversation, with_tool: bool, stream: bool) -> Json:
    system = [{"role": "system", "content": conversation.instructions}] if conversation.instructions else []
    body: Json = {"messages": system + [_turn(message) for message in conversation.messages]}
    if with_tool:
        body["tools"] = [TOOL]
    if stream:
        body |= {"stream": True, "stream_options": {"include_usage": True}}
    return body


def _turn(message: Message) -> Json:
    if message.call_id:
        return {"role": "tool", "tool_call_id": message.call_id, "content": message.text}
    if "chat" in message.raw:
        return message.raw["chat"][0]
    if not message.calls:
        return {"role": message.role, "content": message.text}
    return {"role": "assistant", "content": message.text or None, "tool_calls": [_call(call) for call in message.calls]}


def _call(call: ToolCall) -> Json:
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.replayable}}


def assemble(events: Iterable[Json], on_text: OnText) -> Json:
    calls: list[Json] = []
    details: list[Json] = []
    message: Json = {"tool_calls": calls, "reasoning_details": details}
    finish_reason = usage = None
    for chunk in events:
        if chunk is END_OF_STREAM:
            break
        usage = chunk.get("usage") or usage
        for choice in (chunk.get("choices") or [])[:1]:
            finish_reason = choice.get("finish_reason") or finish_reason
            delta = choice.get("delta") or {}
            delta["content"] = _text(delta.get("content"))
            for piece in delta.pop("tool_calls", None) or ():
                _merge(_owner(calls, piece), piece)
            for piece in delta.pop("reasoning_details", None) or ():
                _merge(_owner(details, piece), piece)
            _merge(message, delta)
            on_text(delta["content"])
    else:
        raise CutStream
    return {"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage}


def _owner(wholes: list[Json], piece: Json) -> Json:
    """What a piece continues. A new id or type starts another; else its index decides; else it is the latest."""
    for whole in reversed(wholes):
        if all(piece.get(key) in (None, "", whole.get(key, piece.get(key))) for key in ("id", "index", "type")):
            return whole
    wholes.append({})
    return wholes[-1]


def _merge(whole: Json, piece: Json) -> None:
    for key, value in piece.items():
        if isinstance(value, str) and key in PIECEMEAL:
            whole[key] = (whole.get(key) or "") + value
        elif isinstance(value, dict):
            whole[key] = whole.get(key) or {}
            _merge(whole[key], value)
        elif whole.get(key) in (None, ""):
            whole[key] = value


def unpack(body: Json) -> Reply:
    choice = (body["choices"] or [{}])[0]
    if choice.get("finish_reason") == "error":
        raise ErrorInBody(choice)
    given, usage = choice.get("message") or {}, body.get("usage") or {}
    text = _text(given.get("content")) or given.get("refusal") or ""
    message = Message("reply", text)
    turn: Json = {"role": "assistant", "content": text}
    turn |= {key: given[key] for key in REASONING_FIELDS if given.get(key) not in (None, [])}
    for raw in given.get("tool_calls") or ():
        function = raw.get("function") or {}
        call = ToolCall(call_id(raw.get("id")), function.get("name") or "", arguments_text(function.get("arguments")))
        message.calls.append(call)
        signatures = {key: value for key, value in raw.items() if key != "index"}
        turn.setdefault("tool_calls", []).append(signatures | _call(call))
        turn["content"] = text or None
    message.raw["chat"] = [turn]
    ending = "refused" if given.get("refusal") else ENDINGS.get(choice.get("finish_reason"), "finished")
    return Reply(message, ending, usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0)


def _text(content: Any) -> str:
    """Content is a string, null, or a list of parts."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return str(content or "")
