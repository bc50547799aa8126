"""`vcli -c SCRIPT` and `vcli FILE`: as bash, with no prompt, no echo and no following."""

from __future__ import annotations

import sys

from vcli.agent.manual import MANUAL
from vcli.agent.repl.stdio import Output, stdin
from vcli.core.options import Failure, UsageError
from vcli.core.text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.agent.agent import Agent
    from vcli.core.options import Options


def run_script(agent: Agent, options: Options, operands: list[str]) -> int:
    script, name, args = _script(options, operands)
    agent.shell.fs.remove(MANUAL)  # a script starts in an empty home
    session = agent.shell._session
    if not options.json:
        return session.run(
            script, stdin(), stdout=Output(sys.stdout), stderr=Output(sys.stderr), name=name, args=args
        ).status
    import json

    result = session.run(script, stdin(), name=name, args=args)
    Output(sys.stdout).print(json.dumps({"stdout": result.stdout, "stderr": result.stderr, "status": result.status}))
    return result.status


def _script(options: Options, operands: list[str]) -> tuple[str, str | None, list[str]]:
    """The script's text, its $0 and its arguments."""
    if options.script:
        if not operands:
            raise UsageError("-c: option requires an argument", 2)
        return operands[0], operands[1] if operands[1:] else None, operands[2:]
    if not operands or operands[0] == "-":
        return decode(sys.stdin.buffer.read()), None, operands[1:]
    try:
        with open(operands[0], "rb") as file:
            return decode(file.read()), operands[0], operands[1:]
    except OSError as error:
        raise Failure(
            f"{operands[0]}: {error.strerror}", 127 if isinstance(error, FileNotFoundError) else 126
        ) from None
