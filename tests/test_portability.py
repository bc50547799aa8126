"""The virtual back end needs no Unix-only module. CI runs the other tests without those modules too."""

import os
import subprocess
import sys

import pytest

from tests.agent.fixtures import ROOT, command, no_real_provider, serve  # noqa: F401

NO_UNIX = {"PYTHONPATH": os.pathsep.join([str(ROOT / "tests/no_unix"), str(ROOT)])}
IMPORT_ALL = """
import importlib, pkgutil, sys, vcli
assert sys.modules["termios"] is None
for module in pkgutil.walk_packages(vcli.__path__, "vcli."):
    importlib.import_module(module.name)
"""


@pytest.mark.slow
def test_every_module_can_be_imported():
    done = subprocess.run([sys.executable, "-c", IMPORT_ALL], env=os.environ | NO_UNIX, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_task_with_a_mount_and_a_state(serve, tmp_path):  # noqa: F811
    (tmp_path / "project").mkdir()
    server = serve("CMD: printf 'é\\r\\n' > a; ls -l; tar cf /tmp/a.tar a; id; date; ask_human why", "DONE: ok")
    flags = ["--mount", "project", "--apply", "--state", "state", "-q"]
    done = command("vcli.llm_agent", *flags, stdin="ask_agent go\nbecause\n", server=server, cwd=tmp_path, **NO_UNIX)
    assert done.stdout == "ok\n" and server.requests[1].last.endswith("because\nExit status: 0")
    assert (tmp_path / "project/a").read_bytes() == "é\r\n".encode()
