"""date and cal."""

from __future__ import annotations

from time import time, time_ns

from vcli.core.operands import operands
from vcli.core.options import Option, UsageError
from vcli.core.verb import verb
from vcli.lib.dates import UTC, Zone, local_time, parse_nanoseconds, strftime, zone
from vcli.lib.dates.civil import MONTHS, WEEKDAYS, day_number, days_in_month, weekday_of
from vcli.lib.dates.parsing import BILLION
from vcli.lib.problems import Failure
from vcli.lib.text import decode
from vcli.verbs.text.common import one_of, whole_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.core.call import Call

_USUAL = "%a %b %e %H:%M:%S %Z %Y"
_ISO_8601 = {"date": "%F", "hours": "%FT%H%:z", "minutes": "%FT%R%:z", "seconds": "%FT%T%:z", "ns": "%FT%T,%N%:z"}
_RFC_3339 = {"date": "%F", "seconds": "%F %T%:z", "ns": "%F %T.%N%:z"}


def _format_in(formats: dict[str, str]) -> Callable[[str], str]:
    return lambda precision: formats[one_of(*formats)(precision)]


@verb(
    "date",
    "Print a date and time",
    Option("-d", "--date", value="TEXT", help="this date, such as '2024-03-01 +2 days' or @0, instead of now"),
    Option("-f", "--file", value="FILE", help="as -d, for each line of FILE"),
    Option("-r", "--reference", value="FILE", help="when FILE was last changed"),
    Option("-u", "--utc", "--universal", help="use UTC"),
    Option(
        "-I",
        "--iso-8601",
        value="PRECISION",
        optional=True,
        const="%F",
        convert=_format_in(_ISO_8601),
        dest="formats",
        repeat=True,
        help="ISO 8601, to: " + ", ".join(_ISO_8601),
    ),
    Option(
        "--rfc-3339",
        value="PRECISION",
        convert=_format_in(_RFC_3339),
        dest="formats",
        repeat=True,
        help="RFC 3339, to: " + ", ".join(_RFC_3339),
    ),
    Option(
        "-R", "--rfc-email", "--rfc-2822", const="%a, %d %b %Y %T %z", dest="formats", repeat=True, help="as in mail"
    ),
    usage="[+FORMAT]",
)
def date(call: Call) -> None:
    options = call.options
    template = _template(call)
    if sum(given is not None for given in (options.date, options.file, options.reference)) > 1:
        raise UsageError("the options to specify dates for printing are mutually exclusive")
    local = UTC if options.utc else zone(call.env)
    now = time_ns()
    if options.file is not None:
        for line in call.input(options.file).lines():
            _show_text(call, template, decode(line), local, now)
    elif options.date is not None:
        _show_text(call, template, options.date, local, now)
    elif options.reference is not None:
        call.print(strftime(template, call.fs.stat(options.reference).mtime, local))
    else:
        call.print(strftime(template, now // BILLION, local, now % BILLION))


def _template(call: Call) -> str:
    formats = list(call.options.formats)
    for arg in operands(call, 0, 1):
        if not arg.startswith("+"):
            if call.options.date is not None:
                raise UsageError(f"the argument ‘{arg}’ lacks a leading '+'")
            raise Failure("cannot set date: Operation not permitted" if arg.isdigit() else f"invalid date ‘{arg}’")
        formats.append(arg[1:])
    if len(formats) > 1:
        raise Failure("multiple output formats specified")
    return formats[0] if formats else _USUAL


def _show_text(call: Call, template: str, text: str, local: Zone, now: int) -> None:
    try:
        seconds, nanoseconds = divmod(parse_nanoseconds(text, local, now), BILLION)
    except ValueError:
        call.error(f"invalid date ‘{text}’")
    else:
        call.print(strftime(template, seconds, local, nanoseconds))


@verb("cal", "Print the calendar of a month or a year", usage="[[MONTH] YEAR]")
def cal(call: Call) -> None:
    args = operands(call, 0, 2)
    today = local_time(time(), zone(call.env))
    year = whole_number(args[-1], "year") if args else today.year
    if not 1753 <= year <= 9999:
        raise Failure(f"year {year} is not in the range 1753 to 9999")
    if len(args) == 1:
        call.print(f"{year:>32}")
        quarters = [[_month_page(year, month, "") for month in range(first, first + 3)] for first in (1, 4, 7, 10)]
        call.print("\n\n".join("\n".join(map("".join, zip(*pages, strict=True))) for pages in quarters))
    else:
        call.print("\n".join(_month_page(year, _month_number(args[0]) if args else today.month, f" {year}")))


def _month_number(text: str) -> int:
    for number, name in enumerate(MONTHS, 1):
        if text.lstrip("0").capitalize() in (str(number), name, name[:3]):
            return number
    raise Failure(f"{text} is neither a month number (1..12) nor a name")


def _month_page(year: int, month: int, suffix: str) -> list[str]:
    cells = ["  "] * weekday_of(day_number(year, month, 1))
    cells += [f"{day:2}" for day in range(1, days_in_month(year, month) + 1)]
    weeks = [" ".join(cells[start : start + 7]) for start in range(0, 42, 7)]
    heading = [f"{MONTHS[month - 1] + suffix:^20}", " ".join(name[:2] for name in WEEKDAYS)]
    return [line.ljust(22) for line in heading + weeks]
