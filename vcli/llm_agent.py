"""`python -m vcli.llm_agent`: the agent. A file of custom verbs imports `agent` from here."""

import sys

from vcli.agent.agent import Agent
from vcli.cli.main import agent_main

agent = Agent(name="llm")


def main() -> int:
    """Runs on the `agent` of the importable module, also when this copy of it is `__main__`."""
    return agent_main()


if __name__ == "__main__":
    sys.exit(main())
