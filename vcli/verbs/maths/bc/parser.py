"""bc's text to trees. A tree is a tuple that starts with its kind; `interpreter` shows the shape of each."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from vcli.limits import Budget

    Tree = tuple[Any, ...]

_TOKEN = re.compile(
    r"(?P<blank>[ \t]+|\\\n|#[^\n]*|/\*.*?\*/)|(?P<unclosed>/\*.*)|(?P<name>[a-z][a-z0-9_]*)|(?P<string>\"[^\"]*\")"
    r"|(?P<number>[0-9A-Z](?:[0-9A-Z]+|\\\n)*+(?:\.(?:[0-9A-Z]+|\\\n)*+)?|\.[0-9A-Z](?:[0-9A-Z]+|\\\n)*+)"
    r"|(?P<operator>[-+*/%^<>=!]=|&&|\|\||\+\+|--|[-+*/%^<>=!(){}\[\],;.\n])|(?P<illegal>.)",
    re.DOTALL,
)
_KEYWORDS = frozenset("define void auto if else while for break continue return halt quit print".split())
_OR, _AND, _NOT, _COMPARE, _ASSIGN, _SUM, _PRODUCT, _POWER, _NEGATE = range(9)
_PRECEDENCE = {
    "||": _OR,
    "&&": _AND,
    **dict.fromkeys(["<", "<=", ">", ">=", "==", "!="], _COMPARE),
    **dict.fromkeys("+-", _SUM),
    **dict.fromkeys("*/%", _PRODUCT),
    "^": _POWER,
}
_ASSIGNMENTS = ("=", "+=", "-=", "*=", "/=", "%=", "^=")
_STATEMENT_ENDS = (";", "\n", "}", "else", "end")
_ESCAPES = dict(zip("abfnqrt\\", '\a\b\f\n"\r\t\\', strict=True))
_TOKEN_BYTES = 32  # what a token of one line counts for against the value limit
_NOTHING: Tree = ("block", [])


class Halt(Exception):
    """`halt` was run, or `quit` was read."""


class _Mistake(Exception):
    pass


class Parser:
    """`report` takes a line's number and a message."""

    def __init__(self, text: str, report: Callable[[int, str], None], budget: Budget) -> None:
        self._budget = budget
        self._size = 0
        self._matches = _TOKEN.finditer(text)
        self._report = report
        self._kind, self._text = "\n", ""
        self._line = 1
        self._spoiled = False
        self._loops = 0
        self._in_function = False

    def lines(self) -> Iterator[list[Tree]]:
        """The statements of each line that is free of errors. The next is not read until they have run."""
        while self._kind != "end":
            self._size = 0
            self._spoiled, self._loops, self._in_function = False, 0, False
            self._advance()
            try:
                statements = self._statements("\n") if self._kind != "end" else []
            except _Mistake:
                self._complain("syntax error")
                while self._kind not in ("\n", "end"):
                    self._advance()
            if not self._spoiled:
                yield statements

    def _complain(self, message: str) -> None:
        self._spoiled = True
        self._report(self._line, message)

    def _advance(self) -> str:
        passed = self._text
        for match in self._matches:
            kind, text = match.lastgroup or "", match[0]
            self._budget.tick()
            self._size += _TOKEN_BYTES
            self._budget.check_size(self._size)
            self._line += text.count("\n")
            if kind == "illegal":
                self._complain(f"illegal character: {text if text >= ' ' else '^' + chr(ord(text) + 64)}")
            elif kind == "unclosed":
                self._complain("EOF encountered in a comment.")
            elif kind != "blank":
                self._kind, self._text = text if kind == "operator" or text in _KEYWORDS else kind, text
                return passed
        self._kind = "end"
        return passed

    def _accept(self, kind: str) -> bool:
        if self._kind != kind:
            return False
        self._advance()
        return True

    def _expect(self, kind: str) -> str:
        if self._kind != kind:
            raise _Mistake
        return self._advance()

    def _separated(self, read: Callable[[], Tree]) -> list[Tree]:
        found = [read()]
        while self._accept(","):
            found.append(read())
        return found

    def _statements(self, closer: str) -> list[Tree]:
        statements = []
        while self._kind != closer:
            if self._kind == "define" and closer == "\n":
                statements.append(self._definition())
            elif not (self._accept(";") or self._accept("\n")):
                statements.append(self._statement())
                if self._kind not in (";", "\n", closer):
                    raise _Mistake
        return statements

    def _block(self) -> Tree:
        statements = self._statements("}")
        self._advance()
        return ("block", statements)

    def _definition(self) -> Tree:
        self._advance()
        is_void, name = self._accept("void"), self._expect("name")
        self._expect("(")
        parameters = [] if self._kind == ")" else self._separated(self._declaration)
        self._expect(")")
        self._accept("\n")
        self._expect("{")
        while self._accept("\n"):
            pass
        autos = self._separated(self._declaration) if self._accept("auto") else []
        self._in_function = True
        body = self._block()
        self._in_function = False
        return ("define", name, parameters, autos, body, is_void)

    def _declaration(self) -> Tree:
        """A name, with `[]` if it is an array's, and whether that is passed by reference."""
        by_reference, name = self._accept("*"), self._expect("name")
        return (name + "[" + self._expect("]") if self._accept("[") else name, by_reference)

    def _statement(self) -> Tree:
        kind = self._kind
        if kind == "quit":
            raise Halt
        if kind == "string":
            return ("print", [("string", self._advance()[1:-1])])
        if kind not in _KEYWORDS and kind != "{":
            tree = self._expression()
            return tree if tree[0] == "assign" else ("show", tree)
        self._advance()
        if kind == "{":
            return self._block()
        if kind == "print":
            return ("print", self._separated(self._printed))
        if kind == "if":
            return self._if()
        return self._loop(kind) if kind in ("while", "for") else self._jump(kind)

    def _if(self) -> Tree:
        cases = []
        while True:
            self._expect("(")
            cases.append((self._expression_before(")"), self._body()))
            if not self._accept("else"):
                return ("if", cases, _NOTHING)
            self._accept("\n")
            if not self._accept("if"):
                return ("if", cases, self._statement())

    def _jump(self, kind: str) -> Tree:
        if kind == "return":
            if not self._in_function:
                self._complain("Return outside of a function.")
            return ("return", ("number", "0") if self._kind in _STATEMENT_ENDS else self._expression())
        if kind not in ("break", "continue", "halt"):
            raise _Mistake
        if kind != "halt" and not self._loops:
            self._complain("Break outside a for/while" if kind == "break" else "Continue outside a for")
        return (kind,)

    def _loop(self, kind: str) -> Tree:
        self._expect("(")
        if kind == "while":
            start, condition, step = _NOTHING, self._expression_before(")"), _NOTHING
        else:
            start, condition, step = (
                ("number", "1") if self._accept(end) else self._expression_before(end) for end in ";;)"
            )
        self._loops += 1
        body = self._body()
        self._loops -= 1
        return ("loop", start, condition, step, body)

    def _body(self) -> Tree:
        self._accept("\n")
        return self._statement()

    def _printed(self) -> Tree:
        if self._kind != "string":
            return self._expression()
        return ("string", re.sub(r"(?s)\\(.?)", lambda escape: _ESCAPES.get(escape[1], ""), self._advance()[1:-1]))

    def _expression_before(self, closer: str) -> Tree:
        tree = self._expression()
        self._expect(closer)
        return tree

    def _expression(self, lowest: int = _OR) -> Tree:
        first, rest = self._operand(), []
        while (level := _PRECEDENCE.get(self._kind, -1)) >= lowest:
            rest.append((self._advance(), self._expression(level + (level != _POWER))))
        return ("chain", first, rest) if rest else first

    def _operand(self) -> Tree:
        if self._kind == "number":
            return ("number", self._advance().replace("\\\n", ""))
        if self._accept("("):
            return ("group", self._expression_before(")"))
        if self._accept("-"):
            return ("chain", ("number", "0"), [("-", self._expression(_NEGATE))])
        if self._accept("!"):
            return ("chain", ("number", "0"), [("==", self._expression(_NOT))])
        if self._kind in ("++", "--"):
            return ("step", self._advance(), self._target(self._name()), False)
        name = self._name()
        if self._accept("("):
            arguments = [] if self._kind == ")" else self._separated(self._expression)
            self._expect(")")
            return ("call", name, arguments)
        target = self._target(name)
        if target[0] != "array" and self._kind in _ASSIGNMENTS:
            return ("assign", self._advance()[:-1], target, self._expression(_ASSIGN))
        return ("step", self._advance(), target, True) if self._kind in ("++", "--") else target

    def _name(self) -> str:
        return "last" if self._accept(".") else self._expect("name")

    def _target(self, name: str) -> Tree:
        if not self._accept("["):
            return ("variable", name)
        return ("array", name + "[]") if self._accept("]") else ("element", name + "[]", self._expression_before("]"))
