"""Tokens to expression trees, by precedence climbing."""

from __future__ import annotations

import re

from vcli.verbs.awk.lexer import tokenize, unescape
from vcli.verbs.awk.tree import ABSENT, BUILTINS, TARGETS, WHOLE_RECORD, Node, Program, ProgramError
from vcli.verbs.awk.values import number_from_literal

CHOICE, OR, AND, IN, MATCH, COMPARE, PIPE, CONCAT, SUM, PRODUCT, UNARY, POWER = range(1, 13)
_STARTS_AN_OPERAND = "name number string regex builtin call $ ( ! ++ -- @".split()
_PRECEDENCE = {
    "?": CHOICE,
    "||": OR,
    "&&": AND,
    "in": IN,
    **dict.fromkeys(["~", "!~"], MATCH),
    **dict.fromkeys(["<", "<=", ">", ">=", "==", "!="], COMPARE),
    **dict.fromkeys(["|", "|&"], PIPE),
    **dict.fromkeys(_STARTS_AN_OPERAND, CONCAT),
    **dict.fromkeys("+-", SUM),
    **dict.fromkeys("*/%", PRODUCT),
    "^": POWER,
}
_PREFIXES = {"!": "not", "-": "negate", "+": "plus"}
_CHANGES = frozenset(["=", "+=", "-=", "*=", "/=", "%=", "^=", "++", "--"])
_ESCAPED = re.compile(r"\\(.)")
_REGEX_ESCAPES = "{}()|*+?.^$\\[]/-<>`'BywWsSabfnrtvx0123456789"
_STEPS = {"++": 1.0, "--": -1.0}


