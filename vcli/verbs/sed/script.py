"""A parsed script: a flat list of commands, in which a block is a jump over its contents."""

from __future__ import annotations

from vcli.lib.lazy import lazy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.lib.regex import Regex
    from vcli.lib.regex.lines import LineMatcher

LINE, STEP, LAST, MATCH, PLUS, MULTIPLE = "N", "N~S", "$", "/re/", "+N", "~N"


class Address:
    """A MATCH with no `regex` stands for the last regex that was used."""

    def __init__(self, kind: str, number: int = 0, step: int = 0, regex: Regex | None = None) -> None:
        self.kind = kind
        self.number = number
        self.step = step
        self.regex = regex

    @lazy
    def matcher(self) -> LineMatcher:
        from vcli.lib.regex.lines import LineMatcher

        assert self.regex
        return LineMatcher(self.regex)


class CaseChange:
    """In a replacement: one of the letters U, L, E, u and l."""

    def __init__(self, letter: str) -> None:
        self.letter = letter


class Substitution:
    regex: Regex | None = None
    occurrence = 1
    every = prints = executes = False
    file: str | None = None

    def __init__(self, template: list[str | int | CaseChange]) -> None:
        self.template = template  # a number stands for a group


class Command:
    """Which of the arguments are set depends on `name`."""

    start: Address | None = None
    end: Address | None = None
    negated = False
    name = ""
    text = ""  # the lines to add, a label, a file's name or a command line
    number: int | None = None  # an exit status or a width
    target = 0  # where a branch goes, or a block whose address does not match
    substitution: Substitution
    table: dict[int, str]


class Script:
    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.quiet = False  # it begins with the line `#n`
        self.reuses_regex = False
        self.output_files: list[str] = []
