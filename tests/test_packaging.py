"""Installed outside the checkout, from a wheel and from a git URL, the agent runs."""

import importlib.util
import os
import shutil
import subprocess
import sys

import pytest

from tests.agent.fixtures import ROOT, environment, no_real_provider, serve  # noqa: F401

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("hatchling"), reason="needs hatchling, to build offline")
OFFLINE = ["--quiet", "--no-build-isolation", "--no-index", "--no-deps"]


def run(*argv, **keywords):
    done = subprocess.run(argv, capture_output=True, text=True, **keywords)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.slow
def test_the_installed_commands(serve, tmp_path, source):  # noqa: F811
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", *OFFLINE, "--wheel-dir", tmp_path, ROOT)
        (origin,) = tmp_path.glob("*.whl")
    elif shutil.which("git") and (ROOT / ".git").exists():
        origin = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("needs git, and a clone")
    site = tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", *OFFLINE, "--target", site, origin)
    server = serve("CMD: seq 3 | wc -l", lambda seen: f"DONE: {seen.last[0]} lines")
    outside = {"cwd": tmp_path, "env": environment(server, PYTHONPATH=str(site)), "input": ""}
    commands = site / ("Scripts" if os.name == "nt" else "bin")
    assert run(commands / "vcli-agent", "--quiet", "count", **outside) == "3 lines\n"
    assert run(commands / "vcli", "-c", "echo hi | upper", **outside) == "HI\n"
    assert (ROOT / "AGENT.md").read_text()[:40] in server.requests[0].text
    assert (site / "vcli/py.typed").exists() and (site / "vcli/host/container/driver.sh").exists()
