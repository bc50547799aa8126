"""Turns a tree back into text, laid out as `declare -f` does it."""

from __future__ import annotations

from vcli.syntax import tree
from vcli.syntax.parser import KEYWORDS
from vcli.syntax.tokens import unquote
from vcli.syntax.tree import Command, Redirect, Test

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_INDENT = "    "
_MOST_NESTED = 30  # bash shows each `elif` as an `if` inside an `else`, which for a long chain would not parse again


def function_text(definition: tree.FunctionDefinition) -> str:
    """The function as `declare -f` prints it, without the last newline. It parses back to the same function."""
    printer = _Printer(in_function=True)
    printer.function(definition, "function " * (definition.name in KEYWORDS or "=" in definition.name))
    printer.documents()
    return "".join(printer.texts)


def one_line(command: object) -> str:
    """As BASH_COMMAND and `jobs` show a command. Of a loop or a `case` that is only the head."""
    if isinstance(command, tree.For | tree.Case):
        return _head(command)
    printer = _Printer(in_function=False)
    if isinstance(command, Command):
        printer.command(command)
        printer.documents()
    return "".join(printer.texts)


def _head(node: tree.For | tree.Case) -> str:
    if isinstance(node, tree.Case):
        return f"case {node.subject.text} in "
    return f"{node.keyword} {node.name} in {' '.join(word.text for word in node.words)}"


def _argument(node: tree.Word | tree.Assignment) -> str:
    if isinstance(node, tree.Assignment) and isinstance(node.value, list):
        return f"{node.target}({' '.join(item.text for item in node.value)})"
    return node.text


def _test(node: Test) -> str:
    if node.words:
        *left, right = [word.text for word in node.words]
        return " ".join([*left, node.operator, right])
    inner = f" {node.operator} ".join(map(_test, node.tests))
    return f"( {inner} )" if node.operator == "(" else f"! {inner}" if node.operator == "!" else inner


def _redirect(node: Redirect) -> str:
    operator, target, usual = node.operator, node.target.text, "0" if node.operator[0] == "<" else "1"
    if operator[-1] == "&" and (target == "-" or target.removesuffix("-").isdecimal()):
        return (node.descriptor or usual) + (">&" if target == "-" else operator) + target
    if operator in ("<<", "<<-") and (delimiter := unquote(target)) != target:
        target = "'" + delimiter.replace("'", "'\\''") + "'"
    descriptor = "" if node.descriptor == usual else node.descriptor
    is_tight = operator in ("<<-", "<&", ">&") or (operator == "<<" and not target.startswith("-"))
    return descriptor + operator + " " * (not is_tight) + target


