"""What counts as one character: a byte in the C locale, and otherwise a character of UTF-8."""

from __future__ import annotations

from vcli.lib.text import codec_for, decode, encode, in_blocks
from vcli.shell.values import Variable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.shell.expansion.context import (
        Context,
    )


def in_locale(sh: Context, text: str) -> str:
    """The same bytes, with one item for each character of the shell's locale."""
    if text.isascii():
        return text

    def setting(name: str) -> object:
        found = sh.variables.get(name)
        return found.value if isinstance(found, Variable) else found

    return encode(text).decode("ascii", "surrogateescape") if codec_for(setting) == "ascii" else text


def rejoined(text: str) -> str:
    """With lone bytes that spell a character made into that character, as all stored text has them."""
    return text if text.isascii() else decode(encode(text))


def is_tail(text: str) -> bool:
    """Whether it starts with a byte that could finish a character begun before it."""
    return "\udc80" <= text < "\udcc0"


def change_case(sh: Context, text: str, change: Callable[[str], str]) -> str:
    """One character for one, as C does it: ß has no capital."""
    return change(text) if text.isascii() else in_blocks(text, lambda block: _one_for_one(block, change), sh.budget)


def _one_for_one(text: str, change: Callable[[str], str]) -> str:
    if len(whole := change(text)) == len(text) and "Σ" not in text:  # Python has a rule for a last sigma
        return whole
    changed = {char: change(char).removesuffix("\u0307") for char in set(text)}
    return text.translate({ord(char): new for char, new in changed.items() if len(new) == 1})
