"""Perl's syntax, as PCRE, Oniguruma and ripgrep share it."""

from __future__ import annotations

from vcli.lib.regex import tree
from vcli.lib.regex.classes import CLASSES, LAST_CODE, is_property
from vcli.lib.regex.parser import CLASS_ESCAPES, CONTROL_ESCAPES, DECIMAL, HEXADECIMAL, OCTAL, ExtendedParser
from vcli.lib.regex.tree import GREEDY, LAZY, Atomic, Backreference, Chars, Look, Node, RegexError, Repeat

_CLASS_ESCAPES = CLASS_ESCAPES | {"d": "digit", "D": "^digit", "h": "blank", "H": "^blank"}
_CONTROL_ESCAPES = CONTROL_ESCAPES | {"e": "\x1b", "b": "\b"}
_FLAGS = {"i": "fold", "m": "multiline", "s": "dot_all", "x": "free_spacing"}
_CLOSERS = {"<": ">", "{": "}", "'": "'"}
_NO_SUCH_GROUP = "reference to non-existent subpattern"


class PerlParser(ExtendedParser):
    class_names = frozenset(CLASSES)
    anchors = {
        "b": tree.BOUNDARY,
        "B": tree.NO_BOUNDARY,
        "A": tree.TEXT_START,
        "z": tree.TEXT_END,
        "Z": tree.LAST_LINE_END,
        "K": tree.KEEP,
    }
    dot_all = False
    free_spacing = False
    highest_reference = 0

    def parse(self) -> Node:
        node = self.alternatives()
        if self.highest_reference > self.groups:
            raise RegexError(_NO_SUCH_GROUP)
        return node

    def take_until(self, closer: str) -> str:
        end = self.text.find(closer, self.at)
        if end < 0:
            raise RegexError(f"missing {closer}")
        taken, self.at = self.text[self.at : end], end + len(closer)
        return taken

    def take_through(self, closer: str) -> str:
        """As `take_until`, but the pattern's end will do as well."""
        taken = self.text[self.at :].partition(closer)[0]
        self.at += len(taken) + len(closer)
        return taken

    def quantify(self, items: list[Node]) -> bool:
        if not (counts := self.counts()):
            return False
        if not items:
            raise RegexError("quantifier does not follow a repeatable item")
        repeat = Repeat(items[-1], *counts, LAZY if self.take("?") else GREEDY)
        items[-1] = Atomic(repeat) if self.take("+") else repeat
        return True

    def add_atom(self, items: list[Node]) -> None:
        if self.free_spacing and self.text[self.at].isspace():
            self.at += 1
        elif self.free_spacing and self.take("#"):
            self.take_through("\n")
        elif self.take("\\Q"):
            items += [tree.literal(char, self.fold) for char in self.take_through("\\E")]
        elif self.take("(?#"):
            self.take_until(")")
        elif self.take(")"):
            raise RegexError("unmatched closing parenthesis")
        elif not self.take("\\E"):
            super().add_atom(items)

    def special(self, char: str, leading: bool) -> Node:
        if char == ".":
            return self.char_set([] if self.dot_all else [(10, 10)], [], negated=True)
        if char == "$" and not self.multiline:
            return tree.LAST_LINE_END
        return super().special(char, leading)

    def char_set(self, ranges: list[tuple[int, int]], classes: list[str], negated: bool) -> Chars:
        return Chars(ranges, classes, negated, self.fold, valid=not self.bytewise)

    def group(self) -> Node:
        if not self.take("?"):
            return super().group()
        for opener in ("=", "!", "<=", "<!"):
            if self.take(opener):
                return Look(self.enclosed(), behind=opener[0] == "<", negated=opener[-1] == "!")
        if self.take(">"):
            return Atomic(self.enclosed())
        if self.take("P="):
            return self.reference(self.take_until(")"))
        for opener in ("P<", "<", "'"):
            if self.take(opener):
                self.names[self.take_until(_CLOSERS[opener[-1]])] = self.groups + 1
                return super().group()
        return self.flag_group()

    def flag_group(self) -> Node:
        """`(?i)` holds to the end of the group around it, and `(?i:...)` inside itself."""
        outer = self.flags()
        on, _, off = self.take_run("imsxu-", 12).replace("u", "").partition("-")
        self.set_flags({_FLAGS[letter]: letter in on for letter in on + off if letter in _FLAGS})
        if self.take(")"):
            return tree.concat([])
        if not self.take(":"):
            raise RegexError("unrecognized character after (? or (?-")
        body = self.enclosed()
        self.set_flags(outer)
        return body

    def flags(self) -> dict[str, bool]:
        return {name: getattr(self, name) for name in _FLAGS.values()}

    def set_flags(self, flags: dict[str, bool]) -> None:
        vars(self).update(flags)

    def enclosed(self) -> Node:
        outer = self.flags()
        body = super().enclosed()
        self.set_flags(outer)
        return body

    def escape(self, char: str) -> Node:
        if char in self.anchors:
            return self.anchors[char]
        if char == "N":
            return tree.NOT_NEWLINE
        if char == "R":
            return Atomic(tree.choice([tree.word("\r\n"), Chars([(10, 13)])]))
        if char in "123456789":
            return self.reference(char)
        if char in "gk":
            closer = next((closer for opener, closer in _CLOSERS.items() if self.take(opener)), "")
            return self.reference(self.take_until(closer) if closer else self.take_run("-" + DECIMAL, 4))
        member = self.escaped_member(char)
        return self.named_set(member) if isinstance(member, str) else tree.literal(chr(member), self.fold)

    def reference(self, name: str) -> Node:
        if name.removeprefix("-").isdecimal() and len(name) < 6:
            number = int(name) + (self.groups + 1 if name[0] == "-" else self.groups_before)
        else:
            number = self.names.get(name, 0)
        if number < 1:
            raise RegexError(_NO_SUCH_GROUP)
        self.highest_reference = max(self.highest_reference, number)
        return Backreference(number, self.fold)

    def bracket_escape(self) -> int | str:
        return self.escaped_member(self.take_char("\\ at end of pattern"))

    def escaped_member(self, char: str) -> int | str:
        if char in _CLASS_ESCAPES:
            return _CLASS_ESCAPES[char]
        if char in _CONTROL_ESCAPES:
            return ord(_CONTROL_ESCAPES[char])
        if char in "pP":
            return self.unicode_property(negated=char == "P")
        if char in OCTAL:
            return int(char + self.take_run(OCTAL, 2), 8)
        if char in "xu":
            return self.code_point(2 if char == "x" else 4)
        if char == "c":
            return ord(self.take_char("\\c at end of pattern").upper()[0]) ^ 64
        if char.isascii() and char.isalpha():
            raise RegexError("unrecognized character follows \\")
        return ord(char)

    def code_point(self, width: int) -> int:
        digits = self.take_until("}") if self.take("{") else self.take_run(HEXADECIMAL, width)
        if digits.strip(HEXADECIMAL) or (code := int(digits or "0", 16)) > LAST_CODE:
            raise RegexError("invalid character code in \\x{}")
        return code + 0xDC00 if self.bytewise and 127 < code < 256 else code

    def unicode_property(self, negated: bool) -> str:
        name = self.take_until("}") if self.take("{") else self.take_char("malformed \\P or \\p sequence")
        sign = "^" if negated != name.startswith("^") else ""
        name = name.removeprefix("^")
        if is_property(name):
            return sign + name
        if name.lower() in CLASSES:
            return sign + name.lower()
        raise RegexError("unknown property after \\P or \\p")


class GrepPerlParser(PerlParser):
    """As `grep -P` 3.8 has it: named classes and the edges of words know only ASCII."""

    anchors = PerlParser.anchors | {"b": tree.ASCII_BOUNDARY, "B": tree.NO_ASCII_BOUNDARY}

    def bracket_member(self) -> int | str:
        return _in_ascii(super().bracket_member())

    def escaped_member(self, char: str) -> int | str:
        return _in_ascii(super().escaped_member(char))


def _in_ascii(member: int | str) -> int | str:
    if isinstance(member, int) or (name := member.removeprefix("^")) not in CLASSES or " " in name:
        return member
    return member.replace(name, f"ascii {name}")
