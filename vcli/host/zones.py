"""The host's tz database, which is read whole, once, on import. So no text from a script ever picks a host file."""

from __future__ import annotations

import re
from functools import lru_cache
from io import BytesIO
from struct import pack
from zoneinfo import ZoneInfo, available_timezones

_NAMED = {name: ZoneInfo(name) for name in available_timezones() - {"localtime"}}  # that one tells where the host is

_NAME = r"(?:[A-Za-z]{3,20}|<[A-Za-z0-9+-]{3,20}>)"
_CLOCK = r"[+-]?[0-9]{1,3}(?::[0-9]{2}){0,2}"
_SWITCH = rf",(?:M[0-9]{{1,2}}\.[1-5]\.[0-6]|J?[0-9]{{1,3}})(?:/{_CLOCK})?"
_RULE = re.compile(rf"{_NAME}{_CLOCK}{_NAME}(?:{_CLOCK})?({_SWITCH}{_SWITCH})?")
_USUAL_SWITCHES = ",M3.2.0,M11.1.0"
# Half of a TZif file with no transitions. The rule that ends such a file holds at all times.
_EMPTY = b"TZif2" + pack(">15x6l", 0, 0, 0, 0, 1, 1) + bytes(7)


def find_zone(name: str) -> ZoneInfo | None:
    """The zone of that name, or of a POSIX rule with summer time, such as CET-1CEST,M3.5.0,M10.5.0/3."""
    if rule := name not in _NAMED and _RULE.fullmatch(name):
        return _following(name if rule[1] else name + _USUAL_SWITCHES)
    return _NAMED.get(name)


@lru_cache(maxsize=32)
def _following(rule: str) -> ZoneInfo | None:
    try:
        return ZoneInfo.from_file(BytesIO(2 * _EMPTY + f"\n{rule}\n".encode()))
    except ValueError:
        return None
