"""`send()`: the one way to the model. It retries, and mends a request until the server takes it."""

from __future__ import annotations

import json
import random
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count

from vcli.host.network import Network
from vcli.lib.http import Fault, NetworkError, Request
from vcli.model import failures
from vcli.model.conversation import Conversation, Json, Message, well_formed
from vcli.model.dialect import CAPS, Dialect
from vcli.model.events import ModelEvent
from vcli.model.failures import ProviderError
from vcli.model.live import LiveText
from vcli.model.protocol import Turn
from vcli.model.providers import Target
from vcli.model.settings import ModelSettings
from vcli.model.thoughts import without_thoughts
from vcli.model.window import SPARSE, Window
from vcli.model.wire.common import CutStream, ErrorInBody, Reply, read_reply

FIRST_WAIT = 0.25  # seconds; it doubles with each retry
LONGEST_WAIT = 60
LONGEST_SILENCE = 600
CONNECT_SECONDS = 15
EMPTY_RETRIES = 3
NEXT_TO_NOTHING = 50  # tokens; a reply that was cut off sooner had no room
OLLAMAS_WINDOW = 4096  # on a small machine, unless it is told otherwise
RAISE_IT = "raise the server's context size (OLLAMA_CONTEXT_LENGTH), or give the true one with --context-tokens"


