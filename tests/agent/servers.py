"""Servers on loopback: a scripted model endpoint that speaks all three formats, and a plain web page."""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-test-0123456789abcdef"
PATHS = {"chat": "/v1/chat/completions", "responses": "/v1/responses", "messages": "/v1/messages"}
INPUT_TOKENS, OUTPUT_TOKENS = 100, 10


@dataclass
class Say:
    """A reply. `calls` are commands, or (name, arguments) as they are to be sent."""

    text: str = ""
    calls: list = field(default_factory=list)
    thinking: str = ""
    cut_off: bool = False  # by the length limit
    dropped: bool = False  # the connection closes before the server says why the reply ended
    stream: bool | None = None  # None: as the request asks
    pause: float = 0  # seconds between events
    input_tokens: int = INPUT_TOKENS


@dataclass
class Raw:
    """A response as it is to be sent. A list is a stream of events."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)
    delay: float = 0


def error(status, message="it failed", headers=None, **fields):
    return Raw(status, {"error": {"message": message, **fields}}, headers or {})


def busy(status=429):
    return error(status, "slow down", {"Retry-After": "0"})


OVERFLOW = error(400, "This model's maximum context length was passed", code="context_length_exceeded")


def pieces(text):
    return [text[at : at + 5] for at in range(0, len(text), 5)]


def numbered_calls(say, turn):
    calls = [("busybox", json.dumps({"command": call})) if isinstance(call, str) else call for call in say.calls]
    return [(f"call_{turn}_{index}", name, arguments) for index, (name, arguments) in enumerate(calls)]


def chat_reply(say, turn):
    """The plain body, and the events of the stream."""
    calls = [
        {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
        for id, name, arguments in numbered_calls(say, turn)
    ]
    finish = "length" if say.cut_off else "tool_calls" if calls else "stop"
    usage = {"prompt_tokens": say.input_tokens, "completion_tokens": OUTPUT_TOKENS, "total_tokens": 110}
    message = {"role": "assistant", "content": say.text or None}
    message |= {"tool_calls": calls} if calls else {}
    message |= {"reasoning_content": say.thinking} if say.thinking else {}
    head = {"id": "c1", "created": 1, "model": "m"}
    body = head | {"object": "chat.completion", "usage": usage}
    body["choices"] = [{"index": 0, "message": message, "finish_reason": finish}]
    deltas = [{"role": "assistant"}, *({"reasoning_content": piece} for piece in pieces(say.thinking))]
    deltas += [{"content": piece} for piece in pieces(say.text)]
    for index, call in enumerate(calls):
        deltas.append({"tool_calls": [call | {"index": index, "function": call["function"] | {"arguments": ""}}]})
        for piece in pieces(call["function"]["arguments"]):
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    head = head | {"object": "chat.completion.chunk"}
    events = [head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
    events.append(head | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
    return body, [*events, head | {"choices": [], "usage": usage}, "[DONE]"]


def responses_reply(say, turn):
    items = []
    if say.thinking:
        items.append({"type": "reasoning", "id": f"rs_{turn}", "summary": [], "encrypted_content": say.thinking})
    if say.text:
        content = [{"type": "output_text", "text": say.text, "annotations": []}]
        items.append({"type": "message", "id": "m1", "role": "assistant", "status": "completed", "content": content})
    for id, name, arguments in numbered_calls(say, turn):
        items.append({"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": name, "arguments": arguments})
    status = "incomplete" if say.cut_off else "completed"
    body = {"id": "r1", "object": "response", "created_at": 1, "model": "m", "status": status, "output": items}
    body |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": [], "error": None}
    body["usage"] = {
        "input_tokens": say.input_tokens,
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": 110,
        "input_tokens_details": {"cached_tokens": 40, "cache_write_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    place = {"item_id": "m1", "output_index": 0, "content_index": 0, "logprobs": []}
    events = [{"type": "response.output_text.delta", "delta": piece, **place} for piece in pieces(say.text)]
    events += [{"type": "response.output_item.done", "output_index": at, "item": item} for at, item in enumerate(items)]
    events.append({"type": f"response.{status}", "response": body})
    return body, [event | {"sequence_number": number} for number, event in enumerate(events)]


def messages_reply(say, turn):
    parts = []  # each block whole, as its stream starts it, and its deltas
    if say.thinking:
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in pieces(say.thinking)]
        start = {"type": "thinking", "thinking": "", "signature": ""}
        whole = start | {"thinking": say.thinking, "signature": "signed"}
        parts.append((whole, start, [*deltas, {"type": "signature_delta", "signature": "signed"}]))
    if say.text:
        deltas = [{"type": "text_delta", "text": piece} for piece in pieces(say.text)]
        parts.append(({"type": "text", "text": say.text}, {"type": "text", "text": ""}, deltas))
    for id, name, arguments in numbered_calls(say, turn):
        start = {"type": "tool_use", "id": id, "name": name, "input": {}}
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces(arguments)]
        parts.append((start | {"input": json.loads(arguments) if arguments.endswith("}") else {}}, start, deltas))
    stop = "max_tokens" if say.cut_off else "tool_use" if say.calls else "end_turn"
    usage = {"input_tokens": say.input_tokens - 40, "cache_read_input_tokens": 40, "output_tokens": OUTPUT_TOKENS}
    head = {"id": "m1", "type": "message", "role": "assistant", "model": "m"}
    events = [{"type": "message_start", "message": head | {"content": [], "usage": usage | {"output_tokens": 1}}}]
    for index, (_, start, deltas) in enumerate(parts):
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    events.append({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": OUTPUT_TOKENS}})
    body = head | {"content": [whole for whole, _, _ in parts], "stop_reason": stop, "usage": usage}
    return body, [*events, {"type": "message_stop"}]


REPLIES = {"chat": chat_reply, "responses": responses_reply, "messages": messages_reply}
ENDING_EVENTS = {"chat": 3, "responses": 1, "messages": 2}  # from the one that says why the reply ended


@dataclass
class Seen:
    method: str
    path: str
    headers: object
    text: str

    @property
    def body(self):
        return json.loads(self.text)

    @property
    def turns(self):
        return self.body.get("messages") or self.body["input"]

    @property
    def last(self):
        """The text of the last turn."""
        content = self.turns[-1].get("content") or self.turns[-1]["output"]
        return content if isinstance(content, str) else content[-1].get("text") or content[-1]["content"]


class Server(ThreadingHTTPServer):
    """Answers with each of `script` in turn, and then with the last again. An entry may be a function of a Seen."""

    request_queue_size = 1024

    def __init__(self, *script, wire="chat"):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.wire, self.requests = script, wire, []
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}{PATHS[wire]}"
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()

    def handle_error(self, request, client_address):
        """A client that hangs up is part of many tests."""

    def stop(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        text = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        seen = Seen(self.command, self.path, self.headers, text)
        server.requests.append(seen)
        entry = server.script[min(len(server.requests), len(server.script)) - 1]
        entry = entry(seen) if callable(entry) else entry
        if isinstance(entry, Raw):
            time.sleep(entry.delay)
            return self.respond(entry.status, entry.body, entry.headers)
        say = Say(entry) if isinstance(entry, str) else entry
        wire = next((wire for wire in PATHS if self.path.partition("?")[0].endswith(PATHS[wire][3:])), server.wire)
        body, events = REPLIES[wire](say, len(server.requests))
        if seen.body.get("stream") if say.stream is None else say.stream:
            return self.respond(200, events[: -ENDING_EVENTS[wire]] if say.dropped else events, {}, say.pause)
        return self.respond(200, json.dumps(body)[:-5] if say.dropped else body, {})

    do_GET = do_POST

    def respond(self, status, body, headers, pause=0):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if not isinstance(body, list):
            self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())
            return
        for event in body:
            self.wfile.write(f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode())
            time.sleep(pause)

    def log_message(self, *arguments):
        pass
