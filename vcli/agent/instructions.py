"""From AGENT.md to the opening of a conversation: the instructions, and the examples as real turns."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from vcli.agent.manual import MANUAL, packaged_manual
from vcli.agent.project import project_notes
from vcli.agent.task import Ended
from vcli.lib.text import decode
from vcli.model.conversation import Message
from vcli.model.protocol import Sender
from vcli.sandbox.shell import Shell
from vcli.sandbox.surroundings import describe

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_SECTION = re.compile(r"^(?=## )", re.MULTILINE)
_TURN = re.compile(r"^(user|assistant): ", re.MULTILINE)
# The examples are in the text protocol. Made-up tool calls would be refused by providers that sign their own.
_LEFT_OUT = {"text": ("## Tool\n",), "tool": ("## Replies\n", "## Examples\n")}


@dataclass(frozen=True)
class Briefing:
    """What the operator adds to AGENT.md."""

    instructions: str = ""
    secrets: Sequence[str] = ()

    def is_in(self, told: str, shell: Shell) -> bool:
        """The working directory is left aside: a change to the instructions costs the provider's cache."""
        parts = self.instructions, describe(shell).rpartition("\n")[0]
        return "\n\n" + "\n\n".join(filter(None, parts)) + "\n" in told

    def opening(self, shell: Shell, model: Sender, manual: bytes = b"") -> tuple[str, list[Message]]:
        rules, examples = read_manual(manual or manual_of(shell), model.protocol)
        lines = [
            f"${name} stands for a secret, which is filled in when a request takes it to {host}."
            for name, _, host in (secret.partition("@") for secret in self.secrets)
        ]
        if model.protocol == "text" and "curl" in shell.commands and "pack" in shell.commands:
            lines.append(f"Self-call: | pack | {model.curl}")
        parts = [rules, *project_notes(shell.fs), self.instructions, describe(shell, *lines)]
        return model.mask("\n\n".join(filter(None, parts))), examples


def manual_of(shell: Shell) -> bytes:
    try:
        return shell.fs.read_bytes(MANUAL)
    except OSError:
        return packaged_manual()


def read_manual(manual: bytes, protocol: str) -> tuple[str, list[Message]]:
    """The instructions that apply to `protocol`, and the example exchanges."""
    instructions: list[str] = []
    examples: list[Message] = []
    for section in _SECTION.split(utf8(manual, "AGENT.md").replace("\r\n", "\n")):
        if section.startswith("## Examples\n") and protocol == "text":
            section, *turns = _TURN.split(section)
            examples = [_example(role, text.strip()) for role, text in zip(turns[::2], turns[1::2], strict=True)]
        if not section.startswith(_LEFT_OUT[protocol]):
            instructions.append(section)
    return "".join(instructions).strip(), examples


def utf8(given: bytes | str, what: str) -> str:
    """Anything else would reach the model as garbage. NULs are what UTF-16 without a BOM looks like."""
    text = decode(given) if isinstance(given, bytes) else given
    if wrong := _NOT_TEXT.search(text):
        cause = f"character {wrong.start() + 1} is the byte {ord(wrong[0]) & 0xFF:#04x}"
        raise Ended("settings", f"{what} is not UTF-8 text ({cause}): save it as UTF-8, or convert it with iconv")
    return text.removeprefix("\ufeff")


def _example(role: str, text: str) -> Message:
    return Message("reply" if role == "assistant" else "task" if text.startswith("Task:") else "result", text)
