"""Where AGENT.md is: in the package, and in the agent's home."""

import os
from functools import cache

MANUAL = "/home/user/AGENT.md"


@cache
def packaged_manual() -> bytes:
    """A wheel has it in the package, a clone beside it."""
    package = os.path.dirname(os.path.dirname(__file__))
    folder = package if os.path.exists(os.path.join(package, "AGENT.md")) else os.path.dirname(package)
    with open(os.path.join(folder, "AGENT.md"), "rb") as file:
        return file.read()
