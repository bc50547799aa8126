"""Joins a jailed process to a verb's streams. Threads do the reading and writing, so nothing inside can block us."""

from __future__ import annotations

import os
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import copy_context
from queue import Empty, SimpleQueue
from typing import NamedTuple, Protocol

from vcli.core.call import Call
from vcli.core.pipe import BrokenPipe, Pipe
from vcli.core.streams import BytesSource, Stream
from vcli.fs.tree import Tree
from vcli.host.container.launch import last_words
from vcli.host.jail.mirror import Mirror
from vcli.lib.problems import Failure
from vcli.limits import GLANCE, LimitExceeded, Stop

BROKEN = 125  # as Docker's own failures
_CHUNK = 1 << 16
_IN_STEP = 1 << 20  # of a pipe's bytes, these first ones wait for the files that were written before them
_CHUNKS_AHEAD = 64
_IN_FLIGHT = 8 << 20  # more than the pipes and sockets between us and a container can hold


class Command(NamedTuple):
    argv: Sequence[str]
    cwd: str
    env: dict[str, str]
    umask: int
    has_input: bool
    one_output: bool  # stderr goes where stdout does, so their order is to be kept
    side: str  # a host folder to show at /.vcli, or ""
    tree: Tree

    def script(self, before: str, after: str = ":") -> str:
        """For process 1, which is `sh`, with the directory and then `argv` as its arguments. All else ends with it.

        It writes a line and waits for one, so that nothing runs in a jail that vcli was killed in the making of.
        """
        return (
            f'{"exec 2>&1; " * self.one_output}echo && read -r _ && cd "$1" || exit 125; shift; umask {self.umask:o}; '
            f'{{ {before}; }} 2>/dev/null; (exec "$@"); set -- $?; {{ {after}; }} 2>/dev/null; exit $1'
        )


class Jailed(Protocol):
    """A started jail. Its first byte on stdout says that it works; until then, what it says is the runtime's."""

    process: subprocess.Popen[bytes]

    def kill(self) -> None:
        """End all that is inside."""

    def poll(self) -> bool:
        """Raise if it has passed a limit. Says whether the program has ended, and its input must be closed."""

    def finish(self) -> int:
        """Once it has ended: how many bytes it took from its input that the program did not read."""


Start = Callable[[int, int, int], Jailed]  # given stdin, stdout and stderr


def has_input(stream: Stream) -> bool:
    """A terminal counts as empty: a program has none."""
    return not stream.is_terminal and not (type(stream) is BytesSource and stream.position >= len(stream.buffer))


class _Output:
    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.held: list[bytes] = []
        self.in_step = _IN_STEP if isinstance(stream, Pipe) else 0


