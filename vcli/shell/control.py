"""The way into nested code, and the ways in which running code is left early."""

from __future__ import annotations

from vcli.core.stack import with_stack_room
from vcli.limits import Stop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from vcli.shell.expansion.context import Context

    Shell = TypeVar("Shell", bound=Context)
    Outcome = TypeVar("Outcome")

REFUSED = 126  # the status of a command that the guard would not let run


class Unwind(Stop):
    """Whatever else catches it, it ends no more than the subshell that it was raised in."""

    def __init__(self, status: int = 1) -> None:
        self.status = status


class Exit(Unwind):
    """Ends the shell or the subshell."""


class Fatal(Exit):
    """An unset variable under `set -u`, or `${x?}`. `bash -c` ends with 127 then, and a file or a subshell with 1."""


class Abort(Unwind):
    """An error, already reported, that drops the rest of the line being run."""


class BadArithmetic(Abort):
    """Drops the line like any Abort, but bash does not exit for it under `set -e`."""


class Refused(Abort):
    """An assignment that cannot be made. A builtin that meets one just fails."""


class Return(Unwind):
    pass


class Break(Unwind):
    """Leaves `levels` loops. With `resume` it is `continue`: the last of them goes on."""

    def __init__(self, levels: int, resume: bool, status: int = 0) -> None:
        self.levels = levels
        self.resume = resume
        self.status = status


class Blunder(int):
    """The status of a builtin that was misused. After a special builtin, in POSIX mode, that ends the shell."""


def deeper(sh: Shell, work: Callable[[Shell], Outcome]) -> Outcome:
    """Run a function's body, an `eval` or a program: one level towards the depth limit."""
    budget = sh.budget
    budget.tick()
    sh.depth += 1
    try:
        if sh.depth < 3 <= budget.limits.depth:
            return work(sh)
        budget.check_depth(sh.depth)
        return with_stack_room(lambda: work(sh), budget)
    finally:
        sh.depth -= 1
