"""The calendar and the zones against Python's, and formats and parsing against GNU date, on seeded random input."""

import random
import zoneinfo
from datetime import UTC, date, datetime, timedelta

import pytest

from tests.recorded import ask_bash, ask_vcli, missing
from vcli.lib import dates
from vcli.lib.dates.civil import DAY, date_of, day_number
from vcli.lib.dates.zone_table import NAMED
from vcli.lib.problems import Failure

NO_DATE = missing("date", r"GNU coreutils\) 9\.1\b")
needs_date = pytest.mark.skipif(bool(NO_DATE), reason=str(NO_DATE))


def test_the_calendar_is_that_of_datetime():
    rng = random.Random(1)
    for days in [rng.randint(-719_000, 2_900_000) for _ in range(3000)] + list(range(10_900, 11_400)):
        expected, found = date(1970, 1, 1) + timedelta(days), dates.local_time(days * DAY, dates.UTC)
        assert date_of(days) == (expected.year, expected.month, expected.day)
        assert day_number(*date_of(days)) == days
        assert (*found.iso_week, found.weekday or 7) == tuple(expected.isocalendar())
        assert found.yearday == expected.timetuple().tm_yday


def test_named_zones_have_the_offsets_of_the_tz_database():
    if not (names := sorted(NAMED.keys() & zoneinfo.available_timezones())):
        pytest.skip("needs the tz database")
    rng, end = random.Random(1), day_number(2025, 1, 1) * DAY
    for name in names:
        zone, start = dates.zone({"TZ": name}), day_number(max(NAMED[name][1], 1970), 1, 1) * DAY
        for seconds in (rng.randrange(start, end, 1800) for _ in range(200)):
            expected = datetime.fromtimestamp(seconds, UTC).astimezone(zoneinfo.ZoneInfo(name))
            assert zone.at(seconds)[0] == expected.utcoffset().total_seconds(), (name, expected)


def test_what_the_table_lacks_is_refused_and_not_guessed():
    with pytest.raises(Failure, match="unknown time zone 'Mars/Olympus'"):
        dates.zone({"TZ": "Mars/Olympus"})
    with pytest.raises(Failure, match="before 2015"):
        dates.local_time(0, dates.zone({"TZ": "Europe/Moscow"}))


def disagreements(questions, command):
    script = f"while IFS= read -r q; do {command} 2>/dev/null || echo no; done <<'END'\n" + "\n".join(questions)
    ours, real = (ask(script + "\nEND")["stdout"].splitlines() for ask in (ask_vcli, ask_bash))
    return [row for row in zip(questions, ours, real, strict=True) if row[1] != row[2]]


@needs_date
def test_formats_agree_with_gnu_date():
    rng = random.Random(1)

    def directive():
        flag, width = rng.choice(["", "", *"-_0^#"]), rng.choice(["", "", "1", "6", "12"])
        return f"%{flag}{width}{rng.choice('aAbBCdeFgGHIjklmMpPqRsSTuUVwWyYzZ')}"

    questions = [f"{rng.randint(-(10**9), 5 * 10**9)} " + "|".join(directive() for _ in range(5)) for _ in range(200)]
    assert disagreements(questions, 'TZ=IST-5:30 date -d "@${q%% *}" "+${q#* }"') == []


@needs_date
def test_reading_agrees_with_gnu_date():
    rng = random.Random(1)
    days = ["%F", "%Y%m%d", "%m/%d/%Y", "%d %b %Y", "%B %d, %Y", "%a, %d %b %Y", "%Y/%m/%d", "%d-%b-%Y"]
    clocks = ["", "", "%R", "%T", "%I:%M %p", "%T +0200", "%T UTC", "%R EST", "%TZ", "%T-03:30"]
    shifts = ["", "", "+1 day", "- 2 weeks", "3 months ago", "next year", "+90 min", "yesterday", "1 month -1 day"]
    questions = []
    for _ in range(400):
        layout = " ".join([rng.choice(days), rng.choice(clocks), rng.choice(shifts)])
        questions.append(dates.strftime(layout, rng.randint(12 * 10**8, 19 * 10**8), dates.UTC))
    assert disagreements(questions, 'TZ=CET-1CEST,M3.5.0,M10.5.0/3 date -d "$q" +%s') == []
