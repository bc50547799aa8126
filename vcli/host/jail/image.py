"""The jail with `--image`: a container of Docker or Podman for each program, with the scratch copy mounted in it."""

from __future__ import annotations

import csv
import io
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress

from vcli.fs.tree import Tree, join
from vcli.host.container.docker import PROXY_VARIABLES, confinement
from vcli.host.container.launch import ContainerError, find_runtime, last_words, run_tool, start, start_janitor
from vcli.host.jail.layout import Layout, within
from vcli.host.jail.running import Command
from vcli.host.jail.scratch import Scratch

# An image has files of its own in these, so the virtual ones are mounted among them, and not over them.
_ITS_OWN = set(
    """/ /bin /etc /home /lib /lib64 /opt /root /run /sbin /usr /usr/bin /usr/lib /usr/local /usr/local/bin
    /usr/local/lib /usr/sbin /usr/share /usr/src /var /var/lib""".split()
)
_NOT_OURS = ("/dev", "/proc", "/sys", "/.vcli")
_SECONDS_TO_PULL = 600
_SURVEY = """true >/.vcli/mine && echo yes || echo no; echo "$PATH"; IFS=:
for folder in $PATH; do for f in "$folder"/*; do [ -f "$f" ] && [ -x "$f" ] && echo "${f##*/}"; done; done; :"""
# The runtime takes all the input that it is offered, so at the end the rest is counted, for the next reader's sake.
_COUNT_THE_REST = 'true >/.vcli/ended && left=$(wc -c) && true >"/.vcli/left-$((left))"'


class Image:
    def __init__(
        self, names: Sequence[str], everything: bool, tree: Tree, network: bool, image: str, runtime: str | None
    ) -> None:
        """Raises ContainerError."""
        self._runtime, self._image = find_runtime(runtime, ("docker", "podman")), image
        self._network, self._limits = network, tree.limits
        self._read_only = [mount.path for mount in tree.mounts if mount.read_only]
        self._user = "0:0"
        with tempfile.TemporaryDirectory() as folder:
            survey = self._argv(_new_name(), [_mount(folder, "/.vcli")], _SURVEY)
            answer = run_tool(survey, seconds=_SECONDS_TO_PULL)
        if answer.returncode or answer.stdout.count(b"\n") < 2:
            raise ContainerError(f"{self._runtime} could not run sh in {image}: {last_words(answer.stderr)}")
        root_is_operator, path, *installed = answer.stdout.decode(errors="replace").splitlines()
        if root_is_operator != "yes" and sys.platform != "win32":  # as with Docker's daemon, and not rootless
            self._user = f"{os.geteuid()}:{os.getegid()}"
        self.words = {name: name for name in installed if everything or name in names} | {
            n: n for n in names if "/" in n
        }
        self.search_path = path.split(":")
        self.env: dict[str, str] = {}

    def lay_out(self) -> Layout:
        return Layout([], {}, self._read_only)

    def start(self, scratch: Scratch, layout: Layout, command: Command, *streams: int) -> _Jailed:
        notes = command.side or tempfile.mkdtemp(dir=scratch.path)
        places = [*_places(command.tree, "/"), *layout.read_only]
        places += [path for path in layout.pinned if any(within(path, top) for top in places)]
        layout.never_links.update(places)
        flags = [_mount(notes, "/.vcli")]
        for path in sorted(set(places)):
            if not os.path.islink(source := scratch.files + path) and os.path.exists(source):
                flags.append(_mount(source, path, any(within(path, top) for top in layout.read_only)))
        flags += [f"--env={name}={value}" for name, value in command.env.items()]
        unset = " ".join(name for name in PROXY_VARIABLES if name not in command.env)
        script = command.script(f"unset {unset} _", _COUNT_THE_REST if command.has_input else ":")
        name = _new_name()
        argv = [*self._argv(name, flags, script), "sh", command.cwd, *command.argv]
        return _Jailed(argv, [self._runtime, "rm", "--force", name], notes, streams)

    def _argv(self, name: str, flags: list[str], script: str) -> list[str]:
        """The image is read-only, or what a program wrote there would be lost without a word."""
        own = ["--read-only", f"--user={self._user}", "--workdir=/", "--entrypoint=sh"]
        limits = confinement(name, self._network, self._limits)
        return [self._runtime, "run", *limits, *own, *flags, "--", self._image, "-c", script]


def _new_name() -> str:
    return f"vcli-{os.urandom(6).hex()}"


def _places(tree: Tree, folder: str) -> Iterator[str]:
    for name, node in tree.entries(folder, tree.nodes[folder]):  # type: ignore[arg-type]
        if (path := join(folder, name)) in _ITS_OWN and node.kind == "d" and not tree.mount_of(path):
            yield from _places(tree, path)
        elif node.kind in "-d" and path not in _NOT_OURS:
            yield path


def _mount(source: str, target: str, read_only: bool = False) -> str:
    """Both runtimes read it as CSV, so no name can add a field."""
    line = io.StringIO()
    csv.writer(line).writerow(["type=bind", f"source={source}", f"target={target}", *["readonly"] * read_only])
    return "--mount=" + line.getvalue().removesuffix("\r\n")


class _Jailed:
    def __init__(self, argv: list[str], removal: list[str], notes: str, streams: Sequence[int]) -> None:
        self._notes = notes
        self._janitor = start_janitor([removal])
        try:
            self.process = start(argv, *streams)
        except BaseException:
            self._janitor.communicate()
            raise

    def kill(self) -> None:
        if (self.process.poll() or 0) < 0 or self.process.returncode is None:
            self._janitor.communicate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(5)
            self.process.kill()
            self.process.wait()

    def poll(self) -> bool:
        return os.path.lexists(os.path.join(self._notes, "ended"))

    def finish(self) -> int:
        if self._janitor.returncode is None:
            self._janitor.kill()
            self._janitor.communicate()
        counts = [name[5:] for name in os.listdir(self._notes) if name.startswith("left-")]
        shutil.rmtree(self._notes, ignore_errors=True)
        return int(counts[0]) if counts and counts[0].isdecimal() else 0
