"""Takes the steps of an apply so that, whenever it is cut off, a later run can finish or undo it.

Each folder that is written to gets a work folder, for new versions and for what is replaced. They hold:

    lock      empty, and never changed: its inode and ctime, which no clone or archive can bring along, are the seal
    seal      those two, and where all the work folders are
    plan      in the first only, once every new version is on disk: the steps
    done      in the first only: its size is the number of the step in hand. Renamed `undone` on the way back
"""

from __future__ import annotations

import json
import os
import stat
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from errno import ESTALE
from itertools import count
from typing import NoReturn

from vcli.fs.hiding import WORK_FOLDER
from vcli.host.apply import ApplyError
from vcli.host.apply.steps import Step, take
from vcli.host.locking import lock
from vcli.host.signals import postponed

_one_at_a_time = threading.RLock()


class Work:
    """The work folders of one apply."""

    def __init__(self, places: Sequence[str]) -> None:
        self.places = places
        self._spares = count()
        self._locks: list[int] = []
        self._ours: list[str] = []
        self._plan, self._done, self._undone = (_in(places[0], name) for name in ("plan", "done", "undone"))

    def spare(self, place: str) -> str:
        """A free name in the work folder of `place`."""
        return _in(place, str(next(self._spares)))

    def begin(self) -> None:
        for place in self.places:
            try:
                os.mkdir(folder := _in(place), 0o700)
            except FileExistsError:
                raise ApplyError(f"nothing was written: another apply is running, or has left {folder}") from None
            self.hold(place)
            seal = {"seal": _seal(place), "places": [_relative(each, place) for each in self.places]}
            _write(_in(place, "seal"), seal)

    def hold(self, place: str) -> None:
        if (descriptor := lock(_in(place, "lock"))) is None:
            self._ours.clear()
            raise ApplyError(f"nothing was written: another apply is running in {place}")
        self._locks.append(descriptor)
        self._ours.append(place)

    def run(self, steps: list[Step]) -> None:
        base = self.places[0]
        steps = [[name, [_relative(path, base) for path in paths], *rest] for name, paths, *rest in steps]
        _write(self._plan + ".new", steps)
        open(self._done, "xb").close()
        os.rename(self._plan + ".new", self._plan)
        self._carry_on(steps, unsure=False)

    def recover(self) -> str:
        if not os.path.exists(self._plan):
            return "finished" if os.path.exists(self._done) and not os.path.exists(self._plan + ".new") else "undone"
        with open(self._plan, "rb") as file:
            steps = json.load(file)
        try:
            if not os.path.exists(self._undone):
                self._carry_on(steps, unsure=True)
                return "finished"
            self._take_back(steps)
        except (ApplyError, OSError):
            if os.path.exists(self._plan):
                raise
        return "undone"

    def end(self) -> None:
        """While the plan is there the apply is neither finished nor undone, so all must stay."""
        is_over = not os.path.exists(self._plan)
        try:
            for place in reversed(self._ours) if is_over else ():
                for name in set(os.listdir(_in(place))) - {"seal", "lock", "done"}:
                    _remove(_in(place, name))
        except OSError:
            is_over = False  # with its seal, the next run can clear what is left
        for descriptor in self._locks:
            os.close(descriptor)
        for place in reversed(self._ours) if is_over else ():
            _remove_bare(place, "done", "seal", "lock")

    def _carry_on(self, steps: list[Step], unsure: bool) -> None:
        first = os.path.getsize(self._done)
        with open(self._done, "r+b", buffering=0) as done:
            for at in range(first, len(steps)):
                try:
                    done.truncate(at)
                    self._take(steps[at], unsure and at == first, back=False)
                except OSError as error:
                    is_half_done = steps[at][0] == "rewrite" and error.errno != ESTALE  # no other step can be
                    self._give_up(steps, at if is_half_done else at - 1, error)
        with suppress(OSError):  # the next run would find nothing left to do
            os.remove(self._plan)

    def _give_up(self, steps: list[Step], last: int, failure: OSError) -> NoReturn:
        names = [name for name in (failure.filename, failure.filename2) if name and WORK_FOLDER not in str(name)]
        cause = f"{' -> '.join(map(str, names)) or failure.filename or self.places[0]}: {failure.strerror}"
        try:
            if last < 0:
                os.rename(self._plan, self._plan + ".new")
            else:
                os.truncate(self._done, last)
                os.rename(self._done, self._undone)
                self._take_back(steps)
        except OSError as error:
            raise ApplyError(
                f"only some changes were written ({cause}), and they cannot be undone ({error}). "
                f"{_in(self.places[0])} holds the files that are missing, and `plan` there says where each belongs"
            ) from error
        raise ApplyError(f"nothing was written: {cause}") from failure

    def _take_back(self, steps: list[Step]) -> None:
        with open(self._undone, "r+b", buffering=0) as undone:
            last = os.path.getsize(self._undone)
            for at in range(last, -1, -1):
                undone.truncate(at)
                self._take(steps[at], at == last, back=True)
        os.remove(self._plan)

    def _take(self, step: Step, unsure: bool, back: bool) -> None:
        take(step, [os.path.normpath(os.path.join(self.places[0], path)) for path in step[1]], unsure, back)


