"""The sqlite3 verb: its flags, and the order in which it runs what it is given."""

from __future__ import annotations

import sqlite3 as library

from vcli.core.options import HelpWanted, Option
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.lib.text import decode
from vcli.verbs.sqlite.dots import SEPARATORS
from vcli.verbs.sqlite.output import MODES
from vcli.verbs.sqlite.script import Quit, Runner
from vcli.verbs.sqlite.session import Problem, Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from vcli.core.call import Call

OPTIONS = (
    *(Option(f"-{mode}", dest="mode", const=mode, help=f"print as {mode}") for mode in MODES if mode != "insert"),
    Option("-header", "-headers", dest="headers", help="print the columns' names"),
    Option("-noheader", dest="headers", const=False, help="do not"),
    Option("-separator", value="TEXT", help="between columns"),
    Option("-newline", value="TEXT", help="after each row"),
    Option("-nullvalue", dest="null", value="TEXT", help="stands for NULL"),
    Option("-readonly", help="refuse writes"),
    Option("-bail", help="stop at the first error"),
    Option("-echo", help="print each command of a script"),
    Option("-cmd", value="COMMAND", help="run COMMAND first"),
    Option("-init", value="FILE", help="run FILE first"),
    Option("-batch", help="never prompt, as always"),
    Option("-version", help="print SQLite's version"),
)
BY_FLAG = {flag: option for option in OPTIONS for flag in option.flags}


def _parse(args: list[str]) -> tuple[list[tuple[str, Any]], list[str]]:
    """The flags, in order, and the operands. A flag is a word, with one dash or two."""
    given, operands, rest = [], [], iter(args)
    for arg in rest:
        flag = arg[1:] if arg.startswith("--") else arg
        if not arg.startswith("-") or "\n" in arg:  # SQL may open with a comment
            operands.append(arg)
        elif flag == "-help":
            raise HelpWanted
        elif not (option := BY_FLAG.get(flag)):
            raise Failure(f"Error: unknown option: {flag}\nUse -help for a list of options.")
        elif (value := next(rest, None) if option.value else option.const) is None:
            raise Failure(f"Error: missing argument to {flag}")
        else:
            given.append((option.dest, value))
    return given, operands


def _run(session: Session, given: list[tuple[str, Any]], commands: list[str]) -> int:
    runner, style = Runner(session), session.style
    session.switches["bail"] = ("bail", True) in given
    if (first := dict(given).get("init")) and runner.script(decode(session.read(first))) and session.switches["bail"]:
        return 1
    for name, value in given:
        if name == "cmd" and (status := runner.argument(value)) and session.switches["bail"]:
            return status
        if name == "mode" and value in SEPARATORS and value != "list":
            style.separator, style.newline = (
                SEPARATORS[value][0],
                style.newline if value == "csv" else SEPARATORS[value][1],
            )
        if hasattr(style, name):
            setattr(style, name, value)
        session.switches["echo"] |= name == "echo"
    if not commands:
        session.settle()
        return runner.script(decode(session.call.stdin.read()))
    return next(filter(None, map(runner.argument, commands)), 0)


@verb(
    "sqlite3",
    "Run SQL and dot commands (see .help) on a database, from the operands or else from stdin",
    *OPTIONS,
    usage="[FILE [SQL]...]",
    raw=True,
)
def sqlite3(call: Call) -> int:
    given, operands = _parse(call.args)
    if ("version", True) in given:
        call.print(library.sqlite_version)
        return 0
    session = Session(call, operands[0] if operands else "", ("readonly", True) in given)
    try:
        try:
            return _run(session, given, operands[1:])
        except Quit as ending:
            return ending.status
        finally:
            session.close()
    except (Failure, Problem) as error:
        session.complain(f"Error: {error}")
        return error.status if isinstance(error, Failure) else 1
    finally:
        session.flush()
