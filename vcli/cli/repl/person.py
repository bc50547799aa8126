"""Putting a question to the person: at the terminal even when stdin is a pipe, or else on stdin's next line."""

from __future__ import annotations

import sys
from _thread import RLock

from vcli.cli.stdio import Input, Output, is_terminal, stdin
from vcli.lib.text import decode
from vcli.limits import GLANCE, NEVER, Budget, Limits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from contextlib import ExitStack

    from vcli.agent.hooks import Hooks
    from vcli.lib.http import Request

TERMINAL = "CON" if sys.platform == "win32" else "/dev/tty"


class Person:
    def __init__(self) -> None:
        self.transcript: Output | None = None  # where the REPL shows its lines; questions and answers belong there too
        self.before_asking: Callable[[], None] = lambda: None  # clears the screen's last line
        self._turn = RLock()  # subtasks ask one at a time

    @property
    def has_terminal(self) -> bool:
        from contextlib import ExitStack

        with ExitStack() as files:
            return _terminal(files) is not None

    @property
    def is_watching(self) -> bool:
        """Whether the operator is at a terminal, to be asked about what is otherwise refused."""
        return any(map(is_terminal, (sys.stdin, sys.stdout, sys.stderr))) and self.has_terminal

    def ask(self, prompt: str, budget: Budget, above: str = "") -> str | None:
        """The answer, or None if nobody can give one. `above` is shown as it is, so the caller makes it harmless."""
        from contextlib import ExitStack

        from vcli.cli.repl.styles import harmless

        prompt, transcript = harmless(prompt), self.transcript
        with ExitStack() as cleanup:
            while not self._turn.acquire(timeout=GLANCE):
                budget.before_blocking()
            cleanup.callback(self._turn.release)
            self.before_asking()
            terminal = _terminal(cleanup)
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

    def allows(self, request: Request) -> bool:
        question = f"{request.method} {request.url} is not allowed. Allow {request.url.host_and_port} from now on?"
        return self.is_watching and self.agrees(question, Budget(Limits(seconds=NEVER)))

    def answer_questions(self, hooks: Hooks) -> Hooks:
        """Take the model's questions, unless the program has a function for them."""
        from dataclasses import replace

        if hooks.ask_human is not type(hooks).ask_human:
            return hooks
        return replace(hooks, ask_human=lambda question, budget: self.ask(f"[agent asks] {question}\nhuman> ", budget))


def _terminal(files: ExitStack) -> tuple[Input, Output] | None:
    screen = next(filter(is_terminal, (sys.stderr, sys.stdout)), None)
    try:
        keyboard = stdin() if stdin().is_terminal else Input(files.enter_context(open(TERMINAL, "rb")))
        return keyboard, Output(screen or files.enter_context(open(TERMINAL, "w", encoding="utf-8")))
    except OSError:
        return None
