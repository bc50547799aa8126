"""Dates as git reads and writes them. A zone is an offset as it is written: -0130 is -130."""

from __future__ import annotations

import re
from time import time

from vcli.lib.dates.formatting import strftime
from vcli.lib.dates.zones import Zone
from vcli.lib.dates.zones import zone as zone_in
from vcli.lib.git.objects import Fatal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

_STYLES = {
    "default": "%a %b %-d %T %Y %z",
    "default-local": "%a %b %-d %T %Y",
    "iso": "%F %T %z",
    "iso-strict": "%FT%T%:z",
    "rfc": "%a, %-d %b %Y %T %z",
    "short": "%F",
    "raw": "%s %z",
    "unix": "%s",
}
_ALIASES = {"local": "default-local", "iso8601": "iso", "iso8601-strict": "iso-strict", "rfc2822": "rfc"}


def moment(text: str, env: Mapping[str, str], now: float) -> tuple[int, int]:
    """Seconds since 1970 and the zone. A day with no time gets the time of day that it is now."""
    if raw := re.fullmatch(r"(?:@(\d{1,18})|(\d{9,18}))(?: ([-+]\d{4}))?", text):
        seconds, written = int(raw[1] or raw[2]), raw[3]
    elif text == "now":
        seconds, written = int(now), None
    else:
        from vcli.lib.dates.parsing import parse_date

        words = re.sub(r"(?<=[a-z])[._]|[._](?=[a-z])", " ", text).replace("midnight", "0:00").replace("noon", "12:00")
        if re.fullmatch(r"\d+ ?(second|minute|hour|day|week|month|year)s?", words):
            words += " ago"
        elif ":" not in words and not re.search("ago|last|day", words):
            words += strftime(" %T", now, zone_in(env))
        if local := re.fullmatch(r"(.*\d:\d\d) (\d{4}) ([-+]\d{4})", words):
            words = f"{local[1]} {local[3]} {local[2]}"
        try:
            seconds = int(parse_date(words, zone_in(env), now))
        except ValueError:
            raise Fatal(f"invalid date format: {text}") from None
        offset = re.search(r":\d\d ?(?:([-+]\d\d):?(\d\d)?|Z|UTC|GMT)", words)
        written = offset and (offset[1] or "0") + (offset[2] or "00")
    return seconds, int(written or strftime("%z", seconds, zone_in(env)))


def format_date(seconds: int, zone: int, style: str, env: Mapping[str, str]) -> str:
    name, colon, layout = style.partition(":")
    name = _ALIASES.get(name, name)
    plain = _ALIASES.get(name.removesuffix("-local"), name.removesuffix("-local"))
    if plain == "relative":
        return _ago(int(time()) - seconds)
    if not (colon and plain == "format") and not (layout := _STYLES.get(name) or _STYLES.get(plain, "")):
        raise Fatal(f"the date format '{style}' is not supported: use one of {', '.join(_STYLES)}, relative or format:")
    minutes = (abs(zone) // 100 * 60 + abs(zone) % 100) * (-1 if zone < 0 else 1)
    return strftime(layout, seconds, zone_in(env) if name.endswith("-local") else Zone("", 60 * minutes))


def counted(number: int, unit: str) -> str:
    return f"{number} {unit}{'s' * (number != 1)}"


def _ago(span: int) -> str:
    if span < 0:
        return "in the future"
    for unit, most, next_unit in (("second", 90, 60), ("minute", 90, 60), ("hour", 36, 24)):
        if span < most:
            return f"{counted(span, unit)} ago"
        span = (span + next_unit // 2) // next_unit
    for unit, most, days in (("day", 14, 1), ("week", 70, 7), ("month", 365, 30)):
        if span < most:
            return f"{counted((span + days // 2) // days, unit)} ago"
    if span >= 1825:
        return f"{counted((span + 183) // 365, 'year')} ago"
    years, months = divmod((span * 24 + 365) // 730, 12)
    return counted(years, "year") + (f", {counted(months, 'month')} ago" if months else " ago")
