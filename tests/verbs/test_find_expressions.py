"""Seeded random expressions, given to find and to GNU's."""

import random
from pathlib import Path

import pytest

from tests.recorded import ask_bash, ask_vcli, missing, read_table

NO_GNU = missing("find", r"findutils\) 4\.(9|1\d)")
TREE = read_table(Path(__file__).parent / "cases/find.cases")[0].setup
TESTS = {
    "-name": ["'*.*'", "'[a-l]*'", "lib", "'.*'", "'*o?s'"],
    "-iname": ["'*.txt'", "'*E*'"],
    "-path": ["'*/lib*'", "./src", "'*s/*'"],
    "-regex": ["'.*/[a-z]+'", r"'.*\(c\|g\)'"],
    "-type": ["f", "d", "l", "f,l"],
    "-xtype": ["f", "d", "l"],
    "-size": ["0", "+1k", "-3c", "1"],
    "-perm": ["644", "-u+x", "/o=r"],
    "-mtime": ["+100", "-100"],
    "-newer": ["run.sh", "logs/old.log"],
    "-samefile": ["hard", "link"],
    "-lname": ["'*i*'"],
    "": ["-empty", "-true", "-false", "-prune", "-executable", "-print", r"-printf '%d %y %P\n'"],
    "-exec": [r"test -s {} \;", r"echo ran {} \;"],
}


def expression(rng, depth):
    if not depth or rng.random() < 0.25:
        name = rng.choice(list(TESTS))
        return f"{name} {rng.choice(TESTS[name])}"
    # No comma: GNU's optimiser moves tests across it, which changes the answer.
    shape = rng.choice(["{} {}", "{} -a {}", "{} -o {}", r"\( {} -o {} \)", "! {}", r"-not \( {} \)"])
    return shape.format(expression(rng, depth - 1), expression(rng, depth - 1))


@pytest.mark.skipif(bool(NO_GNU), reason=str(NO_GNU))
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_find_agrees_with_gnu(seed):
    rng = random.Random(seed)
    commands = [
        f"find {rng.choice(['', '', '-L', '-H'])} {rng.choice(['', '.', 'src/ docs', 'dirlink link broken'])} "
        f"{rng.choice(['', '', '-maxdepth 1', '-mindepth 2', '-depth'])} {expression(rng, 3)}"
        for _ in range(60)
    ]
    whole = "".join(f'({command}; echo "status $?") | sort; echo @END@\n' for command in commands)
    ours, theirs = (ask(whole, TREE)["stdout"].split("@END@") for ask in (ask_vcli, ask_bash))
    for command, our, their in zip([*commands, ""], ours, theirs, strict=True):
        assert our == their, command
