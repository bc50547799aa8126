"""`name=value` in all its forms: alone, before a command, and as an argument of `declare`."""

from __future__ import annotations

from vcli.shell import variables
from vcli.shell.expansion import words
from vcli.shell.expansion.arguments import compile_words
from vcli.shell.expansion.parts import has_braces
from vcli.shell.expansion.tildes import never_an_assignment, with_assignment_tildes
from vcli.shell.values import Frame, Variable
from vcli.syntax.tree import Assignment, DoubleQuoted, Literal, Parameter, Part, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from vcli.shell.expansion.context import Arguments, Text
    from vcli.shell.process import Process
    from vcli.shell.variables import Item

    Items = Callable[[Process, bool], list[Item]]  # the flag says that the array is associative


class Assigner:
    """`plain_value` is set where the assignment is just `name=word`."""

    __slots__ = ("_items", "_node", "_subscript", "_tail", "_value", "name", "plain_value")

    def __init__(self, node: Assignment) -> None:
        self.name = node.name
        self._node = node
        self._subscript = words.compile_subscript(node.index) if node.index else None
        self._items = None if isinstance(node.value, Word) else compile_items(node.value)
        self._value = _compile_value(node)
        self._tail = _compile_tail(node) if node.text.count(node.name) > 1 else None
        self.plain_value = None if node.index or node.append or self._items or self._tail else self._value

    def store(self, sh: Process, value: str) -> None:
        if self._subscript:
            variables.assign_element(sh, self.name, self._subscript, value, self._node.append)
        else:
            variables.assign(sh, self.name, value, self._node.append)

    def assign(self, sh: Process) -> None:
        if self._tail and not sh.watched and isinstance(head := sh.variables.get(self.name), str):
            tail = self._tail(sh)
            if sh.variables.get(self.name) is not head:
                variables.assign(sh, self.name, head)
            del head  # so that the text can grow in place
            variables.assign(sh, self.name, tail, append=True)
        elif self._items is None:
            self.store(sh, self._expand(sh))
        elif self._subscript:
            raise sh.error(f"{self._node.target.rstrip('+=')}: cannot assign list to array member")
        else:
            if sh.watched and isinstance(items := self._node.value, list):
                from vcli.shell.traps import trace

                trace(sh, f"{self._node.target}({' '.join(item.text for item in items)})")
            associative = "A" in variables.flags_of(sh, variables.resolve(sh, self.name))
            variables.assign_array(sh, self.name, self._items(sh, associative), self._node.append)

    def assign_within(self, sh: Process, frame: Frame) -> None:
        """Export the variable until `frame` ends."""
        name, value = self.name, self._expand(sh)
        if self._subscript:
            sh.complain(f"`{self._node.target.rstrip('+=')}': not a valid identifier")
            return
        if type(sh.variables.get(name)) is Variable:
            name = variables.resolve(sh, name)
            if "r" in variables.flags_of(sh, name):
                variables.report(sh, f"{name}: readonly variable")
                return
        if self._node.append:
            value = variables.converted(sh, variables.flags_of(sh, name), variables.get(sh, name) or "", value)
        variables.hide(sh, frame, name, Variable(value, "x", sh.owner))

    def _expand(self, sh: Process) -> str:
        value = self._value(sh)
        if sh.watched:
            import vcli.shell.traps as traps

            traps.trace_assignment(sh, self._node.target, value)
        return value


def _compile_value(node: Assignment) -> Text:
    """Where a list cannot be an array, it is one string with its brackets."""
    if isinstance(items := node.value, list):
        return lambda sh: f"({' '.join([words.compile_text(_parts(item))(sh) for item in items])})"
    return words.compile_text(with_assignment_tildes(items.parts) if "~" in items.text else items.parts)


def _compile_tail(node: Assignment) -> Text | None:
    """Of `x="$x..."`, which is an append: what follows `$x`."""
    if node.index or node.append or not isinstance(node.value, Word) or "~" in node.text or not node.value.parts:
        return None
    first, *rest = node.value.parts
    if isinstance(first, DoubleQuoted) and (inner := first.parts):
        first, rest = inner[0], [DoubleQuoted(inner[1:]), *rest]
    if not isinstance(first, Parameter) or first.name != node.name or first.prefix or first.operator or first.index:
        return None
    return words.compile_text(rest)


def _parts(node: Word | Assignment) -> list[Part]:
    """As if it were no assignment."""
    if isinstance(node, Word):
        return node.parts
    index = [Literal("["), *node.index.parts, Literal("]")] if node.index else []
    value = node.value.parts if isinstance(node.value, Word) else []
    return [Literal(node.name), *index, Literal("+=" if node.append else "="), *value]


def _has_alternatives(word: Word) -> bool:
    return has_braces(word) and ("," in word.text or ".." in word.text)


def compile_items(nodes: list[Word | Assignment]) -> Items:
    """The list is compiled for a kind of array when that kind first takes it."""
    compiled: dict[bool, list[Callable[[Process], Sequence[Item]]]] = {}

    def expand(sh: Process, associative: bool) -> list[Item]:
        if associative not in compiled:
            compiled[associative] = [_compile_item(node, associative) for node in nodes]
        items: list[Item] = []
        size = 0
        for compiled_item in compiled[associative]:
            items += (more := compiled_item(sh))
            size += sum([len(item) if isinstance(item, str) else len(item[0]) + len(item[2]) for item in more])
            sh.budget.tick()
            sh.budget.check_size(size)
            sh.budget.check_words(len(items))
        return items

    return expand


def _compile_item(node: Word | Assignment, associative: bool) -> Callable[[Process], Sequence[Item]]:
    if isinstance(node, Word) and associative:
        text = words.compile_text(node.parts)
        return lambda sh: [text(sh)]
    if isinstance(node, Word):
        return compile_words([Word(never_an_assignment(node.parts), node.text) if "~" in node.text else node])
    assert node.index and isinstance(node.value, Word)
    if not associative and _has_alternatives(node.value):
        return compile_words([Word(_parts(node), node.text)])
    key = words.compile_text(node.index.parts)
    value = words.compile_text(node.value.parts) if associative else _compile_value(node)
    return lambda sh: [(key(sh), node.append, value(sh))]


def compile_argument(node: Assignment) -> Arguments:
    """`name=word` as an argument of `declare` and its kin, which is neither split nor matched against files."""
    if isinstance(node.value, Word) and _has_alternatives(node.value):
        return compile_words([Word(_parts(node), node.text)])
    target, value = node.target, _compile_value(node)
    return lambda sh: [target + value(sh)]
