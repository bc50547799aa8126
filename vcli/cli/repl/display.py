"""The loop's events as a person reads them, or as a script does."""

from __future__ import annotations

import json
import re
import sys
import threading
from itertools import cycle
from time import monotonic

from vcli.agent.progress import Event
from vcli.cli.repl import styles
from vcli.cli.repl.stdio import Output, is_terminal
from vcli.cli.repl.styles import ANSWER, COMMAND, ERROR, OUTPUT, PLAIN, RESET, WARNING, harmless
from vcli.model.client import well_formed

SHOWN_LINES = 24  # of the output of a model's command, at a terminal
SHOWN_WIDTH = 400


class Quiet:
    """Only the answer, and what the operator's own lines print. Waits and errors go to stderr."""

    shows_lines = False

    def __init__(self) -> None:
        self.stdout, self.stderr = Output(sys.stdout), Output(sys.stderr)

    def __call__(self, event: Event) -> None:
        if show := getattr(self, f"_on_{event['type']}", None):
            show(event)

    def _on_print(self, event: Event) -> None:
        output = self.stdout if event["stream"] == "stdout" else self.stderr
        output.print(harmless(event["text"]) if is_terminal(output.file) else event["text"], end="")

    def _on_retry(self, event: Event) -> None:
        self._say(self.stderr, WARNING, f"vcli: {event['message']}; retrying in {event['seconds']:g} s")

    def _on_end(self, event: Event) -> None:
        if event["reason"] == "done":
            self._say(self.stdout, PLAIN, event["answer"])
        else:
            self._say(self.stderr, ERROR, f"vcli: {event['error']}")

    def _say(self, output: Output, style: str, text: str) -> None:
        output.print(f"{style}{harmless(text)}{RESET}" if style and _is_styled(output) else harmless(text))


class JsonLines(Quiet):
    """One event a line."""

    def __call__(self, event: Event) -> None:
        fields = {key: well_formed(value) if isinstance(value, str) else value for key, value in event.items()}
        self.stdout.print(json.dumps(fields))


class Transcript(Quiet):
    """Everything. At a terminal the reply streams in, and a spinner shows the wait."""

    shows_lines = True

    def __init__(self, prompt: str) -> None:
        super().__init__()
        self._prompt = prompt
        self._is_live = is_terminal(sys.stdout)
        self._spinner: Spinner | None = None
        self._streamed = ""  # of the reply that is coming in
        self._held = ""  # the start of a line, until it shows which style it takes
        self._style = PLAIN

    def __call__(self, event: Event) -> None:
        if self._spinner:
            self._spinner.stop()
            self._spinner = None
        if event["type"] not in ("text", "reply"):
            self._end_stream()
        super().__call__(event)

    def _on_command(self, event: Event) -> None:
        self._say(self.stdout, COMMAND, self._prompt + event["command"])

    def _on_output(self, event: Event) -> None:
        if event["stdout"] and event["status"] is not None:  # else it went into pack
            self._say(self.stdout, OUTPUT, self._abridged(event["stdout"]))
        if event["stderr"]:
            self._say(self.stderr, ERROR, self._abridged(event["stderr"]))
        elif event["status"]:
            self._say(self.stderr, ERROR, f"(exit status {event['status']})")

    def _on_correction(self, event: Event) -> None:
        self._say(self.stderr, WARNING, f"[to the model] {event['text']}")

    def _on_notice(self, event: Event) -> None:
        self._say(self.stderr, WARNING, f"vcli: {event['message']}")

    def _on_request(self, event: Event) -> None:
        if is_terminal(sys.stderr):
            self._spinner = Spinner(self.stderr, harmless(event["model"]))

    def _on_text(self, event: Event) -> None:
        if self._is_live:
            self._stream(event["text"])

    def _on_reply(self, event: Event) -> None:
        text, shown = event["text"], self._streamed
        if not text.startswith(shown.rstrip()):
            self._end_stream()
            shown = ""
        self._stream(text[len(shown) :] if text.startswith(shown) else text[len(shown.rstrip()) :].lstrip())
        self._end_stream()

    def _on_end(self, event: Event) -> None:
        if event["reason"] != "done":
            super()._on_end(event)
        if steps := event["steps"]:
            usage = event["usage"]
            tokens = f"{usage['total_tokens']} tokens ({usage['input_tokens']} in, {usage['output_tokens']} out)"
            self._say(self.stderr, OUTPUT, f"{steps} step{'s' * (steps != 1)}, {tokens}, {event['seconds']:.1f} s")

    def _stream(self, text: str) -> None:
        for piece in re.findall(r"[^\n]*\n|[^\n]+", text):
            if self._held or self._streamed[-1:] in ("", "\n"):
                self._streamed += piece
                piece, self._held = self._held + piece, ""
                if piece != "DONE:" and "DONE:".startswith(piece):
                    self._held = piece
                    continue
                if piece.startswith("DONE:") and not self._style and _is_styled(self.stdout):
                    self._style = ANSWER
                    self.stdout.print(ANSWER, end="")
            else:
                self._streamed += piece
            self.stdout.print(harmless(piece), end="")

    def _end_stream(self) -> None:
        if self._streamed:
            self.stdout.print(
                self._held + (RESET if self._style else ""), end="" if self._streamed[-1] == "\n" else "\n"
            )
        self._streamed = self._held = self._style = ""

    def _abridged(self, text: str) -> str:
        lines = text.removesuffix("\n").split("\n")
        if not self._is_live:
            return "\n".join(lines)
        if len(lines) > SHOWN_LINES:
            half = SHOWN_LINES // 2
            lines[half:-half] = [f"[... {len(lines) - 2 * half} more lines ...]"]
        return "\n".join(line if len(line) <= SHOWN_WIDTH else line[:SHOWN_WIDTH] + "..." for line in lines)


class Spinner:
    """Shows the time spent waiting, on a line that it wipes when it stops."""

    def __init__(self, output: Output, model: str) -> None:
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._spin, args=(output, model[:40]), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def _spin(self, output: Output, model: str) -> None:
        began, line = monotonic(), ""
        for frame in cycle("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"):
            if self._stopped.wait(0.1):
                break
            line = f"{frame} waiting for {model}, {monotonic() - began:.1f}s"
            output.print(f"\r{line}", end="")
        if line:
            output.print(f"\r{' ' * len(line)}\r", end="")


def _is_styled(output: Output) -> bool:
    return is_terminal(output.file) and styles.wants_colour()
