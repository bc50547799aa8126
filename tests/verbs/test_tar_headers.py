"""tar's own packing and unpacking of usual headers, against tarfile's."""

import io
import random
import tarfile

import pytest

from vcli import Shell
from vcli.verbs.archives.tar import headers

KINDS = [tarfile.REGTYPE] * 3 + [tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE]


def random_member(rng):
    def name():
        return "".join(rng.choices(rng.choice(["ab/ .~", "ab/ .~", "aé"]), k=rng.choice([1, 5, 20, 99, 100, 101])))

    member = tarfile.TarInfo("n" + name()[1:])
    member.type, member.mode = rng.choice(KINDS), rng.randrange(0o10000)
    member.uid, member.gid = rng.choices([0, 1000, 1000, 8**7 - 1, 8**7], k=2)
    member.uname, member.gname = rng.choices(["", "user", "u" * 32, "u" * 33], k=2)
    member.mtime = rng.choice([0, 1700000000, 1700000000, -1, 8**11])
    member.size = rng.choice([0, 1, 512, 513, 70_000]) if member.isreg() else 0
    member.linkname = name() if member.issym() or member.islnk() else ""
    return member


def test_usual_headers_are_packed_as_by_tarfile():
    rng = random.Random(0)
    members = [random_member(rng) for _ in range(2000)]
    packed = [(block, member) for member in members if (block := headers.pack(member))]
    assert len(packed) > 200
    for block, member in packed:
        assert block == member.tobuf(tarfile.GNU_FORMAT, "utf-8")
        assert headers.unpack(block).get_info() == tarfile.TarInfo.frombuf(block, "utf-8", "strict").get_info()


@pytest.mark.parametrize("format", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_whole_and_damaged_archives_are_read_as_by_tarfile(format, monkeypatch):
    rng, fast = random.Random(format), headers.unpack
    for _ in range(60):
        with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w", format=format) as archive:
            for member in (random_member(rng) for _ in range(8)):
                archive.addfile(member, io.BytesIO(b"x" * member.size))
        data = bytearray(buffer.getvalue())
        if rng.random() < 0.4:
            data[rng.randrange(3000)] = rng.randrange(256)
        data, answers = bytes(data[: rng.choice([None, None, rng.randrange(len(data))])]), []
        for unpack in (fast, lambda block: None):
            monkeypatch.setattr(headers, "unpack", unpack)
            result = Shell(files={"a": data}).run("tar tvf a; tar xOf a | cksum; tar --delete -f a n; cksum a")
            answers.append((result.stdout, result.stderr))
        assert answers[0] == answers[1]
