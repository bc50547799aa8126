"""Putting a question to the person: at the terminal even when stdin is a pipe, or else on stdin's next line."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from vcli.cli.repl.stdio import Input, Output, is_terminal, stdin
from vcli.cli.repl.styles import harmless
from vcli.lib.text import decode
from vcli.limits import Budget

TERMINAL = "CON" if sys.platform == "win32" else "/dev/tty"


class Person:
    def __init__(self) -> None:
        self.transcript: Output | None = None  # where the REPL shows its lines; questions and answers belong there too
        self.is_operator = False  # set by the REPL and the command line: a program that embeds vcli is never held up
        self.is_absent = False

    @property
    def is_watching(self) -> bool:
        """Whether the operator is at a terminal, to be asked about what is otherwise refused."""
        if not (self.is_operator and any(map(is_terminal, (sys.stdin, sys.stdout, sys.stderr)))):
            return False
        with _terminal() as terminal:
            return terminal is not None

    def ask(self, prompt: str, budget: Budget, above: str = "") -> str | None:
        """The answer, or None if nobody can give one. `above` is shown as it is, so the caller makes it harmless."""
        if self.is_absent:
            return None
        prompt, transcript = harmless(prompt), self.transcript
        with _terminal() as terminal:
            keyboard, screen = terminal or (stdin(), transcript or Output(sys.stderr))
            screen.print(above + prompt, end="")
            try:
                line = decode(keyboard.read_line(budget))
            except OSError:
                line = ""
            answer = line.rstrip("\r\n")
            if not terminal or not line:
                screen.print(harmless(answer))
        if terminal and transcript and not is_terminal(transcript.file):
            transcript.print(prompt + harmless(answer))
        return answer if line else None

    def agrees(self, question: str, budget: Budget, above: str = "") -> bool:
        return (self.ask(f"{question} [y/N] ", budget, above) or "").strip().lower() in ("y", "yes")


@contextmanager
def _terminal() -> Iterator[tuple[Input, Output] | None]:
    with ExitStack() as files:
        screen = next(filter(is_terminal, (sys.stderr, sys.stdout)), None)
        try:
            keyboard = stdin() if stdin().is_terminal else Input(files.enter_context(open(TERMINAL, "rb")))
            found = keyboard, Output(screen or files.enter_context(open(TERMINAL, "w", encoding="utf-8")))
        except OSError:
            found = None
        yield found
