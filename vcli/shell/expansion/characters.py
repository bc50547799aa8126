"""What counts as one character: a byte in the C locale, and otherwise a character of UTF-8."""

from __future__ import annotations

from vcli.lib.text import decode, encode, in_blocks
from vcli.shell import variables

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.shell.process import Process


def in_locale(sh: Process, text: str) -> str:
    """The same bytes, with one item for each character of the shell's locale."""
    if text.isascii():
        return text
    locale = variables.get(sh, "LC_ALL") or variables.get(sh, "LC_CTYPE") or variables.get(sh, "LANG")
    return encode(text).decode("ascii", "surrogateescape") if locale in ("C", "POSIX") else text


def rejoined(text: str) -> str:
    """With lone bytes that spell a character made into that character, as all stored text has them."""
    return text if text.isascii() else decode(encode(text))


def is_tail(text: str) -> bool:
    """Whether it starts with a byte that could finish a character begun before it."""
    return "\udc80" <= text < "\udcc0"


def change_case(sh: Process, text: str, change: Callable[[str], str]) -> str:
    """One character for one, as C does it: ß has no capital."""
    return change(text) if text.isascii() else in_blocks(text, lambda block: _one_for_one(block, change), sh.budget)


def _one_for_one(text: str, change: Callable[[str], str]) -> str:
    if len(whole := change(text)) == len(text) and "Σ" not in text:  # Python has a rule for a last sigma
        return whole
    changed = {char: change(char).removesuffix("\u0307") for char in set(text)}
    return text.translate({ord(char): new for char, new in changed.items() if len(new) == 1})
