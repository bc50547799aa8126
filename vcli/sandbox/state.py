"""Saving a shell, and whatever goes with it, whole or step by step."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from vcli.fs.hiding import Hiding
from vcli.fs.mounts import Mount
from vcli.fs.records import Record, changed_paths, mount_records, own_record, restore
from vcli.fs.source import Absent
from vcli.fs.tree import Tree, split
from vcli.host.state.file import FileStore
from vcli.host.state.format import StateError, Store, seal, unseal
from vcli.host.state.frames import Saved
from vcli.limits import LimitExceeded
from vcli.sandbox.mounts import hide_own_files
from vcli.shell.session import Session

SMALL = 1 << 20  # bytes of frames that are not worth rewriting
MOST_FRAMES = 256  # on S3 each one is a request when the state is opened


def dump(session: Session, conversation: Any = None) -> bytes:
    document = _describe(session) | {"conversation": conversation}
    return seal(Saved().frame_for(_records(session.fs.tree.fork(), None), document)[0])


def load(session: Session, data: bytes) -> Any:
    """Gives the conversation that was saved with it, or None."""
    with _about("the saved state"):
        _restore(session, saved := Saved(unseal(data)))
    return saved.document.get("conversation")


class Journal:
    """The one writer of the state at `place`, a file or s3://BUCKET/PREFIX. Opening it loads it into `session`."""

    def __init__(self, place: str, session: Session) -> None:
        self._place = place
        self._session = session
        self._tree: Tree | None = None  # a fork, as of the last save
        self._was_cut_off = False  # whether it is unknown how much of the last save was written
        with _about(place):
            self._store = _open_store(place)
            hide_own_files(session.fs.tree, [place, *(os.path.realpath(place) + end for end in (".lock", ".new"))])
            try:
                frames = self._store.read()
                self._saved = Saved(frames or b"")
                if frames:
                    _restore(session, self._saved)
            except BaseException:
                self._store.close()
                raise

    @property
    def conversation(self) -> Any:
        """What was last given to `save`, or None."""
        return self._saved.document.get("conversation")

    def save(self, conversation: Any = None) -> None:
        """Write what changed. `conversation` is JSON data; None keeps the saved one, and {} forgets it.

        The items of its lists must never change, since they are not copied.
        """
        tree = self._session.fs.tree.fork()
        conversation = self.conversation if conversation is None else conversation or None
        document = _describe(self._session) | {"conversation": conversation}
        sizes = self._saved.frame_sizes
        is_lean = 0 < len(sizes) < MOST_FRAMES and sum(sizes) <= SMALL + 2 * max(sizes[0], tree.used)
        rewrite, self._was_cut_off = self._was_cut_off or not is_lean, True
        saved = Saved() if rewrite else self._saved
        records = _records(tree, None if rewrite else self._tree)
        if self._tree is None:
            records = dict.fromkeys(saved.records) | records
        frame, edits = saved.frame_for(records, document)
        if frame:
            with _about(self._place):
                (self._store.replace if rewrite else self._store.append)(frame)
            saved.advance(frame, records, edits)
        self._saved, self._tree, self._was_cut_off = saved, tree, False

    def close(self) -> None:
        self._store.close()


def _open_store(place: str) -> Store:
    if not place.startswith("s3://"):
        return FileStore(place)
    from vcli.host.state.s3 import S3Store

    return S3Store(place)


@contextmanager
def _about(place: str) -> Iterator[None]:
    try:
        yield
    except (StateError, LimitExceeded) as error:
        raise StateError(f"{place}: {error}") from error


def _records(tree: Tree, earlier: Tree | None) -> dict[str, Record | None]:
    paths = changed_paths(tree, earlier)
    records = {path: own_record(tree, path) for path in paths}
    if earlier and earlier.mounts is tree.mounts and tree.touched.keys().isdisjoint(paths):
        return records
    return (
        records
        | dict.fromkeys(earlier.touched if earlier else ())
        | dict.fromkeys(tree.touched)
        | mount_records(tree, with_bases=True)
    )


def _describe(session: Session) -> dict[str, Any]:
    mounts = {mount.path: {"root": mount.source.root, "name": mount.top.name} for mount in session.fs.tree.mounts}
    return {"shell": session.snapshot(), "mounts": mounts}


def _restore(session: Session, saved: Saved) -> None:
    """A state names the folders that it had mounted, but opens none: only its loader can grant that."""
    fs, tree = session.fs, session.fs.tree
    try:
        mounts: Mapping[str, Mapping[str, str]] = saved.document["mounts"]
        for path, former in mounts.items():
            if not any(mount.holds(path) for mount in tree.mounts) and (not former["name"] or path in saved.records):
                fs.makedirs(split(path)[0])
                Mount(path, Absent(former["root"]), former["name"], Hiding(), tree.limits).attach(tree)
        for mount in tree.mounts:
            if mount.path not in mounts and any(mount.holds(path) for path in saved.records if path != mount.path):
                raise StateError(f"it has files of its own under {mount.path}: mount the folder somewhere else")
        for path in ("/home/user", "/home", "/tmp"):  # a new tree has them, and the saved one may not
            if path not in saved.records and not tree.mount_of(path) and not fs.listdir(path):
                tree.drop(path)
        restore(tree, saved.records)
        session.restore(saved.document["shell"])
    except StateError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OSError) as error:
        raise StateError(f"it cannot be restored: {error!r}") from error
