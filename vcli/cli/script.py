"""`vcli -c SCRIPT` and `vcli FILE`: as bash, with no prompt, no echo and no following."""

from __future__ import annotations

import sys
from _thread import allocate_lock

from vcli.cli.stdio import Output, stdin
from vcli.core.options import UsageError
from vcli.core.streams import Capture
from vcli.core.verb import StandIn, Verb
from vcli.lib.problems import Failure
from vcli.lib.text import decode
from vcli.limits import Budget
from vcli.sandbox.shell import Shell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.core.options import Options

AGENTS_VERBS = ("ask_agent", "ask_human", "curl", "pack", "subtask", "wget")


def shell_awaiting(add_agent: Callable[[Shell], object]) -> Shell:
    """A shell that gets its agent when a script first uses one of its verbs. Few do, and it is slow to import."""
    shell, lock, pending = Shell(), allocate_lock(), [add_agent]

    def find(name: str) -> Verb | None:
        with lock:
            if pending:
                pending[0](shell)
                pending.clear()
        return shell.session.find_verb(name)

    for name in AGENTS_VERBS:
        shell.session.register(StandIn(name, find))
    return shell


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