class ExpressionParser:
    """`kind`, `text` and `offset` describe the next token. `later` is a stack of those that follow it."""

    def __init__(self, source: str) -> None:
        self.program = Program()
        self._tokens = tokenize(source)
        self.later = self._tokens[::-1]
        self.kind, self.text, self.offset = self.later.pop()
        self.in_print = False  # where a `>` outside brackets redirects

    def advance(self) -> str:
        text = self.text
        self.kind, self.text, self.offset = self.later.pop()
        return text

    def accept(self, kind: str) -> bool:
        if self.kind != kind:
            return False
        self.kind, self.text, self.offset = self.later.pop()
        return True

    def expect(self, kind: str) -> str:
        if self.kind != kind:
            raise self.unexpected()
        text = self.text
        self.kind, self.text, self.offset = self.later.pop()
        return text

    def unexpected(self) -> ProgramError:
        message = "unexpected newline or end of string" if self.kind in ("\n", "end") else "syntax error"
        return ProgramError(message, self.offset, pointed=True)

    def expression(self, lowest: int = CHOICE) -> Node:
        kind = self.kind
        if kind in _PREFIXES:
            left = _prefixed(self.advance(), self.expression(UNARY))
        else:
            left = self.reference() if kind == "name" else self.primary()
            if self.kind in _CHANGES and left.kind in TARGETS and kind != "(":
                left = self._change(left, lowest)
        while self.kind in _PRECEDENCE and (level := _PRECEDENCE[self.kind]) >= lowest:
            if self.kind == ">" and self.in_print:
                break
            if level == PIPE and (self.in_print or self.later[-1][0] != "getline"):
                break
            left = self._concatenation(left) if level == CONCAT else self._infix(left, level)
        return left

    def expressions(self) -> list[Node]:
        found = [self.expression()]
        while self.kind == ",":
            self.advance()
            found.append(self.expression())
        return found

    def enclosed(self, closer: str) -> list[Node]:
        """The expressions up to `closer`, whose opener has been read."""
        outer, self.in_print = self.in_print, False
        found = self.expressions()
        self.in_print = outer
        self.expect(closer)
        return found

    def reference(self) -> Node:
        """A variable, or an element at any depth."""
        offset = self.offset
        node = Node("variable", self.expect("name"), (), offset)
        while self.kind == "[":
            self.advance()
            node = Node("element", None, [node, _subscript(self.enclosed("]"))])
        return node

    def _concatenation(self, first: Node) -> Node:
        parts = [first]
        while _PRECEDENCE.get(self.kind) == CONCAT:
            parts.append(self.expression(SUM))
        return Node("concat", None, parts)

    def _infix(self, left: Node, level: int) -> Node:
        operator, offset = self.kind, self.offset
        self.advance()
        if level == CHOICE:
            return self._conditional(left)
        if level == IN:
            return Node("in", None, [self.reference(), left])
        if level == PIPE:
            self.advance()
            return Node("getline", operator, [self._getline_target(), left])
        right = self.expression(POWER if level == POWER else level + 1)
        if level in (OR, AND):
            return _chained("or" if level == OR else "and", left, operator, right)
        if level == MATCH:
            match = Node("match", None, [left, right])
            return match if operator == "~" else Node("not", None, [match])
        if level == COMPARE:
            if _PRECEDENCE.get(self.kind) == COMPARE and not (self.in_print and self.kind == ">"):
                raise self.unexpected()
            return Node("compare", operator, [left, right])
        if operator in "/%" and right.kind == "number" and not right.value:
            where = " in `%'" if operator == "%" else ""
            raise ProgramError(f"error: division by zero attempted{where}", offset)
        return _chained("arithmetic", left, operator, right)

    def _conditional(self, condition: Node) -> Node:
        parts = [condition]
        while len(parts) == 1 or self.accept("?"):
            parts.append(self.expression())
            self.expect(":")
            parts.append(self.expression(OR))
        return Node("conditional", None, parts)

    def _change(self, target: Node, lowest: int) -> Node:
        """The assignment or the step that follows a target."""
        if self.kind in _STEPS:
            return Node("postfix", _STEPS[self.advance()], [target])
        if lowest > PIPE:
            return target
        operator = self.kind[:-1]
        self.advance()
        return Node("update" if operator else "assign", operator, [target, self.expression()])

    def primary(self) -> Node:
        kind, offset = self.kind, self.offset
        if kind == "number":
            text = self.advance()
            return Node("number", number_from_literal(text) if text[0] == "0" != text else float(text))
        if kind == "string":
            return self._string() if "\\" in self.text else Node("string", self.advance()[1:-1])
        if kind == "$":
            self.advance()
            index = _prefixed(self.advance(), self.primary()) if self.kind in _PREFIXES else self.primary()
            return Node(
                "field", int(index.value) if index.kind == "number" and 0 <= index.value < 1e9 else None, [index]
            )
        if kind == "name":
            return self.reference()
        if kind == "regex":
            return self._regex("regex")
        if kind == "(":
            self.advance()
            return self._bracketed()
        if kind == "builtin":
            return self._builtin()
        if kind == "call":
            return Node("call", self.advance(), self._arguments(), offset)
        if kind in _STEPS:
            self.advance()
            return Node("update", "+", [self._target(), Node("number", _STEPS[kind])])
        if self.accept("getline"):
            target = self._getline_target()
            if self.accept("<"):
                return Node("getline", "<", [target, self.expression(SUM)])
            return Node("getline", "", [target, ABSENT])
        self.expect("@")
        if self.kind == "regex":
            return self._regex("typed_regex")
        return Node("indirect", None, [Node("variable", self.expect("call"), (), offset), *self._arguments()])

    def _string(self) -> Node:
        offset = self.offset
        warnings: list[str] = []
        node = Node("string", unescape(self.advance()[1:-1], warnings))
        self.program.warnings += [(warning, offset) for warning in warnings]
        return node

    def _regex(self, kind: str) -> Node:
        from vcli.lib.regex import RegexError, compile_regex

        try:
            compile_regex(self.text, "awk")
        except RegexError as error:
            raise ProgramError(f"error: {error}: /{self.text}/", self.offset) from None
        for letter in _ESCAPED.findall(self.text):
            warning = f"regexp escape sequence `\\{letter}' is not a known regexp operator"
            if letter not in _REGEX_ESCAPES and warning not in dict(self.program.warnings):
                self.program.warnings.append((warning, self.offset))
        return Node(kind, self.advance())

    def _bracketed(self) -> Node:
        inside = self.enclosed(")")
        if len(inside) == 1:
            return inside[0]
        self.expect("in")
        return Node("in", None, [self.reference(), _subscript(inside)])

    def _target(self) -> Node:
        if self.kind not in ("name", "$"):
            raise self.unexpected()
        return self.primary()

    def _getline_target(self) -> Node:
        return self.primary() if self.kind in ("name", "$") else WHOLE_RECORD

    def _arguments(self) -> list[Node]:
        self.expect("(")
        return [] if self.accept(")") else self.enclosed(")")

    def _builtin(self) -> Node:
        name = self.advance()
        arguments = [] if name == "length" and self.kind != "(" else self._arguments()
        end = self._tokens[-len(self.later) - 2][2]
        least, most = BUILTINS[name]
        if not least <= len(arguments) <= most:
            raise ProgramError(f"{len(arguments)} is invalid as number of arguments for {name}", end, pointed=True)
        if (name, len(arguments)) in (("length", 0), ("sub", 2), ("gsub", 2), ("gensub", 3)):
            arguments.append(WHOLE_RECORD)
        if name in ("sub", "gsub") and arguments[2].kind not in (*TARGETS, "string", "number"):
            raise ProgramError(f"{name} third parameter is not a changeable object", end, pointed=True)
        return Node("builtin", name, arguments, end)


def _chained(kind: str, left: Node, operator: str, right: Node) -> Node:
    """`a + b - c` is one node, so that no length of chain is a depth of tree."""
    if left.kind != kind or not isinstance(left.children, list):
        return Node(kind, [operator], [left, right])
    left.value.append(operator)
    left.children.append(right)
    return left


def _subscript(parts: list[Node]) -> Node:
    return parts[0] if len(parts) == 1 else Node("subscripts", None, parts)


def _prefixed(operator: str, operand: Node) -> Node:
    if operator == "-" and operand.kind == "number":
        return Node("number", -operand.value)
    return Node(_PREFIXES[operator], None, [operand])
