"""A container through the Docker command line, or Podman's."""

from __future__ import annotations

from hashlib import sha256

from vcli.host.container.busybox import root_archive
from vcli.host.container.launch import (
    OPEN_FILES,
    PROCESSES,
    THREADS,
    ContainerError,
    Launch,
    Settings,
    find_runtime,
    last_words,
    memory_for,
    run_tool,
)
from vcli.limits import Limits

# Both clients copy the host's proxy settings, passwords included, into a container that does not set its own.
PROXY_VARIABLES = [case(f"{kind}_proxy") for kind in "http https ftp all no".split() for case in (str, str.upper)]


def prepare(settings: Settings) -> Launch:
    runtime = find_runtime(settings.runtime, ("docker", "podman"))
    if settings.image and (settings.busybox or settings.applets is not None):
        raise ContainerError(
            "--busybox and --applets describe the image that vcli builds, so they cannot go with --image"
        )
    image = settings.image or _busybox_image(runtime, settings)
    program, *arguments = settings.command
    flags = confinement(settings.name, settings.network, settings.limits)
    flags += ["--user=0:0", f"--entrypoint={program}"]  # root owns the image's files, and can do nothing else
    return Launch([runtime, "run", *flags, "--", image, *arguments], [[runtime, "rm", "--force", settings.name]])


def confinement(name: str, network: bool, limits: Limits) -> list[str]:
    """The flags of `run` that every container has."""
    memory = memory_for(limits)
    return [
        "--rm",
        "--interactive",
        f"--name={name}",
        "--hostname=vcli",
        "--cap-drop=ALL",
        "--security-opt=no-new-privileges",
        *([] if network else ["--network=none"]),
        f"--memory={memory}",
        f"--memory-swap={memory}",
        f"--shm-size={memory // 2}",
        f"--pids-limit={PROCESSES}",
        f"--ulimit=nofile={OPEN_FILES}:{OPEN_FILES}",
        f"--ulimit=fsize={limits.file_bytes}:{limits.file_bytes}",
        f"--ulimit=nproc={THREADS}:{THREADS}",  # Podman's default is more than many hosts allow
        "--ulimit=core=0:0",
        "--log-driver=none",
        "--stop-signal=KILL",
        *(f"--env={variable}=" for variable in PROXY_VARIABLES),
    ]


def _busybox_image(runtime: str, settings: Settings) -> str:
    """Named for its contents, and so imported only once."""
    archive = root_archive(settings.busybox, settings.applets)
    image = f"localhost/vcli-busybox:{sha256(archive).hexdigest()[:16]}"
    if run_tool([runtime, "image", "inspect", image]).returncode:
        imported = run_tool([runtime, "import", "-", image], archive)
        if imported.returncode:
            raise ContainerError(f"{runtime} could not build the image: {last_words(imported.stderr)}")
    return image
