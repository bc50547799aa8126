import pytest

from vcli.core.options import Option, OptionParser, UsageError

PARSER = OptionParser(
    [
        Option("-v", "--verbose"),
        Option("-q", dest="verbose", const=False),
        Option("-n", "-NUM", "--lines", value="N", default=10, convert=int),
        Option("-e", value="TEXT", repeat=True),
        Option("-i", "--in-place", value="SUFFIX", optional=True, const=""),
        Option("--link", value="FROM TO"),
    ],
    stop_at_operand=False,
    usage_status=1,
)


@pytest.mark.parametrize(
    ("line", "expected", "operands"),
    [
        ("", {"verbose": False, "lines": 10, "e": (), "in_place": None}, []),
        ("-vn3 a", {"verbose": True, "lines": 3}, ["a"]),
        ("a -25 - b", {"lines": 25}, ["a", "-", "b"]),
        ("-v -q", {"verbose": False}, []),
        ("--verb --lines=4", {"verbose": True, "lines": 4}, []),
        ("-e a -e -v", {"e": ["a", "-v"], "verbose": False}, []),
        ("-i a", {"in_place": ""}, ["a"]),
        ("-i.bak", {"in_place": ".bak"}, []),
        ("--link a b c", {"link": ("a", "b")}, ["c"]),
        ("-- -v", {"verbose": False}, ["-v"]),
    ],
)
def test_gnu_rules(line, expected, operands):
    options, found = PARSER.parse(line.split())
    assert ({name: getattr(options, name) for name in expected}, found) == (expected, operands)


@pytest.mark.parametrize(
    ("line", "message", "status"),
    [
        ("-x", "invalid option -- 'x'", 2),
        ("--colour", "unrecognized option '--colour'", 2),
        ("--lin", "ambiguous", 2),
        ("-n", "requires an argument", 1),
        ("-n x", "invalid argument 'x'", 1),
        ("--verbose=1", "doesn't allow an argument", 1),
    ],
)
def test_bad_usage_is_named(line, message, status):
    with pytest.raises(UsageError, match=message) as caught:
        PARSER.parse(line.split())
    assert caught.value.status == status
