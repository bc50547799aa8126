"""The host's end of the conversation with driver.sh, which describes the requests and replies."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import threading
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, Queue, SimpleQueue
from typing import IO, NamedTuple

from vcli.host.container.launch import ContainerError, Launch, start, start_janitor
from vcli.limits import GLANCE

Sink = Callable[[bytes], object]

RESTARTED = 0  # the serial of a reply that nobody asked for
_HERE = Path(__file__).parent
_SEPARATOR = b"\x1e"
_MARK_LENGTH = 24
_LONGEST_REPLY = 64
_BLOCKS_AHEAD = 16  # with this many unread, a script that floods its output has to wait


class Reply(NamedTuple):
    serial: int
    status: int


Event = tuple[int, bytes | Reply | None]  # 0 for stdout or 1 for stderr, and what came on it: None is its end


class Restarted(Exception):
    """Something inside killed the driver, and every process went with it."""


def _program(mark: str) -> bytes:
    driver, shell = ((_HERE / name).read_text() for name in ("driver.sh", "shell.sh"))
    return f"mark={mark} shell={shlex.quote(shell)}\n{driver}".encode()


def driver_command() -> list[str]:
    """Process 1 reads its program from stdin, which keeps it out of what `ps` shows."""
    return ["sh", "-c", f'eval "$(head -c {len(_program("x" * _MARK_LENGTH))})"']


class Driver:
    """Starts the container. Threads do the reading and writing, so that nothing inside can block the caller."""

    def __init__(self, launch: Launch) -> None:
        mark = self._mark = os.urandom(_MARK_LENGTH // 2).hex()
        self._serial = RESTARTED
        self._outgoing: SimpleQueue[bytes | None] = SimpleQueue()
        self._events: Queue[Event] = Queue(_BLOCKS_AHEAD)
        self._open_streams = 2
        self._outgoing.put(_program(mark))
        janitor = start_janitor(launch.removal)
        try:
            client = start(launch.start, subprocess.PIPE, subprocess.PIPE, subprocess.PIPE)
        except ContainerError:
            janitor.communicate()
            raise
        self.close = weakref.finalize(self, _remove, janitor, client, self._outgoing, self._events)
        threading.Thread(target=_write, args=(client.stdin, self._outgoing), daemon=True).start()
        for number, pipe in enumerate((client.stdout, client.stderr)):
            threading.Thread(target=_read, args=(pipe, number, mark, self._events), daemon=True).start()

    def send(self, action: str, data: bytes = b"") -> int:
        """Give the serial that the reply will have."""
        self._serial += 1
        self._outgoing.put(f"\n{self._mark} {self._serial} {action} {len(data)}\n".encode() + data)
        return self._serial

    def wait(self, serial: int, sinks: Sequence[Sink], check: Callable[[], None], *, may_restart: bool = False) -> int:
        """Pass stdout and stderr to `sinks` until the reply has come on both, and give its status."""
        statuses: dict[int, int] = {}
        while len(statuses) < 2:
            check()
            if not (self._open_streams and self.close.alive):
                raise ContainerError("the container has ended")
            try:
                number, event = self._events.get(timeout=GLANCE)
            except Empty:
                continue
            if event is None:
                self._open_streams -= 1
            elif isinstance(event, bytes):
                if event and number not in statuses:
                    sinks[number](event)
            elif event.serial == serial:
                statuses[number] = event.status
            elif event.serial == RESTARTED and not may_restart:
                raise Restarted
        return statuses[0]


def _write(pipe: IO[bytes], outgoing: SimpleQueue[bytes | None]) -> None:
    with suppress(OSError), pipe:  # the readers report a container that has gone
        while (data := outgoing.get()) is not None:
            pipe.write(data)
            pipe.flush()


def _read(pipe: IO[bytes], number: int, mark: str, events: Queue[Event]) -> None:
    pattern = re.compile(_SEPARATOR + mark.encode() + rb" (\d{1,12}) (\d{1,3})\n")
    data = b""
    with pipe:
        while block := os.read(pipe.fileno(), 1 << 16):
            data += block
            while reply := pattern.search(data):
                events.put((number, data[: reply.start()]))
                events.put((number, Reply(int(reply[1]), int(reply[2]))))
                data = data[reply.end() :]
            held = data.rfind(_SEPARATOR, -_LONGEST_REPLY)  # the rest of a reply may be still to come
            settled, data = (data, b"") if held < 0 else (data[:held], data[held:])
            events.put((number, settled))
    events.put((number, None))


def _remove(
    janitor: subprocess.Popen[bytes],
    client: subprocess.Popen[bytes],
    outgoing: SimpleQueue[bytes | None],
    events: Queue[Event],
) -> None:
    outgoing.put(None)
    events.maxsize = 0  # nobody reads any more, and the readers must not wait for room
    with suppress(Empty):
        for _ in range(_BLOCKS_AHEAD):
            events.get_nowait()
    janitor.communicate()
    with suppress(subprocess.TimeoutExpired):
        client.wait(5)
    client.kill()
    client.wait()
