"""A container behind the interface of a Session: a script goes in, and its output and status come out."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from vcli.core.streams import Stream
from vcli.fs.filesystem import FileSystem
from vcli.host.container import ContainerError, open_container
from vcli.lib.text import encode
from vcli.limits import Budget, Cancelled, LimitExceeded
from vcli.shell.result import Result

BROKEN = 125  # as Docker's own failures


class ContainerBackend:
    """The container starts with a copy of all of `fs`."""

    def __init__(self, kind: str, fs: FileSystem, env: Mapping[str, str] | None, **settings: Any) -> None:
        self._fs = fs
        self._running: list[Budget] = []
        self._container = open_container(kind, limits=fs.tree.limits, cwd=fs.cwd, env=env, **settings)
        try:
            self.copy_in("/")
        except BaseException:
            self.close()
            raise

    def run(self, script: str, stdin: bytes | Stream, *, stdout: Stream, stderr: Stream, budget: Budget) -> Result:
        self._running.append(budget)
        try:
            stdin = b"" if isinstance(stdin, Stream) and stdin.is_terminal else stdin
            return Result(b"", b"", self._container.run(script, stdin, stdout, stderr, budget))
        except LimitExceeded as stop:
            stderr.write_last(encode(f"sh: {stop}\n"), budget.limits)
            return Result(b"", b"", stop.status, stop.limit)
        except ContainerError as error:
            stderr.write_last(encode(f"vcli: {error}\n"), budget.limits)
            return Result(b"", b"", BROKEN)
        finally:
            self._running.remove(budget)

    def cancel(self) -> None:
        for budget in self._running[:1]:
            budget.stop(Cancelled())

    def copy_in(self, path: str) -> None:
        self._container.copy_in(self._fs, path)

    def fetch_mounts(self) -> list[str]:
        """Bring the mounts up to date with the container. Gives the pipes and devices there, which stay inside."""
        return [path for mount in self._fs.tree.mounts for path in self._container.copy_out(self._fs, mount.path)]

    def close(self) -> None:
        self._container.close()
