"""The REPL's line reader: which output is a command, and the quoting of prose, so that the parser stays plain bash."""

from __future__ import annotations

import re
import shlex
from collections.abc import Container

from vcli.syntax import is_incomplete, pipeline_stages

LONGEST_PIPELINE = 10_000  # characters; longer output is not even parsed
_PROSE_VERB = re.compile(r"(?:^|[|;&])[ \t]*(?:ask_agent|ask_human)[ \t]+(?=[^|\s])", re.MULTILINE)
_ALREADY_QUOTED = re.compile(r"""(?:"(?:[^"\\]|\\.)*"|'[^']*'|\\')+[ \t]*(?:$|[|;&<>)\n])|<<""", re.DOTALL)
_PIPE = re.compile(r"(?<!\|)\|\s*([^\s|;]+)")


def command_in(output: str, verbs: Container[str]) -> str | None:
    """Output is a command when it starts with `CMD:`, or is one pipeline of two or more stages that are all verbs."""
    text = output.strip()
    if text.startswith("CMD:"):
        return text.removeprefix("CMD:").strip() or None
    stages = pipeline_stages(text) if "|" in text and len(text) <= LONGEST_PIPELINE else None
    return text if stages and len(stages) > 1 and all(word in verbs for word, _, _ in stages) else None


def quote_prose(line: str, verbs: Container[str]) -> str:
    """Quote what follows ask_agent or ask_human, up to a `|` that is followed by a verb.

    Prose that opens the line may run over several lines. In the middle of a script it ends with its own.
    """
    position = 0
    while "ask_" in line and (verb := _PROSE_VERB.search(line, position)):
        position = start = verb.end()
        if _ALREADY_QUOTED.match(line, start) or _is_quoted(line[:start]):
            continue
        end = len(line) if verb.start() == 0 else (line + "\n").index("\n", start)
        end = next((pipe.start() for pipe in _PIPE.finditer(line, start, end) if pipe[1] in verbs), end)
        prose = shlex.quote(line[start:end].replace("\\\n", "").strip())
        line, position = f"{line[:start]}{prose} {line[end:]}", start + len(prose)
    return line


def needs_more(line: str, verbs: Container[str]) -> bool:
    """Whether the REPL has to read on before it can run the line."""
    backslashes = len(line) - len(line.rstrip("\\"))
    return backslashes % 2 == 1 or is_incomplete(quote_prose(line, verbs))


def _is_quoted(before: str) -> bool:
    """Whether `before` stops inside a quote or a here-document. Only there is a stray bracket no syntax error."""
    return is_incomplete(before + ")))")
