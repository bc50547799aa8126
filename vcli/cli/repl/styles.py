"""Text on its way to a terminal: made harmless, and styled."""

import os
import re
from typing import IO, Any

from vcli.cli.stdio import is_terminal

COMMAND, OUTPUT, ANSWER, WARNING, ERROR, PLAIN = "\x1b[1;36m", "\x1b[2m", "\x1b[1;32m", "\x1b[33m", "\x1b[31m", ""
ADDED, RESET = "\x1b[32m", "\x1b[0m"

# Controls but tab and newline; bytes that would be read as such; and the marks that reorder a line.
_HARMFUL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """With each control character spelt out, so that text from a model or a page cannot drive the terminal."""
    return _HARMFUL.sub(_spelt_out, text.replace("\r\n", "\n"))


def _spelt_out(match: re.Match[str]) -> str:
    return "\ufffd" if match[0] >= "\ud800" else ascii(match[0])[1:-1]


def wants_colour() -> bool:
    return not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def styled(text: str, style: str, file: IO[Any] | None) -> str:
    return f"{style}{text}{RESET}" if style and is_terminal(file) and wants_colour() else text
