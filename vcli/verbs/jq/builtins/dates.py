"""Dates. A broken-down time is [year, month from 0, day, hours, minutes, seconds, weekday, day of the year from 0]."""

from __future__ import annotations

from vcli.lib import dates
from vcli.verbs.jq.builtins import function
from vcli.verbs.jq.builtins.strptime import read_time
from vcli.verbs.jq.numbers import NUMBERS
from vcli.verbs.jq.values import JqError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.verbs.jq.run import Run
    from vcli.verbs.jq.values import Value

ISO_8601 = "%Y-%m-%dT%H:%M:%SZ"
GMT = dates.zone({"TZ": "GMT0"})
FURTHEST = 6.7e16  # seconds, past which the year does not fit C's int


def _broken_down(seconds: Value, zone: dates.Zone, name: str) -> list[Value]:
    if type(seconds) not in NUMBERS:
        raise JqError(f"{name}() requires numeric inputs")
    if not abs(seconds) < FURTHEST:
        raise JqError("error converting number of seconds since epoch to datetime")
    at = dates.local_time(int(seconds), zone)
    return [at.year, at.month - 1, at.day, at.hour, at.minute, at.second + seconds % 1, at.weekday, at.yearday - 1]


def _seconds(fields: Value, zone: dates.Zone, name: str) -> int:
    if type(fields) is not list or not all(type(field) in NUMBERS and abs(field) < 1 << 31 for field in fields[:8]):
        raise JqError(f"{name} requires parsed datetime inputs")
    year, month, day, hour, minute, second = (*map(int, fields[:6] or [1900]), 0, 0, 0, 0, 0)[:6]
    return dates.to_seconds(year, month + 1, day, hour, minute, second, zone)


def _formatted(run: Run, time: Value, layout: Value, zone: dates.Zone, name: str) -> str:
    seconds = _seconds(_broken_down(time, zone, name) if type(time) in NUMBERS else time, zone, name)
    if type(layout) is not str:
        raise JqError(f"{name} requires a string format")
    text = dates.strftime(layout, seconds, zone)
    run.allocate(len(text))
    return text


@function("gmtime/0")
def _gmtime(run: Run, seconds: Value) -> list[Value]:
    return _broken_down(seconds, GMT, "gmtime")


@function("localtime/0")
def _localtime(run: Run, seconds: Value) -> list[Value]:
    return _broken_down(seconds, dates.zone(run.call.env), "localtime")


@function("mktime/0")
def _mktime(run: Run, fields: Value) -> int:
    if type(fields) is not list:
        raise JqError("mktime requires array inputs")
    return _seconds(fields, GMT, "mktime")


@function("strftime/1", "todate/0", "todateiso8601/0")
def _strftime(run: Run, time: Value, layout: Value = ISO_8601) -> str:
    return _formatted(run, time, layout, GMT, "strftime/1")


@function("strflocaltime/1")
def _strflocaltime(run: Run, time: Value, layout: Value) -> str:
    return _formatted(run, time, layout, dates.zone(run.call.env), "strflocaltime/1")


@function("strptime/1")
def _strptime(run: Run, text: Value, layout: Value) -> list[Value]:
    if type(text) is not str or type(layout) is not str:
        raise JqError("strptime/1 requires string inputs and arguments")
    if (fields := read_time(text, layout, run.budget)) is None:
        raise JqError(f'date "{text}" does not match format "{layout}"')
    return fields


@function("fromdate/0", "fromdateiso8601/0")
def _fromdate(run: Run, text: Value) -> int:
    return _mktime(run, _strptime(run, text, ISO_8601))
