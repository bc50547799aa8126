"""Terms for print, printf and sprintf."""

from __future__ import annotations

from functools import partial
from operator import add

from vcli.verbs.awk import shortcuts
from vcli.verbs.awk.expressions import joined, separated
from vcli.verbs.awk.formatting import parse_format, spells_non_finite
from vcli.verbs.awk.terms import Const, apply, effect, folding
from vcli.verbs.awk.tree import TEXT, VALUE
from vcli.verbs.awk.values import fail

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from vcli.verbs.awk.compiler import Compiler
    from vcli.verbs.awk.terms import Term
    from vcli.verbs.awk.tree import Node
    from vcli.verbs.awk.values import Value

_FEW = 6  # this many strings, each within the value limit, are formatted before their size is known


def formatted(compiler: Compiler, arguments: Sequence[Node]) -> Term:
    """The text of a format, which is the first argument, with the others."""
    if not arguments:
        return effect(TEXT, fail, Const("printf: no arguments"))
    to_text, budget = compiler.machine.to_text, compiler.machine.budget
    first, *rest = arguments
    template, is_bytewise = compiler.text(first), compiler.machine.is_bytewise
    known = parse_format(template.value) if type(template) is Const else None
    letters = [conversion.letter for conversion in known.conversions] if known else []

    def by_any_format(text: str, *values: Value) -> str:
        return parse_format(text).apply(values, to_text, budget, is_bytewise)

    if not known or known.native is None or len(letters) != len(rest) or letters.count("s") > _FEW:
        return apply(TEXT, by_any_format, template, *map(compiler.value, rest), size=len)
    native, most = known.native, budget.limits.value_bytes
    if not rest:
        return Const(native % (), TEXT)

    def natively(*values: Value) -> str:
        try:
            text = native % values
            if len(text) <= most and not spells_non_finite(text):
                return text
        except (OverflowError, ValueError):
            pass  # %d of a number that is not finite
        return by_any_format(known.template, *values)

    pairs = zip(letters, rest, strict=True)
    operands = [compiler.text(argument) if letter == "s" else compiler.number(argument) for letter, argument in pairs]
    return apply(TEXT, natively, *operands, shortcut=partial(shortcuts.formatted, native), size=len)


def _print(compiler: Compiler, node: Node) -> Term:
    files, redirection, (destination, *arguments) = compiler.machine.files, node.value, node.children
    if node.kind == "print":
        parts = [*separated(compiler, list(map(compiler.printed, arguments)), "OFS"), compiler.setting("ORS")]
        text = joined(compiler, parts) if len(parts) > 2 else apply(TEXT, add, *parts)
    else:
        text = formatted(compiler, arguments)
    if not redirection:
        write = files.stdout.parts.append
        return folding(effect(VALUE, write, text), lambda texts: write("".join(texts)))

    def redirected(printed: str, name: str) -> None:
        output = files.output(name, redirection)
        output.parts.append(printed)
        if output is files.stderr:
            output.flush()

    return effect(VALUE, redirected, text, compiler.text(destination))


BUILDERS: dict[str, Callable[[Compiler, Node], Term]] = {"print": _print, "printf": _print}
