"""The jails that this machine can run, for the tests and the benchmark of real programs."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from tests.backends import Unavailable, backend

IMAGE = "localhost/vcli-test-python:1"
PYTEST_NEEDS = ["pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments"]
LEFT_OUT = {"site-packages", "dist-packages", "test", "idlelib", "ensurepip", "tkinter", "lib2to3"}


@cache
def why_no_bubblewrap():
    if not shutil.which("bwrap"):
        return "needs bubblewrap"
    tried = subprocess.run("bwrap --unshare-all --ro-bind / / --proc /proc true".split(), capture_output=True)
    return f"bubblewrap does not start: {tried.stderr.decode()}" if tried.returncode else None


def real_project():
    """The source package of toolz, unpacked."""
    if not (folder := os.environ.get("VCLI_TEST_PROJECT")):
        raise Unavailable("needs VCLI_TEST_PROJECT: see .ci/run")
    return Path(folder)


def path_with_this_python():
    return os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])


@contextmanager
def jail(name):
    """Shell's keywords for "bubblewrap", "podman" or "docker". The image has BusyBox, this Python and pytest."""
    if name == "bubblewrap":
        if reason := why_no_bubblewrap():
            raise Unavailable(reason)
        yield {}
        return
    with backend(name) as settings, tempfile.NamedTemporaryFile(suffix=".tar") as archive:
        _pack_image(archive.name)
        command = [settings["runtime"], "import", "--change", "ENV PATH=/usr/local/bin:/bin", archive.name, IMAGE]
        subprocess.run(command, check=True, capture_output=True)
        yield {"image": IMAGE, "runtime": settings["runtime"]}


def _pack_image(path):
    python, library = os.path.realpath(sys.executable), Path(sysconfig.get_path("stdlib"))
    binaries = [python, *map(str, library.glob("lib-dynload/*.so"))]
    needed = set(re.findall(r"(/\S+) \(0x", subprocess.run(["ldd", *binaries], capture_output=True, text=True).stdout))
    applets = subprocess.run(["busybox", "--list"], capture_output=True, text=True).stdout.split()

    def wanted(member):
        name = os.path.basename(member.name)
        return None if name in LEFT_OUT or name.startswith("config-") or ".opt-" in name else member

    def link(name, target):
        member = tarfile.TarInfo(name)
        member.type, member.linkname = tarfile.SYMTYPE, target
        archive.addfile(member)

    with tarfile.open(path, "w", dereference=True) as archive:
        for file in [python, *needed, library]:
            archive.add(file, filter=wanted)
        for spec in filter(None, map(find_spec, PYTEST_NEEDS)):
            source = Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)
            archive.add(source, str(library / source.name))
        archive.add(shutil.which("busybox"), "bin/busybox")
        for applet in set(applets) - {"busybox"}:
            link(f"bin/{applet}", "busybox")
        link("usr/local/bin/python3", python)
        with tempfile.NamedTemporaryFile("w") as script:
            print('#!/bin/sh\nexec python3 -m pytest "$@"', file=script, flush=True)
            os.chmod(script.name, 0o755)
            archive.add(script.name, "usr/local/bin/pytest")
