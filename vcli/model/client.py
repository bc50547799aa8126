"""`send()`: the one way to the model. It owns retries, streaming, shrinking and the pairing of tool calls."""

from __future__ import annotations

import json
import random
import re
from collections.abc import Callable
from itertools import count

from vcli.host.network import Network
from vcli.lib.http import Fault, NetworkError, Request
from vcli.model import failures
from vcli.model.conversation import Conversation, Json
from vcli.model.events import ModelEvent
from vcli.model.failures import ProviderError
from vcli.model.protocol import Turn
from vcli.model.providers import Target
from vcli.model.settings import ModelSettings
from vcli.model.thoughts import without_thoughts
from vcli.model.wire.common import CutStream, ErrorInBody, Reply, read_reply

FIRST_WAIT = 0.25  # seconds; it doubles with each retry
LONGEST_WAIT = 60
LONGEST_SILENCE = 600
CONNECT_SECONDS = 15
EMPTY_RETRIES = 3
CHARACTERS_PER_TOKEN = 3  # on the low side, as it is for code
OPTIONAL_FIELDS = ("stream_options", "stream", "include", "store", "cache_control")
OTHER_NAME = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}


class Client:
    """Remembers what it learns of the server: the fields that it refuses, and the size of its context."""

    def __init__(self, model: Target, network: Network, settings: ModelSettings) -> None:
        self.model = model
        self.protocol = settings.protocol
        self.url = model.url
        self.curl = model.curl
        self._network = network
        self._settings = settings
        self._renamed: dict[str, str | None] = {}  # a field that the server refused: its other name, if it has one
        self._window = settings.context_tokens
        self._measured = (0, 0)  # the last request's characters, and the tokens that the server counted in them
        self._has_answered = False

    def mask(self, text: str) -> str:
        return self._network.mask(text)

    def body(self, conversation: Conversation, edits: Json | None = None) -> Json:
        """The request. A parameter that is null takes its field out."""
        settings = self._settings
        body = self.model.wire.request(conversation, settings.protocol == "tool", settings.stream)
        body = {"model": self.model.name, **body, **settings.params, **(edits or {})}
        for refused, replacement in self._renamed.items():
            value = body.pop(refused, None)
            if replacement and value is not None:
                body[replacement] = value
        if not body.get("stream"):
            body.pop("stream_options", None)
        return {field: value for field, value in body.items() if value is not None}

    def send(self, conversation: Conversation, turn: Turn) -> Reply:
        conversation.close_calls()
        self._make_room(conversation, turn)
        retries, empties = count(), count()
        while True:
            body = self.body(conversation, turn.edits)
            try:
                reply = self._exchange(body, turn)
            except ProviderError as error:
                if error.remedy == "retry":
                    self._wait(error, next(retries), self._settings.retries, turn)
                    continue
                change = self._mend(error, conversation, body)
                if self.body(conversation, turn.edits) == body:
                    raise
                turn.emit({"type": "notice", "message": change})
                continue
            turn.count(reply.input_tokens, reply.output_tokens, 0)
            if reply.message.calls or reply.ending != "finished" or without_thoughts(reply.message.text).strip():
                self._measure(conversation, reply, turn)
                conversation.add_reply(reply.message)
                return reply
            self._wait(ProviderError("retry", "the model's reply was empty"), next(empties), EMPTY_RETRIES, turn)

    def _exchange(self, body: Json, turn: Turn) -> Reply:
        """One request and its reply. Whatever goes wrong is raised as a ProviderError."""
        model, budget = self.model, turn.budget
        request = Request(
            "POST", model.endpoint.url, [*model.headers, *self._settings.headers.items()], serialise(body)
        )
        request.connect_seconds, request.idle_seconds = CONNECT_SECONDS, min(turn.silence, LONGEST_SILENCE)
        live = LiveText(model.endpoint.key, self._network, turn.emit)
        turn.emit({"type": "request", "model": model.name})
        try:
            with self._network.open(request, budget) as response:
                self._has_answered = True
                if response.status >= 300:
                    raise failures.from_response(response, response.read(budget).decode("utf-8", "replace"))
                reply = read_reply(model.wire, response.chunks, live.add)
        except NetworkError as error:
            if error.fault in (Fault.RESOLVE, Fault.CONNECT) and not self._has_answered:
                raise ProviderError("stop", f"cannot reach the endpoint {model.url} ({error})") from None
            raise ProviderError(
                "retry" if error.transient else "stop", f"no reply from {model.url} ({error})"
            ) from None
        except CutStream:
            raise ProviderError("retry", "the connection ended before the reply did") from None
        except ErrorInBody as error:
            raise failures.from_body(error.body) from None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ProviderError("stop", f"what {model.url} sent is not a reply in that URL's format") from None
        live.finish()
        # Joining a stream's pieces can form a key that the network layer never saw whole.
        reply.message = reply.message.rewritten(lambda text: self.mask(well_formed(text)))
        return reply

    def _wait(self, error: ProviderError, tried: int, allowed: int, turn: Turn) -> None:
        if tried >= allowed:
            raise ProviderError("stop", f"{error}, and {allowed} retries did not help")
        backoff = FIRST_WAIT * 2 ** min(tried, 10) * random.uniform(0.75, 1)
        seconds = min(backoff if error.wait is None else error.wait, LONGEST_WAIT)
        turn.emit({"type": "retry", "message": str(error), "seconds": round(seconds, 2)})
        turn.budget.sleep(seconds)

    def _mend(self, error: ProviderError, conversation: Conversation, body: Json) -> str:
        """Change what can be changed so that the request may pass, and say what that was."""
        if error.remedy == "shrink":
            self._window = min(self._window, error.window or self._window)
            conversation.shrink()
            return "the context is full, so the history was shortened"
        if error.remedy != "adapt":
            raise error
        if re.search(r"bound to a different conversation|invalid .?signature|encrypted.content", error.detail, re.I):
            if conversation.forget_reasoning():
                return "the provider no longer takes its earlier reasoning, so that was left out"
        optional = [field for field in (*self._settings.params, *OPTIONAL_FIELDS, *OTHER_NAME) if field in body]
        field = next((word for word in re.findall(r"\w+", error.detail) if word in optional), None)
        if field is None:
            raise error
        if field not in OTHER_NAME:
            self._renamed[field] = None
            return f"the endpoint refused '{field}', so it is left out"
        if OTHER_NAME[field] in self._renamed or not self.model.url.path.endswith("/chat/completions"):
            raise error  # a cap on the reply is never dropped
        self._renamed[field] = OTHER_NAME[field]
        return f"the endpoint refused '{field}', so '{OTHER_NAME[field]}' is sent"

    def _make_room(self, conversation: Conversation, turn: Turn) -> None:
        """Shrink before the request, if the size of the context is known and would be passed."""
        characters, tokens = self._measured
        size = conversation.size
        while tokens + (conversation.size - characters) / CHARACTERS_PER_TOKEN > 0.9 * self._window:
            if not conversation.shrink():
                break
        if conversation.size < size:
            turn.emit({"type": "notice", "message": "the context is nearly full, so the history was shortened"})

    def _measure(self, conversation: Conversation, reply: Reply, turn: Turn) -> None:
        size, tokens = conversation.size, reply.input_tokens
        self._measured = (size, tokens) if tokens else (0, 0)
        if 1000 < tokens < size / 10:  # Ollama cuts a long prompt without a word
            message = (
                f"the server counted only {tokens} tokens in {size} characters, so it may be cutting the "
                "prompt: raise its context size (OLLAMA_CONTEXT_LENGTH), or give it with --context-tokens"
            )
            turn.emit({"type": "notice", "message": message})


