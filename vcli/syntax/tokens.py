"""The middle of the parser: one token of lookahead, aliases, assignments, redirections and here-documents."""

from __future__ import annotations

from vcli.syntax.tree import Assignment, BadSubstitution, Part, PlainWord, Quoted, Redirect, Word
from vcli.syntax.words import NAME, ParseError, WordScanner, regex

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re
    from collections.abc import Mapping

    from vcli.limits import Budget

# The kinds of token, numbered as the groups of _TOKEN. A PLAIN word has no quotes or expansions; any OTHER is
# left for `scan_word`, and its token is empty.
REDIRECTION, OPERATOR, PLAIN, END, OTHER = range(1, 6)
_TOKEN = (
    r"[ \t]*(?:\\\n[ \t]*)*(?:#.*)?(?:"
    r"((?:[0-9]{1,9}|\{[A-Za-z_][\w\[\]]*\})?(?:<<[<-]?|<[&>]|>[>&|]|[<>](?!\())|&>>?)"
    r"|(&&|\|[|&]?|;;?&?|[&()\n])"
    r"""|([^ \t\n|&;()<>'"\\$`]+)(?=[ \t\n|&;()]|[<>](?!\()|\Z)"""
    r"|(\Z)|())"
)
_LONGEST_MARKED = 16 << 10  # a longer text has its tokens counted, and each new parser would mark it all again
_MARKS = bytes([byte in b" \t\n|&;()<>'\"\\$`#" for byte in range(256)])  # 1 for what a PLAIN word may end at
_EASY_PAIRS = {
    **{pair: (OPERATOR, pair.rstrip()) for pair in ["| ", "; ", "&&", "||", ";\n", "( "]},
    **{pair: (REDIRECTION, pair.rstrip()) for pair in ["> ", "< ", ">>"]},
}
_HARD = 0, ""
_NAME_ASSIGNED = NAME + r"(?=\[|\+?=)"
_CUT_TOKEN = r"""(?:[^\s'"\\`#]++(?:\\\n)+)+"""


def _has_cut_token(source: str) -> bool:
    return "\\" in source and source.count("\\\n") > source.count(" \\\n")


