"""All writing stays in memory, and goes where the files go: through undo, forks and saved state."""

import subprocess
import sys

import pytest

from tests.jails import why_no_bubblewrap
from tests.verbs.git.real import ENV, assert_alike, mounted, needs_git, real
from vcli import Shell
from vcli.sandbox.undo import History

pytestmark = needs_git
START = "git init -qb main; echo one > a; echo two > b; git add .; git commit -qm First"
WRITES = """set -e; git init -q; git config user.name Me; git switch -qc topic; echo more >> a; git add a
git mv b c; git commit -qm Mine; git tag v1; git rm -q c; git stash -q; git stash pop -q; git reset -q --hard
echo x > x; git clean -qf; git show | git apply -R; git restore .; git clean -qf; git checkout -q main
git branch -D topic"""
LOOK = "git log --format=%s; git status -s"


@pytest.fixture
def folder(tmp_path):
    real(tmp_path / "project", START)
    return tmp_path / "project"


def everything_in(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


@pytest.mark.parametrize("include", [[], [".git"]])
def test_the_hosts_git_folder_is_never_written(folder, include):
    before, shell = everything_in(folder / ".git"), mounted(folder, include=include)
    result = shell.run(WRITES + "; echo last >> a; git commit -qam Last")
    assert result.status == 0, result.stderr
    shell.changes().apply()
    assert everything_in(folder / ".git") == before
    assert real(folder, LOOK) == "First\n M a\n"
    assert shell.run(LOOK).stdout == "Last\nFirst\n"


def test_no_hook_filter_or_alias_runs(folder, tmp_path):
    ran = tmp_path / "ran"
    script = f"""echo '* filter=f diff=d' > .git/info/attributes; cp .git/info/attributes .gitattributes
    git add .; git commit -qm Attributes; mkdir -p .git/hooks
    printf '#!/bin/sh\\necho ran >> {ran}\\n' > ../spy; chmod +x ../spy
    for hook in pre-commit commit-msg post-commit post-checkout; do cp ../spy .git/hooks/$hook; done
    for key in filter.f.clean filter.f.smudge diff.d.textconv diff.external core.pager core.fsmonitor; do
        git config $key {tmp_path}/spy
    done
    git config alias.st '!{tmp_path}/spy'"""
    real(folder, script)
    shell = mounted(folder)
    assert shell.run(WRITES).status == 0
    result = shell.run("set +e; git st")
    assert (result.status, "'st' is not supported" in result.stderr, ran.exists()) == (1, True, False)
    real(folder, "git st", check=False)
    assert ran.exists()


def test_the_patch_is_the_working_files_and_the_notes_name_the_commits(folder):
    shell = mounted(folder)
    shell.run("echo more >> a; git commit -qam One; git mv b c; git commit -qm Two; git commit -q --amend -m Again")
    shell.run("echo new > d; git rm -q --cached a")
    changes = shell.changes()
    assert changes.notes == ["/work: 2 commits were made in memory and not carried; only the working files are"]
    (folder.parent / "patch").write_bytes(changes.patch())
    assert real(folder, f"git apply ../patch; {LOOK}") == "First\n M a\n D b\n?? c\n?? d\n"


def test_a_stash_keeps_a_staged_file_that_was_then_deleted(folder):
    assert_alike(folder, ["echo new > c; git add c; rm c; git stash", "git stash pop", "cat c"])


def test_a_stash_that_is_left_is_named(folder):
    shell = mounted(folder)
    shell.run("echo more >> a; git stash")
    assert (shell.changes().patch(), ["git stash" in note for note in shell.changes().notes]) == (b"", [True])
    shell.run("git stash pop")
    assert shell.changes().notes == []


def test_a_new_repository_in_a_mount_is_not_in_the_patch(tmp_path):
    shell = mounted(tmp_path)
    assert shell.run(f"{START}; {LOOK}").stdout == "First\n"
    assert [change.path for change in shell.changes()] == ["/work/a", "/work/b"]
    assert "1 commit was made in memory" in shell.changes().notes[0]


def test_undo_takes_back_a_commit_and_then_the_staging(folder):
    shell = mounted(folder)
    history = History(shell.session)
    for line in ("echo more >> a", "git add a", "git commit -qm Mine", LOOK):
        with history.step(line):
            shell.run(line)
    assert (history.undo(), shell.run(LOOK).stdout) == ("git commit -qm Mine", "First\nM  a\n")
    assert (history.undo(), shell.run(LOOK).stdout) == ("git add a", "First\n M a\n")
    assert shell.changes().notes == []


def test_forks_commit_apart(folder):
    shell = mounted(folder)
    shell.run("echo more >> a; git add a")
    fork = shell.fork()
    assert fork.run(f"git commit -qm Fork; git rev-parse HEAD > /tmp/id; {LOOK}").stdout == "Fork\nFirst\n"
    assert shell.run(LOOK).stdout == "First\nM  a\n"
    assert shell.run("git cat-file -e " + fork.run("cat /tmp/id").stdout).status == 1


def test_a_save_keeps_the_index_commits_and_stashes(folder):
    shell, look = mounted(folder), "git log --all -p; git status; git stash list"
    shell.run("git mv b c; git commit -qm Mine; echo x >> c; git stash; echo more >> a; git add a")
    loaded = Shell.load(shell.save(), mounts={"/work": folder}, env=ENV)
    assert loaded.run(LOOK).stdout == "Mine\nFirst\nM  a\n"
    assert loaded.run(look).stdout == shell.run(look).stdout
    assert loaded.changes().notes == shell.changes().notes


@pytest.mark.slow
def test_the_command_line_keeps_commits_in_its_state_and_says_they_are_not_carried(folder, tmp_path):
    def vcli(script):
        flags = ["--mount", str(folder), "--state", str(tmp_path / "state"), "--patch", str(tmp_path / "patch")]
        argv = [sys.executable, "-m", "vcli", *flags, "-c", script]
        return subprocess.run(argv, capture_output=True, text=True, check=True, stdin=subprocess.DEVNULL)

    assert "1 commit was made in memory and not carried" in vcli("echo x >> a; git commit -qam Mine; git rm b").stderr
    assert vcli(LOOK).stdout == "Mine\nFirst\nD  b\n"


def test_a_read_only_mount_can_be_read_and_its_files_stay(folder):
    real(folder, "echo more >> a")
    shell = Shell(mounts={"/work:ro": folder})
    result = shell.run("git restore a")
    assert (result.status != 0, "Read-only file system" in result.stderr) == (True, True)
    assert shell.run(LOOK).stdout == "First\n M a\n"


@pytest.mark.slow
def test_granting_all_programs_leaves_the_verb_in_place(folder):
    if reason := why_no_bubblewrap():
        pytest.skip(reason)
    with mounted(folder, programs="all") as shell:
        assert shell.run(f"/bin/sh -c 'echo more >> a'; git commit -qam Mine; {LOOK}").stdout == "Mine\nFirst\n"
