"""What an apply carries, and what it leaves alone."""

import json
import os
import shutil
import stat

import pytest

from tests.mounts.folders import git, make, mounted, needs_git, picture, texts
from vcli import ApplyError, Limits, Shell
from vcli.host.folder import Folder

KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\ns3cret\n"


def facts(path):
    status = path.stat()
    return stat.S_IMODE(status.st_mode), status.st_mtime, status.st_ino


@pytest.mark.parametrize("script", ["mv d e", "mkdir e; mv d/* e; rmdir d", "mv d /tmp/x; mv /tmp/x e"])
def test_a_rename_keeps_modes_times_and_the_file_itself(tmp_path, script):
    make(tmp_path, {"d/private": "1", "d/tools/run": "2"})
    (tmp_path / "d/empty").mkdir()
    for name, mode in {"private": 0o600, "tools/run": 0o700, "tools": 0o2750, "empty": 0o700}.items():
        (tmp_path / "d" / name).chmod(mode)
        os.utime(tmp_path / "d" / name, (86400, 86400))
    before = {path.name: facts(path) for path in tmp_path.glob("d/**/*")}
    mounted(tmp_path, script).changes().apply()
    assert os.listdir(tmp_path) == ["e"]
    assert {path.name: facts(path) for path in tmp_path.glob("e/**/*")} == before


@pytest.mark.parametrize("script", ["sed -i s/a/b/ f", "echo b > f", "mv f g; sed -i s/a/b/ g; mv g f"])
def test_an_edit_keeps_setgid(tmp_path, script):
    (make(tmp_path, {"f": "a\n"}) / "f").chmod(0o2750)
    mounted(tmp_path, script).changes().apply()
    assert picture(tmp_path) == {"f": ("-rwxr-s---", b"b\n", "f")}


def test_no_file_gains_the_right_to_run_as_its_owner(tmp_path):
    changes = mounted(make(tmp_path, {"old": ""}), "touch new; chmod 6755 new old").changes()
    assert len(changes.not_carried) == 2
    changes.apply()
    assert {mode for mode, *_ in picture(tmp_path).values()} == {"-rwxr-xr-x"}


def test_a_write_reaches_every_hard_link_and_sed_splits_them(tmp_path):
    project = make(tmp_path / "project", {"a": "1\n"})
    for name in ["project/b", "project/c", "outside"]:
        os.link(project / "a", tmp_path / name)
    shell = mounted(project, "sed -i s/1/0/ c; echo 2 >> a")
    assert shell.run("cat b").stdout == "1\n2\n"
    shell.changes().apply()
    assert texts(tmp_path) == {"project/a": "1\n2\n", "project/b": "1\n2\n", "outside": "1\n2\n", "project/c": "0\n"}
    assert (project / "a").stat().st_nlink == 3


def test_a_time_that_was_set_is_carried_and_that_of_a_write_is_the_applys(tmp_path):
    shell = mounted(tmp_path, "echo > dated; touch -d @86400 dated; touch -d @86400 written; echo > written")
    Shell.load(shell.save(), mounts={"/project": tmp_path}).changes().apply()
    assert facts(tmp_path / "dated")[1] == 86400 < facts(tmp_path / "written")[1]


def test_a_folder_that_may_not_be_written_is_opened_and_closed_again(tmp_path, monkeypatch):
    make(tmp_path, {"d/a": "a", "e/b": "b"})
    for name in "de":
        (tmp_path / name).chmod(0o555)
    monkeypatch.setattr(os, "access", lambda path, mode: bool(os.stat(path).st_mode & 0o200))  # also for root
    mounted(tmp_path, "chmod u+w d e; mv e/b d; chmod u-w d; rmdir e").changes().apply()
    assert (texts(tmp_path), facts(tmp_path / "d")[0]) == ({"d/a": "a", "d/b": "b"}, 0o555)
    (tmp_path / "d").chmod(0o755)


