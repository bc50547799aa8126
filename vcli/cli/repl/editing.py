"""Line editing, history and completion, where Python has readline. Nothing is kept on the host's disk."""

from __future__ import annotations

import re
import sys

from vcli.sandbox.shell import Shell

_COMMAND_PLACE = re.compile(r"(^!?|[|;&(`{]|\b(then|do|else|xargs|help))\s*$")


def enable(shell: Shell) -> None:
    if sys.platform == "win32":
        return
    try:
        import readline
    except ImportError:
        return
    matches: list[str] = []

    def complete(word: str, index: int) -> str | None:
        if index == 0:
            matches[:] = completions(shell, readline.get_line_buffer()[: readline.get_begidx()], word)
        return matches[index] if index < len(matches) else None

    readline.set_completer(complete)
    readline.set_completer_delims(" \t\n;|&<>()`'\"=!")
    readline.parse_and_bind("bind ^I rl_complete" if "libedit" in (readline.__doc__ or "") else "tab: complete")


def completions(shell: Shell, before: str, word: str) -> list[str]:
    """Verbs where a command starts, and elsewhere the paths of the virtual filesystem."""
    if _COMMAND_PLACE.search(before) and "/" not in word:
        return [f"{name} " for name in sorted(shell.commands) if name.startswith(word)]
    folder, slash, start = word.rpartition("/")
    place = re.sub(r"^~(?=/)", "/home/user", folder + slash) or "./"
    try:
        names = [name for name in shell.fs.listdir(place) if name.startswith(start) and (start or name[0] != ".")]
    except OSError:
        return []
    return [
        folder + slash + re.sub(r"[^\w./+,@%:-]", r"\\\g<0>", name) + ("/" if shell.fs.is_dir(place + name) else " ")
        for name in names
    ]
