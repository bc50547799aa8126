"""The flags that name the host's folders and files."""

from __future__ import annotations

import os
from collections.abc import Callable

from vcli.agent.project import SKILLS
from vcli.core.options import Options, UsageError
from vcli.lib.problems import Failure


def mounts_for(options: Options) -> dict[str, str]:
    """For `Shell(mounts=...)`. Skills come last, so that the shell starts in the project."""
    mounts = mounts_in(options.mount)
    for number, folder in enumerate(options.skills, 1):
        if not os.path.isdir(os.path.expanduser(folder)):
            raise Failure(f"--skills {folder}: no such folder", 2)
        mounts[f"{SKILLS}/{number}:ro" if options.skills[1:] else f"{SKILLS}:ro"] = folder
    return mounts


def mounts_in(specs: list[str], split_drive: Callable[[str], tuple[str, str]] = os.path.splitdrive) -> dict[str, str]:
    """Each is DIR[:PATH], where DIR may start with a drive letter. A file keeps its name, unless PATH gives one."""
    mounts: dict[str, str] = {}
    for spec in specs:
        drive, rest = split_drive(spec)
        place, colon, path = rest.rpartition(":/")
        place, path = (drive + place, f"/{path}") if colon else (spec, "/project/")
        if path.endswith("/"):
            path += os.path.basename(place) if os.path.isfile(place) else ""
        path = "/" + path.strip("/")
        if path in mounts:
            raise UsageError(f"two mounts at {path}: give each a place, as in --mount DIR:/PATH", 2)
        mounts[path] = place
    return mounts
