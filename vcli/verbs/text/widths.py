"""How many columns text takes on a terminal."""

from __future__ import annotations

from functools import lru_cache
from unicodedata import category, east_asian_width

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.limits import Budget

_STRIDE = 1 << 16  # characters between two looks at the clock


def display_width(text: str, budget: Budget | None = None) -> int:
    if text.isascii() and text.isprintable():
        return len(text)
    width = 0
    for start in range(0, len(text), _STRIDE):
        if budget:
            budget.tick()
        width += sum(map(_width, text[start : start + _STRIDE]))
    return width


@lru_cache(maxsize=4096)
def _width(character: str) -> int:
    if category(character) in ("Cc", "Cf", "Cs", "Me", "Mn"):
        return 0
    return 2 if east_asian_width(character) in "WF" else 1
