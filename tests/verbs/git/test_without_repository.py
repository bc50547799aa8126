"""In a mount that has no repository, the folder as it was mounted stands in for HEAD."""

import pytest

from vcli import Shell

NOTICE = "git: not a git repository: comparing with /work as it was mounted\n"


@pytest.fixture
def shell(tmp_path):
    for name, text in {"a": "one\n", "b": "two\n", "same": "three\n", ".gitignore": "*.log\n", ".env": "x\n"}.items():
        (tmp_path / name).write_bytes(text.encode())
    return Shell(mounts={"/work": tmp_path})


def test_status(shell):
    assert shell.run("git status").stdout == "nothing to commit, working tree clean\n"
    result = shell.run("echo more >> a; rm b; mkdir d; echo new > d/c; touch same x.log; git status -s")
    assert (result.stdout, result.stderr, result.status) == (" M a\n D b\n?? d/c\n", NOTICE, 0)


def test_diff_shows_new_files_too(shell):
    result = shell.run("echo more >> a; rm b; echo new > c; git diff --name-status; git diff HEAD a")
    patch = "diff --git a/a b/a\nindex 5626abf..9a72323 100644\n--- a/a\n+++ b/a\n@@ -1 +1,2 @@\n one\n+more\n"
    assert (result.stdout, result.stderr) == ("M\ta\nD\tb\nA\tc\n" + patch, NOTICE * 2)


def test_restore_brings_back_what_was_mounted_and_keeps_what_is_new(shell):
    assert shell.run("echo more >> a; rm b; echo new > c; git restore . same; cat a b c").stdout == "one\ntwo\nnew\n"


@pytest.mark.parametrize("script", ["git log", "git add a", "git checkout -b topic", "cd /tmp; git status"])
def test_the_rest_needs_a_repository(shell, script):
    result = shell.run(script)
    assert (result.status, "fatal: not a git repository" in result.stderr) == (128, True)
