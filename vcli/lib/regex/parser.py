"""Pattern text to tree: the grammar that all flavours share, and POSIX's basic and extended forms of it."""

from __future__ import annotations

from vcli.lib.regex import tree
from vcli.lib.regex.classes import POSIX_CLASSES
from vcli.lib.regex.tree import UNBOUNDED, Backreference, Chars, Group, Node, RegexError, Repeat

PERL_FLAVOURS = ("perl", "grep-perl")
MOST_REPEATS = 32767
MOST_NESTING = 100
MOST_PATTERN_LENGTH = 100_000
TOO_BIG = "Regular expression too big"
UNMATCHED_BRACKET = "Unmatched [, [^, [:, [., or [="
CLASS_ESCAPES = {"w": "word", "W": "^word", "s": "space", "S": "^space"}
CONTROL_ESCAPES = {"a": "\a", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
SIMPLE_REPEATS = {"*": (0, UNBOUNDED), "+": (1, UNBOUNDED), "?": (0, 1)}
_NEVER_SPECIAL = frozenset('abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-=:,/"')
OCTAL, DECIMAL, HEXADECIMAL = "01234567", "0123456789", "0123456789abcdefABCDEF"


class ExtendedParser:
    """POSIX's extended syntax, with GNU's escapes. Groups are numbered on from `groups`.

    With `bytewise` the pattern is for the C locale, where each byte past ASCII stands alone, as its surrogate.
    """

    operator = ""  # what stands before ( ) | { } + ? to make them operators
    class_names = frozenset(POSIX_CLASSES)
    negations = "^"
    anchors = {
        "b": tree.BOUNDARY,
        "B": tree.NO_BOUNDARY,
        "<": tree.WORD_START,
        ">": tree.WORD_END,
        "`": tree.TEXT_START,
        "'": tree.TEXT_END,
    }

    def __init__(
        self, text: str, fold: bool = False, multiline: bool = False, groups: int = 0, bytewise: bool = False
    ) -> None:
        if len(text) > MOST_PATTERN_LENGTH:
            raise RegexError(TOO_BIG)
        self.text = text
        self.at = 0
        self.bytewise = bytewise
        self.fold = fold
        self.multiline = multiline
        self.groups = self.groups_before = groups
        self.names: dict[str, int] = {}
        self.closed: set[int] = set()
        self.depth = 0

    def parse(self) -> Node:
        return self.alternatives()

    def take(self, token: str) -> bool:
        if found := self.text.startswith(token, self.at):
            self.at += len(token)
        return found

    def take_char(self, complaint: str) -> str:
        if self.at >= len(self.text):
            raise RegexError(complaint)
        self.at += 1
        return self.text[self.at - 1]

    def take_run(self, alphabet: str, most: int) -> str:
        ahead = self.text[self.at : self.at + most]
        run = ahead[: len(ahead) - len(ahead.lstrip(alphabet))]
        self.at += len(run)
        return run

    def alternatives(self) -> Node:
        branches = [self.branch()]
        while self.take(self.operator + "|"):
            branches.append(self.branch())
        return tree.choice(branches)

    def at_branch_end(self) -> bool:
        if self.at >= len(self.text) or self.text.startswith(self.operator + "|", self.at):
            return True
        return self.depth > 0 and self.text.startswith(self.operator + ")", self.at)

    def branch(self) -> Node:
        items: list[Node] = []
        stacked = 0
        while char := self.text[self.at : self.at + 1]:
            if char in _NEVER_SPECIAL:
                stacked, self.at = 0, self.at + 1
                items.append(tree.literal(char, self.fold))
            elif char in "|)\\" and self.at_branch_end():
                break
            elif char in "*+?{\\" and self.quantify(items):
                stacked += 1
                self.check_nesting(stacked)
            else:
                stacked = 0
                self.add_atom(items)
        return tree.concat(items)

    def check_nesting(self, more: int) -> None:
        if self.depth + more > MOST_NESTING:
            raise RegexError(TOO_BIG)

    def quantify(self, items: list[Node]) -> bool:
        """Apply the quantifier that stands here, if one does, to the last item."""
        counts = self.counts()
        if counts and items:
            items[-1] = Repeat(items[-1], *counts)
        return counts is not None

    def counts(self) -> tuple[int, int] | None:
        if self.take("*"):
            return SIMPLE_REPEATS["*"]
        for sign in "+?":
            if self.take(self.operator + sign):
                return SIMPLE_REPEATS[sign]
        start = self.at
        if not self.take(self.operator + "{"):
            return None
        low = self.take_run(DECIMAL, 20)
        high = self.take_run(DECIMAL, 20) if (comma := self.take(",")) else low
        if not self.take(self.operator + "}") or not (low or comma):
            self.at = start
            return None
        least, most = int(low or 0), int(high or UNBOUNDED)
        if max(least, int(high or 0)) > MOST_REPEATS:
            raise RegexError(TOO_BIG)
        if least > most:
            raise RegexError("Invalid content of \\{\\}")
        return least, most

    def add_atom(self, items: list[Node]) -> None:
        char = self.text[self.at]
        self.at += 1
        items.append(self.special(char, not items) if char in "\\.[(^$" else tree.literal(char, self.fold))

    def special(self, char: str, leading: bool) -> Node:
        if char == "\\":
            return self.escape(self.take_char("Trailing backslash"))
        if char == "[":
            return self.bracket()
        if char == "(":
            return self.group()
        if char == "^":
            return tree.LINE_START if self.multiline else tree.TEXT_START
        if char == "$":
            return tree.LINE_END if self.multiline else tree.TEXT_END
        return self.char_set([], [], negated=True)

    def char_set(self, ranges: list[tuple[int, int]], classes: list[str], negated: bool) -> Chars:
        if negated and self.multiline:
            ranges.append((10, 10))
        return Chars(ranges, classes, negated, self.fold, valid=not self.bytewise)

    def named_set(self, name: str) -> Chars:
        return Chars(classes=[name], valid=not self.bytewise)

    def group(self) -> Node:
        number = self.groups = self.groups + 1
        body = self.enclosed()
        self.closed.add(number)
        return Group(body, number)

    def enclosed(self) -> Node:
        self.depth += 1
        self.check_nesting(0)
        body = self.alternatives()
        if not self.take(self.operator + ")"):
            raise RegexError("Unmatched ( or \\(")
        self.depth -= 1
        return body

    def escape(self, char: str) -> Node:
        if char in self.anchors:
            return self.anchors[char]
        if char in CLASS_ESCAPES:
            return self.named_set(CLASS_ESCAPES[char])
        if char in "123456789":
            return self.backreference(self.groups_before + int(char))
        return tree.literal(char, self.fold)

    def backreference(self, number: int) -> Node:
        if number not in self.closed:
            raise RegexError("Invalid back reference")
        return Backreference(number, self.fold)

    def bracket(self) -> Chars:
        negated = any(map(self.take, self.negations))
        start = self.at
        if start >= len(self.text):
            raise RegexError("Invalid regular expression")
        ranges: list[tuple[int, int]] = []
        classes: list[str] = []
        while self.at == start or not self.take("]"):
            low = self.bracket_member()
            if isinstance(low, str):
                classes.append(low)
            elif self.text.startswith("-]", self.at) or not self.take("-"):
                ranges.append((low, low))
            else:
                ranges.append(self.char_range(low, self.bracket_member()))
        self.check_bracket(self.text[start : self.at - 1])
        return self.char_set(ranges, classes, negated)

    def char_range(self, low: int, high: int | str) -> tuple[int, int]:
        if isinstance(high, str) or high < low:
            raise RegexError("Invalid range end")
        return low, high

    def check_bracket(self, inside: str) -> None:
        if len(inside) > 2 and inside[0] == inside[-1] == ":" and inside[1:-1].isalpha():
            raise RegexError("character class syntax is [[:space:]], not [:space:]")

    def bracket_member(self) -> int | str:
        """A character's code, or a class's name."""
        char = self.take_char(UNMATCHED_BRACKET)
        if char == "\\":
            return self.bracket_escape()
        if char != "[" or not self.text.startswith((":", ".", "="), self.at):
            return ord(char)
        kind = self.text[self.at]
        end = self.text.find(kind + "]", self.at + 1)
        if end < 0:
            raise RegexError(UNMATCHED_BRACKET)
        name, self.at = self.text[self.at + 1 : end], end + 2
        if kind == ":":
            if name not in self.class_names:
                raise RegexError("Invalid character class name")
            return name
        if len(name) != 1:
            raise RegexError("Invalid collation character")
        return ord(name)

    def bracket_escape(self) -> int | str:
        return ord("\\")


class BasicParser(ExtendedParser):
    """Operators take a backslash, and `*`, `^` and `$` are special only where they make sense."""

    operator = "\\"

    def quantify(self, items: list[Node]) -> bool:
        if not items or (isinstance(items[-1], tree.Anchor) and items[-1] not in (tree.TEXT_END, tree.LINE_END)):
            return False
        if super().quantify(items):
            return True
        if self.take("\\{"):
            raise RegexError("Invalid content of \\{\\}" if "\\}" in self.text[self.at :] else "Unmatched \\{")
        return False

    def special(self, char: str, leading: bool) -> Node:
        if char == "(" or (char == "^" and not leading) or (char == "$" and not self.at_branch_end()):
            return tree.literal(char)
        return super().special(char, leading)

    def escape(self, char: str) -> Node:
        if char == ")":
            raise RegexError("Unmatched ) or \\)")
        return self.group() if char == "(" else super().escape(char)


class AwkParser(ExtendedParser):
    """gawk's: C's escapes, also in brackets; `\\y` for a word's edge; no backreferences."""

    anchors = {("y" if name == "b" else name): anchor for name, anchor in ExtendedParser.anchors.items()}

    def quantify(self, items: list[Node]) -> bool:
        return bool(items) and items[-1] is not tree.TEXT_START and super().quantify(items)

    def escape(self, char: str) -> Node:
        if char in self.anchors or char in CLASS_ESCAPES:
            return super().escape(char)
        return tree.literal(self.escaped_char(char), self.fold)

    def bracket_escape(self) -> int | str:
        return ord(self.escaped_char(self.take_char(UNMATCHED_BRACKET)))

    def check_bracket(self, inside: str) -> None:
        """gawk lets `[:space:]` pass."""

    def escaped_char(self, char: str) -> str:
        if char in OCTAL:
            code = int(char + self.take_run(OCTAL, 2), 8) & 255
        elif char == "x" and (digits := self.take_run(HEXADECIMAL, 2)):
            code = int(digits, 16)
        else:
            return "\b" if char == "b" else CONTROL_ESCAPES.get(char, char)
        return chr(code if code < 128 else 0xDC00 + code)
