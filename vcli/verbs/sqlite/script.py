"""A script: SQL and dot commands, in order, with the real program's messages for those that fail."""

from __future__ import annotations

import re
import sqlite3
from time import perf_counter

from vcli.lib.text import decode
from vcli.verbs.sqlite.dots import COMMANDS
from vcli.verbs.sqlite.session import Problem, SqlError
from vcli.verbs.sqlite.sql import COMMENT, skip_blank, statement_end

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.verbs.sqlite.session import Session

LINE_END = re.compile(rf"(?:[^\S\n]++|{COMMENT})*+(?:\n|\Z)")
WORD = re.compile(r"""'([^']*)'?|"((?:[^"\\]|\\.)*+)"?|(\S+)""")
ESCAPE = re.compile(r"\\([0-7]{1,3}|.)")
ESCAPES = dict(zip("abtnvfr", "\a\b\t\n\v\f\r", strict=True))


class Quit(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 8)) if escape[1][0] in "01234567" else ESCAPES.get(escape[1], escape[1])


class Runner:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._depth = 0
        self._commands: list[tuple[str, str, Callable[..., int | None]]] = [
            ("read", "FILE", lambda session, path: self.script(decode(session.read(path)))),
            *COMMANDS,
            ("exit", "[STATUS]", self._quit),
            ("help", "[COMMAND]", self._help),
            ("quit", "", self._quit),
        ]

    def argument(self, text: str) -> int:
        """Run an operand of the command line, and give its status."""
        if text.startswith("."):
            return self._dot(text)
        try:
            self._statements(text)
        except SqlError as error:
            self._session.complain(f"Error: {'stepping' if error.is_parsed else 'in prepare'}, {error}")
            return error.code or 1
        return 0

    def script(self, text: str) -> int:
        session, text = self._session, text.removeprefix("\ufeff").replace("\r\n", "\n")
        at, line, status = 0, 1, 0
        self._depth += 1
        session.call.budget.check_depth(self._depth)
        while at < len(text) and not (status and session.switches["bail"]):
            session.call.tick()
            blank = LINE_END.match(text, at)
            end = blank.end() if blank else _piece_end(text, at)
            piece = text[at:end].removesuffix("\n")
            if session.switches["echo"]:
                session.write([piece + "\n"])
            if piece.startswith("."):
                status |= self._dot(piece)
            elif not blank and not piece.startswith("#"):
                status |= self._piece(piece, line)
            at, line = end, line + piece.count("\n") + 1
        self._depth -= 1
        return status

    def _piece(self, piece: str, line: int) -> int:
        session, began = self._session, perf_counter()
        try:
            self._statements(piece)
        except SqlError as error:
            session.complain(f"{'Runtime' if error.is_parsed else 'Parse'} error near line {line}: {error}")
            return 1
        if session.switches["timer"]:
            session.write([f"Run Time: real {perf_counter() - began:.3f}\n"])
        if session.switches["changes"]:
            session.write(
                [
                    "changes: {}   total_changes: {}\n".format(
                        *session.database.rows("SELECT changes(), total_changes()")[0]
                    )
                ]
            )
        return 0

    def _statements(self, text: str) -> None:
        session, at = self._session, 0
        try:
            while (at := skip_blank(text, at)) < len(text):
                start, at = at, statement_end(text, at)
                session.run(text[start:at], text[at : at + 80])
        finally:
            if session.once:
                session.redirect(session.call.stdout)

    def _dot(self, line: str) -> int:
        session, was_once = self._session, self._session.once
        words = [bare or ESCAPE.sub(_unescaped, quoted or word) for bare, quoted, word in WORD.findall(line[1:])]
        name, *args = words or [""]
        try:
            for command, usage, work in self._commands:
                if name and command.startswith(name):
                    operands = usage.split()
                    if len(args) < sum(word[0] != "[" for word in operands) or (
                        len(args) > len(operands) and "..." not in usage
                    ):
                        raise Problem(f"Usage: .{command} {usage}".rstrip())
                    status = work(session, *args) or 0
                    break
            else:
                raise Problem(f'unknown command or invalid arguments:  "{name}". Enter ".help" for help')
        except (Problem, sqlite3.Error) as error:
            message = session.database.explain(error) if isinstance(error, sqlite3.Error) else str(error)
            session.complain(message if message.startswith("Usage") else f"Error: {message}")
            status = 1
        if was_once and session.once:
            session.redirect(session.call.stdout)
        return status

    def _quit(self, session: Session, status: str = "0") -> None:
        raise Quit(int(status) if status.isdecimal() else 0)

    def _help(self, session: Session, wanted: str = "") -> None:
        commands = sorted((name, usage) for name, usage, _ in self._commands if name.startswith(wanted.lstrip(".")))
        session.write(f".{name} {usage}".rstrip() + "\n" for name, usage in commands)


def _piece_end(text: str, at: int) -> int:
    """A piece is a dot command's line, or else the lines up to one that ends with a whole statement."""
    if text[at] in ".#":
        return text.find("\n", at) + 1 or len(text)
    while not (ending := LINE_END.match(text, at := statement_end(text, skip_blank(text, at)))):
        pass
    return ending.end()
