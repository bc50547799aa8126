"""Where the running script gets the time zones that have rules. Its session sets this, from what it was handed."""

from __future__ import annotations

from contextvars import ContextVar

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from datetime import tzinfo

    FindZone = Callable[[str], tzinfo | None]  # for a name in the tz database, or a POSIX rule with summer time

ZONE_SOURCE: ContextVar[FindZone | None] = ContextVar("vcli zones", default=None)
