"""One run of the command line: its database, its settings, where its output goes, and how a statement is run."""

from __future__ import annotations

import re
import sqlite3
from contextlib import closing
from itertools import chain

from vcli.core.pipe import Pipe
from vcli.lib.text import encode
from vcli.verbs.sqlite.database import Database
from vcli.verbs.sqlite.output import Renderer, Style, query_plan
from vcli.verbs.sqlite.sql import GAP, tokens

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from vcli.core.call import Call
    from vcli.core.streams import Channel

BUFFER = 64 << 10
PLAN = re.compile(rf"(?i)explain\b{GAP}query\b")
CULPRIT = re.compile(
    r'(?s)near "(.*)": syntax error|unrecognized token: "(.*)"'
    r"|(?:no such (?:column|function)|ambiguous column name): (.*)|(?:table|index|view) (\S+) already exists"
    r"|(?:misuse of aggregate function|wrong number of arguments to function) (\w+)\(\)"
)


class Problem(Exception):
    """A dot command failed. The script goes on."""


class SqlError(Exception):
    def __init__(self, message: str, code: int, is_parsed: bool, pointer: str) -> None:
        super().__init__(message + (f" ({code})" if code > 1 else "") + pointer)
        self.code = code
        self.is_parsed = is_parsed


class Session:
    def __init__(self, call: Call, name: str, readonly: bool) -> None:
        self.call = call
        self.style = Style()
        self.switches = dict.fromkeys(["bail", "changes", "echo", "eqp", "timer"], False)
        self.once = False  # whether the output goes back to stdout after the next command
        self._name = name
        self._readonly = readonly
        self._database: Database | None = None
        self._output = call.stdout
        self._texts: list[str] = []
        self._size = 0

    @property
    def database(self) -> Database:
        self._database = self._database or Database(self.call, self._name, self._readonly)
        return self._database

    @property
    def renderer(self) -> Renderer:
        return Renderer(self.style, self.database, self.call.budget)

    def reopen(self, name: str, readonly: bool) -> None:
        self.close()
        self._name, self._readonly = name, readonly

    def close(self) -> None:
        database, self._database = self._database, None
        if database:
            database.close()

    def redirect(self, output: Channel) -> None:
        self.flush()
        self._output, self.once = output, False

    def write(self, texts: Iterable[str]) -> None:
        for text in texts:
            self._texts.append(text)
            self._size += len(text) + 1
            if self._size > BUFFER:
                self.flush()

    def flush(self) -> None:
        data, self._texts, self._size = encode("".join(self._texts)), [], 0
        if not (database := self._database):
            self._output.write(data)
        elif data:
            # Whoever reads a pipe may start on the rows at once, and expects to find the writes that came before them.
            if isinstance(self._output.stream, Pipe) and database.is_querying:
                database.save()
            database.watch.pause()
            self._output.write(data)
            database.watch.begin()

    def settle(self) -> None:
        """Before waiting for another command: let it see the output and the writes so far."""
        self.flush()
        if self._database:
            self._database.watch.pause()
            self._database.save()

    def read(self, path: str) -> bytes:
        """A file, or after `|` the output of a command."""
        self.flush()
        if path.startswith("|"):
            self.settle()
            return self.call.capture(["sh", "-c", path[1:]])[1]
        try:
            return self.call.open(path).read()
        except OSError:
            raise Problem(f'cannot open "{path}"') from None

    def complain(self, message: str) -> None:
        self.call.stderr.write(encode(message + "\n"))

    def run(self, sql: str, rest_of_line: str) -> None:
        database = self.database
        if self.switches["eqp"] and database.prepares("QUERY PLAN " + sql):
            self._run("EXPLAIN QUERY PLAN " + sql, "")
        self._run(sql, rest_of_line)

    def _run(self, sql: str, rest_of_line: str) -> None:
        database = self.database
        try:
            with closing(database.execute(sql)) as cursor:
                if (first := cursor.fetchone()) is None:
                    return
                if PLAN.match(sql):
                    self.write(["QUERY PLAN\n", *query_plan([first, *cursor])])
                else:
                    self.write(self.renderer.render([name for name, *_ in cursor.description], chain([first], cursor)))
        except sqlite3.Error as error:
            message, code = database.explain(error), getattr(error, "sqlite_errorcode", 0) & 255
            is_parsed = not code or database.prepares(sql)
            pointer = "" if is_parsed else _pointer(message, sql, rest_of_line)
            raise SqlError(message, code, is_parsed, pointer) from None
        finally:
            database.watch.pause()


def _pointer(message: str, sql: str, rest_of_line: str) -> str:
    """The lines that point at the fault. The library does not say where it is, so it must be the only such word."""
    found = CULPRIT.fullmatch(message)
    word = found[found.lastindex or 0] if found else ""
    places = [
        token.start()
        for token in (tokens(sql) if word else ())
        if sql.startswith(word, token.start()) and len(token[0]) <= len(word)
    ]
    if len(places) != 1:
        return ""
    start = max(places[0] - 50, 0)
    shown, offset = re.sub(r"\s", " ", (sql + rest_of_line)[start : start + 78]), places[0] - start
    arrow = " " * offset + "^--- error here" if offset < 25 else " " * (offset - 14) + "error here ---^"
    return f"\n  {shown}\n  {arrow}"
