"""The syntax tree. Nodes are not changed once their command is parsed, so threads can share them."""

from __future__ import annotations


class Part:
    """A piece of a word."""

    __slots__ = ()


class Literal(Part):
    """Text outside quotes: braces, tildes and wildcards in it have their meaning."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text


class Quoted(Part):
    """Text that stands for itself."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text


class DoubleQuoted(Part):
    __slots__ = ("parts",)

    def __init__(self, parts: list[Part]) -> None:
        self.parts = parts


class Parameter(Part):
    """`${<prefix><name>[<index>]<operator><operand>/<second>}`, where the prefix is `#`, `!` or nothing."""

    __slots__ = ("index", "name", "operand", "operator", "prefix", "second")

    def __init__(self, name: str, prefix: str = "") -> None:
        self.name = name
        self.prefix = prefix
        self.index: Word | None = None
        self.operator = ""
        self.operand: list[Part] = []
        self.second: list[Part] | None = None

    def with_operand(self, operand: list[Part]) -> Parameter:
        twin = Parameter(self.name, self.prefix)
        twin.index, twin.operator, twin.operand, twin.second = self.index, self.operator, operand, self.second
        return twin


class BadSubstitution(Part):
    """A `${...}` or a backquoted command that makes no sense. Bash complains only when it is expanded."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text


class CommandSubstitution(Part):
    __slots__ = ("body",)

    def __init__(self, body: Command) -> None:
        self.body = body


class Backquoted(Part):
    """The older command substitution, whose text is parsed when it runs."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text


class ProcessSubstitution(Part):
    __slots__ = ("body", "direction")

    def __init__(self, direction: str, body: Command) -> None:
        self.direction = direction
        self.body = body


class ArithmeticExpansion(Part):
    __slots__ = ("parts",)

    def __init__(self, parts: list[Part]) -> None:
        self.parts = parts


class Word:
    """`text` is the word as it was written."""

    __slots__ = ("parts", "text")

    def __init__(self, parts: list[Part], text: str) -> None:
        self.parts = parts
        self.text = text


class PlainWord(Word):
    """One with no quote or expansion. Few are ever asked for their parts."""

    __slots__ = ()

    def __init__(self, text: str) -> None:
        self.text = text

    @property
    def parts(self) -> list[Part]:  # type: ignore[override]
        return [Literal(self.text)]


class Assignment:
    """`name[index]+=value`, or `name=(items)`. An item of the form `[index]=value` is an Assignment with no name."""

    __slots__ = ("append", "index", "name", "text", "value")

    def __init__(
        self, name: str, index: Word | None, append: bool, value: Word | list[Word | Assignment], text: str
    ) -> None:
        self.name = name
        self.index = index
        self.append = append
        self.value = value
        self.text = text

    @property
    def target(self) -> str:
        """What was written before the value."""
        return self.name + (f"[{self.index.text}]" if self.index else "") + ("+=" if self.append else "=")


_NO_BODY = Word([], "")


class Redirect:
    """`descriptor` is what stood before the operator: a number, `{name}` or nothing. A here-document has a `body`."""

    __slots__ = ("body", "descriptor", "operator", "target")

    def __init__(self, descriptor: str, operator: str, target: Word) -> None:
        self.descriptor = descriptor
        self.operator = operator
        self.target = target
        self.body = _NO_BODY


class Command:
    __slots__ = ()


class Simple(Command):
    """An Assignment among the `words` is an argument of `declare` or one of its kin."""

    __slots__ = ("assignments", "has_input", "line", "redirects", "words")

    def __init__(self, line: int) -> None:
        self.line = line
        self.has_input = False  # whether a pipe leads into this very command, or it redirects its stdin
        self.assignments: list[Assignment] = []
        self.words: list[Word | Assignment] = []
        self.redirects: list[Redirect] = []


