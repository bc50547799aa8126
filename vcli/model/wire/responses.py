"""OpenAI's Responses, used without state: the provider is asked to store nothing."""

from __future__ import annotations

from collections.abc import Iterable

from vcli.lib.single_tool import TOOL_DESCRIPTION, TOOL_NAME, TOOL_SCHEMA
from vcli.model.conversation import Conversation, Json, Message, ToolCall
from vcli.model.wire.common import CutStream, Ending, ErrorInBody, OnText, Reply, add_call, refusal

TOOL = {
    "type": "function",
    "name": TOOL_NAME,
    "description": TOOL_DESCRIPTION,
    "parameters": TOOL_SCHEMA,
    "strict": False,
}
LAST_EVENTS = {"response.completed": "completed", "response.incomplete": "incomplete", "response.failed": "failed"}


def request(conversation: Conversation, with_tool: bool, stream: bool) -> Json:
    items = [item for some in conversation.each(_items) for item in some]
    body: Json = {"input": items, "store": False, "include": ["reasoning.encrypted_content"]}
    if conversation.instructions:
        body["instructions"] = conversation.instructions
    if with_tool:
        body["tools"] = [TOOL]
        if conversation.wants_answer:
            body["tool_choice"] = "none"
    if stream:
        body["stream"] = True
    return body


def _items(message: Message) -> list[Json]:
    if message.call_id:
        return [{"type": "function_call_output", "call_id": message.call_id, "output": message.text}]
    if "responses" in message.raw:
        return message.raw["responses"]
    said: list[Json] = [{"type": "message", "role": message.role, "content": message.text}] if message.text else []
    return said + [_call(call) for call in message.calls]


def _call(call: ToolCall) -> Json:
    return {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.replayable}


def assemble(events: Iterable[Json], on_text: OnText) -> Json:
    items, text = [], ""
    for event in events:
        kind = event.get("type", "")
        if kind == "response.output_text.delta":
            text += event["delta"]
            on_text(event["delta"])
        elif kind == "response.output_item.done":
            items.append(event["item"])
        elif kind in LAST_EVENTS:
            response: Json = event["response"]
            said = [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}]
            return response | {"status": LAST_EVENTS[kind], "output": items or response.get("output") or said}
    raise CutStream


def unpack(body: Json) -> Reply:
    if body.get("status") in ("failed", "cancelled"):
        raise ErrorInBody(body)
    if body.get("status") in ("queued", "in_progress"):
        raise CutStream
    items: list[Json] = []
    calls: list[ToolCall] = []
    for item in body["output"] or ():
        if item.get("type") != "function_call":
            items.append(item)
        elif call := add_call(calls, item.get("call_id"), item.get("name"), item.get("arguments")):
            items.append(item | _call(call))
    while items and items[-1].get("type") == "reasoning":
        items.pop()  # it is refused without the item that should follow it
    contents = [item.get("content") or () for item in items if item.get("type") == "message"]
    text = "\n".join("".join(part.get("text") or part.get("refusal") or "" for part in parts) for parts in contents)
    message = Message("reply", text, calls, raw={"responses": items})
    reason = (body.get("incomplete_details") or {}).get("reason") or ""
    ending: Ending = (
        "finished" if body.get("status") != "incomplete" else "overflow" if "context" in reason else "cut off"
    )
    if reason == "content_filter" or any(part.get("type") == "refusal" for parts in contents for part in parts):
        ending, message = "refused", refusal(text, reason and f"({reason})")
    usage = body.get("usage") or {}
    cached = (usage.get("input_tokens_details") or {}).get("cached_tokens") or 0
    return Reply(message, ending, usage.get("input_tokens") or 0, usage.get("output_tokens") or 0, cached)
