"""A program's text to its tree. A node is a tuple: its kind, then the arguments of that kind's method in Compiler."""

from __future__ import annotations

import re

from vcli.verbs.jq.lexer import END, KEYWORDS, CompileError, Lexer, located
from vcli.verbs.jq.numbers import parse_number
from vcli.verbs.jq.values import describe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Node = tuple[Any, ...]
    Span = tuple[int, int]
    # A variable's name, or the keys to look up, each with the pattern for what is found there.
    Pattern = str | list[tuple[Node, "Pattern"]]
    Definition = tuple[str, list[str], Node]
    Import = tuple[str, str]  # the module, and its alias: "" to include it, "$name" for data

IDENTITY: Node = ("identity",)
CONSTANTS = {"true": True, "false": False, "null": None}
ALTERNATIVE, ASSIGNMENT, COMPARISON = 1, 2, 5
PRECEDENCE = {
    "//": ALTERNATIVE,
    **dict.fromkeys(["=", "|=", "+=", "-=", "*=", "/=", "%=", "//="], ASSIGNMENT),
    "or": 3,
    "and": 4,
    **dict.fromkeys(["==", "!=", "<", "<=", ">", ">="], COMPARISON),
    **dict.fromkeys("+-", 6),
    **dict.fromkeys("*/%", 7),
}
STRING_TEXT = re.compile(r'(?:[^"\\]++|\\[^(])*+')


def _piped(stages: list[Node]) -> Node:
    return ("pipe", stages) if len(stages) > 1 else stages[0]


