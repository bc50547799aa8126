"""strftime, with GNU's flags and widths, in the C locale."""

from __future__ import annotations

from vcli.lib.dates.civil import MONTHS, WEEKDAYS, LocalTime
from vcli.lib.problems import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from re import Match

    from vcli.lib.dates.zones import Zone

_MOST_FIELDS = 10_000
MOST_PADDING = 1 << 20  # for all the widths of one format together
_DIRECTIVE = r"%([-_0^#+]*)([0-9]{0,18})[EO]?(:{1,3}z|.?)"

# Letter: the usual width, the usual padding flag, and the value.
_NUMBERS: dict[str, tuple[int, str, Callable[[LocalTime], int]]] = {
    "C": (2, "0", lambda time: time.year // 100),
    "d": (2, "0", lambda time: time.day),
    "e": (2, "_", lambda time: time.day),
    "G": (4, "0", lambda time: time.iso_week[0]),
    "g": (2, "0", lambda time: time.iso_week[0] % 100),
    "H": (2, "0", lambda time: time.hour),
    "I": (2, "0", lambda time: time.hour % 12 or 12),
    "j": (3, "0", lambda time: time.yearday),
    "k": (2, "_", lambda time: time.hour),
    "l": (2, "_", lambda time: time.hour % 12 or 12),
    "M": (2, "0", lambda time: time.minute),
    "m": (2, "0", lambda time: time.month),
    "q": (1, "0", lambda time: (time.month + 2) // 3),
    "S": (2, "0", lambda time: time.second),
    "s": (1, "0", lambda time: time.seconds),
    "U": (2, "0", lambda time: (time.yearday + 6 - time.weekday) // 7),
    "u": (1, "0", lambda time: time.weekday or 7),
    "V": (2, "0", lambda time: time.iso_week[1]),
    "W": (2, "0", lambda time: (time.yearday + 6 - (time.weekday - 1) % 7) // 7),
    "w": (1, "0", lambda time: time.weekday),
    "Y": (4, "0", lambda time: time.year),
    "y": (2, "0", lambda time: time.year % 100),
}
_WORDS: dict[str, Callable[[LocalTime], str]] = {
    "A": lambda time: WEEKDAYS[time.weekday],
    "a": lambda time: WEEKDAYS[time.weekday][:3],
    "B": lambda time: MONTHS[time.month - 1],
    "b": lambda time: MONTHS[time.month - 1][:3],
    "h": lambda time: MONTHS[time.month - 1][:3],
    "n": lambda time: "\n",
    "P": lambda time: "am" if time.hour < 12 else "pm",
    "p": lambda time: "AM" if time.hour < 12 else "PM",
    "t": lambda time: "\t",
    "Z": lambda time: time.abbreviation,
    "%": lambda time: "%",
}
_SHORTHANDS = {
    "c": "%a %b %e %H:%M:%S %Y",
    "D": "%m/%d/%y",
    "F": "%+4Y-%m-%d",
    "R": "%H:%M",
    "r": "%I:%M:%S %p",
    "T": "%H:%M:%S",
    "X": "%H:%M:%S",
    "x": "%m/%d/%y",
}


def strftime(format: str, seconds: float, zone: Zone, nanoseconds: int | None = None) -> str:
    """`nanoseconds` is for %N. Without it the fraction of `seconds` is used, to the microsecond that a float holds."""
    if format.count("%") > _MOST_FIELDS:
        raise Failure(f"a date format may have {_MOST_FIELDS} fields at most")
    if nanoseconds is None:
        nanoseconds = min(round(seconds % 1 * 1e6), 999_999) * 1000
    return _expand(format, LocalTime(int(seconds // 1), zone), nanoseconds)


def _expand(format: str, time: LocalTime, nanoseconds: int) -> str:
    import re

    padding = 0

    def convert(match: Match[str]) -> str:
        nonlocal padding
        flags, digits, letter = match.groups()
        width = int(digits or 0)
        padding += width
        if padding > MOST_PADDING:
            raise Failure(f"the widths in a date format may come to {MOST_PADDING} at most")
        pad = flags.replace("^", "").replace("#", "")[-1:]
        if letter in _NUMBERS:
            usual_width, usual_pad, value_of = _NUMBERS[letter]
            value = value_of(time)
            is_long_year = pad == "+" and letter in "CGYgy" and max(width, len(str(value))) > usual_width
            sign = "-" if value < 0 else "+" * is_long_year
            return _padded(sign, str(abs(value)), width or usual_width, pad or usual_pad)
        if letter == "N":
            return _fraction(nanoseconds, width or 9, pad)
        if letter.endswith("z"):
            return _offset(time.offset, len(letter) - 1, width, pad or "0")
        if letter == "F" and (pad or width):
            return _expand(f"%{pad}{max(width - 6, 1)}Y-%m-%d", time, nanoseconds)
        if letter in _SHORTHANDS:
            text = _expand(_SHORTHANDS[letter], time, nanoseconds)
        else:
            text = _WORDS[letter](time) if letter in _WORDS else match[0]
        return _padded("", _recased(text, letter, flags), width, pad or "_")

    return re.sub(_DIRECTIVE, convert, format)


def _padded(sign: str, text: str, width: int, pad: str) -> str:
    if pad == "-":
        return sign + text
    return (sign + text).rjust(width) if pad == "_" else sign + text.rjust(width - len(sign), "0")


def _recased(text: str, letter: str, flags: str) -> str:
    if letter == "P" or ("#" in flags and letter in ("p", "Z")):
        return text.lower()
    return text.upper() if "^" in flags or ("#" in flags and letter in _WORDS) else text


def _fraction(nanoseconds: int, width: int, pad: str) -> str:
    digits = f"{nanoseconds:09}"[:width]
    if pad == "_":
        return (digits.rstrip("0") or "0").ljust(width)
    return digits.ljust(width, "0")


def _offset(offset: int, colons: int, width: int, pad: str) -> str:
    hours, minutes, seconds = abs(offset) // 3600, abs(offset) // 60 % 60, abs(offset) % 60
    if colons == 3:
        rest = f":{minutes:02}:{seconds:02}".removesuffix(":00").removesuffix(":00")
    else:
        rest = (f"{minutes:02}", f":{minutes:02}", f":{minutes:02}:{seconds:02}")[colons]
    digits = f"{hours}{rest}" if colons else str(hours * 100 + minutes)
    return _padded("-" if offset < 0 else "+", digits, width or 3 + len(rest), pad)