class Pipeline(Command):
    """`spans` says where each stage starts and ends in the source."""

    __slots__ = ("line", "spans", "stages")

    def __init__(self, stages: list[Command], spans: list[tuple[int, int]], line: int) -> None:
        self.stages = stages
        self.spans = spans
        self.line = line


class Sequence(Command):
    __slots__ = ("commands",)

    def __init__(self, commands: list[Command]) -> None:
        self.commands = commands


class AndOr(Command):
    """`rest` pairs each `&&` or `||` with the command after it."""

    __slots__ = ("first", "rest")

    def __init__(self, first: Command, rest: list[tuple[str, Command]]) -> None:
        self.first = first
        self.rest = rest


class Wrapper(Command):
    __slots__ = ("body",)

    def __init__(self, body: Command) -> None:
        self.body = body


class Group(Wrapper):
    __slots__ = ()


class Subshell(Wrapper):
    """`line` is that of the closing bracket."""

    __slots__ = ("line",)

    def __init__(self, body: Command, line: int) -> None:
        self.body = body
        self.line = line


class Negated(Wrapper):
    __slots__ = ()


class Background(Wrapper):
    __slots__ = ()


class Substituting(Wrapper):
    """A command with process substitutions in its words: their pipes are closed when it ends."""

    __slots__ = ()


class Timed(Wrapper):
    __slots__ = ("portable",)

    def __init__(self, body: Command, portable: bool) -> None:
        self.body = body
        self.portable = portable


class Redirected(Wrapper):
    __slots__ = ("line", "redirects")

    def __init__(self, body: Command, redirects: list[Redirect], line: int) -> None:
        self.body = body
        self.redirects = redirects
        self.line = line


class Coprocess(Wrapper):
    __slots__ = ("name",)

    def __init__(self, name: str, body: Command) -> None:
        self.name = name
        self.body = body


class FunctionDefinition(Wrapper):
    __slots__ = ("line", "name")

    def __init__(self, name: str, body: Command, line: int) -> None:
        self.name = name
        self.body = body
        self.line = line


class If(Command):
    """`branches` pairs each condition with its body."""

    __slots__ = ("branches", "otherwise")

    def __init__(self, branches: list[tuple[Command, Command]], otherwise: Command | None) -> None:
        self.branches = branches
        self.otherwise = otherwise


class While(Command):
    __slots__ = ("body", "condition", "keyword")

    def __init__(self, keyword: str, condition: Command, body: Command) -> None:
        self.keyword = keyword
        self.condition = condition
        self.body = body


class For(Command):
    """`keyword` is `for` or `select`."""

    __slots__ = ("body", "keyword", "line", "name", "words")

    def __init__(self, keyword: str, name: str, words: list[Word], body: Command, line: int) -> None:
        self.keyword = keyword
        self.name = name
        self.words = words
        self.body = body
        self.line = line


class ArithmeticFor(Command):
    __slots__ = ("body", "clauses", "line")

    def __init__(self, clauses: list[Word], body: Command, line: int) -> None:
        self.clauses = clauses
        self.body = body
        self.line = line


class Case(Command):
    """Each arm is its patterns, its body, and the `;;`, `;&` or `;;&` that ends it."""

    __slots__ = ("arms", "line", "subject")

    def __init__(self, subject: Word, arms: list[tuple[list[Word], Command, str]], line: int) -> None:
        self.subject = subject
        self.arms = arms
        self.line = line


class ArithmeticCommand(Command):
    __slots__ = ("expression", "line")

    def __init__(self, expression: Word, line: int) -> None:
        self.expression = expression
        self.line = line


class Test:
    """Inside `[[ ]]`: an operator on `words`, or else `!`, `&&`, `||` or `(` on other `tests`."""

    __slots__ = ("operator", "tests", "words")

    def __init__(self, operator: str, words: list[Word], tests: list[Test]) -> None:
        self.operator = operator
        self.words = words
        self.tests = tests


class Conditional(Command):
    __slots__ = ("line", "test")

    def __init__(self, test: Test, line: int) -> None:
        self.test = test
        self.line = line
