"""Anthropic's Messages."""

from __future__ import annotations

import json
from collections.abc import Iterable
from functools import partial
from itertools import groupby
from operator import itemgetter

from vcli.lib.single_tool import TOOL_DESCRIPTION, TOOL_NAME, TOOL_SCHEMA
from vcli.model.conversation import Conversation, Json, Message, ToolCall
from vcli.model.wire.common import Ending, OnText, Reply, add_call, refusal, until_cut

VERSION = "2023-06-01"  # still served, and the one that compatible servers know
REPLY_TOKENS = 16000  # this format requires a cap
CACHE = {"type": "ephemeral"}
TOOL = {"name": TOOL_NAME, "description": TOOL_DESCRIPTION, "input_schema": TOOL_SCHEMA}
ENDINGS: dict[str | None, Ending] = {
    "max_tokens": "cut off",
    "model_context_window_exceeded": "overflow",
    "schema_enforcement_failed": "malformed",
    "pause_turn": "cut off",
    "refusal": "refused",
}
INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def request(conversation: Conversation, with_tool: bool, stream: bool) -> Json:
    turns = [
        {"role": role, "content": [block for _, blocks in group for block in blocks]}
        for role, group in groupby(conversation.each(_with_role), key=itemgetter(0))
    ]
    body: Json = {"max_tokens": REPLY_TOKENS, "cache_control": CACHE, "messages": turns}
    if conversation.instructions:
        body["system"] = conversation.instructions
    if with_tool:
        body["tools"] = [TOOL]
        if conversation.wants_answer:
            body["tool_choice"] = {"type": "none"}
    if stream:
        body["stream"] = True
    return body


def _with_role(message: Message) -> tuple[str, list[Json]]:
    return message.role, _blocks(message)


def _blocks(message: Message) -> list[Json]:
    if message.call_id:
        return [{"type": "tool_result", "tool_use_id": message.call_id, "content": message.text}]
    if "messages" in message.raw:
        return message.raw["messages"]
    said: list[Json] = [{"type": "text", "text": message.text}] if message.text.strip() else []
    return said + [_call(call) for call in message.calls]


def _call(call: ToolCall) -> Json:
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": json.loads(call.replayable)}


def assemble(events: Iterable[Json], on_text: OnText) -> Json:
    blocks: dict[int, Json] = {}
    body: Json = {"usage": {}}
    for event in until_cut(events, partial(body.get, "stop_reason")):
        kind = event.get("type")
        if kind == "content_block_start":
            blocks[event["index"]] = event["content_block"]
        elif kind == "content_block_delta":
            block, delta = blocks.setdefault(event["index"], {"type": "text"}), event["delta"]
            for key in delta.keys() & {"text", "thinking", "signature", "partial_json"}:
                block[key] = (block.get(key) or "") + delta[key]
            on_text(delta.get("text", ""))
        elif kind in ("message_start", "message_delta"):
            counts = event.get("message", event).get("usage") or {}
            body["usage"] |= {name: count for name, count in counts.items() if count}  # totals, not increments
            body |= event.get("delta") or {}
    for block in blocks.values():
        if arguments := block.pop("partial_json", ""):
            block["input"] = arguments
    return body | {"content": list(blocks.values())}


def unpack(body: Json) -> Reply:
    blocks: list[Json] = []
    calls: list[ToolCall] = []
    for block in body["content"] or ():
        if block.get("type") == "tool_use":
            if call := add_call(calls, block.get("id"), block.get("name"), block.get("input")):
                blocks.append(block | _call(call))
        elif block.get("type") != "text" or (block.get("text") or "").strip():  # only thinking may be replayed empty
            blocks.append(block)
    text = "\n".join(block["text"] for block in blocks if block.get("type") == "text")
    message, ending = Message("reply", text, calls, raw={"messages": blocks}), ENDINGS.get(body.get("stop_reason"))
    if ending == "refused":
        details = body.get("stop_details") or {}
        message = refusal(text, details.get("explanation"), details.get("category") and f"({details['category']})")
    usage = body.get("usage") or {}
    tokens = sum(usage.get(name) or 0 for name in INPUT_COUNTS), usage.get("output_tokens") or 0
    return Reply(message, ending or "finished", *tokens, usage.get("cache_read_input_tokens") or 0)
