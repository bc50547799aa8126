"""Text that is piped in beside a task given as an argument."""

from __future__ import annotations

from time import monotonic

from vcli.agent.instructions import utf8
from vcli.cli.stdio import Input, Output
from vcli.limits import NEVER, Budget, LimitExceeded, Limits
from vcli.sandbox.reports import ROOM, clip
from vcli.sandbox.shell import Shell

QUIET_SECONDS = 2  # of waiting, before it is said
PATIENCE = 15  # seconds for the first byte. A pipe that a parent process left open would else hold the run for ever


def with_piped_text(task: str, stdin: Input, shell: Shell, notices: Output) -> str:
    """A task that ends in a lone `-` waits for as long as it takes. Long text goes in a file, which the task names."""
    is_expected, task = task.endswith(" -"), task.removesuffix(" -")
    waiting, began, piped = Budget(Limits(seconds=NEVER if is_expected else PATIENCE)), monotonic(), bytearray()

    def say_so() -> None:
        if monotonic() - began > QUIET_SECONDS:
            waiting.audit = None
            notices.print("vcli: waiting for the end of stdin, which goes with the task (< /dev/null gives none)")

    waiting.audit = say_so
    try:
        data = stdin.take(waiting)
    except LimitExceeded:
        notices.print(f"vcli: nothing came on stdin in {PATIENCE} s, so going on; to wait for it, put - after the task")
        return task
    with waiting.off_the_clock():
        while data:
            piped += data
            Budget(shell.session.limits).check_size(len(piped))
            data = stdin.take(waiting)
    text = utf8(bytes(piped), "the piped text")
    return f"{task}\n\n{clip(text.encode(), ROOM, shell, 'input')}".rstrip()
