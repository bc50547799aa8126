"""The public Shell: a session of the interpreter, with the doors to the host that it was given."""

from __future__ import annotations

from vcli.fs.filesystem import FileSystem
from vcli.fs.tree import new_tree
from vcli.limits import Limits
from vcli.shell.session import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from os import PathLike
    from typing import Any

    from vcli.agent.mounts import Changes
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
        mounts: Mapping[str, str | PathLike[str]] | None = None,
        exclude: Sequence[str] = (),
        include: Sequence[str] = (),
    ) -> None:
        limits = limits or Limits()
        fs = FileSystem(new_tree(limits))
        if mounts:
            from vcli.agent.mounts import mount_all

            mount_all(fs, mounts, exclude, include)
            first = fs.tree.mounts[0].path
            cwd = cwd or (first if fs.is_dir(first) else first.rpartition("/")[0] or "/")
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

    def fork(self) -> Shell:
        """An independent shell with the same files, variables and verbs. File contents are shared, not copied."""
        twin = object.__new__(Shell)
        twin._session = self._session.fork()
        return twin

    def changes(self) -> Changes:
        """What differs from the host under the mounts, to review with `.patch()` or to write with `.apply()`."""
        from vcli.agent.mounts import Changes

        return Changes(self.fs.tree)

    def save(self) -> bytes:
        """The files, variables, functions, directory and changes to mounts, for `Shell.load`."""
        from vcli.agent.state import dump

        return dump(self._session)

    @classmethod
    def load(cls, data: bytes, **settings: Any) -> Shell:
        """A shell as it was saved. Limits, hosts and mounts are not part of a save: give them again as `settings`.

        Data that is damaged, or from a newer vcli, raises ValueError.
        """
        from vcli.agent.state import load

        shell = cls(**settings)
        load(shell._session, data)
        return shell
