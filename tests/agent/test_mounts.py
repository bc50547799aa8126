import email
import os
import random
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from vcli import ApplyError, Limits, Shell
from vcli.fs import mounts
from vcli.host.folder import Folder

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


@pytest.fixture
def project(tmp_path):
    files = {
        "project/a.txt": "one\ntwo\n",
        "project/src/b.py": "print()\n",
        "project/.env": "TOKEN=hidden\n",
        "project/.env.example": "TOKEN=\n",
        "project/.git/config": "hidden\n",
        "project/keys/id_rsa": "hidden\n",
        "project/keys/deploy": "-----BEGIN OPENSSH PRIVATE KEY-----\nhidden\n",
        "outside/secret.txt": "hidden\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path / "project"


def mounted(folder, script="", **settings):
    shell = Shell(mounts={"/project": folder}, **settings)
    result = shell.run(script)
    assert (result.status, result.stderr) == (0, "")
    return shell


def picture(folder):
    def look(path):
        return os.readlink(path) if path.is_symlink() else (path.is_file() and path.read_bytes(), path.stat().st_mode)

    return {path.relative_to(folder).as_posix(): look(path) for path in folder.rglob("*")}


def test_the_shell_starts_in_the_mount_and_writes_stay_in_memory(project):
    before = picture(project)
    shell = mounted(project, "echo three >> a.txt; rm -r src; echo new > c.txt")
    assert shell.run("pwd; cat a.txt; ls").stdout == "/project\none\ntwo\nthree\na.txt\nc.txt\nkeys\n"
    assert [(change.kind, change.path) for change in shell.changes()] == [
        ("modified", "/project/a.txt"),
        ("added", "/project/c.txt"),
        ("deleted", "/project/src/b.py"),
    ]
    assert picture(project) == before


def test_nothing_is_read_until_it_is_needed(project, monkeypatch):
    asked = []
    for method in ("scan", "read"):
        real = getattr(Folder, method)
        monkeypatch.setattr(
            Folder, method, lambda self, name, *more, real=real: asked.append(name) or real(self, name, *more)
        )
    shell = mounted(project, "echo hi")
    assert (asked, len(shell.changes())) == ([], 0)
    shell.run("cat a.txt a.txt; ls")
    assert asked == ["", "a.txt"]


def test_secrets_are_hidden_unless_asked_for(project):
    everything = "find . -type f | sort; grep -rs hidden ."
    assert mounted(project).run(everything).stdout == "./.env.example\n./a.txt\n./keys/deploy\n./src/b.py\n"
    assert mounted(project, include=[".env"]).run("cat .env").stdout == "TOKEN=hidden\n"
    assert Shell(mounts={"/x/.env": project / ".env"}).run("cat .env").stdout == "TOKEN=hidden\n"


@pytest.mark.parametrize("glob", ["*.py", "src", "src/", "src/*.py", "**/b.py", "src/**", "./src/b.py"])
def test_exclude_hides_more(project, glob):
    assert mounted(project, exclude=[glob]).run("cat a.txt src/b.py").stdout == "one\ntwo\n"


def test_no_link_or_dots_lead_out(project):
    outside = project.parent / "outside"
    (project / "up").symlink_to("../outside")
    (project / "absolute").symlink_to(outside / "secret.txt")
    (project / "to-hidden").symlink_to(".env")
    (project / "inside").symlink_to("a.txt")
    result = mounted(project).run("cat up/secret.txt absolute to-hidden ../outside/secret.txt inside")
    assert result.stdout == "one\ntwo\n"


def test_a_folder_that_becomes_a_link_is_not_followed(project):
    shell = mounted(project, "ls src > /dev/null")
    shutil.rmtree(project / "src")
    (project.parent / "outside/b.py").write_text("hidden\n")
    (project / "src").symlink_to("../outside")
    result = shell.run("cat src/b.py")
    assert (result.stdout, result.status) == ("", 1)
    assert str(project) not in result.stderr


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_opened(project):
    os.mkfifo(project / "pipe")
    assert "No such file" in mounted(project).run("cat pipe").stderr


def test_a_file_past_the_limit_is_not_read(project):
    (project / "big").write_bytes(bytes(200_000))
    assert mounted(project, limits=Limits(file_bytes=100_000)).run("cat big").limit == "file_bytes"


def test_a_file_too_large_to_keep_is_still_checked_against_its_first_reading(project, monkeypatch):
    monkeypatch.setattr(mounts, "KEPT_BYTES", 0)
    shell = mounted(project, "cat a.txt src/b.py > /dev/null")
    (project / "a.txt").write_text("theirs\n")
    assert "Changed on the host" in shell.run("echo ours > a.txt").stderr


@pytest.mark.parametrize("bad", [{"/p": "absent"}, {"p": "."}, {"/": "."}, {"/p": ".", "/p/q": "."}])
def test_a_bad_mount_is_refused(bad):
    with pytest.raises(ValueError, match="cannot mount"):
        Shell(mounts=bad)


def test_one_file_can_be_mounted_and_changed(project):
    shell = Shell(mounts={"/data/notes": project / "a.txt"})
    shell.run("sed -i s/one/1/ notes; echo x > sibling")
    assert shell.changes().patch().startswith(b"diff --git a/a.txt b/a.txt\n")
    shell.changes().apply()
    assert (project / "a.txt").read_text() == "1\ntwo\n"
    assert not (project / "sibling").exists()


def test_applying_twice_works_and_leaves_forks_alone(project):
    (project / "a.txt").chmod(0o640)
    shell = mounted(project, "echo 3 >> a.txt")
    fork = shell.fork()
    shell.changes().apply()
    assert (len(shell.changes()), len(fork.changes())) == (0, 1)
    shell.run("echo 4 >> a.txt; chmod +x a.txt")
    shell.changes().apply()
    assert picture(project)["a.txt"] == (b"one\ntwo\n3\n4\n", 0o100751)


@pytest.mark.parametrize(
    ("script", "meanwhile", "cause"),
    [
        ("echo x >> a.txt", lambda p: (p / "a.txt").write_text("one\ntwO\n"), "changed on the host"),
        ("echo x > a.txt", lambda p: (p / "a.txt").unlink(), "changed on the host"),
        ("rm a.txt", lambda p: (p / "a.txt").write_text("theirs"), "changed on the host"),
        ("echo x > new", lambda p: (p / "new").write_text("theirs"), "changed on the host"),
        ("echo x > new", lambda p: (p / "new").symlink_to("../outside/secret.txt"), "changed on the host"),
        ("mkdir d; echo x > d/new", lambda p: (p / "d").symlink_to("../outside"), "is a link"),
        ("rm -r src; echo x > src", lambda p: (p / "src/theirs").write_text(""), "folder"),
        ("echo x > .env", None, "hidden"),
        ("mkdir -p .GIT/hooks; echo x > .GIT/hooks/pre-commit", None, "hidden"),
        ("ln -s ../outside out", None, "lead out"),
        ("ln -s . here; ln -s here/.. out", None, "lead out"),
        ("ln -s /etc out", None, "lead out"),
        *[
            (f"echo x > {shlex.quote(name)}", None, "Windows")
            for name in ["CON", "nul.txt", "com1", "a.txt:stream", "..\\up", "C:x", "a.txt.", "a.txt ", "GIT~1"]
        ],
    ],
)
def test_apply_writes_nothing_if_any_change_is_refused(project, script, meanwhile, cause):
    shell = mounted(project, f"echo fine > 0-first; {script}")
    if meanwhile:
        meanwhile(project)
    before = picture(project.parent)
    with pytest.raises(ApplyError, match=cause):
        shell.changes().apply()
    assert picture(project.parent) == before


def test_what_git_cannot_carry_is_named(project):
    changes = mounted(project, "mkdir empty; chmod 600 a.txt; echo x > .env").changes()
    assert [note.partition(":")[0] for note in changes.notes] == ["/project/a.txt", "/project/empty", "/project/.env"]
    assert changes.patch() == b""


def edit_at_random(shell, rng):
    fs = shell.fs
    names = ["new.txt", "with space.md", "crème brûlée.txt", 'quo"te', "deep/er/file", "tab\there", "mime/extra.py"]
    contents = [
        b"",
        b"no newline",
        b"a\r\nb\r\n",
        b"\xef\xbb\xbfbom\n",
        b"\xff\xfe latin\n",
        rng.randbytes(3000),
        b"\0",
    ]
    for _ in range(25):
        path = rng.choice(shell.run("find . -type f").stdout.split("\n")[:-1])
        quoted, lines = shlex.quote(path), fs.read_bytes(path).split(b"\n")
        name = rng.choice(names)
        match rng.randrange(11):
            case 0 | 1:
                for _ in range(4):
                    at = rng.randrange(len(lines) + 1)
                    lines[at : at + rng.randrange(3)] = [b"edited %d" % at] * rng.randrange(3)
                fs.write_bytes(path, b"\n".join(lines))
            case 2:
                fs.write_bytes(path, rng.choice([b"\r\n".join(lines), b"\n".join(lines).rstrip(), *contents]))
            case 3 | 4:
                fs.makedirs(os.path.dirname(name) or ".")
                fs.write_bytes(name, rng.choice(contents))
            case 5:
                shell.run(f"rm {quoted}")
            case 6:
                shell.run(f"chmod {rng.choice('+-')}x {quoted}")
            case 7:
                shell.run(f"mv {quoted} {quoted}.moved")
            case 8:
                shell.run(f"rm {quoted}; ln -s target {quoted}")
            case 9:
                shell.run(f"rm {quoted}; mkdir {quoted}; echo inner > {quoted}/inner")
            case 10:
                shell.run(rng.choice(["mv mime types", "rm -r mime", "rm -r was-folder; echo file > was-folder"]))


@needs_git
@pytest.mark.parametrize("seed", range(12))
@pytest.mark.slow
def test_git_apply_gives_the_tree_that_apply_writes(tmp_path, seed):
    ours, gits = tmp_path / "ours", tmp_path / "gits"
    for copy in (ours, gits):
        shutil.copytree(
            Path(email.__file__).parent,
            copy,
            ignore=shutil.ignore_patterns("__pycache__"),
            copy_function=shutil.copyfile,
        )
        (copy / "was-folder").mkdir()
        (copy / "was-folder/file").write_text("text\n")
    shell = mounted(ours)
    edit_at_random(shell, random.Random(seed))
    patch = shell.changes().patch()
    assert picture(ours) == picture(gits)
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch, cwd=gits, check=True)
    shell.changes().apply()
    for copy in (ours, gits):
        subprocess.run(["find", copy, "-type", "d", "-empty", "-delete"], check=True)
    assert picture(ours) == picture(gits)
    listing = "find . -type f -exec md5sum {} + | sort; find . -type l -o -type f -perm -100 | sort"
    assert mounted(ours).run(listing).stdout == shell.run(listing).stdout
