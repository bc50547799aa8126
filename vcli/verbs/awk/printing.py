"""Closures for print, printf and sprintf."""

from __future__ import annotations

from vcli.verbs.awk.formatting import parse_format, spells_non_finite
from vcli.verbs.awk.values import fail

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from vcli.verbs.awk.compiler import Compiler
    from vcli.verbs.awk.tree import Code, Node

_FEW = 8  # this many values, each within the value limit, are joined before their size is known


def formatted(compiler: Compiler, arguments: Sequence[Node]) -> Callable[[], str]:
    """The text of a format, which is the first argument, with the others."""
    if not arguments:
        return lambda: fail("printf: no arguments")
    machine, budget = compiler.machine, compiler.machine.budget
    first, *rest = arguments
    known = parse_format(first.value) if first.kind == "string" else None
    if not known or known.native is None or not len(known.conversions) == len(rest) <= _FEW:
        template, values = compiler.text(first), [compiler.value(argument) for argument in rest]
        return lambda: parse_format(template()).apply([value() for value in values], machine.to_text, budget)
    native, most = known.native, budget.limits.value_bytes
    operands: list[Code] = [
        compiler.text(argument) if conversion.letter == "s" else compiler.number(argument)
        for conversion, argument in zip(known.conversions, rest, strict=True)
    ]

    def natively() -> str:
        found = tuple([operand() for operand in operands])
        try:
            text = native % found
            if len(text) <= most and not spells_non_finite(text):
                return text
        except (OverflowError, ValueError):
            pass  # %d of a number that is not finite
        return known.apply(found, machine.to_text, budget)

    return natively


def _line(compiler: Compiler, arguments: Sequence[Node]) -> Callable[[], str]:
    machine, parts = compiler.machine, [compiler.printed(argument) for argument in arguments]
    if len(parts) == 1:
        (only,) = parts
        return lambda: only() + machine.ors
    if len(parts) == 2:
        first, second = parts
        return lambda: f"{first()}{machine.ofs}{second()}{machine.ors}"
    if len(parts) <= _FEW:
        return lambda: machine.ofs.join([part() for part in parts]) + machine.ors
    return lambda: machine.join(machine.ofs, [part() for part in parts]) + machine.ors


def _print(compiler: Compiler, node: Node) -> Code:
    files, redirection = compiler.machine.files, node.value
    text = (_line if node.kind == "print" else formatted)(compiler, node.children[1:])
    if not redirection:
        write = files.stdout.parts.append
        return lambda: write(text())
    name = compiler.text(node.children[0])

    def redirected() -> None:
        printed = text()
        output = files.output(name(), redirection)
        output.parts.append(printed)
        if output is files.stderr:
            output.flush()

    return redirected


BUILDERS: dict[str, Callable[[Compiler, Node], Code]] = {"print": _print, "printf": _print}
