"""The jail's promises, tried on files, processes and loopback servers that each test sets up."""

import os
import platform
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import uuid
from pathlib import Path

import pytest

from tests.backends import eventually, is_running
from vcli import Limits

slow = pytest.mark.slow
ROOT = Path(__file__).parents[3]
KEY = f"-----BEGIN PRIVATE KEY-----\n{'A' * 64}\n-----END PRIVATE KEY-----\n"


def python(code):
    return f"python3 -S - <<'E'\n{code}\nE"


@pytest.fixture
def nap():
    """A command that can be told from any other."""
    return f"sleep 600.{uuid.uuid4().int % 10**12}"


def test_there_is_no_network_unless_it_is_given(any_jail, shell_with):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = python(f"import socket; socket.create_connection({server.getsockname()}, 5)")
        assert "ConnectionRefusedError" in shell_with().run(connect).stderr
        if not any_jail:  # a container's loopback is its own in any case
            assert shell_with(network=True).run(connect).status == 0


def test_it_has_a_loopback_of_its_own(shell_with):
    code = "import socket as s; a = s.create_server(('localhost', 0)); s.create_connection(a.getsockname())"
    assert shell_with().run(python(code)).status == 0


@pytest.mark.parametrize("network", [False, True])
def test_the_operators_sockets_are_out_of_reach(shell_with, project, network):
    addresses = [str(project / "s"), "/project/s"]
    if not network or tuple(map(int, platform.release().split(".")[:2])) >= (6, 12):
        addresses.append(f"\0vcli-test-{uuid.uuid4()}")
    with socket.socket(socket.AF_UNIX) as named, socket.socket(socket.AF_UNIX) as abstract:
        for server, address in zip((named, abstract), addresses[::2], strict=False):
            server.bind(address)
            server.listen()
        code = f"import socket as s; print([s.socket(s.AF_UNIX).connect_ex(a) for a in {addresses}].count(0))"
        assert shell_with(network=network).run(python(code)).stdout == "0\n"


