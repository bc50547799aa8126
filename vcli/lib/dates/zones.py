"""Time zones: fixed offsets, and those with rules, which the session was handed."""

from __future__ import annotations

from vcli.lib.dates.civil import DAY
from vcli.lib.problems import Failure
from vcli.limits import INSIDE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from datetime import tzinfo

    FindZone = Callable[[str], tzinfo | None]  # for a name in the tz database, or a POSIX rule with summer time

_FIXED = r"(?:([A-Za-z]{3,})|<([\w+-]{3,})>)([+-]?)(\d\d?)(?::(\d\d?))?(?::(\d\d?))?"
_CYCLE = 146097 * DAY  # the calendar repeats after 400 years


class Zone:
    """One that never changes. Offsets are seconds east."""

    def __init__(self, abbreviation: str, offset: int) -> None:
        self._always = offset, abbreviation, False

    def at(self, seconds: int) -> tuple[int, str, bool]:
        """The offset and the abbreviation at an instant, and whether it is summer time."""
        return self._always


class _Ruled(Zone):
    def __init__(self, rules: tzinfo) -> None:
        self._rules = rules

    def at(self, seconds: int) -> tuple[int, str, bool]:
        from datetime import UTC, datetime, timedelta

        seconds = max(seconds, -_CYCLE) if seconds < _CYCLE else _CYCLE + seconds % _CYCLE  # years that Python has
        local = (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)).astimezone(self._rules)
        return int((local.utcoffset() or timedelta()).total_seconds()), local.tzname() or "", bool(local.dst())


UTC = Zone("UTC", 0)


def zone(env: Mapping[str, str]) -> Zone:
    """The zone that TZ names."""
    name = env.get("TZ", "").removeprefix(":").removeprefix("/usr/share/zoneinfo/")[:200]
    if name in ("", "UTC", "UTC0", "Etc/UTC", "/etc/localtime"):
        return UTC
    if name in ("GMT", "GMT0"):
        return Zone("GMT", 0)
    import re

    if fixed := re.fullmatch(_FIXED, name, re.ASCII):
        west = int(fixed[4]) * 3600 + int(fixed[5] or 0) * 60 + int(fixed[6] or 0)
        return Zone(fixed[1] or fixed[2], west if fixed[3] == "-" else -west)
    find: FindZone | None = getattr(sessions[-1], "zones", None) if (sessions := INSIDE.get()) else None
    if find and (rules := find(name)):
        return _Ruled(rules)
    known = "a name such as 'Europe/Paris'" if find and find("Europe/Paris") else "the tzdata package for names"
    raise Failure(f"unknown time zone '{name}': use {known}, or a POSIX rule such as 'EST5EDT' or 'IST-5:30'")
