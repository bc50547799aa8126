"""The public Shell: a session of the interpreter, with the doors to the host that it was given."""

from __future__ import annotations

from vcli.fs.filesystem import FileSystem
from vcli.fs.tree import new_tree
from vcli.limits import Limits
from vcli.shell.session import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any

    from vcli.shell.result import Result


class Shell:
    """A bash that runs in this process, over files in memory."""

    def __init__(
        self,
        *,
        files: Mapping[str, str | bytes] | None = None,
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
        limits: Limits | None = None,
        allow: Sequence[str] = (),
    ) -> None:
        limits = limits or Limits()
        fs = FileSystem(new_tree(limits))
        if cwd:
            fs.makedirs(cwd)
            fs.chdir(cwd)
        for path, content in (files or {}).items():
            fs.makedirs(path[: path.rfind("/") + 1] or ".")
            fs.write_text(path, content) if isinstance(content, str) else fs.write_bytes(path, content)
        self._session = Session(fs, env or {}, limits)
        if allow:
            from vcli.host.network import Network
            from vcli.verbs.web import connected

            for verb in connected(Network(allow=allow)):
                self._session.register(verb)

    @property
    def fs(self) -> FileSystem:
        return self._session.fs

    @property
    def commands(self) -> dict[str, Callable[[list[str]], Any]]:
        return self._session.commands

    def run(self, script: str, stdin: bytes | str = b"") -> Result:
        return self._session.run(script, stdin.encode() if isinstance(stdin, str) else stdin)

    def cancel(self) -> None:
        self._session.cancel()
