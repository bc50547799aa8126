"""The dot commands that describe a database: .tables, .indexes, .schema and .dump."""

from __future__ import annotations

import sqlite3
from contextlib import closing

from vcli.verbs.sqlite.session import Problem
from vcli.verbs.sqlite.sql import literal, quoted, quoted_if_need_be, statement_end, tokens

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.verbs.sqlite.database import Database
    from vcli.verbs.sqlite.session import Session

SCREEN = 80


def split_flags(args: list[str], *known: str) -> tuple[set[str], list[str]]:
    flags = {arg.lstrip("-") for arg in args if arg.startswith("-")}
    if unknown := flags.difference(known):
        raise Problem(f'unknown option: "--{min(unknown)}"')
    return flags, [arg for arg in args if not arg.startswith("-")]


def _schemas(database: Database) -> list[str]:
    return [name for _, name, _ in database.rows("PRAGMA database_list")]


def tables(session: Session, pattern: str = "%") -> None:
    _list(session, "type IN ('table', 'view') AND name NOT LIKE 'sqlite_%' AND name LIKE ?", pattern)


def indexes(session: Session, pattern: str = "%") -> None:
    _list(session, "type = 'index' AND tbl_name LIKE ?", pattern)


def _list(session: Session, condition: str, pattern: str) -> None:
    names = sorted(
        name if schema == "main" else f"{schema}.{name}"
        for schema in _schemas(session.database)
        for (name,) in session.database.rows(
            f"SELECT name FROM {quoted(schema)}.sqlite_master WHERE {condition}", pattern
        )
    )
    if sizes := [len(name.encode(errors="replace")) for name in names]:
        height = -(-len(names) // max(SCREEN // (max(sizes) + 2), 1))
        session.write("  ".join(name.ljust(max(sizes)) for name in names[row::height]) + "\n" for row in range(height))


def schema(session: Session, *args: str) -> None:
    flags, patterns = split_flags(list(args), "indent", "nosys")
    database, pattern = session.database, (patterns or ["%"])[0].lower()
    test = "GLOB ?" if set(pattern) & set("*?[") else "LIKE ? ESCAPE '\\'"
    for name in _schemas(database):
        prefix = literal(name + ".") if "." in pattern else "''"
        query = f"SELECT type, name, sql FROM {quoted(name)}.sqlite_master WHERE lower({prefix} || tbl_name) {test}"
        for kind, item, sql in database.rows(query + " AND sql NOT NULL ORDER BY rowid", pattern):
            if "nosys" in flags and item.startswith("sqlite_"):
                continue
            owner = "" if name == "main" else name if name == "temp" else quoted_if_need_be(name)
            if owner:
                sql = sql.replace(f" {kind.upper()} ", f" {kind.upper()} {owner}.", 1)
            if "indent" in flags and kind == "table":
                sql = _indented(sql)
            if kind == "view" or sql.startswith("CREATE VIRTUAL"):
                sql += _columns_comment(database, name, item, owner and owner + ".")
            session.write([_statement(sql)])


def full_schema(session: Session, *args: str) -> None:
    flags, _ = split_flags(list(args), "indent")
    query = "SELECT type, name, sql FROM sqlite_master WHERE sql NOT NULL ORDER BY rowid"
    found = session.database.rows(query)
    for kind, name, sql in found:
        if not name.startswith("sqlite_"):
            session.write([_statement(_indented(sql) if flags and kind == "table" else sql)])
    statistics = [name for _, name, _ in found if name.startswith("sqlite_stat")]
    frame = ["ANALYZE sqlite_schema;\n"] if statistics else []
    session.write(frame or ["/* No STAT tables available */\n"])
    for name in statistics:
        session.write(_inserts(session, name, newlines=False))
    session.write(frame)


def _indented(sql: str) -> str:
    """A table's definition on one line if it is short, and else with a line for each column."""
    parts: list[tuple[str, int, bool]] = []
    depth = end = 0
    for token in tokens(sql):  # without comments
        word, is_spaced = token[0], token.start() > end and parts[-1][0] != "("
        depth, end = depth + (word == "(") - (word == ")"), token.end()
        parts.append((word, depth, is_spaced and word not in "()"))
    line = "".join(" " * is_spaced + word for word, _, is_spaced in parts)
    if len(line) < SCREEN - 1:
        return line
    text = ""
    for word, depth, is_spaced in parts:
        text += "\n" if (word, depth) == (")", 0) else " " * (is_spaced and not text.endswith("\n  "))
        text += word + "\n  " * (word in "(," and depth == 1)
    return text


def _columns_comment(database: Database, schema: str, name: str, prefix: str) -> str:
    try:
        columns = database.rows(f"PRAGMA {quoted(schema)}.table_info({quoted(name)})")
    except sqlite3.OperationalError:
        return ""
    return f"\n/* {prefix}{quoted_if_need_be(name)}({','.join(quoted_if_need_be(row[1]) for row in columns)}) */"


def _statement(sql: str) -> str:
    if sql.startswith(('CREATE TABLE "', "CREATE TABLE '")):
        sql = sql.replace("TABLE", "TABLE IF NOT EXISTS", 1)
    # It may end inside a comment.
    ending = next((end for end in (";", "\n;", "*/;") if statement_end(sql + end + " ", 0) == len(sql + end)), ";")
    return f"{sql}{ending}\n"


def dump(session: Session, *args: str) -> None:
    flags, patterns = split_flags(list(args), "data-only", "nosys", "newlines")
    database, whole = session.database, "data-only" not in flags
    chosen = " OR ".join(
        f"name LIKE {pattern} ESCAPE '\\' OR EXISTS (SELECT 1 FROM sqlite_master WHERE name LIKE {pattern} ESCAPE '\\' "
        "AND sql LIKE 'CREATE VIRTUAL TABLE%' AND substr(item.name, 1, length(name) + 1) = name || '_')"
        for pattern in map(literal, patterns or ["%"])
    )
    query = f"SELECT name, sql FROM sqlite_master AS item WHERE ({chosen}) AND sql NOT NULL AND type"
    found = database.rows(f"{query} = 'table' ORDER BY name = 'sqlite_sequence', rowid")
    session.write(["PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;\n" * whole])
    has_virtual = False
    for name, sql in found:
        if name.startswith("sqlite_"):
            if "nosys" in flags or not name.startswith(("sqlite_sequence", "sqlite_stat")):
                continue
            head = "DELETE FROM sqlite_sequence;\n" if name == "sqlite_sequence" else "ANALYZE sqlite_schema;\n"
        elif sql.startswith("CREATE VIRTUAL TABLE"):
            entry = f"'table',{literal(name)},{literal(name)},0,{literal(sql)}"
            head = f"INSERT INTO sqlite_schema(type,name,tbl_name,rootpage,sql)VALUES({entry});\n"
            session.write(["PRAGMA writable_schema=ON;\n" * (not has_virtual), head] if whole else [])
            has_virtual = True
            continue
        else:
            head = _statement(sql)
        session.write([head * whole])
        session.write(_inserts(session, name, "newlines" in flags))
    if whole:
        session.write(_statement(sql) for _, sql in database.rows(f"{query} IN ('index', 'trigger', 'view')"))
        session.write(["PRAGMA writable_schema=OFF;\n" * has_virtual, "COMMIT;\n"])


def _inserts(session: Session, table: str, newlines: bool) -> Iterator[str]:
    database, renderer = session.database, session.renderer
    columns = ",".join(quoted(row[1]) for row in database.rows(f"PRAGMA main.table_info({quoted(table)})"))
    start, spell = f"INSERT INTO {quoted_if_need_be(table)} VALUES(", renderer.literal if newlines else renderer.stored
    with closing(database.execute(f"SELECT {columns} FROM main.{quoted(table)}")) as rows:
        yield from (start + ",".join(map(spell, row)) + ");\n" for row in rows)
