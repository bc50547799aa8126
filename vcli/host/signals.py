"""The signals that ask a process to end."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

ENDING = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT") if hasattr(signal, name)]


@contextmanager
def handling(handler: Callable[[int], object]) -> Iterator[None]:
    """One that is ignored, as under nohup, stays so. Only the main thread can do this; on others it does nothing."""
    is_main = threading.current_thread() is threading.main_thread()
    former = {n: found for n in ENDING if is_main and (found := signal.getsignal(n)) not in (None, signal.SIG_IGN)}
    try:
        for number in former:
            signal.signal(number, lambda number, _: handler(number))
        yield
    finally:
        for number, found in former.items():
            signal.signal(number, found)


@contextmanager
def postponed() -> Iterator[None]:
    """They take effect when the block ends."""
    received: list[int] = []
    try:
        with handling(received.append):
            yield
    finally:
        for number in received[:1]:
            signal.raise_signal(number)
