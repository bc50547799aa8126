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
_ANY_OPENER = re.compile(r"^[ \t]*<([\w:-]+)(?: [^<>\n]*)?>", re.MULTILINE)
_WRAPPERS = ("answer", "response", "final", "final_answer", "output", "action")
_END_OF_TURN = re.compile(
    r"(?:<[|｜](?:im_end|eot_id|eom_id|end|endoftext|return|end▁of▁sentence)[|｜]>|<end_of_turn>)\s*\Z"
)
_GOES_ON = re.compile(r" [a-z]|[.,;:)]")
_ORDER = re.compile(r"CMD\**:|DONE\**:|```(?:bash|sh|shell)\b|<tool_call>")


def without_thoughts(text: str) -> str:
    """Take out <think> blocks and their kind, and a model's own mark for the end, which some servers pass on."""
    return _END_OF_TURN.sub("", _without_drafts(_without_known(text))) if "<" in text or _TAG.search(text) else text


def _without_drafts(text: str) -> str:
    """Models make up tags too. A command inside one is a draft, unless that tag just wraps the reply."""
    while marker := MARKER.search(text):
        prose = text[: marker.start()].partition("```")[0]
        blocks = ((tag, text.find(f"</{tag[1]}>", tag.end())) for tag in _ANY_OPENER.finditer(prose))
        opener, end = next((block for block in blocks if block[1] > marker.start()), (None, 0))
        if not opener:
            break
        after = text[end + len(opener[1]) + 3 :]
        is_meant = (opener[1].lower() in _WRAPPERS or marker["name"] == "DONE") and not MARKER.search(after)
        text = text[: opener.start()] + (text[opener.end() : end] if is_meant else after)
    return text


def _without_known(text: str) -> str:
    """Also a block that lacks its opening or its closing tag."""
    text = _HARMONY_HEAD.sub("", text) if text.startswith("<|") else text
    kept, position, awaited, quotes_tags = "", 0, "", False
    for tag in _TAG.finditer(text):
        name = tag[0].lower()
        if awaited:
            if name == awaited:
                position, awaited = tag.end(), ""
            continue
        before = kept + text[position : tag.start()]
        if _is_spoken_of(before, text[tag.end() :]):
            continue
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


def _is_spoken_of(before: str, after: str) -> bool:
    """Whether a tag is part of an answer: in a sentence, a string or a block, with no command on either side."""
    marker, line = MARKER.search(before), before.rpartition("\n")[2]
    if _ORDER.search(after) or (marker and marker["name"] != "DONE"):
        return False
    is_in_sentence = line.endswith((" ", "(")) and line.rstrip(" (")[-1:].isalpha() and _GOES_ON.match(after)
    is_in_string = len(re.findall(r'(?<!\\)"', line)) % 2 and '"' in after.partition("\n")[0]
    return bool(is_in_sentence or is_in_string or (marker and before.count("```") % 2 and "```" in after))


def _is_quoted(before: str, start: re.Match[str] | None) -> bool:
    """Whether a tag stands in a quote or a here-document of the command at `start`, or in backticks."""
    if start and start["name"] != "DONE":
        command = start.string[start.end() :]
        return "\n```" not in command.partition("<<")[0] and is_incomplete(command)
    is_in_call = before.lstrip().startswith(("<tool_call>", "<function", "{"))
    return is_in_call or (before.endswith("`") and not before.endswith("```"))
