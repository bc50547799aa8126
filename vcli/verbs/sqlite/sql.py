"""SQL as text: where statements end, and how names and strings are quoted."""

from __future__ import annotations

import re
from functools import cache

from vcli.lib.text import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

COMMENT = r"--[^\n]*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?"
QUOTED = r"""(?:'[^']*+'?)++|(?:"[^"]*+"?)++|`[^`]*+`?|\[[^\]]*+\]?"""
GAP = rf"(?:\s++|{COMMENT})*+"
NAME = rf"(?:{QUOTED}|\w++)"
BLANK = re.compile(GAP)
TOKEN = re.compile(rf"{COMMENT}|{QUOTED}|\w++|\S")
_STATEMENT = re.compile(rf"""(?:[^;'"`\[/-]++|{QUOTED}|{COMMENT}|[/-])*+;?""")
_TRIGGER = re.compile(rf"(?:explain\b{GAP})?create\b{GAP}(?:temp(?:orary)?\b{GAP})?trigger\b", re.IGNORECASE)
_END = re.compile(rf"{GAP}end{GAP};?", re.IGNORECASE)
_SURROGATE = re.compile("[\ud800-\udfff]")
KEYWORDS = """abort action add after all alter always analyze and as asc attach autoincrement before begin between by
cascade case cast check collate column commit conflict constraint create cross current current_date current_time
current_timestamp database default deferrable deferred delete desc detach distinct do drop each else end escape except
exclude exclusive exists explain fail filter first following for foreign from full generated glob group groups having
if ignore immediate in index indexed initially inner insert instead intersect into is isnull join key last left like
limit match materialized natural no not nothing notnull null nulls of offset on or order others outer over partition
plan pragma preceding primary query raise range recursive references regexp reindex release rename replace restrict
returning right rollback row rows savepoint select set table temp temporary then ties to transaction trigger unbounded
union unique update using vacuum values view virtual when where window with without""".split()


def statement_end(text: str, start: int) -> int:
    """`start` is at the statement's first word."""
    pieces = _STATEMENT.finditer(text, start)
    if not _TRIGGER.match(text, start):
        return next(pieces).end()
    return next((piece.end() for piece in pieces if _END.fullmatch(piece[0])), len(text))


def skip_blank(text: str, start: int) -> int:
    return next(BLANK.finditer(text, start)).end()


def tokens(sql: str) -> Iterator[re.Match[str]]:
    return (token for token in TOKEN.finditer(sql) if not token[0].startswith(("--", "/*")))


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@cache
def _keywords() -> frozenset[str]:
    return frozenset(KEYWORDS)


def quoted_if_need_be(name: str) -> str:
    return name if name.isascii() and name.isidentifier() and name.lower() not in _keywords() else quoted(name)


def unquoted(name: str) -> str:
    return name[1:-1].replace(name[0] * 2, name[0]) if name[:1] in "'\"`[" else name


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def as_unicode(sql: str) -> str:
    """The library takes only valid UTF-8, so a string that is not is spelled in hex."""

    def respelled(token: re.Match[str]) -> str:
        if token[0][0] == "'" and _SURROGATE.search(token[0]):
            return f"CAST(x'{encode(unquoted(token[0])).hex()}' AS TEXT)"
        return _SURROGATE.sub("\ufffd", token[0])

    return sql if sql.isascii() or not _SURROGATE.search(sql) else TOKEN.sub(respelled, sql)


def with_series(sql: str) -> str:
    """Each `generate_series(START, STOP, STEP)` as a subquery: the library lacks it, and Python cannot add tables."""
    parts, done, rest = [], 0, tokens(sql)
    for name in rest:
        if name[0].lower() != "generate_series" or not sql.startswith("(", skip_blank(sql, name.end())):
            continue
        edges, depth = [], 0
        for token in rest:
            depth += token[0] == "("
            if depth == 1 and token[0] in "(,)":
                edges.append(token.end())
            if not (depth := depth - (token[0] == ")")):
                break
        given = [sql[start : end - 1] for start, end in zip(edges, edges[1:], strict=False)]
        if depth or len(given) > 3:
            return sql
        first, last, step = (f"CAST({part} AS INT)" for part in given + ["", "4294967295", "1"][len(given) :])
        parts += [
            sql[done : name.start()],
            f"(WITH RECURSIVE series(value, stop, step) AS (SELECT * FROM (SELECT {first} AS a, {last} AS b, "
            f"CASE {step} WHEN 0 THEN 1 ELSE {step} END AS c) WHERE (b - a) * c >= 0 UNION ALL SELECT value + step, "
            "stop, step FROM series WHERE (stop - value - step) * step >= 0) SELECT value FROM series)",
        ]
        done = edges[-1]
    return "".join(parts) + sql[done:]
