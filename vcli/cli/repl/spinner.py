"""The time spent waiting, on a line of the terminal that is wiped when the wait ends."""

from __future__ import annotations

from itertools import cycle
from threading import Event, Thread
from time import monotonic

from vcli.cli.repl.styles import harmless
from vcli.cli.stdio import Output, is_terminal
from vcli.core.pipe import BrokenPipe

FRAME = 0.1  # seconds


class Spinner:
    def __init__(self, output: Output) -> None:
        self._output = output
        self._running: tuple[Thread, Event] | None = None

    def start(self, label: str, after: float = FRAME) -> None:
        if is_terminal(self._output.file):
            stopped = Event()
            thread = Thread(target=self._spin, args=(harmless(label), after, stopped), daemon=True)
            thread.start()
            self._running = thread, stopped

    def stop(self) -> None:
        if running := self._running:
            self._running = None
            running[1].set()
            running[0].join()

    def _spin(self, label: str, after: float, stopped: Event) -> None:
        began, line = monotonic(), ""
        try:
            for frame in cycle("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"):
                if stopped.wait(FRAME if line else after):
                    break
                line = f"{frame} {label}, {monotonic() - began:.1f}s"
                self._output.print(f"\r{line}", end="")
            if line:
                self._output.print(f"\r{' ' * len(line)}\r", end="")
        except (OSError, BrokenPipe):  # the terminal has gone
            return
