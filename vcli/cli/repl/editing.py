"""Line editing, history and completion, where Python has readline. Nothing is kept on the host's disk."""

from __future__ import annotations

import os
import re
import sys
from select import select

from vcli.sandbox.shell import Shell

PASTE_GAP = 0.03  # seconds
_COMMAND_PLACE = re.compile(r"(^!?|[|;&(`{]|\b(then|do|else|xargs|help))\s*$")


def enable(shell: Shell, own_commands: list[str]) -> None:
    if sys.platform == "win32":
        return
    try:
        import readline
    except ImportError:
        return
    matches: list[str] = []

    def complete(word: str, index: int) -> str | None:
        if index == 0:
            before = readline.get_line_buffer()[: readline.get_begidx()]
            own = [name for name in own_commands if name.startswith(word) and word.startswith("/") and not before]
            matches[:] = own + completions(shell, before, word)
        return matches[index] if index < len(matches) else None

    readline.set_completer(complete)
    readline.set_completer_delims(" \t\n;|&<>()`'\"=!")
    if "libedit" in (readline.__doc__ or ""):
        readline.parse_and_bind("bind ^I rl_complete")
    else:
        readline.parse_and_bind("tab: complete")
        if os.environ.get("TERM") != "dumb":
            readline.parse_and_bind("set enable-bracketed-paste on")  # a paste then waits for Enter, whole


def has_more() -> bool:
    """Whether keys came faster than anyone types them, as from a terminal that does not mark its pastes."""
    if sys.platform == "win32":
        import msvcrt

        return msvcrt.kbhit()
    try:
        import termios
    except ImportError:
        return False
    # A line without its end is no input yet, while the terminal gathers lines.
    by_line = termios.tcgetattr(sys.stdin)
    by_key = [*by_line[:3], by_line[3] & ~(termios.ICANON | termios.ECHO), *by_line[4:]]
    termios.tcsetattr(sys.stdin, termios.TCSANOW, by_key)
    try:
        return bool(select([sys.stdin], [], [], PASTE_GAP)[0])
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, by_line)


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
