"""File times as listings show them."""

from __future__ import annotations

from functools import lru_cache
from time import time

from vcli.lib.dates import strftime, zone

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

FULL_ISO = "%Y-%m-%d %H:%M:%S.%N %z"
HALF_A_YEAR = 31556952 / 2
# A style's format for old times, and after a newline for recent ones.
_STYLES = {
    "full-iso": FULL_ISO,
    "long-iso": "%Y-%m-%d %H:%M",
    "iso": "%Y-%m-%d \n%m-%d %H:%M",
    "locale": "%b %e  %Y\n%b %e %H:%M",
}


def time_format(style: str, env: Mapping[str, str]) -> Callable[[float], str]:
    """How to show a time, for the argument of a --time-style. Raises ValueError where that names no style."""
    template = style[1:] if style.startswith("+") else _STYLES.get(style.removeprefix("posix-"))
    if template is None:
        raise ValueError(style)
    old, _, recent = template.partition("\n")
    here, now = zone(env), time()
    shows_fractions = "N" in template
    formatted = lru_cache(maxsize=256)(lambda form, seconds: strftime(form, seconds, here))  # files come in bursts

    def show(seconds: float) -> str:
        form = recent if recent and now - HALF_A_YEAR < seconds <= now else old
        return formatted(form, seconds if shows_fractions else seconds // 1)

    return show
