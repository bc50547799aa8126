"""`functools.cached_property` without the lock that it takes in Python 3.11, which costs more than most of the work."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from functools import cached_property as lazy
else:

    class lazy:
        def __init__(self, work):
            self._work = work

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            setattr(instance, self._work.__name__, value := self._work(instance))
            return value


__all__ = ["lazy"]