@pytest.fixture
def ignoring_case(monkeypatch):
    """Makes the disk find a name in any letter case, and keep the case that it was given."""
    listdir, rename = os.listdir, os.rename

    def found(path):
        if not isinstance(path, str) or path == os.path.dirname(path):
            return path
        folder, name = found(os.path.dirname(path)), os.path.basename(path)
        try:
            name = next((each for each in listdir(folder) if each.lower() == name.lower()), name)
        except OSError:
            pass
        return os.path.join(folder, name)

    def respelling(source, target):
        source, taken = found(source), found(target)
        rename(source, os.path.join(os.path.dirname(taken), os.path.basename(target)) if taken == source else taken)

    for name in ["lstat", "stat", "remove", "mkdir", "rmdir", "listdir", "chmod", "utime"]:
        real = getattr(os, name)
        monkeypatch.setattr(os, name, lambda path, *more, real=real, **kw: real(found(path), *more, **kw))
    monkeypatch.setattr(os, "rename", respelling)
    monkeypatch.setattr(os, "replace", respelling)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("mv readme README", {"README": "r", "src/a": "a"}),
        ("mv readme README; printf x >> README", {"README": "rx", "src/a": "a"}),
        ("cp readme README; rm readme", {"README": "r", "src/a": "a"}),
        ("mv src Src", {"readme": "r", "Src/a": "a"}),
        ("mv src Src; mv Src/a Src/b", {"readme": "r", "Src/b": "a"}),
    ],
)
def test_a_rename_of_case_alone(tmp_path, ignoring_case, script, expected):
    mounted(make(tmp_path, {"readme": "r", "src/a": "a"}), script).changes().apply()
    assert texts(tmp_path) == expected


@pytest.mark.parametrize("script", ["echo 1 > README", "echo 1 > x; echo 2 > X"])
def test_two_names_that_the_disk_takes_for_one_are_refused(tmp_path, ignoring_case, script):
    with pytest.raises(ApplyError, match="nothing was written"):
        mounted(make(tmp_path, {"readme": "r"}), f"echo > a; {script}").changes().apply()
    assert texts(tmp_path) == {"readme": "r"}


@pytest.mark.parametrize("script", ["mv app web", "mv app web; mv web/main.py web/new.py", "mkdir x; mv app x/web"])
def test_a_moved_folder_takes_its_hidden_files_along_unread(tmp_path, monkeypatch, script):
    make(tmp_path, {"app/main.py": "", "app/.env": "s3cret", "app/sub/.git/config": "s3cret", "app/deploy": KEY})
    monkeypatch.setattr(Folder, "_open", lambda self, name: pytest.fail(f"{name} was read"))
    shell = mounted(tmp_path, script).fork()
    assert shell.changes().not_carried == []
    shell.changes().apply()
    monkeypatch.undo()
    names = {name.rpartition("web/")[2] for name in texts(tmp_path)}
    assert names >= {".env", "sub/.git/config", "deploy"} and not (tmp_path / "app").exists()
    assert shell.run("grep -rs s3cret .").stdout == ""


def test_hidden_files_follow_through_a_saved_state(tmp_path):
    saved = mounted(make(tmp_path, {"app/a": "a", "app/.env": "s3cret"}), "mv app web").save()
    assert b"s3cret" not in saved
    shell = Shell.load(Shell.load(saved).save(), mounts={"/project": tmp_path})
    shell.run("mv web www")
    shell.changes().apply()
    assert texts(tmp_path) == {"www/a": "a", "www/.env": "s3cret"}