@contextmanager
def working(places: Sequence[str]) -> Iterator[Work]:
    with _one_at_a_time, postponed():
        work = Work(places)
        try:
            yield work
        finally:
            work.end()


def recover(root: str) -> str | None:
    """Finish or undo an apply that was cut off in the folder `root`. Gives what to tell the operator, if anything."""
    with _one_at_a_time:
        if not os.path.lexists(_in(root)):
            return None
        cut_off = f"an apply to {root} was cut off"
        if (places := _sealed_places(root)) is None:
            if _is_bare(root) and _remove_bare(root, "seal", "lock"):
                return f"{cut_off} while no file was being changed: the folder is whole"
            return f"{_in(root)} was not made by vcli in this folder, so it is ignored. Remove it before you apply"
        if root not in (_sealed_places(places[0]) or ()):
            return f"{cut_off}, but its journal in {places[0]} is gone. {_in(root)} may hold files of yours"
        try:
            with working(places) as work:
                try:
                    for place in filter(_sealed_places, places):
                        work.hold(place)
                except ApplyError:
                    return f"another run is applying changes to {root} right now"
                return f"{cut_off}, and has now been {work.recover()}"
        except (ApplyError, OSError) as error:
            return f"{cut_off}: {error}"


def _sealed_places(place: str) -> list[str] | None:
    """None unless this user's vcli made the work folder, in this very place."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        folder, seal = os.lstat(_in(place)), os.lstat(_in(place, "seal"))
        is_ours = folder.st_uid == getattr(os, "geteuid", lambda: folder.st_uid)()
        if is_ours and stat.S_ISDIR(folder.st_mode) and stat.S_ISREG(seal.st_mode):
            with open(_in(place, "seal"), "rb") as file:
                found = json.loads(file.read(1 << 20))
            if found["seal"] == _seal(place):
                return [os.path.normpath(os.path.join(place, each)) for each in found["places"]]
    return None


def _seal(place: str) -> list[int]:
    status = os.lstat(_in(place, "lock"))
    return [status.st_ino, status.st_ctime_ns]


def _is_bare(place: str) -> bool:
    """Whether the work folder holds nothing, as at its very start and its very end."""
    with suppress(OSError):
        if stat.S_ISDIR(os.lstat(_in(place)).st_mode):
            return all(n in ("seal", "lock") and not os.lstat(_in(place, n)).st_size for n in os.listdir(_in(place)))
    return False


def _remove_bare(place: str, *names: str) -> bool:
    with suppress(OSError):
        for name in names:
            with suppress(FileNotFoundError):
                os.remove(_in(place, name))
        os.rmdir(_in(place))
    return not os.path.lexists(_in(place))


def _remove(path: str) -> None:
    """Only empty folders are put in a work folder. One that is not empty holds somebody's files."""
    if stat.S_ISDIR(os.lstat(path).st_mode):
        os.rmdir(path)
        return
    try:
        os.remove(path)
    except PermissionError:  # Windows keeps a file that is read-only
        os.chmod(path, stat.S_IWRITE)
        os.remove(path)


def _in(place: str, *names: str) -> str:
    return os.path.join(place, WORK_FOLDER, *names)


def _relative(path: str, base: str) -> str:
    """So that the folder may be moved, or mounted elsewhere, before the next run."""
    if path.startswith(prefix := os.path.join(base, "")):
        return path[len(prefix) :]
    return os.path.relpath(path, base) if os.path.splitdrive(path)[0] == os.path.splitdrive(base)[0] else path


def _write(path: str, value: object) -> None:
    with open(path, "xb") as file:
        file.write(json.dumps(value).encode())
        file.flush()
        os.fsync(file.fileno())
