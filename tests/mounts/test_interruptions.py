"""An apply that is cut off, at any point and in any way."""

import errno
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.mounts.folders import make, mounted, picture, texts
from vcli import ApplyError
from vcli.host.apply.plan import apply_changes

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
ROOT = Path(__file__).parents[2]
CALLS = ["rename", "replace", "link", "mkdir", "rmdir", "remove", "chmod", "utime", "fsync", "truncate"]
FILES = {name: f"{name}\n" for name in ["a", "b", "c", "d/x", "d/y", "d/.env", "f/x", "gone/x", "linked", "run"]}
SCRIPT = """mv a t; mv b a; mv t b; echo more >> c; mv d e; sed -i s/x/z/ e/x; mv f t; mv t/x f; rmdir t; rm -r gone
echo more >> linked; chmod 700 run; mkdir -p new/empty; echo new > new/file"""


def at_call(number, action, patch=setattr):
    """Before the `number`th call that changes the disk. Gives the list of the calls."""
    calls = []

    def watched(real):
        def call(*args, **keywords):
            calls.append(real)
            if len(calls) == number:
                action()
            return real(*args, **keywords)

        return call

    for name in CALLS:
        patch(os, name, watched(getattr(os, name)))
    return calls


def in_child(work, number, signal_number):
    """Whether the signal came before the work had ended."""
    if not (child := os.fork()):
        try:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            at_call(number, lambda: os.kill(os.getpid(), signal_number))
            work()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] != 0


def project(folder):
    shutil.rmtree(folder, ignore_errors=True)
    os.link(make(folder, FILES) / "linked", folder / "twin")
    return folder


@pytest.fixture
def old_and_new(tmp_path):
    old = picture(folder := project(tmp_path / "model"))
    mounted(folder, SCRIPT).changes().apply()
    return old, picture(folder)


@pytest.mark.slow
def test_after_a_kill_at_each_point_and_another_in_the_recovery_the_folder_is_whole(tmp_path, old_and_new, caplog):
    rng, number = random.Random(0), 0
    while in_child(mounted(folder := project(tmp_path / "p"), SCRIPT).changes().apply, number := number + 1, 9):
        if number % 2:
            in_child(lambda: mounted(folder), rng.randint(1, 12), signal.SIGKILL)
        mounted(folder)
        assert picture(folder) in old_and_new, number
    assert number > 40 and "has now been finished" in caplog.text and "has now been undone" in caplog.text


@pytest.mark.slow
def test_a_full_disk_at_each_point_leaves_the_folder_whole(tmp_path, old_and_new, monkeypatch):
    def fail():
        raise OSError(errno.ENOSPC, "No space left on device")

    for number in range(1, 1000):
        changes = mounted(folder := project(tmp_path / "p"), SCRIPT).changes()
        with monkeypatch.context() as patch:
            calls, is_applied = at_call(number, fail, patch.setattr), True
            try:
                changes.apply()
            except ApplyError as error:
                is_applied = False
                assert "nothing was written" in str(error) and "No space" in str(error)
        mounted(folder)
        assert picture(folder) == old_and_new[is_applied], number
        if len(calls) < number:
            break


@pytest.mark.slow
def test_recovery_spares_what_the_user_has_edited_since(tmp_path):
    for number in range(1, 1000):
        if not in_child(mounted(folder := project(tmp_path / "p"), SCRIPT).changes().apply, number, signal.SIGKILL):
            break
        make(folder, {"c": "the user's\n"})
        mounted(folder)
        assert texts(folder)["c"] == "the user's\n" and not (folder / ".vcli-apply").exists(), number


def test_the_next_command_finishes_the_apply_and_says_so(tmp_path):
    changes = mounted(make(tmp_path, {f"d/{n}": "" for n in range(30)}), "mkdir e; mv d/* e").changes()
    assert in_child(changes.apply, 20, signal.SIGKILL) and os.listdir(tmp_path / "d")
    argv = [sys.executable, "-m", "vcli", "--mount", str(tmp_path), "-c", "ls -A . d; ls e | wc -l"]
    done = subprocess.run(argv, cwd=ROOT, capture_output=True, text=True, check=True)
    assert done.stdout == ".:\nd\ne\n\nd:\n30\n" and "was cut off, and has now been finished" in done.stderr


@pytest.mark.slow
def test_2000_renames_and_edits_interrupted_at_200_points(monkeypatch):
    def contents(folder):
        found = {}
        for parent, _, names in os.walk(folder):
            for name in names:
                with open(f"{parent}/{name}", "rb", buffering=0) as file:
                    found[f"{parent}/{name}"[len(folder) + 1 :]] = file.read()
        return found

    rng, checked = random.Random(0), []
    names = {f"d/{n}": f"e/{n}" for n in range(1000)} | {f"f/{n}": f"g/{n}.moved" for n in range(900)}
    names |= {f"h/{n}": f"h/{n}" for n in range(100)}
    script = "mv d e; mkdir g; for n in {0..899}; do mv f/$n g/$n.moved; done; rmdir f; sed -i s/$/+/ h/* e/?"
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None) as top:
        folder = os.path.realpath(f"{top}/project")

        def reset():
            shutil.rmtree(folder, ignore_errors=True)
            for name in "dfh":
                os.makedirs(f"{folder}/{name}")
            for name in names:
                with open(f"{folder}/{name}", "wb", buffering=0) as file:
                    file.write(name.encode())
                os.utime(f"{folder}/{name}", (86400, 86400))

        reset()
        old = contents(folder)
        with monkeypatch.context() as patch:  # the checks write nothing, so they are made only once
            patch.setattr("vcli.host.apply.plan.apply_changes", checked.extend)
            mounted(folder, script).changes().apply()
            calls = at_call(0, None, patch.setattr)
            apply_changes(checked)
        new = contents(folder)
        assert sorted(new) == sorted(names.values())
        for point in range(200):
            reset()
            sent = [signal.SIGINT, signal.SIGTERM, signal.SIGKILL][point % 3]
            assert in_child(lambda: apply_changes(checked), rng.randint(1, len(calls)), sent)
            now = contents(folder)
            assert all(now.get(name, now.get(moved)) in (old[name], new[moved]) for name, moved in names.items())
            if sent == signal.SIGKILL:
                mounted(folder)
                now = contents(folder)
            assert now in ((old, new) if sent == signal.SIGKILL else (new,))
            assert sorted(os.listdir(folder)) == list("dfh" if now == old else "egh")
