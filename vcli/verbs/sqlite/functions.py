"""The SQL functions that are written in Python: those that the real program adds, and those that would ask the host."""

from __future__ import annotations

import re
import sqlite3
from contextlib import suppress
from functools import partial

from vcli.lib.problems import Failure
from vcli.lib.text import decode, encode
from vcli.limits import Stop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from vcli.core.call import Call
    from vcli.verbs.sqlite.watch import Watch

REFUSED = ("load_extension", "fts3_tokenizer")  # the second takes and gives addresses in the process
DATED = ("date", "time", "datetime", "julianday", "unixepoch", "strftime")
ASKS_FOR_ZONE = re.compile(r"""(?i)['"](?:localtime|utc)['"]""")
HAS_ZONE = re.compile(r"(?i)^now$|:[\d.]+ *(?:z|[-+]\d\d:\d\d) *$")


class Functions:
    """`refusal` says why the statement failed: SQLite turns whatever a function raises into one vague message."""

    def __init__(self, call: Call, connection: sqlite3.Connection, watch: Watch) -> None:
        self.refusal = ""
        self._call = call
        self._connection = connection
        self._watch = watch
        self._plain: sqlite3.Connection | None = None  # where the date functions are still SQLite's own
        self._add("regexp", 2, self._regexp, is_pure=True)
        self._add("readfile", 1, self._readfile)
        self._add("writefile", 2, self._writefile)
        for name in REFUSED:  # an authorizer would miss one in a DEFAULT
            self._add(name, 1, partial(_refuse, name))
            self._add(name, 2, partial(_refuse, name))

    def prepare_for(self, sql: str, connect: Callable[[], sqlite3.Connection]) -> None:
        """Local time is the shell's, not the host's. That is slower, so only SQL that names it pays for it."""
        if not self._plain and ASKS_FOR_ZONE.search(sql):
            self._plain = connect()
            for name in DATED:
                self._add(name, -1, partial(self._dated, name), is_pure=True)

    def close(self) -> None:
        if self._plain:
            self._plain.close()

    def _add(self, name: str, count: int, function: Callable[..., Any], is_pure: bool = False) -> None:
        def reporting(*arguments: object) -> Any:
            try:
                return function(*arguments)
            except Stop as stop:
                self._watch.stop = stop
                raise
            except Exception as error:
                self.refusal = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else str(error)
                raise

        self._connection.create_function(name, count, reporting, deterministic=is_pure)

    def _regexp(self, pattern: object, text: object) -> bool | None:
        from vcli.lib.regex import compile_regex

        if pattern is None or text is None:
            return None
        return compile_regex(_text(pattern), "perl").test(_text(text), self._call.budget)

    def _readfile(self, name: object) -> bytes | None:
        with suppress(OSError):
            return self._call.open(_text(name)).read()
        return None

    def _writefile(self, name: object, content: object) -> int:
        data = content if isinstance(content, bytes) else encode(_text(content))
        self._call.open(_text(name), "w").write(data)
        return len(data)

    def _dated(self, name: str, *given: object) -> Any:
        from vcli.lib.dates.zones import zone

        def plain(name: str, *arguments: object) -> Any:
            assert self._plain
            return self._plain.execute(f"SELECT {name}({','.join('?' * len(arguments))})", arguments).fetchone()[0]

        arguments, first = list(given), int(name == "strftime")
        for at in range(first + 1, len(given)):
            if (word := _text(given[at]).lower()) in ("localtime", "utc"):
                local, seconds = zone(self._call.env), int(plain("strftime", "%s", *arguments[first:at]) or 0)
                shift = local.at(seconds)[0]
                if word == "utc":
                    is_utc = at == first + 1 and HAS_ZONE.search(_text(given[first]))
                    shift = 0 if is_utc else -local.at(seconds - shift)[0]
                arguments[at] = f"{shift} seconds"
        return plain(name, *arguments)


def _refuse(name: str, *_: object) -> None:
    raise Failure(f"{name}() is not available: it would reach the host")


def _text(value: object) -> str:
    return decode(value) if isinstance(value, bytes) else "" if value is None else str(value)
