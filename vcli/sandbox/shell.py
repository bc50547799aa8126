"""The public Shell: a session of the interpreter, with the doors to the host that it was given."""

from __future__ import annotations

from vcli.core.streams import Capture, Stream
from vcli.fs.filesystem import FileSystem
from vcli.fs.tree import new_tree
from vcli.lib.text import encode
from vcli.limits import Budget, Cancelled, Limits
from vcli.shell.result import Result
from vcli.shell.session import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from os import PathLike
    from typing import Any, Self

    from vcli.sandbox.backend import ContainerBackend
    from vcli.sandbox.mounts import Changes
    from vcli.sandbox.tool import Tool

    Mounts = Mapping[str, str | PathLike[str]]
    OnOutput = Callable[[str, bytes], object]


class Shell:
    """A bash that runs in this process, over files in memory. Any thread may use it; scripts run one at a time.

    files:    paths and their contents. Parent folders are made.
    cwd:      where it starts: by default in the first mount, or else in /home/user.
    env:      exported variables. Those of the host are never visible.
    allow:    the HOST[:PORT]s that curl and wget may reach. With none there is no network.
    mounts:   virtual paths and the host folders or files to show there. Writes stay in memory: see `changes`.
    exclude:  globs to hide in the mounts; `include` shows what would be hidden as a secret.
    backend:  "docker" or "oci" runs scripts on real programs in a container, as the keywords after it describe.
    """

    _container: ContainerBackend | None = None

    def __init__(
        self,
        files: Mapping[str, str | bytes] | None = None,
        *,
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
        limits: Limits | None = None,
        allow: Sequence[str] = (),
        mounts: Mounts | None = None,
        exclude: Sequence[str] = (),
        include: Sequence[str] = (),
        backend: str = "virtual",
        runtime: str | None = None,
        image: str | None = None,
        busybox: str | None = None,
        applets: Sequence[str] | None = None,
        network: bool = False,
    ) -> None:
        limits = limits or Limits()
        self._session = Session(FileSystem(new_tree(limits)), env or {}, limits)
        if mounts:
            self._mount(mounts, exclude, include)
        if cwd:
            self.fs.makedirs(cwd)
            self.fs.chdir(cwd)
        for path, content in (files or {}).items():
            self._write(path, content)
        if allow:
            self._connect(allow)
        if backend != "virtual":
            if allow:
                raise ValueError("a container cannot be held to a list of hosts: give it network=True, or none")
            self._contain(backend, env, runtime=runtime, image=image, busybox=busybox, applets=applets, network=network)
        elif runtime or image or busybox or applets or network:
            raise ValueError("runtime, image, busybox, applets and network are for the back ends docker and oci")

    @property
    def fs(self) -> FileSystem:
        """The files, with the shell's working directory. A container has a copy, made when it starts."""
        return self._session.fs

    @property
    def commands(self) -> dict[str, Callable[[list[str]], Any]]:
        """The registry: a plain dict from names to functions of a list of arguments."""
        return self._session.commands

    def run(self, script: str, stdin: bytes | str | Stream = b"", *, on_output: OnOutput | None = None) -> Result:
        """Run as `bash -c` does, but keep files, variables, functions and the directory. No script makes it raise.

        `on_output` is called with "stdout" or "stderr" and the bytes, as they are written.
        """
        return self._run(script, stdin, on_output, Budget(self._session.limits))

    async def run_async(self, script: str, stdin: bytes | str = b"", *, on_output: OnOutput | None = None) -> Result:
        """As `run`, on a thread of its own. Cancelling the task stops the script. `on_output` runs on the loop."""
        from vcli.core.awaiting import in_thread, on_loop

        budget, listener = Budget(self._session.limits), on_output and on_loop(on_output)
        return await in_thread(lambda: self._run(script, stdin, listener, budget), lambda: budget.stop(Cancelled()))

    def cancel(self) -> None:
        """From any thread: stop the running script, as a limit would."""
        self._session.cancel()
        if self._container:
            self._container.cancel()

    def tool(self) -> Tool:
        """This shell as the single tool, for an agent of your own."""
        from vcli.sandbox.tool import Tool

        return Tool(self)

    def fork(self) -> Shell:
        """An independent shell with the same files, variables and verbs. File contents are shared, not copied."""
        self._require_virtual("forking")
        twin = object.__new__(Shell)
        twin._session = self._session.fork()
        return twin

    def changes(self) -> Changes:
        """What differs from the host under the mounts, to review with `.patch()` or to write with `.apply()`."""
        from vcli.sandbox.mounts import Changes

        left_inside = self._container.fetch_mounts() if self._container else []
        return Changes(self.fs.tree, left_inside)

    def save(self) -> bytes:
        """The files, variables, functions, directory and changes to mounts, for `Shell.load`."""
        from vcli.sandbox.state import dump

        self._require_virtual("saving state")
        return dump(self._session)

    @classmethod
    def load(cls, data: bytes, **settings: Any) -> Self:
        """A shell as it was saved. Limits, hosts and mounts are not part of a save: give them again as `settings`.

        Data that is damaged, or from a newer vcli, raises ValueError.
        """
        from vcli.sandbox.state import load

        shell = cls(**settings)
        shell._require_virtual("loading state")
        load(shell._session, data)
        return shell

    def close(self) -> None:
        """Remove the container, if there is one. A virtual shell holds nothing that needs it."""
        if self._container:
            self._container.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _run(
        self,
        script: str,
        stdin: bytes | str | Stream,
        on_output: OnOutput | None,
        budget: Budget,
        on_host: bool = False,
    ) -> Result:
        stdout, stderr = (_capture(budget.limits, name, on_output) for name in ("stdout", "stderr"))
        source = encode(stdin) if isinstance(stdin, str) else stdin
        backend = self._container if self._container and not on_host else self._session
        ended = backend.run(script, source, stdout=stdout, stderr=stderr, budget=budget)
        return Result(stdout.value(), stderr.value(), ended.status, ended.limit)

    def _write(self, path: str, content: str | bytes) -> None:
        """Put a file where scripts will find it. Raises OSError."""
        if not isinstance(content, str | bytes | bytearray):
            raise TypeError(f"the contents of {path} must be str or bytes, not {type(content).__name__}")
        self.fs.makedirs(path[: path.rfind("/") + 1] or ".")
        self.fs.write_bytes(path, encode(content) if isinstance(content, str) else content)
        if self._container:
            self._container.copy_in(path)

    def _mount(self, mounts: Mounts, exclude: Sequence[str], include: Sequence[str]) -> None:
        from vcli.sandbox.mounts import mount_all

        mount_all(self.fs, mounts, exclude, include)

    def _connect(self, allow: Sequence[str]) -> None:
        from vcli.host.network import Network
        from vcli.verbs.web import connected

        for verb in connected(Network(allow=allow)):
            self._session.register(verb)

    def _contain(self, kind: str, env: Mapping[str, str] | None, **settings: Any) -> None:
        from vcli.sandbox.backend import ContainerBackend

        self._container = ContainerBackend(kind, self.fs, env, **settings)

    def _require_virtual(self, what: str) -> None:
        if self._container:
            raise ValueError(f"{what} needs the virtual back end: a container's state cannot be copied")


def _capture(limits: Limits, name: str, on_output: OnOutput | None) -> Capture:
    return Capture(limits, "output_bytes", on_output and (lambda data: on_output(name, data)))
