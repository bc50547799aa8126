"""What the two kinds of container have in common before one starts."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass

from vcli.lib.problems import SetupError
from vcli.limits import Limits

PROCESSES = 256
THREADS = 4096
OPEN_FILES = 1024
_LEAST_MEMORY = 64 << 20


class ContainerError(SetupError):
    """The container cannot do what was asked. The message is a sentence for the operator."""


@dataclass(frozen=True)
class Settings:
    name: str
    command: list[str]  # process 1
    runtime: str | None
    image: str | None
    busybox: str | None
    applets: Sequence[str] | None
    network: bool
    limits: Limits

    @property
    def memory(self) -> int:
        return memory_for(self.limits)


@dataclass(frozen=True)
class Launch:
    """`start` runs the container on its own stdio. The `removal` commands leave no trace of it, running or not."""

    start: list[str]
    removal: list[list[str]]
    advice: str = ""  # for when it does not start


def memory_for(limits: Limits) -> int:
    return max(_LEAST_MEMORY, 4 * limits.value_bytes)


def find_runtime(given: str | None, usual: Sequence[str]) -> str:
    for name in [given] if given else usual:
        if path := shutil.which(name):
            return os.path.abspath(path)
    missing = f"the container runtime {given!r} was not found" if given else "no container runtime was found"
    raise ContainerError(f"{missing}: install {' or '.join(usual)}, or give its path with --runtime")


def run_tool(argv: list[str], stdin: bytes = b"", seconds: float = 120) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(argv, input=stdin, capture_output=True, timeout=seconds)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ContainerError(f"cannot run {argv[0]}: {error}") from None


def start(argv: list[str], stdin: int, stdout: int, stderr: int) -> subprocess.Popen[bytes]:
    """In a session of its own, where the terminal's Ctrl-C does not reach it."""
    folder = tempfile.gettempdir()  # Podman leaves a file named oom where it was started
    try:
        return subprocess.Popen(argv, stdin=stdin, stdout=stdout, stderr=stderr, cwd=folder, start_new_session=True)
    except OSError as error:
        raise ContainerError(f"cannot run {argv[0]}: {error.strerror}") from None


def start_janitor(removal: list[list[str]]) -> subprocess.Popen[bytes]:
    """It runs the commands on `communicate()`, or when this process ends, in whatever way."""
    argv = [sys.executable, "-IS", os.path.join(os.path.dirname(__file__), "janitor.py"), json.dumps(removal)]
    return start(argv, subprocess.PIPE, subprocess.DEVNULL, subprocess.DEVNULL)


def last_words(output: bytes) -> str:
    """The end of a tool's complaint, on one line."""
    return " ".join(output.decode(errors="replace").split())[-500:] or "it gave no reason"
