"""find's options: they stand in the expression, are always true, and change how the search is made."""

from __future__ import annotations

from vcli.core.walk import ALWAYS
from vcli.lib.problems import Failure
from vcli.lib.quoting import quote_value
from vcli.lib.text import decode, split_lines
from vcli.verbs.files.find.search import DAY, Search, primary
from vcli.verbs.files.find.tests import REGEX_FLAVOURS


@primary("-maxdepth", "-mindepth", value="N", help="go at most N levels down; test nothing above level N")
def _depth_bound(search: Search, name: str, text: str) -> None:
    if not (text.isascii() and text.isdecimal() and len(text) < 20):
        raise Failure(f"Expected a positive decimal integer argument to {name}, but got {quote_value(text)}")
    if name == "-maxdepth":
        search.max_depth = int(text)
    else:
        search.min_depth = int(text)


@primary("-depth", "-d", help="take a folder's contents before the folder")
def _contents_first(search: Search, name: str) -> None:
    search.contents_first = True


@primary("-follow", help="as -L")
def _follow(search: Search, name: str) -> None:
    search.follow = ALWAYS


@primary("-daystart", help="count the ages that follow from the end of today")
def _day_start(search: Search, name: str) -> None:
    from vcli.lib.dates import parse_date, zone

    search.end_of_day = parse_date("00:00", zone(search.call.env), search.now) + DAY


@primary("-regextype", value="TYPE", help="the syntax of later -regex tests: emacs, posix-extended, sed and others")
def _regex_type(search: Search, name: str, kind: str) -> None:
    if kind not in REGEX_FLAVOURS:
        known = ", ".join(map(quote_value, REGEX_FLAVOURS))
        raise Failure(f"Unknown regular expression type {quote_value(kind)}; valid types are {known}.")
    search.regex_type = kind


@primary("-files0-from", value="FILE", help="read the starting points, ended by NULs, from FILE")
def _starts_from(search: Search, name: str, path: str) -> None:
    if search.has_operands:
        raise Failure("file operands cannot be combined with -files0-from")
    search.starts = list(map(decode, split_lines(search.call.input(path).read(), b"\0")))


@primary(
    "-xdev", "-mount", "-noleaf", "-warn", "-nowarn", "-ignore_readdir_race", "-noignore_readdir_race", help="no effect"
)
def _no_effect(search: Search, name: str) -> None:
    pass
