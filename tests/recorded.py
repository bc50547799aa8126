"""Tables of scripts with the answers that real bash and the GNU tools gave.

Record them again with:  python -m tests.recorded [FILE.cases ...]

A table is a `.cases` file. What stands before its first case is run ahead of each one, to make files.

    === the case's name            add ` [stderr]` to compare stderr too
    the script
    --> {"stdout": "...", "status": 0}     written by the recorder
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

HOME = "/home/user"
ENV = {"HOME": HOME, "USER": "user", "TZ": "UTC", "LC_ALL": "C.UTF-8"}
TABLES = sorted(Path(__file__).parent.rglob("*.cases"))
NOBODY = 65534


@dataclass
class Case:
    name: str
    setup: str
    script: str
    answer: dict | None


def read_table(path):
    setup, *parts = re.split(r"^=== (.*)\n", path.read_bytes().decode(), flags=re.M)
    cases = []
    for name, body in zip(parts[::2], parts[1::2], strict=True):
        script, _, answer = ("\n" + body).partition("\n--> ")
        cases.append(Case(name, setup, script[1:].rstrip("\n"), json.loads(answer) if answer else None))
    return cases


def _answer(stdout, stderr, status, with_stderr):
    answer = {"stdout": stdout.decode(errors="surrogateescape"), "status": status}
    return answer | ({"stderr": stderr.decode(errors="surrogateescape")} if with_stderr else {})


def ask_vcli(script, setup="", with_stderr=False):
    from vcli import Limits, Shell

    shell = Shell(cwd=HOME, env=ENV, limits=Limits(seconds=30))
    if setup.strip():
        shell.run(f"(\n:\n{setup}\n)")
    result = shell.run(script)
    return _answer(result.stdout_bytes, result.stderr_bytes, result.status, with_stderr)


def ask_bash(script, setup="", with_stderr=False):
    """Run real bash as an ordinary user, in a temporary folder that the answer calls /home/user."""
    with tempfile.TemporaryDirectory() as top:
        home = os.path.join(os.path.realpath(top), "user")
        os.mkdir(home)
        user = {}
        if os.geteuid() == 0:
            os.chmod(top, 0o755)
            os.chown(home, NOBODY, NOBODY)
            user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        env = ENV | {"HOME": home, "PATH": "/usr/local/bin:/usr/bin:/bin"}
        for text in [setup, script] if setup.strip() else [script]:
            done = subprocess.run(
                ["bash", "-c", text], cwd=home, env=env, input=b"", capture_output=True, timeout=30, umask=0o022, **user
            )
    stdout, stderr = (data.replace(home.encode(), HOME.encode()) for data in (done.stdout, done.stderr))
    return _answer(stdout, stderr, done.returncode, with_stderr)


def missing(tool, version):
    """Why a comparison with the real `tool` cannot run here, or None. `version` is a regex for its --version."""
    if os.name == "posix" and shutil.which("bash") and shutil.which(tool):
        if re.search(version, ask_bash(f"env {tool} --version 2>&1")["stdout"]):
            return None
    return f"needs the real {tool} ({version})"


def record(path):
    cases = read_table(path)
    text = cases[0].setup
    for case in cases:
        answer = ask_bash(case.script, case.setup, case.name.endswith("[stderr]"))
        text += f"=== {case.name}\n{case.script}\n--> {json.dumps(answer)}\n\n"
    path.write_bytes(text[:-1].encode())


if __name__ == "__main__":
    for table in [Path(name) for name in sys.argv[1:]] or TABLES:
        record(table)