class Parser(Lexer):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._names_called: list[str] = []

    def program(self) -> tuple[list[Import], list[Definition], Node | None]:
        if self.accept("module"):
            self._query()
            self.expect(";")
        imports, definitions = [], []
        while self.kind in ("import", "include"):
            imports.append(self._import())
        while self.kind == "def":
            definitions.append(self._definition())
        body = None if self.kind == END else self._query()
        self.expect(END)
        return imports, definitions, body

    def unexpected(self, expecting: str = "") -> CompileError:
        return super().unexpected(expecting or (END if not self.previous_end else ""))

    def _import(self) -> Import:
        aliased = self.advance() == "import"
        start, path, alias = self.start, self._string(), ""
        if path[0] != "constant":
            raise CompileError(located("Import path must be constant", self.text, start, self.previous_end))
        if aliased:
            self.expect("as")
            alias = self._parameter()
        if self.kind != ";":
            self._query()
        self.expect(";")
        return path[1], alias

    def _definition(self) -> Definition:
        self.advance()
        name = self.expect("IDENT")
        parameters = self._separated(self._parameter, ";", ")", "';' or ')'") if self.accept("(") else []
        self.expect(":", "':'" if parameters else "'(' or ':'")
        calls_before = len(self._names_called)
        body = self._closed_query(";")
        # `$a` is short for a filter `a` and `a as $a | ...`. It is passed as a plain value unless `a` is used.
        if any(f"${called}" in parameters for called in self._names_called[calls_before:]):
            for parameter in reversed(parameters):
                if parameter[0] == "$":
                    body = ("bind", ("call", parameter[1:], [], (0, 0)), [parameter], body)
            parameters = [parameter.lstrip("$") for parameter in parameters]
        return name, parameters, body

    def _parameter(self) -> str:
        return self.advance() if self.kind == "BINDING" else self.expect("IDENT", "IDENT or BINDING")

    def _separated(self, read: Callable[[], Any], separator: str, closing: str, expecting: str) -> list[Any]:
        items = [read()]
        while self.accept(separator):
            items.append(read())
        self.expect(closing, expecting)
        return items

    def _closed_query(self, closing: str) -> Node:
        query = self._query()
        self.expect(closing, f"'|' or ',' or '{closing}'")
        return query

    def _query(self) -> Node:
        stages: list[Node] = []
        while not stages or self.accept("|"):
            branches = [self._branch()]
            while self.accept(","):
                branches.append(self._branch())
            stages.append(branches[0] if len(branches) == 1 else ("comma", branches))
        return _piped(stages)

    def _branch(self) -> Node:
        if self.kind == "def":
            return ("define", self._definition(), self._query())
        if self.accept("label"):
            name = self.expect("BINDING")
            self.expect("|")
            return ("label", f"$*label-{name[1:]}", self._query())
        source = self._expression()
        if self.kind != "as":
            return source
        patterns = self._patterns()
        self.expect("|", "'|' or ?//")
        return ("bind", source, patterns, self._query())

    def _expression(self, weakest: int = ALTERNATIVE) -> Node:
        left = self._term()
        while (level := PRECEDENCE.get(self.kind, 0)) >= weakest:
            operator = self.advance()
            right = self._expression(level + 1)
            if level == ASSIGNMENT:
                left = ("assignment", operator, left, right)
            elif left[0] == "chain" and PRECEDENCE[left[1][0]] == level != COMPARISON:
                left[1].append(operator)
                left[2].append(right)
            else:
                left = ("chain", [operator], [left, right])
            if level in (ASSIGNMENT, COMPARISON) and PRECEDENCE.get(self.kind) == level:
                raise self.unexpected()
        return left

    def _term(self) -> Node:
        term = self._primary()
        while True:
            if self.kind == "FIELD":
                term = ("index", term, ("constant", self.advance()[1:]), self.accept("?"))
            elif self.accept("["):
                term = self._brackets(term)
            elif self.accept("?"):
                term = ("attempt", term, None)
            elif not self.accept("."):
                return term
            elif self.kind in ('"', "FORMAT"):
                term = ("index", term, self._string(), self.accept("?"))
            elif self.kind != "[":
                raise self.unexpected("FORMAT or QQSTRING_START or '['")

    def _brackets(self, target: Node) -> Node:
        if self.accept("]"):
            return ("iterate", target, self.accept("?"))
        null = ("constant", None)
        key = null if self.kind == ":" else self._query()
        if self.accept(":"):
            end = null if key is not null and self.accept("]") else self._closed_query("]")
            key = ("object", [(("constant", "start"), key), (("constant", "end"), end)])
        else:
            self.expect("]", "'|' or ',' or ':' or ']'")
        return ("index", target, key, self.accept("?"))

    def _primary(self) -> Node:
        kind, start = self.kind, self.start
        if kind == "FIELD":
            return IDENTITY
        if kind == "IDENT":
            return self._call()
        if kind in ("BINDING", "$__loc__"):
            return self._variable()
        if kind in ('"', "FORMAT"):
            return self._string()
        if kind == "LITERAL":
            return ("constant", parse_number(self.advance()))
        if kind in ("reduce", "foreach"):
            return self._fold()
        if self.accept("."):
            return ("index", IDENTITY, self._string(), self.accept("?")) if self.kind in ('"', "FORMAT") else IDENTITY
        if self.accept("("):
            return self._closed_query(")")
        if self.accept("["):
            return ("constant", []) if self.accept("]") else ("array", self._closed_query("]"))
        if self.accept("{"):
            return self._object()
        if self.accept("if"):
            return self._conditional(start)
        if self.accept("-"):
            return ("negation", self._term())
        if self.accept("try"):
            return ("attempt", self._term(), self._term() if self.accept("catch") else None)
        if self.accept(".."):
            return ("call", "recurse", [], (start, start + 2))
        if self.accept("break"):
            name = self.expect("BINDING")
            return ("leave", ("variable", f"$*label-{name[1:]}", (start, self.previous_end)))
        raise self.unexpected()

    def _call(self) -> Node:
        span, name = (self.start, self.end), self.advance()
        if self.accept("("):
            return ("call", name, self._separated(self._query, ";", ")", "';' or ')'"), span)
        self._names_called.append(name)
        return ("constant", CONSTANTS[name]) if name in CONSTANTS else ("call", name, [], span)

    def _variable(self) -> Node:
        span, name = (self.start, self.end), self.advance()
        if name == "$__loc__":
            return ("constant", {"file": "<top-level>", "line": self.text.count("\n", 0, span[0]) + 1})
        return ("variable", name, span)

    def _conditional(self, start: int) -> Node:
        parts: list[Node] = []
        has_begun = False
        try:
            while not parts or self.accept("elif"):
                parts.append(self._query())
                self.expect("then", "then or '|' or ','")
                has_begun = True
                parts.append(self._query())
            otherwise = self._query() if self.accept("else") else None
            self.expect("end", "end or '|' or ','" if otherwise else "")
        except CompileError as error:
            if len(error.messages) > 1 or not has_begun:
                raise
            hint = located("Possibly unterminated 'if' statement", self.text, start, self.end)
            raise CompileError(*error.messages, hint) from None
        return ("conditional", parts[::2], [*parts[1::2], otherwise or IDENTITY])

    def _fold(self) -> Node:
        kind, source, patterns = self.advance(), self._expression(), self._patterns()
        self.expect("(", "'(' or ?//")
        initial = self._closed_query(";")
        if kind == "reduce":
            return (kind, source, patterns, initial, self._closed_query(")"))
        update = self._query()
        if self.accept(";"):
            return (kind, source, patterns, initial, update, self._closed_query(")"))
        self.expect(")", "';' or '|' or ',' or ')'")
        return (kind, source, patterns, initial, update, IDENTITY)

    def _patterns(self) -> list[Pattern]:
        self.expect("as", "")
        patterns = [self._pattern()]
        while self.accept("?//"):
            patterns.append(self._pattern())
        return patterns

    def _pattern(self) -> Pattern:
        if self.accept("["):
            patterns = self._separated(self._pattern, ",", "]", "',' or ']'")
            return [(("constant", position), pattern) for position, pattern in enumerate(patterns)][::-1]
        if self.accept("{"):
            return [part for parts in self._separated(self._field_pattern, ",", "}", "',' or '}'") for part in parts]
        return self.expect("BINDING", "BINDING or '[' or '{'")

    def _field_pattern(self) -> list[tuple[Node, Pattern]]:
        if self.kind == "BINDING":
            name = self.advance()
            key: Node = ("constant", name[1:])
            return [(key, name), (key, self._pattern())] if self.accept(":") else [(key, name)]
        key = self._key()
        self.expect(":")
        return [(key, self._pattern())]

    def _object(self) -> Node:
        fields = []
        while not self.accept("}"):
            fields.append(self._field())
            if self.kind != "}":
                self.expect(",", "'}'")
        return ("object", fields)

    def _field(self) -> tuple[Node, Node]:
        if self.kind in ("BINDING", "$__loc__"):
            name, variable = self.token[1:], self._variable()
            return (variable, self._field_value()) if self.accept(":") else (("constant", name), variable)
        computed, key = self.kind == "(", self._key()
        if computed or self.kind == ":":
            self.expect(":")
            return key, self._field_value()
        return key, ("index", IDENTITY, key, False)

    def _field_value(self) -> Node:
        stages = [self._expression()]
        while self.accept("|"):
            stages.append(self._expression())
        return _piped(stages)

    def _key(self) -> Node:
        if self.kind == "IDENT" or self.kind in KEYWORDS:
            return ("constant", self.advance())
        if self.kind in ('"', "FORMAT"):
            return self._string()
        self.expect("(", "")
        start, key = self.start, self._query()
        if key[0] == "constant" and type(key[1]) is not str:
            raise CompileError(
                located(f"Cannot use {describe(key[1])} as object key", self.text, start, self.previous_end)
            )
        self.expect(")", "'|' or ',' or ')'")
        return key

    def _string(self) -> Node:
        """A string, a format, or a string whose insertions go through a format."""
        formatter: Node = ("format", self.advance()[1:] if self.kind == "FORMAT" else "text")
        if self.kind != '"':
            return formatter
        texts, insertions = [self._string_text()], []
        while self.text.startswith("\\(", self.end):
            self.end += 2
            self.advance()
            insertions.append(_piped([self._query(), formatter]))
            if self.kind != ")":
                raise self.unexpected("QQSTRING_INTERP_END or '|' or ','")
            texts.append(self._string_text())
        if not self.text.startswith('"', self.end):
            self.kind = END
            raise self.unexpected("QQSTRING_TEXT or QQSTRING_INTERP_START or QQSTRING_END")
        self.end += 1
        self.advance()
        return ("interpolation", texts, insertions) if insertions else ("constant", texts[0])

    def _string_text(self) -> str:
        start, end = STRING_TEXT.match(self.text, self.end).span()  # type: ignore[union-attr]
        self.start, self.end = start if end > start else self.start, end
        if "\\" not in (text := self.text[start:end]):
            return text
        from vcli.verbs.jq.scanner import BadJson, unescape

        def unescaped(escapes: re.Match[str]) -> str:
            try:
                return unescape(escapes[0])
            except BadJson as error:
                quoted = f'"{escapes[0]}"'
                error.position = len(quoted)
                message = f"{error.message(quoted)} (while parsing '{quoted}')"
                raise CompileError(
                    located(message, self.text, start + escapes.start(), start + escapes.end())
                ) from None

        return re.sub(r"(?:\\u[a-zA-Z0-9]{0,4}|\\[^u])+", unescaped, text)
