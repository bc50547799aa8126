"""A reply's reasoning, which is neither run nor shown."""

from __future__ import annotations

import re

from vcli.syntax import is_incomplete

# At the start of a line, perhaps in bold or in backticks.
MARKER = re.compile(r"^[ \t]*(?P<wrap>\*\*|`|)(?P<name>CMD|SHELLCMD|DONE)(?:\*\*:|:\*\*|:)", re.MULTILINE)

_NAMES = ("think", "thinking", "thought", "thoughts", "seed:think", "mm:think")
# An answer may well have tags of these names, so they are thoughts only where they open the reply.
_PLAIN_NAMES = ("reasoning", "reflection", "scratchpad", "monologue", "inner_monologue")
_FIRST_ONLY = {f"<{name}>": f"</{name}>" for name in _PLAIN_NAMES} | {"<|channel|>analysis": "<|end|>"}
CLOSERS = {
    **{f"<{name}>": f"</{name}>" for name in _NAMES},
    **_FIRST_ONLY,
    "<|channel>thought": "<channel|>",  # Gemma
    "<|think|>": "<|/think|>",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|start_thinking|>": "<|end_thinking|>",  # Command
    "[think]": "[/think]",  # Magistral
    "◁think▷": "◁/think▷",  # Kimi
}
_LONE_CLOSERS = set(CLOSERS.values()) - set(_FIRST_ONLY.values())  # the chat template may have written the opener
_TAG = re.compile("|".join(map(re.escape, [*CLOSERS, *CLOSERS.values()])), re.IGNORECASE | re.ASCII)
_HARMONY_HEAD = re.compile(r"\A\s*(?:<\|start\|>assistant)?(?:<\|channel\|>final<\|message\|>)?")
_COMMAND_START = re.compile(rf"{MARKER.pattern}|^[ \t]*```(?:bash|sh|shell)?$", re.MULTILINE)


def without_thoughts(text: str) -> str:
    """Take out <think> blocks and their kind, also one that lacks its opening or its closing tag."""
    text = _HARMONY_HEAD.sub("", text) if text.startswith("<|") else text
    kept, position, awaited, quotes_tags = "", 0, "", False
    for tag in _TAG.finditer(text):
        name = tag[0].lower()
        if awaited:
            if name == awaited:
                position, awaited = tag.end(), ""
            continue
        before = kept + text[position : tag.start()]
        if name in CLOSERS:
            if (name in _FIRST_ONLY and before.strip()) or _is_quoted(before, _COMMAND_START.search(before)):
                quotes_tags = True
            else:
                kept, awaited = before, CLOSERS[name]
        elif (
            name in _LONE_CLOSERS and not quotes_tags and not _is_quoted(before, _COMMAND_START.match(before.lstrip()))
        ):
            kept, position = "", tag.end()
    rest = text[position:]
    return kept if awaited else kept + (_HARMONY_HEAD.sub("", rest) if rest.lstrip().startswith("<|") else rest)


def _is_quoted(before: str, start: re.Match[str] | None) -> bool:
    """Whether a tag stands in a quote or a here-document of the command at `start`, or in backticks."""
    if start and start["name"] != "DONE":
        command = start.string[start.end() :]
        return "\n```" not in command.partition("<<")[0] and is_incomplete(command)
    is_in_call = before.lstrip().startswith(("<tool_call>", "<function", "{"))
    return is_in_call or (before.endswith("`") and not before.endswith("```"))