@pytest.mark.parametrize(
    ("script", "stayed"),
    [
        ("rm -rf app", ["app/.docker/config.json", "app/.env", "app/deploy"]),
        ("mv app/.docker app/shown", ["app/.docker/config.json"]),
        ("cp -r app/.docker copy", ["app/.docker/config.json"]),
    ],
)
def test_hidden_files_that_stay_behind_are_named(tmp_path, script, stayed):
    secrets = {"app/.env": "s3cret", "app/deploy": KEY, "app/.docker/config.json": "s3cret"}
    shell = mounted(make(tmp_path, {"app/a": "a", **secrets}), script)
    changes = shell.changes()
    assert [note.partition(":")[0] for note in changes.not_carried] == [f"/project/{name}" for name in stayed]
    assert b"s3cret" not in changes.patch()
    changes.apply()
    assert texts(tmp_path).items() >= secrets.items() and list(shell.changes()) == []


@pytest.mark.parametrize("script", ["rm deploy; echo x > deploy", "rm -r app; echo x > app", "mv a .env"])
def test_a_hidden_file_is_never_replaced(tmp_path, script):
    files = {"a": "a", "deploy": KEY, ".env": "s3cret", "app/.env": "s3cret"}
    with pytest.raises(ApplyError, match="nothing was written"):
        mounted(make(tmp_path, files), script).changes().apply()
    assert texts(tmp_path) == files


@pytest.mark.parametrize("script", ["chmod -R u+w .", "rm -rf *", "touch deploy", "mv deploy x", "ln deploy x"])
def test_a_file_hidden_for_its_contents_ends_no_run(tmp_path, script):
    shell = mounted(make(tmp_path, {"deploy": KEY, "a": "a"}), script)
    assert "s3cret" not in shell.run("cat *").stdout and b"s3cret" not in shell.changes().patch() + shell.save()
    shell.changes().apply()
    assert KEY in texts(tmp_path).values()


@needs_git
def test_a_large_file_is_renamed_and_removed_unread(tmp_path, monkeypatch):
    for copy in "ours", "gits":
        for name in "moved", "removed":
            os.truncate(make(tmp_path / copy, {name: name}) / name, 17 << 20)
    monkeypatch.setattr(Folder, "read", lambda *_: pytest.fail("it was read whole"))
    shell = mounted(tmp_path / "ours", "mv moved there; rm removed", limits=Limits(file_bytes=100_000))
    shell = Shell.load(shell.save(), mounts={"/project": tmp_path / "ours"})
    patch = shell.changes().patch()
    assert b"rename from moved\nrename to there\n" in patch and len(patch) < 500
    git(tmp_path / "gits", "apply", stdin=patch)
    shell.changes().apply()
    assert os.listdir(tmp_path / "ours") == os.listdir(tmp_path / "gits") == ["there"]


@needs_git
@pytest.mark.parametrize("script", ["echo more >> f", "sed -i 1d f", "echo small > f", "mv f g; echo more >> g"])
def test_an_edit_of_a_large_file_makes_a_small_patch(tmp_path, monkeypatch, script):
    monkeypatch.setattr("vcli.sandbox.patch.LARGE", 1000)
    monkeypatch.setattr("vcli.fs.tree.MOST_PINNED", 1000)
    for copy in "ours", "gits":
        make(tmp_path / copy, {"f": b"first\n" + b"".join(b"%d\n" % n**3 for n in range(60_000))})
    changes = mounted(tmp_path / "ours", script).changes()
    assert len(changes.patch()) < 60_000
    git(tmp_path / "gits", "apply", stdin=changes.patch())
    changes.apply()
    assert picture(tmp_path / "ours") == picture(tmp_path / "gits")


@needs_git
@pytest.mark.parametrize("where", [".", "sub"])
def test_a_patch_of_a_subfolder_applies_there_and_at_the_top(tmp_path, where):
    git(make(tmp_path, {"sub/a": "old\n", "sub/d/b": "b\n", "sub/d/.env": "s3cret"}), "init", "-q")
    patch = mounted(tmp_path / "sub", "echo new > a; mv d e").changes().patch()
    assert b"s3cret" not in patch
    git(tmp_path / where, "apply", stdin=patch)
    assert texts(tmp_path / "sub") == {"a": "new\n", "e/b": "b\n", "e/.env": "s3cret"}


