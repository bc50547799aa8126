"""The bc verb."""

from __future__ import annotations

from contextlib import suppress
from decimal import localcontext

from vcli.core.call import Call
from vcli.core.options import Option
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.lib.text import decode
from vcli.verbs.maths.bc.interpreter import Interpreter
from vcli.verbs.maths.bc.numbers import EXACT
from vcli.verbs.maths.bc.parser import Halt, Parser

_LINE_LENGTH = 70


@verb(
    "bc",
    "Calculate with any number of digits",
    Option("-l", "--mathlib", help="define s, c, a, l, e and j, and set scale to 20"),
    Option("-q", "--quiet", help="print no welcome, as is always so"),
)
def bc(call: Call) -> int:
    interpreter = Interpreter(call, _line_length(call), call.options.mathlib)
    with localcontext(EXACT), suppress(Halt):
        for name in call.args:
            try:
                source = call.open(name)
            except OSError:
                raise Failure(f"File {name} is unavailable.") from None
            _run(interpreter, name, source.read())
        _run(interpreter, "(standard_in)", call.stdin.read())
    return 0


def _run(interpreter: Interpreter, name: str, data: bytes) -> None:
    """As in GNU bc, an error costs only its line, and does not change the status."""
    parser = Parser(
        decode(data), lambda line, message: interpreter.complain(f"{name} {line}: {message}"), interpreter.budget
    )
    for statements in parser.lines():
        interpreter.run(statements)


def _line_length(call: Call) -> int:
    """0 for lines that are never broken."""
    setting = call.env.get("BC_LINE_LENGTH", str(_LINE_LENGTH))
    length = int(setting[:9]) if setting.isascii() and setting.isdigit() else 0
    return _LINE_LENGTH if length in (1, 2) else length
