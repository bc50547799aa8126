"""With a container, a pipeline has two sides: what talks to the person or the model stays on the host."""

from __future__ import annotations

import re
from itertools import groupby
from typing import TYPE_CHECKING

from vcli.core.streams import Stream
from vcli.limits import Budget
from vcli.shell.result import Result
from vcli.syntax import pipeline_stages

if TYPE_CHECKING:
    from vcli.sandbox.shell import OnOutput, Shell

_HOST_VERBS = ("ask_agent", "ask_human", "pack")
_SELF_CALL = re.compile(r"\|\s*pack\s*\|\s*curl [^\n|;&]*-d @-[ \t]*$", re.MULTILINE)


def run_across(shell: Shell, script: str, stdin: bytes | Stream, on_output: OnOutput | None) -> Result:
    """Run each side's stages in turn, each on the output of the last."""

    def only_errors(name: str, data: bytes) -> None:
        if on_output and name == "stderr":
            on_output(name, data)

    parts, errors = _parts(script), b""
    for number, (on_host, text) in enumerate(parts, 1):
        listener = on_output if number == len(parts) else only_errors
        result = shell._run(text, stdin, listener, Budget(shell._session.limits), on_host)
        stdin, errors = result.stdout_bytes, errors + result.stderr_bytes
        if result.limit:
            break
    return Result(result.stdout_bytes, errors, result.status, result.limit)


def _parts(script: str) -> list[tuple[bool, str]]:
    stages = pipeline_stages(script)
    if not stages or script[stages[-1][2] :].strip("; \t\n"):  # more than a pipeline: the loop supplies the self-call
        return [(False, _SELF_CALL.sub("", script))]
    words = [word for word, _, _ in stages]
    sides = [word in _HOST_VERBS or (word == "curl" and "pack" in words[:at]) for at, word in enumerate(words)]
    groups = [(on_host, list(group)) for on_host, group in groupby(range(len(stages)), sides.__getitem__)]
    return [(on_host, script[stages[group[0]][1] : stages[group[-1]][2]]) for on_host, group in groups]
