"""`name=value` in all its forms: alone, before a command, and as an argument of `declare`."""

from __future__ import annotations

from vcli.shell import arithmetic, variables
from vcli.shell.expansion import words
from vcli.shell.values import Frame, Variable
from vcli.syntax.tree import Assignment, Literal, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.shell.process import Process, Text
    from vcli.shell.variables import Item

    Items = Callable[[Process, bool], list[Item]]  # the flag says that the array is associative


class ArrayArgument(str):
    """`name=(...)` as `declare` receives it: the text `name=`, with the items beside it."""

    items: list[Item]


class Assigner:
    """`plain_value` is set where the assignment is just `name=word`."""

    __slots__ = ("_append", "_items", "_subscript", "_target", "_value", "name", "plain_value")

    def __init__(self, node: Assignment) -> None:
        self.name = node.name
        self._append = node.append
        self._target = node.target
        self._subscript = arithmetic.Subscript(node.index) if node.index else None
        self._items = None if isinstance(node.value, Word) else compile_items(node.value)
        self._value = _compile_value(node)
        self.plain_value = None if node.index or node.append or self._items else self._value

    def assign(self, sh: Process) -> None:
        if self._items is None:
            value = self._expand(sh)
            if self._subscript:
                variables.assign_element(sh, self.name, self._subscript, value, self._append)
            else:
                variables.assign(sh, self.name, value, self._append)
        elif self._subscript:
            raise sh.error(f"{self._target.rstrip('+=')}: cannot assign list to array member")
        else:
            if sh.watched:
                from vcli.shell.traps import trace

                trace(sh, self._target + self._value(sh))
            associative = "A" in variables.flags_of(sh, variables.resolve(sh, self.name))
            variables.assign_array(sh, self.name, self._items(sh, associative), self._append)

    def assign_within(self, sh: Process, frame: Frame) -> None:
        """Export the variable until `frame` ends."""
        name, value = self.name, self._expand(sh)
        if self._subscript:
            sh.complain(f"`{self._target.rstrip('+=')}': not a valid identifier")
            return
        if isinstance(sh.variables.get(name), Variable):
            name = variables.resolve(sh, name)
            if "r" in variables.flags_of(sh, name):
                sh.complain(f"{name}: readonly variable")
                return
        if self._append:
            value = words.join(sh, [variables.get(sh, name) or "", value])
        variables.hide(sh, frame, name, Variable(value, "x", sh.owner))

    def as_argument(self, sh: Process, associative: bool) -> str:
        if self._items is None:
            return self._target + self._value(sh)
        argument = ArrayArgument(self._target)
        argument.items = self._items(sh, associative or "A" in variables.flags_of(sh, self.name))
        return argument

    def _expand(self, sh: Process) -> str:
        value = self._value(sh)
        if sh.watched:
            from vcli.shell.traps import trace_assignment

            trace_assignment(sh, self._target, value)
        return value


def _compile_value(node: Assignment) -> Text:
    """Where a list cannot be an array, it is the text that was written."""
    if isinstance(node.value, Word):
        return words.compile_text(words.with_assignment_tildes(node.value.parts))
    written = f"({' '.join(item.text for item in node.value)})"
    return lambda sh: written


def compile_items(nodes: list[Word | Assignment]) -> Items:
    if all(isinstance(node, Word) for node in nodes):
        fields = words.compile_words(nodes)

        def expand_words(sh: Process, associative: bool) -> list[Item]:
            if not associative:
                return list(fields(sh))
            return [words.compile_text(node.parts)(sh) for node in nodes if isinstance(node, Word)]

        return expand_words
    compiled = [words.compile_words([node]) if isinstance(node, Word) else _compile_keyed(node) for node in nodes]

    def expand(sh: Process, associative: bool) -> list[Item]:
        items: list[Item] = []
        for item in compiled:
            items += item(sh)
            sh.budget.check_words(len(items))
        return items

    return expand


def _compile_keyed(node: Assignment) -> Callable[[Process], list[Item]]:
    assert node.index
    key, value = words.compile_text(node.index.parts), _compile_value(node)
    return lambda sh: [(key(sh), node.append, value(sh))]


def compile_argument(node: Assignment, associative: bool) -> Callable[[Process], list[str]]:
    """An argument of `declare` and its kin, which is neither split nor matched against files."""
    if isinstance(node.value, Word) and words.has_braces(node.value):
        target = node.text[: len(node.text) - len(node.value.text)]
        return words.compile_words([Word([Literal(target), *node.value.parts], node.text)])
    assigner = Assigner(node)
    return lambda sh: [assigner.as_argument(sh, associative)]