class Run:
    """One program, from its start to the end of its last descendant."""

    def __init__(self, call: Call, mirror: Mirror) -> None:
        self._call, self._mirror = call, mirror
        self._outputs = [_Output(call.stdout.stream), _Output(call.stderr.stream)]
        self._events: SimpleQueue[tuple[int, bytes]] = SimpleQueue()
        self._room = threading.Semaphore(_CHUNKS_AHEAD)
        self._feeding = call.budget.child()
        self._fed: deque[bytes] = deque()
        self._threads: list[threading.Thread] = []
        self._open_outputs = 0
        self._has_started = self._is_over = False

    def run(self, start: Start) -> int:
        """Give the status. What is held for a pipe goes out after the files have come back."""
        with self._mirror.lent(self._call.fs, self._call.budget):
            status = self._supervise(start)
        with suppress(BrokenPipe):
            self._flush()
        return status

    def _supervise(self, start: Start) -> int:
        stdin = self._call.stdin.stream
        (unread, feed), *outputs = os.pipe(), os.pipe(), os.pipe()
        try:
            jailed = start(unread, outputs[0][1], outputs[1][1])
        except BaseException:
            for descriptor in (unread, feed, outputs[0][0], outputs[1][0]):
                os.close(descriptor)
            raise
        finally:
            for _, end in outputs:
                os.close(end)
        try:
            for number, (end, _) in enumerate(outputs):
                self._thread(self._read, number, end)
                self._open_outputs += 1
            self._relay(jailed, feed)
            status = jailed.process.wait()
            return 128 - status if status < 0 else status
        finally:
            self._feeding.stop(Stop())
            if not self._has_started:
                os.close(feed)
            jailed.kill()
            self._is_over = True
            self._room.release(2)
            with open(unread, "rb") as rest:
                left = len(rest.read()) + jailed.finish()
            for thread in self._threads:
                thread.join()
            if left and self._fed:
                stdin.give_back(b"".join(self._fed)[-left:])

    def _relay(self, jailed: Jailed, feed: int) -> None:
        call, mirror, outputs = self._call, self._mirror, self._outputs
        complaint = []
        while self._open_outputs:
            call.budget.before_blocking()
            if jailed.poll():
                self._feeding.stop(Stop())
            if self._has_started and mirror.is_due(awaited=any(output.held for output in outputs)):
                mirror.refresh(call.fs, call.budget)
                self._flush()
            try:
                number, data = self._events.get(timeout=GLANCE)
            except Empty:
                continue
            self._room.release()
            self._open_outputs -= not data
            if self._has_started:
                self._pass_on(number, data)
            elif number:
                complaint.append(data)
            elif data:
                self._has_started = True
                self._thread(self._feed, call.stdin.stream, feed)
                self._pass_on(1, b"".join(complaint))
                self._pass_on(0, data[1:])
        jailed.poll()
        if not self._has_started:
            raise Failure(f"the jail did not start: {last_words(b''.join(complaint))}", BROKEN)

    def _pass_on(self, number: int, data: bytes) -> None:
        if data:
            output = self._outputs[number]
            output.held.append(data)
            output.in_step -= len(data)
            if output.in_step < 0:
                self._flush([output])

    def _flush(self, outputs: Sequence[_Output] = ()) -> None:
        for output in outputs or self._outputs:
            data, output.held = b"".join(output.held), []
            if data:
                output.stream.write(data, self._call.budget)

    def _thread(self, work: Callable[..., None], *arguments: object) -> None:
        thread = threading.Thread(target=copy_context().run, args=(work, *arguments), name="vcli-program", daemon=True)
        thread.start()
        self._threads.append(thread)

    def _read(self, number: int, descriptor: int) -> None:
        with open(descriptor, "rb", buffering=0) as pipe:
            while data := pipe.read(_CHUNK):  # to the end, since a runtime that cannot write is slow to stop
                if not self._is_over and self._room.acquire():
                    self._events.put((number, data))
        self._events.put((number, b""))

    def _feed(self, stdin: Stream, descriptor: int) -> None:
        """Keeps the last that it sent, since what the program leaves unread belongs to the next reader."""
        budget, fs, mirror = self._feeding, self._call.fs, self._mirror
        kept, in_step = 0, _IN_STEP if isinstance(stdin, Pipe) else 0
        with open(descriptor, "wb") as pipe:
            try:
                pipe.write(b"\n")
                pipe.flush()
                while has_input(stdin) and (data := stdin.take(budget, _CHUNK)):
                    try:
                        budget.tick()
                        if (in_step := in_step - len(data)) > 0 and mirror.is_behind(fs):
                            while not mirror.is_due(awaited=True):
                                budget.sleep(GLANCE)
                            mirror.refresh(fs, budget)
                    except BaseException:
                        stdin.give_back(data)
                        raise
                    self._fed.append(data)
                    kept += len(data)
                    while kept > _IN_FLIGHT:
                        kept -= len(self._fed.popleft())
                    pipe.write(data)
                    pipe.flush()
            except OSError:
                pass  # the input is closed, or unreadable: to the program it has ended
            except Stop as stop:
                if isinstance(stop, LimitExceeded):
                    self._call.budget.root.stop(stop)
