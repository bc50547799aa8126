"""Scans words: quotes, escapes and everything that starts with a dollar."""

from __future__ import annotations

from functools import cache, partial

from vcli.core.stack import with_stack_room
from vcli.limits import Budget, Limits
from vcli.syntax.tree import (
    ArithmeticExpansion,
    Backquoted,
    BadSubstitution,
    Command,
    CommandSubstitution,
    DoubleQuoted,
    Literal,
    Parameter,
    Part,
    ProcessSubstitution,
    Quoted,
    Word,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re
    from collections.abc import Callable
    from typing import TypeVar

    Node = TypeVar("Node")

NAME = "[A-Za-z_][A-Za-z0-9_]*"
METACHARACTERS = " \t\n|&;()<>"
NODE_COST = 200  # bytes charged for a node of a tree
_SHORT_PARAMETER = rf"{NAME}(?:\\\n[A-Za-z0-9_]+)*|[0-9@*#?$!-]"
_EASY_NAME = rf"{NAME}+|[0-9]|\{{{NAME}\}}"
_EASY_PIECE = rf"([^$]+)|\$({_EASY_NAME})"
_IN_DOUBLE_QUOTES = r"""(?:[^"\\$`]++|\\[^"\\$`\n])++"""  # text that stands for itself
_EASY_WORD = (
    rf"""(?:([^ \t\n|&;()<>'"\\$`]++)|'([^']*+)'|"((?:{_IN_DOUBLE_QUOTES}|\$(?:{_EASY_NAME})){{0,40}}+)"|\$({NAME}+))"""
    r"(?![^ \t\n|&;)])"
)
_EASY_SUBSCRIPT = rf"\[([@*]|\w++|\$({NAME}))\]"
_PARAMETER_HEAD = rf"([#!](?=[A-Za-z0-9_*]|@(?![A-Za-z])|[#?$!-]\}}|(?<=!)#))?({NAME}|[0-9]+|[@*#?$!-])"
_PARAMETER_OPERATOR = r":?[-=?+]|##?|%%?|/[/#%]?|\^\^?|,,?|~~?|:(?!\})|@[\w@]*(?=\})|\*(?=\})|(?=\})"


@cache
def regex(pattern: str) -> re.Pattern[str]:
    """Each is compiled when a script first needs it."""
    import re

    return re.compile(pattern)


@cache
def _ordinary_run(stops: str) -> Callable[[str, int], re.Match[str] | None]:
    from re import escape

    return regex(f'[^{escape(stops)}\\\\$`"]+').match


def is_name(text: str) -> bool:
    return text.isidentifier() and text.isascii()


class ParseError(Exception):
    """`incomplete` says that more text could mend it. `context` is the line to show after the message."""

    status = 2  # of `bash -c`. It is 1 in an array's list, where bash goes on to the next line, and 127 in `$( )`
    keeps_status = False  # inside `[[ ]]`: a script ends with the status that it had, though `eval` and `source` give 2

    def __init__(self, message: str, line: int, incomplete: bool = False, context: str | None = None) -> None:
        super().__init__(message)
        self.line = line
        self.incomplete = incomplete
        self.context = context


class WordScanner:
    """The lower half of the parser. Each method starts at `position` and leaves it after what it scanned."""

    def __init__(
        self, source: str, budget: Budget | None = None, position: int = 0, line: int = 1, extglob: bool = True
    ) -> None:
        self.source = source
        self.budget = budget or Budget(Limits())
        self.position = position
        self.extglob = extglob
        self.depth = self._size = 0
        self.in_document = False
        self._bad: BadSubstitution | None = None  # its message is to show all of the word or the quotes that it is in
        self.substitutes = False  # whether the command being parsed has a process substitution
        self._counted, self._line_there = position, line
        self._not_arithmetic: set[int] = set()  # without it, nested `$((` that turn out to be `$( (` cost 2**n

    def start_command(self) -> None:
        self._size, self._bad = 0, None

    def substituted_commands(self) -> Command:
        """The commands after `$(`, and the closing bracket."""
        raise NotImplementedError

    def line_at(self, position: int) -> int:
        if position < self._counted:
            return self._line_there - self.source.count("\n", position, self._counted)
        self._line_there += self.source.count("\n", self._counted, position)
        self._counted = position
        return self._line_there

    def count_node(self) -> None:
        """A command's tree is a value like any other, and far larger than its text."""
        self._size += NODE_COST
        if not self._size % (16 * NODE_COST):
            self.budget.check_size(self._size)
            self.budget.tick()

    def nested(self, parse: Callable[[], Node]) -> Node:
        self.depth += 1
        try:
            if self.depth < 8 <= self.budget.limits.depth:
                return parse()
            self.budget.check_nesting(self.depth)
            return parse() if self.depth % 8 else with_stack_room(parse, self.budget)
        finally:
            self.depth -= 1

    def scan_word(self) -> Word:
        """Most words are one piece of text or one pair of quotes, with only plain variables. A regex reads those."""
        source, start = self.source, self.position
        if self._bad or not (found := regex(_EASY_WORD).match(source, start)):
            return self.scan_any_word()
        plain, single, double, name = found.groups()
        self.position = found.end()
        part: Part
        if double is None:
            part = Literal(plain) if plain else Parameter(name) if name else Quoted(single)
        elif "$" in double:
            part = DoubleQuoted([])
            for text, name in regex(_EASY_PIECE).findall(double):
                part.parts.append(Quoted(text) if text else Parameter(name.strip("{}")))
        else:
            part = Quoted(double) if double else DoubleQuoted([])
        return Word([part], found[0])

    def scan_any_word(self) -> Word:
        start = self.position
        parts = self.unquoted(METACHARACTERS)
        while True:
            source, at = self.source, self.position
            if (pair := source[at : at + 2]) in ("<(", ">("):
                parts.append(self._process_substitution())
            elif pair[:1] == "(" and self.extglob and _ends_with(parts, ("?", "*", "+", "@", "!")):
                parts += self.bracketed("(", ")")
            else:
                if self._bad:
                    self.widen_complaint(source[start:at])
                return Word(parts, source[start:at])
            parts += self.unquoted(METACHARACTERS)

    def widen_complaint(self, text: str) -> None:
        if self._bad:
            self._bad.text, self._bad = text, None

    def scan_regex(self) -> Word:
        """The word after `=~`, where `|` and round brackets are ordinary."""
        start = self.position
        parts = self.unquoted(" \t\n&;()<>")
        while self.source.startswith("(", self.position):
            parts += self.bracketed("(", ")") + self.unquoted(" \t\n&;()<>")
        return Word(parts, self.source[start : self.position])

    def scan_subscript(self) -> Word:
        start = self.position
        if found := regex(_EASY_SUBSCRIPT).match(self.source, start):
            self.position = found.end()
            return Word([Parameter(found[2])], found[1]) if found[2] else Word([Literal(found[1])], found[1])
        return self.scan_any_subscript()

    def scan_any_subscript(self) -> Word:
        start = self.position
        return Word(self.bracketed("[", "]")[1:-1], self.source[start + 1 : self.position - 1])

    def bracketed(self, opening: str, closing: str) -> list[Part]:
        """From an opening bracket to its partner, both included. Blanks and operators between them are ordinary."""
        parts: list[Part] = []
        start, level = self.position, 0
        while bracket := self.source[self.position : self.position + 1]:
            self.count_node()
            self.position += 1
            parts.append(Literal(bracket))
            level += 1 if bracket == opening else -1
            if not level:
                return parts
            parts += self.unquoted(opening + closing)
        raise self._unclosed(closing, start)

    def unquoted(self, stops: str) -> list[Part]:
        """Up to the first of `stops` that nothing quotes, or the end."""
        ordinary = _ordinary_run(stops + "'")
        parts: list[Part] = []
        while True:
            source = self.source  # an alias inside `$( )` changes it
            if run := ordinary(source, self.position):
                self.position = run.end()
                parts.append(Literal(run.group()))
            char = source[self.position : self.position + 1]
            if char in stops:
                return parts
            if part := self.special(char):
                parts.append(part)

    def special(self, char: str) -> Part | None:
        """What a quote, a backslash or a dollar starts, outside quotes. None for a line continuation."""
        source, start = self.source, self.position
        self.count_node()
        if char == "'":
            self.position = source.find("'", start + 1) + 1
            if not self.position:
                raise self._unclosed("'", start)
            return Quoted(source[start + 1 : self.position - 1])
        if char == '"':
            return self._double_quoted()
        if char == "$":
            return self._dollar(quoted=False)
        if char == "`":
            return self._backquoted(quoted=False)
        escaped = source[start + 1 : start + 2]
        self.position += 1 + len(escaped)
        return None if escaped == "\n" else Quoted(escaped or "\\")

    def quoted(self, stops: str, escapable: str = '$`\\"') -> list[Part]:
        """As between double quotes, up to the first of `stops` or the end. With no stops, as in a here-document.

        A backslash is dropped before those that are `escapable`; or, if none is given, before any character.
        """
        ordinary = regex(_IN_DOUBLE_QUOTES).match if stops == '"' and escapable else _ordinary_run(stops)
        parts: list[Part] = []
        while True:
            source = self.source
            if run := ordinary(source, self.position):
                self.position = run.end()
                parts.append(Quoted(run.group()))
            char = source[self.position : self.position + 1]
            if char in stops:
                return parts
            self.count_node()
            following = source[self.position + 1 : self.position + 2]
            if char == "$":
                parts.append(self._dollar(quoted="}" not in stops or following not in "'\"" or self.in_document))
            elif char == "`":
                parts.append(self._backquoted(quoted=bool(stops)))
            elif char == '"' and stops:
                parts.append(self._double_quoted(drops_backslashes=stops == "'}"))
            elif char == "\\" and following:
                self.position += 2
                if following != "\n":
                    parts.append(Quoted(following if following in escapable or not escapable else char + following))
            else:
                self.position += 1
                parts.append(Quoted(char))

    def arithmetic(self, stops: str) -> Word:
        """Up to one of `stops` outside brackets. Subscripts stay as written, to be expanded once, when evaluated."""
        start = self.position
        parts: list[Part] = []
        level = choices = 0
        brackets = "[]" if stops == "]" else "()"
        while True:
            self.count_node()
            before = self.position
            parts += self.quoted("()[]" + stops)
            source, at = self.source, self.position
            char = source[at : at + 1]
            choices += source.count("?", before, at)
            if not char:
                raise self._unclosed(stops[-1], start)
            if char == ":" and choices:
                choices -= 1
            elif char in stops and (not level or char == "}"):
                return Word(parts, source[start:at])
            if char == "[" and (source[at - 1].isalnum() or source[at - 1] == "_"):
                self.scan_subscript()
            else:
                level += (char == brackets[0]) - (char == brackets[1])
                self.position += 1
            parts.append(Quoted(self.source[at : self.position]))

    def double_bracketed(self) -> Word | None:
        """At `((`: the expression up to `))`. None, with nothing consumed, if the brackets do not close together."""
        start = self.position
        if start not in self._not_arithmetic:
            self.position += 2
            expression = self.nested(lambda: self.arithmetic(")"))
            if self.source.startswith("))", self.position):
                self.position += 2
                return expression
            self._not_arithmetic.add(start)
            self.position = start
        return None

    def _double_quoted(self, drops_backslashes: bool = False) -> Part:
        start = self.position
        self.position += 1
        parts = self.quoted('"', "") if drops_backslashes else self.quoted('"')
        self._close('"', start)
        if self._bad:
            self.widen_complaint(self.source[start + 1 : self.position - 1])
        return parts[0] if len(parts) == 1 and isinstance(parts[0], Quoted) else DoubleQuoted(parts)

    def _backquoted(self, quoted: bool) -> Part:
        found = regex(r"(?s)`([^`\\]*(?:\\.[^`\\]*)*)`").match(self.source, self.position)
        if not found:
            raise self._unclosed("`", self.position)
        self.position = found.end()
        return Backquoted(regex(r'\\([$`\\"])|\\\n' if quoted else r"\\([$`\\])|\\\n").sub(r"\1", found[1]))

    def _process_substitution(self) -> Part:
        direction = self.source[self.position]
        self.position += 2
        body = self.nested(self.substituted_commands)
        self.substitutes = True
        return ProcessSubstitution(direction, body)

    def _dollar(self, quoted: bool) -> Part:
        source = self.source
        self.position += 1
        while source[self.position : self.position + 2] == "\\\n":
            self.position += 2
        start = self.position
        char = source[start : start + 1]
        if char == "{":
            return self.nested(partial(self._braced, quoted))
        if char == "(":
            if source.startswith("((", start) and (expression := self.double_bracketed()):
                return ArithmeticExpansion(expression.parts)
            self.position += 1
            return CommandSubstitution(self.nested(self.substituted_commands))
        if name := regex(_SHORT_PARAMETER).match(source, start):
            self.position = name.end()
            return Parameter(name[0].replace("\\\n", ""))
        if char == "[":
            self.position += 1
            parts = self.nested(lambda: self.arithmetic("]")).parts
            self.position += 1
            return ArithmeticExpansion(parts)
        if quoted:
            return Quoted("$")
        return self._double_quoted() if char == '"' else self._ansi_c() if char == "'" else Literal("$")

    def _ansi_c(self) -> Part:
        from vcli.lib.escapes import expand_ansi_c

        found = regex(r"(?s)'([^'\\]*(?:\\.[^'\\]*)*)'").match(self.source, self.position)
        if not found:
            raise self._unclosed("'", self.position)
        self.position = found.end()
        return Quoted(expand_ansi_c(found[1], self.budget))

    def _braced(self, quoted: bool) -> Part:
        start = self.position
        self.position += 1
        if parameter := None if self.source.startswith("${", self.position) else self._parameter(quoted):
            self._close("}", start)
            return parameter
        self.unquoted("}")
        self._close("}", start)
        self._bad = bad = BadSubstitution("$" + self.source[start : self.position])
        return bad

    def _parameter(self, quoted: bool) -> Parameter | None:
        source = self.source
        if not (head := regex(_PARAMETER_HEAD).match(source, self.position)):
            return None
        self.position = head.end()
        node = Parameter(head[2], head[1] or "")
        if source[self.position : self.position + 1] == "[" and is_name(node.name):
            if regex(r"\[[^]\n]*+(?!\])").match(source, self.position):
                return None
            node.index = self.scan_subscript()
            if not node.index.text:
                return None
        if not (found := regex(_PARAMETER_OPERATOR).match(self.source, self.position)):
            return None
        self.position = found.end()
        node.operator = operator = found.group()
        if operator == "*" or (operator == "@" and node.prefix):
            return node if node.prefix == "!" and is_name(node.name) and not node.index else None
        if operator:
            self._operands(node, quoted)
        return None if operator and node.prefix == "#" else node

    def _operands(self, node: Parameter, quoted: bool) -> None:
        operator = node.operator
        if operator == ":":
            node.operand = self.arithmetic(":}").parts
            if self.source[self.position] == ":":
                self.position += 1
                node.second = self.arithmetic("}").parts
        elif operator[0] == "/":
            if operator == "//" and self.source.startswith("/", self.position):
                self.position += 1
                node.operand = [Literal("/")]
            node.operand += self.unquoted("/}")
            if self.source.startswith("/", self.position):
                self.position += 1
                node.second = self.unquoted("}")
        elif quoted and operator[-1] in "-=+":
            node.operand = self._quoted_operand()
        else:
            node.operand = self.unquoted("}" if quoted else "}<>")
            while (char := self.source[self.position : self.position + 1]) in ("<", ">"):
                self.count_node()
                if self.source.startswith("(", self.position + 1):
                    node.operand.append(self._process_substitution())
                else:
                    self.position += 1
                    node.operand.append(Literal(char))
                node.operand += self.unquoted("}<>")

    def _quoted_operand(self) -> list[Part]:
        """In `"${x:-'}'}"` the single quotes are kept as text, and yet they hide the brace."""
        parts: list[Part] = []
        hidden = False
        while True:
            self.count_node()
            parts += self.quoted("'}", '$`\\"}')
            char = self.source[self.position : self.position + 1]
            if not char or (char == "}" and not hidden):
                return parts
            hidden ^= char == "'"
            self.position += 1
            parts.append(Quoted(char))

    def _close(self, closing: str, start: int) -> None:
        if self.position >= len(self.source):
            raise self._unclosed(closing, start)
        self.position += 1

    def _unclosed(self, closing: str, start: int) -> ParseError:
        return ParseError(f"unexpected EOF while looking for matching `{closing}'", self.line_at(start), True)


def _ends_with(parts: list[Part], endings: tuple[str, ...]) -> bool:
    return bool(parts) and isinstance(last := parts[-1], Literal) and last.text.endswith(endings)
