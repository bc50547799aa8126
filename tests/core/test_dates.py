"""The calendar and the zones against Python's, and formats and parsing against GNU date, on seeded random input."""

import random
from datetime import date, timedelta

import pytest

from tests.recorded import ask_bash, ask_vcli, missing
from vcli.lib import dates
from vcli.lib.dates.civil import DAY, date_of, day_number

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


@pytest.mark.parametrize(
    "name", ["Mars/Olympus", "localtime", "../../etc/passwd", "/etc/passwd", "zone.tab", "A1B,M13.1.0,J0"]
)
def test_a_zone_that_is_not_in_the_database_is_refused(name):
    answer = ask_vcli(f"TZ={name} date", with_stderr=True)
    assert answer["status"] == 1 and f"unknown time zone '{name}'" in answer["stderr"]


def disagreements(questions, command):
    script = f"while IFS= read -r q; do {command} 2>/dev/null || echo no; done <<'END'\n" + "\n".join(questions)
    ours, real = (ask(script + "\nEND")["stdout"].splitlines() for ask in (ask_vcli, ask_bash))
    return [row for row in zip(questions, ours, real, strict=True) if row[1] != row[2]]


@needs_date
@pytest.mark.slow
def test_formats_agree_with_gnu_date():
    rng = random.Random(1)

    def directive():
        flag, width = rng.choice(["", "", *"-_0^#"]), rng.choice(["", "", "1", "6", "12"])
        return f"%{flag}{width}{rng.choice('aAbBCdeFgGHIjklmMpPqRsSTuUVwWyYzZ')}"

    questions = [f"{rng.randint(-(10**9), 5 * 10**9)} " + "|".join(directive() for _ in range(5)) for _ in range(200)]
    assert disagreements(questions, 'TZ=IST-5:30 date -d "@${q%% *}" "+${q#* }"') == []


@needs_date
@pytest.mark.slow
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


@needs_date
@pytest.mark.slow
def test_zones_agree_with_gnu_date_around_their_switches():
    rng = random.Random(1)
    zones = (
        "Europe/Madrid Europe/London America/New_York Australia/Sydney America/Sao_Paulo Asia/Kolkata EST5EDT".split()
    )
    zones += ["CET-1CEST,M3.5.0,M10.5.0/3", "AAA3BBB,J60,J300", "NZST-12NZDT,M9.5.0,M4.1.0/3", "<+0330>-3:30", "UTC+3"]
    days = "2023-03-12 2023-03-26 2023-04-02 2023-10-01 2023-10-29 2023-11-05 1975-06-01 2000-08-31 12000-07-01".split()
    questions = [f"{rng.choice(zones)} {rng.choice(days)} 0{rng.randint(0, 3)}:30" for _ in range(400)]
    assert disagreements(questions, 'TZ=${q%% *} date -d "${q#* }" "+%s %F %T %Z %z"') == []
