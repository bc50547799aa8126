"""The end of a run: what changed under the mounts is listed, and kept in the way that the flags ask for."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from vcli.cli.repl import styles
from vcli.cli.repl.person import Person
from vcli.cli.repl.stdio import Output, is_terminal
from vcli.core.options import Options, UsageError
from vcli.core.pipe import BrokenPipe
from vcli.host.apply import ApplyError
from vcli.lib.problems import Failure
from vcli.lib.text import decode
from vcli.limits import NEVER, Budget, Limits
from vcli.sandbox.changes import Changes
from vcli.sandbox.shell import Shell

INTERRUPTED = 130
MOST_LISTED = 50


@dataclass
class Run:
    status: int = 0


@contextmanager
def keeping(shell: Shell, options: Options, person: Person | None) -> Iterator[Run]:
    """Around a whole run, which sets its status. `person` is None where stdin and stdout are a client's."""
    if (options.patch or options.apply) and not shell.fs.tree.mounts:
        raise UsageError(f"{'--patch' if options.patch else '--apply'} needs --mount", 2)
    if options.patch and not _is_writable(options.patch):
        raise Failure(f"--patch {options.patch}: that file cannot be written", 2)
    run = Run()
    try:
        yield run
    except KeyboardInterrupt:
        run.status = INTERRUPTED
    except BrokenPipe as stop:
        run.status = stop.status
    if shell.fs.tree.mounts:
        run.status = _hand_over(shell, options, person, run.status)


def show_changes(shell: Shell, output: Output) -> None:
    """For /diff."""
    changes = shell.changes()
    output.print(_diff(changes, is_terminal(output.file)) if changes else "nothing has changed\n", end="")


def apply_now(shell: Shell, person: Person) -> bool:
    """For /apply. False if the changes were declined or refused."""
    changes = shell.changes()
    _summarise(changes)
    if not changes:
        _say("nothing has changed")
    return not changes or (_is_approved(person, changes) and _apply(changes))


def _is_writable(path: str) -> bool:
    """Asked before the run, whose work would else be lost."""
    return not os.path.isdir(path) and os.access(
        path if os.path.exists(path) else os.path.dirname(path) or ".", os.W_OK
    )


def _hand_over(shell: Shell, options: Options, person: Person | None, status: int) -> int:
    """Gives the run's status: 1 in place of 0 if the changes could not be kept as asked."""
    changes = shell.changes()
    _summarise(changes)
    is_patched = bool(options.patch) and _write_patch(changes, options.patch)
    is_applied, has_failed = False, bool(options.patch) and not is_patched
    if changes and options.apply and status != INTERRUPTED and _is_approved(person, changes):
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


def _is_approved(person: Person | None, changes: Changes) -> bool:
    """Away from a terminal the flag is the approval."""
    if not (person and person.is_watching):
        return True
    try:
        return person.agrees(
            f"Write this to {changes.root}?", Budget(Limits(seconds=NEVER)), above=_diff(changes, True)
        )
    except KeyboardInterrupt:
        return False


def _diff(changes: Changes, is_at_terminal: bool) -> str:
    colours = (
        {"+": styles.ADDED, "-": styles.ERROR, "@": styles.COMMAND} if is_at_terminal and styles.wants_colour() else {}
    )
    lines = styles.harmless(decode(changes.patch())).splitlines()
    return "".join(
        f"{colours[line[0]]}{line}{styles.RESET}\n" if line[:1] in colours else f"{line}\n" for line in lines
    )


def _say(text: str) -> None:
    Output(sys.stderr).print(styles.harmless(f"vcli: {text}"))
