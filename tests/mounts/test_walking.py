"""A walk that only looks at a mount gives what one over the tree's own nodes gives."""

import os
import random
import sys

import pytest

from tests.mounts.folders import make
from vcli import Limits, Shell

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs links, modes and /proc")
WALKS = [
    "find . -printf '%p %y %m %s %n\\n'",
    "find -L . -type f -size -2",
    "find . -empty -o -samefile a",
    "find . -name b -type f -exec cat {} +",
    "find . -name c -delete; ls -R",
    "grep -rn 1 .",
    "grep -Rc 2 --include=a .",
]


def random_folder(folder, rng):
    names = {"/".join([*rng.choices("def", k=rng.randrange(4)), rng.choice([*"abc", ".env"])]) for _ in range(15)}
    make(folder, {name: f"{rng.randrange(30)}\n" for name in sorted({"a", *names})})
    inner = rng.choice([path for path in sorted(folder.rglob("*")) if path.is_dir()])
    (inner / "link").symlink_to(rng.choice(["a", "..", "nowhere"]))
    os.link(folder / "a", inner / "twin")
    rng.choice([inner, inner / "twin"]).chmod(rng.choice([0o755, 0o755, 0o644, 0o300]))


@pytest.mark.parametrize("seed", range(12))
def test_a_first_walk_is_as_a_later_one(tmp_path, seed):
    random_folder(tmp_path, random.Random(seed))
    for walk in WALKS:
        fresh, listed = (Shell(mounts={"/project": tmp_path}) for _ in range(2))
        listed.run("ls -aR")
        assert repr(fresh.run(walk)) == repr(listed.run(walk)), walk


def test_no_folder_stays_open(tmp_path):
    make(tmp_path, {f"{name}/{name}/file": "text\n" for name in "abcdef"})
    shell, before = Shell(mounts={"/project": tmp_path}), len(os.listdir("/proc/self/fd"))
    assert shell.run("grep -rq text .; grep -r text . | wc -l").stdout == "6\n"
    assert len(os.listdir("/proc/self/fd")) <= before


def test_a_link_in_the_place_of_a_listed_folder_is_not_followed(tmp_path):
    make(tmp_path, {"project/inner/file": "shown\n", "outside/file": "private\n"})
    shell = Shell(mounts={"/project": tmp_path / "project"})
    shell.run("find .")
    (tmp_path / "project/inner").rename(tmp_path / "moved")
    (tmp_path / "project/inner").symlink_to(tmp_path / "outside")
    result = shell.run("grep -r . .")
    assert (result.stdout, result.status) == ("", 2)


def test_names_that_were_only_looked_at_count_towards_the_limit(tmp_path):
    make(tmp_path, {f"{folder}/{name}": "" for folder in range(10) for name in range(30)})
    assert Shell(mounts={"/project": tmp_path}, limits=Limits(file_bytes=30_000)).run("find .").limit == "file_bytes"
