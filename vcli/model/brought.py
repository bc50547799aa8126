"""The Senders that are no HTTP client: a user's own Model, and none at all."""

from __future__ import annotations

from collections.abc import Callable

from vcli.core.awaiting import call_aside
from vcli.lib.http import Url
from vcli.model.client import well_formed
from vcli.model.conversation import Conversation, Json, Message
from vcli.model.failures import ProviderError
from vcli.model.protocol import Model, Turn
from vcli.model.settings import SettingsError
from vcli.model.wire.common import Reply

CHARACTERS_PER_TOKEN = 4  # it reports no usage, and max_tokens must still hold


class Brought:
    protocol = "text"
    url = Url("http://model.invalid/")  # names the self-call, and is never connected to
    curl = f"curl {url} -d @-"

    def __init__(self, model: Model, mask: Callable[[str], str]) -> None:
        self._model = model
        self._mask = mask

    def mask(self, text: str) -> str:
        return self._mask(text)

    def body(self, conversation: Conversation) -> Json:
        return {"messages": conversation.as_chat()}

    def send(self, conversation: Conversation, turn: Turn) -> Reply:
        turn.emit({"type": "request", "model": type(self._model).__name__})
        so_far = Conversation(conversation.instructions, list(conversation.messages))  # it may be kept
        try:
            text = call_aside(lambda: self._model.send(so_far), turn.budget)
            if not isinstance(text, str):
                raise TypeError(f"send must return the reply's text, not {type(text).__name__}")
        except Exception as error:
            raise ProviderError("stop", f"the model failed: {type(error).__name__}: {error}") from error
        tokens = conversation.size // CHARACTERS_PER_TOKEN, len(text) // CHARACTERS_PER_TOKEN
        reply = Reply(Message("reply", well_formed(text)), "finished", *tokens)
        turn.count(*tokens, 0)
        conversation.add_reply(reply.message)
        return reply


class Missing:
    """The operator's own commands need no model, so its absence is an error only when it is called for."""

    protocol = "text"
    url = Brought.url

    def __init__(self, error: SettingsError) -> None:
        self._error = error

    @property
    def curl(self) -> str:
        raise self._error

    def mask(self, text: str) -> str:
        return text

    def body(self, conversation: Conversation) -> Json:
        raise self._error

    def send(self, conversation: Conversation, turn: Turn) -> Reply:
        raise self._error
