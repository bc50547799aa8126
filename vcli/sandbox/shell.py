"""The public Shell: a session of the interpreter, with the doors to the host that it was given."""

from __future__ import annotations

from functools import partial

from vcli.core.streams import Capture, Stream
from vcli.fs.filesystem import FileSystem
from vcli.fs.tree import new_tree
from vcli.lib.problems import SetupError
from vcli.lib.text import encodable, encode
from vcli.limits import Budget, Cancelled, Limits
from vcli.sandbox.backend import Virtual
from vcli.shell.session import Result, Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from datetime import tzinfo
    from types import ModuleType
    from typing import Any, ParamSpec, Self, TypeVar

    from vcli.core.functions import Registrar
    from vcli.host.mcp.client import Client
    from vcli.sandbox.backend import Backend, Guard
    from vcli.sandbox.changes import Changes
    from vcli.sandbox.mounts import Mounts
    from vcli.sandbox.programs import Programs
    from vcli.sandbox.tool import Tool

    OnOutput = Callable[[str, bytes], object]
    Made = TypeVar("Made", bound="Shell")
    Keywords = ParamSpec("Keywords")

NO_LIST_OF_HOSTS = "a container cannot be held to a list of hosts: give it network=True, or none"


class Shell:
    """A bash that runs in this process, over files in memory. Any thread may use it; scripts run one at a time.

    files:    paths and their contents. Parent folders are made.
    cwd:      where it starts: by default in the first mount, or else in /home/user.
    env:      exported variables. Those of the host are never visible.
    limits:   how much one script may use.
    allow:    the HOST[:PORT]s that curl and wget may reach. With none there is no network.
    mounts:   virtual paths and the host folders, files or Sources to show there; a path that ends in `:ro` is
              read-only. Writes stay in memory: see `changes`.
    exclude:  globs to hide in the mounts; `include` shows what would be hidden as a secret.
    programs: real programs to grant as verbs, by name, or "all". They run in bubblewrap, or in the container `image`,
              and have no network unless `network`.
    mcp_servers: the usual `mcpServers` object. Each server is a verb, and each of its tools a subcommand.
    backend:  "docker" or "oci" runs scripts on real programs in a container, as the keywords after it describe.

    What docs/embedding.md does not name is for vcli's other rooms, and may change.
    """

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
        programs: str | Sequence[str] = (),
        mcp_servers: Mapping[str, Any] | None = None,
        backend: str = "virtual",
        runtime: str | None = None,
        image: str | None = None,
        busybox: str | None = None,
        applets: Sequence[str] | None = None,
        network: bool = False,
    ) -> None:
        limits = limits or Limits()
        self.session = Session(FileSystem(new_tree(limits)), env or {}, limits, _find_zone)
        self.backend: Backend = Virtual(self.session)
        self.allow = allow
        self.has_network = network
        self._servers: Sequence[Client] = ()
        self.programs: Programs | None = None
        if mounts:
            from vcli.sandbox.mounts import mount_all

            mount_all(self.fs, mounts, exclude, include)
        if cwd:
            self.fs.makedirs(cwd)
            self.fs.chdir(cwd)
        for path, content in (files or {}).items():
            self.write(path, content)
        if backend != "virtual":
            from vcli.sandbox.contained import Contained

            if allow:
                raise SetupError(NO_LIST_OF_HOSTS)
            if programs or mcp_servers:
                raise SetupError("programs and MCP servers are verbs, which need the virtual back end")
            self.backend = Contained(
                backend,
                self.session,
                env,
                runtime=runtime,
                image=image,
                busybox=busybox,
                applets=applets,
                network=network,
            )
        elif programs and not (busybox or applets):
            from vcli.sandbox import programs as real

            self.programs = real.Programs(programs, self.fs.tree, image, runtime, network)
        elif runtime or image or busybox or applets or network:
            raise SetupError(
                "busybox and applets need a container back end; runtime, image and network, that or programs"
            )
        if allow:
            from vcli.host.network import Network
            from vcli.sandbox.web import connect

            door = Network(allow=allow)
            connect(self.session, lambda: door)
        if self.programs:
            self.programs.grant(self.session)
        if mcp_servers:
            from vcli.sandbox.mcp_servers import add_servers

            self._servers = add_servers(self.session, mcp_servers)

    @property
    def fs(self) -> FileSystem:
        """The files, with the shell's working directory. A container has a copy, made when it starts."""
        return self.session.fs

    @property
    def commands(self) -> dict[str, Callable[[list[str]], Any]]:
        """The registry: a plain dict from names to functions of a list of arguments."""
        return self.session.commands

    @property
    def cmd(self) -> Registrar:
        """The decorator that makes a function a verb."""
        from vcli.core.functions import Registrar

        self.require_virtual("a custom verb")
        return Registrar(self.session.register)

    def run(self, script: str, stdin: bytes | str | Stream = b"", *, on_output: OnOutput | None = None) -> Result:
        """Run as `bash -c` does, but keep files, variables, functions and the directory. No script makes it raise.

        `on_output` is called with "stdout" or "stderr" and the bytes, as they are written.
        """
        return self.run_on(Budget(self.session.limits), script, stdin, on_output)

    async def run_async(self, script: str, stdin: bytes | str = b"", *, on_output: OnOutput | None = None) -> Result:
        """As `run`, on a thread of its own. Cancelling the task stops the script. `on_output` runs on the loop."""
        from vcli.core.awaiting import in_thread, on_loop

        budget, listener = Budget(self.session.limits), on_output and on_loop(on_output)
        return await in_thread(lambda: self.run_on(budget, script, stdin, listener), lambda: budget.stop(Cancelled()))

    def cancel(self) -> None:
        """From any thread: stop the running script, as a limit would."""
        self.backend.cancel()

    def tool(self, name: str = "busybox") -> Tool:
        """This shell as the single tool, for an agent of your own."""
        from vcli.sandbox.tool import Tool

        return Tool(self, name)

    def backend_for(self, deepagents: ModuleType) -> Any:
        """This shell as a sandbox of deepagents. It is handed that package, for vcli imports none."""
        from vcli.sandbox.deep_agents import backend_over

        self.require_virtual("a back end for deepagents")
        return backend_over(self, deepagents)

    def fork(self) -> Self:
        """An independent shell with the same files, variables and verbs. File contents are shared, not copied."""
        self.require_virtual("forking")
        return self.over(self.session.fork())

    def changes(self) -> Changes:
        """What differs from the host under the mounts, to review with `.patch()` or to write with `.apply()`."""
        from vcli.sandbox.changes import Changes

        left_inside = self.backend.pull()
        return Changes(self.fs.tree, left_inside, has_copy=not self.backend.is_virtual)

    def refresh(self) -> list[str]:
        """Between scripts: read anew the mounted files that the shell has not changed. Names each that both have."""
        if not (self.fs.tree.mounts and self.backend.is_virtual):
            return []
        from vcli.sandbox.mounts import refresh

        return refresh(self.fs)

    def save(self) -> bytes:
        """The files, variables, functions, directory and changes to mounts, for `Shell.load`."""
        from vcli.sandbox.state import dump

        self.require_virtual("saving state")
        return dump(self.session)

    @classmethod
    def load(cls: Callable[Keywords, Made], data: bytes, *args: Keywords.args, **keywords: Keywords.kwargs) -> Made:
        """A shell as it was saved. Limits, hosts and mounts are not part of a save: give them again, as to `Shell`.

        Data that is damaged, or from a newer vcli, raises ValueError.
        """
        from vcli.sandbox.state import load

        shell = cls(*args, **keywords)
        shell.require_virtual("loading state")
        load(shell.session, data)
        return shell

    def close(self) -> None:
        """End what the shell has started: a container, a scratch folder, MCP servers. Its forks share the last."""
        self.backend.close()
        if self.programs:
            self.programs.close(self.session)
        for server in self._servers:
            server.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def run_on(
        self,
        budget: Budget,
        script: str,
        stdin: bytes | str | Stream = b"",
        on_output: OnOutput | None = None,
        guard: Guard | None = None,
    ) -> Result:
        """As `run`. Stopping `budget` stops this script and no other, even before its turn has come."""
        stdout, stderr = _capture(budget.limits, "stdout", on_output), _capture(budget.limits, "stderr", on_output)
        stdin = encode(encodable(stdin)) if isinstance(stdin, str) else stdin
        ended = self.backend.run(encodable(script), stdin, stdout, stderr, budget, (), guard)
        return Result(stdout.value(), stderr.value(), ended.status, ended.limit)

    def write(self, path: str, content: str | bytes) -> None:
        """Put a file where scripts will find it. Raises OSError."""
        if not isinstance(content, (str, bytes, bytearray)):
            raise TypeError(f"the contents of {path} must be str or bytes, not {type(content).__name__}")
        fs = self.session.fs
        fs.makedirs(path[: path.rfind("/") + 1] or ".")
        fs.write_bytes(path, encode(encodable(content)) if isinstance(content, str) else content)
        self.backend.push(path)

    def over(self, session: Session) -> Self:
        """A shell with this one's grants, around a session that came from this one's."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), session=session, backend=Virtual(session), _servers=())
        return twin

    def require_virtual(self, what: str) -> None:
        if not self.backend.is_virtual:
            raise SetupError(f"{what} needs the virtual back end, and this shell's scripts run in a container")


def _capture(limits: Limits, name: str, on_output: OnOutput | None) -> Capture:
    return Capture(limits, "output_bytes", on_output and partial(on_output, name))


def _find_zone(name: str) -> tzinfo | None:
    from vcli.host.zones import find_zone

    return find_zone(name)
