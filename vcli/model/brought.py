"""The Senders that are no HTTP client: a user's own Model, and none at all."""

from __future__ import annotations

from collections.abc import Callable

from vcli.core.awaiting import call_aside
from vcli.lib.http import Url
from vcli.limits import NEVER
from vcli.model.conversation import Conversation, Json, Message, well_formed
from vcli.model.failures import ProviderError
from vcli.model.protocol import Model, Turn
from vcli.model.settings import SettingsError
from vcli.model.window import SPARSE, Window
from vcli.model.wire.common import Reply


class Brought:
    protocol = "text"
    url = Url("http://model.invalid/")  # names the self-call, and is never connected to
    curl = f"curl {url} -d @-"

    def __init__(self, model: Model, mask: Callable[[str], str], context_tokens: float = NEVER) -> None:
        self._model = model
        self._window = Window(context_tokens)
        self._mask = mask

    def mask(self, text: str) -> str:
        return self._mask(text)

    def body(self, conversation: Conversation) -> Json:
        return {"messages": conversation.as_chat()}

    def send(self, conversation: Conversation, turn: Turn) -> Reply:
        self._window.make_room(conversation, turn, lambda aside: self._ask(aside, turn).message.text)
        reply = self._ask(conversation, turn)
        conversation.add_reply(reply.message)
        return reply

    def _ask(self, conversation: Conversation, turn: Turn) -> Reply:
        turn.emit({"type": "request", "model": type(self._model).__name__})
        so_far = Conversation(conversation.instructions, list(conversation.messages))  # it may be kept
        try:
            text = call_aside(lambda: self._model.send(so_far), turn.budget)
            if not isinstance(text, str):
                raise TypeError(f"send must return the reply's text, not {type(text).__name__}")
        except Exception as error:
            raise ProviderError("stop", f"the model failed: {type(error).__name__}: {error}") from error
        tokens = conversation.size // SPARSE, len(text) // SPARSE  # it reports no usage, and max_tokens must still hold
        turn.count(*tokens, 0)
        return Reply(Message("reply", well_formed(text)), "finished", *tokens)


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
