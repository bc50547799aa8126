"""Chat Completions: OpenAI's, and that of llama.cpp, Ollama, vLLM, OpenRouter, Gemini and Azure."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from vcli.lib.single_tool import TOOL_DESCRIPTION, TOOL_NAME, TOOL_SCHEMA
from vcli.model.conversation import Conversation, Json, Message, ToolCall
from vcli.model.wire.chat_pieces import StreamedCall, call_for, merge, owner
from vcli.model.wire.common import Ending, ErrorInBody, OnText, Reply, add_call, refusal, until_cut

TOOL = {"type": "function", "function": {"name": TOOL_NAME, "description": TOOL_DESCRIPTION, "parameters": TOOL_SCHEMA}}
# By a word in the finish reason: servers pass on their models' own.
ENDINGS: dict[str, Ending] = {
    "malformed|unexpected_tool": "malformed",
    "context|model_length": "overflow",
    "length|max_tokens": "cut off",
    "filter|safety|refusal|sensitive|prohibited|recitation|blocklist|guardrail": "refused",
}
BROKE_OFF = ("error", "abort", "network_error", "insufficient_system_resource")
CACHED_COUNTS = ("prompt_cache_hit_tokens", "cache_read_input_tokens", "cached_tokens")
ERROR_FIELDS = {"code", "msg", "detail", "base_resp"}  # of servers whose errors have no "error"
REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details", "extra_content")


def request(conversation: Conversation, with_tool: bool, stream: bool) -> Json:
    system = [{"role": "system", "content": conversation.instructions}] if conversation.instructions else []
    body: Json = {"messages": system + conversation.each(_turn)}
    if with_tool:
        body["tools"] = [TOOL]
        if conversation.wants_answer:
            body["tool_choice"] = "none"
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
    calls: list[StreamedCall] = []
    details: list[Json] = []
    message: Json = {"reasoning_details": details}
    choice: Json = {"message": message}
    body: Json = {"choices": [choice]}
    for chunk in until_cut(events, partial(choice.get, "finish_reason")):
        body |= {key: chunk[key] for key in ("usage", "system_fingerprint") if chunk.get(key)}
        for given in filter(None, (chunk.get("choices") or [])[:1]):
            if given.get("finish_reason") == "null":  # DashScope's way to say that the reply goes on
                del given["finish_reason"]
            delta = given.pop("delta", None) or {}
            if not (delta or message.get("content") or calls):  # a proxy may put the whole reply in one event
                delta = given.get("message") or {}
            choice |= {key: value for key, value in given.items() if value and key != "message"}
            delta["content"] = _text(delta.get("content"))
            for piece in _calls_in(delta):
                call_for(piece, calls).add(piece)
            for piece in delta.pop("reasoning_details", None) or ():
                merge(owner(details, piece), piece)
            merge(message, delta)
            on_text(delta["content"])
    message["tool_calls"] = [call.whole() for call in calls if call.name or call.pieces]
    return body


def _calls_in(message: Json) -> list[Json]:
    """Takes them out. `function_call` is the older spelling."""
    older, calls = message.pop("function_call", None), message.pop("tool_calls", None)
    return list(filter(None, [calls] if isinstance(calls, dict) else calls or [older and {"function": older}]))


def unpack(body: Json) -> Reply:
    if not body.get("choices") and body.keys() & ERROR_FIELDS:
        raise ErrorInBody(body)
    choice = (body["choices"] or [{}])[0]
    reason = f"{choice.get('finish_reason')} {choice.get('native_finish_reason')}".lower()
    ending: Ending = next((kind for words, kind in ENDINGS.items() if re.search(words, reason)), "finished")
    if choice.get("error") or (choice.get("finish_reason") in BROKE_OFF and ending == "finished"):
        raise ErrorInBody(choice)
    given, usage = choice.get("message") or {}, body.get("usage") or {}
    if ending == "refused" or given.get("refusal"):
        ending, message = "refused", refusal(_text(given.get("content")), given.get("refusal") or _filters(choice))
    else:
        message = _message(given)
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
    cached = cached or next(filter(None, map(usage.get, CACHED_COUNTS)), 0)
    tokens = usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0
    return Reply(message, ending, *tokens, cached, body.get("system_fingerprint") == "fp_ollama")


def _message(given: Json) -> Message:
    text = _text(given.get("content"))
    calls: list[ToolCall] = []
    turn: Json = {"role": "assistant", "content": text}
    turn |= {key: given[key] for key in REASONING_FIELDS if given.get(key) not in (None, [])}
    for raw in _calls_in(given):
        function = raw.get("function") or raw
        if call := add_call(calls, raw.get("id"), function.get("name"), function.get("arguments")):
            signatures = {key: value for key, value in raw.items() if key not in ("index", "name", "arguments")}
            turn.setdefault("tool_calls", []).append(signatures | _call(call))
            turn["content"] = text or None
    message = Message("reply", text, calls)
    return message if turn == _turn(message) else replace(message, raw={"chat": [turn]})


def _filters(choice: Json) -> str:
    """Why a filter stopped the reply."""
    results = choice.get("content_filter_results") or {}
    names = [name for name, result in results.items() if isinstance(result, dict) and result.get("filtered")]
    return f"({', '.join(names) or choice.get('native_finish_reason') or choice.get('finish_reason')})"


def _text(content: Any) -> str:
    """Content is a string, null, a part, or a list of those."""
    if isinstance(content, list):
        return "".join(map(_text, content))
    if isinstance(content, dict):
        return _text(content.get("text")) if content.get("type", "text") in ("text", "output_text") else ""
    return str(content or "")
