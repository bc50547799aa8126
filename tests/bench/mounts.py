"""Walking a mounted folder of 100,000 small files, beside the GNU tools."""

import subprocess
import tempfile
from pathlib import Path
from statistics import median

from tests.bench.measuring import head, in_new_process, row, timed
from tests.bench.programs import make_files
from vcli import Shell

SCRIPTS = ["grep -r value_012345 . | wc -l", "grep -rlE 'value_0+77[0-9] ' . | wc -l", "find . -name '*7.py' | wc -l"]


def on_a_new_mount(folder, script):
    Shell().run(script)  # so that imports are not counted
    took, result = timed(lambda: Shell(mounts={"/project": folder}).run(script))
    return took, result.stdout


def main(options):
    head("100,000 files, s", "vcli", "GNU", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        make_files(Path(folder), 100_000)
        for script in SCRIPTS:
            turns = []
            for _ in range(5):
                real, answer = timed(lambda script=script: subprocess.check_output(["bash", "-c", script], cwd=folder))
                ours, printed = in_new_process(on_a_new_mount, folder, script)
                assert printed == answer.decode()
                turns.append((ours, real, ours / real))
            row(f"`{script.partition(' |')[0]}`", *map(median, zip(*turns, strict=True)))
