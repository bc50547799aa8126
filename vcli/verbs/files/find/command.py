"""The find verb: its starting points, and the walk from each."""

from __future__ import annotations

from time import monotonic

from vcli.core.call import Call
from vcli.core.options import Option
from vcli.core.verb import verb
from vcli.core.walk import ALWAYS, NEVER, TOP, LinkLoop, walk
from vcli.lib.quoting import quote_value
from vcli.verbs.files.find.parser import Parser, starts_expression
from vcli.verbs.files.find.search import PRIMARIES, Quit, Search

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.verbs.files.find.search import Test

_FOLLOW = {"-P": NEVER, "-H": TOP, "-L": ALWAYS}
_BY_NAME = {  # what needs no more than a folder's listing
    *"-name -iname -path -ipath -wholename -iwholename -regex -iregex -regextype -type -true -false -print".split(),
    *"-print0 -prune -quit -delete -exec -execdir -ok -okdir -maxdepth -mindepth -depth -xdev -mount".split(),
}


@verb(
    "find",
    "Search folders for what an expression describes; join its parts with ( ), !, -a, -o and ,",
    Option("-P", help="follow no link (the default)"),
    Option("-H", help="follow links that are starting points"),
    Option("-L", help="follow every link"),
    *dict.fromkeys(option for option, _ in PRIMARIES.values()),
    usage="[START]... [EXPRESSION]",
    raw=True,
)
def find(call: Call) -> None:
    search = Search(call)
    parser = Parser(search, _take_starts(search, call.args))
    test = parser.parse()
    names_suffice = parser.primaries <= _BY_NAME
    try:
        for start in search.starts:
            search.start = start
            _search_tree(search, test, names_suffice)
    except Quit:
        pass
    for finish in search.at_end:
        finish()
    search.flush()


def _take_starts(search: Search, words: list[str]) -> list[str]:
    """Note the leading flags and the starting points, and give the words that are left."""
    first = 0
    while first < len(words) and (words[first] in (*_FOLLOW, "--") or words[first].rstrip("0123") == "-O"):
        search.follow = _FOLLOW.get(words[first], search.follow)
        first += 1
    end = first
    while end < len(words) and not starts_expression(words[end]):
        end += 1
    if end > first:
        search.starts, search.has_operands = words[first:end], True
    return words[end:]


def _search_tree(search: Search, test: Test, names_suffice: bool) -> None:
    def unreachable(path: str, error: OSError) -> None:
        if isinstance(error, LinkLoop):
            where = f"{quote_value(path)} is part of the same file system loop as {quote_value(error.ancestor)}"
            search.error(f"File system loop detected; {where}.")
        else:
            search.error(f"{quote_value(path)}: {error.strerror}")

    min_depth, max_depth, contents_first = search.min_depth, search.max_depth, search.contents_first
    fs, budget, top, follow = search.fs, search.budget, search.start, search.follow
    for entry in walk(
        fs, budget, top, unreachable, follow=follow, twice=contents_first, names_suffice=names_suffice, only_looks=True
    ):
        depth = entry.depth
        if depth == max_depth:
            entry.skip = True
        elif contents_first and entry.node.kind == "d" and not entry.leaving:
            continue
        if depth >= min_depth:
            if monotonic() >= budget.alarm:  # a call is a tenth of the time for a plain test
                budget.tick()
            test(entry)
