"""All that expansion knows of a shell, and of the compiler above it. Only the type checker reads this."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Protocol

from vcli.fs.filesystem import FileSystem
from vcli.limits import Budget
from vcli.shell.control import Unwind
from vcli.shell.expansion.fields import Spread
from vcli.shell.values import Array, Frame, Subscript, Variable
from vcli.syntax.tree import Part


class Context(Protocol):
    """A shell's variables and files. Expansion can run commands only by `compile_substitution`."""

    budget: Budget
    fs: FileSystem
    options: frozenset[str]
    invocation: str
    variables: dict[str, str | Variable]
    frames: list[Frame]
    owner: object
    unshifted: list[str]
    shifted: int
    holes: list[int]
    depth: int

    def complain(self, message: str) -> None:
        """Report an error, with the place in the script."""

    def error(self, message: str, kind: type[Unwind] = ...) -> Unwind:
        """Report an error, and give the exception to raise."""

    def environment(self) -> Mapping[str, str]:
        """The exported variables."""

    def compute(self, name: str) -> str | Array | None:
        """What the shell works out for `$?`, `$0`, `$RANDOM` and their like."""

    def accept(self, name: str, value: str, key: str = "") -> None:
        """Take an assignment to such a variable, or to an element of one."""

    def evaluate(self, text: str) -> int:
        """The value of arithmetic that was met in a variable."""

    def subscript(self, text: str) -> Subscript:
        """A subscript that was met in a value, as in `unset 'a[$i]'`."""

    def compile_substitution(self, part: Part) -> Text:
        """What expands `$( )`, backquotes or `<( )`, in this shell or any other."""


Piece = tuple[str, int]  # text, and how it was quoted: see fields.py
Text = Callable[[Context], str]
Number = Callable[[Context], int]
Pieces = Callable[[Context], list[Piece]]
Arguments = Callable[[Context], list[str]]
Fetch = Callable[[Context], str | Spread | None]  # None where it is unset
Value = Callable[[Context], str | Spread]
Expansion = Callable[[Context], str | Spread | list[Piece]]


class Compiler(Protocol):
    """Compiles the words inside a word. words.py hands it down to the modules that compile one kind of part."""

    def text(self, parts: list[Part], quoted: bool = False) -> Text: ...

    def pieces(self, parts: list[Part], quoted: bool = False, literal_kind: int = ...) -> Pieces: ...
