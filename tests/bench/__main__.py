"""The benchmark:  python -m tests.bench [PART ...] [--peers FOLDER] [--cases FILE.jsonl]

It runs beside whichever peers it finds: `pip install bashkit just-bash`, `npm install just-bash` in FOLDER, and bash.
"""

import argparse

from tests.bench import backends, costs, crowd, git, jobs, long_task, mounts, programs, sqlite, state

PARTS = {
    "jobs": jobs.side_by_side,
    "growth": jobs.growth,
    "stream": costs.stream,
    "steps": costs.steps,
    "start": costs.start,
    "mounts": mounts.main,
    "programs": programs.main,
    "git": git.main,
    "sqlite": sqlite.main,
    "long-task": long_task.main,
    "state": state.main,
    "crowd": crowd.main,
    "backends": backends.main,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--peers", default=".", metavar="FOLDER", help="the folder that holds node_modules")
    parser.add_argument("--cases", metavar="FILE.jsonl", help="for `steps`: lines with a `script` and its `files`")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part named {', '.join(unknown)}")
    for name in options.parts or PARTS:
        print(f"\n## {name}\n", flush=True)
        PARTS[name](options)
