"""Real git, to build repositories and to be compared with."""

import difflib
import os
import subprocess

import pytest

from tests.recorded import missing
from vcli import Shell

WHEN = "1700000000 +0130"
ENV = {"TZ": "UTC", "LC_ALL": "C.UTF-8", "GIT_AUTHOR_DATE": WHEN, "GIT_COMMITTER_DATE": WHEN}
ENV |= {"GIT_AUTHOR_NAME": "A", "GIT_AUTHOR_EMAIL": "a@example.com"}
ENV |= {"GIT_COMMITTER_NAME": "A", "GIT_COMMITTER_EMAIL": "a@example.com"}
_WHY_NOT = missing("git", r"version 2\.39\.")
needs_git = pytest.mark.skipif(bool(_WHY_NOT), reason=_WHY_NOT or "")


def environment():
    return ENV | {"PATH": os.environ["PATH"], "HOME": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def real(folder, script, check=True):
    """The output of a script that runs in `folder`, which is made if need be."""
    os.makedirs(folder, exist_ok=True)
    argv = ["bash", "-e" if check else "+e", "-c", script]
    done = subprocess.run(argv, cwd=folder, env=environment(), input=b"", capture_output=True, umask=0o022)
    assert not (check and done.returncode), done.stderr
    return done.stdout.decode(errors="surrogateescape")


def mounted(folder, **more):
    return Shell(mounts={"/work": folder}, env=ENV, **more)


def assert_alike(folder, commands):
    """Each command gives real git's output and status. They run there last, so they may write."""
    script = "".join(f"{command}\necho \"[$?]\"; echo '=== done'\n" for command in commands)
    result = mounted(folder).run(script)
    ours = result.stdout_bytes.decode(errors="surrogateescape").split("=== done\n")
    theirs = real(folder, script, check=False).split("=== done\n")
    for number, (mine, true) in enumerate(zip(ours, theirs, strict=False)):
        if mine != true:
            lines = list(difflib.unified_diff(true.split("\n"), mine.split("\n"), "git", "vcli", lineterm=""))
            pytest.fail("\n".join([*commands[max(number - 1, 0) : number + 1], *lines[:24]]), pytrace=False)
    assert len(ours) == len(theirs), result.stderr[-300:]
    assert "Error: " not in result.stderr
