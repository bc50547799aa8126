"""The backslash escapes of a prompt, for `${name@P}`."""

from __future__ import annotations

import time

from vcli.lib.escapes import expand_ansi_c
from vcli.shell import variables
from vcli.shell.control import Abort, deeper
from vcli.syntax.parser import Parser
from vcli.syntax.words import ParseError, regex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.expansion.context import (
        Compiler,
        Context,
    )

_ESCAPE = r"\\(?:[0-7]{3}|[0-7]{1,2}\Z|[aenr\\]|D\{([^}]*)\}?|([]\[uhHsvVwWjl!#$tT@Ad]))"
_CLOCKS = {"t": "%H:%M:%S", "T": "%I:%M:%S", "@": "%I:%M %p", "A": "%H:%M", "d": "%a %b %d"}
_FIXED = {"u": "user", "h": "vcli", "H": "vcli", "v": "5.2", "V": "5.2.15", "l": "tty", "!": "1", "#": "0", "$": "$"}


def expand_prompt(sh: Context, text: str, compiler: Compiler) -> str:
    expands = "promptvars" in sh.options
    pieces, done = [], 0
    for found in regex(_ESCAPE).finditer(text):
        sh.budget.tick()
        if found.lastindex:
            meaning = _meaning(sh, found[2]) if found[2] else _clock(sh, found[1] or "%X")
            meaning = regex(r'([$`\\"])').sub(r"\\\1", meaning) if expands else meaning
        else:
            meaning = expand_ansi_c(found[0])
        pieces += [text[done : found.start()], meaning]
        done = found.end()
    text = "".join(pieces) + text[done:]
    try:
        return deeper(sh, compiler.text(Parser(text, sh.budget).quoted(""), quoted=True)) if expands else text
    except (ParseError, Abort):
        return text  # an Abort has been reported


def _meaning(sh: Context, letter: str) -> str:
    if letter in _CLOCKS:
        return _clock(sh, _CLOCKS[letter])
    if letter in "wW":
        directory, home = variables.get(sh, "PWD") or sh.fs.cwd, variables.get(sh, "HOME")
        if home and (directory + "/").startswith(home + "/"):
            directory = "~" + directory[len(home) :]
        return directory if letter == "w" else directory.rpartition("/")[2] or "/"
    return {**_FIXED, "s": str(sh.compute("0")).rpartition("/")[2], "j": str(sh.compute("\\j"))}.get(letter, "")


def _clock(sh: Context, template: str) -> str:
    from vcli.lib.dates import strftime, zone

    return strftime(template, int(time.time()), zone(sh.environment()))
