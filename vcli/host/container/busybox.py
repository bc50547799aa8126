"""A root filesystem made of one static BusyBox, so that no registry is needed."""

from __future__ import annotations

import io
import shutil
import tarfile
from collections.abc import Sequence
from pathlib import Path

from vcli.host.container.launch import ContainerError, run_tool

_DRIVER_NEEDS = ("cat", "chmod", "dd", "head", "mkdir", "mkfifo", "rm", "sh", "tar")
_FOLDERS = ("bin", "dev", "etc", "home", "home/user", "proc", "sys", "tmp", "usr", "usr/bin")
_ACCOUNTS = {
    "etc/passwd": b"root:x:0:0::/home/user:/bin/sh\nuser:x:1000:1000::/home/user:/bin/sh\n",
    "etc/group": b"root:x:0:\nuser:x:1000:\n",
}
_HOW_TO_GET_ONE = "install a static BusyBox (on Debian, busybox-static), or give its path with --busybox"


def root_archive(busybox: str | None, applets: Sequence[str] | None) -> bytes:
    """A tar archive, the same bytes for the same binary and applets."""
    path, binary = _read_binary(busybox)
    links = _links(path, applets)
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:

        def add(name: str, kind: bytes, mode: int, data: bytes = b"", target: str = "") -> None:
            member = tarfile.TarInfo(name)
            member.type, member.mode, member.size, member.linkname = kind, mode, len(data), target
            archive.addfile(member, io.BytesIO(data))

        for name in _FOLDERS:
            add(name, tarfile.DIRTYPE, 0o1777 if name == "tmp" else 0o755)
        for name, data in _ACCOUNTS.items():
            add(name, tarfile.REGTYPE, 0o644, data)
        add("bin/busybox", tarfile.REGTYPE, 0o555, binary)
        for name in links:
            add(f"bin/{name}", tarfile.SYMTYPE, 0o777, target="busybox")
        if "env" in links:
            add("usr/bin/env", tarfile.SYMTYPE, 0o777, target="../../bin/busybox")
    return buffer.getvalue()


def _read_binary(given: str | None) -> tuple[Path, bytes]:
    path = Path(given or shutil.which("busybox") or "").absolute()
    if not path.is_file():
        raise ContainerError(f"{given or 'busybox'} was not found: {_HOW_TO_GET_ONE}")
    try:
        binary = path.read_bytes()
    except OSError as error:
        raise ContainerError(f"cannot read {path}: {error.strerror}") from None
    if not binary.startswith(b"\x7fELF") or b"/ld-" in binary[:4096]:  # a dynamic program names its loader up front
        raise ContainerError(f"{path} is not a static Linux program: {_HOW_TO_GET_ONE}")
    return path, binary


def _links(path: Path, applets: Sequence[str] | None) -> list[str]:
    listing = run_tool([str(path), "--list"]).stdout.decode(errors="replace")
    known = {name for name in listing.split() if "/" not in name}
    wanted = {*(known if applets is None else applets), *_DRIVER_NEEDS}
    if unknown := wanted - known:
        raise ContainerError(f"{path} has no applet named {', '.join(sorted(unknown))}")
    return sorted(wanted - {"busybox"})
