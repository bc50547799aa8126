"""Real programs as verbs. Each run brings a scratch copy up to date, runs jailed in it, and reads back what changed."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Protocol

from vcli.core.call import Call
from vcli.core.pipe import Pipe
from vcli.core.streams import Channel, FileStream
from vcli.core.verb import Verb
from vcli.fs.tree import Tree
from vcli.host.container.launch import ContainerError
from vcli.host.jail.layout import Layout
from vcli.host.jail.mirror import Mirror
from vcli.host.jail.running import BROKEN, Command, Jailed, Run, has_input
from vcli.host.jail.scratch import Scratch
from vcli.lib.problems import Failure, SetupError
from vcli.limits import files_full
from vcli.shell.values import DEFAULT_PATH

if TYPE_CHECKING:
    from vcli.core.call import Process
    from vcli.shell.session import Session

_DESCRIPTOR = re.compile(r"(?:^|(?<==))/dev/fd/([3-9]|[1-9]\d{1,5})$")
_MOST_PROBLEMS = 10


class Jail(Protocol):
    words: dict[str, str]  # for each granted name that is installed, what runs it
    search_path: list[str]
    env: dict[str, str]

    def lay_out(self) -> Layout: ...
    def start(self, scratch: Scratch, layout: Layout, command: Command, *streams: int) -> Jailed: ...


class Programs:
    """The grant, which a shell shares with its forks. Raises SetupError if there is no jail, or no such program."""

    def __init__(
        self, names: str | Sequence[str], tree: Tree, image: str | None, runtime: str | None, network: bool
    ) -> None:
        named = [
            name for some in ([names] if isinstance(names, str) else names) for name in re.findall(r"[^\s,]+", some)
        ]
        self._grants_all = "all" in named
        named = [name for name in dict.fromkeys(named) if name != "all"]
        asked = [*named, "python3"] if "python" in named else named
        self._jail = _open_jail(asked, self._grants_all, tree, image, runtime, network)
        self._words = words = self._jail.words
        if "python3" in words:
            words.setdefault("python", words["python3"])
        if missing := [name for name in named if name not in words]:
            raise SetupError(f"cannot grant {', '.join(missing)}: not found {f'in {image}' if image else 'on PATH'}")
        self._named = {os.path.basename(name): words[name] for name in named}
        if python := self._named.get("python3") or self._named.get("python"):  # models say either
            self._named = {"python3": python, "python": python} | self._named
        self._network = network
        self._lock = threading.Lock()
        self._idle: list[Mirror] = []
        self._busy: dict[Tree, list[Mirror]] = {}  # a tree's mirror, once for each of its programs

    def grant(self, session: Session) -> None:
        """One that is named takes the place of a verb of that name. The rest are found where no verb is."""
        for name, word in self._named.items():
            session.register(self._verb(name, word))
        session.registry.fallback = self._find
        self._owner = weakref.ref(session)

    @property
    def names(self) -> list[str]:
        return list(self._named)

    @property
    def description(self) -> str:
        """For the model."""
        which = "any that is installed, such as python3, cc and ./a.out" if self._grants_all else " ".join(self._named)
        network = "" if self._network else " They have no network, so nothing can be installed."
        return f"Real programs, which work on these same files: {which}. Use them to check your work.{network}"

    def _find(self, word: str) -> Verb | None:
        """For a name that the registry lacks, or the path of a file that the shell cannot run itself."""
        name = word.rpartition("/")[2]
        if name != word:
            name = re.sub(r"(?<=^python3)\.\d+$", "", name) if name not in self._named else name  # as in a virtualenv
            return self._verb(word, word) if self._grants_all or name in self._named else None
        found = self._grants_all and self._words.get(name)
        return self._verb(name, found) if found else None

    def close(self, session: Session | None = None) -> None:
        """Remove the idle scratch copies, unless it is only a fork that closes. One is made again if need be."""
        with self._lock:
            idle, self._idle = (self._idle, []) if session is None or session is self._owner() else ([], self._idle)
        for mirror in idle:
            mirror.scratch.close()

    def _verb(self, name: str, word: str) -> Verb:
        return _Program(name, "The real program, in a jail", partial(self._run, word), usage="[ARG]...", raw=True)

    def _run(self, word: str, call: Call) -> int:
        del call.args[0]
        try:
            with self._mirror(call.fs.tree) as mirror, _side_files(call, mirror.scratch) as (side, args):
                command = Command(
                    [word, *args],
                    call.fs.cwd,
                    self._environment(call),
                    call.fs.umask,
                    has_input(call.stdin.stream),
                    call.stdout.stream is call.stderr.stream,
                    side,
                    call.fs.tree,
                )
                try:
                    status = Run(call, mirror).run(partial(self._jail.start, mirror.scratch, mirror.layout, command))
                finally:
                    problems, mirror.problems = list(dict.fromkeys(mirror.problems)), []
        except ContainerError as error:
            raise Failure(str(error), BROKEN) from None
        for problem in problems[:_MOST_PROBLEMS]:
            call.warn(problem)
        return status or int(bool(problems))

    def _environment(self, call: Call) -> dict[str, str]:
        """The shell's usual PATH stands for the operator's, or the image's."""
        usual = str(DEFAULT_PATH.value)
        env = self._jail.env | dict(call.env)
        if "PATH" in env:
            env["PATH"] = f":{env['PATH']}:".replace(f":{usual}:", f":{':'.join(self._jail.search_path)}:{usual}:")[
                1:-1
            ]
        return {"PATH": ":".join([*self._jail.search_path, usual])} | env

    @contextmanager
    def _mirror(self, tree: Tree) -> Iterator[Mirror]:
        """One tree's programs share a mirror. An idle one serves any fork, and moves only what differs."""
        with self._lock:
            uses = self._busy.get(tree) or []
            self._idle.sort(key=lambda mirror: mirror.last_tree is tree)
            mirror = uses[0] if uses else self._idle.pop() if self._idle else None
            if mirror is None:
                mirror = Mirror(Scratch(), self._jail.lay_out())
            self._busy[tree] = [*uses, mirror]
        try:
            yield mirror
        finally:
            with self._lock:
                self._busy[tree].pop()
                if not self._busy[tree]:
                    del self._busy[tree]
                    self._idle += [mirror] if mirror.is_settled else []


