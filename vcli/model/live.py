"""A reply as it streams."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from vcli.model.conversation import well_formed
from vcli.model.events import ModelEvent
from vcli.model.thoughts import CLOSERS, without_thoughts


class LiveText:
    """Passes a reply on, but for the thoughts that open it, and for a secret even if that comes in pieces."""

    def __init__(
        self, secrets: Sequence[str], mask: Callable[[str], str], emit: Callable[[ModelEvent], object]
    ) -> None:
        self._secrets = secrets
        self._mask = mask
        self._emit = emit
        self._held = ""
        self._begun = False

    def add(self, piece: str) -> None:
        text = self._held = self._held + well_formed(piece)
        if not self._begun:
            text = _after_thoughts(text.lstrip())
            if not text:
                return
            self._begun = True
        text = self._mask(text)
        starts = range(max(0, len(text) - max(map(len, self._secrets), default=0)), len(text))
        unsure = next((at for at in starts if any(secret.startswith(text[at:]) for secret in self._secrets)), len(text))
        self._held = text[unsure:]
        if unsure:
            self._emit({"type": "text", "text": text[:unsure]})

    def finish(self) -> None:
        if self._begun and self._held:
            self._emit({"type": "text", "text": self._held})


def _after_thoughts(text: str) -> str:
    """Empty for as long as the text is, or may yet become, nothing but thought."""
    head = text[:30].lower()
    if opening := next(filter(head.startswith, CLOSERS), None):
        if CLOSERS[opening] not in text and CLOSERS[opening].upper() not in text:
            return ""
        text = without_thoughts(text).lstrip()
    is_token = text.startswith("<|") and len(text) < 30
    return "" if is_token or any(opening.startswith(text.lower()) for opening in CLOSERS) else text
