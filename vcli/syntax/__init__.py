"""Turns text into a syntax tree, and nothing else."""

from __future__ import annotations

from vcli.limits import LimitExceeded
from vcli.syntax.parser import Parser
from vcli.syntax.tokens import END
from vcli.syntax.tree import Command, Pipeline, Simple, Substituting
from vcli.syntax.words import ParseError

__all__ = ["ParseError", "is_incomplete", "parse", "pipeline_stages"]


def parse(text: str) -> list[Command]:
    """The commands of a whole text, one for each line that ends some. Raises ParseError, or LimitExceeded."""
    return list(iter(Parser(text).next_command, None))


def is_incomplete(text: str) -> bool:
    """Whether the text stops inside a quote, a compound command or a here-document, or after `|`, `&&` or `\\`."""
    parser = Parser(text.removesuffix("\n") + "\n")
    try:
        while parser.next_command():
            if parser.kind != END and parser.position < len(parser.source):
                continue
            return bool(parser.warnings) or parser.kind == END
    except ParseError as error:
        return error.incomplete
    except (LimitExceeded, RecursionError):
        pass  # running it will say so
    return False


def pipeline_stages(text: str) -> list[tuple[str | None, int, int]] | None:
    """If the text is one pipeline or one command: each stage's first word as written, its start and its end.

    The word is None for a stage that is not a simple command. A here-document's body lies outside every stage.
    """
    parser = Parser(text)
    try:
        parser.advance()
        parser.skip_newlines()
        start = parser.start
        command = parser.pipeline()
        end = parser.previous_end
        parser.take(";")
        parser.skip_newlines()
    except (ParseError, LimitExceeded, RecursionError):
        return None
    if parser.kind != END:
        return None
    if not isinstance(command, Pipeline):
        return [(_first_word(command), start, end)]
    return [(_first_word(stage), *span) for stage, span in zip(command.stages, command.spans, strict=True)]


def _first_word(command: Command) -> str | None:
    if isinstance(command, Substituting):
        command = command.body
    return command.words[0].text if isinstance(command, Simple) and command.words else None
