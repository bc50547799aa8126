"""Saved state in one file. A frame is appended and synced, and only then does the header count it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from vcli.host.locking import lock
from vcli.host.state.format import HEADER_SIZE, Header, StateError, read_header, unseal

_held: dict[str, FileStore] = {}  # the system's locks do not keep one process from itself


class FileStore:
    def __init__(self, path: str) -> None:
        self._path = os.path.realpath(path)
        self._header = Header()
        if _held.setdefault(self._path, self) is not self:
            raise StateError("another writer has it open")
        try:
            with _reported("it cannot be opened"):
                descriptor = lock(self._path + ".lock")
            if descriptor is None:
                raise StateError("another writer has it open")
            self._lock = descriptor
        except BaseException:
            del _held[self._path]
            raise

    def read(self) -> bytes | None:
        if not os.path.exists(self._path):
            return None
        with _reported("it cannot be read"), open(self._path, "rb") as file:
            data = file.read()
        if not data:
            return None  # as mktemp leaves it
        self._header = read_header(data)
        return unseal(data)

    def append(self, frame: bytes) -> None:
        header = self._header.after(frame)
        with _reported("it cannot be saved"), open(self._path, "r+b") as file:
            file.truncate(HEADER_SIZE + self._header.length)
            for offset, data in (HEADER_SIZE + self._header.length, frame), (0, header.encode()):
                file.seek(offset)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        self._header = header

    def replace(self, frame: bytes) -> None:
        header, spare = Header().after(frame), self._path + ".new"
        try:
            with _reported("it cannot be saved"):
                with open(spare, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                    file.writelines([header.encode(), frame])
                    file.flush()
                    os.fsync(file.fileno())
                os.replace(spare, self._path)
        finally:
            with suppress(OSError):
                os.remove(spare)
        self._header = header

    def close(self) -> None:
        if _held.get(self._path) is self:
            with suppress(OSError):  # Windows keeps a file that is open
                os.remove(self._path + ".lock")
            os.close(self._lock)
            del _held[self._path]


@contextmanager
def _reported(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StateError(f"{what}: {error.strerror}") from error
