"""The end of a run: what changed under the mounts is listed, and kept in the way that the flags ask for."""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

from vcli.agent.agent import Agent
from vcli.cli.repl import styles
from vcli.cli.repl.stdio import Output
from vcli.core.options import Options
from vcli.host.apply import ApplyError
from vcli.lib.text import decode
from vcli.limits import NEVER, Budget, Limits
from vcli.sandbox.mounts import Changes

INTERRUPTED = 130
MOST_LISTED = 50


def hand_over(agent: Agent, options: Options, status: int) -> int:
    """Gives the run's status: 1 in place of 0 if the changes could not be kept as asked."""
    changes = agent.shell.changes()
    _summarise(changes)
    is_patched = bool(options.patch) and _write_patch(changes, options.patch)
    is_applied, has_failed = False, bool(options.patch) and not is_patched
    if changes and options.apply and status != INTERRUPTED and _is_approved(agent, changes):
        is_applied = _apply(changes)
        has_failed |= not is_applied
    if changes and not (is_patched or is_applied):
        _say(f"not applied. {_how_to_keep(changes, options)}")
    return status or int(has_failed)


def _write_patch(changes: Changes, path: str) -> bool:
    try:
        Path(path).write_bytes(changes.patch())
    except OSError as error:
        _say(f"cannot write {path}: {error.strerror}")
        return False
    _say(f"wrote {path}: use `git apply` in {changes.root}" if changes else f"nothing changed, so {path} is empty")
    return True


def _apply(changes: Changes) -> bool:
    try:
        changes.apply()
    except ApplyError as error:
        _say(str(error))
        return False
    _say(f"applied to {changes.root}")
    return True


def _how_to_keep(changes: Changes, options: Options) -> str:
    if options.state:
        return f"The changes are kept in {options.state}: run again with that --state, and --patch FILE or --apply"
    if not (options.patch or options.apply):
        return "To keep such changes, give --patch FILE or --apply"
    # The operator asked for the work, and doing it again would cost a whole run.
    with tempfile.NamedTemporaryFile(prefix="vcli-", suffix=".patch", delete=False) as file:
        file.write(changes.patch())
    return f"The changes are kept in {file.name}: use `git apply` in {changes.root}, or give --patch FILE next time"


def _summarise(changes: Changes) -> None:
    lines = [f"{change.kind:<9}{change.path}" for change in changes]
    if len(lines) > MOST_LISTED:
        lines[MOST_LISTED:] = [f"and {len(lines) - MOST_LISTED} more"]
    lines += [f"not carried: {note}" for note in changes.notes]
    if lines:
        _say("\n  ".join([f"{len(changes)} file{'s' * (len(changes) != 1)} changed under the mounts", *lines]))


def _is_approved(agent: Agent, changes: Changes) -> bool:
    """Away from a terminal the flag is the approval."""
    if not agent._person.is_watching:
        return True
    colours = {"+": styles.ADDED, "-": styles.ERROR, "@": styles.COMMAND} if styles.wants_colour() else {}
    lines = styles.harmless(decode(changes.patch())).splitlines()
    diff = "".join(
        f"{colours[line[0]]}{line}{styles.RESET}\n" if line[:1] in colours else f"{line}\n" for line in lines
    )
    try:
        return agent._person.agrees(f"Write this to {changes.root}?", Budget(Limits(seconds=NEVER)), above=diff)
    except KeyboardInterrupt:
        return False


def _say(text: str) -> None:
    Output(sys.stderr).print(styles.harmless(f"vcli: {text}"))
