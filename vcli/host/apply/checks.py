"""What must not be written to the host, whoever asks."""

from __future__ import annotations

import re
from stat import S_ISGID, S_ISUID

from vcli.fs.changes import Change
from vcli.fs.mounts import Original
from vcli.fs.nodes import Link, Node
from vcli.host.folder import Folder

# What Windows would read as a device, a stream, another folder, or another spelling of some other name.
NOT_FOR_WINDOWS = re.compile(
    r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\..*)?|.*[:\\].*|.*[. ]|[^.]{1,6}~[0-9]+(\..{1,3})?",
    re.IGNORECASE | re.DOTALL,
)


def refusal(change: Change) -> str | None:
    """Why the change must not be applied. A new folder is a change too, so each need only look at its own name."""
    mount, new, origin = change.mount, change.new, change.origin
    if not isinstance(mount.source, Folder):
        return f"{mount.path} is not mounted" if mount.source.root else f"{mount.path} is not a folder of the host"
    if mount.read_only:
        return f"{mount.path} is mounted read-only"
    if change.path == mount.path or mount.top.name:
        if change.path != mount.path or (new.kind if new else "-") != mount.top.kind:
            return "it is outside what was mounted"
    if new is None or new.kind == "?":
        return None
    name = change.name.rpartition("/")[2]
    if not change.old:
        if mount.original(change.path) or mount.hiding.hides_entry(change.name):
            return "it is a hidden path"
        if NOT_FOR_WINDOWS.fullmatch(name) and not (origin and origin.name.rpartition("/")[2] == name):
            return f"Windows would read {name!r} as a device, a stream or another name"
    if isinstance(new, Link) and _leads_out(new.target, depth := change.name.count("/")):
        if not origin or not (
            new.target.startswith("/") or origin.name.count("/") == depth
        ):  # else it led there before
            return "the link would lead out of the folder"
    return None


def allowed_mode(new: Node, old: Original | None) -> int:
    """A file keeps the right to run as its owner or group, and never gains it."""
    return new.mode if new.kind == "d" else new.mode & ~((S_ISUID | S_ISGID) & ~(old.entry.mode if old else 0))


def _leads_out(target: str, depth: int) -> bool:
    """Steps up count only at the start: after a name, which may itself be a link, one could go anywhere."""
    names = [name for name in target.replace("\\", "/").split("/") if name not in ("", ".")]
    steps_up = names.count("..")
    return bool(re.match(r"[/\\]|\w:", target)) or steps_up > depth or ".." in names[steps_up:]
