"""The flags that name the host's folders and files."""

from __future__ import annotations

import os
from collections.abc import Callable

from vcli.agent.project import SKILLS
from vcli.core.options import Options, UsageError
from vcli.lib.problems import Failure
from vcli.sandbox.mounts import OUTPUT_FILES


def mounts_for(options: Options) -> dict[str, str]:
    """For `Shell(mounts=...)`. Skills come last, so that the shell starts in the project."""
    mounts = mounts_in(options.mount)
    OUTPUT_FILES.update(os.path.abspath(path) for path in (options.patch, getattr(options, "results", None)) if path)
    for number, folder in enumerate(options.skills, 1):
        if not os.path.isdir(os.path.expanduser(folder)):
            raise Failure(f"--skills {folder}: no such folder", 2)
        mounts[f"{SKILLS}/{number}:ro" if options.skills[1:] else f"{SKILLS}:ro"] = folder
    return mounts


def mounts_in(specs: list[str], split_drive: Callable[[str], tuple[str, str]] = os.path.splitdrive) -> dict[str, str]:
    """Each is DIR[:PATH][:ro], where DIR may have a drive letter. A file keeps its name, unless PATH gives one."""
    mounts: dict[str, str] = {}
    for given in specs:
        spec, access = (given[:-3], given[-3:]) if given.endswith((":ro", ":rw")) else (given, "")
        drive, rest = ("s3://", spec[5:]) if spec.startswith("s3://") else split_drive(spec)
        place, colon, path = rest.rpartition(":/")
        place, path = (drive + place, f"/{path}") if colon else (spec, "/project/")
        if path.endswith("/"):
            path += os.path.basename(place) if os.path.isfile(place) else ""
        path = "/" + path.strip("/")
        if ":" in path:
            raise UsageError(f"--mount {given}: only :ro may follow the path", 2)
        if path in mounts or f"{path}:ro" in mounts:
            raise UsageError(f"two mounts at {path}: give each a place, as in --mount DIR:/PATH", 2)
        mounts[path + access.replace(":rw", "")] = place
    return mounts
