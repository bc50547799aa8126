"""What follows a command's status; and seeing a shell or a subshell to its end."""

from __future__ import annotations

from functools import partial

from vcli.core.pipe import BrokenPipe
from vcli.core.stack import with_stack_room
from vcli.limits import Killed
from vcli.shell.control import Exit, Fatal, Unwind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.process import Process, Run


def run_to_end(sh: Process, work: Run) -> int:
    """Run all that a shell or a subshell has to do, then its EXIT trap, and give its status."""
    running = sh.script.common.running
    running.append(sh)
    try:
        try:
            status = work(sh)
            if sh.signals:
                from vcli.shell.traps import handle_signals

                handle_signals(sh)
        except (Unwind, BrokenPipe) as ending:
            status = ending.status
        except Killed as killed:
            if sh.traps:
                from vcli.shell.traps import run_dying_traps

                run_dying_traps(sh, killed)
            raise
        if "EXIT" in sh.traps:
            from vcli.shell.traps import run_exit_trap

            status = run_exit_trap(sh, status)
    finally:
        running.remove(sh)
    if sh.pipes:
        from vcli.shell.jobs import release_pipes

        sh.fds, sh.shelved = {}, ()
        release_pipes(sh)
    return status


def exit_here(sh: Process, ending: Exit) -> None:
    """Run the EXIT trap before an `exit` unwinds any further, so that it sees the locals or redirections there."""
    if "EXIT" in sh.traps and "EXIT" not in sh.running_traps and not isinstance(ending, Fatal):
        from vcli.shell.traps import run_exit_trap

        ending.status = run_exit_trap(sh, ending.status)


def run_subshell(child: Process, work: Run) -> int:
    if child.subshells % 4:
        return run_to_end(child, work)
    return with_stack_room(partial(run_to_end, child, work), child.budget)


def failed(sh: Process, status: int, trapped: bool = True) -> None:
    """Call when a failure is not just an answer. `trapped` is false if the ERR trap came after the command began."""
    exits = "errexit" in sh.options
    if trapped and "ERR" in sh.traps:
        from vcli.shell.traps import run_trap

        run_trap(sh, "ERR")
    if exits and "errexit" in sh.options:
        raise Exit(status)


def conclude(sh: Process, status: int) -> int:
    """Record the status of a command that stands for itself in PIPESTATUS and before `set -e`."""
    sh.status = sh.statuses = status
    if status and not sh.testing:
        failed(sh, status)
    return status


def fatal_status(sh: Process) -> int:
    return 127 if sh.invocation == "c" and "errexit" not in sh.options and not sh.subshells else 1


def succeed(sh: Process) -> int:
    sh.status = 0
    return 0
