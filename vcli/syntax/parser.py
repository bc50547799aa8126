"""Bash's grammar, by recursive descent."""

from __future__ import annotations

from functools import partial

from vcli.syntax import tree
from vcli.syntax.tokens import END, OPERATOR, OTHER, PLAIN, REDIRECTION, Tokenizer
from vcli.syntax.tree import Command, Part, PlainWord, Test, Word
from vcli.syntax.words import ParseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

DECLARATIONS = frozenset(["declare", "typeset", "local", "export", "readonly", "alias"])
_ODD_ARGUMENTS = DECLARATIONS | {"eval", "let"}
UNARY_TESTS = frozenset("-" + letter for letter in "abcdefghknoprstuvwxzGLNORS")
BINARY_TESTS = frozenset("= == != < > -eq -ne -lt -le -gt -ge -nt -ot -ef".split())
_CLOSERS = frozenset("then else elif fi do done esac } ) ;; ;& ;;&".split())
_OUT_OF_PLACE = _CLOSERS | {"in", "]]", "!"}
_ALL_ARGUMENTS = Word([tree.DoubleQuoted([tree.Parameter("@")])], '"$@"')


class Parser(Tokenizer):
    def next_command(self) -> Command | None:
        """The commands up to the end of a line, or None at the end of the source. Bash runs them before reading on."""
        self.start_command()
        self.advance()
        if self.token == "\n":
            self.skip_newlines()
        if self.kind == END:
            return None
        commands = []
        while self.token != "\n" and self.kind != END:
            commands.append(self._terminated())
        if self.documents:
            self.read_documents()
        return _sequence(commands)

    def substituted_commands(self) -> Command:
        outer = self.documents, self.substitutes
        self.documents = ()
        self.advance()
        try:
            body = self._commands(may_be_empty=True)
            if self.token != ")":
                raise self.unexpected("unexpected EOF while looking for matching `)'")
        except ParseError as error:
            error.status, error.keeps_status = 2 if error.incomplete else 127, False
            raise
        self.documents, self.substitutes = outer[0] + self.documents, outer[1]
        return body

    def _commands(self, may_be_empty: bool = False) -> Command:
        commands = []
        while True:
            if self.token == "\n":
                self.skip_newlines()
            if self.aliases:
                self.expand_aliases()
            if self.token in _CLOSERS or self.kind == END:
                break
            commands.append(self._terminated())
        if not commands and not may_be_empty:
            raise self.unexpected()
        return _sequence(commands)

    def _commands_until(self, closer: str) -> Command:
        body = self._commands()
        self.expect(closer)
        return body

    def _terminated(self) -> Command:
        """An and-or list, and the `;` or `&` after it."""
        command = self.pipeline()
        rest = []
        while (operator := self.token) in ("&&", "||"):
            self.advance()
            self.skip_newlines()
            rest.append((operator, self.pipeline()))
        if rest:
            command = tree.AndOr(command, rest)
        if operator == "\n" or self.kind == END:
            return command
        if operator in (";", "&"):
            self.advance()
        elif operator not in _CLOSERS:
            raise self.unexpected()
        return tree.Background(command) if operator == "&" else command

    def pipeline(self) -> Command:
        if self.aliases:
            self.expand_aliases()
        if self.token in ("!", "time"):
            if self.token == "time" or not (self.extglob and self.source.startswith("(", self.position)):
                return self.nested(self._prefixed_pipeline)
            self.kind, self.token, self.position = OTHER, "", self.start  # a pattern
        start = self.start
        command = self._command()
        if self.token not in ("|", "|&"):
            return command
        stages, spans = [command], [(start, self.previous_end)]
        while self.token in ("|", "|&"):
            if self.token == "|&":
                stages[-1] = _with_stderr(stages[-1], self.line_at(self.start))
            self.advance()
            if self.token == "\n":
                self.skip_newlines()
            start = self.start
            stages.append(self.nested(self._prefixed_pipeline) if self.token == "time" else self._command())
            spans.append((start, self.previous_end))
            stage = stages[-1].body if type(stages[-1]) is tree.Substituting else stages[-1]
            if type(stage) is tree.Simple:
                stage.has_input = True
        return tree.Pipeline(stages, spans, self.line_at(start))

    def _prefixed_pipeline(self) -> Command:
        negated = self.token == "!"
        self.advance()
        portable = not negated and self.take("-p") | self.take("--")
        body = tree.Sequence([]) if self.token in (";", "\n") or self.kind == END else self.pipeline()
        return tree.Negated(body) if negated else tree.Timed(body, portable)

    def _command(self) -> Command:
        if self.aliases:
            self.expand_aliases()
            if self.token in ("\n", ";") or self.kind == END:  # an alias for nothing
                return tree.Sequence([])
        outer, self.substitutes = self.substitutes, False
        if self.token in _OUT_OF_PLACE:
            raise self.unexpected()
        command = self._compound() if self.token in _COMPOUNDS else self._simple()
        substitutes, self.substitutes = self.substitutes, outer
        return tree.Substituting(command) if substitutes else command

    def _compound(self) -> Command:
        command = self.nested(partial(_COMPOUNDS[self.token], self))
        redirects = []
        while self.kind == REDIRECTION:
            redirects.append(self.redirect())
        return tree.Redirected(command, redirects, self.line_at(self.start)) if redirects else command

    def _simple(self) -> Command:
        command = tree.Simple(0)
        words = command.words
        name = ""
        read = self.start  # how far bash has read when it notes the line: the first assignment, or two words
        while True:
            if self.aliases:
                self.expand_aliases(first_word=not words)
            kind = self.kind
            if kind == PLAIN or kind == OTHER:
                if words:
                    words.append(self.word() if name not in _ODD_ARGUMENTS else self._odd_argument(name))
                elif not self.token.isalnum() and (assignment := self.assignment()):
                    read = read if command.assignments else self.previous_end
                    command.assignments.append(assignment)
                else:
                    words.append(first := self.word())
                    name = first.text
            elif kind == REDIRECTION:
                is_input = self.token.startswith(("<", "0<"))
                command.redirects.append(redirect := self.redirect())
                command.has_input |= is_input and redirect.target.text != "-"
            else:
                break
            if 0 < len(words) < 3 and not command.assignments:
                read = self.previous_end
        command.line = self.line_at(read)
        if self.token == "(" and len(words) == 1 and not command.assignments and not command.redirects:
            self.advance()
            if not self.take(")"):
                raise self.unexpected_in_line()
            return self._function_body(name, command.line)
        if not (words or command.assignments or command.redirects):
            raise self.unexpected()
        return command

    def _odd_argument(self, command: str) -> Word | tree.Assignment:
        """That of `declare` may be an assignment. Unlike in a bare one, a blank in its subscript ends it."""
        if command not in DECLARATIONS:
            return self._word_with_brackets()
        is_cut = self.kind == PLAIN and "[" in self.token and "=" not in self.token
        return (None if is_cut else self.assignment()) or self.word()

    def _word_with_brackets(self) -> Word:
        """`eval a=(1 2)` and `let x=(1+2)*3` need no quotes."""
        start = self.start
        word = self.word()
        if self.token != "(" or self.start != self.previous_end or not word.text.endswith("="):
            return word
        self.position = self.start
        parts: list[Part] = [*word.parts, *self.bracketed("(", ")"), *self.scan_word().parts]
        word = Word(parts, self.source[start : self.position])
        self.advance()
        return word

    def _function(self) -> Command:
        line = self.line_at(self.start)
        self.advance()
        name = self.word().text
        if self.token == "(" and self.source[self.position :].lstrip(" \t").startswith(")"):
            self.advance()
            self.advance()
        return self._function_body(name, line)

    def _function_body(self, name: str, line: int) -> Command:
        self.skip_newlines()
        if self.token not in _COMPOUNDS or self.token in ("function", "coproc"):
            raise self.unexpected()
        return tree.FunctionDefinition(name, self._command(), line)

    def _coprocess(self) -> Command:
        self.advance()
        name = "COPROC"
        if self.kind == PLAIN and self.token not in _COMPOUNDS:
            start, first = self.start, self.token
            self.advance()
            if self.token in _COMPOUNDS:
                name = first
            else:
                self.position = start
                self.advance()
        return tree.Coprocess(name, self._command())

    def _group(self) -> Command:
        self.advance()
        return tree.Group(self._commands_until("}"))

    def _subshell(self) -> Command:
        start = self.start
        if self.source.startswith("((", start):
            self.position = start
            if expression := self.double_bracketed():
                self.advance()
                return tree.ArithmeticCommand(expression, self.line_at(self.previous_end))
            self.position = start + 1
        self.advance()
        return tree.Subshell(self._commands_until(")"), self.line_at(self.previous_end))

    def _if(self) -> Command:
        branches: list[tuple[Command, Command]] = []
        while self.take("elif" if branches else "if"):
            branches.append((self._commands_until("then"), self._commands()))
        otherwise = self._commands() if self.take("else") else None
        self.expect("fi")
        return tree.If(branches, otherwise)

    def _while(self) -> Command:
        keyword = self.token
        self.advance()
        return tree.While(keyword, self._commands_until("do"), self._commands_until("done"))

    def _for(self) -> Command:
        keyword, line = self.token, self.line_at(self.start)
        self.advance()
        if keyword == "for" and self.source.startswith("((", self.start):
            return tree.ArithmeticFor(self._for_clauses(), self._loop_body(), line)
        self.expand_aliases(first_word=False)
        name = self.word().text
        self.skip_newlines()
        self.expand_aliases(first_word=False)
        words = [_ALL_ARGUMENTS]
        if self.take("in"):
            words = []
            self.expand_aliases(first_word=False)
            while self.at_word:
                words.append(self.word())
                self.expand_aliases(first_word=False)
        return tree.For(keyword, name, words, self._loop_body(), line)

    def _for_clauses(self) -> list[Word]:
        clauses = []
        self.position = self.start + 2
        for ending in (";", ";", "))"):
            clauses.append(self.arithmetic(";)"))
            if not self.source.startswith(ending, self.position):
                problem = "`;' unexpected" if ending == "))" else "arithmetic expression required"
                raise self.error_here(f"syntax error: {problem}", self.position)
            self.position += len(ending)
        self.advance()
        return clauses

    def _loop_body(self) -> Command:
        self.take(";")
        self.skip_newlines()
        if self.take("{"):
            return self._commands_until("}")
        self.expect("do")
        return self._commands_until("done")

    def _case(self) -> Command:
        line = self.line_at(self.start)
        self.advance()
        subject = self.word()
        self.skip_newlines()
        self.expect("in")
        self.skip_newlines()
        arms = []
        while not self.take("esac"):
            if self.kind == END:
                raise self.unexpected()
            self.take("(")
            patterns = [self.word()]
            while self.take("|"):
                patterns.append(self.word())
            self.expect(")")
            body = self._commands(may_be_empty=True)
            ending = ";;" if self.token == "esac" else self.token
            if ending not in (";;", ";&", ";;&"):
                raise self.unexpected()
            self.take(ending)
            self.skip_newlines()
            arms.append((patterns, body, ending))
        return tree.Case(subject, arms, line)

    def _conditional(self) -> Command:
        self.advance()
        test = self._tests("||")
        line = self.line_at(self.start)
        if not self.take("]]"):
            token = "" if self.at_word else f": unexpected token `{self.token}'"
            raise self._bad_test("syntax error in conditional expression" + token)
        return tree.Conditional(test, line)

    def _tests(self, operator: str) -> Test:
        tests: list[Test] = []
        while not tests or self.take(operator):
            tests.append(self._tests("&&") if operator == "||" else self.nested(self._test))
            self.skip_newlines()
        return tests[0] if len(tests) == 1 else Test(operator, [], tests)

    def _test(self) -> Test:
        self.skip_newlines()
        if self.take("!"):
            return Test("!", [], [self.nested(self._test)])
        if self.take("("):
            inner = self._tests("||")
            if not self.take(")"):
                raise self._bad_test(f"unexpected token `{self.token}', expected `)'")
            return Test("(", [], [inner])
        left = self._operand("unexpected token `{}' in conditional command")
        if left.text in UNARY_TESTS:
            return Test(left.text, [self._operand("unexpected argument `{}' to conditional unary operator")], [])
        operator = self.token
        if operator in ("]]", "&&", "||", ")"):
            return Test("-n", [left], [])
        if operator not in BINARY_TESTS and operator != "=~":
            token = "" if self.at_word else f"unexpected token `{operator}', "
            raise self._bad_test(token + "conditional binary operator expected")
        self.advance()
        if operator == "=~" and self.token != "]]" and (self.kind != OPERATOR or self.token[0] in "(|"):
            self.position = self.start
            right = self.scan_regex()
            self.advance()
        else:
            right = self._operand("unexpected argument `{}' to conditional binary operator", "=" in operator)
        return Test(operator, [left, right], [])

    def _operand(self, complaint: str, is_pattern: bool = False) -> Word:
        if not self.at_word or self.token == "]]":
            raise self._bad_test(complaint.format(self.token))
        extglob, self.extglob = self.extglob, self.extglob or is_pattern
        word = self.word()
        self.extglob = extglob
        return word

    def _bad_test(self, message: str) -> ParseError:
        if self.kind == END:
            return self.unexpected("unexpected EOF while looking for `]]'")
        error = ParseError(message.replace("`\n'", "`newline'"), self.line_at(self.start))
        error.keeps_status = True
        return error


def _sequence(commands: list[Command]) -> Command:
    return commands[0] if len(commands) == 1 else tree.Sequence(commands)


def _with_stderr(stage: Command, line: int) -> Command:
    """`a |& b` is `a 2>&1 | b`."""
    redirect = tree.Redirect("2", ">&", PlainWord("1"))
    if not isinstance(stage, tree.Simple | tree.Redirected):
        return tree.Redirected(stage, [redirect], line)
    stage.redirects.append(redirect)
    return stage


_COMPOUNDS: dict[str, Callable[[Parser], Command]] = {
    "{": Parser._group,
    "(": Parser._subshell,
    "[[": Parser._conditional,
    "if": Parser._if,
    "while": Parser._while,
    "until": Parser._while,
    "for": Parser._for,
    "select": Parser._for,
    "case": Parser._case,
    "function": Parser._function,
    "coproc": Parser._coprocess,
}
KEYWORDS = frozenset(filter(lambda token: token[0] not in "();", [*_COMPOUNDS, *_OUT_OF_PLACE, "time"]))
