"""A reply's reasoning, which is neither run nor shown."""

import re

from vcli.syntax import is_incomplete

# At the start of a line, perhaps in bold or in backticks.
MARKER = re.compile(r"^[ \t]*(?P<wrap>\*\*|`|)(?P<name>CMD|SHELLCMD|DONE)(?:\*\*:|:\*\*|:)", re.MULTILINE)
_THINK_TAG = re.compile(r"<(/?)think(?:ing)?>")


def without_thoughts(text: str) -> str:
    """Take out <think> blocks, also one that lacks its opening or its closing tag."""
    kept, position, thinking = "", 0, False
    for tag in _THINK_TAG.finditer(text):
        before = kept if thinking else kept + text[position : tag.start()]
        if not thinking and _tag_is_literal(before):
            continue
        opens = not tag[1]
        kept, position, thinking = before if opens or thinking else "", tag.end(), opens
    return kept if thinking else kept + text[position:]


def _tag_is_literal(before: str) -> bool:
    """Whether a tag stands in a quote or a here-document of the command that opens the reply, or in backticks."""
    marker = MARKER.match(before.lstrip())
    if marker and marker["name"] != "DONE":
        return is_incomplete(before.lstrip()[marker.end() :])
    return before.endswith("`") and not before.endswith("```")
