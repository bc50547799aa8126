"""The jail on Linux: one bubblewrap for each program, with the scratch copy as its root. Version 0.6 is enough."""

from __future__ import annotations

import json
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, suppress

from vcli.fs.nodes import File, Link, Node
from vcli.fs.tree import Tree
from vcli.host.container.launch import PROCESSES, THREADS, ContainerError, last_words, memory_for
from vcli.host.jail.installs import Installs
from vcli.host.jail.kernel import shut_out_abstract_sockets, system_call_filter
from vcli.host.jail.layout import Cover, Layout, within
from vcli.host.jail.running import Command
from vcli.host.jail.scratch import Scratch
from vcli.lib.problems import Failure
from vcli.limits import LimitExceeded, Limits, Stop

_ISOLATION = """--unshare-user --unshare-pid --unshare-ipc --unshare-uts --unshare-cgroup-try --uid 1000 --gid 1000
    --hostname vcli --cap-drop ALL --new-session --die-with-parent --as-pid-1""".split()
_OWN_SETTINGS = {
    "/etc/passwd": b"root:x:0:0::/root:/bin/sh\nuser:x:1000:1000::/home/user:/bin/bash\n",
    "/etc/group": b"root:x:0:\nuser:x:1000:\n",
    "/etc/hosts": b"127.0.0.1 localhost vcli\n::1 localhost\n",
}
_MOST_WORDS = 4000  # bubblewrap takes 9000, its own options included
_SECONDS_BETWEEN_LOOKS = 0.04
_OWN_MEMORY = re.compile(rb"(?:Rss|Pss_)(?:Anon|Shmem):\s*(\d+)")
_FORBIDDEN = (
    "This system forbids user namespaces to bubblewrap. Allow them (on Ubuntu, with an AppArmor profile for bwrap; "
    "elsewhere, with the sysctl user.max_user_namespaces), or use --image with Docker or Podman"
)


class Bubblewrap:
    def __init__(self, names: Sequence[str], everything: bool, tree: Tree, network: bool) -> None:
        """Raises ContainerError."""
        if platform.system() != "Linux":
            raise ContainerError("real programs need a jail: install Docker or Podman, and give --image")
        if not (program := shutil.which("bwrap")):
            raise ContainerError(
                "real programs need a jail: install bubblewrap (apt install bubblewrap), "
                "or use --image with Docker or Podman"
            )
        self._program, self._network, self._limits = os.path.abspath(program), network, tree.limits
        self._installs = installs = Installs(tree.mounts, network, os.path.realpath(tempfile.gettempdir()))
        self.words = {name: name for name in installs.grant_all()} if everything else {}
        self.words |= {name: word for name in names if (word := installs.grant(name))}
        self.search_path, self.env = installs.search_path, installs.env
        self._read_only = [mount.path for mount in tree.mounts if mount.read_only]
        self._try()

    def lay_out(self) -> Layout:
        installs = self._installs
        extras: dict[str, Node] = {path: Link(target) for path, target in installs.links.items()}
        extras |= {path: File(0o644, data) for path, data in (_OWN_SETTINGS | installs.settings).items()}
        covers = [*installs.covers.values(), Cover("/dev"), Cover("/proc"), Cover("/.vcli")]
        return Layout(covers, extras, self._read_only)

    def start(self, scratch: Scratch, layout: Layout, command: Command, *streams: int) -> _Jailed:
        limits = f"ulimit -c 0; ulimit -f {self._limits.file_bytes // 512 + 1}"
        if _counts_threads_by_namespace():
            limits += f"; ulimit -u {THREADS} || ulimit -p {THREADS}"
        options = [*self._isolation(), *_mounts(scratch, layout, command.side)]
        options += [word for name, value in command.env.items() for word in ("--setenv", name, value)]
        script, words = command.script(limits), [command.cwd, *command.argv]
        if size := len(words) // _MOST_WORDS:  # they go in bundles, which sh unpacks
            script = f'eval "set -- $*"; {script}'
            words = [shlex.join(words[at : at + size + 1]) for at in range(0, len(words), size + 1)]
        argv = ["/bin/sh", "-c", script, "sh", *words]
        return _Jailed(self._program, options, argv, streams, self._network, self._limits)

    def _isolation(self) -> list[str]:
        return _ISOLATION if self._network else [*_ISOLATION, "--unshare-net"]

    def _try(self) -> None:
        argv = [self._program, *self._isolation(), "--ro-bind", "/", "/", "--proc", "/proc", "/bin/sh", "-c", ":"]
        try:
            tried = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, env={}, timeout=60)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise ContainerError(f"cannot run {self._program}: {error}") from None
        if tried.returncode:
            raise ContainerError(f"the jail does not start: {last_words(tried.stderr).rstrip('.')}. {_FORBIDDEN}")


