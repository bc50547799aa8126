"""Writes changes to the host, as `git apply` would. It is the only code that changes a mounted folder."""

from __future__ import annotations

import os
import re
import secrets
import stat
from collections.abc import Sequence
from contextlib import suppress

from vcli.fs.changes import Change
from vcli.fs.mounts import EXECUTABLE, PLAIN, SYMLINK, Version
from vcli.host.folder import Folder

# What Windows would read as a device, a stream, another folder, or another spelling of some other name.
NOT_FOR_WINDOWS = re.compile(
    r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\..*)?|.*[:\\].*|.*[. ]|[^.]{1,6}~[0-9]+(\..{1,3})?",
    re.IGNORECASE | re.DOTALL,
)


class ApplyError(Exception):
    """The changes could not be written. The message says why, and whether any were."""


def apply_changes(changes: Sequence[Change]) -> None:
    """Check every change, then write each new version beside its place, and only then move them all in."""
    deleted = {_place(change) for change in changes if change.after is None}
    pending, problems = [], []
    for change in changes:
        try:
            if _needs_writing(change, deleted):
                pending.append(change)
        except (ApplyError, OSError) as error:
            problems.append(f"{change.name}: {error.strerror if isinstance(error, OSError) else error}")
    if len({os.path.normcase(_place(change)) for change in pending}) < len(pending):
        problems.append("two changes name the same file on the host")
    if problems:
        raise ApplyError("nothing was written: " + "; ".join(problems))
    staged: list[tuple[str, str]] = []
    outcome = "nothing was written"
    try:
        for change in pending:
            if change.after is not None:
                staged.append((_spare_name(_place(change)), _place(change)))
                _write(staged[-1][0], change, change.after)
        outcome = "only some changes were written"
        _move_in([change for change in pending if change.after is None], staged)
    except OSError as error:
        raise ApplyError(f"{outcome}: {error}") from error
    finally:
        for spare, _ in staged:
            with suppress(OSError):
                os.remove(spare)


def _folder(change: Change) -> Folder:
    source = change.mount.source
    if not isinstance(source, Folder):
        raise ApplyError(f"nothing was written: {change.mount.path} is not mounted")
    return source


def _place(change: Change) -> str:
    return _folder(change).host_path(change.name)


def _needs_writing(change: Change, deleted: set[str]) -> bool:
    """False where the host has the change already. Raises where it must not be written."""
    folder, parts = _folder(change), change.name.split("/")
    if not change.name or (change.mount.top.name and change.path != change.mount.path):
        raise ApplyError("it is outside what was mounted")
    if change.after and change.after.mode == SYMLINK and _leads_out(change.after.data, len(parts) - 1):
        raise ApplyError("the link would lead out of the folder")
    on_host = True
    for count, part in enumerate(parts, 1):
        name = "/".join(parts[:count])
        path = folder.host_path(name)
        on_host = on_host and os.path.lexists(path)
        if folder.hides(name):
            raise ApplyError("it is a hidden path")
        if not on_host and NOT_FOR_WINDOWS.fullmatch(part):
            raise ApplyError(f"Windows would read {part!r} as a device, a stream or another name")
        if on_host and count < len(parts):
            if path in deleted:
                on_host = False
            elif os.path.normcase(os.path.realpath(path)) != os.path.normcase(path) or not os.path.isdir(path):
                raise ApplyError(f"{name} is a link or a file on the host")
    present = _present(folder, change.name, deleted) if on_host else None
    if present not in (change.before, change.after):
        raise ApplyError("it changed on the host since it was read")
    return present != change.after


def _present(folder: Folder, name: str, deleted: set[str]) -> Version | None:
    """What is on the host now. A folder that the deletions will empty counts as nothing."""
    entry = folder.entry(name)
    if entry.kind == "l":
        return Version(SYMLINK, os.fsencode(entry.target))
    if entry.kind == "-":
        return Version(EXECUTABLE if entry.mode & 0o100 else PLAIN, folder.read(name))
    if entry.kind == "d" and _is_emptied(folder.host_path(name), deleted):
        return None
    raise ApplyError("a folder or a special file is in its place on the host")


def _is_emptied(path: str, deleted: set[str]) -> bool:
    with os.scandir(path) as entries:
        return all(
            entry.path in deleted or (entry.is_dir(follow_symlinks=False) and _is_emptied(entry.path, deleted))
            for entry in entries
        )


def _leads_out(target: bytes, depth: int) -> bool:
    """Steps up count only at the start: after a name, which may itself be a link, one could go anywhere."""
    names = [name for name in target.replace(b"\\", b"/").split(b"/") if name not in (b"", b".")]
    steps_up = names.count(b"..")
    return bool(re.match(rb"[/\\]|\w:", target)) or steps_up > depth or b".." in names[steps_up:]


def _spare_name(place: str) -> str:
    """A free name in the nearest real folder above `place`, so that a rename can finish the job."""
    above = os.path.dirname(place)
    while not os.path.isdir(above) or os.path.realpath(above) != above:
        above = os.path.dirname(above)
    return os.path.join(above, f".vcli-{secrets.token_hex(8)}")


def _write(spare: str, change: Change, version: Version) -> None:
    if version.mode == SYMLINK:
        os.symlink(os.fsdecode(version.data), spare)
        return
    old = os.stat(_place(change)) if change.before and change.before.mode != SYMLINK else None
    mode = 0o600 if old else 0o777 if version.mode == EXECUTABLE else 0o666
    with open(spare, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
        file.write(version.data)
        file.flush()
        os.fsync(file.fileno())
    if old and change.before:
        mode = stat.S_IMODE(old.st_mode) & 0o777
        if version.mode != change.before.mode:
            mode = mode | (mode & 0o444) >> 2 if version.mode == EXECUTABLE else mode & ~0o111
        os.chmod(spare, mode)
        if chown := getattr(os, "chown", None):
            with suppress(PermissionError):  # only root can keep another user's file theirs
                chown(spare, old.st_uid, old.st_gid)


def _move_in(deletions: list[Change], staged: list[tuple[str, str]]) -> None:
    for change in deletions:
        os.remove(_place(change))
    for spare, place in staged:
        if os.path.isdir(place) and not os.path.islink(place):
            for emptied, _, _ in os.walk(place, topdown=False):
                os.rmdir(emptied)
        os.makedirs(os.path.dirname(place), exist_ok=True)
        os.replace(spare, place)
    for change in deletions:
        name = change.name
        with suppress(OSError):  # as git does, take away the folders that are now empty
            while name := name.rpartition("/")[0]:
                os.rmdir(_folder(change).host_path(name))
