import os
import random
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.agent.fixtures import command
from tests.agent.servers import Say
from vcli import ApplyError, Limits, Shell
from vcli.host.state.format import StateError, seal
from vcli.sandbox.state import Journal

ROOT = Path(__file__).parent.parent.parent
SETUP = r"""
mkdir -p work/empty; cd work; umask 027
printf 'a\r\n\0\377' > binary; echo text > 'crème brûlée'; chmod 750 binary; touch -d @86400 binary
ln -s binary link; ln binary hard; rmdir /tmp
export NAME='two words'; list=(a 'b c'); declare -A map=([key]=value); declare -ri number=5
greet() { echo "hello $1"; }
"""
LOOK = r"""
pwd; umask; ls -a /; find /home -printf '%p %y %m %s %n %l\n'; stat -c %Y binary; cat binary 'crème brûlée' | od -c
declare -p NAME list map number; greet you; echo more >> hard; cmp binary hard && echo linked
"""


def reopened(place, **settings):
    shell = Shell(**settings)
    journal = Journal(str(place), shell.session)
    journal.close()
    return shell, journal.conversation


def test_a_loaded_shell_is_as_it_was_saved():
    shell = Shell()
    shell.run(SETUP)
    loaded, expected = Shell.load(shell.save()).run(LOOK), shell.run(LOOK)
    assert (loaded.stdout, loaded.stderr) == (expected.stdout, "")


def test_a_file_of_format_1_still_opens(tmp_path, serve):
    """Every later release must pass this. Never write the file again."""
    (tmp_path / "notes.txt").write_text("from the host\n")
    (tmp_path / "gone.txt").write_text("to be deleted\n")
    (tmp_path / "state").write_bytes((Path(__file__).parent / "format-1.state").read_bytes())
    shell, _ = reopened(tmp_path / "state", mounts={"/project": tmp_path})
    assert shell.run(LOOK).stdout == (Path(__file__).parent / "format-1.txt").read_text(encoding="utf-8")
    assert [(change.kind, change.name) for change in shell.changes()] == [
        ("deleted", "gone.txt"),
        ("modified", "notes.txt"),
    ]
    server = serve(Say("one line"), wire="messages")
    flags = ["--state", "state", "--mount", ".", "--protocol", "tool", "--quiet", "--resume"]
    assert command("vcli.llm_agent", *flags, server=server, cwd=tmp_path).stdout == "one line\n"
    (seen,) = server.requests
    assert seen.last.startswith("resumed\n") and "count the lines" in seen.text and '"signed"' in seen.text


def test_any_damage_is_refused_and_the_file_is_left_alone(tmp_path):
    data = Shell(files={"/a": "text"}).save()
    cut = [data[:length] for length in range(1, len(data), 7)]
    flipped = [data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :] for at in range(0, len(data), 5)]
    nonsense = [b"{}\n", b"[\n", b'{"files":{"/a/../b":{"kind":"-","mode":0,"mtime":0}},"edits":[],"bytes":0}\n']
    for damaged in cut + flipped + [seal(frame) for frame in nonsense]:
        (tmp_path / "state").write_bytes(damaged)
        with pytest.raises(StateError, match="damaged"):
            reopened(tmp_path / "state")
        assert [path.read_bytes() for path in tmp_path.iterdir()] == [damaged]


def test_a_newer_format_is_refused():
    with pytest.raises(ValueError, match="format 3, newer"):
        Shell.load(Shell().save().replace(b"vcli-state 2", b"vcli-state 3"))


def test_a_state_past_the_limits_is_refused():
    with pytest.raises(ValueError, match="file_bytes"):
        Shell.load(Shell(files={"/a": bytes(5000)}).save(), limits=Limits(file_bytes=2000))


def test_a_save_writes_about_what_changed(tmp_path):
    shell = Shell(files={"/big": os.urandom(500_000), **{f"/many/{number}": "x" for number in range(500)}})
    journal = Journal(str(tmp_path / "state"), shell.session)
    turns = ["long turn " * 1000]
    journal.save({"turns": turns})
    for script in ["echo more >> /big", "mv /big /renamed", "echo y > /many/7", "x=1", ":"]:
        size = (tmp_path / "state").stat().st_size
        shell.run(script)
        turns.append(script)
        journal.save({"turns": turns})
        assert (tmp_path / "state").stat().st_size - size < 700
    journal.close()
    loaded, conversation = reopened(tmp_path / "state")
    assert (loaded.fs.read_bytes("/renamed"), conversation) == (shell.fs.read_bytes("/renamed"), {"turns": turns})