class Client:
    """Remembers what it learns of the server: the requests that it takes, and the size of its context."""

    def __init__(self, model: Target, network: Network, settings: ModelSettings) -> None:
        self.protocol = settings.protocol
        self.url = model.url
        self.curl = model.curl
        self._network = network
        self._retries = settings.retries
        self._dialect = Dialect(model, settings)
        self._window = Window(settings.context_tokens)
        self._ollamas_window: float | None = None
        self._lucky_guesses = 0
        self._has_answered = False

    def mask(self, text: str) -> str:
        return self._network.mask(text)

    def body(self, conversation: Conversation) -> Json:
        return self._dialect.body(conversation)

    def send(self, conversation: Conversation, turn: Turn) -> Reply:
        conversation.close_calls()
        self._window.make_room(conversation, turn, partial(self._aside, turn))
        try:
            reply = self._mended(conversation, turn)
        except ProviderError as error:
            reply = self._guess_overflow(error, conversation, turn)
        self._window.passed(conversation, reply)
        conversation.add_reply(reply.message if self._dialect.takes_reasoning else replace(reply.message, raw={}))
        return reply

    def _mended(self, conversation: Conversation, turn: Turn) -> Reply:
        """No request that was refused is sent again unchanged."""
        dialect, window = self._dialect, self._window
        while True:
            body = dialect.body(conversation, turn.edits)
            try:
                reply = self._retried(body, turn, turn.emit)
                self._require_room(conversation, body, reply, turn)
                return reply
            except ProviderError as error:
                change = None
                if error.remedy == "correct":
                    return Reply(Message("reply", ""), "malformed", 0, 0)
                if error.remedy == "adapt":
                    change = dialect.learn(error, conversation, body)
                elif error.remedy == "shrink" and not (change := dialect.lower_cap(error, body)):
                    window.overflowed(conversation, error.window)
                    window.shrink(conversation, turn, partial(self._aside, turn))
                    change = f"{error}, so the history was shortened"
                if error.remedy == "stop" or dialect.body(conversation, turn.edits) == body:
                    raise
                if change:  # or another conversation has just learnt the same
                    turn.emit({"type": "notice", "message": change})

    def _guess_overflow(self, error: ProviderError, conversation: Conversation, turn: Turn) -> Reply:
        """A refusal that explains nothing may be for the size. If a shorter history does not help, it is put back."""
        whole = conversation.over(conversation.instructions, conversation.messages)
        is_unexplained = error.status in (400, 422) and error.param in ("", "messages", "input")
        if not (is_unexplained and self._window.is_untried(whole) and self._window.shrink(conversation, turn, None)):
            raise error
        turn.emit({"type": "notice", "message": f"{error}, so a shorter history is tried"})
        try:
            reply = self._mended(conversation, turn)
        except BaseException:
            conversation.messages, conversation.measured = whole.messages, whole.measured
            raise
        self._lucky_guesses += 1
        if self._lucky_guesses > 1:  # once may be chance
            self._window.overflowed(whole)
        return reply

    def _require_room(self, conversation: Conversation, body: Json, reply: Reply, turn: Turn) -> None:
        """Raise for an overflow that came with no error."""
        message, used = reply.message, reply.input_tokens + reply.output_tokens
        least = min([NEXT_TO_NOTHING, *(cap for field in CAPS if isinstance(cap := body.get(field), int))])
        is_blank = not message.calls and not without_thoughts(message.text).strip()
        if reply.ending == "overflow" or (reply.ending == "cut off" and is_blank and reply.output_tokens < least):
            told = used if used > conversation.size / 10 else None
            raise ProviderError("shrink", "the context is full (there was no room for the reply)", window=told)
        if self._ollamas_window is None and (self._dialect.target.is_ollama or reply.is_ollamas):
            self._ollamas_window = self._ask_ollama(turn)
            self._window.tokens = min(self._window.tokens, self._ollamas_window)
        window: float | None = self._window.cut_in_silence(conversation, reply)
        if self._ollamas_window and reply.input_tokens <= self._ollamas_window < conversation.size / SPARSE:
            window = self._ollamas_window
        if window:
            cause = f"the server cuts the prompt at about {window} tokens: {RAISE_IT}"
            raise ProviderError("shrink", f"the context is full ({cause})", window=int(window))

    def _ask_ollama(self, turn: Turn) -> float:
        """It never reports an overflow, and this API cannot set its window. It does list that of each loaded model."""
        target = self._dialect.target
        request = Request("GET", target.url.join(target.url.path.rpartition("/v1/")[0] + "/api/ps"), seconds=5)
        with suppress(NetworkError, ValueError, LookupError, TypeError, AttributeError):
            with self._network.open_to_model(request, turn.budget) as response:
                loaded = json.loads(response.read(turn.budget))["models"]
            name = target.name.lower().removeprefix("ollama/")
            windows = [model["context_length"] for model in loaded if model["name"].lower() in (name, f"{name}:latest")]
            if (window := int(windows[0])) > 0:
                return window
        return self._window.tokens if self._window.is_given or target.name.endswith("cloud") else OLLAMAS_WINDOW

    def _aside(self, turn: Turn, conversation: Conversation) -> str:
        """A reply that is neither shown nor kept."""
        return self._retried(self._dialect.body(conversation, is_aside=True), turn, lambda event: None).message.text

    def _retried(self, body: Json, turn: Turn, show: Callable[[ModelEvent], object]) -> Reply:
        retries, empties = count(), count()
        while True:
            try:
                reply = self._exchange(body, turn, show)
            except ProviderError as error:
                if error.remedy != "retry":
                    raise
                self._wait(error, next(retries), self._retries, turn)
                continue
            turn.count(reply.input_tokens, reply.output_tokens, reply.cached_tokens)
            if reply.message.calls or reply.ending != "finished" or without_thoughts(reply.message.text).strip():
                return reply
            self._wait(ProviderError("retry", "the model's reply was empty"), next(empties), EMPTY_RETRIES, turn)

    def _exchange(self, body: Json, turn: Turn, show: Callable[[ModelEvent], object]) -> Reply:
        """One request and its reply. Whatever goes wrong is raised as a ProviderError."""
        model, budget = self._dialect.target, turn.budget
        request = Request("POST", model.url, model.headers, serialise(body))
        request.connect_seconds, request.idle_seconds = CONNECT_SECONDS, min(turn.silence, LONGEST_SILENCE)
        live = LiveText(model.endpoint.secrets, self.mask, show)
        turn.emit({"type": "request", "model": model.name})
        try:
            with self._network.open_to_model(request, budget) as response:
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


def serialise(body: Json) -> bytes:
    return well_formed(json.dumps(body, ensure_ascii=False)).encode()
