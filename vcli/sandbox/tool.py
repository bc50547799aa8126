"""A shell as the single tool, for an agent that someone else runs."""

from __future__ import annotations

import json
import re
from collections.abc import Awaitable, Callable, Mapping
from copy import deepcopy
from typing import TYPE_CHECKING, Any, TypeVar

from vcli.lib.single_tool import TOOL_DESCRIPTION, TOOL_NAME, TOOL_SCHEMA
from vcli.sandbox.reports import clip_both, report
from vcli.sandbox.surroundings import describe
from vcli.shell.session import Result

if TYPE_CHECKING:
    from vcli.sandbox.shell import Shell

Function = TypeVar("Function", bound=Callable[[str], object])
Arguments = str | Mapping[str, Any]
BAD_ARGUMENTS = 'Nothing was run: the arguments must be {"command": "a bash command"}.'


class Tool:
    """Call it with a command, or with a call's arguments as a dict or as JSON. It gives the text for the model."""

    def __init__(self, shell: Shell, name: str = TOOL_NAME) -> None:
        if not re.fullmatch(r"[\w-]{1,64}", name, re.ASCII):
            raise ValueError(f"providers take a tool's name only as up to 64 letters, digits, _ and -, not {name!r}")
        self._shell = shell
        self.name = name
        self.description = (
            f"{TOOL_DESCRIPTION} Files, variables and the directory last between calls.\n{describe(shell)}"
        )
        self.schema: dict[str, Any] = deepcopy(TOOL_SCHEMA)

    @property
    def openai(self) -> dict[str, Any]:
        """For `tools` in Chat Completions."""
        function = {"name": self.name, "description": self.description, "parameters": self.schema}
        return {"type": "function", "function": function}

    @property
    def openai_responses(self) -> dict[str, Any]:
        return {"type": "function", **self.openai["function"], "strict": False}

    @property
    def anthropic(self) -> dict[str, Any]:
        return {"name": self.name, "description": self.description, "input_schema": self.schema}

    @property
    def function(self) -> Callable[[str], str]:
        """A plain typed function with a docstring, which is what frameworks make their tools of."""

        def run(command: str) -> str:
            return self.report(self._shell.run(command))

        return self._described(run)

    @property
    def async_function(self) -> Callable[[str], Awaitable[str]]:
        async def run(command: str) -> str:
            return self.report(await self._shell.run_async(command))

        return self._described(run)

    def __call__(self, command: Arguments) -> str:
        script = command_of(command)
        return BAD_ARGUMENTS if script is None else self.report(self._shell.run(script))

    async def call_async(self, command: Arguments) -> str:
        script = command_of(command)
        return BAD_ARGUMENTS if script is None else self.report(await self._shell.run_async(script))

    def report(self, result: Result) -> str:
        """Stdout, stderr and the status. Long output is clipped, and saved whole in a file that the text names."""
        return report(*clip_both(result.stdout_bytes, result.stderr_bytes, self._shell), result.status)

    def _described(self, function: Function) -> Function:
        function.__name__ = function.__qualname__ = self.name
        function.__doc__ = f"{self.description}\n\nArgs:\n    command: The bash command.\n"
        function.__annotations__ = {"command": str, "return": str}
        return function


def command_of(arguments: Arguments) -> str | None:
    """No bash command starts with `{"`, and a group needs a space and a semicolon, which JSON would not parse."""
    if isinstance(arguments, str):
        try:
            parsed = json.loads(arguments) if arguments.lstrip().startswith("{") else None
        except (ValueError, RecursionError):
            return None if arguments.lstrip("{ \n").startswith('"command"') else arguments
        return arguments if parsed is None else command_of(parsed)
    command = arguments.get("command")
    return command if isinstance(command, str) else None
