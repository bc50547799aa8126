"""The keyword `time`."""

from __future__ import annotations

import re
from time import monotonic, thread_time

from vcli.shell import variables
from vcli.shell.control import Exit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.process import Process, Run
    from vcli.syntax.tree import Timed

_USUAL = "\nreal\t%3lR\nuser\t%3lU\nsys\t%3lS"
_PORTABLE = "real %2R\nuser %2U\nsys %2S"


def compile_timed(node: Timed, body: Run) -> Run:
    def report(sh: Process, began: float, worked: float) -> None:
        layout = _PORTABLE if node.portable else variables.get(sh, "TIMEFORMAT")
        if layout != "":
            sh.budget.check_words(10 * len(layout or ""))  # each field costs as much as several words
            sh.write_error(format_times(layout or _USUAL, monotonic() - began, thread_time() - worked) + "\n")

    def run(sh: Process) -> int:
        began, worked = monotonic(), thread_time()
        try:
            status = body(sh)
        except Exit:
            report(sh, began, worked)
            raise
        report(sh, began, worked)
        return status

    return run


def format_times(layout: str, real: float, user: float) -> str:
    def field(found: re.Match[str]) -> str:
        digits, long, letter = min(int(found[1] or 3), 3), found[2], found[3]
        if letter in "%P":
            return "%" if letter == "%" else f"{100 * user / (real or 1):.2f}"
        seconds = int({"R": real, "U": user, "S": 0}[letter] * 10**digits) / 10**digits
        return f"{int(seconds // 60)}m{seconds % 60:.{digits}f}s" if long else f"{seconds:.{digits}f}"

    return re.sub("%([0-9]?)(l?)([RUSP%])", field, layout)
