"""Real folders to mount, and what they hold."""

import os
import shutil
import stat
import subprocess

import pytest

from vcli import Shell

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def make(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder


def mounted(folder, script="", **settings):
    shell = Shell(mounts={"/project": folder}, **settings)
    result = shell.run(script)
    assert (result.status, result.stderr) == (0, "")
    return shell


def texts(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def picture(folder):
    """Kinds, modes, contents, and for each file the first of its hard links."""
    found, first_names = {}, {}
    for path in sorted(folder.rglob("*")):
        name, status = path.relative_to(folder).as_posix(), path.lstat()
        if stat.S_ISREG(status.st_mode):
            found[name] = stat.filemode(status.st_mode), path.read_bytes(), first_names.setdefault(status.st_ino, name)
        else:
            found[name] = stat.filemode(status.st_mode), path.is_symlink() and os.readlink(path)
    return found


def git(folder, *args, stdin=None):
    done = subprocess.run(["git", *args], input=stdin, cwd=folder, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout
