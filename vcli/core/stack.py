"""Recursion past Python's own limit, which belongs to the host and is left alone."""

from __future__ import annotations

import sys

from vcli.limits import Budget, Cancelled, LimitExceeded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    Value = TypeVar("Value")

_MOST_FRAMES = 500  # on one thread, however high the host has set its limit: the C stack does not grow with that
_PROBE: tuple[Any, ...] = (int,)
for _ in range(300):
    _PROBE = (_PROBE,)


def with_stack_room(work: Callable[[], Value], budget: Budget) -> Value:
    """Call `work`: here while half of Python's stack is free, and else on a fresh thread, whose stack is empty."""
    return work() if _has_room() else _on_fresh_thread(work, budget)


def _has_room() -> bool:
    try:
        isinstance(0, _PROBE)  # calls made in C have no frames, yet count towards the limit, as this recursion does
        sys._getframe(min(sys.getrecursionlimit() // 2, _MOST_FRAMES))
    except RecursionError:
        return False
    except ValueError:
        return True
    return False


def _on_fresh_thread(work: Callable[[], Value], budget: Budget) -> Value:
    import threading
    from contextvars import copy_context

    values: list[Value] = []
    errors: list[BaseException] = []

    def carry_on() -> None:
        try:
            values.append(work())
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=copy_context().run, args=[carry_on], name="vcli-stack")
    try:
        thread.start()
    except RuntimeError:  # the host has no thread to spare
        raise LimitExceeded("depth", budget.limits) from None
    try:
        thread.join()
    except KeyboardInterrupt:
        budget.root.stop(Cancelled())
        thread.join()
        raise
    if errors:
        raise errors.pop()
    return values[0]
