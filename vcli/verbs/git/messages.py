"""The message of a commit or a tag, from the command line."""

from __future__ import annotations

import re

from vcli.core.options import Option
from vcli.lib.git.objects import Fatal
from vcli.lib.text import decode
from vcli.verbs.git.run import Run

MESSAGE = Option("-m", "--message", value="TEXT", repeat=True), Option("-F", "--file", value="FILE")


def given_message(run: Run, drops_comments: bool = False) -> str | None:
    options = run.options
    if options.message and options.file:
        raise Fatal("options '-m' and '-F' cannot be used together")
    if not options.message and not options.file:
        return None
    return tidied(decode(run.read_file(options.file)) if options.file else "\n\n".join(options.message), drops_comments)


def tidied(text: str, drops_comments: bool = False) -> str:
    lines = (line.rstrip(" \t\r") for line in text.split("\n") if not (drops_comments and line.startswith("#")))
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n")
    return text and text + "\n"
