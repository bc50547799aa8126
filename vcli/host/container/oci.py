"""A container with no daemon: a bundle in a temporary folder, run by crun or runc."""

from __future__ import annotations

import io
import json
import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from vcli.host.container.busybox import root_archive
from vcli.host.container.launch import OPEN_FILES, PROCESSES, ContainerError, Launch, Settings, find_runtime
from vcli.host.container.seccomp import seccomp_filter

_USER = 1000
_MASKED = "acpi kcore keys latency_stats sched_debug scsi timer_list timer_stats"
_READ_ONLY = "bus fs irq sys sysrq-trigger"


def prepare(settings: Settings) -> Launch:
    if sys.platform != "linux":
        raise ContainerError("the oci back end needs Linux: use --backend docker")
    if settings.image:
        raise ContainerError("the oci back end runs BusyBox alone: --image needs --backend docker")
    runtime = find_runtime(settings.runtime, ("crun", "runc"))
    archive = root_archive(settings.busybox, settings.applets)
    bundle = Path(tempfile.mkdtemp(prefix=f"{settings.name}-"))
    rootless = (os.geteuid(), os.getegid()) if os.geteuid() else None
    try:
        _unpack(archive, bundle / "rootfs", settings.network)
        for path in [] if rootless else [bundle / "rootfs", *(bundle / "rootfs").rglob("*")]:
            os.lchown(path, _USER, _USER)
        (bundle / "config.json").write_text(json.dumps(configuration(settings, bundle, rootless)))
    except OSError as error:
        shutil.rmtree(bundle)
        raise ContainerError(f"cannot write the container's bundle: {error}") from None
    command = [runtime, "--root", str(bundle / "state")]
    return Launch(
        [*command, "run", "--bundle", str(bundle), settings.name],
        [
            [*command, "delete", "--force", settings.name],
            ["chmod", "-R", "u+rwx", str(bundle)],
            ["rm", "-rf", str(bundle)],
        ],
        advice="; --runtime runc may work where crun does not" if Path(runtime).name == "crun" else "",
    )


def _unpack(archive: bytes, root: Path, network: bool) -> None:
    root.mkdir(0o755)
    with tarfile.open(fileobj=io.BytesIO(archive)) as members:
        members.extraction_filter = lambda member, _: member  # our own archive
        members.extractall(root)
    if network and os.path.exists("/etc/resolv.conf"):
        shutil.copy("/etc/resolv.conf", root / "etc")


def configuration(settings: Settings, bundle: Path, rootless: tuple[int, int] | None) -> dict[str, object]:
    """config.json. `rootless` is the host's user and group, unless that user is root."""
    namespaces = ["pid", "mount", "ipc", "uts", *([] if settings.network else ["network"])]
    rlimits = {"NOFILE": OPEN_FILES, "FSIZE": settings.limits.file_bytes, "CORE": 0}
    linux: dict[str, object] = {
        "seccomp": seccomp_filter(),
        "maskedPaths": [
            *(f"/proc/{name}" for name in _MASKED.split()),
            "/sys/firmware",
            "/sys/devices/virtual/powercap",
        ],
        "readonlyPaths": [f"/proc/{name}" for name in _READ_ONLY.split()],
    }
    if rootless:  # an ordinary user may not make cgroups, so the limits are each process's own
        namespaces.append("user")
        rlimits |= {"AS": settings.memory, "NPROC": PROCESSES}
        for mapping, host_id in zip(("uidMappings", "gidMappings"), rootless, strict=True):
            linux[mapping] = [{"containerID": 0, "hostID": host_id, "size": 1}]
    else:
        linux["resources"] = {
            "memory": {"limit": settings.memory},
            "pids": {"limit": PROCESSES},
            "devices": [{"allow": False, "access": "rwm"}],
        }
    user = 0 if rootless else _USER
    system = "tmpfs" if rootless and settings.network else "sysfs"  # only a network namespace's owner may mount one
    return {
        "ociVersion": "1.1.0",
        "hostname": "vcli",
        "root": {"path": "rootfs"},
        "process": {
            "args": settings.command,
            "cwd": "/",
            "env": ["PATH=/usr/local/bin:/usr/bin:/bin"],
            "user": {"uid": user, "gid": user},
            "capabilities": {kind: [] for kind in ("bounding", "effective", "inheritable", "permitted", "ambient")},
            "noNewPrivileges": True,
            "rlimits": [{"type": f"RLIMIT_{name}", "soft": most, "hard": most} for name, most in rlimits.items()],
        },
        "mounts": [
            _mount("/proc", "proc", "proc", "nodev noexec"),
            _mount("/dev", "tmpfs", "tmpfs", "mode=755 size=64k"),
            _mount("/dev/pts", "devpts", "devpts", "noexec newinstance ptmxmode=0666 mode=0620"),
            _mount("/dev/shm", "tmpfs", "shm", f"nodev mode=1777 size={settings.memory // 2}"),
            _mount("/sys", system, system, "nodev noexec ro"),
            _mount("/bin", "bind", str(bundle / "rootfs/bin"), "bind ro nodev"),
        ],
        "linux": linux | {"namespaces": [{"type": kind} for kind in namespaces]},
    }


def _mount(destination: str, kind: str, source: str, options: str) -> dict[str, object]:
    return {"destination": destination, "type": kind, "source": source, "options": ["nosuid", *options.split()]}