def _mounts(scratch: Scratch, layout: Layout, side: str) -> Iterator[str]:
    yield from ("--bind", scratch.files, "/")
    steps = {path: ["--bind", scratch.files + path, path] for path in layout.pinned}
    for path in layout.pinned | layout.read_only:
        if any(within(path, top) for top in layout.read_only):
            steps[path] = ["--ro-bind", scratch.files + path, path]
    for path, source, is_folder in layout.covers:
        empty = ["--tmpfs", path, "--remount-ro", path] if is_folder else ["--ro-bind", "/dev/null", path]
        steps[path] = ["--ro-bind-try", source, path] if source else empty
    steps["/dev"] = ["--dev", "/dev"]
    steps["/proc"] = ["--proc", "/proc", *["--ro-bind", "/dev/null", "/proc/keys"] * os.path.exists("/proc/keys")]
    steps["/.vcli"] = ["--ro-bind", side, "/.vcli"] if side else steps["/.vcli"]
    for path in sorted(steps):
        yield from steps[path]


def _counts_threads_by_namespace() -> bool:
    """An older Linux would count the operator's other programs against the jail's limit."""
    return [int(number) for number in re.findall(r"\d+", platform.release())[:2]] >= [5, 14]


class _Jailed:
    """A thread of its own starts the jail, which dies with that thread, and watches its memory and processes."""

    def __init__(
        self, program: str, options: list[str], argv: list[str], streams: Sequence[int], network: bool, limits: Limits
    ) -> None:
        self._limits = limits
        self._first = 0  # the host's number for process 1
        self._verdict: Stop | Failure | None = None
        self._ended = threading.Event()
        started: Future[subprocess.Popen[bytes]] = Future()

        def work() -> None:
            try:
                started.set_result(self._start(program, options, argv, streams, network))
            except Exception as error:
                started.set_exception(error)
                return
            while not self._ended.wait(_SECONDS_BETWEEN_LOOKS):
                with suppress(OSError):
                    self._look()

        self._thread = threading.Thread(target=work, name="vcli-jail", daemon=True)
        self._thread.start()
        try:
            self.process = started.result()
        except BaseException:
            self._ended.set()
            raise

    def _start(
        self, program: str, options: list[str], argv: list[str], streams: Sequence[int], network: bool
    ) -> subprocess.Popen[bytes]:
        """The program's variables are among the options: in bubblewrap's own environment they would act outside."""
        if sys.platform != "linux":
            raise NotImplementedError
        if network:
            shut_out_abstract_sockets()
        news, teller = os.pipe()
        with open(news, "rb") as told:
            with ExitStack() as opened:
                opened.callback(os.close, teller)

                def handed(data: bytes) -> int:
                    opened.callback(os.close, descriptor := os.memfd_create("vcli"))
                    os.pwrite(descriptor, data, 0)
                    kept.append(descriptor)
                    return descriptor

                kept, rules = [teller], system_call_filter()
                options = [*options, "--info-fd", str(teller), *(["--seccomp", str(handed(rules))] if rules else [])]
                if any("\0" in option for option in options):
                    raise ValueError("a variable holds a null byte")
                words = handed(b"".join(os.fsencode(option) + b"\0" for option in options))
                stdin, stdout, stderr = streams
                process = subprocess.Popen(
                    [program, "--args", str(words), *argv],
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    env={},
                    cwd="/",
                    pass_fds=kept,
                    start_new_session=True,
                )
            with suppress(ValueError):  # it has failed, and says why on stderr
                self._first = json.loads(told.read())["child-pid"]
        return process

    def kill(self) -> None:
        """bubblewrap waits for process 1, and Linux lets that end only after all the others."""
        if self.process.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self._first or self.process.pid, 9)
        self.process.wait()

    def poll(self) -> bool:
        if self._verdict:
            raise self._verdict
        return False

    def finish(self) -> int:
        self._ended.set()
        self._thread.join()
        return 0

    def _look(self) -> None:
        """An ordinary user has no cgroups, root is exempt from rlimits, and neither would say what was passed."""
        root = f"/proc/{self._first}/root"
        if os.stat(f"{root}/proc").st_dev == os.stat("/proc").st_dev:
            return  # it is still being set up
        processes = [f"{root}/proc/{name}" for name in os.listdir(f"{root}/proc") if name.isdecimal()]
        room = memory_for(self._limits) - shutil.disk_usage(f"{root}/dev").used  # which holds /dev/shm
        if len(processes) > PROCESSES:
            self._verdict = Failure(f"killed: it had more than {PROCESSES} processes at once", 137)
        elif all(_memory(processes, table) > room for table in ("status", "smaps_rollup")):
            detail = f", and {memory_for(self._limits)} bytes of memory for a program"
            self._verdict = LimitExceeded("value_bytes", self._limits, detail)
        if self._verdict:
            os.kill(self._first, 9)
            self._first = 0


def _memory(processes: list[str], table: str) -> int:
    """`status` is quick, and counts twice what forks share. `smaps_rollup` is exact, where it can be read."""
    kilobytes = 0
    for process in processes:
        for name in (table, "status"):
            with suppress(OSError), open(f"{process}/{name}", "rb") as file:
                kilobytes += sum(map(int, _OWN_MEMORY.findall(file.read())))
                break
    return kilobytes << 10