def test_old_versions_do_not_pile_up(tmp_path):
    shell = Shell()
    journal = Journal(str(tmp_path / "state"), shell.session)
    for _ in range(30):
        shell.fs.write_bytes("/file", os.urandom(200_000))
        journal.save()
    journal.close()
    assert (tmp_path / "state").stat().st_size < 2_000_000


@pytest.mark.parametrize("seed", range(8))
def test_random_steps_survive_being_reopened(tmp_path, seed):
    rng, settings = random.Random(seed), {"mounts": {"/project": tmp_path / "project"}}
    for name in ["a/a", "a/b/c", "b"]:
        (tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "project" / name).write_text(name)
    steps = ["echo $RANDOM > {}", "echo more >> {}", "rm -r {}", "mkdir -p {}", "mv {} {}", "cp -r {} {}", "ln {} {}"]
    steps += ["ln -s {} {}", "chmod 700 {}", "ls -R {}"]
    look = "find /project /tmp -printf '%p %y %m %l\n' -type f -exec cat {} +"

    def path():
        return "/".join([rng.choice(["/project", "/project", "/tmp"]), *rng.choices("abc", k=rng.randint(1, 2))])

    shell = None
    for _ in range(8):
        earlier, shell = shell, Shell(**settings)
        journal = Journal(str(tmp_path / "state"), shell.session)
        if earlier:
            assert shell.changes().patch() == earlier.changes().patch()
            assert shell.fork().run(look).stdout == earlier.run(look).stdout
        for _ in range(8):
            shell.run(rng.choice(steps).format(path(), path()))
            journal.save()
        journal.close()


def test_changes_to_a_mount_outlive_its_absence_and_keep_their_base(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text("old\n")
    mounts = {"/project": tmp_path}
    shell = Shell(mounts=mounts)
    shell.run("echo new > a; rm b")
    unmounted = Shell.load(shell.save())
    assert unmounted.changes().patch() == shell.changes().patch()
    with pytest.raises(ApplyError, match="not mounted"):
        unmounted.changes().apply()
    (tmp_path / "a").write_text("theirs\n")
    with pytest.raises(ApplyError, match="changed on the host"):
        Shell.load(unmounted.save(), mounts=mounts).changes().apply()
    shell.run("echo other > a")
    (tmp_path / "a").write_text("other\n")
    assert [change.name for change in Shell.load(shell.save(), mounts=mounts).changes()] == ["b"]


def test_a_save_opens_no_host_folder(tmp_path):
    (tmp_path / "private").write_text("text")
    assert Shell.load(Shell(mounts={"/project": tmp_path}).save()).run("ls /project").stdout == ""


WRITER = """
import sys
from vcli import Shell
from vcli.sandbox import state
state.SMALL = 0
shell = Shell()
journal = state.Journal(sys.argv[1], shell.session)
while True:
    step = int(shell.run("echo $((++step)); echo $step >> log; printf %$((step % 7))0000s $step > last").stdout)
    journal.save({"step": step})
    print(step, flush=True)
"""


def start_writer(place, prelude=""):
    argv = [sys.executable, "-c", prelude + WRITER, place]
    return subprocess.Popen(argv, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def saved_step(place):
    shell, conversation = reopened(place)
    step = conversation["step"]
    assert shell.run("echo $step $(wc -l < log) $(< last)").stdout == f"{step} {step} {step}\n"
    return step


def test_a_second_writer_is_refused(tmp_path):
    with start_writer(tmp_path / "state") as writer:
        writer.stdout.readline()
        with pytest.raises(StateError, match="another writer"):
            reopened(tmp_path / "state")
        writer.kill()
    journal = Journal(str(tmp_path / "state"), Shell().session)
    with pytest.raises(StateError, match="another writer"):
        reopened(tmp_path / "state")
    journal.close()


@pytest.mark.slow
def test_the_state_opens_after_a_kill_at_any_moment(tmp_path):
    rng = random.Random(0)
    for _ in range(200):
        with start_writer(tmp_path / "state") as writer:
            first = writer.stdout.readline()
            time.sleep(rng.random() / 100)
            writer.kill()
            finished = int((first + writer.stdout.read()).split()[-1])
        assert saved_step(tmp_path / "state") in (finished, finished + 1)


@pytest.mark.parametrize("room", [25_000, 45_000, 70_000, 100_000])
def test_the_state_opens_after_a_full_disk(tmp_path, room):
    pytest.importorskip("resource", reason="needs a limit on file size")
    prelude = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))"
    printed, errors = start_writer(tmp_path / "state", prelude).communicate(timeout=60)
    assert "it cannot be saved" in errors
    assert saved_step(tmp_path / "state") == int(printed.split()[-1])
