"""Dates and time zones. Instants are seconds since 1970.

An unknown zone raises Failure. Text that is no date raises ValueError.
"""

from vcli.lib.dates.civil import LocalTime, local_time, to_seconds
from vcli.lib.dates.formatting import strftime
from vcli.lib.dates.parsing import parse_date, parse_nanoseconds
from vcli.lib.dates.zones import UTC, Zone, zone

__all__ = [
    "UTC",
    "LocalTime",
    "Zone",
    "local_time",
    "parse_date",
    "parse_nanoseconds",
    "strftime",
    "to_seconds",
    "zone",
]
