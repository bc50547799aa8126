"""Addresses as tests of the present line."""

from __future__ import annotations

from vcli.verbs.sed.script import LAST, LINE, MATCH, MULTIPLE, PLUS, STEP

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.verbs.sed.run import Run
    from vcli.verbs.sed.script import Address, Command, Script

    Test = Callable[[Run], bool]

# The state of a range is one of these, or else the number of the line that it is open until.
UNOPENED, CLOSED, OPEN = -1, -2, 0


def compile_test(command: Command, index: int, script: Script, negated: bool) -> Test | None:
    """None stands for every line."""
    if not command.start or (not command.end and command.start.kind == LINE and not command.start.number):
        return (lambda run: False) if negated else None
    test = _range(command.start, command.end, index, script) if command.end else _single(command.start, script)
    return (lambda run: not test(run)) if negated else test


def _single(address: Address, script: Script) -> Test:
    number, step, regex = address.number, address.step, address.regex
    if address.kind == LINE:
        return lambda run: run.line_number == number
    if address.kind == STEP:
        return lambda run: run.line_number >= number and (run.line_number - number) % step == 0
    if address.kind == LAST:
        return lambda run: not run.input.pending and run.input.at_end()
    if regex is None or script.reuses_regex:
        return lambda run: run.regex(regex).test(run.space, run.budget)
    if word := regex.literal:
        return lambda run: word in run.space
    test = regex.test
    return lambda run: test(run.space, run.budget)


def first_state(start: Address) -> int:
    """`0,/re/` is open before the first line."""
    return OPEN if start.kind == LINE and not start.number else UNOPENED


def _range(start: Address, end: Address, index: int, script: Script) -> Test:
    starts = _single(start, script)
    ends = _single(end, script) if end.kind in (MATCH, LAST, STEP) else None
    initial = first_state(start)

    def last_line(line: int) -> int:
        if end.kind == PLUS:
            return line + end.number
        if end.kind == MULTIPLE:
            return line + end.number - line % end.number if end.number else line
        return end.number

    def within(run: Run) -> bool:
        line, state = run.line_number, run.ranges.get(index, initial)
        opens = state < OPEN
        if opens:
            # A numbered start that went by unseen, under `n` or a branch, opens the range late.
            if not (state == UNOPENED and line >= start.number if start.kind == LINE else starts(run)):
                return False
            state = run.ranges[index] = OPEN if ends else last_line(line)
            if end.kind == MATCH:
                return True
        if ends(run) if ends else line >= state:
            run.ranges[index] = CLOSED
        return end.kind != LINE or line <= state or (opens and (start.kind != LINE or line == start.number))

    return within
