"""The Gregorian calendar, for any year: between instants and what a wall clock shows."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.lib.dates.zones import Zone

DAY = 86400
MONTHS = "January February March April May June July August September October November December".split()
WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split()
_MARCH_OF_YEAR_ZERO = -719468  # years counted from March have their leap day last


def day_number(year: int, month: int, day: int) -> int:
    """Days since 1970-01-01. A month or a day out of range carries over."""
    years, months = divmod(year * 12 + month - 3, 12)
    leap_days = years // 4 - years // 100 + years // 400
    return _MARCH_OF_YEAR_ZERO + years * 365 + leap_days + (153 * months + 2) // 5 + day - 1


def date_of(days: int) -> tuple[int, int, int]:
    """The year, month and day of a day number."""
    year = (days - _MARCH_OF_YEAR_ZERO + 2) * 400 // 146097
    if day_number(year, 3, 1) > days:
        year -= 1
    months, fifths = divmod(5 * (days - day_number(year, 3, 1)) + 2, 153)
    return year + (months > 9), (months + 2) % 12 + 1, fifths // 5 + 1


def weekday_of(days: int) -> int:
    return (days + 4) % 7


def days_in_month(year: int, month: int) -> int:
    return day_number(year, month + 1, 1) - day_number(year, month, 1)


class LocalTime:
    """An instant on a zone's clock. `weekday` is 0 on Sunday, `yearday` is 1 on January 1, `offset` is seconds east."""

    def __init__(self, seconds: int, zone: Zone) -> None:
        self.seconds = seconds
        self.offset, self.abbreviation, self.is_dst = zone.at(seconds)
        self.days, rest = divmod(seconds + self.offset, DAY)
        self.year, self.month, self.day = date_of(self.days)
        self.hour, self.minute, self.second = rest // 3600, rest // 60 % 60, rest % 60
        self.weekday = weekday_of(self.days)

    @property
    def yearday(self) -> int:
        return self.days - day_number(self.year, 1, 0)

    @property
    def iso_week(self) -> tuple[int, int]:
        """The ISO year and week, which are those of the week's Thursday."""
        thursday = self.days - (self.weekday - 1) % 7 + 3
        year = date_of(thursday)[0]
        return year, (thursday - day_number(year, 1, 1)) // 7 + 1


def local_time(seconds: float, zone: Zone) -> LocalTime:
    return LocalTime(int(seconds // 1), zone)


def to_seconds(year: int, month: int, day: int, hour: int, minute: int, second: int, zone: Zone) -> int:
    """As mktime: fields out of range carry over, and a time that the clocks skip moves on.

    One that comes twice is the first west of Greenwich and the second east of it, as glibc's search finds.
    """
    wall = day_number(year, month, day) * DAY + hour * 3600 + minute * 60 + second
    offset = zone.at(wall - zone.at(wall)[0])[0]
    return wall - min(offset, zone.at(wall - offset)[0])
