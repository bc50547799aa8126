"""The tokens of a program, and the errors that point at a place in one."""

from __future__ import annotations

import re

NAME = r"[a-zA-Z_]\w*"
TOKEN = re.compile(
    rf"""(?:[ \t\r\n]+|\#(?:\\\r?\n|\\\\|[^\n])*)*+
    (?: (?P<FIELD>\.{NAME})
      | (?P<IDENT>{NAME}(?:::{NAME})*)
      | (?P<BINDING>\${NAME}(?:::{NAME})*)
      | (?P<LITERAL>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)
      | (?P<FORMAT>@\w+)
      | (?P<mark>\?//|//=?|\.\.|[-+*/%|=<>!]=|[-+*/%|=<>.,:;?$"()\[\]{{}}])
      | (?P<INVALID_CHARACTER>.)
      | (?P<end>) )""",
    re.VERBOSE | re.ASCII | re.DOTALL,
)
KEYWORDS = frozenset(
    "as def if then elif else end and or reduce foreach try catch label break import include module $__loc__".split()
)
END = "end of file"


class CompileError(Exception):
    """`messages` are jq's, each whole."""

    def __init__(self, *messages: str) -> None:
        self.messages = messages


def located(message: str, text: str, start: int, end: int) -> str:
    """`message`, then the line of the program with `text[start:end]` underlined."""
    line_start = text.rfind("\n", 0, start) + 1
    line = text[line_start:].partition("\n")[0]
    number, column = text.count("\n", 0, start) + 1, len(text[line_start:start].encode())
    underline = "^" * max(len(line[start - line_start : end - line_start].encode()), 1)
    return f"{message} at <top-level>, line {number}, column {column + 1}:\n    {line}\n    {' ' * column}{underline}"


class Lexer:
    """Stands at one token. `kind` is the token itself for a mark or a keyword, and else jq's name for its class."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.kind = self.token = ""
        self.start = self.end = self.previous_end = 0
        self.advance()

    def advance(self) -> str:
        """Move to the next token, and give the one that was passed."""
        passed, self.previous_end = self.token, self.end
        match = TOKEN.match(self.text, self.end)
        assert match and match.lastgroup
        kind = match.lastgroup
        self.token = match[kind]
        if kind == "end":  # an error here points at what came last
            self.kind, self.start = END, self.start if self.end == len(self.text) else len(self.text) - 1
            self.end = len(self.text)
        else:
            self.kind = self.token if kind == "mark" or self.token in KEYWORDS else kind
            self.start, self.end = match.span(kind)
        return passed

    def accept(self, kind: str) -> bool:
        if found := self.kind == kind:
            self.advance()
        return found

    def expect(self, kind: str, expecting: str | None = None) -> str:
        if self.kind != kind:
            raise self.unexpected(_shown(kind) if expecting is None else expecting)
        return self.advance()

    def unexpected(self, expecting: str = "") -> CompileError:
        message = f"syntax error, unexpected {_shown(self.kind)}{expecting and ', expecting '}{expecting}"
        return CompileError(located(message, self.text, self.start, self.end))


def _shown(kind: str) -> str:
    return "QQSTRING_START" if kind == '"' else f"'{kind}'" if len(kind) == 1 else kind