class Tokenizer(WordScanner):
    """`token` is the next one, not yet consumed. It lies between `start` and `position`."""

    def __init__(
        self, source: str, budget: Budget | None = None, position: int = 0, line: int = 1, extglob: bool = True
    ) -> None:
        WordScanner.__init__(self, source, budget, position, line, extglob)
        self.token = ""
        self.kind = END
        self.start = self.previous_end = 0
        self.aliases: Mapping[str, str] | None = None
        self.documents: tuple[Redirect, ...] = ()  # here-documents whose bodies begin after the next newline
        self.warnings: tuple[tuple[int, str], ...] = ()  # each with its line
        self.marks = b""  # one of _MARKS for each character, if the text is fit for the short cut in `advance`
        if len(source) <= _LONGEST_MARKED and not _has_cut_token(source):
            self._ended = source + "\n"
            self.marks = self._ended.encode("ascii", "replace").translate(_MARKS)
        self._expanding: tuple[tuple[str, int], ...] = ()  # aliases, each with the end of the text in its place
        self._alias_follows = -1  # the end of an alias that ended in a blank

    def advance(self) -> None:
        """The usual tokens need no regex, which is quicker, and spares a short run the import of `re`."""
        self.previous_end = start = self.position
        if marks := self.marks:
            text = self._ended
            while (char := text[start]) == " ":
                start += 1
            if char == "#":
                char, start = "\n", text.find("\n", start)
            kind, token = _HARD
            if not marks[start]:
                after = text[end := marks.find(1, start)]
                if after in " \n;|)":
                    self.kind, self.token, self.start, self.position = PLAIN, text[start:end], start, end
                    return
                if after in "\"'$":
                    kind = OTHER
            elif char in "\n)":
                kind, token = (OPERATOR, char) if start < len(self.source) else (END, "")
            elif char in "\"'$":
                kind = OTHER
            else:
                kind, token = _EASY_PAIRS.get(text[start : start + 2], _HARD)
            if kind:
                self.kind, self.token, self.start = kind, token, start
                self.position = start + len(token)
                return
        else:
            self.count_node()
        found = regex(_TOKEN).match(self.source, self.position)
        assert found and found.lastindex
        self.kind = kind = found.lastindex
        self.token = found[kind]
        self.start, self.position = found.span(kind)
        if not self.marks and (kind == OTHER or self.source.startswith("\\\n", self.position)):
            self._join_lines()

    def _join_lines(self) -> None:
        """A backslash and a newline may cut a keyword, an operator or a name in two. They are moved before it."""
        if cut := regex(_CUT_TOKEN).match(self.source, self.start):
            source, start, previous_end = self.source, self.start, self.previous_end
            self.line_at(start)
            joined = cut[0].replace("\\\n", "")
            self.source = source[:start] + "\\\n" * cut[0].count("\n") + joined + source[cut.end() :]
            self.position = start
            self.advance()
            self.previous_end = previous_end

    def take(self, token: str) -> bool:
        if self.token != token:
            return False
        self.advance()
        return True

    def expect(self, token: str) -> None:
        if not self.take(token):
            raise self.unexpected()

    def skip_newlines(self) -> None:
        while self.token == "\n":
            if self.documents:
                self.read_documents()
            self.advance()

    @property
    def at_word(self) -> bool:
        return self.kind in (PLAIN, OTHER)

    def word(self) -> Word:
        if self.kind == PLAIN and self.source[self.position : self.position + 1] != "(":
            word: Word = PlainWord(self.token)
        elif self.kind == OTHER or self.kind == PLAIN:
            self.position = self.start
            word = self.scan_word()
        else:
            raise self.unexpected_in_line()
        self.advance()
        return word

    def unexpected_in_line(self) -> ParseError:
        """Where a newline will not do either. Bash puts one at the end of the text."""
        if self.kind == END and not self.source.endswith("\n"):
            return self.error_here("syntax error near unexpected token `newline'", self.start)
        return self.unexpected()

    def unexpected(self, at_end: str = "syntax error: unexpected end of file") -> ParseError:
        source, start = self.source, self.start
        if self.kind == END:
            return ParseError(at_end, self.line_at(start) + (not source.endswith("\n")), incomplete=True)
        token = "newline" if self.token == "\n" else self.token or self.scan_word().text
        return self.error_here(f"syntax error near unexpected token `{token}'", start)

    def error_here(self, message: str, at: int) -> ParseError:
        context = self.source[self.source.rfind("\n", 0, at) + 1 :].partition("\n")[0]
        return ParseError(message, self.line_at(at), context=context)

    def expand_aliases(self, first_word: bool = True) -> None:
        """Put an alias's text in the place of its name, if the next token is one and stands where one may."""
        if not first_word and not self.previous_end <= self._alias_follows <= self.start:
            return
        while self.aliases and self.kind == PLAIN and (text := self.aliases.get(self.token)) is not None:
            active = [(name, end) for name, end in self._expanding if end > self.start]
            if any(name == self.token for name, _ in active):
                return
            self.budget.tick()
            self.budget.check_size(len(self.source) + len(text))
            growth, end = len(text) - len(self.token), self.start + len(text)
            self._expanding = (*[(name, end + growth) for name, end in active], (self.token, end))
            if text.endswith((" ", "\t")):
                self._alias_follows = end
            elif self._alias_follows > self.start:
                self._alias_follows += growth
            line = self.line_at(self.start)
            self.source = self.source[: self.start] + text + self.source[self.position :]
            self.marks = b""
            self._counted, self._line_there = self.start, line - text.count("\n")
            self.position = self.start
            self.advance()

    def assignment(self, head: str = _NAME_ASSIGNED) -> Assignment | None:
        """The next word as an assignment, if it is one. Or, by another `head`, as the `[key]=value` of an array."""
        if self.kind == PLAIN and "=" not in self.token and "[" not in self.token:
            return None
        source, start, end = self.source, self.start, self.position
        if not (name := regex(head).match(source, start)):
            return None
        self.position = name.end()
        index = self.scan_subscript() if source[self.position] == "[" else None
        sign = source[self.position : self.position + 2]
        if not (append := sign == "+=") and sign[:1] != "=":
            self.position = end
            return None
        self.position = at = self.position + 1 + append
        value = self._array() if source[at : at + 1] == "(" and name[0] else self.scan_word()
        text = self.source[start : self.position]
        self.advance()
        return Assignment(name.group(), index, append, value, text)

    def _array(self) -> Word | list[Word | Assignment]:
        start = self.position
        self.position += 1
        self.advance()
        items: list[Word | Assignment] = []
        self.skip_newlines()
        while self.token != ")":
            if not self.at_word:
                error = self.unexpected("unexpected EOF while looking for matching `)'")
                error.status = 1
                raise error
            items.append(self.assignment(r"(?=\[)") or self.word())
            self.skip_newlines()
        if (rest := self.scan_word()).parts:
            return Word([Quoted(self.source[start : self.position - len(rest.text)]), *rest.parts], "")
        return items

    def redirect(self) -> Redirect:
        descriptor = self.token.rstrip("<>&|-")
        operator = self.token[len(descriptor) :]
        self.advance()
        if self.kind == REDIRECTION and self.token[0].isdigit() and operator in ("<&", ">&"):
            number = self.token.rstrip("<>&|-")
            self.kind, self.token, self.position = PLAIN, number, self.start + len(number)
        redirect = Redirect(descriptor, operator, self.word())
        if operator in ("<<", "<<-"):
            self.documents += (redirect,)
        return redirect

    def read_documents(self) -> None:
        """Call with `position` just after a newline."""
        documents, self.documents = self.documents, ()
        for redirect in documents:
            written = redirect.target.text.replace("\\\n", "")
            delimiter = unquote(written)
            line = self.line_at(self.position)
            text = self._document_text(delimiter, redirect.operator == "<<-", joins_lines=delimiter == written)
            redirect.body = Word(self._document_parts(text, line) if delimiter == written else [Quoted(text)], text)

    def _document_text(self, delimiter: str, strips_tabs: bool, joins_lines: bool) -> str:
        source, began = self.source, self.position
        if not strips_tabs and (end := source.find(f"\n{delimiter}\n", began - 1)) >= 0 and "\n" not in delimiter:
            text = source[began : end + 1]
            if not (joins_lines and "\\\n" in text) and f"{delimiter})" not in text and source[began - 1] == "\n":
                self.position = end + len(delimiter) + 2
                return text
        return self._document_by_lines(delimiter, strips_tabs, joins_lines)

    def _document_by_lines(self, delimiter: str, strips_tabs: bool, joins_lines: bool) -> str:
        source, began = self.source, self.position
        lines: list[str] = []
        while self.position < len(source):
            self.budget.tick()
            start, line = self.position, self._line()
            while joins_lines and line.endswith("\\") and (len(line) - len(line.rstrip("\\"))) % 2:
                line = line[:-1] + self._line()
            line = line.lstrip("\t") if strips_tabs else line
            if line == delimiter:
                return "".join(lines)
            if self.depth and line.startswith(delimiter + ")"):
                self.position = source.index(delimiter + ")", start) + len(delimiter)
                return "".join(lines)
            lines.append(line + "\n")
        warning = f"here-document at line {self.line_at(began - 1)} delimited by end-of-file (wanted `{delimiter}')"
        self.warnings += ((self.line_at(len(source) - 1), f"warning: {warning}"),)
        return "".join(lines)

    def _line(self) -> str:
        start = self.position
        self.position = self.source.find("\n", start) + 1 or len(self.source)
        return self.source[start : self.position].removesuffix("\n")

    def _document_parts(self, text: str, line: int) -> list[Part]:
        scanner = type(self)(text, self.budget, 0, line, self.extglob)
        scanner.depth, scanner.in_document = self.depth, True
        try:
            parts = scanner.quoted("", "$`\\")
        except ParseError:
            return [BadSubstitution(text)]
        scanner.widen_complaint(text)
        return parts


def unquote(written: str) -> str:
    """A here-document's delimiter, without its quotes."""
    if written.isalnum():
        return written
    if written[:1] == written[-1:] == "'" and written[1:-1].isalnum():
        return written[1:-1]
    from vcli.lib.escapes import expand_ansi_c

    def inside(found: re.Match[str]) -> str:
        return found[1] or found[3] or regex(r'\\([$`"\\])').sub(r"\1", found[2] or "") or expand_ansi_c(found[4] or "")

    return regex(r"""\\(.)|\$?"((?:[^"\\]|\\.)*)"|'([^']*)'|\$'([^']*)'""").sub(inside, written)
