"""The back ends that this machine can run, for the tests and the benchmark."""

import shlex
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

CONTAINERS = ["podman", "docker", "runc", "crun"]
PODMAN_SETTINGS = '[engine]\nruntime = "runc"\ncgroup_manager = "cgroupfs"\nevents_logger = "none"\n'


class Unavailable(Exception):
    pass


@contextmanager
def backend(name):
    """Shell's keywords for it. "docker" is Docker's own client, talking to a Podman service that is started here."""
    if name == "virtual":
        yield {}
        return
    for program in ["busybox", name, *(["podman", "runc", "pgrep"] if name in ("podman", "docker") else [])]:
        if not shutil.which(program):
            raise Unavailable(f"needs {program}")
    if name in ("runc", "crun"):
        yield {"backend": "oci", "runtime": name}
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as top, ExitStack() as cleanup:
        runtime = _private_podman(Path(top), cleanup)
        yield {"backend": "docker", "runtime": runtime if name == "podman" else _docker_on(runtime, Path(top), cleanup)}


def is_running(pattern):
    return subprocess.run(["pgrep", "-f", pattern], capture_output=True).returncode == 0


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def _wrapper(path, variable, *command):
    path.write_text(f'#!/bin/sh\nexec {shlex.join(["env", variable, *map(str, command)])} "$@"\n')
    path.chmod(0o755)
    return str(path)


def _private_podman(folder, cleanup):
    """Its images and containers are in `folder`, apart from the user's own."""
    (folder / "containers.conf").write_text(PODMAN_SETTINGS)
    cleanup.callback(_release_storage, folder)
    places = ["--root", folder / "root", "--runroot", folder / "run", "--tmpdir", folder / "tmp"]
    return _wrapper(folder / "podman", f"CONTAINERS_CONF={folder}/containers.conf", "podman", *places)


def _release_storage(folder):
    """Podman tidies up after a container in a process of its own, which mounts the storage again. So it goes first."""
    eventually(lambda: not is_running(folder))
    subprocess.run(["umount", folder / "root/overlay"], capture_output=True)


def _docker_on(podman, folder, cleanup):
    socket = folder / "api.sock"
    service = subprocess.Popen([podman, "system", "service", "--time", "0", f"unix://{socket}"], cwd=folder)
    cleanup.callback(service.wait)
    cleanup.callback(service.terminate)
    while not socket.exists():
        if service.poll() is not None:
            raise Unavailable("Podman's service does not start")
        time.sleep(0.02)
    return _wrapper(folder / "docker", f"DOCKER_HOST=unix://{socket}", "docker")
