"""Where AGENT.md is: in the package, and in the agent's home."""

from __future__ import annotations

import os
from functools import cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.sandbox.shell import Shell

MANUAL = "/home/user/AGENT.md"


def install_manual(shell: Shell) -> None:
    """Not in a mounted home, where it would count as a change. Without the file, the loop reads the package's."""
    if not shell.fs.exists(MANUAL) and not any(mount.holds(MANUAL) for mount in shell.fs.tree.mounts):
        try:
            shell.write(MANUAL, packaged_manual())
        except OSError:
            return


@cache
def packaged_manual() -> bytes:
    """A wheel has it in the package, a clone beside it."""
    package = os.path.dirname(os.path.dirname(__file__))
    folder = package if os.path.exists(os.path.join(package, "AGENT.md")) else os.path.dirname(package)
    with open(os.path.join(folder, "AGENT.md"), "rb") as file:
        return file.read()
