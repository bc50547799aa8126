"""A cache for what is worked out from a script's text, which may be too large to keep."""

from __future__ import annotations

from functools import lru_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    Value = TypeVar("Value")

LONGEST_KEPT = 4096


def cache_short(function: Callable[[str], Value]) -> Callable[[str], Value]:
    """Keep the answers for the last few hundred short texts."""
    cached = lru_cache(maxsize=256)(function)
    return lambda text: cached(text) if len(text) <= LONGEST_KEPT else function(text)
