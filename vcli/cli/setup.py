"""From the flags to an agent that is ready to run."""

from __future__ import annotations

import os
import sys

from vcli.cli import flags, interactive
from vcli.cli.interactive import Agent
from vcli.lib.problems import Failure
from vcli.shell.registry import is_custom

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from vcli.core.options import Options
    from vcli.sandbox.shell import Shell


class ScriptAgent(Agent):
    """For `vcli -c` and the MCP server, whose home starts empty."""

    has_manual = False


def set_up(options: Options, name: str, kind: type[Agent] = Agent, shell: Shell | None = None) -> Agent:
    keywords: dict[str, Any] = {"shell": shell} if shell else flags.keywords_in(options)
    if options.mount or options.skills:
        from vcli.cli.mounting import mounts_for

        keywords |= {"mounts": mounts_for(options), "cwd": None if options.mount else "/home/user"}
    keywords["mcp_servers"] = {name: entry for path in options.mcp_config for name, entry in _servers_in(path).items()}
    try:
        agent = kind(name, **keywords)
    except (ValueError, OSError) as error:
        raise Failure(getattr(error, "strerror", None) or str(error), 2) from None
    if not agent.shell.fs.tree.mounts:  # a state may hold a mount's files too
        agent.wiring.open_to_public()
    if earlier := interactive.shared:  # a program has added its verbs, and then called main
        agent.commands.update({name: verb for name, verb in earlier.commands.items() if is_custom(name, verb)})
    interactive.shared = agent
    for path in options.verbs:
        _load_verbs(path, is_stdout_taken=getattr(options, "mcp", False))
    return agent


def _servers_in(path: str) -> dict[str, object]:
    """VS Code has them under `servers`."""
    import json

    try:
        with open(path, "rb") as file:
            config = json.load(file)
    except (OSError, ValueError) as error:
        raise Failure(f"--mcp-config {path}: {getattr(error, 'strerror', None) or f'not JSON: {error}'}", 2) from None
    servers = config.get("mcpServers", config.get("servers")) if isinstance(config, dict) else None
    if not isinstance(servers, dict):
        raise Failure(f'--mcp-config {path}: it has no "mcpServers" object', 2)
    return servers


def _load_verbs(path: str, is_stdout_taken: bool) -> None:
    """Run the operator's file as Python would, with its own folder first on the import path."""
    import runpy
    import traceback
    from contextlib import redirect_stdout

    if not os.path.isfile(path):
        raise Failure(f"--verbs {path}: no such file", 2)
    sys.path.insert(0, os.path.dirname(os.path.abspath(path)))
    try:
        with redirect_stdout(sys.stderr if is_stdout_taken else sys.stdout):
            runpy.run_path(path, run_name="vcli_verbs")
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
        where = f", line {lines[-1]}" if lines else ""
        raise Failure(f"--verbs {path}{where}: {type(error).__name__}: {error}", 2) from None
