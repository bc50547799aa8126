import shutil
import subprocess

import pytest

from vcli import Shell

FILES = {".gitignore": "\ufeffbuild/\r\n*.log\r\n", "build/a": "x", "src/a.log": "x", "src/a.py": "x"}


def test_a_gitignore_counts_under_a_mount_though_git_is_hidden(tmp_path):
    for name, text in {**FILES, ".git/HEAD": "x"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
    shell = Shell(mounts={"/project": tmp_path}, cwd="/project")
    assert shell.run("rg -l x; rg -l x src; cd /; rg -l x project").stdout == "src/a.py\nsrc/a.py\nproject/src/a.py\n"
    assert shell.run("rg -l --no-ignore x /project | wc -l").stdout == "3\n"


def test_so_do_the_ignore_files_above_a_mounted_subfolder(tmp_path):
    if not shutil.which("git"):
        pytest.skip("needs git")
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    rules = {".gitignore": "*.log\n/a/b/out\n", "a/.gitignore": "!keep.log\n", ".git/info/exclude": "mine\n"}
    for name, text in (rules | {f"a/b/{name}": "x" for name in ["1.log", "keep.log", "out", "c/out", "mine"]}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    subprocess.run(["git", "-C", tmp_path, "add", "."], check=True)
    assert Shell(mounts={"/project": tmp_path / "a/b"}).run("rg --files").stdout == "c/out\nkeep.log\n"
