"""One set of tests for every back end, and then what only a container has to show."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest

from tests.agent.fixtures import command, no_real_provider, scripted, serve  # noqa: F401
from tests.agent.servers import KEY
from tests.backends import CONTAINERS, Unavailable, backend, eventually, is_running
from tests.web_server import serving
from vcli import Limits, Shell
from vcli.host.container import ContainerError

HOST_REFUSES = ("cgroups in hybrid mode", "not a static Linux program", "operation not permitted", "user namespaces")


SLOW = [pytest.param(name, marks=pytest.mark.slow) for name in CONTAINERS]


@pytest.fixture(scope="module", params=["virtual", *SLOW])
def settings(request):
    try:
        with backend(request.param) as keywords:
            Shell(**keywords).close()
            yield keywords
    except Unavailable as reason:
        pytest.skip(str(reason))
    except ContainerError as error:
        if not any(words in str(error) for words in HOST_REFUSES):
            raise
        pytest.skip(str(error))


containers_only = pytest.mark.parametrize("settings", SLOW, indirect=True)


@pytest.fixture(scope="module")
def shell(settings):
    limits = Limits(seconds=20, output_bytes=1 << 20, value_bytes=16 << 20)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOST_ONLY", "host-secret")
        patch.setenv("https_proxy", "http://host-secret@127.0.0.1:1")
        started = Shell({"/data/a.txt": "b\na\n"}, cwd="/data", env={"GIVEN": "it's"}, limits=limits, **settings)
    with started:
        yield started


def outcome(result):
    return result.stdout, result.stderr, result.status


def test_output_errors_and_status(shell):
    assert outcome(shell.run('sort /data/a.txt; echo "$GIVEN" >&2; printf end; exit 3')) == ("a\nb\nend", "it's\n", 3)


@pytest.mark.parametrize("ending", ["true", "exit 1", "set -e; false", "echo ${unset?}"])
def test_directory_and_variables_last(shell, ending):
    shell.run(f"mkdir -p '/tmp/a b'; cd '/tmp/a b'; plain='1\n{ending}'; export shared=2; {ending}")
    assert shell.run("pwd; echo \"$plain\"; sh -c 'echo $shared'").stdout == f"/tmp/a b\n1\n{ending}\n2\n"
    shell.run("cd /; unset plain shared")


def test_functions_last(shell):
    shell.run("twice() { echo $1$1; }")
    assert shell.run("twice a").stdout == "aa\n"


@pytest.mark.parametrize(("script", "status"), [("if", 2), ("echo 'open", 2), ("no-such-command", 127)])
def test_a_bad_script_leaves_the_shell_usable(shell, script, status):
    result = shell.run(script)
    assert (result.status, bool(result.stderr)) == (status, True)
    assert outcome(shell.run("echo ok")) == ("ok\n", "", 0)


def test_an_error_in_a_subshell_ends_only_that(shell):
    assert shell.run("(echo ${unset?}); echo $(echo ${unset?})after").stdout == "after\n"


def test_stdin_is_the_scripts_own(shell):
    data = bytes(range(256)) * 2000 + b"\x1e"
    assert shell.run("cat", stdin=data).stdout_bytes == data
    assert shell.run("true", stdin=b"echo unread\n" * 50_000).status == 0
    assert outcome(shell.run("cat; read line || echo none")) == ("none\n", "", 0)


def test_a_flood_is_stopped(shell):
    result = shell.run("yes")
    assert (result.limit, len(result.stdout_bytes)) == ("output_bytes", 1 << 20)
    assert outcome(shell.run("echo ok")) == ("ok\n", "", 0)


def test_cancelling_keeps_the_output_so_far(shell):
    result = shell.run("echo begun; sleep 60", on_output=lambda *_: threading.Thread(target=shell.cancel).start())
    assert (result.stdout, result.limit) == ("begun\n", "cancelled")


@pytest.mark.slow
def test_the_time_limit_leaves_the_shell_usable(settings):
    with Shell(limits=Limits(seconds=1), **settings) as shell:
        shell.run("kept=1; cd /tmp")
        assert shell.run("trap '' TERM; while :; do :; done").limit == "seconds"
        assert shell.run("echo $kept $PWD").stdout == "1 /tmp\n"


def test_the_host_is_out_of_sight(shell, tmp_path):
    (tmp_path / "private").write_text("host-secret")
    result = shell.run(f"env; set; cat {tmp_path}/private {__file__} /proc/1/environ")
    assert "host-secret" not in result.stdout and result.status == 1


def test_changes_to_a_mount_come_back(settings, tmp_path):
    for name in ("same", "edited é", "gone", "run"):
        (tmp_path / name).write_bytes(b"old\r\n\xff")
    (tmp_path / ".env").write_text("hidden")
    with Shell(mounts={"/project": tmp_path}, **settings) as shell:
        script = (
            "echo new >> 'edited é'; rm gone; chmod +x run; mkdir d; echo x > d/new; ln -s same link; test ! -e .env"
        )
        assert shell.run(script).status == 0
        changes = shell.changes()
        assert {Path(change.path).name for change in changes} == {"edited é", "gone", "run", "new", "link"}
        assert (tmp_path / "gone").exists()
        changes.apply()
    assert (tmp_path / "edited é").read_bytes() == b"old\r\n\xffnew\n"
    assert sorted(os.listdir(tmp_path)) == [".env", "d", "edited é", "link", "run", "same"]


def test_an_agent_task(settings, scripted):  # noqa: F811
    replies = ["CMD: cd /data; n=$(wc -l < a); env; cat absent", "CMD: echo $n in $PWD", "DONE: two"]
    agent, requests = scripted(*replies, files={"/data/a": "1\n2\n"}, **settings)
    with agent.shell:
        assert agent.ask("count the lines").answer == "two"
    assert "absent" in requests[1].last and KEY not in requests[1].last
    assert requests[2].last.startswith("2 in /data\n")


def test_the_long_form_and_the_person_work_from_any_back_end(settings, scripted):  # noqa: F811
    steps = ["ask_human What's the colour (one word)? | tee colour", "cd /tmp && cat ~/colour", "cat ~/colour"]
    replies = [lambda seen, step=step: f"CMD: {step} | pack | {agent.wiring.model.curl}" for step in steps]
    agent, requests = scripted(*replies, "DONE: blue", ask_human=lambda question: "blue", **settings)
    with agent.shell:
        assert agent.ask("find the colour").steps == 4
    assert [seen.last.split("\n")[0] for seen in requests[1:]] == ["blue"] * 3


def flags_for(settings):
    return [word for name, value in settings.items() for word in (f"--{name}", value)]


def test_the_command_line(settings, tmp_path):
    (tmp_path / "a").write_text("old\n")
    (tmp_path / "deploy").write_text("-----BEGIN OPENSSH PRIVATE KEY-----\n")
    flags = [*flags_for(settings), "--mount", str(tmp_path), "--apply", "--json"]
    done = command("vcli", *flags, "-c", 'cat > a; cat deploy; echo "$1"', "name", "it's", stdin="new\n")
    assert (json.loads(done.stdout)["stdout"], done.returncode) == ("it's\n", 0)
    assert command("vcli", *flags, "-c", "rm a; exit 3").returncode == 3
    assert (tmp_path / "a").read_text() == "new\n" and (tmp_path / "deploy").exists()


def test_a_script_does_not_wait_for_stdin_that_it_never_reads(settings):
    argv = [sys.executable, "-m", "vcli", *flags_for(settings), "-c", "echo hi"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert (process.stdout.read(), process.wait()) == (b"hi\n", 0)


def test_a_batch(settings, serve, tmp_path):  # noqa: F811
    server = serve(lambda seen: "CMD: echo x >> f; wc -l < f" if "Task" in seen.last else f"DONE: {seen.last[0]}")
    (tmp_path / "tasks").write_text('"one"\n"two"\n')
    done = command("vcli.llm_agent", *flags_for(settings), "--batch", "tasks", server=server, cwd=tmp_path)
    assert [json.loads(line)["answer"] for line in done.stdout.splitlines()] == ["1", "1"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--backend", "oci", "--state", "file"], "--state needs the virtual back end"),
        (["--backend", "oci", "--verbs", "file.py"], "custom verbs"),
        (["--backend", "docker", "--runtime", "no-such-runtime"], "no-such-runtime"),
        (["--backend", "host"], "virtual, docker or oci"),
        (["--image", "debian"], "needs --backend"),
    ],
)
def test_what_cannot_be_offered_is_refused(flags, words):
    done = command("vcli", *flags, "-c", "echo ran")
    assert (done.returncode, done.stdout) == (2, "") and words in done.stderr and "Traceback" not in done.stderr


@containers_only
def test_the_kernel_confines_it(shell):
    status = dict(line.split(":\t") for line in shell.run("cat /proc/self/status").stdout.splitlines() if ":\t" in line)
    assert (status["Seccomp"], status["NoNewPrivs"]) == ("2", "1")
    assert int(status["CapEff"], 16) == int(status["CapBnd"], 16) == 0
    for kind in ("pid", "mnt", "net", "ipc", "uts"):
        assert shell.run(f"readlink /proc/self/ns/{kind}").stdout.strip() not in (
            "",
            os.readlink(f"/proc/self/ns/{kind}"),
        )


@containers_only
def test_it_has_terminals_of_its_own_and_a_read_only_sys(shell):
    result = shell.run("exec 9<>/dev/ptmx; ls /dev/pts /sys/class/net; exec 9>&-; grep ' /sys ' /proc/mounts")
    assert result.stdout.startswith("/dev/pts:\n0\nptmx\n\n/sys/class/net:\n") and " /sys sysfs ro," in result.stdout


@pytest.mark.parametrize("rootless", [None, (1000, 1000)])
def test_the_bundle_declares_the_version_and_the_mounts_that_it_needs(tmp_path, rootless):
    from vcli.host.container import launch, oci

    bundle = oci.configuration(
        launch.Settings("n", ["sh"], None, None, None, None, False, Limits()), tmp_path, rootless
    )
    assert bundle["ociVersion"] == "1.1.0"
    assert {"/dev/pts", "/sys"} <= {mount["destination"] for mount in bundle["mounts"]}


@containers_only
def test_there_is_no_network(shell):
    with serving() as server:
        assert shell.run(f"wget -qO- {server.url}").status == 1
    assert not server.requests


@pytest.mark.parametrize("settings", ["runc", "crun"], indirect=True)
def test_there_is_a_network_when_asked_for(settings):
    with serving() as server, Shell(network=True, **settings) as shell:
        assert shell.run(f"wget -qO- {server.url}/hello").stdout == "hello\n"


@containers_only
def test_memory_is_limited(shell):
    assert shell.run("dd if=/dev/zero of=/dev/null bs=200M count=1").status != 0
    assert outcome(shell.run("echo ok")) == ("ok\n", "", 0)


@containers_only
def test_processes_are_limited(settings, monkeypatch):
    for module in ("docker", "oci"):
        monkeypatch.setattr(f"vcli.host.container.{module}.PROCESSES", 24)
    with Shell(**settings) as shell:
        assert "can't fork" in shell.run("for i in $(seq 40); do sleep 60 & done").stderr
        assert outcome(shell.run("echo ok")) == ("ok\n", "", 0)


@containers_only
def test_a_child_left_running_lives_on_unheard(shell):
    shell.run("(while [ ! -e /tmp/go ]; do echo noise; sleep 0.01; done; touch /tmp/went) &")
    assert outcome(shell.run("sleep 0.1; touch /tmp/go; wait; ls /tmp/went")) == ("/tmp/went\n", "", 0)


@containers_only
@pytest.mark.parametrize(
    ("script", "stdout", "status"),
    [
        ("kill -9 $$", "", 137),
        ("kill -9 -1; sleep 1", "", 137),
        ("exec echo replaced", "replaced\n", 0),
        ("exec >/dev/null 2>&- <&-; echo lost", "", 0),
        ("trap 'echo bye' EXIT", "bye\n", 0),
        ("set -x; break", "", 0),
    ],
)
def test_a_script_cannot_confuse_the_next(shell, script, stdout, status):
    result = shell.run(script)
    assert (result.stdout, result.status) == (stdout, status)
    assert outcome(shell.run("echo ok")) == ("ok\n", "", 0)


@containers_only
def test_applets_limit_the_links(settings):
    with Shell(applets=["ls"], **settings) as shell:
        links = shell.run("ls /bin").stdout.split()
    assert "ls" in links and "wget" not in links
    with pytest.raises(ContainerError, match="no applet named nope"):
        Shell(applets=["nope"], **settings)
    with pytest.raises(ContainerError, match="busybox-static"):
        Shell(busybox=__file__, **settings)


@containers_only
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_it_goes_away_with_vcli(settings, ending):
    seconds = f"99.{os.getpid()}"
    code = "import json, os, sys, vcli; vcli.Shell(**json.loads(sys.argv[1])).run('sleep ' + os.environ['SECONDS'])"
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"SECONDS": seconds, "TMPDIR": folder}
        with subprocess.Popen([sys.executable, "-c", code, json.dumps(settings)], env=env) as vcli:
            assert eventually(lambda: is_running(f"sleep {seconds}"))
            vcli.send_signal(ending)
        assert eventually(lambda: not is_running(f"sleep {seconds}") and not list(Path(folder).glob("vcli-*")))
