"""`-i inplace`: what is printed while a file is read replaces that file."""

from __future__ import annotations

from vcli.core.streams import Capture, Channel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.verbs.awk.machine import Machine


class InPlace:
    """A file changes only in `finish`, so a fatal error leaves it as it was."""

    def __init__(self, machine: Machine, suffix: str) -> None:
        self._machine = machine
        self._suffix = suffix
        self._editing: tuple[str, Capture] | None = None

    def start(self, name: str) -> None:
        machine = self._machine
        if name == "-" or not machine.call.fs.is_file(name):
            machine.warn(f"inplace::begin: disabling in-place editing for invalid FILENAME `{name}'")
            return
        self._editing = name, Capture(machine.budget.limits)
        self._print_to(Channel(self._editing[1], machine.budget))

    def finish(self) -> None:
        if not self._editing:
            return
        call = self._machine.call
        (name, output), self._editing = self._editing, None
        self._print_to(call.stdout)
        if self._suffix:
            call.fs.write_bytes(name + self._suffix, call.fs.read_bytes(name), call.fs.stat(name).mode)
        call.fs.write_bytes(name, output.value())

    def _print_to(self, channel: Channel) -> None:
        stdout = self._machine.files.stdout
        stdout.flush()
        stdout.channel = channel
