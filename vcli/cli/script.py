"""`vcli -c SCRIPT` and `vcli FILE`: as bash, with no prompt, no echo and no following."""

from __future__ import annotations

import sys

from vcli.cli.repl.stdio import Output, stdin
from vcli.core.options import UsageError
from vcli.core.streams import Capture
from vcli.lib.problems import Failure
from vcli.lib.text import decode
from vcli.limits import Budget

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.core.options import Options
    from vcli.sandbox.shell import Shell


def run_script(shell: Shell, options: Options, script: str, argv: list[str]) -> int:
    budget = Budget(shell.session.limits)
    if not options.json:
        return shell.backend.run(script, stdin(), Output(sys.stdout), Output(sys.stderr), budget, argv).status
    import json

    stdout, stderr = (Capture(budget.limits, "output_bytes") for _ in range(2))
    status = shell.backend.run(script, stdin(), stdout, stderr, budget, argv).status
    texts = {"stdout": stdout.value().decode("utf-8", "replace"), "stderr": stderr.value().decode("utf-8", "replace")}
    Output(sys.stdout).print(json.dumps({**texts, "status": status}))
    return status


def read_script(options: Options, operands: list[str]) -> tuple[str, list[str]]:
    """The script's text, and its $0 with its arguments. An empty $0 is the default one."""
    if options.script:
        if not operands:
            raise UsageError("-c: option requires an argument", 2)
        return operands[0], operands[1:]
    if not operands or operands[0] == "-":
        return decode(sys.stdin.buffer.read()), ["", *operands[1:]]
    try:
        with open(operands[0], "rb") as file:
            return decode(file.read()), operands
    except OSError as error:
        raise Failure(
            f"{operands[0]}: {error.strerror}", 127 if isinstance(error, FileNotFoundError) else 126
        ) from None