class _Printer:
    """Inside a function each command of a list has a line to itself."""

    def __init__(self, in_function: bool) -> None:
        self.texts = [""]
        self._write = self.texts.append
        self._in_function = in_function
        self._level = 0
        self._waiting: list[Redirect] = []  # here-documents whose bodies follow the line being written

    def command(self, node: Command) -> None:
        match node:
            case tree.Simple():
                self._redirected(map(_argument, [*node.assignments, *node.words]), node.redirects)
            case tree.Sequence():
                self._sequence(node.commands)
            case tree.Pipeline():
                self._joined(node.stages[0], [("|", stage) for stage in node.stages[1:]])
            case tree.AndOr():
                self._joined(node.first, node.rest)
            case tree.ArithmeticCommand():
                self._write(f"(({node.expression.text}))")
            case tree.Conditional():
                self._write(f"[[ {_test(node.test)} ]]")
            case tree.Wrapper():
                self._wrapper(node)
            case tree.If():
                self._if(node.branches, node.otherwise)
            case tree.Case():
                self._case(node)
            case tree.While():
                self._condition(node.keyword, node.condition, "do")
                self._block(node.body, "done")
            case tree.For():
                self._for(_head(node) + ";", node.body)
            case tree.ArithmeticFor():
                self._for(f"for (({'; '.join(clause.text.lstrip() or '1' for clause in node.clauses)}))", node.body)

    def function(self, node: tree.FunctionDefinition, keyword: str) -> None:
        body = node.body.body if isinstance(node.body, tree.Substituting) else node.body
        redirects = []
        if isinstance(body, tree.Redirected) and isinstance(body.body, tree.Group):
            redirects, body = body.redirects, body.body
        outer, self._in_function = self._in_function, True
        self._write(f"{keyword}{node.name} () ")
        self._new_line("")
        self._wrapper(body if isinstance(body, tree.Group) else tree.Group(body))
        self._in_function = outer
        if redirects:
            self._redirected([""], redirects)

    def documents(self) -> None:
        if self._waiting:
            self._write("\n" + "".join(f"{node.body.text}{unquote(node.target.text)}\n" for node in self._waiting))
            self._waiting = []

    def _wrapper(self, node: tree.Wrapper) -> None:
        match node:
            case tree.FunctionDefinition():
                self.function(node, "function ")
            case tree.Redirected():
                self.command(node.body)
                self._redirected([""], node.redirects)
            case tree.Group() if self._in_function:
                self._write("{ ")
                self._indented(node.body)
                self._new_line("}")
            case tree.Group():
                self._between("{ ", node.body, "")
                self._end_command()
                self._write(" }")
            case tree.Subshell():
                self._between("( ", node.body, "")
                self.documents()
                self._write(" )")
            case tree.Timed():
                self._between("time -p " if node.portable else "time ", node.body, "")
            case tree.Coprocess():
                self._between("coproc " + f"{node.name} " * (not isinstance(node.body, tree.Simple)), node.body, "")
            case tree.Background():
                self._between("", node.body, " &")
            case _:
                self._between("! " * isinstance(node, tree.Negated), node.body, "")

    def _between(self, before: str, node: Command, after: str) -> None:
        self._write(before)
        self.command(node)
        if after:
            self._write(after)

    def _redirected(self, words: Iterable[str], redirects: list[Redirect]) -> None:
        self._write(" ".join([*words, *map(_redirect, redirects)]))
        self._waiting += [node for node in redirects if node.operator in ("<<", "<<-")]

    def _sequence(self, commands: list[Command]) -> None:
        for index, command in enumerate(commands):
            if index:
                self._end_command()
                if self._in_function and self.texts[-1] != " &":
                    self._new_line("")
                else:
                    self._write(" ")
            self.command(command)

    def _joined(self, first: Command, rest: list[tuple[str, Command]]) -> None:
        self.command(first)
        for operator, command in rest:
            gap = " " * bool(self._waiting)
            self._write(f" {operator}")
            self.documents()
            self._between(gap + " ", command, "")

    def _if(self, branches: list[tuple[Command, Command]], otherwise: Command | None) -> None:
        if len(branches) > _MOST_NESTED:
            for index, (condition, body) in enumerate(branches, 1):
                self._condition("if" if index == 1 else "", condition, "then")
                self._block(body, "elif" if index < len(branches) else "else" if otherwise else "fi")
            if otherwise:
                self._block(otherwise, "fi")
            return
        (condition, body), *rest = branches
        self._condition("if", condition, "then")
        if last := tree.If(rest, otherwise) if rest else otherwise:
            self._block(body, "else")
        self._block(last or body, "fi")

    def _for(self, head: str, body: Command) -> None:
        self._write(head)
        self._new_line("do")
        self._block(body, "done")

    def _case(self, node: tree.Case) -> None:
        self._write(_head(node))
        self._level += 1
        for patterns, body, ending in node.arms:
            self._new_line("(" * (patterns[0].text == "esac") + " | ".join(word.text for word in patterns) + ")")
            if isinstance(body, tree.Sequence) and not body.commands:
                self._write("\n")
            else:
                self._indented(body)
            self._new_line(ending)
        self._level -= 1
        self._new_line("esac")

    def _condition(self, keyword: str, condition: Command, then: str) -> None:
        self._between(keyword + " ", condition, "")
        self._end_command()
        self._write(" " + then)

    def _block(self, body: Command, closer: str) -> None:
        self._indented(body)
        self._end_command()
        self._new_line(closer)

    def _indented(self, body: Command) -> None:
        self._level += 1
        self._new_line("")
        self.command(body)
        self.documents()
        self._level -= 1

    def _end_command(self) -> None:
        self.documents()
        if self.texts[-1] != " &" and not self.texts[-1].endswith("\n"):
            self._write(";")

    def _new_line(self, text: str) -> None:
        self._write("\n" + _INDENT * self._level + text)
