"""Sees to it that a run's work is kept however the run ends, and shows or applies it on the way."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from vcli.agent.manual import MANUAL
from vcli.cli.handover import Handover, apply, is_approved
from vcli.cli.repl.person import Person
from vcli.cli.stdio import Output, is_terminal
from vcli.cli.summary import coloured_diff, say, summarise
from vcli.core.options import Options, UsageError
from vcli.core.pipe import BrokenPipe
from vcli.host.keeping import is_stream
from vcli.host.signals import handling
from vcli.lib.problems import Failure
from vcli.sandbox.leftovers import made_outside
from vcli.sandbox.shell import Shell

INTERRUPTED = 130


@dataclass
class Run:
    status: int = 0


class _Signalled(BaseException):
    """Not a KeyboardInterrupt, which a REPL outlives."""


@contextmanager
def keeping(
    shell: Shell, options: Options, person: Person | None, save: Callable[[], None] | None = None
) -> Iterator[Run]:
    """Around a whole run, which sets its status. `person` is None where stdin and stdout are a client's.

    `save` brings --state up to date.
    """
    if (options.patch or options.apply) and not shell.fs.tree.mounts:
        raise UsageError(f"{'--patch' if options.patch else '--apply'} needs --mount", 2)
    if options.patch and not (is_stream(options.patch) or _is_writable(options.patch)):
        raise Failure(f"--patch {options.patch}: that file cannot be written", 2)
    earlier = (
        shell.fs.tree.fork() if person is None or shell.fs.exists(MANUAL) else None
    )  # a script's files are scratch
    run, is_running, is_cut_off = Run(), True, False

    def end(number: int) -> None:
        """Once the run has ended its work is being kept, and no signal may stop that."""
        nonlocal is_running
        if is_running and number == signal.SIGINT:
            raise KeyboardInterrupt
        if is_running:
            is_running = False
            is_idle_server = person is None and number == signal.SIGTERM and not shell.session.is_running
            shell.cancel()
            raise _Signalled(0 if is_idle_server else 128 + number)  # that is how a client ends a server

    with handling(end):
        try:
            yield run
            is_running = False
        except _Signalled as ending:
            run.status, is_cut_off = ending.args[0], True
        except KeyboardInterrupt:
            run.status = INTERRUPTED
        except BrokenPipe as stop:
            run.status = stop.status
        except BaseException:
            run.status = 1
            raise
        finally:
            is_running = False
            can_ask = person and not is_cut_off and run.status != INTERRUPTED and person.is_watching
            made = made_outside(shell.fs.tree, earlier) if earlier else {}
            has_succeeded = not run.status and not (person is None and shell.session.was_stopped)
            is_kept = Handover(shell, options, made, save).run(has_succeeded, person if can_ask else None)
            run.status = run.status or int(not is_kept)


def show_changes(shell: Shell, output: Output) -> None:
    """For /diff."""
    for conflict in shell.refresh():
        say(conflict)
    changes = shell.changes()
    output.print(coloured_diff(changes, is_terminal(output.file)) if changes else "nothing has changed\n", end="")


def apply_now(shell: Shell, person: Person) -> bool:
    """For /apply. False if the changes were declined or refused. Away from a terminal, to ask is to approve."""
    changes = shell.changes()
    summarise(changes)
    if not changes:
        say("nothing has changed")
    return not changes or ((not person.is_watching or is_approved(person, changes)) and apply(changes))


def _is_writable(path: str) -> bool:
    """Asked before the run, so that a slip costs nothing."""
    place = path if os.path.exists(path) else os.path.dirname(path) or "."
    return not os.path.isdir(path) and os.access(place, os.W_OK)
