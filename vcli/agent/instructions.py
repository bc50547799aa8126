"""From AGENT.md to the opening of a conversation: the instructions, and the examples as real turns."""

from __future__ import annotations

import re

from vcli.agent.settings import Settings
from vcli.model.conversation import Message
from vcli.sandbox.shell import Shell
from vcli.shell import builtins
from vcli.shell.registry import Entry

_AGENT_VERBS = ("ask_agent", "ask_human", "pack", "curl", "wget")
_VIRTUAL = "This is a virtual shell: there is no python, and nothing can be installed."
_IN_A_CONTAINER = "Commands run in the sh of a container, which may not be bash. `ls /bin /usr/bin` lists them."
_SECTION = re.compile(r"^(?=## )", re.MULTILINE)
_TURN = re.compile(r"^(user|assistant): ", re.MULTILINE)
# The examples are in the text protocol. Made-up tool calls would be refused by providers that sign their own.
_LEFT_OUT = {"text": ("## Tool\n",), "tool": ("## Replies\n", "## Examples\n")}


def read_manual(manual: str, protocol: str) -> tuple[str, list[Message]]:
    """The instructions that apply to `protocol`, and the example exchanges."""
    instructions: list[str] = []
    examples: list[Message] = []
    for section in _SECTION.split(manual.replace("\r\n", "\n")):
        if section.startswith("## Examples\n") and protocol == "text":
            section, *turns = _TURN.split(section)
            examples = [_example(role, text.strip()) for role, text in zip(turns[::2], turns[1::2], strict=True)]
        if not section.startswith(_LEFT_OUT[protocol]):
            instructions.append(section)
    return "".join(instructions).strip(), examples


def surroundings(shell: Shell, settings: Settings, curl: str) -> str:
    """What the model is told from the registry and the settings themselves."""
    names = sorted(shell.commands.keys() - {"ask_agent"})
    custom = [name for name in names if _is_custom(name, shell.commands[name])]
    listed = [name for name in names if name not in custom and name not in builtins.MODULES]
    if shell._container:
        return f"{_IN_A_CONTAINER}\nWorking directory: {shell.fs.cwd}"
    lines = [_VIRTUAL, f"Commands, beside bash's builtins: {' '.join(listed)}"]
    lines += [f"{name}: {verb.summary}" for name in custom if (verb := shell._session.find_verb(name))]
    for secret in settings.secrets:
        name, _, host = secret.partition("@")
        lines.append(f"${name} stands for a secret, which is filled in when a request takes it to {host}.")
    if settings.protocol == "text" and "curl" in names and "pack" in names:
        lines.append(f"Self-call: | pack | {curl}")
    return "\n".join([*lines, f"Working directory: {shell.fs.cwd}"])


def _is_custom(name: str, entry: object) -> bool:
    return name not in _AGENT_VERBS and not (isinstance(entry, Entry) and entry.source == name)


def _example(role: str, text: str) -> Message:
    return Message("reply" if role == "assistant" else "task" if text.startswith("Task:") else "result", text)
