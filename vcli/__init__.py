"""An LLM agent that writes Unix pipelines, and the in-process bash that runs them."""

from __future__ import annotations

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.agent.batch import run_batch
    from vcli.cli.interactive import Agent
    from vcli.core.call import Call
    from vcli.core.options import Option
    from vcli.fs.source import Source
    from vcli.host.apply import ApplyError
    from vcli.limits import Limits
    from vcli.model.protocol import Model
    from vcli.sandbox.shell import Shell
    from vcli.shell.session import Result

__all__ = ["Agent", "ApplyError", "Call", "Limits", "Model", "Option", "Result", "Shell", "Source", "run_batch"]

# Imported on first use, so that a program that wants the shell does not pay for the agent.
_HOMES = {
    "Agent": "vcli.cli.interactive",
    "ApplyError": "vcli.host.apply",
    "Call": "vcli.core.call",
    "Limits": "vcli.limits",
    "Model": "vcli.model.protocol",
    "Option": "vcli.core.options",
    "Result": "vcli.shell.session",
    "Shell": "vcli.sandbox.shell",
    "Source": "vcli.fs.source",
    "run_batch": "vcli.agent.batch",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'vcli' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
