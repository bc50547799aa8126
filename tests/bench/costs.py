"""What vcli costs beside its work: memory in a stream, an ordinary step, a start, and an idle shell."""

import base64
import gc
import json
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import tracemalloc
import venv
from functools import lru_cache
from pathlib import Path
from statistics import median

from tests.bench import shells
from tests.bench.measuring import ROOT, head, in_new_process, least, megabytes, row, timed
from vcli import Shell

STREAM = "cat big.log | grep status=500 | sed 's/user=u[0-9]*/user=anon/' | cut -d' ' -f2,3 | wc"
TINY = "echo hi | wc -l"
STARTS = {
    "python -c pass": ["-c", "pass"],
    "vcli": ["-m", "vcli", "-c", TINY],
    "bashkit": ["-c", f"import bashkit; bashkit.Bash().execute_sync({TINY!r})"],
    "just-bash (PyPI)": ["-c", f"import just_bash; just_bash.Bash().run({TINY!r})"],
}


def stream(options):
    head("Pipeline on a 200 MB file", "Seconds", "MB beyond the file")
    row("cat, grep, sed, cut, wc", *in_new_process(measure_stream))


def measure_stream():
    lines = b"".join(b"10:00 INFO user=u%d status=%d\n" % (number, 200 + number % 4 * 100) for number in range(1000))
    run = shells.vcli({"big.log": lines * (200_000_000 // len(lines))})
    before = megabytes("VmRSS")
    return timed(lambda: run(STREAM))[0], megabytes("VmHWM") - before


def steps(options):
    """Each case on a new shell, in a new process. The rounds alternate, and each shell's best one counts."""
    if not options.cases:
        print("Not run: it needs --cases.")
        return
    names = [name for name in ("vcli", "bashkit") if name in shells.installed()]
    rounds = [[in_new_process(measure_steps, name, os.path.abspath(options.cases)) for name in names] for _ in range(3)]
    head("Shell", "Cases", "ms a case")
    for name, times in zip(names, zip(*rounds, strict=True), strict=True):
        row(name, *min(times))


def measure_steps(name, path):
    """A first pass imports the verbs. In the second, every cache of parsed programs is emptied before each case."""
    cases, start = [], shells.installed()[name]
    for case in map(json.loads, Path(path).read_bytes().splitlines()):
        files = {place: _contents(given) for place, given in case.get("files", {}).items()}
        cases.append((files, case["script"]))
        start(files)(case["script"])
    kind, total = type(lru_cache(int)), 0
    caches = [each for each in gc.get_objects() if isinstance(each, kind) and each.cache_info().maxsize]
    for files, script in cases:
        re.purge()
        for cache in caches:
            cache.cache_clear()
        total += timed(lambda files=files, script=script: start(files)(script))[0]
    return len(cases), 1000 * total / len(cases)


def _contents(given):
    return given.encode() if isinstance(given, str) else base64.b64decode(given["base64"])


def start(options):
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, symlinks=os.name == "posix")  # a new one, so that no .pth file slows the bare start
        env = {"PYTHONPATH": os.pathsep.join([str(ROOT), sysconfig.get_path("purelib")])}
        python = Path(folder, "bin", Path(sys.executable).name)
        times = {name: [] for name in STARTS if name.startswith("python") or name in shells.installed()}
        for _ in range(30):
            for name, taken in times.items():
                argv = [python, *STARTS[name]]
                taken.append(timed(lambda argv=argv: subprocess.run(argv, env=env, capture_output=True, check=True))[0])
    head("Start, and run a tiny pipeline", "ms", "Over bare Python")
    for name, taken in times.items():
        row(name, 1000 * median(taken), median(taken) / median(times["python -c pass"]))
    making = least(lambda: [Shell() for _ in range(1000)])
    tracemalloc.start()
    kept = [Shell() for _ in range(1000)]
    print(f"\nAn idle Shell(): {1000 * making:.0f} µs, {tracemalloc.get_traced_memory()[0] / len(kept) / 1000:.1f} KB")
    tracemalloc.stop()
