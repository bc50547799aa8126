"""A container through the Docker command line, or Podman's."""

from __future__ import annotations

from hashlib import sha256

from vcli.host.container.busybox import root_archive
from vcli.host.container.launch import (
    OPEN_FILES,
    PROCESSES,
    ContainerError,
    Launch,
    Settings,
    find_runtime,
    last_words,
    run_tool,
)

# Both clients copy the host's proxy settings, passwords included, into a container that does not set its own.
_PROXY_VARIABLES = [case(f"{kind}_proxy") for kind in "http https ftp all no".split() for case in (str, str.upper)]


def prepare(settings: Settings) -> Launch:
    runtime = find_runtime(settings.runtime, ("docker", "podman"))
    if settings.image and (settings.busybox or settings.applets is not None):
        raise ContainerError(
            "--busybox and --applets describe the image that vcli builds, so they cannot go with --image"
        )
    image = settings.image or _busybox_image(runtime, settings)
    program, *arguments = settings.command
    flags = [
        "--rm",
        "--interactive",
        f"--name={settings.name}",
        "--hostname=vcli",
        "--user=0:0",  # owns the image's files, and with no capabilities can do nothing else
        "--cap-drop=ALL",
        "--security-opt=no-new-privileges",
        *([] if settings.network else ["--network=none"]),
        f"--memory={settings.memory}",
        f"--memory-swap={settings.memory}",
        f"--shm-size={settings.memory // 2}",
        f"--pids-limit={PROCESSES}",
        f"--ulimit=nofile={OPEN_FILES}:{OPEN_FILES}",
        f"--ulimit=fsize={settings.limits.file_bytes}:{settings.limits.file_bytes}",
        "--ulimit=nproc=4096:4096",  # Podman's default is more than many hosts allow
        "--ulimit=core=0:0",
        "--log-driver=none",
        "--stop-signal=KILL",
        *(f"--env={name}=" for name in _PROXY_VARIABLES),
        f"--entrypoint={program}",
    ]
    return Launch([runtime, "run", *flags, "--", image, *arguments], [[runtime, "rm", "--force", settings.name]])


def _busybox_image(runtime: str, settings: Settings) -> str:
    """Named for its contents, and so imported only once."""
    archive = root_archive(settings.busybox, settings.applets)
    image = f"localhost/vcli-busybox:{sha256(archive).hexdigest()[:16]}"
    if run_tool([runtime, "image", "inspect", image]).returncode:
        imported = run_tool([runtime, "import", "-", image], archive)
        if imported.returncode:
            raise ContainerError(f"{runtime} could not build the image: {last_words(imported.stderr)}")
    return image
