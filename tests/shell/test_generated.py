"""Seeded random scripts: against real bash, and damaged so as to provoke an exception."""

import random
import re
from pathlib import Path

import pytest

from tests.recorded import missing, read_table
from tests.shell.generated import Generator, differences
from vcli import Limits, Shell

NO_BASH = missing("bash", r"version 5\.2")
needs_bash = pytest.mark.skipif(bool(NO_BASH), reason=str(NO_BASH))
SPLINTERS = [*"'\"`$\\(){}[]<>|&;#!~*?=-+:/%^,@ \n019é²\udcff", "${", "$(", "$((", "<<", "[[", "]]", "[@]", "9" * 20]


@needs_bash
@pytest.mark.slow
def test_generated_scripts_agree_with_bash():
    generator = Generator(1)
    assert differences([generator.script() for _ in range(600)]) == []


@needs_bash
@pytest.mark.slow
def test_generated_formats_agree_with_the_printf_of_bash():
    generator = Generator(1)
    assert differences([generator.printf() for _ in range(600)]) == []


def mutants(seed, count):
    """Recorded scripts with a few tokens dropped, doubled, replaced, or taken from another script."""
    rng = random.Random(seed)
    cases = [case for table in sorted(Path(__file__).parent.glob("cases/*.cases")) for case in read_table(table)]
    scripts = [re.findall(r"(?s)\w+|.", case.script) for case in cases if not re.search("sleep|000", case.script)]
    for _ in range(count):
        tokens = rng.choice(scripts).copy()
        for _ in range(rng.randint(1, 3)):
            at, stranger = rng.randrange(len(tokens) + 1), rng.choice(rng.choice(scripts))
            new = rng.choice([[], tokens[at : at + 1] * 2, [rng.choice(SPLINTERS)], [stranger]])
            tokens[at : at + rng.randint(0, 1)] = new
        yield "".join(tokens)


@pytest.mark.slow
def test_mutated_scripts_never_raise():
    for script in mutants(1, 1500):
        shell = Shell(limits=Limits(seconds=0.2, value_bytes=1 << 20, file_bytes=1 << 20))
        try:
            result = shell.run(script)
        except Exception as error:
            pytest.fail(f"{script!a} raised {error!r}")
        assert 0 <= result.status <= 255, script
