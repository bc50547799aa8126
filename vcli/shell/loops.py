"""`while`, `until`, both kinds of `for`, and `select`."""

from __future__ import annotations

from time import monotonic

from vcli.core.streams import CLOSED
from vcli.lib.text import decode
from vcli.shell import variables
from vcli.shell.control import Break, Refused
from vcli.shell.expansion.arguments import compile_words
from vcli.shell.values import parse_integer
from vcli.syntax.tree import ArithmeticCommand
from vcli.syntax.words import is_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from vcli.shell.process import Process, Run
    from vcli.syntax import tree


def _loop(sh: Process, proceed: Callable[[Process], object], body: Run) -> int:
    """Run `body` for as long as `proceed` says to."""
    budget = sh.budget
    status = 0
    sh.loops += 1
    try:
        while True:
            try:
                if monotonic() >= budget.alarm:  # a call is a tenth of a short turn
                    budget.tick()
                if not proceed(sh):
                    break
                status = body(sh)
            except Break as jump:
                status = sh.status = jump.status
                jump.levels -= 1
                if jump.levels:
                    raise
                if not jump.resume:
                    break
    finally:
        sh.loops -= 1
    sh.status = status
    return status


def compile_while(node: tree.While, condition: Run, body: Run) -> Run:
    on_failure = node.keyword == "until"

    def proceed(sh: Process) -> bool:
        sh.testing += 1
        try:
            return (condition(sh) != 0) is on_failure
        finally:
            sh.testing -= 1

    return lambda sh: _loop(sh, proceed, body)


def compile_for(node: tree.For, body: Run) -> Run:
    name, expand = node.name, compile_words(node.words)

    def run(sh: Process) -> int:
        sh.at = node
        if not is_name(name):
            sh.complain(f"`{name}': not a valid identifier")
            sh.status = 1
            return 1
        if sh.watched and node.keyword == "select":
            _announce(sh, node)
        values = iter(expand(sh)) if node.keyword == "for" else _choices(sh, expand(sh))

        def proceed(sh: Process) -> bool:
            for value in values:
                if sh.watched:
                    if node.keyword == "for":
                        _announce(sh, node)
                elif isinstance(sh.variables.get(name), str):
                    sh.variables[name] = value
                    return True
                _set_loop_variable(sh, name, value)
                return True
            return False

        return _loop(sh, proceed, body)

    return run


def _announce(sh: Process, node: tree.For) -> None:
    from vcli.shell.traps import announce

    sh.at = node
    announce(sh, f"{node.keyword} {node.name} in {' '.join(word.text for word in node.words)}")


def _set_loop_variable(sh: Process, name: str, value: str) -> None:
    try:
        if "n" in variables.flags_of(sh, name):
            variables.writable(sh, name).value = value
        else:
            variables.assign(sh, name, value)
    except Refused:
        raise Break(1, False, 1) from None


def _choices(sh: Process, options: list[str]) -> Iterator[str]:
    """What is picked from the menu of `select`, until the input ends."""
    menu = shown = _menu(options, parse_integer(variables.get(sh, "COLUMNS") or "") or 80)
    while options:
        sh.budget.tick()
        prompt = variables.get(sh, "PS3")
        sh.write_error(shown + ("#? " if prompt is None else prompt))
        try:
            line = decode(sh.fds.get(0, CLOSED).read_line(sh.budget))
            if not line.endswith("\n"):
                sh.write("\n")
        except OSError:
            line = ""
        if not line.endswith("\n"):
            raise Break(1, False, 1)
        variables.assign(sh, "REPLY", line[:-1])
        reply = line.strip()
        shown = "" if reply else menu
        if reply:
            yield options[int(reply) - 1] if reply.isdecimal() and 0 < int(reply[:9]) <= len(options) else ""


def _menu(options: list[str], screen: int) -> str:
    """In columns, padded with tabs, unless one row would hold it all."""
    digits = len(str(len(options)))
    width = max(map(len, options), default=0) + digits + 4
    rows = -(-len(options) // max(screen // width, 1))
    rows = rows if rows > 1 else len(options)
    lines = []
    for row in range(rows):
        line, end = "", 0
        for column, index in enumerate(range(row, len(options), rows)):
            start = column * width
            tabs = start // 8 - end // 8
            cell = f"{index + 1:{digits if column else len(str(rows))}}) {options[index]}"
            line += "\t" * tabs + " " * (start % 8 if tabs else start - end) + cell
            end = start + len(cell)
        lines.append(line + "\n")
    return "".join(lines)


def compile_arithmetic_for(node: tree.ArithmeticFor, body: Run) -> Run:
    from vcli.shell.calculations import compile_clause

    start, test, step = [compile_clause(clause, blank=1) for clause in node.clauses]
    at_start, at_test, at_step = [ArithmeticCommand(clause, node.line) for clause in node.clauses]

    def run(sh: Process) -> int:
        advance, at_advance = start, at_start

        def proceed(sh: Process) -> int | None:
            nonlocal advance, at_advance
            sh.at = at_advance
            if advance(sh) is not None:
                sh.at, advance, at_advance = at_test, step, at_step
                if (answer := test(sh)) is not None:
                    return answer
            raise Break(1, False, 1)

        return _loop(sh, proceed, body)

    return run
