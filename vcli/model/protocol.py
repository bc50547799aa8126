"""What a model is: to the user who brings one, and to the loop."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol

from vcli.lib.http import Url
from vcli.limits import NEVER, Budget
from vcli.model.conversation import Conversation, Json
from vcli.model.events import ModelEvent
from vcli.model.wire.common import Reply


class Model(Protocol):
    """Anything that can answer a conversation: an SDK's client, or a fake for tests."""

    def send(self, conversation: Conversation, /) -> str | Awaitable[str]:
        """Give the text of the next reply. An exception ends the task, with the reason "provider"."""


@dataclass(frozen=True, slots=True)
class Turn:
    """What a task lends to one call of the model."""

    budget: Budget  # stopping it stops the request
    emit: Callable[[ModelEvent], object]
    count: Callable[[int, int, int], None]  # takes each request's tokens: in, out, and those in that were cached
    keep: Callable[[str], str]  # adds text to the conversation's virtual file, and gives its path; raises OSError
    edits: Json | None = None  # the fields that a script changed between pack and curl
    silence: float = NEVER  # the longest wait for a byte, if curl was given one


class Sender(Protocol):
    """A model as the loop and the self-call use it. Several conversations may share one, on several threads."""

    @property
    def protocol(self) -> str:
        """How it gives a command: in its "text", or by the "tool"."""

    @property
    def url(self) -> Url:
        """A POST to this is the self-call."""

    @property
    def curl(self) -> str:
        """The command that posts a request, as scripts and the model see it."""

    def mask(self, text: str) -> str:
        """With no secret left in it."""

    def body(self, conversation: Conversation) -> Json:
        """The request, as pack prints it."""

    def send(self, conversation: Conversation, turn: Turn) -> Reply:
        """Get the next reply, and add it to the conversation. Raises ProviderError when nothing more can be tried."""
