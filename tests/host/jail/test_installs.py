"""The ways in which people install programs, each in a home folder of which nothing else may be seen."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.host.jail.test_confinement import KEY
from tests.host.jail.test_verbs import output

slow = pytest.mark.slow


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(folder := tmp_path / "home"))
    write(folder, {"diary": "private", ".local/share/keyring": "private", ".cargo/credentials.toml": "private"})
    return folder


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)


def first_on_path(monkeypatch, folder):
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")


def make_venv(folder, editable, symlinks=True):
    """As after `pip install -e`, with the console script `show`."""
    venv.create(folder, symlinks=symlinks)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    write(packages, {"app.pth": f"{editable}\n", "dependency.py": "NAME = 'found'"})
    write(folder, {"bin/show": f"#!{folder}/bin/python\nimport app, dependency; print(app.VALUE, dependency.NAME)"})
    return packages


@pytest.mark.parametrize("place", ["home/envs/one", "project/.venv", "project/tools/env", "home/copied"])
def test_a_virtualenv_with_an_editable_install(shell_with, home, project, tmp_path, monkeypatch, place):
    make_venv(folder := tmp_path / place, project, symlinks=place != "home/copied")
    first_on_path(monkeypatch, folder / "bin")
    shell = shell_with("show", "python3")
    script = "sed -i s/1/22/ app.py; cd /tmp; show; python -c 'import app, dependency; print(app.VALUE)'"
    assert output(shell, script) == "22 found\n22\n"
    assert "Read-only file system" in shell.run(f'python3 -Sc \'open("{folder}/pyvenv.cfg", "a")\'').stderr
    assert [change.path for change in shell.changes()] == ["/project/app.py"]


@slow
def test_all_grants_the_programs_of_a_virtualenv_that_the_operator_has_not_activated(shell_with, project):
    make_venv(project / ".venv", project)
    assert output(shell_with("all"), "source .venv/bin/activate && show") == "1 found\n"


def test_a_script_whose_first_line_names_a_granted_python(shell_with, project):
    make_venv(project / ".venv", project)
    assert output(shell_with("python3"), ".venv/bin/show") == "1 found\n"


def test_a_virtualenvs_python_runs_under_its_longer_name(shell_with, project):
    make_venv(project / ".venv", project)
    name = "python{}.{}".format(*sys.version_info)
    assert output(shell_with("python3"), f".venv/bin/{name} -c 'import dependency as d; print(d.NAME)'") == "found\n"


def test_a_virtualenv_in_the_mount_that_is_not_on_path_and_what_it_hides(shell_with, project):
    packages = make_venv(project / ".venv", project)
    write(project, {".venv/.env": "private", ".venv/src/.git/config": "private", packages / "k.txt": KEY})
    shell = shell_with("python3", "sh")
    script = ".venv/bin/python .venv/bin/show; source .venv/bin/activate; python -c 'import dependency'"
    assert output(shell, script) == "1 found\n"
    assert shell.run(f"sh -c 'grep -rhi private .venv/ {project}/.venv/'").stdout == ""


def test_a_project_cannot_ask_for_more_of_the_home(shell_with, home, project, monkeypatch):
    write(project, {".venv/pyvenv.cfg": f"home = {home}\n", ".venv/bin/x": "", "bin/y": f"#!{home}/diary"})
    for name in (".venv/bin/python", "bin/z"):
        (project / name).symlink_to(home / "diary")
    first_on_path(monkeypatch, project / "bin")
    assert "private" not in shell_with("all", "sh").run(f"sh -c 'cat {home}/diary bin/z'").stdout


INSTALLS = {
    "pyenv": (
        ".pyenv/shims",
        {
            ".pyenv/shims/tool": "#!/usr/bin/env sh\nexec {home}/.pyenv/versions/$PYENV_VERSION/bin/tool",
            ".pyenv/versions/3/bin/tool": "#!/bin/sh\necho works",
        },
    ),
    "conda": (
        "conda/bin",
        {
            "conda/bin/tool": "#!/bin/sh\ncat {home}/conda/ssl/data",
            "conda/ssl/data": "works\n",
            "conda/conda-meta/history": "",
            "conda/.condarc": "private",
        },
    ),
    "nvm": (
        ".nvm/versions/node/v20/bin",
        {
            ".nvm/versions/node/v20/bin/tool": "#!/usr/bin/env engine",
            ".nvm/versions/node/v20/bin/engine": "#!/bin/sh\ncat {home}/.nvm/versions/node/v20/lib/data",
            ".nvm/versions/node/v20/lib/data": "works\n",
            ".nvm/versions/node/v20/etc/npmrc": "private",
        },
    ),
    "pip --user": (
        ".local/bin",
        {
            ".local/bin/tool": "#!/bin/sh\ncat $PYTHONUSERBASE/lib/python3.11/site-packages/data",
            ".local/lib/python3.11/site-packages/data": "works\n",
        },
    ),
    "a script": ("bin", {"bin/tool": "#!/bin/sh\necho works", "bin/notes": "private"}),
    "cargo": (".cargo/bin", {".cargo/bin/tool": "#!/bin/sh\ncat $RUSTUP_HOME/data", ".rustup/data": "works\n"}),
}


@pytest.mark.parametrize("kind", INSTALLS)
def test_an_install_in_the_home(shell_with, home, monkeypatch, kind):
    folder, files = INSTALLS[kind]
    write(home, {name: text.replace("{home}", str(home)) for name, text in files.items()})
    first_on_path(monkeypatch, home / folder)
    monkeypatch.setenv("PYENV_VERSION", "3")
    monkeypatch.delenv("RUSTUP_HOME", raising=False)
    assert shell_with("tool", "sh").run(f"tool; sh -c 'grep -rh private {home}'").stdout == "works\n"


def test_a_tool_of_uv_or_pipx_in_a_home_that_is_a_link(shell_with, home, project, tmp_path, monkeypatch):
    (alias := tmp_path / "alias").symlink_to(home)
    make_venv(alias / ".local/share/uv/tools/show", project)
    (home / ".local/bin").mkdir()
    (home / ".local/bin/show").symlink_to(alias / ".local/share/uv/tools/show/bin/show")
    first_on_path(monkeypatch, alias / ".local/bin")
    assert shell_with("show", "sh").run(f"show; sh -c 'grep -rh private {home}/.local'").stdout == "1 found\n"


def test_a_mounted_folder_inside_an_install_is_seen_only_as_the_mount(shell_with, home, monkeypatch):
    write(home, {"opt/bin/tool": "#!/bin/sh\ncat $1/*", "opt/lib/app/a": "old", "opt/lib/app/b.key": "private"})
    first_on_path(monkeypatch, home / "opt/bin")
    shell = shell_with("tool", mounts={"/usr/src/app": home / "opt/lib/app"})
    assert output(shell, f"echo new >a; tool {home}/opt/lib/app; tool .") == "new\nnew\n"


@slow
def test_the_python_on_this_machines_path(shell_with, monkeypatch):
    monkeypatch.setenv("PATH", os.environ["PATH"].replace(f"{os.path.dirname(sys.executable)}:", ""))
    code = "import sqlite3, ssl, sys, multiprocessing as m; print(sys.version, m.Pool(2).map(abs, [-1]))"
    bare = subprocess.run(["python3", "-c", code], capture_output=True, text=True)
    assert output(shell_with("python3"), f"python3 -c '{code}'") == bare.stdout


@slow
@pytest.mark.parametrize(
    "needed, script",
    [
        ("cc", "echo '#include <stdio.h>\nint main() { puts(\"42\"); }' >x.c; cc x.c && ./a.out"),
        ("node", "echo 'module.exports = 42' >m.js; node -p 'require(\"./m\")'"),
        ("perl", "printf '#!/usr/bin/env perl\nprint 42, $/' >s; chmod +x s; ./s"),
        ("make", "printf 'a:\n\t@echo 42 >a\n' >Makefile; make; make -q && cat a"),
    ],
)
def test_all_that_is_installed(shell_with, needed, script):
    if not shutil.which(needed):
        pytest.skip(f"needs {needed}")
    assert output(shell_with("all"), script) == "42\n"
