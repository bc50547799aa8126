"""The loop's events as a person reads them, or as a script does."""

from __future__ import annotations

import json
import re
import shutil
import sys
from collections.abc import Mapping
from typing import Any

from vcli.agent.events import CommandEvent, EndEvent, Event, OutputEvent
from vcli.cli.repl.spinner import Spinner
from vcli.cli.repl.streaming import LiveReply
from vcli.cli.repl.styles import COMMAND, ERROR, OUTPUT, PLAIN, WARNING, harmless, styled
from vcli.cli.stdio import Output, is_terminal
from vcli.model.conversation import well_formed

SHOWN_LINES = 24  # of the output of a model's command, at a terminal
SHOWN_WIDTH = 400


class Quiet:
    """Only the answer, and what the operator's own lines print. Waits and errors go to stderr."""

    shows_lines = False

    def __init__(self) -> None:
        self.stdout, self.stderr = Output(sys.stdout), Output(sys.stderr)

    def __call__(self, event: Event) -> None:
        if event["type"] == "print":
            output = self.stdout if event["stream"] == "stdout" else self.stderr
            output.print(harmless(event["text"]) if is_terminal(output.file) else event["text"], end="")
        elif event["type"] == "retry":
            _say(self.stderr, WARNING, f"vcli: {event['message']}; retrying in {event['seconds']:g} s")
        elif event["type"] == "end" and event["reason"] == "done":
            _say(self.stdout, PLAIN, event["answer"])
        elif event["type"] == "end":
            _say(self.stderr, ERROR, f"vcli: {event['error']}")

    def hush(self) -> None:
        """Leave the screen's last line to someone else."""


class JsonLines(Quiet):
    """One event a line."""

    def __call__(self, event: Event) -> None:
        fields = {key: well_formed(value) if isinstance(value, str) else value for key, value in event.items()}
        self.stdout.print(json.dumps(fields))


class Transcript(Quiet):
    """Everything. At a terminal the reply streams in, each command is shown once, and a wait shows its time."""

    shows_lines = True

    def __init__(self, prompt: str) -> None:
        super().__init__()
        self._prompt = prompt
        self._is_live = is_terminal(sys.stdout)
        self._spinner = Spinner(self.stderr)
        self._reply = LiveReply(self.stdout, self._spinner.stop)

    def __call__(self, event: Event) -> None:
        tag = f"[subtask {event['subtask']}] " if "subtask" in event else ""
        if event["type"] == "text":
            self._reply.add(event["text"] if self._is_live else "")
            return
        self.hush()
        if event["type"] == "reply" and self._is_live and not tag:
            self._reply.finish(event["text"])
            return
        self._reply.break_off()
        if event["type"] == "reply" and not (self._is_live and event["text"].startswith("CMD:")):
            _say(self.stdout, PLAIN, tag + event["text"])
        elif event["type"] == "task" and tag:
            _say(self.stdout, OUTPUT, tag + event["text"].partition("\n")[0][:SHOWN_WIDTH])
        elif event["type"] == "command":
            self._show_command(event, tag)
        elif event["type"] == "output":
            self._show_output(event, tag)
        elif event["type"] == "correction":
            _say(self.stderr, WARNING, f"{tag}[to the model] {event['text']}")
        elif event["type"] == "notice":
            _say(self.stderr, WARNING, f"vcli: {event['message']}")
        elif event["type"] == "request":
            self._spinner.start(f"waiting for {event['model'][:40]}")
        elif event["type"] == "end":
            self._show_end(event)
        else:
            super().__call__(event)
            if event["type"] == "retry":
                self._spinner.start("waiting to retry")

    def hush(self) -> None:
        self._spinner.stop()

    def _show_command(self, event: CommandEvent, tag: str) -> None:
        command = event["command"]
        if not self._is_live:
            _say(self.stdout, COMMAND, f"{tag}{self._prompt}{command}")
        elif event["source"] == "bootstrap":
            line = self._prompt + re.sub(r"curl -X POST (\S+).*", r"curl \1 ...", command)
            width = shutil.get_terminal_size().columns - 1
            if not tag:
                _say(self.stdout, OUTPUT, line if len(line) <= width else line[: width - 3] + "...")
        elif tag or not self._reply.has_shown(command):
            _say(self.stdout, COMMAND, f"{tag}{self._prompt}{command}")
        if event["source"] == "model":
            self._spinner.start("running", after=1)

    def _show_output(self, event: OutputEvent, tag: str) -> None:
        if event["stdout"] and event["status"] is not None:  # else it went into pack
            _say(self.stdout, OUTPUT, tag + self._abridged(event["stdout"]))
        if event["stderr"]:
            _say(self.stderr, ERROR, tag + self._abridged(event["stderr"]))
        elif event["status"]:
            _say(self.stderr, ERROR, f"{tag}(exit status {event['status']})")

    def _show_end(self, event: EndEvent) -> None:
        if event["reason"] != "done":
            super().__call__(event)
        if event["steps"]:
            _say(self.stderr, OUTPUT, totals(event["steps"], event["usage"], event["seconds"]))

    def _abridged(self, text: str) -> str:
        lines = text.removesuffix("\n").split("\n")
        if not self._is_live:
            return "\n".join(lines)
        if len(lines) > SHOWN_LINES:
            half = SHOWN_LINES // 2
            lines[half:-half] = [f"[... {len(lines) - 2 * half} more lines ...]"]
        return "\n".join(line if len(line) <= SHOWN_WIDTH else line[:SHOWN_WIDTH] + "..." for line in lines)


def totals(steps: int, usage: Mapping[str, Any], seconds: float, is_whole: bool = False) -> str:
    """With `is_whole`, the cached tokens are given even if there were none."""
    cached = f", {usage['cached_tokens']} cached" if usage["cached_tokens"] or is_whole else ""
    tokens = f"{usage['total_tokens']} tokens ({usage['input_tokens']} in, {usage['output_tokens']} out{cached})"
    return f"{steps} step{'s' * (steps != 1)}, {tokens}, {seconds:.1f} s"


def _say(output: Output, style: str, text: str) -> None:
    output.print(styled(harmless(text), style, output.file))
