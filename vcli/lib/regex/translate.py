"""A tree in the syntax of Python's `re`. The form for ASCII text is shorter, and quicker to compile and to run."""

from __future__ import annotations

from functools import lru_cache

from vcli.lib.regex.classes import ASCII, INVALID, NEWLINE, wide_ranges
from vcli.lib.regex.tree import (
    UNBOUNDED,
    Anchor,
    Atomic,
    Backreference,
    Chars,
    Choice,
    Concat,
    Group,
    Look,
    Node,
    Repeat,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re

_QUANTIFIERS = {(0, UNBOUNDED): "*", (1, UNBOUNDED): "+", (0, 1): "?"}
# The wide members of two classes. Listed as ranges they would be slow to compile, and ten times slower to match.
_LETTERS = {"alnum": r"[^\W\0-\x7f²³¹¼-¾]", "alpha": r"[^\W\0-\x7f²³¹¼-¾\d]"}


def compile_source(source: str) -> re.Pattern[str]:
    import re  # a sixth of the start-up time, which literal patterns never pay

    return re.compile(source, re.DOTALL)


def translate(node: Node, wide: bool) -> str:
    """Groups are numbered by their order, whatever their `number`."""
    if isinstance(node, Chars):
        if node.literal and not node.fold:
            return _escape(ord(node.literal))
        return _wide_set(node) if wide else ascii_set(node.first & ASCII)
    if isinstance(node, Anchor):
        return node.source
    if isinstance(node, Backreference):
        return f"(?{'i' * node.fold}:\\{node.number})"
    parts = [translate(child, wide) for child in node.children]
    if isinstance(node, Concat):
        return "".join(parts)
    if isinstance(node, Choice):
        return f"(?:{'|'.join(parts)})"
    if isinstance(node, Group):
        return f"({parts[0]})"
    if isinstance(node, Repeat):
        body = parts[0] if isinstance(node.body, (Chars, Group, Choice)) else f"(?:{parts[0]})"
        counts = f"{{{node.least},{'' if node.most == UNBOUNDED else node.most}}}"
        return body + _QUANTIFIERS.get((node.least, node.most), counts) + node.mode
    if isinstance(node, Look):
        return f"(?{'<' * node.behind}{'!' if node.negated else '='}{parts[0]})"
    assert isinstance(node, Atomic)
    return f"(?>{parts[0]})"


def _escape(code: int) -> str:
    char = chr(code)
    return "\\" + char if char in "\\.^$*+?{}[]|()-&~" else char


def _span(low: int, high: int) -> str:
    return _escape(low) if low == high else f"{_escape(low)}-{_escape(high)}"


def _members(mask: int) -> str:
    spans = []
    while mask:
        lowest = mask & -mask
        carried = mask + lowest  # the carry runs through the lowest run of ones
        spans.append(_span(lowest.bit_length() - 1, (carried & -carried).bit_length() - 2))
        mask &= carried
    return "".join(spans)


@lru_cache(maxsize=512)
def ascii_set(mask: int) -> str:
    if mask == ASCII:
        return "."
    if mask == ASCII ^ NEWLINE:
        return "(?-s:.)"
    if not mask:
        return r"[^\s\S]"
    return f"[^{_members(ASCII ^ mask)}]" if mask.bit_count() > 100 else f"[{_members(mask)}]"


def _wide_set(node: Chars) -> str:
    members = _members(ASCII & (~node.first if node.negated else node.first))
    members += "".join(_span(max(low, 128), high) for low, high in node.ranges if high > 127)
    letters = _LETTERS.get(min(_LETTERS.keys() & set(node.classes), default=""))
    for name in (name for name in node.classes if name not in _LETTERS):
        members += r"\w" if name == "word" else "".join(_span(*span) for span in wide_ranges(name))
    if node.valid if node.negated else not node.valid and any(name[0] == "^" for name in node.classes):
        members += _span(*INVALID)
    if not members:
        return ascii_set(ASCII if node.negated else 0)
    source = f"[{'^' * node.negated}{members}]"
    cased = node.classes or any(high > 127 for _, high in node.ranges)
    source = f"(?i:{source})" if node.fold and cased else source
    if not letters:
        return source
    return f"(?:(?!{letters}){source})" if node.negated else f"(?>{source}|{letters})"
