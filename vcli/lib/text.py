"""Between the bytes of files and pipes and the strings of arguments. Invalid UTF-8 survives the round trip."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.limits import Budget

_BLOCK = 1 << 18  # characters


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def encodable(text: str) -> str:
    """With U+FFFD for half of a character, which JSON can hold. What `decode` made of a stray byte stays."""
    if text.isascii() or text.encode("utf-8", "ignore").decode() == text:
        return text
    import re

    return re.sub("[\ud800-\udbff][\udc00-\udfff]?|[\udc00-\udc7f\udd00-\udfff]", "\ufffd", text)


def split_lines(data: bytes, separator: bytes = b"\n") -> list[bytes]:
    """The lines without their separators. Unlike `splitlines`, it leaves a carriage return alone."""
    lines = data.split(separator)
    if not lines[-1]:
        lines.pop()
    return lines


def join_lines(lines: list[bytes], separator: bytes = b"\n") -> bytes:
    return separator.join(lines) + separator if lines else b""


def in_blocks(text: str, change: Callable[[str], str], budget: Budget | None) -> str:
    """`change(text)`, for a change that takes each character on its own. The deadline is seen during a long one."""
    if len(text) <= _BLOCK or not budget:
        return change(text)
    blocks = []
    for start in range(0, len(text), _BLOCK):
        budget.tick()
        blocks.append(change(text[start : start + _BLOCK]))
    return "".join(blocks)


def codec_for(variable: Callable[[str], object]) -> str:
    """How to decode text, with surrogateescape, so that it has the characters that the locale sees."""
    return "ascii" if (variable("LC_ALL") or variable("LC_CTYPE") or variable("LANG")) in ("C", "POSIX") else "utf-8"
