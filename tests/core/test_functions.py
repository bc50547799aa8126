"""Python functions as verbs."""

import asyncio
import itertools
import sys
from collections import namedtuple
from dataclasses import dataclass
from datetime import date
from pathlib import PurePosixPath
from typing import Literal, NewType

import pytest

from vcli import Shell


@dataclass
class Point:
    x: int
    y: int = 0


@pytest.fixture
def shell():
    shell = Shell(files={"users": "ann\nbob\n"})

    @shell.cmd
    def scale(n: int, by: float = 2.0):
        """Multiply a number.

        Args:
            by: the factor
        """
        return n * by

    @shell.cmd
    def show(
        mode: Literal["a", "b"],
        *paths: PurePosixPath,
        when: date | None = None,
        tag: list[str] = (),
        dry_run: bool = False,
        colour: bool = True,
    ):
        return {
            "mode": mode,
            "names": [path.name for path in paths],
            "when": when,
            "tag": tag,
            "flags": [dry_run, colour],
        }

    @shell.cmd
    def move(point: Point, *, by: int) -> Point:
        return Point(point.x + by, point.y)

    @shell.cmd
    def count(start=1, step: int = 1):
        return start

    @shell.cmd
    def numbers():
        yield from itertools.count()

    @shell.cmd
    async def letters(word: str):
        for letter in itertools.cycle(word):
            await asyncio.sleep(0)
            yield {"letter": letter}

    @shell.cmd
    def total(values: list[int]) -> int:
        return sum(values)

    @shell.cmd
    def tail_of(stdin: str, n: int = 1) -> list[str]:
        return stdin.split()[-n:] if n else []

    shell.commands["send"] = lambda args: f"to {args}"
    shell.commands["add"] = lambda a, b: a + b
    shell.commands["rows"] = lambda args: [{"n": int(arg)} for arg in args]
    return shell


@pytest.mark.parametrize(
    ("script", "printed"),
    [
        ("scale 21 --by 3", "63.0\n"),
        ("scale -21 --by=-.5", "10.5\n"),
        ("show a | jq -c .", '{"mode":"a","names":[],"when":null,"tag":[],"flags":[false,true]}\n'),
        (
            "show b /x/y z --when 2026-01-02 --tag p --tag q --dry-run --no-colour | jq -c '[.[]]'",
            '["b",["y","z"],"2026-01-02",["p","q"],[true,false]]\n',
        ),
        ("""move '{"x": 1}' --by 2 | jq .x""", "3\n"),
        ("count a b", "a\nb\n"),
        ("numbers | head -2", "0\n1\n"),
        ("letters ab | head -3 | jq -r .letter", "a\nb\na\n"),
        ("seq 3 | total 10", "16\n"),
        ("tail_of -n 2 < users; tail_of --n 0 < users", "ann\nbob\n"),
        ("add a b", "ab\n"),
        ("rows 1 2 | jq 'map(.n) | add'; rows | jq length", "3\n0\n"),
        ("while read u; do send $u; done < users", "to ['ann']\nto ['bob']\n"),
        ("cat users | while read u; do send $u; scale 1; done", "to ['ann']\n2.0\nto ['bob']\n2.0\n"),
        ("send x < users; cat users | send x", "to ['x', 'ann', 'bob']\n" * 2),
        ("{ send; } < users", "to ['ann', 'bob']\n"),
    ],
)
def test_a_call(shell, script, printed):
    result = shell.run(script)
    assert (result.stdout, result.stderr) == (printed, "")


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("scale x", "invalid N 'x': it must be a whole number"),
        ("scale 1 --by much", "invalid --by 'much': it must be a number"),
        ("scale", "missing N"),
        ("scale 1 2", "extra operand '2'"),
        ("scale 1 --bye 2", "unrecognized option"),
        ("show c", "one of a, b"),
        ("move {} --by 1", 'must have "x"'),
        ("""move '{"x": 1}'""", "missing --by"),
    ],
)
def test_a_wrong_call(shell, script, words):
    result = shell.run(script)
    assert (result.status, result.stdout) == (2, "") and words in result.stderr


def test_help_and_the_models_line_come_from_the_signature(shell):
    usage, summary, _, flag, operand = shell.run("scale --help").stdout.splitlines()
    assert (usage, summary) == ("Usage: scale [OPTION]... N", "Multiply a number.")
    assert flag.split(None, 2) == ["--by", "BY", "the factor (a number; by default 2.0)"]
    assert operand.split(None, 1) == ["N", "a whole number"]
    assert "scale N [--by BY]: Multiply a number.\n" in shell.tool().description


def test_annotations_that_are_strings(shell):
    @shell.cmd
    def double(n: "int", unknown: "OnlyForTheChecker" = None):  # noqa: F821
        return n * 2

    assert shell.commands["double"](["21"]) == "42"


@pytest.mark.parametrize(
    ("value", "printed"),
    [
        (b"\x89PNG", b"\x89PNG"),
        ({"a": 1}.keys(), b'["a"]\n'),
        ({"n": float("nan"), "b": b"x", "r": range(2)}, b'{"n": null, "b": "x", "r": [0, 1]}\n'),
        ([namedtuple("Row", "id")(1)], b'[{"id": 1}]\n'),
    ],
)
def test_what_is_returned_is_not_printed_in_pythons_spelling(shell, value, printed):
    shell.commands["give"] = lambda args: value
    assert shell.run("give").stdout_bytes == printed


def test_odd_parameters(shell):
    @shell.cmd
    def odd(user: NewType("Id", int), given: int = 0, loud=False):
        return [user, given, loud]

    assert shell.run("odd 1 --given 2 --loud").stdout == "[1, 2, true]\n"


def test_a_verb_that_exits_ends_only_itself(shell):
    shell.commands["short"] = lambda args: sys.exit(int(args[0]))
    shell.cmd(name="streams", stream=True)(lambda call: sys.exit("no such user"))
    result = shell.run("short 2; echo $?; short 0; echo $?; streams; echo $?")
    assert (result.stdout, result.stderr) == ("2\n0\n1\n", "streams: no such user\n")