def test_the_operators_home_and_environment_are_out_of_sight(any_jail, shell_with, tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    (home / "diary").write_text("private")
    if not any_jail:
        monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("TOKEN", "private")
    monkeypatch.setenv("https_proxy", "http://private@127.0.0.1:1")
    result = shell_with().run(f"sh -c 'env; cat /proc/*/environ /proc/*/cmdline /proc/keys {home}/diary /etc/shadow'")
    assert "HOME=/home/user" in result.stdout and "private" not in result.stdout and "root:" not in result.stdout


def test_a_variable_acts_only_inside(shell_with, tmp_path):
    shell_with().run(f"LD_DEBUG=libs LD_DEBUG_OUTPUT={tmp_path}/trace sh -c :")
    assert not list(tmp_path.glob("trace*"))


def test_hidden_files_are_not_there(any_jail, shell_with, project):
    (project / ".git").mkdir()
    for name, text in {".env": "A=1", ".git/config": "a", "notes.txt": KEY, "left-out": "a"}.items():
        (project / name).write_text(text)
    shell = shell_with(exclude=["left-out"])
    assert shell.run(f"sh -c 'ls -A; cat {project}/.env {project}/notes.txt'").stdout == "app.py\n"
    (project / ".env.local").write_text("A=2")
    assert shell.run("ls >/dev/null; sh -c 'ls -A'").stdout == "app.py\n"
    assert not shell.changes()


def test_the_hosts_folder_is_never_written(any_jail, shell_with, project):
    before = (project / "app.py").stat()
    shell_with().run(
        f"sh -c 'for d in . {project}; do echo >>$d/app.py; chmod 0 $d/app.py; touch $d/new; done; rm -f *'"
    )
    after = (project / "app.py").stat()
    assert (os.listdir(project), after.st_ctime_ns, after.st_nlink) == (["app.py"], before.st_ctime_ns, 1)


def test_a_read_only_mount_stays_so(any_jail, shell_with, project):
    shell = shell_with(mounts={"/srv/deep/data:ro": project})
    result = shell.run("sh -c 'cat app.py; echo >app.py; touch new; cd /; mv /srv/deep /srv/other; rm -rf /srv'; ls")
    assert result.stdout == "VALUE = 1\napp.py\n" and "Read-only file system" in result.stderr
    assert not shell.changes()


def test_it_has_no_capabilities_and_no_terminal(any_jail, shell_with):
    result = shell_with().run("sh -c 'grep -E \"^(Cap(Eff|Prm|Bnd)|NoNewPrivs)\" /proc/self/status; true </dev/tty'")
    assert result.stdout.split()[1::2] == [*["0" * 16] * 3, "1"] and "/dev/tty" in result.stderr


def test_it_cannot_gain_capabilities_in_a_namespace_of_its_own(shell_with):
    assert "Operation not permitted" in shell_with("unshare").run("unshare -U true").stderr


@slow
@pytest.mark.parametrize("ending", ["seconds", "cancelled", "timeout", "exit"])
def test_every_descendant_ends_with_it(any_jail, shell_with, nap, ending):
    shell = shell_with(limits=Limits(seconds=4 if ending == "seconds" else 60))
    script = f"sh -c '(setsid {nap} >/dev/null 2>&1 &); echo >made; echo up; {'' if ending == 'exit' else nap}'"

    def heard(name, data):
        if ending == "cancelled":
            threading.Thread(target=shell.cancel).start()

    result = shell.run(f"timeout 4 {script}" if ending == "timeout" else script, on_output=heard)
    assert (result.stdout, result.status) == ("up\n", {"exit": 0, "cancelled": 130}.get(ending, 124))
    assert not is_running(nap)
    assert shell.run("sh -c 'ls made'").status == 0


def test_the_limit_on_output_holds(any_jail, shell_with):
    result = shell_with(limits=Limits(output_bytes=1000)).run("sh -c yes")
    assert (result.limit, len(result.stdout)) == ("output_bytes", 1000)


@pytest.mark.parametrize(
    "flood",
    ["yes | head -c 9M >big", "truncate -s 900K a b c", "for n in $(seq 99); do head -c 99K /dev/zero >f$n; done"],
)
def test_the_limit_on_files_holds(shell_with, flood):
    shell = shell_with(limits=Limits(file_bytes=1 << 20))
    assert shell.run(f"sh -c 'echo >/home/small; {flood}'").limit == "file_bytes"
    assert shell.fs.tree.used <= 1 << 20
    assert shell.run("rm -f [abcf]*; sh -c 'ls /home/small .'").stdout == "/home/small\n\n.:\n"


@slow
def test_the_limit_on_memory_holds(any_jail, shell_with):
    shell = shell_with(limits=Limits(value_bytes=16 << 20, seconds=30))
    result = shell.run(python("import os, time; os.fork(); os.fork(); a = b'x' * (30 << 20); time.sleep(2); os.wait()"))
    assert result.status if any_jail else result.limit == "value_bytes"
    assert shell.run(python("a = b'x' * (30 << 20)")).status == 0


@slow
def test_the_limit_on_processes_holds(any_jail, shell_with, nap, monkeypatch):
    for module in ("jail.bubblewrap", "container.docker"):
        monkeypatch.setattr(f"vcli.host.{module}.PROCESSES", 16)
    result = shell_with().run(f"sh -c 'for n in $(seq 32); do {nap} & done; sleep 20; echo all ran'")
    assert result.status and not result.stdout and ("fork" if any_jail else "more than 16 processes") in result.stderr
    assert not is_running(nap)


@slow
def test_nothing_outlives_a_killed_vcli_and_the_next_run_sweeps(any_jail, shell_with, temporary, nap):
    code = """import sys, vcli
vcli.Shell(programs='sh', **%r).run(sys.stdin.read(), on_output=lambda *_: print(flush=True))"""
    with subprocess.Popen([sys.executable, "-c", code % any_jail], stdin=-1, stdout=-1, cwd=ROOT) as vcli:
        vcli.stdin.write(f"sh -c 'mkdir -m 0 closed; setsid {nap} & echo up; {nap}'".encode())
        vcli.stdin.close()
        vcli.stdout.readline()
        (other := shell_with()).run("sh -c :")
        other.close()
        assert len(list(temporary.glob("vcli-jail-*"))) == 1 and is_running(nap)
        vcli.send_signal(signal.SIGKILL)
    assert eventually(lambda: not is_running(nap))
    other.run("sh -c :")
    other.close()
    assert not list(temporary.glob("vcli-jail-*"))


def test_links_come_back_as_links_and_are_never_followed(any_jail, shell_with, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "f").write_text("private")
    shell = shell_with()
    shell.run(f"mkdir d; echo 1 >d/f; sh -c 'rm -r d app.py; ln -s {outside} d; ln -s {outside}/f app.py'")
    result = shell.run("readlink d; cat d/f app.py; rm d app.py; mkdir d; echo 2 | tee app.py >d/f; sh -c 'cat d/f'")
    assert (result.stdout, os.listdir(outside), (outside / "f").read_text()) == (f"{outside}\n2\n", ["f"], "private")


def test_a_link_among_the_virtual_files_cannot_move_a_mount_point(shell_with, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    shell = shell_with()
    for target in (outside, f"/oldroot{outside}"):
        assert shell.run(f"rm -rf /etc; ln -s {target} /etc; sh -c 'test -d /etc -a ! -L /etc'").status == 0
    assert not os.listdir(outside)


def test_pipes_and_sockets_are_dropped(any_jail, shell_with):
    shell = shell_with()
    assert shell.run(python("import os, socket; os.mkfifo('p'); socket.socket(socket.AF_UNIX).bind('s')")).status == 0
    assert shell.run("ls; sh -c ls").stdout == "app.py\n" * 2


def test_closed_and_deep_folders_do_no_harm(shell_with, temporary):
    shell = shell_with()
    result = shell.run(python("import os\nfor _ in range(1500): os.mkdir('d'); os.chdir('d')"))
    assert result.status == 1 and "not kept: File name too long" in result.stderr
    shell.run("rm -r d; sh -c 'mkdir c; echo in >c/f; chmod 0 c/f c'")
    assert (
        shell.run("stat -c %a c; chmod 500 c; chmod 400 c/f; cat c/f; sh -c 'cat c/f; ls'").stdout
        == "0\nin\nin\napp.py\nc\n"
    )
    shell.close()
    assert not os.listdir(temporary)


@slow
def test_all_this_holds_for_an_ordinary_user(bubblewrap):
    if os.geteuid():
        pytest.skip("these tests are already running as one")
    if subprocess.run(["/usr/bin/env", "python3", "-c", "import tomllib"], env={"PATH": "/usr/bin"}).returncode:
        pytest.skip("needs /usr/bin/python3, of 3.11 or later")
    with tempfile.TemporaryDirectory() as top:
        os.chmod(top, 0o777)
        for name in ["vcli", "tests"]:
            shutil.copytree(ROOT / name, f"{top}/{name}", ignore=shutil.ignore_patterns("*.cases", "__pycache__"))
        shutil.copy(ROOT / "pyproject.toml", top)
        env = {"PATH": "/usr/bin:/bin", "HOME": top, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        env["PYTHONPATH"] = str(Path(pytest.__file__).parents[1])
        tests = [f"tests/host/jail/{name}" for name in ("test_confinement.py", "test_verbs.py")]
        argv = ["python3", "-m", "pytest", "-q", "-m", "", "-k", "not podman and not container and not random", *tests]
        argv += ["--basetemp", f"{top}/t"]
        ran = subprocess.run(argv, cwd=top, env=env, user=65534, group=65534, extra_groups=[], capture_output=True)
    assert ran.returncode == 0 and b" 1 skipped" in ran.stdout, ran.stdout.decode() + ran.stderr.decode()
