"""Standard output, and the files and commands that a program opens by name."""

from __future__ import annotations

from contextlib import suppress

from vcli.core.streams import BLOCK, BytesSource, Capture, Channel
from vcli.lib.text import encode
from vcli.verbs.awk.reading import ERRNO, Reader
from vcli.verbs.awk.values import Fatal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.verbs.awk.machine import Machine

_BUFFER_SIZE = 4096  # gawk holds back this much, which decides the order of output that shares a destination


class Output:
    """Printing appends to `parts`."""

    __slots__ = ("channel", "parts")

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.parts: list[str] = []

    def flush(self, least: int = 0) -> None:
        """Write what is held, if it is more than `least` characters."""
        size = sum(map(len, self.parts)) if self.parts else 0
        if size > least:
            parts = self.parts[:] if size > 16 * BLOCK else ["".join(self.parts)]
            self.parts.clear()
            for part in parts:
                self.channel.write(encode(part))


class Files:
    """A command that is printed to runs when it is closed; one that is read from runs to its end when it is opened."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._call = call = machine.call
        self.stdout = Output(call.stdout)
        self.stderr = Output(call.stderr)
        self.readers: dict[str, Reader] = {}
        self._outputs: dict[str, Output] = {}
        self._command_inputs: dict[str, Capture] = {}
        self._coprocesses: set[str] = set()
        self._statuses: dict[str, int] = {}

    def output(self, name: str, redirection: str) -> Output:
        return self._outputs.get(name) or self._open_output(name, redirection)

    def reader(self, name: str, redirection: str) -> Reader | None:
        """None, with ERRNO set, if it cannot be opened."""
        if name not in self.readers:
            _check_name(name, redirection)
            try:
                path = self._machine.for_shell(name)
                channel = self._call.input(path) if redirection == "<" else self._output_of(name)
            except OSError as error:
                self._machine.slots[ERRNO] = error.strerror
                return None
            self.readers[name] = Reader(channel, self._machine)
        return self.readers[name]

    def system(self, command: str) -> int:
        self.flush()
        return self._run(command) if command else 0

    def flush(self, least: int = 0) -> None:
        self.stdout.flush(least)
        for output in self._outputs.values():
            output.flush(least)

    def flush_full_buffers(self) -> None:
        self.flush(_BUFFER_SIZE)

    def flush_one(self, name: str) -> int:
        if output := self._outputs.get(name) or self._standard(name):
            output.flush()
            return 0
        self._machine.warn(f"fflush: `{name}' is not an open file, pipe or co-process")
        return -1

    def close(self, name: str) -> int:
        if name not in self._outputs and name not in self.readers:
            self._machine.slots[ERRNO] = "close of redirection that was never opened"
            return -1
        self.stdout.flush()
        if name in self._outputs:
            return self._close_output(name)
        del self.readers[name]
        return self._statuses.pop(name, 0)

    def close_all(self) -> None:
        for name in reversed(list(self._outputs)):
            self._close_output(name)
        self.stdout.flush()

    def salvage(self) -> None:
        """After a Stop, write what was printed. It goes past the Channel, whose tick would stop it again."""
        for output in (self.stdout, *self._outputs.values()):
            with suppress(OSError):
                for part in output.parts:
                    output.channel.stream.write(encode(part), output.channel.budget)

    def _standard(self, name: str) -> Output | None:
        return self.stdout if name in ("/dev/stdout", "-") else self.stderr if name == "/dev/stderr" else None

    def _open_output(self, name: str, redirection: str) -> Output:
        _check_name(name, redirection)
        if redirection[0] == "|":
            self.flush()
            self._command_inputs[name] = held = Capture(self._call.budget.limits)
            if redirection == "|&":
                self._coprocesses.add(name)
            output = Output(Channel(held, self._call.budget))
        else:
            try:
                path, mode = self._machine.for_shell(name), "w" if redirection == ">" else "a"
                output = self._standard(name) or Output(self._call.open(path, mode))
            except OSError as error:
                raise Fatal(f"cannot redirect to `{name}': {error.strerror}") from None
        self._outputs[name] = output
        return output

    def _close_output(self, name: str) -> int:
        if name in self._coprocesses:
            self._output_of(name)
            return self._statuses.pop(name)
        self._outputs.pop(name).flush()
        held = self._command_inputs.pop(name, None)
        return self._run(name, held.value()) if held else 0

    def _output_of(self, command: str) -> Channel:
        stdin = None
        if command in self._coprocesses:
            self._coprocesses.remove(command)
            self._outputs.pop(command).flush()
            stdin = self._command_inputs.pop(command).value()
        output = Capture(self._call.budget.limits)
        self._statuses[command] = self._run(command, stdin, output)
        return Channel(BytesSource(output.value()), self._call.budget)

    def _run(self, command: str, stdin: bytes | None = None, stdout: Capture | None = None) -> int:
        argv = ["sh", "-c", self._machine.for_shell(command)]
        return self._call.run(argv, stdin=stdin, stdout=stdout, env=self._machine.environment())


def _check_name(name: str, redirection: str) -> None:
    if not name:
        raise Fatal(f"expression for `{redirection}' redirection has null string value")