class LiveText:
    """Passes a reply on as it streams, but for an opening <think> block, and for the key even if it comes in pieces."""

    def __init__(self, key: str, network: Network, emit: Callable[[ModelEvent], object]) -> None:
        self._key = key if network.mask(key) != key else ""
        self._mask = network.mask
        self._emit = emit
        self._held = ""
        self._begun = False

    def add(self, piece: str) -> None:
        text = self._held = self._held + well_formed(piece)
        if not self._begun:
            text = text.lstrip()
            if text.startswith("<think>"):
                text = text.partition("</think>")[2].lstrip()
            if "<think>".startswith(text):
                return
            self._begun = True
        text = self._mask(text)
        starts = range(max(0, len(text) - len(self._key)), len(text) + 1)
        unsure = next(at for at in starts if self._key.startswith(text[at:]))
        self._held = text[unsure:]
        if unsure:
            self._emit({"type": "text", "text": text[:unsure]})

    def finish(self) -> None:
        if self._begun and self._held:
            self._emit({"type": "text", "text": self._held})


def serialise(body: Json) -> bytes:
    return well_formed(json.dumps(body, ensure_ascii=False)).encode()


def well_formed(text: str) -> str:
    """With U+FFFD for each lone surrogate: bytes that were not UTF-8, or half of a character in a reply."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
