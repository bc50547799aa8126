"""Saved state and mounts on a real SeaweedFS, which checks signatures and honours conditional writes."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from vcli import Shell
from vcli.host.s3 import Prefix
from vcli.host.state.format import StateError
from vcli.host.state.s3 import S3Store
from vcli.sandbox import state

WEED = os.environ.get("VCLI_TEST_WEED") or shutil.which("weed")
pytestmark = pytest.mark.slow
KEYS = {"AWS_ACCESS_KEY_ID": "testkey", "AWS_SECRET_ACCESS_KEY": "test-secret-of-some-length"}


def free_ports(count):
    """SeaweedFS also listens on each port plus 10000."""
    ports = []
    for port in range(19300, 20000):
        with socket.socket() as low, socket.socket() as high:
            if low.connect_ex(("127.0.0.1", port)) and high.connect_ex(("127.0.0.1", port + 10000)):
                ports.append(port)
        if len(ports) == count:
            break
    return ports


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if not WEED:
        pytest.skip("needs SeaweedFS: put `weed` on PATH, or name it in VCLI_TEST_WEED")
    folder = tmp_path_factory.mktemp("s3")
    credentials = [{"accessKey": KEYS["AWS_ACCESS_KEY_ID"], "secretKey": KEYS["AWS_SECRET_ACCESS_KEY"]}]
    identity = {"name": "test", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    master, volume, filer, s3 = free_ports(4)
    flags = f"""server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.port={master}
        -volume.port={volume} -filer.port={filer} -s3 -s3.port={s3} -s3.port.iceberg=0 -s3.config=s3.json
        -master.volumeSizeLimitMB=64 -volume.max=50
        -filer.localSocket={folder}/f.sock -s3.localSocket={folder}/s.sock"""
    environ = KEYS | {"AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{s3}"}
    with subprocess.Popen([WEED, *flags.split()], cwd=folder, stderr=subprocess.DEVNULL) as weed:
        try:
            make_bucket(S3Store("s3://bucket", environ))
            yield environ
        finally:
            weed.kill()


def make_bucket(store):
    for _ in range(20):
        try:
            return store._ask("PUT", "", b"")
        except StateError:
            time.sleep(1)
    raise AssertionError("SeaweedFS did not start")


@pytest.fixture
def place(server, monkeypatch, request):
    for name, value in server.items():
        monkeypatch.setenv(name, value)
    return f"s3://bucket/tâsks +1/{request.node.name}"


def opened(place):
    shell = Shell()
    return shell, state.Journal(place, shell.session)


def vcli(*arguments):
    argv = [sys.executable, "-m", "vcli", *arguments]
    return subprocess.run(argv, cwd=Path(__file__).parent.parent.parent, capture_output=True, text=True)


def test_another_process_resumes(place):
    vcli("--state", place, "-c", "cd /tmp; echo kept > file; x=5")
    vcli("--state", place, "-c", "echo more >> file")
    assert vcli("--state", place, "-c", "cat file; echo $x").stdout == "kept\nmore\n5\n"


def test_many_saves_are_folded_into_one(place, monkeypatch):
    monkeypatch.setattr(state, "MOST_FRAMES", 3)
    shell, journal = opened(place)
    for step in range(7):
        shell.run(f"echo {step} >> log")
        journal.save()
    assert opened(place)[0].fs.read_text("log") == "0\n1\n2\n3\n4\n5\n6\n"


def test_a_wrong_secret_is_named(place, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(StateError, match="403: SignatureDoesNotMatch"):
        opened(place)


def test_a_missing_bucket_is_named(place):
    with pytest.raises(StateError, match="NoSuchBucket"):
        opened("s3://absent/prefix")


def test_of_two_racing_writers_exactly_one_wins(place):
    def save(name, shell, journal):
        shell.fs.write_text("winner", name)
        try:
            journal.save()
        except StateError as error:
            assert "another writer" in str(error)
            return None
        return name

    for race in range(10):
        with ThreadPoolExecutor(2) as pool:
            writers = [(f"{name}{race}", *opened(place)) for name in "ab"]
            winners = list(filter(None, pool.map(lambda writer: save(*writer), writers)))
        assert winners == [opened(place)[0].fs.read_text("winner")]


def test_a_write_whose_reply_was_lost_is_not_taken_for_a_rival(place, monkeypatch):
    ask = S3Store._ask

    def twice(store, method, *rest, **keywords):
        ask(store, method, *rest, **keywords)
        return ask(store, method, *rest, **keywords)

    monkeypatch.setattr(S3Store, "_ask", twice)
    shell, journal = opened(place)
    for text in "ab":
        shell.fs.write_text("file", text)
        journal.save()
    assert opened(place)[0].fs.read_text("file") == "b"


def test_curl_signs_with_keys_that_the_script_never_sees(place, server):
    url = server["AWS_ENDPOINT_URL_S3"]
    signed = f"curl -fsS --aws-sigv4 aws:amz:us-east-1:s3 '{url}/bucket/a%20b.txt'"
    result = vcli("--aws", url.removeprefix("http://"), "-c", f"{signed} -X PUT --json '[1]'; {signed}; env; set")
    assert result.stdout.startswith("[1]")
    assert KEYS["AWS_SECRET_ACCESS_KEY"] not in result.stdout + result.stderr


def test_grep_over_a_mount_of_2500_objects(place, monkeypatch):
    objects = Prefix(place)
    names = [f"logs/{number}.txt" for number in range(2497)] + ["a b+c/é%41.txt", "a b+c/deep/x", ".env"]
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(
                lambda name: objects.ask("PUT", name, f"{name} {'crash' * ('99' in name or 'é' in name)}\n".encode()),
                names,
            )
        )
    script = "grep -rl crash . | sort; find . -type f | wc -l; echo changed > logs/1.txt; cat logs/1.txt"
    done = vcli("--mount", f"{place}:/data", "-c", script)
    found = sorted(f"./{name}" for name in names if "99" in name or "é" in name)
    assert done.stdout.splitlines() == [*found, "2499", "changed"], done.stderr
    assert objects.read("logs/1.txt") == b"logs/1.txt \n"

    asked, once = [], Prefix._once
    monkeypatch.setattr(Prefix, "_once", lambda self, *rest: asked.append(rest[1]) or once(self, *rest))
    shell = Shell(mounts={"/data": place})
    assert shell.run("ls -l logs | wc -l; cat logs/7.txt logs/7.txt").stdout == "2498\n" + "logs/7.txt \n" * 2
    assert ["list-type" in target for target in asked] == [True] * 4 + [False]
