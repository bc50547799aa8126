"""Random file commands on a mount, beside the same on a real folder."""

import os
import random
import shutil
import subprocess
import sys

import pytest

from tests.mounts.folders import git, make, needs_git, picture
from vcli import Shell
from vcli.sandbox.mounts import refresh
from vcli.sandbox.undo import History

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="needs bash and GNU's tools")]
SEEDS = range(60 * int(os.environ.get("VCLI_FUZZ", 1)))
COMMANDS = [
    *["mv {p} {q}"] * 5,
    "mv -T {p} t && mv -T {q} {p}; mv -T t {q}",
    "mkdir -p {q} && mv {p} {q}/",
    "echo {n} > {p}",
    "echo {n} >> {p}",
    "[ -L {p} ] || sed -i s/$/{n}/ {p}",
    "rm -r {p}",
    "rmdir {p}",
    "mkdir -p {p}",
    "[ -e {q} ] || case {q} in {p}/*) ;; *) cp -r {p} {q};; esac",
    "[ -L {p} ] || ln {p} {q}",
    "ln -s nowhere{n} {p}",
    "chmod 700 {p}",
    "chmod 750 {p}",
    "[ -f {p} ] && chmod 600 {p}",
    "[ -d {p} ] && chmod +t {p}",
]


def project(folder):
    make(folder, {name: f"{name}\n" for name in ["a/a", "a/b/a", "a/b/c", "b", "c/a", "c/b", "d/c/a"]})
    (folder / "a/c").mkdir(0o700)
    (folder / "c/a").chmod(0o600)
    (folder / "c/c").symlink_to("nowhere")
    os.link(folder / "c/b", folder / "d/b")
    return folder


def commands(rng, count):
    def path():
        return "/".join(rng.choices("abcde", k=rng.choice([1, 1, 2, 2, 3])))

    return [rng.choice(COMMANDS).format(p=path(), q=path(), n=number) for number in range(count)]


def in_bash(folder, lines):
    subprocess.run(["bash", "-c", "umask 022\n" + "\n".join(lines)], cwd=folder, capture_output=True, check=False)


@pytest.fixture(autouse=True)
def _usual_umask():
    former = os.umask(0o022)
    yield
    os.umask(former)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_applied_tree_equals_a_real_copy(tmp_path, seed):
    rng, ours, real = random.Random(seed), project(tmp_path / "ours"), project(tmp_path / "real")
    shell = Shell(mounts={"/project": ours})
    for _ in range(3):
        for line in (lines := commands(rng, rng.choice([3, 10, 40]))):
            shell.run(line)
            match rng.randrange(12):
                case 0:
                    shell = Shell.load(shell.save(), mounts={"/project": ours})
                case 1:
                    shell = shell.fork()
                case 2:
                    assert refresh(shell.fs) == []
        in_bash(real, lines)
        shell.changes().apply()
        assert picture(ours) == picture(real), lines
        assert list(shell.changes()) == []


@pytest.mark.parametrize("seed", SEEDS)
def test_undo_goes_back_across_applies(tmp_path, seed):
    rng, ours, real = random.Random(seed), project(tmp_path / "ours"), project(tmp_path / "real")
    shell = Shell(mounts={"/project": ours})
    history, steps = History(shell.session), ["; ".join([f"step={n}", *commands(rng, 6)]) for n in range(6)]
    for step in steps:
        with history.step(step):
            shell.run(step)
        rng.choice([shell.changes().apply, lambda: refresh(shell.fs), lambda: None])()
    for _ in range(rng.randint(1, 6)):
        assert history.undo() == steps.pop()
        if rng.random() < 0.3:
            shell.changes().apply()
    shell.changes().apply()
    in_bash(real, steps)
    assert picture(ours) == picture(real), steps


@needs_git
@pytest.mark.parametrize("seed", SEEDS)
def test_the_patch_gives_all_that_git_tracks(tmp_path, seed):
    def tracked(folder):
        return {
            name: (found[0][0], found[0][3], found[1]) for name, found in picture(folder).items() if found[0][0] != "d"
        }

    ours, gits, unmounted = (project(tmp_path / name) for name in ["ours", "gits", "unmounted"])
    shell = Shell(mounts={"/project": ours})
    shell.run("\n".join(lines := commands(random.Random(seed), 30)))
    for folder, changes in (gits, shell.changes()), (unmounted, Shell.load(shell.save()).changes()):
        shutil.rmtree(folder / "a/c")
        git(folder, "apply", "--allow-empty", stdin=changes.patch())
    shell.changes().apply()
    assert tracked(ours) == tracked(gits) == tracked(unmounted), lines
