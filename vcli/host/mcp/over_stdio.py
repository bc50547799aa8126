"""An MCP server as a child process: one message a line on its stdin and stdout. Its stderr is the operator's."""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import sys
import weakref
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import IO

from vcli.lib.mcp import Json, RpcError, cancellation, declining
from vcli.limits import GLANCE, Budget

LONGEST_MESSAGE = 256 << 20
GRACE = 1  # seconds for it to end by itself, and again after it is told to
# Of the operator's environment, it gets only what a program needs to run.
INHERITED = """PATH HOME USER LOGNAME SHELL TERM LANG LC_ALL TMPDIR APPDATA LOCALAPPDATA HOMEDRIVE HOMEPATH PATHEXT
    SYSTEMDRIVE SYSTEMROOT TEMP USERNAME USERPROFILE""".split()

Waiting = dict[object, SimpleQueue[Json]]


class StdioChannel:
    version = ""

    def __init__(self, argv: list[str], env: dict[str, str], cwd: str | None) -> None:
        env = {name: os.environ[name] for name in INHERITED if name in os.environ} | env
        program = shutil.which(argv[0], path=env.get("PATH")) or argv[0]  # on Windows npx is npx.cmd
        try:
            process = subprocess.Popen(
                [program, *argv[1:]],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=env,
                cwd=cwd,
                start_new_session=True,
            )
        except OSError as error:
            raise RpcError(None, f"the server cannot be started: {error.strerror}") from None
        self._waiting: Waiting = {}
        self._outbox: SimpleQueue[Json | None] = SimpleQueue()  # a server that reads nothing must not hold up a script
        self._reader = Thread(target=_read, args=(process.stdout, self._waiting, self._outbox), daemon=True)
        self._reader.start()
        Thread(target=_write, args=(process.stdin, self._outbox), daemon=True).start()
        self._process = process
        self._end = weakref.finalize(self, _end, process, self._outbox)

    @property
    def is_open(self) -> bool:
        return self._reader.is_alive() and self._process.poll() is None

    def exchange(self, message: Json, budget: Budget, schema: Json | None = None) -> Json:
        if "id" not in message:
            self._outbox.put(message)
            return {}
        inbox = self._waiting[message["id"]] = SimpleQueue()
        self._outbox.put(message)
        try:
            while True:
                was_open = self.is_open
                with suppress(Empty):
                    return inbox.get(timeout=GLANCE if was_open else 10 * GLANCE)
                if not was_open:
                    self.close()
                    raise RpcError(
                        None, f"the server ended, with status {self._process.returncode}, before it answered"
                    )
                budget.before_blocking()
        except BaseException:
            self._outbox.put(cancellation(message))
            raise
        finally:
            del self._waiting[message["id"]]

    def close(self) -> None:
        self._end()


def _read(stdout: IO[bytes], waiting: Waiting, outbox: SimpleQueue[Json | None]) -> None:
    """Servers print banners and logs among their messages, and those are passed over."""
    with stdout:
        while (line := stdout.readline(LONGEST_MESSAGE)).endswith(b"\n"):
            with suppress(ValueError, RecursionError, LookupError, TypeError):
                message = json.loads(line)
                if "method" not in message:
                    waiting[message["id"]].put(message)
                elif "id" in message:
                    outbox.put(declining(message))


def _write(stdin: IO[bytes], outbox: SimpleQueue[Json | None]) -> None:
    with suppress(OSError), stdin:
        while message := outbox.get():
            stdin.write(json.dumps(message).encode() + b"\n")
            stdin.flush()


def _end(process: subprocess.Popen[bytes], outbox: SimpleQueue[Json | None]) -> None:
    """By the end of its input, and then by signals to its group: npx and uvx leave the server to a child."""
    outbox.put(None)
    for is_final in (False, True):
        with suppress(subprocess.TimeoutExpired):
            process.wait(GRACE)
            return
        with suppress(OSError):
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL if is_final else signal.SIGTERM)
    process.wait()
