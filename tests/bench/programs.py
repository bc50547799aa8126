"""Real programs in the jail, beside the bare program."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from statistics import median

from tests.backends import Unavailable
from tests.bench.measuring import head, in_new_process, megabytes, row, timed
from tests.jails import path_with_this_python, real_project, why_no_bubblewrap
from vcli import Shell

NOTHING = "python3 -c pass"
SUITE = "python3 -m pytest -q"


def make_files(folder, count):
    """Twenty files of 2 kB to a folder, three folders deep."""
    for number in range(count):
        if not number % 20:
            (inner := folder / f"a{number // 2000}/b{number // 200}/c{number // 20}").mkdir(parents=True)
        (inner / f"module{number}.py").write_text(f"value_{number:06} = 1.0\n" * 108)


def jailed(shell, script):
    took, result = timed(lambda: shell.run(script))
    assert result.status == 0, result
    return took


def bare(script, cwd=None):
    return timed(lambda: subprocess.run(script.split(), cwd=cwd, check=True, capture_output=True))[0]


def later_calls(folder):
    """Medians of 21 turns, in milliseconds."""
    with Shell(mounts={"/project": folder}, programs=["python3"]) as shell:
        jailed(shell, NOTHING)
        edit = "echo '# more' >> a0/b0/c0/module0.py; "
        turns = [(bare(NOTHING), jailed(shell, NOTHING), jailed(shell, edit + NOTHING)) for _ in range(21)]
    return [1000 * median(times) for times in zip(*turns, strict=True)]


def first_call(folder):
    """The seconds, with the grant, and the megabytes gained once a program has read every file."""
    with Shell(programs=["python3"]) as shell:
        jailed(shell, NOTHING)  # so that imports are not counted as growth
    before = megabytes("VmRSS")
    granting, shell = timed(lambda: Shell(mounts={"/project": folder}, programs=["python3"]))
    with shell:
        took = granting + jailed(shell, NOTHING)
        jailed(shell, "python3 -c \"import pathlib; [p.read_bytes() for p in pathlib.Path().rglob('*.py')]\"")
        return took, megabytes("VmRSS") - before


def suite(folder):
    """Medians of 7 turns, after one that leaves each side its caches."""
    with Shell(mounts={"/project": shutil.copytree(real_project(), folder / "mounted")}, programs=["python3"]) as shell:
        shutil.copytree(real_project(), folder / "bare")
        turns = [(bare(SUITE, folder / "bare"), jailed(shell, SUITE)) for _ in range(8)]
    return [median(times) for times in zip(*turns[1:], strict=True)]


def main(options):
    if reason := why_no_bubblewrap():
        print(f"not run: {reason}")
        return
    os.environ["PATH"] = path_with_this_python()
    head("Job", "Bare", "In the jail", "Difference or ratio")
    with tempfile.TemporaryDirectory() as name:
        top = Path(name)
        make_files(top / "small", 5_000)
        alone, again, edited = later_calls(top / "small")
        row("5,000 files: a later call, ms", alone, again, again - alone)
        row("5,000 files: after an edit, ms", alone, edited, edited - alone)
        try:
            alone, inside = suite(top)
            row("The tests of toolz, s", alone, inside, inside / alone)
        except Unavailable as reason:
            row("The tests of toolz", f"not run: {reason}", None, None)
        make_files(top / "large", 100_000)
        turns = []
        for turn in range(3):
            os.sync()
            copying = bare(f"cp -r large copy{turn}", top)
            os.sync()
            turns.append((copying, *in_new_process(first_call, str(top / "large"))))
        copying, first, growth = map(median, zip(*turns, strict=True))
        row("100,000 files: `cp -r`, and the first call, s", copying, first, first / copying)
        row("100,000 files, all read by a program: vcli's growth, MB", None, growth, None)
