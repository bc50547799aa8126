"""One container, which runs a whole task's scripts."""

from __future__ import annotations

import os
import posixpath
import shlex
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from time import monotonic
from typing import Self

from vcli.core.streams import Capture, Channel, Stream
from vcli.fs.filesystem import FileSystem
from vcli.host.container import copying, docker, oci
from vcli.host.container.driver import RESTARTED, Driver, Restarted, Sink, driver_command
from vcli.host.container.launch import ContainerError, Launch, Settings, last_words
from vcli.lib.text import encode
from vcli.limits import GLANCE, Budget, LimitExceeded, Limits, Stop

_KINDS = {"docker": docker.prepare, "oci": oci.prepare}
_HOME = "/home/user"
_KILLED = 137
_SECONDS_TO_START = 600  # an image may have to be pulled
_SECONDS_TO_ANSWER = 20
_SECONDS_TO_COPY = 600


def open_container(
    kind: str,
    *,
    runtime: str | None = None,
    image: str | None = None,
    busybox: str | None = None,
    applets: Sequence[str] | None = None,
    network: bool = False,
    limits: Limits | None = None,
    cwd: str | None = None,
    env: Mapping[str, str] | None = None,
) -> Container:
    """Start a container of the kind "docker" or "oci". Raises ContainerError."""
    if kind not in _KINDS:
        raise ContainerError(f"there is no back end named {kind!r}: choose virtual, docker or oci")
    name, limits = f"vcli-{os.urandom(6).hex()}", limits or Limits()
    settings = Settings(name, driver_command(), runtime, image, busybox, applets, network, limits)
    return Container(_KINDS[kind](settings), limits, cwd or _HOME, {"HOME": _HOME, **(env or {})})


def _within(seconds: float) -> Callable[[], None]:
    deadline = monotonic() + seconds

    def check() -> None:
        if monotonic() > deadline:
            raise ContainerError(f"the container did not answer in {seconds} seconds")

    return check


def _discard(data: bytes) -> None:
    pass


class Container:
    """It goes away on `close()`, when it is no longer referred to, and when this process ends, in whatever way."""

    def __init__(self, launch: Launch, limits: Limits, cwd: str, env: Mapping[str, str]) -> None:
        self._limits = limits
        self._busy = threading.Lock()
        self._driver = Driver(launch)
        try:
            self._wait_for_start(launch)
            self._move_in(cwd, env)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._driver.close()

    def run(self, script: str, stdin: bytes | Stream, stdout: Stream, stderr: Stream, budget: Budget) -> int:
        """Give the script's status. At a Stop or Ctrl-C, every process inside is killed and the container stays."""
        check = budget.before_blocking
        sinks = [lambda data: stdout.write(data, budget), lambda data: stderr.write(data, budget)]
        status = _KILLED
        with suppress(Restarted), self._turn(check):
            self._prepare("script", encode(script), check)
            self._request(*(("stdin", stdin) if isinstance(stdin, bytes) else ("later", b"")), check)
            serial = self._driver.send("start")
            with nullcontext() if isinstance(stdin, bytes) else self._feeding(stdin, budget):
                status = self._driver.wait(serial, sinks, check)
            self._request("finish", b"", check)
        return status

    def copy_in(self, fs: FileSystem, path: str) -> None:
        """Put a file or a subtree at the same path in the container, over what is there."""
        with self._copying(path, "into"):
            fs.stat(path, follow=False)
            self._prepare("unpack", copying.pack(fs, fs.realpath(path, follow=False)), _within(_SECONDS_TO_COPY))

    def copy_out(self, fs: FileSystem, path: str) -> list[str]:
        """Make `path` in `fs` what it is in the container. Gives the pipes and devices in it, which are left out."""
        top = posixpath.normpath(posixpath.join(fs.cwd, path))
        if top == "/" or "\n" in top:
            raise ContainerError(f"cannot copy {top!r} out of the container: name one file or folder")
        archive, check = Capture(self._limits, "file_bytes"), _within(_SECONDS_TO_COPY)
        budget = Budget(self._limits)
        with self._copying(path, "out of"):
            self._prepare("path", encode(top[1:] + "\n"), check)
            self._request("pack", b"", check, lambda data: archive.write(data, budget))
            return copying.unpack(archive.value(), fs, top)

    def _wait_for_start(self, launch: Launch) -> None:
        said = bytearray()
        try:
            self._driver.wait(RESTARTED, [said.extend, said.extend], _within(_SECONDS_TO_START))
        except ContainerError:
            problem = f"{launch.start[0]} could not start the container: {last_words(bytes(said))}"
            raise ContainerError(problem + launch.advice) from None

    def _move_in(self, cwd: str, env: Mapping[str, str]) -> None:
        folder = shlex.quote(cwd)
        steps = [f"mkdir -p -- {_HOME} /tmp {folder}", f"cd -- {folder}", "unset OLDPWD"]
        steps += [f"export {shlex.quote(f'{name}={value}')}" for name, value in env.items()]
        said = Capture(self._limits)
        if self.run(" && ".join(steps), b"", said, said, Budget(Limits())):
            raise ContainerError(f"cannot set up the container: {last_words(said.value())}")

    def _prepare(self, action: str, data: bytes, check: Callable[[], None]) -> None:
        """A turn's first request, which may find that a child left running has killed or starved the driver."""
        try:
            self._request(action, data, check)
        except (Restarted, ContainerError):
            self._restart()
            self._request(action, data, check)

    def _request(self, action: str, data: bytes, check: Callable[[], None], output: Sink = _discard) -> None:
        complaint = bytearray()

        def keep_end(text: bytes) -> None:
            complaint[:] = (complaint + text)[-1000:]

        if self._driver.wait(self._driver.send(action, data), [output, keep_end], check):
            raise ContainerError(f"the container failed at '{action}': {last_words(bytes(complaint))}")

    @contextmanager
    def _feeding(self, stdin: Stream, budget: Budget) -> Iterator[None]:
        """Read stdin beside the script, which may never want it, and send it when it has ended."""
        reading = budget.child()

        def feed() -> None:
            try:
                self._driver.send("input", Channel(stdin, reading).read())
            except OSError:
                self._driver.send("input")
            except LimitExceeded as stop:
                budget.stop(stop)
            except Stop:
                pass

        thread = threading.Thread(target=feed)
        thread.start()
        try:
            yield
        finally:
            reading.stop(Stop())
            thread.join()

    @contextmanager
    def _copying(self, path: str, direction: str) -> Iterator[None]:
        try:
            with self._turn(_within(_SECONDS_TO_COPY)):
                yield
        except (OSError, Restarted) as error:
            reason = str(error) or "a process inside killed the copy"
            raise ContainerError(f"cannot copy {path} {direction} the container: {reason}") from None

    @contextmanager
    def _turn(self, check: Callable[[], None]) -> Iterator[None]:
        """One caller at a time. If it leaves halfway, the container is brought back to a known state."""
        while not self._busy.acquire(timeout=GLANCE):
            check()
        try:
            yield
        except BaseException:
            self._restart()
            raise
        finally:
            self._busy.release()

    def _restart(self) -> None:
        self._driver.send("restart")
        try:
            serial = self._driver.send("ping")
            self._driver.wait(serial, [_discard, _discard], _within(_SECONDS_TO_ANSWER), may_restart=True)
        except ContainerError:
            self.close()  # what cannot be stopped inside is stopped from outside
