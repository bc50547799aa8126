"""YAML's smallest parts: white space and comments, and the five styles of scalar."""

from __future__ import annotations

import re

from vcli.lib.problems import Failure
from vcli.verbs.yq.nodes import SCALAR, Document, Node

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def _plain(stops: str) -> str:
    """The rest of a plain scalar's line, which the characters in `stops` end too."""
    return rf"(?:[^ \t\n:{stops}]++|:(?=[^ \t\n{stops}])|[ \t]++(?=[^\n:#{stops}]|:[^ \t\n{stops}]))*+"


FLOW_MARKS = r",\[\]{}"
FIRST = r"""(?:[^ \t\n,\[\]{}#&*!|>'"%@`?:-]|[?:-](?=[^ \t\n]))"""
PLAIN = {False: re.compile(FIRST + _plain("")), True: re.compile(FIRST + _plain(FLOW_MARKS))}
MORE_PLAIN = {
    in_flow: re.compile(rf"[ \t]*+\n((?:[ \t]*+\n)*+)(?!(?:---|\.\.\.)(?![^ \t\n]))( *+)[ \t]*+(?!#)({_plain(stops)})")
    for in_flow, stops in ((False, ""), (True, FLOW_MARKS))
}
QUOTED = {"'": re.compile(r"'((?:[^']++|'')*+)'"), '"': re.compile(r'"((?:[^"\\]++|\\(?s:.))*+)"')}
MARKER = re.compile(r"(?<![^\n])(?:---|\.\.\.)(?![^ \t\n])")
GAP = re.compile(r"[ \t]*+(?:(?<![^ \t\n])(#[^\n]*+))?(\n?)")
HEADER = re.compile(r"[|>](?:([-+])([1-9])?|([1-9])([-+])?)?(?:[ \t]++(#[^\n]*+)?)?(?:\n|\Z)")
FOLD = r"(?:(?<![ \t])[ \t]++)?\n[ \t\n]*+"
SINGLE_PARTS = re.compile(rf"''|{FOLD}")
DOUBLE_PARTS = re.compile(
    r"\\(?:u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|x\w\w|u\w{4}|U\w{8}|\n[ \t\n]*+|.)|(?:(?<=\\[ \t])[ \t]++)?" + FOLD
)
ESCAPES = dict(zip('0abt\tnvfre "/\\N_LP', '\0\a\b\t\t\n\v\f\r\x1b "/\\\x85\xa0\u2028\u2029', strict=True))


class YamlError(Failure):
    pass


class Scanner:
    """Stands at `at`. Comments on lines of their own wait in `pending`; any other goes to `entry`."""

    def __init__(self, text: str, tick: Callable[[], None]) -> None:
        self.text = text
        self.tick = tick
        self.at = 0
        self.document = Document(text, 0)
        self.entry = self.document.root
        self.pending: list[str] = []
        self.pending_start = 0
        self.line_first = -1  # the last place that was found to be the first on its line
        self.indent = 0  # of that line

    def error(self, message: str, at: int | None = None) -> YamlError:
        number = self.text.count("\n", 0, self.at if at is None else at) + 1
        return YamlError(f"line {number}: {message}")

    def skip(self) -> str:
        """Move to the next token, and give its first character; or nothing, at the document's end."""
        text = self.text
        while True:
            start, gap = self.at, GAP.match(text, self.at)
            assert gap
            self.at, is_first = gap.end(), not start or text[start - 1] == "\n"
            if gap[1]:
                self.document.has_comments = True
                if is_first or self.entry.comment:
                    self.pending_start = self.pending_start if self.pending else gap.start(1)
                    self.pending.append(gap[1])
                else:
                    self.entry.comment = gap[1]
            elif gap[2] and is_first and self.pending and self.pending[-1]:
                self.pending.append("")
            if gap[2]:
                self.tick()
                continue
            if is_first:
                self.line_first, self.indent = self.at, len(gap[0]) - len(gap[0].lstrip(" "))
            return "" if MARKER.match(text, self.at) else text[self.at : self.at + 1]

    def scalar(self, indent: int, in_flow: bool) -> Node:
        """`indent` is that of the collection which holds it."""
        first = self.text[self.at : self.at + 1]
        node = Node(SCALAR, style=first if first in "'\"|>" else "", start=self.at)
        if first in QUOTED:
            node.text = self._quoted(first)
        elif node.style and not in_flow:
            node.text = self._block(indent)
        else:
            node.text = self._plain(-1 if in_flow else indent, in_flow)
        node.end = self.at
        return node

    def _plain(self, indent: int, in_flow: bool) -> str:
        if not (found := PLAIN[in_flow].match(self.text, self.at)):
            raise self.error(f"a value cannot start with {self.text[self.at : self.at + 1]!r}: put it in quotes")
        parts = [found[0]]
        while (more := MORE_PLAIN[in_flow].match(self.text, found.end())) and more[3] and len(more[2]) > indent:
            self.tick()
            parts += ["\n" * more[1].count("\n") or " ", more[3]]
            found = more
        self.at = found.end()
        return "".join(parts)

    def _quoted(self, quote: str) -> str:
        found = QUOTED[quote].match(self.text, self.at)
        if not found or ("\n" in found[1] and MARKER.search(found[0])):
            raise self.error(f"the {quote} is not closed")
        text = (SINGLE_PARTS if quote == "'" else DOUBLE_PARTS).sub(self._unescaped, found[1])
        self.at = found.end()
        return text

    def _unescaped(self, found: re.Match[str]) -> str:
        part = found[0]
        if part[0] != "\\":
            return "'" if part == "''" else "\n" * (part.count("\n") - 1) or " "
        if part[1] == "\n":
            return "\n" * (part.count("\n") - 1)
        try:
            if len(part) == 2:
                return ESCAPES[part[1]]
            if part[1] == "u":
                return bytes.fromhex(part.replace("\\u", "")).decode("utf-16-be")
            return bytes.fromhex(part[2:].zfill(8)).decode("utf-32-be")
        except (KeyError, ValueError):
            raise self.error(f"unknown escape {part}") from None

    def _block(self, indent: int) -> str:
        text = self.text
        if not (header := HEADER.match(text, self.at)):
            raise self.error(f"only a comment may follow {text[self.at]} on its line")
        chomping, digit, is_folded = header[1] or header[4], header[2] or header[3], text[self.at] == ">"
        if header[5]:
            self.entry.comment, self.document.has_comments = header[5], True
        margin = max(indent, 0) + int(digit) if digit else None
        at, self.at = header.end(), header.start() + len(header[0].removesuffix("\n"))
        parts: list[str] = []
        breaks, could_fold = 0, False
        while at < len(text) and not MARKER.match(text, at):
            self.tick()
            end = text.find("\n", at) % (len(text) + 1)
            line = text[at:end]
            spaces = len(line) - len(line.lstrip(" "))
            if spaces < len(line) and margin is None and spaces > indent:
                margin = spaces
            if margin is not None and spaces >= margin and len(line) > margin:
                folds = is_folded and line[margin] not in " \t"
                parts += ["\n" * (breaks - 1) or " " if folds and could_fold else "\n" * breaks, line[margin:]]
                breaks, could_fold, self.at = 0, folds, end
            elif spaces < len(line):
                break
            elif chomping == "+":
                self.at = end
            breaks += end < len(text)
            at = end + 1
        return "".join(parts) + "\n" * (breaks if chomping == "+" else bool(parts and breaks and not chomping))
