"""Reading a mount anew, and mounts of other sources."""

import shutil

import pytest

from tests.mounts.folders import make, mounted, texts
from vcli import ApplyError, Shell
from vcli.sandbox.undo import History


def stepping(shell):
    history = History(shell.session)

    def step(script):
        with history.step(script):
            return shell.run(script).stdout

    return history, step


def test_what_the_shell_has_not_changed_is_read_anew(tmp_path):
    shell = mounted(make(tmp_path, {"a": "1", "b": "1", "d/c": "1"}), "cat a d/c; printf ours > b; cd d")
    make(tmp_path, {"a": "2", "d/new": "2"})
    (tmp_path / "d/c").unlink()
    assert shell.run("cat ../a").stdout == "1"
    assert shell.refresh() == []
    assert shell.run("ls; cat ../a ../b").stdout == "new\n2ours"
    assert [change.name for change in shell.changes()] == ["b"]


@pytest.mark.parametrize(
    ("script", "meanwhile"),
    [
        ("echo ours > a", lambda p: (p / "a").write_text("theirs")),
        ("echo ours > a", lambda p: (p / "a").unlink()),
        ("rm a", lambda p: (p / "a").write_text("theirs")),
        ("mv a b; echo ours >> b", lambda p: (p / "a").write_text("theirs")),
    ],
)
def test_a_file_changed_on_both_sides_is_a_named_conflict(tmp_path, script, meanwhile):
    shell = mounted(make(tmp_path, {"a": "old\n"}), f"cat a; {script}")
    ours, patch = shell.run("head *").stdout, shell.changes().patch()
    meanwhile(tmp_path)
    for _ in range(2):
        (conflict,) = shell.refresh()
        assert conflict.startswith("/project/a was changed here, and changed on the host")
    assert (shell.run("head *").stdout, shell.changes().patch()) == (ours, patch)
    with pytest.raises(ApplyError, match="/project/a: changed on the host"):
        shell.changes().apply()


def test_changes_that_do_not_meet_are_merged(tmp_path):
    shell = mounted(make(tmp_path, dict.fromkeys(["a", "b", "c", "d/x"], "old")), "mv a z; chmod +x b; printf = > c")
    shell.run("rm -r d")
    make(tmp_path, {"a": "theirs", "b": "theirs", "c": "=", "d/new": "theirs"})
    assert shell.refresh() == []
    shell.changes().apply()
    assert texts(tmp_path) == {"z": "theirs", "b": "theirs", "c": "=", "d/new": "theirs"}


def test_a_swap_that_the_host_already_has_is_not_made_again(tmp_path):
    shell = mounted(make(tmp_path, {"a": "1", "b": "22"}), "mv a t; mv b a; mv t b")
    fork = shell.fork()
    shell.changes().apply()
    fork.changes().apply()
    assert texts(tmp_path) == {"a": "22", "b": "1"}


def test_work_outlives_the_mounted_folder(tmp_path):
    shell = mounted(make(tmp_path / "p", {"d/a": "a"}), "echo work > d/new")
    shutil.rmtree(tmp_path / "p")
    assert shell.refresh() == []
    assert shell.run("cat d/*").stdout == "work\n"


def test_what_was_done_after_the_list_of_changes_outlives_its_apply(tmp_path):
    shell = mounted(make(tmp_path, {"a": "a", "b": "b"}), "mv a x; printf 1 >> b")
    changes = shell.changes()
    shell.run("mv x y; printf 2 >> b")
    changes.apply()
    assert texts(tmp_path) == {"x": "a", "b": "b1"}
    shell.changes().apply()
    assert texts(tmp_path) == {"y": "a", "b": "b12"}


def test_undo_keeps_what_the_user_saved_meanwhile(tmp_path):
    history, step = stepping(shell := mounted(make(tmp_path, {"a": "old", "b": "old"})))
    step("cat b; printf ours > a")
    make(tmp_path, {"b": "theirs"})
    shell.refresh()
    history.undo()
    assert (step("cat a b"), len(shell.changes())) == ("oldtheirs", 0)


def test_undo_after_an_apply_makes_its_reverse_a_change(tmp_path):
    files = {"a": "old", "d/x": "x", "d/.env": "token", "gone": "gone"}
    history, step = stepping(shell := mounted(make(tmp_path, files)))
    step("printf ours > a; mv d e; rm gone; touch new")
    shell.changes().apply()
    applied = texts(tmp_path)
    history.undo()
    assert (step("cat a d/x gone"), texts(tmp_path)) == ("oldxgone", applied)
    shell.changes().apply()
    assert texts(tmp_path) == files


def test_undo_never_overwrites_an_edit_made_after_the_apply(tmp_path):
    history, step = stepping(shell := mounted(make(tmp_path, {"a": "old"})))
    step("printf ours > a")
    shell.changes().apply()
    make(tmp_path, {"a": "theirs"})
    history.undo()
    with pytest.raises(ApplyError, match="changed on the host"):
        shell.changes().apply()


def test_undo_stops_at_an_apply_that_deleted_more_than_it_can_keep(tmp_path):
    history, step = stepping(shell := mounted(make(tmp_path, {"big": bytes(50_000)})))
    shell.session.limits.file_bytes = 100_000
    step("rm big")
    shell.changes().apply()
    assert history.undo() is None


class InDict:
    def __init__(self, files):
        self.files, self.asked = files, []

    def list(self, folder):
        self.asked.append(f"{folder}/")
        start = folder and folder + "/"
        inside = {name[len(start) :]: data for name, data in self.files.items() if name.startswith(start)}
        return {name.partition("/")[0]: None if "/" in name else len(data) for name, data in inside.items()}

    def read(self, path):
        self.asked.append(path)
        return self.files[path]


def test_a_source_is_read_lazily_hides_secrets_and_is_never_written():
    source = InDict({"a": b"1\n", "d/b": b"2\n", "e/c": b"3\n", ".env": b"token", "../out": b""})
    shell = Shell(mounts={"/data": source})
    assert source.asked == []
    assert shell.run("cat d/b d/b; stat -c %s a; ls -A").stdout == "2\n2\n2\na\nd\ne\n"
    assert source.asked == ["/", "d/", "d/b"]
    shell.run("echo 4 >> a; mv d/b x")
    source.files["e/c"] = b"new\n"
    shell = Shell.load(shell.save(), mounts={"/data": source})
    assert (shell.refresh(), shell.run("cat a x e/c").stdout) == ([], "1\n4\n2\nnew\n")
    assert b"rename from d/b\nrename to x\n" in shell.changes().patch()
    with pytest.raises(ApplyError, match="not a folder of the host"):
        shell.changes().apply()


def test_a_source_that_fails_fails_only_the_command():
    source = InDict({"a": b"1", "b": "text"})
    shell = Shell(mounts={"/data": source})
    shell.run("ls; echo work > made")
    del source.files["a"]
    assert [line.split(": ")[2] for line in shell.run("cat a b").stderr.splitlines()] == [
        "No such file or directory",
        "TypeError",
    ]
    source.files = None
    assert "could not be read anew" in shell.refresh()[0]
    assert shell.run("cat made").stdout == "work\n"
    with pytest.raises(TypeError, match="Source"):
        Shell(mounts={"/data": {}})
