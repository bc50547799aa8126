"""diff and patch on seeded random files: against each other, and against GNU's."""

import random
import shlex

import pytest

from tests.recorded import ask_bash, ask_vcli, missing
from vcli import Shell
from vcli.lib import linediff

WORDS = ["a", "b", "c", "", "}", "a b", "a  b ", "\tA", "x\r", "café", "--- x", "@@ y", ".", "\\ z"]
NO_GNU = missing("diff", r"diffutils\) 3\.([89]|1\d)") or missing("patch", r"GNU patch 2\.7")


def random_lines(rng):
    words = rng.sample(WORDS, rng.randint(2, len(WORDS))) + [f"line {n}" for n in range(rng.choice([0, 5, 200]))]
    return rng.choices(words, k=rng.choice([0, 1, 3, 10, 40, 120]))


def edited(rng, lines, most=5):
    lines = list(lines)
    for _ in range(rng.randint(0, most)):
        at = rng.randint(0, len(lines))
        lines[at : at + rng.randint(0, 3)] = random_lines(rng)[: rng.randint(0, 4)]
    return lines


def saved(rng, lines):
    return "".join(line + "\n" for line in lines)[: -1 if rng.random() < 0.15 else None]


def writing(**files):
    return "".join(f"printf %s {shlex.quote(text)} > {name}; " for name, text in files.items())


def assert_agreement(scripts):
    whole = "".join(f'{script}; echo "status $? @END@"\n' for script in scripts)
    ours, theirs = (ask(whole)["stdout"].split("@END@") for ask in (ask_vcli, ask_bash))
    for script, our, their in zip([*scripts, ""], ours, theirs, strict=True):
        assert our == their, script


@pytest.mark.parametrize("seed", range(4))
def test_patch_applies_and_undoes_what_diff_finds(seed):
    rng = random.Random(seed)
    for _ in range(100):
        lines = random_lines(rng)
        old, new, form = saved(rng, lines), saved(rng, edited(rng, lines)), rng.choice(["", "-u", "-U0", "-c", "-C1"])
        shell = Shell(files={"old": old, "new": new, "file": old})
        result = shell.run(f"diff {form} old new > p; patch -fs file p && cat file && patch -Rfs file p")
        assert (result.stdout, result.stderr, result.status) == (new, "", 0), (form, old, new)
        assert shell.fs.read_text("file") == old


@pytest.mark.skipif(bool(NO_GNU), reason=str(NO_GNU))
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_diff_agrees_with_gnu(seed):
    rng, scripts = random.Random(seed), []
    for _ in range(60):
        lines = random_lines(rng)
        other = edited(rng, lines) if rng.random() < 0.8 else random_lines(rng)
        form = rng.choice(["", "-u", "-u", "-U1", "-c", "-n", "-yW50", "-q", "-DX", "-up"])
        ignoring = rng.choice(["", "", "", "-b", "-w", "-i", "-B", "-Z", "-d", "-I^a", "--strip-trailing-cr"])
        files = writing(old=saved(rng, lines), new=saved(rng, other))
        scripts.append(f"{files}diff {form} {ignoring} -L old -L new old new")
    assert_agreement(scripts)


@pytest.mark.skipif(bool(NO_GNU), reason=str(NO_GNU))
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_patching_a_file_that_has_changed_agrees_with_gnu(seed):
    rng, scripts = random.Random(seed), []
    for _ in range(40):
        old = [*random_lines(rng), "end"]
        new = ["start", *edited(rng, old)] if rng.random() < 0.2 else [*edited(rng, old[:-1]), "end"]
        drifted = edited(rng, rng.choice([old, old, old, new]), most=3)
        texts = ("".join(line + "\n" for line in lines) for lines in (old, new, drifted))
        form, flags = rng.choice(["-u", "-u", "-U1", "-c", ""]), rng.choice(["", "", "-N", "-f", "-t", "-F1", "-R"])
        scripts.append(
            f"rm -f f*; {writing(**dict(zip(['old', 'new', 'f'], texts, strict=True)))}"
            f"diff {form} -L f -L f old new | patch {flags} f; echo $?; tail -n +1 f*"
        )
    assert_agreement(scripts)


def test_moved_lines_get_as_short_an_answer_from_either_method(monkeypatch):
    rng = random.Random(0)
    for _ in range(100):
        lines = [f"{rng.randrange(60)}\n" for _ in range(rng.randrange(80))]
        old, new = "".join(lines), "".join(rng.sample(lines, len(lines)))
        answers = []
        for patience in (1, 1000):
            monkeypatch.setattr(linediff, "SPARSE_PATIENCE", patience)
            shell = Shell(files={"old": old, "new": new})
            answers.append(shell.run("diff -d old new > p; grep -c '^[<>]' p; patch -s old p; cat old").stdout)
        assert answers[0] == answers[1]
        assert answers[0].partition("\n")[2] == new
