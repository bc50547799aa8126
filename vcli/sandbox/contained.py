"""A container as a Backend. A pipeline has two sides: what talks to the person or the model stays on the host."""

from __future__ import annotations

import re
import shlex
from collections.abc import Container, Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from vcli.core.streams import Capture, Stream
from vcli.host.container import ContainerError, open_container
from vcli.lib.text import encode
from vcli.limits import Budget, Cancelled, LimitExceeded
from vcli.shell.session import Result, Session
from vcli.syntax import pipeline_stages

if TYPE_CHECKING:
    from vcli.sandbox.backend import Guard

BROKEN = 125  # as Docker's own failures
_HOST_VERBS = {"ask_agent", "ask_human", "pack"}
_SELF_CALL = re.compile(r"\|\s*pack\s*\|\s*curl [^\n|;&]*-d @-[ \t]*$", re.MULTILINE)


class Contained:
    """The container starts with a copy of all of the session's files."""

    is_virtual = False

    def __init__(self, kind: str, session: Session, env: Mapping[str, str] | None, **settings: Any) -> None:
        self._session = session
        self._running: list[Budget] = []
        self._container = open_container(kind, limits=session.limits, cwd=session.fs.cwd, env=env, **settings)
        try:
            self.push("/")
        except BaseException:
            self.close()
            raise

    def run(
        self,
        script: str,
        stdin: bytes | Stream,
        stdout: Stream,
        stderr: Stream,
        budget: Budget,
        argv: Sequence[str] = (),
        guard: Guard | None = None,
    ) -> Result:
        """Run each side's stages in turn, each on the output of the last."""
        script = f"set -- {shlex.join(argv[1:])}; {script}" if argv[1:] else script
        parts = _parts(script, _HOST_VERBS.intersection(self._session.verb_names()))
        for number, (on_host, text) in enumerate(parts, 1):
            passed_on = Capture(budget.limits, "output_bytes")
            output = stdout if number == len(parts) else passed_on
            if on_host:
                result = self._session.run(text, stdin, stdout=output, stderr=stderr, budget=budget)
            else:
                result = self._run_inside(text, stdin, output, stderr, budget)
            stdin = passed_on.value()
            if result.limit:
                break
        return result

    def cancel(self) -> None:
        self._session.cancel()
        for budget in self._running[:1]:
            budget.stop(Cancelled())

    def push(self, path: str) -> None:
        self._container.copy_in(self._session.fs, path)

    def pull(self) -> list[str]:
        fs = self._session.fs
        return [path for mount in fs.tree.mounts for path in self._container.copy_out(fs, mount.path)]

    def close(self) -> None:
        self._container.close()

    def _run_inside(self, script: str, stdin: bytes | Stream, stdout: Stream, stderr: Stream, budget: Budget) -> Result:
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


def _parts(script: str, host_verbs: Container[str]) -> list[tuple[bool, str]]:
    """Each run of stages, and whether it is for the host."""
    stages = pipeline_stages(script) if host_verbs else None
    if not stages or script[stages[-1][2] :].strip("; \t\n"):  # more than a pipeline: the loop supplies the self-call
        return [(False, _SELF_CALL.sub("", script) if host_verbs else script)]
    words = [word for word, _, _ in stages]
    sides = [word in host_verbs or (word == "curl" and "pack" in words[:at]) for at, word in enumerate(words)]
    groups = [(on_host, list(group)) for on_host, group in groupby(range(len(stages)), sides.__getitem__)]
    return [(on_host, script[stages[group[0]][1] : stages[group[-1]][2]]) for on_host, group in groups]
