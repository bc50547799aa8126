"""Script text to commands, with GNU's complaints."""

from __future__ import annotations

from vcli.lib.problems import Failure
from vcli.lib.regex import Regex, RegexError
from vcli.verbs.sed.patterns import compile_pattern, parse_template, unescape
from vcli.verbs.sed.script import LAST, LINE, MATCH, MULTIPLE, PLUS, STEP, Address, Command, Script, Substitution

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import NoReturn

    from vcli.limits import Budget

    Source = tuple[str | None, str]  # a file's name, or None for an expression, and the text

BLANKS, SPACES, DIGITS = " \t", " \t\n\r\v\f", "0123456789"
VERSION = (4, 9)
_NEEDS_CARE = frozenset("\\[\n")  # between delimiters


class Parser:
    def __init__(self, extended: bool, sandbox: bool, codec: str, budget: Budget | None) -> None:
        self.budget = budget  # for a long script
        self.extended = extended
        self.sandbox = sandbox
        self.codec = codec
        self.script = Script()
        self.text = ""
        self.at = 0
        self.file: str | None = None
        self.expressions = 0
        self.labels: dict[str, int] = {}
        self.open_blocks: list[tuple[Command, str]] = []  # each with the place to complain of if it stays open
        self.unfinished: Command | None = None  # its text goes on in the next expression

    def parse(self, sources: Sequence[Source]) -> Script:
        self.script.quiet = sources[0][1].partition("\n")[0] == "#n"
        for self.file, self.text in sources:
            self.at = 0
            self.expressions += self.file is None
            if self.unfinished:
                self.read_text(self.unfinished)
            while self.skip(SPACES + ";"):
                self.read_command()
        if self.open_blocks:
            raise Failure(f"{self.open_blocks[-1][1]}: unmatched `{{'")
        for command in self.script.commands:
            if command.name in "btT":
                if command.text and command.text not in self.labels:
                    raise Failure(f"can't find label for jump to `{command.text}'", 4)
                command.target = self.labels.get(command.text, len(self.script.commands))
        return self.script

    def place(self, char: int) -> str:
        if self.file is None:
            return f"-e expression #{self.expressions}, char {char}"
        line = self.text.count("\n", 0, self.at) + 1
        return f"file {self.file} line {line}"

    def fail(self, message: str) -> NoReturn:
        raise Failure(f"{self.place(len(self.text[: self.at].encode('utf-8', 'surrogateescape')))}: {message}")

    def peek(self) -> str:
        if self.budget:
            self.budget.tick()
        return self.text[self.at : self.at + 1]

    def next(self) -> str:
        char = self.peek()
        self.at += len(char)
        return char

    def skip(self, chars: str = BLANKS) -> str:
        """Move past any of `chars`, and peek."""
        while (char := self.peek()) and char in chars:
            self.at += 1
        return char

    def take(self, char: str) -> bool:
        """Move past blanks, and past `char` if it is next."""
        if found := self.skip() == char:
            self.at += 1
        return found

    def read_until(self, stoppers: str) -> str:
        self.skip()
        start = self.at
        while self.peek() not in stoppers:  # the empty end is in every string
            self.at += 1
        return self.text[start : self.at]

    def read_number(self) -> int | None:
        self.skip()
        start = self.at
        self.skip(DIGITS)
        return int(self.text[start : self.at][:30]) if self.at > start else None

    def read_command(self) -> None:
        command = Command()
        self.read_addresses(command)
        command.negated = self.take("!")
        if command.negated and self.take("!"):
            self.fail("multiple `!'s")
        self.skip()
        name = command.name = self.next()
        if command.start and command.start.kind == LINE and not command.start.number:
            if not (command.end.kind == MATCH if command.end else name == "r"):
                self.fail("invalid usage of line address 0")
        if not name:
            self.fail("missing command")
        if name in "#:}v":
            self.read_marker(command)
        else:
            self.read_arguments(command)
            self.script.commands.append(command)

    def read_marker(self, command: Command) -> None:
        """Read what does nothing when the script runs."""
        if command.name == "}" and not self.open_blocks:
            self.fail("unexpected `}'")
        if command.start and command.name != "v":
            complaints = {"#": "comments don't accept", ":": ": doesn't want", "}": "`}' doesn't want"}
            self.fail(f"{complaints[command.name]} any addresses")
        if command.name == "#":
            self.read_until("\n")
        elif command.name == "}":
            self.open_blocks.pop()[0].target = len(self.script.commands)
            self.end_command()
        elif command.name == ":":
            self.labels[self.read_label() or self.fail('":" lacks a label')] = len(self.script.commands)
        elif tuple(int(part[:9]) for part in self.read_label().split(".") if part.isdecimal()) > VERSION:
            self.fail("expected newer version of sed")

    def read_label(self) -> str:
        return self.read_until(SPACES + ";}#")

    def read_arguments(self, command: Command) -> None:
        name = command.name
        if name == "{":
            self.open_blocks.append((command, self.place(0)))
        elif name in "aic":
            self.start_text(command)
        elif name in "btT":
            command.text = self.read_label()
        elif name in "rRwW":
            command.text = self.read_file_name(writes=name in "wW")
        elif name == "e":
            self.refuse_in_sandbox()
            command.text = unescape(self.read_until("\n"), self.codec)
        elif name == "s":
            command.substitution = self.read_substitution()
        elif name in "=dDFgGhHlnNpPqQxyz":
            if name in "qQ" and command.end:
                self.fail("command only uses one address")
            if name in "lqQ":
                command.number = self.read_number()
            elif name == "y":
                command.table = self.read_table()
            self.end_command()
        else:
            self.fail(f"unknown command: `{name}'")

    def end_command(self) -> None:
        if self.skip() not in "}#" and self.next() not in "\n;":
            self.fail("extra characters after command")

    def refuse_in_sandbox(self) -> None:
        if self.sandbox:
            self.fail("e/r/w commands disabled in sandbox mode")

    def read_file_name(self, writes: bool) -> str:
        self.refuse_in_sandbox()
        name = self.read_until("\n") or self.fail("missing filename in r/R/w/W commands")
        if writes:
            self.script.output_files.append(name)
        return name

    def read_addresses(self, command: Command) -> None:
        command.start = self.read_address()
        if command.start and command.start.kind in (PLUS, MULTIPLE):
            self.fail("invalid usage of +N or ~N as first address")
        if command.start and self.take(","):
            command.end = self.read_address()
            if not command.end:
                self.next()
                self.fail("unexpected `,'")

    def read_address(self) -> Address | None:
        if (number := self.read_number()) is not None:
            step = self.read_number() if self.take("~") else None
            return Address(STEP, number, step) if step else Address(LINE, number)
        for sign, kind in (("+", PLUS), ("~", MULTIPLE)):
            if self.take(sign):
                return Address(kind, self.read_number() or 0)
        if self.take("$"):
            return Address(LAST)
        if self.peek() != "/" and not self.take("\\"):
            return None
        pattern = self.read_delimited(self.next(), "unterminated address regex", is_regex=True)
        flags = ""
        while self.skip() in ("I", "M"):
            flags += self.next()
        return Address(MATCH, regex=self.compile(pattern, "I" in flags, "M" in flags))

    def compile(self, pattern: str, fold: bool, multiline: bool) -> Regex | None:
        if not pattern:
            if fold or multiline:
                self.fail("cannot specify modifiers on empty regexp")
            self.script.reuses_regex = True
            return None
        try:
            return compile_pattern(pattern, self.extended, fold, multiline, self.codec)
        except RegexError as error:
            if str(error).startswith("character class syntax"):
                raise Failure(str(error), 4) from None
            self.fail(str(error))

    def read_delimited(self, delimiter: str, complaint: str, is_regex: bool = False) -> str:
        """The text up to the delimiter, which loses its backslash where it had one."""
        end = self.text.find(delimiter, self.at) if delimiter else -1
        if end >= 0 and _NEEDS_CARE.isdisjoint(whole := self.text[self.at : end + 1]):
            self.at = end + 1
            return whole[:-1]
        parts = []
        while (char := self.next_in_line(complaint)) != delimiter:
            if char == "\\":
                char = self.next()
                bare = char == "\n" or (char == delimiter and (is_regex or char != "&"))
                char = char if bare else "\\" + char
            elif char == "[" and is_regex:
                char += self.read_bracket(complaint)
            parts.append(char)
        return "".join(parts)

    def next_in_line(self, complaint: str) -> str:
        if self.peek() in "\n":
            self.fail(complaint)
        return self.next()

    def read_bracket(self, complaint: str) -> str:
        """The rest of a bracket expression, in which the delimiter is an ordinary character."""
        start = self.at
        self.at += self.peek() == "^"
        self.at += self.peek() == "]"
        while (char := self.next_in_line(complaint)) != "]":
            if char == "[" and self.peek() in (":", ".", "="):
                end = self.text.find(self.peek() + "]", self.at + 1)
                self.at = len(self.text) if end < 0 else end + 2
        return self.text[start : self.at]

    def read_substitution(self) -> Substitution:
        delimiter, complaint = self.next(), "unterminated `s' command"
        pattern = self.read_delimited(delimiter, complaint, is_regex=True)
        substitution = Substitution(parse_template(self.read_delimited(delimiter, complaint), self.codec))
        flags = self.read_flags(substitution).upper()
        regex = substitution.regex = self.compile(pattern, "I" in flags, "M" in flags)
        highest = max((part for part in substitution.template if isinstance(part, int)), default=0)
        if regex and highest > regex.groups:
            self.fail(f"invalid reference \\{highest} on `s' command's RHS")
        return substitution

    def read_flags(self, substitution: Substitution) -> str:
        flags = ""
        while (flag := self.skip()) not in "}#":
            if flag in DIGITS:
                if "0" in flags:
                    self.next()
                    self.fail("multiple number options to `s' command")
                substitution.occurrence = self.read_number() or self.fail(
                    "number option to `s' command may not be zero"
                )
                flags += "0"
                continue
            self.at += 1
            if flag == "w":
                substitution.file = self.read_file_name(writes=True)
            if flag in "w\n;" or (flag == "\r" and self.peek() == "\n"):
                break
            if flag not in "gpeiImM":
                self.fail("unknown option to `s'")
            if flag in "gp" and flag in flags:
                self.fail(f"multiple `{flag}' options to `s' command")
            if flag == "e":
                self.refuse_in_sandbox()
            flags += flag
        substitution.every, substitution.prints, substitution.executes = (flag in flags for flag in "gpe")
        return flags

    def read_table(self) -> dict[int, str]:
        delimiter, complaint = self.next(), "unterminated `y' command"
        old, new = (unescape(self.read_delimited(delimiter, complaint), self.codec) for _ in range(2))
        if len(old) != len(new):
            self.fail("strings for `y' command are different lengths")
        return dict(zip(map(ord, reversed(old)), reversed(new), strict=True))

    def start_text(self, command: Command) -> None:
        if not self.skip():
            self.fail("expected \\ after `a', `c' or `i'")
        if self.take("\\"):
            if not self.peek():
                self.unfinished = command
                return
            self.at += self.peek() == "\n"
        self.read_text(command)

    def read_text(self, command: Command) -> None:
        """Read up to a newline that has no backslash before it."""
        start, self.unfinished = self.at, None
        while (char := self.peek()) not in "\n":
            self.at += 1
            if char == "\\" and not self.next():
                self.unfinished = command
        command.text += unescape(self.text[start : self.at], self.codec) + "\n"
