import errno
import os
import random

import pytest

from vcli.fs.filesystem import FileSystem
from vcli.fs.tree import new_tree
from vcli.limits import Limits


@pytest.fixture
def fs():
    fs = FileSystem()
    fs.makedirs("dir/sub")
    fs.write_text("dir/file", "text\n")
    return fs


@pytest.mark.parametrize(
    ("error", "action"),
    [
        (FileNotFoundError, lambda fs: fs.read_bytes("absent")),
        (FileNotFoundError, lambda fs: fs.write_bytes("absent/file", b"")),
        (FileNotFoundError, lambda fs: fs.read_bytes("")),
        (IsADirectoryError, lambda fs: fs.read_bytes("dir")),
        (IsADirectoryError, lambda fs: fs.write_bytes("dir", b"")),
        (IsADirectoryError, lambda fs: fs.remove("dir")),
        (NotADirectoryError, lambda fs: fs.listdir("dir/file")),
        (NotADirectoryError, lambda fs: fs.stat("dir/file/")),
        (FileExistsError, lambda fs: fs.mkdir("dir")),
        (FileExistsError, lambda fs: fs.makedirs("dir/file")),
        (PermissionError, lambda fs: fs.remove("/dev/null")),
        (PermissionError, lambda fs: (fs.chmod("dir/file", 0o444), fs.write_bytes("dir/file", b""))),
        (PermissionError, lambda fs: (fs.chmod("dir", 0o600), fs.read_bytes("dir/file"))),
        (PermissionError, lambda fs: (fs.chmod("dir", 0o500), fs.write_bytes("dir/new", b""))),
    ],
)
def test_failures_raise_the_usual_subclasses(fs, error, action):
    with pytest.raises(error):
        action(fs)


def test_a_loop_of_links_is_an_error(fs):
    fs.symlink("loop", "loop")
    with pytest.raises(OSError, match="Too many levels"):
        fs.read_bytes("loop")


def test_forks_share_contents_and_nothing_else(fs):
    fs.link("dir/file", "twin")
    handle = fs.open("dir/file", "a")
    fork = FileSystem(fs.tree.fork())
    assert fork.read_bytes("dir/file") is fs.read_bytes("dir/file")
    fs.rename("dir", "moved")
    handle.write(None, b"more\n")
    fork.write_text("dir/other", "")
    assert fs.read_text("moved/file") == fs.read_text("twin") == "text\nmore\n"
    assert fork.read_text("dir/file") == fork.read_text("twin") == "text\n"
    assert (fs.listdir("moved"), fork.listdir("dir")) == (["file", "sub"], ["file", "other", "sub"])


def test_a_write_past_the_limit_changes_nothing():
    fs = FileSystem(new_tree(Limits(file_bytes=1000)))
    fs.write_bytes("file", b"x" * 500)
    with pytest.raises(OSError, match="file_bytes") as caught:
        fs.append_bytes("file", b"y" * 500)
    assert caught.value.errno == errno.ENOSPC
    assert fs.read_bytes("file") == b"x" * 500
    fs.remove("file")
    assert fs.tree.used == 0


def test_a_removed_file_that_is_still_open_takes_room():
    fs = FileSystem(new_tree(Limits(file_bytes=3 << 20)))
    handle = fs.open("file", "w")
    handle.write(None, bytes(2 << 20))
    fs.remove("file")
    with pytest.raises(OSError, match="file_bytes"):
        fs.write_bytes("other", bytes(2 << 20))
    del handle
    fs.write_bytes("other", bytes(2 << 20))


@pytest.mark.skipif(os.name != "posix" or os.uname().sysname != "Linux", reason="compares with Linux")
@pytest.mark.parametrize("seed", range(20))
def test_random_operations_end_as_on_linux(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, fs = random.Random(seed), FileSystem()

    def append(path, data):
        with open(path, "ab") as file:
            file.write(data)

    def read(path):
        with open(path, "rb") as file:
            return file.read()

    def outcome(action, *arguments):
        try:
            return action(*arguments)
        except OSError:
            return "failed"

    def path():
        return "/".join(rng.choices("abc", k=rng.choice([1, 1, 2, 2, 3])))

    for step in range(400):
        real, virtual, *arguments = rng.choice(
            [
                (os.mkdir, fs.mkdir, path()),
                (os.rmdir, fs.rmdir, path()),
                (os.remove, fs.remove, path()),
                (os.rename, fs.rename, path(), path()),
                (os.symlink, fs.symlink, path(), path()),
                (lambda old, new: os.link(old, new, follow_symlinks=False), fs.link, path(), path()),
                (append, fs.append_bytes, path(), b"%d" % step),
                (read, fs.read_bytes, path()),
                (lambda folder: sorted(os.listdir(folder)), fs.listdir, path()),
            ]
        )
        if step % 7 == 0:
            fs.tree.fork()
        assert outcome(virtual, *arguments) == outcome(real, *arguments), (step, virtual, arguments)


def test_hard_links_stay_together_in_a_fork_through_renames():
    fs = FileSystem()
    for name in "ab":
        fs.write_text(name, "old")
        fs.link(name, name + "2")
    fork = FileSystem(fs.tree.fork())
    fork.write_text("a", "new")
    fork.rename("b2", "b3")
    fork.write_text("b", "new")
    assert [fork.read_text(name) for name in ("a2", "b3")] == ["new", "new"]
    assert [fs.read_text(name) for name in ("a2", "b2")] == ["old", "old"]


def test_a_change_of_mode_or_times_moves_only_the_time_of_change():
    fs = FileSystem()
    fs.write_text("f", "")
    fs.utime("f", 1, 2)
    fs.stat("f").ctime = 3
    fs.chmod("f", 0o600)
    node = fs.stat("f")
    assert (node.atime, node.mtime) == (1, 2)
    assert node.ctime > 3
