"""The limits hold inside the file, archive and compare verbs, and hostile archives stay in their folder."""

import bz2
import gzip
import io
import lzma
import tarfile
import tracemalloc
import zipfile

import pytest

from vcli import Limits, Shell

MIB = 1 << 20
ZEROS = bytes(24 * MIB)
SMALL = Limits(file_bytes=2 * MIB, value_bytes=2 * MIB, output_bytes=2 * MIB, seconds=30)


def tar_of(*members):
    """Each member is a name, and bytes or the text of a link."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for name, content in members:
            info = tarfile.TarInfo(name)
            if isinstance(content, str):
                info.type, info.linkname, content = tarfile.SYMTYPE, content, b""
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def zip_of(*members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture(scope="module")
def bombs():
    return {
        "z.gz": gzip.compress(ZEROS),
        "z.bz2": bz2.compress(ZEROS, 1),
        "z.xz": lzma.compress(ZEROS, preset=0),
        "z.tgz": gzip.compress(tar_of(("z", ZEROS))),
        "z.zip": zip_of(("z", ZEROS)),
        "many.tgz": gzip.compress(tar_of(*((f"d/{n:0200}/{n:0200}", b"") for n in range(2500)))),
    }


@pytest.mark.parametrize(
    ("script", "limit"),
    [
        ("gunzip z.gz", "file_bytes"),
        ("bunzip2 z.bz2", "file_bytes"),
        ("unxz z.xz", "file_bytes"),
        ("zcat z.gz > z", "file_bytes"),
        ("zcat z.gz", "output_bytes"),
        ("tar xf z.tgz", "file_bytes"),
        ("tar xOf z.tgz", "output_bytes"),
        ("tar xf many.tgz", "file_bytes"),
        ("unzip z.zip", "file_bytes"),
        ("truncate -s 1T z", "file_bytes"),
        ("truncate -s 7E z", "file_bytes"),
        ("dd if=/dev/zero of=z bs=1T count=1", "file_bytes"),
        ("dd if=/dev/zero of=z bs=1 count=1 seek=1T", "file_bytes"),
        ("echo x | dd of=z bs=1 seek=1T conv=notrunc", "file_bytes"),
        ("echo x | dd of=z bs=1T conv=sync", "value_bytes"),
        ("cp /dev/zero z", "file_bytes"),
        ("split -b 1 -a 9 /dev/zero", "file_bytes"),
        ("base64 /dev/zero > z", "file_bytes"),
        ("diff /dev/zero z.gz", "value_bytes"),
        ("patch < /dev/zero", "value_bytes"),
        ("xargs < /dev/zero", "value_bytes"),
        ("diff -y -W 99999999999 <(echo a) <(echo b)", "value_bytes"),
        ("diff -t --tabsize=9999999999 <(printf '\\t') -", "value_bytes"),
        ("find . -printf %9999999999p", "value_bytes"),
        ("stat -c %9999999999n .", "value_bytes"),
    ],
)
@pytest.mark.slow
def test_what_is_too_big_stops_the_script_before_memory_is_taken(bombs, script, limit):
    shell = Shell(files=bombs, limits=SMALL)
    tracemalloc.start()
    try:
        result = shell.run(f"{script}; echo went on")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (result.limit, result.status) == (limit, 124)
    assert "went on" not in result.stdout
    assert peak < len(ZEROS) / 2
    assert shell.run("rm -rf z d x*; echo usable > f; cat f").stdout == "usable\n"


@pytest.mark.slow
def test_a_file_that_cannot_be_unpacked_is_kept(bombs):
    shell = Shell(files={"z.gz": bombs["z.gz"]}, limits=SMALL)
    assert shell.run("gunzip z.gz").limit == "file_bytes"
    assert shell.fs.listdir() == ["z.gz"]


def test_a_patch_past_the_limit_leaves_its_file():
    shell = Shell(files={"f": "a\n"}, limits=Limits(file_bytes=50_000))
    assert shell.run("diff f <(seq 20000) | patch f").limit == "file_bytes"
    assert shell.fs.read_text("f") == "a\n"


@pytest.mark.parametrize(
    "script",
    [
        "cmp /dev/zero <(cat /dev/zero)",
        "md5sum /dev/zero",
        "gzip < /dev/zero > /dev/null",
        "dd if=/dev/zero of=/dev/null",
        "yes | xargs -n1 true",
        "diff -d <(seq 30000 | cut -c3-) <(seq 30000 | tac | cut -c3-)",
        # Each folder links twice to the next, so there are 2**30 paths and no loop.
        "mkdir {0..30}; for n in {0..29}; do ln -s ../$((n+1)) $n/a; ln -s ../$((n+1)) $n/b; done; find -L 0 -false",
    ],
)
@pytest.mark.slow
def test_endless_work_meets_the_deadline(script):
    assert Shell(limits=Limits(seconds=0.2)).run(script).limit == "seconds"


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        ("find -L d", "File system loop detected"),
        ("ls -RL d", "not listing already-listed directory"),
        ("cp -rL d copy", "cannot copy cyclic symbolic link"),
        ("mkdir -p f/e; ln -s .. f/e/up; diff -r d f", "recursive directory loop"),
        ("tar chf a.tar d", "Too many levels of symbolic links"),
        ("cp a b", "Too many levels of symbolic links"),
        ("stat -L a", "Too many levels of symbolic links"),
        ("realpath a", "Too many levels of symbolic links"),
        ("touch a", "Too many levels of symbolic links"),
    ],
)
def test_a_loop_of_links_is_reported(script, complaint):
    shell = Shell(limits=SMALL)
    shell.run("mkdir -p d/e; ln -s .. d/e/up; ln -s a b; ln -s b a")
    result = shell.run(script)
    assert (result.limit, bool(result.status)) == (None, True)
    assert complaint in result.stderr


@pytest.mark.parametrize(
    "script",
    ["find d", "du -s d", "cp -r d c", "rm -r d", "tar c d | tar t", "chmod -R 700 d", "tree d", "diff -rN d no | wc"],
)
def test_a_deep_tree_needs_no_recursion(script):
    result = Shell(files={"d/" * 1100 + "f": ""}).run(script)
    assert (result.status, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("archive", "command"),
    [
        (tar_of(("../out", b"x")), "tar xf ../a"),
        (tar_of(("/home/user/out", b"x")), "tar xf ../a"),
        (tar_of(("link", ".."), ("link/out", b"x")), "tar xf ../a"),
        (tar_of(("link", "/home/user"), ("link/out", b"x")), "tar xf ../a"),
        (zip_of(("../out", b"x")), "unzip ../a"),
        (zip_of(("/home/user/out", b"x")), "unzip ../a"),
    ],
    ids=range(6),
)
def test_members_stay_inside_the_folder(archive, command):
    shell = Shell(files={"a": archive})
    assert shell.run(f"mkdir in; cd in; {command}").stderr
    assert shell.fs.listdir("/home/user") == ["a", "in"]
