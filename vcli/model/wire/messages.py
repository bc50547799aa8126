"""Anthropic's Messages."""

from __future__ import annotations

import json
from collections.abc import Iterable
from itertools import groupby

from vcli.lib.single_tool import TOOL_DESCRIPTION, TOOL_NAME, TOOL_SCHEMA
from vcli.model.conversation import Conversation, Json, Message, ToolCall
from vcli.model.wire.common import CutStream, Ending, OnText, Reply, arguments_text, call_id

VERSION = "2023-06-01"  # still served, and the one that compatible servers know
REPLY_TOKENS = 16000  # this format requires a cap
TOOL = {"name": TOOL_NAME, "description": TOOL_DESCRIPTION, "input_schema": TOOL_SCHEMA}
ENDINGS: dict[str | None, Ending] = {
    "max_tokens": "cut off",
    "model_context_window_exceeded": "cut off",
    "schema_enforcement_failed": "cut off",
    "pause_turn": "cut off",
    "refusal": "refused",
}
INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def request(conversation: Conversation, with_tool: bool, stream: bool) -> Json:
    turns = [
        {"role": role, "content": [block for message in messages for block in _blocks(message)]}
        for role, messages in groupby(conversation.messages, key=lambda message: message.role)
    ]
    body: Json = {"max_tokens": REPLY_TOKENS, "cache_control": {"type": "ephemeral"}, "messages": turns}
    if conversation.instructions:
        body["system"] = conversation.instructions
    if with_tool:
        body["tools"] = [TOOL]
    if stream:
        body["stream"] = True
    return body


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
    for event in events:
        kind = event.get("type")
        if kind == "content_block_start":
            blocks[event["index"]] = event["content_block"]
        elif kind == "content_block_delta":
            block, delta = blocks[event["index"]], event["delta"]
            for key in delta.keys() & {"text", "thinking", "signature", "partial_json"}:
                block[key] = (block.get(key) or "") + delta[key]
            on_text(delta.get("text", ""))
        elif kind in ("message_start", "message_delta"):
            counts = event.get("message", event).get("usage") or {}
            body["usage"] |= {name: count for name, count in counts.items() if count}  # totals, not increments
            body |= event.get("delta") or {}
        elif kind == "message_stop":
            for block in blocks.values():
                if arguments := block.pop("partial_json", ""):
                    block["input"] = arguments
            return body | {"content": list(blocks.values())}
    raise CutStream


def unpack(body: Json) -> Reply:
    # An empty text block is refused on replay. An empty thinking block must be kept.
    blocks = [block for block in body["content"] or () if block.get("type") != "text" or block["text"].strip()]
    text = "\n".join(block["text"] for block in blocks if block.get("type") == "text")
    message = Message("reply", text, raw={"messages": blocks})
    for block in blocks:
        if block.get("type") == "tool_use":
            arguments = arguments_text(block.get("input"))
            message.calls.append(ToolCall(call_id(block.get("id")), block.get("name") or "", arguments))
            block |= _call(message.calls[-1])
    usage = body.get("usage") or {}
    input_tokens = sum(usage.get(name) or 0 for name in INPUT_COUNTS)
    ending = ENDINGS.get(body.get("stop_reason"), "finished")
    return Reply(message, ending, input_tokens, usage.get("output_tokens") or 0)
