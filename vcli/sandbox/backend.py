"""What runs a Shell's scripts: vcli's own bash, or a container."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Protocol

    from vcli.core.streams import Stream
    from vcli.limits import Budget
    from vcli.shell.session import Result, Session

    Guard = Callable[[list[str]], str | None]  # given each verb that really runs; gives the reason to refuse it

    class Backend(Protocol):
        is_virtual: bool  # whether scripts run the registry's verbs, and all their state is in the session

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
            """Gives the status and the limit. `argv` is the script's name and its arguments, or is empty."""

        def cancel(self) -> None:
            """From any thread: stop the running script."""

        def push(self, path: str) -> None:
            """Let scripts see what the host's own code has written at `path`."""

        def pull(self) -> list[str]:
            """Bring the mounts up to date with what scripts did. Gives the pipes and devices, which stay behind."""

        def close(self) -> None: ...


class Virtual:
    """Scripts work on the session's own files, so there is nothing to copy or to close."""

    is_virtual = True

    def __init__(self, session: Session) -> None:
        self._session = session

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
        name = argv[0] if argv else None
        return self._session.run(
            script, stdin, stdout=stdout, stderr=stderr, name=name, args=argv[1:], budget=budget, guard=guard
        )

    def cancel(self) -> None:
        self._session.cancel()

    def push(self, path: str) -> None:
        pass

    def pull(self) -> list[str]:
        return []

    def close(self) -> None:
        pass
