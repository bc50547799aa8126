"""`python -m vcli.llm_agent`: the agent. A file of custom verbs imports `agent` from here."""

import sys

from vcli.cli.main import agent_main as main
from vcli.cli.shared import agent

__all__ = ["agent", "main"]

if __name__ == "__main__":
    sys.exit(main())
