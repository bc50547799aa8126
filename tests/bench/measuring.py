"""Timing, and Markdown tables."""

import json
import subprocess
import sys
from pathlib import Path
from time import perf_counter

ROOT = Path(__file__).parents[2]


def timed(work):
    """The seconds that it takes, and what it gives."""
    began = perf_counter()
    result = work()
    return perf_counter() - began, result


def least(work, seconds=0.5):
    """The shortest of 3 to 30 runs, as many as fit in `seconds`; or of fewer, where those take ten times that."""
    times = []
    while len(times) < 30 and sum(times) < (10 * seconds if len(times) < 3 else seconds):
        times.append(timed(work)[0])
    return min(times)


def in_new_process(function, *arguments):
    """For figures that this process's memory and caches would spoil. Arguments and result go as JSON."""
    module, name = function.__module__, function.__name__
    code = f"import json, sys, {module} as m; print(json.dumps(m.{name}(*json.loads(sys.argv[1]))))"
    argv = [sys.executable, "-c", code, json.dumps(arguments)]
    return json.loads(subprocess.run(argv, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout.splitlines()[-1])


def megabytes(field):
    """This process's memory, from Linux: VmRSS now, or VmHWM at its peak."""
    return int(Path("/proc/self/status").read_text().partition(f"{field}:")[2].split()[0]) * 1024 / 1e6


def row(*cells):
    print("| " + " | ".join(map(_shown, cells)) + " |", flush=True)


def head(*cells):
    row(*cells)
    print("|---" + "|--:" * (len(cells) - 1) + "|")


def _shown(cell):
    if isinstance(cell, float):
        return f"{cell:,.{0 if cell >= 100 else 1 if cell >= 10 else 2}f}"
    return "-" if cell is None else str(cell)
