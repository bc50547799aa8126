"""Closures for control flow. Each gives None to carry on; any other result is passed up until something takes it."""

from __future__ import annotations

from time import monotonic

from vcli.lib.relations import RELATIONS
from vcli.verbs.awk.tree import ABSENT
from vcli.verbs.awk.values import UNSET, Fatal, to_integer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.verbs.awk.compiler import Compiler
    from vcli.verbs.awk.tree import Code, Node
    from vcli.verbs.awk.values import Value


class Jump:
    """A statement's result that is not a function's value."""


BREAK, CONTINUE, NEXT, NEXT_FILE = Jump(), Jump(), Jump(), Jump()
_JUMPS = {"break": BREAK, "continue": CONTINUE, "next": NEXT, "nextfile": NEXT_FILE, "absent": None}


class Exit(Exception):
    pass


class Skip(Exception):
    """Carries `next` or `nextfile` out of a function."""

    def __init__(self, jump: Jump) -> None:
        self.jump = jump


def discarding(expression: Code) -> Code:
    def statement() -> None:
        expression()

    return statement


def sequence(compiler: Compiler, node: Node) -> Code:
    """A block that tells a fatal error which of its statements it came from."""
    offsets = {compiler.statement(child): child.offset for child in node.children if child is not ABSENT}
    steps = tuple(offsets)

    def run() -> Value:
        try:
            for step in steps:
                if (jump := step()) is not None:
                    return jump
        except Fatal as fatal:
            fatal.offset = fatal.offset or offsets[step]
            raise
        return None

    return run


def _block(compiler: Compiler, node: Node) -> Code:
    return compiler.statement(node.children[0]) if len(node.children) == 1 else sequence(compiler, node)


def _if(compiler: Compiler, node: Node) -> Code:
    condition, then = compiler.truth(node.children[0]), compiler.statement(node.children[1])
    if node.children[2] is ABSENT:
        return lambda: then() if condition() else None
    otherwise = compiler.statement(node.children[2])
    return lambda: then() if condition() else otherwise()


def _loop(compiler: Compiler, node: Node) -> Code:
    machine, tests_first = compiler.machine, node.value
    condition = compiler.truth(node.children[0])
    body, step = map(compiler.statement, node.children[1:])

    def loop() -> Value:
        if tests_first and not condition():
            return None
        while True:
            if (jump := body()) is not None and jump is not CONTINUE:
                return None if jump is BREAK else jump
            step()
            if monotonic() >= machine.next_round:
                machine.tick()
            if not condition():
                return None

    return loop


def _switch(compiler: Compiler, node: Node) -> Code:
    subject, labels = compiler.value(node.children[0]), node.children[1::2]
    blocks = [compiler.statement(block) for block in node.children[2::2]]
    tests = {at: _case_test(compiler, label) for at, label in enumerate(labels) if label is not ABSENT}
    default = labels.index(ABSENT) if ABSENT in labels else len(blocks)

    def switch() -> Value:
        value = subject()
        for block in blocks[next((at for at, test in tests.items() if test(value)), default) :]:
            if (jump := block()) is not None:
                return None if jump is BREAK else jump
        return None

    return switch


def _case_test(compiler: Compiler, label: Node) -> Callable[[Value], bool]:
    machine = compiler.machine
    if label.kind in ("regex", "typed_regex"):
        regex = compiler.regex(label)
        return lambda value: regex().test(machine.to_text(value), machine.budget)
    constant = compiler.value(label)
    return lambda value: machine.compare(RELATIONS["=="], value, constant())


def _jump(compiler: Compiler, node: Node) -> Code:
    jump = _JUMPS[node.kind]
    return lambda: jump


def _return(compiler: Compiler, node: Node) -> Code:
    return (lambda: UNSET) if node.children[0] is ABSENT else compiler.value(node.children[0])


def _exit(compiler: Compiler, node: Node) -> Code:
    status = None if node.children[0] is ABSENT else compiler.number(node.children[0])

    def leave() -> None:
        if status:
            compiler.machine.status = to_integer(status()) & 255
        raise Exit

    return leave


def _delete(compiler: Compiler, node: Node) -> Code:
    element = node.children[0]
    array, key = compiler.array(element.children[0]), compiler.text(element.children[1])

    def delete() -> None:
        array().pop(key(), None)

    return delete


def _clear(compiler: Compiler, node: Node) -> Code:
    array = compiler.array(node.children[0])
    return lambda: array().clear()


BUILDERS: dict[str, Callable[[Compiler, Node], Code]] = {
    "block": _block,
    "if": _if,
    "loop": _loop,
    "switch": _switch,
    "return": _return,
    "exit": _exit,
    "delete": _delete,
    "clear": _clear,
    **dict.fromkeys(_JUMPS, _jump),
}
