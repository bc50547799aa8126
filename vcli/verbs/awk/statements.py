"""Terms for control flow. A statement's result is passed up, if it is a Jump, until something takes it."""

from __future__ import annotations

from time import monotonic

from vcli.lib.relations import RELATIONS
from vcli.verbs.awk.terms import COURSE, NOTHING, Block, Choice, Const, Control, Loop, choose, effect
from vcli.verbs.awk.tree import ABSENT, VALUE
from vcli.verbs.awk.values import UNSET, Fatal, to_integer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from vcli.verbs.awk.compiler import Compiler
    from vcli.verbs.awk.terms import Stream, Term
    from vcli.verbs.awk.tree import Node
    from vcli.verbs.awk.values import Value


class Jump:
    pass


BREAK, CONTINUE, NEXT, NEXT_FILE, RETURN = Jump(), Jump(), Jump(), Jump(), Jump()
_JUMPS = {
    "break": Const(BREAK),
    "continue": Const(CONTINUE),
    "next": Const(NEXT, writes=(COURSE,)),
    "nextfile": Const(NEXT_FILE, writes=(COURSE,)),
    "absent": NOTHING,
}


class Exit(Exception):
    pass


class Skip(Exception):
    """Carries `next` or `nextfile` out of a function."""

    def __init__(self, jump: Jump) -> None:
        self.jump = jump


def sequence(compiler: Compiler, nodes: Sequence[Node]) -> Block:
    """A block that tells a fatal error which of its statements it came from."""

    def run(*steps: Stream) -> Value:
        try:
            for step in steps:
                if type(jump := next(step)) is Jump:
                    return jump
        except Fatal as fatal:
            fatal.offset = fatal.offset or nodes[steps.index(step)].offset
            raise
        return None

    block = Block(VALUE, run, [compiler.statement(node) for node in nodes])
    block.nodes = nodes
    return block


def _block(compiler: Compiler, node: Node) -> Term:
    return compiler.statement(node.children[0]) if len(node.children) == 1 else sequence(compiler, node.children)


def _if(compiler: Compiler, node: Node) -> Term:
    parts = node.children
    if len(parts) == 3:
        return Choice(VALUE, (compiler.truth(parts[0]), compiler.statement(parts[1]), compiler.statement(parts[2])))
    conditions = [compiler.truth(child) for child in parts[:-1:2]]
    return choose(VALUE, conditions, [compiler.statement(child) for child in (*parts[1::2], parts[-1])])


def _loop(compiler: Compiler, node: Node) -> Term:
    machine, tests_first = compiler.machine, node.value

    def loop(condition: Stream, body: Stream, step: Stream) -> Value:
        if tests_first and not next(condition):
            return None
        for jump in body:
            if type(jump) is Jump and jump is not CONTINUE:
                return None if jump is BREAK else jump
            next(step)
            if monotonic() >= machine.next_round:
                machine.tick()
            if not next(condition):
                break
        return None

    operands = [compiler.truth(node.children[0]), *map(compiler.statement, node.children[1:])]
    return (Loop if tests_first else Control)(VALUE, loop, operands)


def _switch(compiler: Compiler, node: Node) -> Term:
    labels = node.children[1::2]
    tests = {at: _case_test(compiler, label) for at, label in enumerate(labels) if label is not ABSENT}
    default = labels.index(ABSENT) if ABSENT in labels else len(labels)

    def switch(subject: Stream, *blocks: Stream) -> Value:
        value = next(subject)
        for block in blocks[next((at for at, test in tests.items() if test(value)), default) :]:
            if type(jump := next(block)) is Jump:
                return None if jump is BREAK else jump
        return None

    return Control(VALUE, switch, [compiler.value(node.children[0]), *map(compiler.statement, node.children[2::2])])


def _case_test(compiler: Compiler, label: Node) -> Callable[[Value], bool]:
    machine = compiler.machine
    if label.kind in ("regex", "typed_regex"):
        regex = compiler.regex(label).stream
        return lambda value: next(regex).test(machine.to_text(value), machine.budget)
    constant = compiler.value(label).stream
    return lambda value: machine.compare(RELATIONS["=="], value, next(constant))


def _jump(compiler: Compiler, node: Node) -> Term:
    return _JUMPS[node.kind]


def _return(compiler: Compiler, node: Node) -> Term:
    machine = compiler.machine

    def give(result: Value) -> Jump:
        machine.result = result
        return RETURN

    return effect(VALUE, give, Const(UNSET) if node.children[0] is ABSENT else compiler.value(node.children[0]))


def _exit(compiler: Compiler, node: Node) -> Term:
    def leave(status: float | None) -> None:
        if status is not None:
            compiler.machine.status = to_integer(status) & 255
        raise Exit

    status = NOTHING if node.children[0] is ABSENT else compiler.number(node.children[0])
    return effect(VALUE, leave, status, writes=(COURSE,))


def _delete(compiler: Compiler, node: Node) -> Term:
    array, subscript = node.children[0].children
    return effect(VALUE, dict.pop, compiler.array(array), compiler.text(subscript), NOTHING)


def _clear(compiler: Compiler, node: Node) -> Term:
    return effect(VALUE, dict.clear, compiler.array(node.children[0]))


BUILDERS: dict[str, Callable[[Compiler, Node], Term]] = {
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
