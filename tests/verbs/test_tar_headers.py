"""Headers that tar fills in from an earlier one are those that tarfile would make or read."""

import io
import random
import tarfile

import pytest

from vcli import Shell
from vcli.verbs.archives.tar.templates import Template

KINDS = [tarfile.REGTYPE] * 3 + [tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE]


def random_member(rng):
    def name():
        return "".join(rng.choices(rng.choice(["ab/ .~", "ab/ .~", "aé"]), k=rng.choice([1, 5, 20, 99, 100, 101])))

    member = tarfile.TarInfo("n" + name()[1:])
    member.type, member.mode = rng.choice(KINDS), rng.choice([0o644, 0o644, 0o4644])
    member.uid, member.gid = rng.choice([(1000, 1000)] * 9 + [(0, 8**7)])
    member.uname, member.gname = rng.choice([("user", "user")] * 9 + [("", "u" * 33)])
    member.mtime = rng.choice([0, 1700000000, 1700000000, -1, 8**11])
    member.size = rng.choice([0, 1, 512, 513, 70_000]) if member.isreg() else 0
    member.linkname = name() if member.issym() or member.islnk() else ""
    return member


def test_archives_are_made_as_by_tarfile(monkeypatch):
    rng, shell = random.Random(0), Shell()
    for number in range(150):
        member = random_member(rng)
        path = "d/" + (str(number) + member.name.replace("/", "_"))[: len(member.name) - 2] + "x"
        make = "mkdir -p" if member.isdir() else f"head -c {member.size} /dev/zero >"
        shell.run(
            f"mkdir -p d; {make} '{path}'; chmod {member.mode + 0o111:o} '{path}'; touch -d @{member.mtime} '{path}'"
        )
    script = "for flags in '' --mode=g+w --mtime=@5 '--xform s/a/bb/'; do tar c $flags d | cksum; done"
    script += "; tar c d | tar t | wc -l"
    answer = shell.run(script).stdout
    monkeypatch.setattr(Template, "filled", lambda *_: None)
    assert answer == shell.run(script).stdout
    assert int(answer.split()[-1]) > 100


@pytest.mark.parametrize("format", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_whole_and_damaged_archives_are_read_as_by_tarfile(format, monkeypatch):
    rng, fast = random.Random(format), Template.fields
    for _ in range(30):
        with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w", format=format) as archive:
            for member in (random_member(rng) for _ in range(16)):
                archive.addfile(member, io.BytesIO(b"x" * member.size))
        data = bytearray(buffer.getvalue())
        if rng.random() < 0.4:
            data[rng.randrange(3000)] = rng.randrange(256)
        data, answers = bytes(data[: rng.choice([None, None, rng.randrange(len(data))])]), []
        for unpack in (fast, lambda *_: None):
            monkeypatch.setattr(Template, "fields", unpack)
            result = Shell(files={"a": data}).run("tar tvf a; tar xOf a | cksum; tar --delete -f a n; cksum a")
            answers.append((result.stdout, result.stderr))
        assert answers[0] == answers[1]
