"""The examples of the README and the docs run, against a scripted endpoint. One that cannot says why in a comment."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from tests import verbs_page
from tests.agent.fixtures import ROOT, environment, no_real_provider, serve  # noqa: F401
from tests.agent.servers import Say
from vcli.cli import flags

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(<!-- not run: .*\n)?```(python|sh|console)\n((?:.*\n)*?)```", re.MULTILINE)
EXAMPLES = [
    pytest.param(block[2], block[3], id=f"{page.name}:{text.count(chr(10), 0, block.start()) + 1}")
    for page in PAGES
    for text in [page.read_text("utf-8")]
    for block in BLOCK.finditer(text)
    if not block[1]
]


def model(seen):
    """Writes a file, and then answers."""
    if seen.turns[-1]["role"] == "tool" or "Exit status" in str(seen.turns[-1]):
        return "DONE: 42"
    return Say(calls=["echo 42 | tee answer"]) if seen.body.get("tools") else "CMD: echo 42 | tee answer"


@pytest.mark.slow
@pytest.mark.parametrize(("language", "code"), EXAMPLES)
def test_an_example(language, code, serve, tmp_path):  # noqa: F811
    for package in re.findall(r"^(?:from|import) (openai|anthropic|distributed|fsspec)\b", code, re.MULTILINE):
        pytest.importorskip(package, reason=f"{package} is not installed")
    if language != "python" and not (shutil.which("bash") and shutil.which("git")):
        pytest.skip("needs bash and git")
    chat, messages = serve(model), serve(model, wire="messages")
    addresses = {"OPENAI_BASE_URL": f"http://{chat.host}/v1", "ANTHROPIC_BASE_URL": f"http://{messages.host}"}
    env = environment(chat, OPENAI_API_KEY="key", ANTHROPIC_API_KEY="key", **addresses)
    code, expected = code.replace("127.0.0.1:8080", chat.host), None
    if language == "console":
        lines = code.splitlines(keepends=True)
        code = "".join(line[2:] for line in lines if line.startswith("$ "))
        expected = "".join(line for line in lines if not line.startswith("$ "))
    (tmp_path / "example.py").write_text(code, "utf-8")
    python = f'python() {{ {shlex.quote(sys.executable)} "$@"; }}\n'
    argv = [sys.executable, "example.py"] if language == "python" else ["bash", "-ec", python + code]
    done = subprocess.run(argv, cwd=tmp_path, env=env, input="", capture_output=True, encoding="utf-8", timeout=120)
    assert done.returncode == 0, done.stderr
    assert expected is None or done.stdout.replace("> \n", ">\n").rstrip() == expected.rstrip()


def test_the_page_of_verbs_is_current():
    assert verbs_page.PAGE.read_text("utf-8") == verbs_page.page(), "run: python -m tests.verbs_page"


def test_every_flag_is_in_the_docs():
    text = "".join(page.read_text("utf-8") for page in PAGES if page != verbs_page.PAGE)
    declared = [option.flags[-1] for option in (*flags.SHELL, *flags.AGENT, *flags.SHARED)]
    assert [flag for flag in declared if not re.search(rf"{flag}\b", text)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_what_a_page_points_to_exists(page):
    text = page.read_text("utf-8")
    links = [page.parent / link for link in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", text)]
    paths = [ROOT / path for path in re.findall(r"`((?:tests|vcli)/[\w./-]+)", text)]
    assert [os.fspath(path) for path in links + paths if not path.exists()] == []
    tests = "".join(path.read_text("utf-8") for path in (ROOT / "tests").rglob("test_*.py"))
    assert [name for name in re.findall(r"`(test_\w+)`", text) if f"def {name}(" not in tests] == []
