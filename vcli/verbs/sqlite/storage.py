"""A database's virtual file: reading it whole, taking turns to write, and writing it back."""

from __future__ import annotations

from time import monotonic

from vcli.fs.filesystem import WRITE
from vcli.fs.nodes import File
from vcli.lib.problems import Failure
from vcli.verbs.sqlite.recovery import with_log, without_journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.core.call import Call

MAGIC = b"SQLite format 3\0"
VERSIONS, PLAIN, LOGGED = slice(18, 20), b"\1\1", b"\2\2"  # where a header says whether the mode is WAL
COMPANIONS = ("-wal", "-journal")
LOCKED = 5
_writing: set[tuple[int, str]] = set()  # by tree and path


class DatabaseFile:
    """SQLite works on a copy in memory, which cannot be in WAL mode. So the mode is kept here, as `is_logged`."""

    def __init__(self, call: Call, name: str, readonly: bool, may_create: bool) -> None:
        self._call = call
        self._name = name
        try:
            if may_create and not readonly and not call.fs.exists(name):
                call.fs.open(name, "a")
            self.path = call.fs.realpath(name)
            node = call.fs.stat(name)
            if not isinstance(node, File):
                raise FileNotFoundError
        except OSError:
            raise Failure(f'unable to open database "{name}": unable to open database file') from None
        self.readonly = readonly or not node.mode & WRITE
        self.is_logged = False
        self.is_locked = False
        self.image = b""  # what the copy in memory held when it was last the same as the file
        self._seen: list[bytes] = []

    def read(self) -> bool:
        """Bring `image` up to date, and say whether it has changed."""
        try:
            present = self._contents()
            if present == self._seen:
                return False
            image, log, journal = self._seen = present
            if image.startswith(MAGIC):
                self._check_companions(image[VERSIONS] == LOGGED)
                image = with_log(without_journal(image, journal, self._call.budget), log, self._call.budget)
        except (OSError, Failure) as error:
            reason = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else error
            raise Failure(f'unable to open database "{self._name}": {reason}') from None
        self.is_logged = image.startswith(MAGIC) and image[VERSIONS] == LOGGED
        self.image = _marked(image, PLAIN) if self.is_logged else image
        return True

    def lock(self, seconds: float) -> None:
        """Wait until no other command is writing to the file."""
        tree, end = self._call.fs.tree, monotonic() + seconds
        while not self.is_locked:
            with tree.lock:
                if (id(tree), self.path) not in _writing:
                    _writing.add((id(tree), self.path))
                    self.is_locked = True
                    return
            if monotonic() > end:
                raise Failure("database is locked", LOCKED)
            self._call.budget.sleep(0.005)

    def unlock(self) -> None:
        if self.is_locked:
            self.is_locked = False
            _writing.discard((id(self._call.fs.tree), self.path))

    def write(self, image: bytes) -> None:
        fs, data = self._call.fs, _marked(image, LOGGED) if self.is_logged else image
        with fs.tree.lock:
            if not fs.exists(self.path) or self._contents() != self._seen:
                raise Failure(f'"{self._name}" was changed by another command meanwhile: nothing was saved', LOCKED)
            fs.write_bytes(self.path, data)
            self.image, self._seen = image, [data, b"", b""]
            for suffix in (*COMPANIONS, "-shm"):
                if fs.is_file(self.path + suffix):
                    fs.remove(self.path + suffix)

    def _contents(self) -> list[bytes]:
        fs = self._call.fs
        with fs.tree.lock:
            return [fs.read_bytes(path) if fs.is_file(path := self.path + end) else b"" for end in ("", *COMPANIONS)]

    def _check_companions(self, is_logged: bool) -> None:
        companion = self.path + COMPANIONS[not is_logged]
        for mount in self._call.fs.tree.mounts:
            if mount.path == self.path and is_logged:
                self._call.warn(f"{self._name} is mounted alone: rows that are still in its -wal file are not seen")
            elif mount.holds(companion) and (original := mount.original(companion)) and original.entry.kind == "?":
                raise Failure(f"the mount leaves out {companion}, without which its rows may be wrong")


def _marked(image: bytes, versions: bytes) -> bytes:
    return image and b"".join([image[: VERSIONS.start], versions, memoryview(image)[VERSIONS.stop :]])
