"""What comes out of a container is checked. These need no container."""

import io
import tarfile

import pytest

from vcli.fs.filesystem import FileSystem
from vcli.fs.tree import new_tree
from vcli.host.container import ContainerError, copying, open_container
from vcli.limits import Limits

TOP = ("./p", tarfile.DIRTYPE)


def archive(*members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, kind, *content in members:
            member, data = tarfile.TarInfo(name), content[0] if kind == tarfile.REGTYPE else b""
            member.type, member.size, member.mode = kind, len(data), 0o6755
            member.linkname = content[0] if kind in (tarfile.SYMTYPE, tarfile.LNKTYPE) else ""
            tar.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


@pytest.fixture
def fs():
    fs = FileSystem(new_tree(Limits(file_bytes=100_000)))
    fs.makedirs("/p")
    fs.write_text("/p/kept", "kept")
    fs.write_text("/tmp/outside", "outside")
    return fs


def file(name, data=b"x"):
    return name, tarfile.REGTYPE, data


@pytest.mark.parametrize(
    "data",
    [
        archive(TOP, file("./p/../tmp/outside")),
        archive(TOP, file("/tmp/outside")),
        archive(TOP, file("./pp")),
        archive(TOP, ("./p/..", tarfile.DIRTYPE)),
        archive(TOP, ("./p/l", tarfile.SYMTYPE, "/tmp"), file("./p/l/outside")),
        archive(TOP, ("./p/l", tarfile.SYMTYPE, "/tmp/outside"), file("./p/l")),
        archive(("./p", tarfile.SYMTYPE, "/tmp")),
        archive(TOP, file("./p/a", bytes(60_000)), ("./p/b", tarfile.LNKTYPE, "./p/a")),
        archive(TOP, file("./p/a", bytes(9000)))[:5000],
        archive(TOP, file("./p/a"), file("./p/kept"))[:1536],
        b"not an archive" * 99,
    ],
    ids=lambda data: "",
)
def test_a_bad_archive_changes_nothing(fs, data):
    pytest.raises(ContainerError, copying.unpack, data, fs, "/p")
    assert (fs.listdir("/p"), fs.read_text("/tmp/outside")) == (["kept"], "outside")


def test_devices_and_special_modes_are_left_out(fs):
    data = archive(TOP, ("./p/d", tarfile.CHRTYPE), ("./p/h", tarfile.LNKTYPE, "/tmp/outside"), file("./p/f"))
    assert copying.unpack(data, fs, "/p") == ["/p/d", "/p/h"]
    assert (fs.listdir("/p"), fs.stat("/p/f").mode) == (["f"], 0o755)


def test_a_link_that_became_a_file_is_not_written_through(fs):
    fs.symlink("/tmp/outside", "/p/l")
    copying.unpack(archive(TOP, file("./p/l")), fs, "/p")
    assert (fs.read_text("/p/l"), fs.read_text("/tmp/outside")) == ("x", "outside")


def test_what_did_not_change_is_not_written(fs):
    fs.utime("/p/kept", mtime=5)
    copying.unpack(copying.pack(fs, "/p"), fs, "/p")
    assert fs.stat("/p/kept").mtime == 5


@pytest.mark.parametrize("kind", ["docker", "oci"])
def test_a_missing_runtime_says_what_to_install(kind, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ContainerError, match="install (docker or podman|crun or runc)|needs Linux"):
        open_container(kind)
