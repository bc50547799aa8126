""".import: a file of separated values into a table."""

from __future__ import annotations

import re
import sqlite3
from collections import Counter

from vcli.lib.text import decode, encode
from vcli.verbs.sqlite.session import Problem
from vcli.verbs.sqlite.sql import quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from vcli.verbs.sqlite.session import Session

    Record = tuple[int, list[str]]  # its line, and its fields

USAGE = "Usage: .import [--csv] [--ascii] [--skip N] [--schema NAME] FILE TABLE"


def import_file(session: Session, *args: str) -> None:
    style, operands, settings, rest = session.style, [], {"skip": "0", "schema": ""}, iter(args)
    separator, newline, has_quotes = style.separator, "", style.mode != "ascii"
    for arg in rest:
        if (flag := arg.lstrip("-")) == arg:
            operands.append(arg)
        elif flag in settings:
            settings[flag] = next(rest, "")
        elif flag in ("csv", "ascii"):
            separator, newline, has_quotes = (",", "\n", True) if flag == "csv" else ("\x1f", "\x1e", False)
        else:
            raise Problem(f'unknown option: "{arg}". {USAGE}')
    if len(operands) != 2 or not settings["skip"].isdecimal():
        raise Problem(USAGE)
    if not newline:  # and as in the real one, CSV is printed without returns from here on
        newline = style.newline = style.newline.replace("\r\n", "\n")
    if len(separator) != 1 or len(newline) != 1:
        raise Problem("multi-character separators not allowed for import")
    path, table = operands
    text = decode(session.read(path)).removeprefix("\ufeff")
    name = "<pipe>" if path.startswith("|") else path
    # The real one makes nonsense of these two, with status 0.
    if text.startswith(("\udcff\udcfe", "\udcfe\udcff")):
        raise Problem(f"{name} is in UTF-16: convert it with iconv -f utf-16 -t utf-8")
    if newline == "\n" and "\n" not in text and "\r" in text[:-1]:
        raise Problem(f"the lines of {name} end in CR alone: convert it with tr '\\r' '\\n'")

    def warn(line: int, message: str) -> None:
        session.complain(f"{name}:{line}: {message}")

    records = _records(text, separator, newline, has_quotes, warn)
    for _ in zip(range(int(settings["skip"])), records, strict=False):
        pass
    database, schema = session.database, settings["schema"] and quoted(settings["schema"]) + "."
    database.watch.allowance += 3 * len(text)
    if not (count := len(database.execute(f"PRAGMA {schema}table_info({quoted(table)})").fetchall())):
        if not (heads := next(records, (0, []))[1]):
            raise Problem(f"{name}: empty file")
        columns = [f"{quoted(head)} TEXT" for head in _distinct(session, heads, name)]
        body = ",\n ".join(", ".join(columns[at : at + 4]) for at in range(0, len(columns), 4))
        database.execute(f"CREATE TABLE {schema}{quoted(table)}(\n{body})")
        count = len(columns)
    is_valid = text.isascii() or not re.search("[\udc80-\udcff]", text)
    insert = f"INSERT INTO {schema}{quoted(table)} VALUES({','.join(['?' if is_valid else 'CAST(? AS TEXT)'] * count)})"
    database.check_writable(settings["schema"] or "main")
    database.execute("SAVEPOINT import")
    execute = database.connection.execute
    for line, fields in records:
        database.watch.begin()
        if len(fields) != count:
            outcome = "extras ignored" if len(fields) > count else "filling the rest with NULL"
            warn(line, f"expected {count} columns but found {len(fields)} - {outcome}")
        row: list[object] = [*(fields if is_valid else map(encode, fields)), *[None] * (count - len(fields))]
        try:
            execute(insert, row[:count])
        except sqlite3.IntegrityError as error:
            warn(line, f"INSERT failed: {error}")
            if not database.connection.in_transaction:
                raise
        except sqlite3.Error as error:
            message = database.explain(error)
            database.connection.rollback()
            raise Problem(f"{name}:{line}: {message}") from None
    database.execute("RELEASE import")


def _distinct(session: Session, heads: list[str], name: str) -> list[str]:
    heads = [head or "?" for head in heads]
    counts, digits = Counter(map(str.lower, heads)), len(str(len(heads)))
    new = [f"{head}_{at:0{digits}}" if counts[head.lower()] > 1 else head for at, head in enumerate(heads, 1)]
    if renamed := [f"{quoted(old)} to {quoted(head)}" for old, head in zip(heads, new, strict=True) if old != head]:
        session.complain(f"Columns renamed during .import {name} due to duplicates:\n" + ",\n".join(renamed))
    return new


def _records(
    text: str, separator: str, newline: str, has_quotes: bool, warn: Callable[[int, str], None]
) -> Iterator[Record]:
    """By SQLite's rules, which differ from the csv module's for stray quotes and returns, and set no longest field."""
    ends = re.escape(separator + newline)
    field = re.compile(rf'(?:"((?:[^"]++|""|"(?!\r?[{ends}]|\Z))*+)(")?\r?|([^{ends}]*+))([{ends}]|\Z)')
    at, line = 0, 1
    while at < len(text):
        end = text.find(newline, at) + 1 or len(text) + 1
        whole = text[at : end - 1]
        if not has_quotes or '"' not in whole:
            yield line, (whole.removesuffix("\r") if has_quotes else whole).split(separator)
            at, line = end, line + 1
            continue
        fields = []
        for found in field.finditer(text, at):
            inside, closed, bare, ending = found.groups()
            if inside is not None and not closed:
                warn(line, 'unterminated "-quoted field')
            elif inside and '"' in inside.replace('""', ""):
                warn(line, 'unescaped " character')
            fields.append(inside.replace('""', '"') if bare is None else bare.removesuffix("\r" * (ending == newline)))
            if ending != separator:
                break
        yield line, fields
        at, line = found.end(), line + text.count(newline, at, found.end())
