"""`vcli -c SCRIPT` and `vcli FILE`: as bash, with no prompt, no echo and no following."""

from __future__ import annotations

import sys

from vcli.cli.repl.stdio import Output, stdin
from vcli.core.options import UsageError
from vcli.lib.problems import Failure
from vcli.lib.text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.agent.agent import Agent
    from vcli.core.options import Options


def run_script(agent: Agent, options: Options, script: str, name: str | None, args: list[str]) -> int:
    outputs = {} if options.json else {"stdout": Output(sys.stdout), "stderr": Output(sys.stderr)}
    if agent.shell._container:
        import shlex

        script = f"set -- {shlex.join(args)}; {script}" if args else script
        result = agent._run(script, stdin(), None if options.json else lambda to, data: outputs[to].write(data))
    else:
        stdout, stderr = outputs.get("stdout"), outputs.get("stderr")
        result = agent.shell._session.run(script, stdin(), stdout=stdout, stderr=stderr, name=name, args=args)
    if options.json:
        import json

        fields = {"stdout": result.stdout, "stderr": result.stderr, "status": result.status}
        Output(sys.stdout).print(json.dumps(fields))
    return result.status


def read_script(options: Options, operands: list[str]) -> tuple[str, str | None, list[str]]:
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
