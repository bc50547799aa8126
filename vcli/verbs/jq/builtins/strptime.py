"""C's strptime. Python's depends on the host's locale, and differs on zones and on what may follow the date."""

from __future__ import annotations

import re

from vcli.lib.dates import UTC, local_time
from vcli.lib.dates.civil import MONTHS, WEEKDAYS, date_of, day_number, weekday_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.limits import Budget
    from vcli.verbs.jq.values import Value

SHORTHANDS = {
    "F": "%Y-%m-%d",
    "T": "%H:%M:%S",
    "X": "%H:%M:%S",
    "R": "%H:%M",
    "D": "%m/%d/%y",
    "x": "%m/%d/%y",
    "r": "%I:%M:%S %p",
    "c": "%a %b %e %H:%M:%S %Y",
}
SYNONYMS = {"e": "d", "k": "H", "l": "I", "B": "b", "h": "b", "A": "a", "t": "n", "W": "U", "V": "U"}
RANGES = {
    "Y": (0, 9999),
    "y": (0, 99),
    "m": (1, 12),
    "d": (1, 31),
    "j": (1, 366),
    "H": (0, 23),
    "I": (1, 12),
    "M": (0, 59),
    "S": (0, 61),
    "w": (0, 6),
    "u": (1, 7),
    "U": (0, 53),
}
NAMES = {"b": MONTHS, "a": WEEKDAYS, "p": ["AM", "PM"]}
PATTERNS = {
    **{letter: re.compile(rf" *([0-9]{{1,{len(str(high))}}})") for letter, (_, high) in RANGES.items()},
    "s": re.compile("([0-9]{1,16})"),
    "z": re.compile(r"\s*(?:Z|[-+][0-9]{2}(?::?[0-5][0-9])?)"),
    "Z": re.compile(r"\s*\S*"),
    "n": re.compile(r"\s*"),
    "%": re.compile("%"),
}
PIECE = re.compile(r"%[-_0^#]?[EO]?(.)|(.)", re.DOTALL)
UNSET_WEEKDAY, UNSET_YEARDAY = 8, 367


def read_time(text: str, layout: str, budget: Budget) -> list[Value] | None:
    """The broken-down time, and what is left of `text` if that starts with a blank. None if it does not fit."""
    found: dict[str, int] = {}
    position: int | None = 0
    for piece in PIECE.finditer(PIECE.sub(lambda piece: SHORTHANDS.get(piece[1], piece[0]), layout)):
        budget.tick()
        assert position is not None
        letter, plain = piece.groups()
        if letter or plain.isspace():
            position = _read_field(text, position, SYNONYMS.get(letter, letter or "n"), found)
        else:
            position = position + 1 if text.startswith(plain, position) else None
        if position is None:
            return None
    rest = text[position:]
    return _fields(found) + ([rest] if rest else []) if not rest or rest[0].isspace() else None


def _read_field(text: str, position: int, letter: str, found: dict[str, int]) -> int | None:
    for number, name in enumerate(NAMES.get(letter, ())):
        for spelling in (name.lower(), name[:3].lower()):
            if text[position : position + len(spelling)].lower() == spelling:
                found[letter] = number
                return position + len(spelling)
    if letter not in PATTERNS or not (match := PATTERNS[letter].match(text, position)):
        return None
    if match.groups():
        found[letter] = int(match[1])
    if letter in RANGES and not RANGES[letter][0] <= found[letter] <= RANGES[letter][1]:
        return None
    return match.end()


def _fields(found: dict[str, int]) -> list[Value]:
    if "s" in found:
        at = local_time(found["s"], UTC)
        found = {"Y": at.year, "m": at.month, "d": at.day, "H": at.hour, "M": at.minute, "S": at.second}
    year = found.get("Y", 1969 + (found["y"] - 69) % 100 if "y" in found else 1900)
    month, day = found.get("m", found.get("b", 0) + 1), found.get("d", 0)
    if "j" in found and not day:
        _, month, day = date_of(day_number(year, 1, found["j"]))
    hour = found["I"] % 12 + 12 * found.get("p", 0) if "I" in found else found.get("H", 0)
    days = day_number(year, month, day)
    dated = found.keys() & set("Yymbdj")
    weekday = found.get("a", weekday_of(days) if dated else UNSET_WEEKDAY)
    yearday = days - day_number(year, 1, 1) if dated else UNSET_YEARDAY
    return [year, month - 1, day, hour, found.get("M", 0), found.get("S", 0), weekday, yearday]
