"""What a model is told of a shell, by vcli's agent and by the single tool alike."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vcli.shell import builtins
from vcli.shell.registry import is_custom

if TYPE_CHECKING:
    from vcli.sandbox.shell import Shell

_VIRTUAL = "This is a virtual shell: there is no python, and nothing can be installed."
_IN_A_CONTAINER = "Commands run in the sh of a container, which may not be bash. `ls /bin /usr/bin` lists them."


def describe(shell: Shell, *more: str) -> str:
    """`more` are lines to go ahead of the last, which is the working directory."""
    lines = _verbs(shell) if shell.backend.is_virtual else [_IN_A_CONTAINER]
    return "\n".join([*lines, *more, f"Working directory: {shell.fs.cwd}"])


def _verbs(shell: Shell) -> list[str]:
    """Those that ship with vcli are only named: models know them."""
    named, described = [], []
    for name, entry in sorted(shell.commands.items()):
        if not is_custom(name, entry):
            named += [] if name in builtins.MODULES or name == "ask_agent" else [name]
        elif verb := shell.session.find_verb(name):
            described.append(f"{verb.outline()}: {verb.summary}")
    return [
        shell.programs.description if shell.programs else _VIRTUAL,
        f"Commands, beside bash's builtins: {' '.join(named)}",
        *described,
    ]
