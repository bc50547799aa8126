"""Forks and saves of a tree of 10,000 files."""

import tempfile
from statistics import median

from tests.bench.measuring import head, least, row, timed
from vcli import Shell
from vcli.sandbox.state import Journal

FILES = {f"/src/package{number % 100}/module{number}.py": f"value = {number}\n" * 50 for number in range(10_000)}


def main(options):
    building, shell = least(lambda: Shell(FILES)), Shell(FILES)
    forking, firsts, laters = least(shell.fork), [], []
    for _ in range(5):
        with tempfile.TemporaryDirectory() as folder:
            journal = Journal(f"{folder}/state", shell.session)
            firsts.append(timed(journal.save)[0])
            shell.run("echo more >> /src/package7/module7.py")
            laters.append(timed(journal.save)[0])
            journal.close()
    head("10,000 files", "ms", "Share")
    row("Build the tree", 1000 * building, None)
    row("Fork it", 1000 * forking, f"1/{building / forking:.0f}")
    row("First save", 1000 * median(firsts), None)
    row("Save after a one-file step", 1000 * median(laters), f"1/{median(firsts) / median(laters):.0f}")
