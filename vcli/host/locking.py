"""A lock between processes. The system lets go of it when its holder dies, however that dies."""

from __future__ import annotations

import os
import sys
from contextlib import suppress


def lock(path: str) -> int | None:
    """A descriptor that holds the lock, or None if another process has it. It does not keep a process from itself."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    with suppress(BlockingIOError, PermissionError, FileNotFoundError):
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            os.lockf(descriptor, os.F_TLOCK, 0)
        if os.path.samestat(os.fstat(descriptor), os.stat(path)):  # else its last holder removed it meanwhile
            return descriptor
    os.close(descriptor)
    return None
