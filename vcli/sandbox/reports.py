"""A command's output as the model reads it: clipped to its head and tail, with the whole saved in a file."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import count
from typing import TYPE_CHECKING

from vcli.limits import LimitExceeded

if TYPE_CHECKING:
    from vcli.sandbox.shell import Shell

ROOM = 16_000  # characters, for stdout and stderr together
NOTE_ROOM = 250
LINES_AT_LEAST = 8  # no line of several takes more than this share of the room


def clip_both(stdout: bytes, stderr: bytes, shell: Shell) -> tuple[str, str]:
    """A short stream leaves its share of the room to the other."""
    errors = clip(stderr, max(ROOM // 4, ROOM - len(stdout)), shell)
    return clip(stdout, ROOM - len(errors), shell), errors


def report(stdout: str, stderr: str, status: int | None) -> str:
    """`status` is None when pack asks, for the line is then still running."""
    parts = [stdout.removesuffix("\n")] if stdout.strip() else [] if stderr else ["(no output)"]
    if stderr:
        parts.append("Stderr: " + stderr.removesuffix("\n"))
    if status is not None:
        parts.append(f"Exit status: {status}")
    return "\n".join(parts)


def clip(data: bytes, room: int, shell: Shell, stem: str = "output") -> str:
    text = data.decode("utf-8", "replace")
    if len(text) <= room:
        return text
    half = (room - NOTE_ROOM) // 2
    body = text.removesuffix("\n")
    lines = body.count("\n") + 1
    widest = 2 * half // min(max(lines, 1), LINES_AT_LEAST) - 1
    head = _fitting(body.split("\n", half)[:half], half, widest)
    tail = _fitting(body.rsplit("\n", half)[::-1][: min(half, lines - len(head))], 2 * half - _size(head), widest)
    left_out = lines - len(head) - len(tail)
    shown = [*head, *([f"[... {left_out} lines left out ...]"] if left_out else []), *reversed(tail)]
    size = f"{len(text)} characters in {lines} lines"
    note = f"[{stem.capitalize()} clipped to its head and tail: it has {size}. {_save(data, shell, stem)}]"
    return "\n".join([*shown, note])


def _fitting(lines: Iterable[str], room: int, widest: int) -> list[str]:
    """As many of the lines as fit, each at most `widest` long."""
    kept = []
    for line in lines:
        if len(line) > widest:
            side = widest // 2 - 10
            line = f"{line[:side]}[... cut ...]{line[-side:]}"
        room -= len(line) + 1
        if room < 0:
            break
        kept.append(line)
    return kept


def _size(lines: list[str]) -> int:
    return sum(map(len, lines)) + len(lines)


def keep(shell: Shell, stem: str, data: bytes | str) -> str:
    """Save in a new file, and give its path. Raises OSError."""
    with shell.fs.tree.lock:
        path = next(
            path for number in count(1) if not shell.fs.lookup(path := f"/tmp/{stem}-{number}.txt", follow=False)
        )
        try:
            shell.write(path, data)
        except LimitExceeded as error:
            raise OSError(str(error)) from None
    return path


def _save(data: bytes, shell: Shell, stem: str) -> str:
    try:
        return f"All of it is saved in {keep(shell, stem, data)} "
    except OSError as error:
        return f"It could not be saved: {str(error)[:100]}"
