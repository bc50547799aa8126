"""From the flags to an agent that is ready to run."""

from __future__ import annotations

import os
import sys

from vcli.agent.manual import MANUAL
from vcli.cli import flags
from vcli.core.options import UsageError
from vcli.lib.problems import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.agent.agent import Agent
    from vcli.core.options import Options


def set_up(agent: Agent, options: Options, with_manual: bool) -> None:
    """The agent exists before the flags are read, so that a file of verbs and the command share one."""
    shell = agent.shell
    for field, value in flags.limits_in(options).items():
        setattr(shell._session.limits, field, value)
    shell.fs.remove(MANUAL)
    if options.mount:
        try:
            shell._mount(mounts_in(options.mount), options.exclude, options.include)
        except (ValueError, OSError) as error:
            raise Failure(getattr(error, "strerror", None) or str(error), 2) from None
    if options.state:
        from vcli.sandbox.state import Journal

        agent._journal = Journal(options.state, shell._session)
    if (options.patch or options.apply) and not shell.fs.tree.mounts:
        raise UsageError(f"{'--patch' if options.patch else '--apply'} needs --mount", 2)
    if options.patch and not _is_writable(options.patch):
        raise Failure(f"--patch {options.patch}: that file cannot be written", 2)
    if with_manual:
        agent._install_manual()
    agent._configure({"public": not shell.fs.tree.mounts, **flags.settings_in(options)})
    for path in options.verbs:
        _load_verbs(path, is_stdout_taken=getattr(options, "mcp", False))


def contain(agent: Agent, options: Options) -> Agent:
    """Start the container, if the flags ask for one."""
    if options.backend != "virtual":
        settings = {name: getattr(options, name) for name in flags.OF_A_CONTAINER}
        agent.shell._contain(options.backend, None, **settings)
    return agent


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


def _is_writable(path: str) -> bool:
    """Asked before the run, whose work would else be lost."""
    return not os.path.isdir(path) and os.access(
        path if os.path.exists(path) else os.path.dirname(path) or ".", os.W_OK
    )


def _load_verbs(path: str, is_stdout_taken: bool) -> None:
    """Run the operator's file as Python would, with its own folder first on the import path."""
    import runpy
    import traceback
    from contextlib import redirect_stdout

    if not os.path.isfile(path):
        raise Failure(f"--verbs {path}: no such file", 2)
    sys.path.insert(0, os.path.dirname(os.path.abspath(path)))
    try:
        with redirect_stdout(sys.stderr if is_stdout_taken else sys.stdout):
            runpy.run_path(path, run_name="vcli_verbs")
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
        where = f", line {lines[-1]}" if lines else ""
        raise Failure(f"--verbs {path}{where}: {type(error).__name__}: {error}", 2) from None
