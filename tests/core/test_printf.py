"""C's conversions, where Python's own formatting would give something else."""

import pytest

from vcli.lib.printf import parse_format
from vcli.limits import Budget, LimitExceeded, Limits


def convert(template, value, limits=None):
    (conversion,) = parse_format(template, "l")
    method = {int: conversion.integer, float: conversion.real, str: conversion.text}[type(value)]
    return method(value, Budget(limits or Limits()))


@pytest.mark.parametrize(
    ("template", "value", "expected"),
    [
        ("%+05ld", 7, "+0007"),
        ("%05.3d", -7, " -007"),
        ("%.0d", 0, ""),
        ("%-05d", 7, "7    "),
        ("%x", -1, "f" * 16),
        ("%u", -1, str(2**64 - 1)),
        ("%#o", 8, "010"),
        ("%#06X", 255, "0X00FF"),
        ("%#x", 0, "0"),
        ("%.0f", -0.0, "-0"),
        ("%#.0f", 2.5, "2."),
        ("%06F", float("inf"), "   INF"),
        ("%G", 1e-10, "1E-10"),
        ("%a", 0.75, "0x1.8p-1"),
        ("%4s", "é", "  é"),
        ("%.1s", "é", "\udcc3"),
    ],
)
def test_conversions(template, value, expected):
    assert convert(template, value) == expected


def test_a_format_is_cut_into_text_and_conversions():
    pieces = parse_format("a%%b%-*.*f%")
    assert [getattr(piece, "source", piece) for piece in pieces] == ["a", "%", "b", "%-*.*f", "%"]
    assert pieces[-1].letter == ""


def test_negative_stars_mean_left_aligned_and_no_precision():
    conversion = parse_format("%*.*f")[0].with_stars(iter([-5, -1]).__next__)
    assert (conversion.flags, conversion.width, conversion.precision) == ("-", 5, None)


@pytest.mark.parametrize(
    ("template", "value"), [("%101s", "a"), ("%0101d", 1), ("%.101d", 1), ("%.101f", 1.0), (f"%{'9' * 5000}s", "a")]
)
def test_sizes_are_checked_before_the_text_is_made(template, value):
    with pytest.raises(LimitExceeded, match="value_bytes"):
        convert(template, value, Limits(value_bytes=100))
