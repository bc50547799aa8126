"""The signals that ask a process to end."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def _numbers(names: str) -> list[int]:
    return [getattr(signal, name) for name in names.split() if hasattr(signal, name)]


ENDING = _numbers("SIGINT SIGTERM SIGHUP SIGQUIT SIGBREAK")
# Schedulers and `ulimit -t` end a process with these. Where there is a handler, they mean something else.
_ENDING_BY_DEFAULT = _numbers("SIGXCPU SIGALRM SIGUSR1 SIGUSR2")


class _Handler:
    def __init__(self, tell: Callable[[int], object]) -> None:
        self._tell = tell

    def __call__(self, number: int, frame: object, /) -> None:
        self._tell(number)


@contextmanager
def handling(handler: Callable[[int], object]) -> Iterator[None]:
    """One that is ignored, as under nohup, stays so. Only the main thread can do this; on others it does nothing."""
    is_main = threading.current_thread() is threading.main_thread()
    former = {
        number: found
        for number in ENDING + _ENDING_BY_DEFAULT
        if is_main and (found := signal.getsignal(number)) not in (None, signal.SIG_IGN)
        if number in ENDING or found == signal.SIG_DFL or isinstance(found, _Handler)
    }
    try:
        for number in former:
            signal.signal(number, _Handler(handler))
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
