"""`python -m vcli.llm_agent`: the agent. A file of custom verbs imports `agent` from here."""

import sys

from vcli.cli import interactive
from vcli.cli.interactive import Agent
from vcli.cli.main import agent_main as main

__all__ = ["agent", "main"]

agent: Agent


def __getattr__(name: str) -> Agent:
    """The running command's agent, or one of its own for a file that is run by itself."""
    if name != "agent":
        raise AttributeError(f"module 'vcli.llm_agent' has no attribute {name!r}")
    interactive.shared = interactive.shared or Agent("llm")
    return interactive.shared


if __name__ == "__main__":
    sys.exit(main())
