"""Time zones: UTC, POSIX TZ strings, and the well-known IANA names."""

from __future__ import annotations

from vcli.lib.dates.civil import DAY, date_of, day_number, days_in_month, weekday_of
from vcli.lib.problems import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

_NAME = r"([A-Za-z]{3,}|<[\w+-]{3,}>)"
_CLOCK = r"[+-]?\d{1,3}(?::\d\d?){0,2}"
_SWITCH = rf"(?:M(?:1[0-2]|[1-9])\.[1-5]\.[0-6]|J?\d{{1,3}})(?:/{_CLOCK})?"
_POSIX = rf"{_NAME}({_CLOCK})(?:{_NAME}({_CLOCK})?(?:,({_SWITCH},{_SWITCH}))?)?"
_DEFAULT_SWITCHES = "M3.2.0,M11.1.0"


class Zone:
    """Offsets are seconds east. `switches` maps a year to when summer time starts and ends from that year on."""

    __slots__ = ("abbreviation", "name", "offset", "since", "summer_abbreviation", "summer_offset", "switches")

    def __init__(self, abbreviation: str, offset: int) -> None:
        self.name = self.abbreviation = self.summer_abbreviation = abbreviation
        self.offset = self.summer_offset = offset
        self.switches: dict[int, str] = {}
        self.since: int | None = None

    def at(self, seconds: int) -> tuple[int, str, bool]:
        """The offset and the abbreviation at an instant, and whether it is summer time."""
        if self.since is not None and seconds < (day_number(self.since, 1, 1) - 1) * DAY:
            raise Failure(f"the rules of time zone '{self.name}' before {self.since} are not known here")
        if self.switches and self._is_summer(seconds):
            return self.summer_offset, self.summer_abbreviation, True
        return self.offset, self.abbreviation, False

    def _is_summer(self, seconds: int) -> bool:
        year = date_of((seconds + self.offset) // DAY)[0]
        era = max((first for first in self.switches if first <= year), default=0)
        start, end = (_switch_time(switch, year) for switch in self.switches[era].split(","))
        start, end = start - self.offset, end - self.summer_offset
        return start <= seconds < end if start < end else not end <= seconds < start


UTC = Zone("UTC", 0)


def zone(env: Mapping[str, str]) -> Zone:
    """The zone that TZ names."""
    name = env.get("TZ", "").removeprefix(":")
    if name in ("", "UTC", "UTC0"):
        return UTC
    from vcli.lib.dates.zone_table import EARLIER_SWITCHES, NAMED

    rule, since = NAMED.get(name, (name, None))
    found = _posix_zone(rule)
    found.name, found.since = name, since
    if since is not None and found.switches:
        found.switches = EARLIER_SWITCHES.get(found.switches[0], found.switches)
    return found


def _posix_zone(rule: str) -> Zone:
    import re

    if not (match := re.fullmatch(_POSIX, rule, re.ASCII)):
        raise Failure(
            f"unknown time zone '{rule}': use a well-known name, or a POSIX rule such as 'EST5EDT' or 'IST-5:30'"
        )
    name, offset, summer_name, summer_offset, switches = match.groups()
    found = Zone(name.strip("<>"), -_clock_seconds(offset))
    if summer_name:
        found.summer_abbreviation = summer_name.strip("<>")
        found.summer_offset = -_clock_seconds(summer_offset) if summer_offset else found.offset + 3600
        found.switches = {0: switches or _DEFAULT_SWITCHES}
    return found


def _clock_seconds(text: str) -> int:
    seconds = sum(int(part) * unit for part, unit in zip(text.lstrip("+-").split(":"), (3600, 60, 1), strict=False))
    return -seconds if text[0] == "-" else seconds


def _switch_time(switch: str, year: int) -> int:
    """The wall time of `Mmonth.week.weekday`, `Jday` (leap days not counted) or `day`, with an optional `/time`."""
    date, _, clock = switch.partition("/")
    if date[0] == "M":
        month, week, weekday = map(int, date[1:].split("."))
        day = 1 + (weekday - weekday_of(day_number(year, month, 1))) % 7 + 7 * (week - 1)
        days = day_number(year, month, day if day <= days_in_month(year, month) else day - 7)
    elif date[0] == "J":
        day = int(date[1:])
        days = day_number(year, 1, day) if day < 60 else day_number(year, 3, day - 59)
    else:
        days = day_number(year, 1, int(date) + 1)
    return days * DAY + _clock_seconds(clock or "2")