class _Program(Verb):
    is_shipped = True

    def run(self, process: Process, name: str, args: list[str]) -> int:
        """With a word before them, which `_run` drops, the arguments are the program's own, even `--help`."""
        return super().run(process, name, ["--", *args])


def _open_jail(
    names: list[str], everything: bool, tree: Tree, image: str | None, runtime: str | None, network: bool
) -> Jail:
    if image:
        from vcli.host.jail.image import Image

        return Image(names, everything, tree, network, image, runtime)
    if runtime:
        raise SetupError("--runtime names Docker or Podman, which need --image too")
    from vcli.host.jail.bubblewrap import Bubblewrap

    return Bubblewrap(names, everything, tree, network)


@contextmanager
def _side_files(call: Call, scratch: Scratch) -> Iterator[tuple[str, list[str]]]:
    """Arguments such as /dev/fd/63, from `<( )`, become files in a folder of the program's own.

    Gives that folder, if there is need of one, and the arguments.
    """
    fds = call.process.fds
    numbers = {int(found[1]) for arg in call.args if (found := _DESCRIPTOR.search(arg))} & fds.keys()
    inputs = {
        number
        for number in numbers
        if (isinstance(stream := fds[number], FileStream) and stream.mode == "r")
        or (isinstance(stream, Pipe) and call.process.reads_from(number))
    }
    if not inputs:
        yield "", call.args
        return
    side, room = tempfile.mkdtemp(dir=scratch.path), call.budget.limits.file_bytes
    try:
        for number in inputs:
            with open(os.path.join(side, str(number)), "wb") as file:
                for chunk in Channel(fds[number], call.budget).chunks():
                    if (room := room - file.write(chunk)) < 0:
                        raise files_full(call.budget.limits)
        yield (
            side,
            [_DESCRIPTOR.sub(lambda at: f"/.vcli/{at[1]}" if int(at[1]) in inputs else at[0], a) for a in call.args],
        )
    finally:
        shutil.rmtree(side, ignore_errors=True)
