"""Tokens to a Program: its rules, functions and statements."""

from __future__ import annotations

from vcli.verbs.awk.expression_parser import CONCAT, ExpressionParser
from vcli.verbs.awk.tree import ABSENT, SLOTS, WHOLE_RECORD, Function, Node, Program, ProgramError

_SECTIONS = ("BEGIN", "END", "BEGINFILE", "ENDFILE")
_REDIRECTIONS = (">", ">>", "|", "|&")
_COMPOUND = {"if", "while", "do", "for", "switch"}  # each is read by the method of its name
_SIMPLE = {"print", "printf", "delete", "break", "continue", "next", "nextfile", "exit", "return"}
_STATEMENT_ENDS = (";", "\n", "}", "end")
_NOT_ALLOWED_IN = {"next": _SECTIONS, "nextfile": ("BEGIN", "END", "ENDFILE")}
_PRINT_THE_RECORD = Node("print", "", [ABSENT, WHOLE_RECORD])


class Parser(ExpressionParser):
    def __init__(self, source: str) -> None:
        super().__init__(source)
        self._section = "main"  # or one of _SECTIONS, or "function"
        self._around: list[str] = []  # the "loop"s and "switch"es that the next statement is in

    def parse(self) -> Program:
        while self.kind != "end":
            if self.kind in (";", "\n"):
                self.advance()
            elif self.accept("function"):
                self._function()
            else:
                self._section = self.advance() if self.kind in _SECTIONS else "main"
                self.program.sections.setdefault(self._section, []).extend(self._rule())
        return self.program

    def _rule(self) -> list[Node]:
        offset = self.offset
        if self.kind == "{":
            return list(self._block().children)
        if self._section != "main":
            if self.kind in _STATEMENT_ENDS:
                raise ProgramError(f"{self._section} blocks must have an action part", offset)
            raise self.unexpected()
        pattern = self.expression()
        if self.accept(","):
            pattern = Node("range", None, [pattern, self.expression()])
        if self.kind not in ("{", ";", "\n", "end"):
            raise self.unexpected()
        return [Node("if", None, [pattern, self._block() if self.kind == "{" else _PRINT_THE_RECORD, ABSENT], offset)]

    def _function(self) -> None:
        offset = self.offset
        if self.kind == "builtin":
            raise ProgramError(f"`{self.text}' is a built-in function, it cannot be redefined", offset, pointed=True)
        name = self.advance() if self.kind == "call" else self.expect("name")
        if name in self.program.functions:
            raise ProgramError(f"error: function name `{name}' previously defined", offset)
        self.expect("(")
        parameters = [] if self.kind == ")" else [self.expect("name")]
        while self.accept(","):
            parameters.append(self.expect("name"))
        self.expect(")")
        self.accept("\n")
        _check_parameters(name, parameters, offset)
        self._section = "function"
        self.program.functions[name] = Function(parameters, self.program.slot_count, self._block())
        self.program.slot_count += len(parameters)

    def _block(self) -> Node:
        self.expect("{")
        block = self._statements(("}",))
        self.advance()
        return block

    def _statements(self, closers: tuple[str, ...]) -> Node:
        statements = []
        while self.kind not in closers:
            if self.kind == "\n" or self.kind == ";":
                self.advance()
            else:
                statements.append(self._statement())
        return Node("block", None, statements)

    def _statement(self) -> Node:
        kind, offset = self.kind, self.offset
        if kind == "{":
            node = self._block()
        elif kind in _COMPOUND:
            node = getattr(self, f"_{self.advance()}")()
        else:
            node = Node("block") if kind == ";" else self._simple_statement()
            if self.kind != "}":
                self.expect(";" if self.kind == ";" else "\n")
        node.offset = offset
        return node

    def _simple_statement(self) -> Node:
        kind = self.kind
        if kind not in _SIMPLE:
            return self.expression()
        if kind in ("print", "printf"):
            return self._print()
        if self.accept("delete"):
            bracketed = self.accept("(")
            target = self.reference()
            if bracketed:
                self.expect(")")
            return Node("delete" if target.kind == "element" else "clear", None, [target])
        self._check_jump(kind)
        self.advance()
        has_value = kind in ("exit", "return") and self.kind not in _STATEMENT_ENDS
        return Node(kind, None, [self.expression() if has_value else ABSENT])

    def _check_jump(self, kind: str) -> None:
        if kind == "return" and self._section != "function":
            raise ProgramError("`return' used outside function context", self.offset, pointed=True)
        if kind == "break" and not self._around:
            raise ProgramError("error: `break' is not allowed outside a loop or switch", self.offset)
        if kind == "continue" and "loop" not in self._around:
            raise ProgramError("error: `continue' is not allowed outside a loop", self.offset)
        if self._section in _NOT_ALLOWED_IN.get(kind, ()):
            raise ProgramError(f"error: `{kind}' used in {self._section} action", self.offset)

    def _print(self) -> Node:
        kind = self.advance()
        self.in_print = True
        if self.kind in _STATEMENT_ENDS or self.kind in _REDIRECTIONS:
            arguments = [WHOLE_RECORD] if kind == "print" else []
        elif self.kind == "(" and self._brackets_hold_all_arguments():
            self.advance()
            arguments = self.enclosed(")")
        else:
            arguments = self.expressions()
        redirection = self.advance() if self.kind in _REDIRECTIONS else ""
        destination = self.expression(CONCAT) if redirection else ABSENT
        self.in_print = False
        return Node(kind, redirection, [destination, *arguments])

    def _brackets_hold_all_arguments(self) -> bool:
        """Tells `print (a, b)` from `print (a) b`."""
        depth, kinds = 1, (token[0] for token in reversed(self.later))
        for kind in kinds:
            depth += (kind == "(") - (kind == ")")
            if not depth:
                return next(kinds) in _STATEMENT_ENDS + _REDIRECTIONS
        return False

    def _condition(self) -> Node:
        self.expect("(")
        condition = self.expression()
        self.expect(")")
        return condition

    def _body(self) -> Node:
        self.accept("\n")
        return self._statement()

    def _loop_body(self) -> Node:
        self._around.append("loop")
        body = self._body()
        self._around.pop()
        return body

    def _if(self) -> Node:
        parts = []
        while True:
            parts += [self._condition(), self._body()]
            self.accept("\n")
            if not self.accept("else"):
                return Node("if", None, [*parts, ABSENT])
            if not self.accept("if"):
                return Node("if", None, [*parts, self._body()])

    def _while(self) -> Node:
        return Node("loop", True, [self._condition(), self._loop_body(), ABSENT])

    def _do(self) -> Node:
        body = self._loop_body()
        self.accept("\n")
        self.expect("while")
        condition = self._condition()
        self.accept(";")
        return Node("loop", False, [condition, body, ABSENT])

    def _for(self) -> Node:
        self.expect("(")
        if self.kind == "name" and self.later[-1][0] == "in":
            variable = self.reference()
            self.advance()
            array = self.reference()
            self.expect(")")
            return Node("for_in", None, [variable, array, self._loop_body()])
        start = ABSENT if self.kind == ";" else self._simple_statement()
        self.expect(";")
        self.accept("\n")
        condition = Node("number", 1.0) if self.kind == ";" else self.expression()
        self.expect(";")
        self.accept("\n")
        step = ABSENT if self.kind == ")" else self._simple_statement()
        self.expect(")")
        return Node("block", None, [start, Node("loop", True, [condition, self._loop_body(), step])])

    def _switch(self) -> Node:
        parts = [self._condition()]
        self.accept("\n")
        self.expect("{")
        self._around.append("switch")
        while not self.accept("}"):
            parts.append(ABSENT if self.accept("default") else self._case_label())
            self.expect(":")
            parts.append(self._statements(("case", "default", "}")))
        self._around.pop()
        return Node("switch", None, parts)

    def _case_label(self) -> Node:
        self.expect("case")
        if self.accept("-"):
            return Node("negate", None, [self.primary()])
        if self.kind not in ("number", "string", "regex", "@"):
            raise self.unexpected()
        return self.primary()


def _check_parameters(function: str, parameters: list[str], offset: int) -> None:
    seen: dict[str, int] = {}
    for number, name in enumerate(parameters, 1):
        if name == function:
            fault = "cannot use function name as parameter name"
        elif name in SLOTS:
            fault = f"cannot use special variable `{name}' as a function parameter"
        elif seen.setdefault(name, number) != number:
            fault = f"parameter #{number}, `{name}', duplicates parameter #{seen[name]}"
        else:
            continue
        raise ProgramError(f"error: function `{function}': {fault}", offset)
