"""A reply at a terminal, as it comes in. From a `CMD:` on it is left out, for the command is shown when it runs."""

from __future__ import annotations

import re
from collections.abc import Callable

from vcli.cli.repl.styles import ANSWER, RESET, harmless, wants_colour
from vcli.cli.stdio import Output

_MARKERS = ("CMD:", "DONE:")


class LiveReply:
    def __init__(self, output: Output, before_printing: Callable[[], None]) -> None:
        self._output = output
        self._before_printing = before_printing
        self._last = ""  # what was shown of the last whole reply
        self._begin()

    def add(self, text: str) -> None:
        self._received += text
        for piece in re.findall(r"[^\n]*\n|[^\n]+", text):
            if not self._is_hidden:
                self._add_piece(piece)

    def finish(self, whole: str) -> None:
        """`whole` may have more than was streamed, or be other than that."""
        if not whole.startswith(self._received.rstrip()):
            self.break_off()
        received = self._received
        self.add(whole[len(received) :] if whole.startswith(received) else whole[len(received.rstrip()) :].lstrip())
        self.break_off()

    def break_off(self) -> None:
        if self._received:
            self._print(self._held)
            self._output.print(RESET * self._is_coloured, end="" if self._shown[-1:] in ("", "\n") else "\n")
            self._last = self._shown
            self._begin()

    def has_shown(self, command: str) -> bool:
        """Whether it stood on lines of its own, as in a fenced block."""
        return f"\n{command}\n" in f"\n{self._last}\n"

    def _begin(self) -> None:
        self._received = self._shown = ""
        self._held = ""  # the start of a line, until it is known whether a marker opens it
        self._is_hidden = self._is_answer = self._is_coloured = False

    def _add_piece(self, piece: str) -> None:
        if not self._is_answer and self._shown[-1:] in ("", "\n"):
            piece, self._held = self._held + piece, ""
            if any(marker.startswith(piece) and marker != piece for marker in _MARKERS):
                self._held = piece
                return
            self._is_hidden = piece.startswith("CMD:")
            self._is_answer = piece.startswith("DONE:")
        if not self._is_hidden:
            self._print(piece)

    def _print(self, text: str) -> None:
        if text:
            self._before_printing()
            self._shown += text
            opens = self._is_answer and not self._is_coloured and wants_colour()
            self._is_coloured |= opens
            self._output.print(ANSWER * opens + harmless(text), end="")
