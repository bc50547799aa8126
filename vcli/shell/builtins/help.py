"""`help`: the commands that this shell has, custom verbs among them."""

from __future__ import annotations

from textwrap import fill

from vcli.lib.globs import compile_glob
from vcli.lib.problems import Failure
from vcli.shell.builtins import builtin, parse_flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.process import Process


@builtin("help", "List the commands that this shell has, or describe some", "[-dms] [pattern ...]")
def help_(sh: Process, args: list[str]) -> int:
    flags, patterns = parse_flags(args, "dms")
    known = sh.verb_names()
    if not patterns:
        sh.write(_overview(sh, known))
        return 0
    names = [name for pattern in patterns for name in _matching(sh, pattern, known)]
    if not names:
        raise Failure(f"no help topics match `{patterns[-1]}'.  Try `help' for the list of commands.")
    for name in names:
        if verb := sh.find_verb(name):
            brief = f"{name} - {verb.summary}" if "d" in flags else f"{name}: {name} {verb.usage}"
            sh.write((brief if "d" in flags or "s" in flags else verb.help()) + "\n")
    return 0


def _matching(sh: Process, pattern: str, known: list[str]) -> list[str]:
    if pattern in known:
        return [pattern]
    glob = compile_glob(pattern + "*")
    return [name for name in known if glob.matches(name, sh.budget)]


def _overview(sh: Process, known: list[str]) -> str:
    """The usual commands need only their names, which also saves loading them."""
    custom = {name: verb.summary for name in known if sh.registry.is_custom(name) and (verb := sh.find_verb(name))}
    width = max(map(len, custom), default=0)
    paragraphs = [
        "This is bash, with only the commands below. `help NAME` or `NAME --help` describes one.",
        fill(" ".join(name for name in known if name not in custom), 100, break_on_hyphens=False),
        "\n".join(f"{name:{width}}  {summary}".rstrip() for name, summary in custom.items()),
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"
