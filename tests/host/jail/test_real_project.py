"""A scripted model mends a project from PyPI, from the command line."""

import shutil

import pytest

from tests.agent.fixtures import command, no_real_provider, serve  # noqa: F401
from tests.backends import Unavailable
from tests.host.jail.test_verbs import files_in
from tests.jails import path_with_this_python, real_project

pytestmark = pytest.mark.slow


def test_a_model_mends_a_real_project(any_jail, serve, tmp_path):  # noqa: F811
    try:
        project = shutil.copytree(real_project(), tmp_path / "toolz")
    except Unavailable as reason:
        pytest.skip(str(reason))
    source = project / "toolz/itertoolz.py"
    source.write_text(source.read_text().replace("d[item] += 1", "d[item] += 2"))
    before = files_in(project)
    server = serve(
        "CMD: PYTHONPATH=. pytest -q 2>&1 | tail -5",
        "CMD: grep -n 'd.item. +=' -r toolz --include='*.py'",
        "CMD: sed -i 's/d.item. += 2/d[item] += 1/' toolz/itertoolz.py",
        "CMD: python -m pytest -q 2>&1 | tail -5",
        "DONE: mended",
    )
    flags = [f"--{name}={value}" for name, value in any_jail.items()]
    flags += ["--mount", ".", "--program", "python3,pytest", "--patch", "../fix.patch"]
    done = command("vcli.llm_agent", *flags, "mend it", server=server, cwd=project, PATH=path_with_this_python())
    assert done.returncode == 0, done.stderr
    told = [request.last for request in server.requests]
    assert " failed, " in told[1] and "toolz/itertoolz.py:" in told[2]
    assert " passed" in told[4] and "failed" not in told[4]
    assert files_in(project) == before
    patch = (tmp_path / "fix.patch").read_text().splitlines()
    assert [line for line in patch if line.startswith("diff")] == [
        "diff --git a/toolz/itertoolz.py b/toolz/itertoolz.py"
    ]
    assert [line for line in patch if line[:2] in ("- ", "+ ")] == ["-        d[item] += 2", "+        d[item] += 1"]


def test_the_summary_names_the_flag_for_a_program_that_was_missed(serve):  # noqa: F811
    done = command("vcli.llm_agent", "run it", server=serve("CMD: python3 -V", "DONE: cannot"))
    assert "--program python3" in done.stderr