def test_a_host_file_that_is_deleted_meanwhile_takes_no_work_with_it(tmp_path):
    shell = mounted(make(tmp_path, dict.fromkeys(["a", "b", "c", "d/e"], "old\n")), "ls -l > list; rm a; chmod +x b")
    for name in "abc":
        (tmp_path / name).unlink()
    shutil.rmtree(tmp_path / "d")
    assert shell.run("cat c; mv d x; rm c; echo work > made").stderr == "cat: c: No such file or directory\n"
    assert b"+work\n" in shell.changes().patch() and b"work\n" in shell.save()


def test_a_read_only_mount_refuses_every_write(tmp_path):
    shell = Shell(mounts={"/p:ro": make(tmp_path, {"a": "a\n", "d/b": "b"})})
    scripts = ["echo > a", "echo >> a", "echo > new", "touch a", "mkdir x", "rm a", "mv a b", "mv d /tmp", "chmod +x a"]
    for script in [*scripts, "sed -i d a", "ln a /tmp/x", "ln -s a l", "cp /dev/null a", "mkfifo f", "truncate -s0 a"]:
        assert "Read-only file system" in shell.run(script).stderr, script
    assert shell.run("pwd; cp a /tmp; cat /tmp/a").stdout == "/p\na\n" and not shell.changes()


def test_the_mounted_folder_itself_stays(tmp_path):
    shell = mounted(make(tmp_path, {"a": ""}))
    assert "busy" in shell.run("mv /project /tmp/x").stderr and not shell.changes()


def test_a_file_that_cannot_be_put_in_place_is_named(tmp_path, monkeypatch):
    def rename(source, target, real=os.rename):
        if target.endswith("new.txt"):
            raise PermissionError(13, "Permission denied", source, None, target)
        real(source, target)

    shell = mounted(make(tmp_path, {"a": "old"}))
    shell.run("echo 1 > a; echo 2 > new.txt")
    monkeypatch.setattr(os, "rename", rename)
    with pytest.raises(ApplyError) as refusal:
        shell.changes().apply()
    assert str(refusal.value) == f"nothing was written: {tmp_path / 'new.txt'}: Permission denied"
    assert texts(tmp_path) == {"a": "old"}


def test_a_forged_journal_is_not_obeyed(tmp_path, caplog):
    plan = [["move", [".env", "shown"], None]]
    files = {".env": "s3cret", ".vcli-apply/plan": json.dumps(plan), ".vcli-apply/done": "", ".vcli-apply/lock": ""}
    lock = (make(tmp_path, files) / ".vcli-apply/lock").stat()
    make(tmp_path, {".vcli-apply/seal": json.dumps({"seal": [lock.st_ino, lock.st_ctime_ns - 1], "places": ["."]})})
    before = picture(tmp_path)
    assert mounted(tmp_path, include=["*"]).run("ls -A").stdout == ".env\n"
    assert picture(tmp_path) == before and "is ignored" in caplog.text


def test_a_script_cannot_write_a_journal(tmp_path):
    changes = mounted(tmp_path, "mkdir .VCLI-apply; echo [] > .VCLI-apply/plan", include=["*"]).changes()
    assert changes.patch() == b""
    with pytest.raises(ApplyError, match="hidden"):
        changes.apply()


def test_what_programs_leave_is_no_change(tmp_path):
    shell = mounted(make(tmp_path, {".gitignore": "out\n"}), "mkdir -p d/__pycache__; touch d/__pycache__/a d/work out")
    shell.fs.tree.by_programs |= set(shell.fs.tree.touched)
    shell = Shell.load(shell.save(), mounts={"/project": tmp_path})
    assert [change.name for change in shell.changes()] == ["d/work"]
    shell.changes().apply()
    assert (set(picture(tmp_path)), shell.changes().aside) == ({".gitignore", "d", "d/work"}, ["/project/out"])
