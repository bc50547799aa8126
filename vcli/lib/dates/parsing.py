"""The dates that `date -d` understands: a row of items in any order, each a date, time, zone, weekday or shift."""

from __future__ import annotations

from vcli.lib.dates.civil import MONTHS, WEEKDAYS, LocalTime, day_number, days_in_month, to_seconds, weekday_of
from vcli.lib.dates.zones import Zone
from vcli.lib.dates.zones import zone as zone_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

BILLION = 10**9
_LONGEST = 4096
_LAST_SECOND = 67768036191676799  # the year no longer fits a C int
_ORDINALS = {"last": -1, "this": 0, "next": 1, "first": 1} | dict(
    zip("third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split(), range(3, 13), strict=True)
)
_UNITS = {
    "year": ("months", 12),
    "month": ("months", 1),
    "fortnight": ("days", 14),
    "week": ("days", 7),
    "day": ("days", 1),
    "hour": ("nanoseconds", 3600 * BILLION),
    "minute": ("nanoseconds", 60 * BILLION),
    "min": ("nanoseconds", 60 * BILLION),
    "second": ("nanoseconds", BILLION),
    "sec": ("nanoseconds", BILLION),
}
_DAY_SHIFTS = {"tomorrow": 1, "yesterday": -1, "today": 0, "now": 0}
_ABBREVIATIONS_BY_HOURS = {
    -12: "y", -11: "x", -10: "hst hast w", -9: "akst hadt v", -8: "pst akdt u", -7: "mst pdt t", -6: "cst mdt s",
    -5: "est cdt r", -4: "ast edt clt q", -3.5: "nst", -3: "adt art brt clst p", -2.5: "ndt", -2: "brst o", -1: "n",
    0: "gmt ut utc wet z", 1: "west bst wat cet met mez a", 2: "cest mest mesz eet cat sast b", 3: "eest eat msk c",
    4: "msd d", 5: "e", 5.5: "ist", 6: "f", 7: "g", 8: "sgt h", 9: "kst jst i", 10: "gst k", 11: "l", 12: "nzst m",
    13: "nzdt",
}  # fmt: skip

_END = r"(?![a-z])"
_MONTH = "(" + "|".join(rf"{name}|{name[:3]}\.?" for name in MONTHS).lower() + f"|sept){_END}"
_WEEKDAY = "(" + "|".join(f"{name}|{name[:3]}" for name in WEEKDAYS).lower() + rf"|tues|wednes|thurs?){_END}\.?"
_UNIT = f"({'|'.join(_UNITS)})s?{_END}"
_ORDINAL = "|".join(_ORDINALS)
_OFFSET = r"([+-] ?\d++(?::\d+)?)"
_MERIDIAN = rf"([ap])\.?m{_END}\.?"
_CLOCK = r"(\d+):(\d+)(?::(\d+)(?:[.,](\d+))?)?"


def parse_date(text: str, zone: Zone, now: float) -> float:
    """The instant that `text` means, read on the clock of `zone` at the instant `now`."""
    return parse_nanoseconds(text, zone, round(now * 1e6) * 1000) / BILLION


def parse_nanoseconds(text: str, zone: Zone, now: int) -> int:
    """As `parse_date`, in whole nanoseconds."""
    import re

    if len(text) > _LONGEST:
        raise ValueError("too long for a date")
    if match := re.match(r'\s*TZ="([^"]*)"', text):
        zone, text = zone_of({"TZ": match[1]}), text[match.end() :]
    text = " ".join(re.sub(r"\([^()]*\)", " ", text).lower().split())
    if match := re.fullmatch(r"@ ?([+-]? ?\d+(?:[.,]\d+)?)", text, re.ASCII):
        instant = _billionths(match[1])
    else:
        items = _Items(zone, now)
        while text:
            for pattern, take in _GRAMMAR:
                if match := re.match(pattern, text, re.ASCII):
                    take(items, *match.groups())
                    text = text[match.end() :].lstrip()
                    break
            else:
                raise ValueError(f"not part of a date: {text}")
        instant = items.resolve()
    if abs(instant) > _LAST_SECOND * BILLION:
        raise ValueError("out of range")
    return instant


def _billionths(number: str) -> int:
    whole, _, fraction = number.replace(" ", "").replace(",", ".").partition(".")
    return int(whole + fraction[:9].ljust(9, "0"))


def _offset_seconds(text: str) -> int:
    hours, _, minutes = text[1:].strip().partition(":")
    if not minutes and len(hours) > 2:
        hours, minutes = hours[:-2], hours[-2:]
    seconds = int(hours) * 3600 + int(minutes or 0) * 60
    if seconds > 24 * 3600:
        raise ValueError("offset out of range")
    return -seconds if text[0] == "-" else seconds


def _index(names: list[str], word: str) -> int:
    return [name[:3].lower() for name in names].index(word[:3])


class _Items:
    """What the text has said so far. Only shifts may be given twice."""

    def __init__(self, zone: Zone, now: int) -> None:
        self.now = now
        self.zone = zone
        self.year: str | None = None
        self.said: dict[str, tuple[int, ...]] = {}
        self.shifts: dict[str, int] = {}

    def _say(self, part: str, *values: int) -> None:
        if part in self.said:
            raise ValueError(f"more than one {part}")
        self.said[part] = values

    def date(self, year: str | None, month: str, day: str) -> None:
        self.year = year
        self._say("date", int(month) if month.isdigit() else _index(MONTHS, month) + 1, int(day))

    def month_first(self, month: str, day: str, year: str | None) -> None:
        self.date(year, month, day)

    def day_first(self, day: str, month: str, year: str | None) -> None:
        self.date(year, month, day)

    def time(
        self,
        hour: str,
        minute: str | None = None,
        second: str | None = None,
        fraction: str | None = None,
        meridian: str | None = None,
        offset: str | None = None,
    ) -> None:
        hours, minutes, seconds = int(hour), int(minute or 0), int(second or 0)
        if hours not in (range(1, 13) if meridian else range(24)) or minutes > 59 or seconds > 59:
            raise ValueError("no such time")
        if meridian:
            hours = hours % 12 + 12 * (meridian == "p")
        self._say("time", hours, minutes, seconds, _billionths(f"0.{fraction or 0}"))
        if offset:
            self._say("zone", _offset_seconds(offset))

    def weekday(self, count: str | None, name: str) -> None:
        self._say("weekday", _index(WEEKDAYS, name), int(_ORDINALS.get(count or "", count or 0)))

    def shift(self, count: str | None, unit: str, direction: str | None) -> None:
        field, size = _UNITS[unit]
        billionths = _billionths(str(_ORDINALS.get(count or "", count or 1)))
        if billionths % BILLION and size != BILLION:
            raise ValueError("only seconds may have a fraction")
        amount = billionths * size // BILLION
        self.shifts[field] = self.shifts.get(field, 0) + (-amount if direction == "ago" else amount)

    def day_shift(self, word: str) -> None:
        self.shift(str(_DAY_SHIFTS[word]), "day", None)

    def number(self, digits: str) -> None:
        """A bare number is the year that a date lacks, or else YYYYMMDD, HH or HHMM."""
        if "date" in self.said and not self.year and not self.shifts and ("time" in self.said or len(digits) > 2):
            self.year = digits
        elif len(digits) > 4:
            self.date(digits[:-4], digits[-4:-2], digits[-2:])
        elif len(digits) > 2:
            self.time(digits[:-2], digits[-2:])
        else:
            self.time(digits)

    def abbreviation(self, word: str, summer: str | None, offset: str | None) -> None:
        known = {name: hours * 3600 for hours, names in _ABBREVIATIONS_BY_HOURS.items() for name in names.split()}
        seasons = [self.zone.at(self.now // BILLION + days * 24 * 3600) for days in (270, 180, 90, 0)]
        known |= {name.lower(): east for east, name, _ in seasons}
        if word not in known:
            raise ValueError(f"not part of a date: {word}")
        self._say("zone", int(known[word]) + 3600 * bool(summer) + _offset_seconds(offset or "+0"))

    def resolve(self) -> int:
        said, shifts, now = self.said, self.shifts, self.now
        today = LocalTime(now // BILLION, self.zone)
        zone = Zone("", *said["zone"]) if "zone" in said else self.zone
        if shifts and not said:
            zone = Zone("", today.offset)
            *clock, nanoseconds = today.hour, today.minute, today.second, now % BILLION
        else:
            *clock, nanoseconds = said.get("time", (0, 0, 0, 0))
        hour, minute, second = clock
        year, (month, day) = self._year(today.year), said.get("date", (today.month, today.day))
        if not (1 <= month <= 12 and 1 <= day <= days_in_month(year, month)):
            raise ValueError("no such day")
        if LocalTime(to_seconds(year, month, day, hour, minute, second, zone), zone).hour != hour:
            raise ValueError("the clocks skip that time")
        if "weekday" in said and "date" not in said:
            wanted, count = said["weekday"]
            ahead = (wanted - weekday_of(day_number(year, month, day))) % 7
            day += ahead + 7 * (count - (count > 0 and ahead > 0))
        month, day = month + shifts.get("months", 0), day + shifts.get("days", 0)
        seconds = to_seconds(year, month, day, hour, minute, second, zone)
        return seconds * BILLION + nanoseconds + shifts.get("nanoseconds", 0)

    def _year(self, default: int) -> int:
        year = int(self.year or default)
        return year + (2000 if year < 69 else 1900) if self.year and len(self.year) == 2 else year


# The first pattern that fits takes the item. As in GNU date, a signed number after a time is a zone, never a shift.
_GRAMMAR: list[tuple[str, Callable[..., None]]] = [
    (r"(\d+)-(\d+)-(\d++)(?: ?t ?(?=\d+ ?[:+-])|(?!t\d))", _Items.date),
    (rf"{_CLOCK}(?: ?{_MERIDIAN}| ?{_OFFSET})?", _Items.time),
    (rf"([+-]? ?\d+(?:[.,]\d+)?|{_ORDINAL})? ?{_UNIT}(?: (ago|hence){_END})?", _Items.shift),
    (rf"({'|'.join(_DAY_SHIFTS)}){_END}", _Items.day_shift),
    (r"(\d{4,})/(\d+)/(\d+)", _Items.date),
    (r"(\d+)/(\d+)(?:/(\d+))?", _Items.month_first),
    (rf"(\d+)[ -]?{_MONTH}(?:[ -]?(\d++)(?!:))?", _Items.day_first),
    (rf"{_MONTH}[ -]?(\d+)(?:(?:-| ?, ?)(\d++)(?!:))?", _Items.month_first),
    (rf"(\d+|{_ORDINAL})? ?{_WEEKDAY},?", _Items.weekday),
    (rf"(\d+)()()()(?: ?{_MERIDIAN}| ?{_OFFSET}(?! ?{_UNIT.replace('(', '(?:', 1)}))", _Items.time),
    (r"(\d+)", _Items.number),
    (rf"([a-z]++)(?: (dst)| ?{_OFFSET}(?! ?[a-z]))?", _Items.abbreviation),
]
