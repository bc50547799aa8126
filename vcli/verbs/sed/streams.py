"""sed's input and outputs, as lines of text. A last line with no newline comes out with none."""

from __future__ import annotations

from errno import EISDIR

from vcli.core.streams import BLOCK, FileStream
from vcli.lib.text import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from vcli.core.call import Call
    from vcli.core.streams import Channel


class Output:
    def __init__(self, channel: Channel, separator: str, holds: int = BLOCK) -> None:
        self._channel = channel
        self._separator = separator
        self._holds = self._room = holds
        self._lines: list[str] = []
        self._owes_separator = False  # the last line had none, which is made up for if more follows

    def line(self, text: str, terminated: bool = True) -> None:
        if terminated:
            self._lines.append(text)
            self._room -= len(text) + 1
            if self._room < 0:
                self.flush()
        else:
            self.flush()
            self._write(text)
            self._owes_separator = True

    def text(self, text: str) -> None:
        """Write this as it is, at the start of a line."""
        if text.endswith(self._separator):
            self.line(text[:-1])
        else:
            self.flush()
            self._write(text)

    def flush(self) -> None:
        if self._lines:
            lines, self._lines, self._room = self._lines, [], self._holds
            self._write(self._separator.join([*lines, ""]))

    def _write(self, text: str) -> None:
        owed, self._owes_separator = self._separator * self._owes_separator, False
        self._channel.write(encode(owed + text))


class Input:
    """The lines of some sources, as one stream. `before_waiting` is called before each block is fetched.

    `pending` holds the rest of the present block, last line first.
    """

    def __init__(
        self, sources: Iterable[Channel], separator: str, codec: str, before_waiting: Callable[[], None]
    ) -> None:
        self.pending: list[str] = []
        self.name = "-"
        self.terminated = True  # whether the block's last line had its separator
        self._separator = separator
        self._codec = codec
        self._before_waiting = before_waiting
        self._blocks = ((source, block) for source in sources for block in source.blocks(separator.encode()))
        self._source: Channel | None = None
        self._ahead: tuple[Channel, bytes] | None = None

    def at_end(self) -> bool:
        if not self.pending and not self._ahead:
            self._before_waiting()
            self._ahead = next(self._blocks, None)
        return not (self.pending or self._ahead)

    def next_block(self) -> str | None:
        """The next lines, without their last separator. Call it only when nothing is `pending`."""
        if self.at_end() or not self._ahead:
            return None
        (self._source, block), self._ahead = self._ahead, None
        self.name = self._source.name
        self.terminated = block[-1] == ord(self._separator)
        return str(memoryview(block)[:-1] if self.terminated else block, self._codec, "surrogateescape")

    def put_off(self, text: str) -> None:
        """Make the last lines of the present block the next block."""
        assert self._source
        self._ahead, self.terminated = (self._source, encode(text + self._separator * self.terminated)), True

    def queue(self, text: str) -> None:
        self.pending += reversed(text.split(self._separator))

    def give_back(self, from_pipe_too: bool) -> None:
        """Leave the lines that were not used for whoever reads the same stream next."""
        if self._source and (from_pipe_too or isinstance(self._source.stream, FileStream)):
            if self._ahead:
                self._ahead[0].unread(self._ahead[1])
            if self.pending:
                ending = self._separator * self.terminated
                self._source.unread(encode(self._separator.join(reversed(self.pending)) + ending))


def open_inputs(call: Call, names: Iterable[str]) -> Iterator[Channel]:
    for name in names:
        try:
            yield call.input(name)
        except OSError as error:
            if error.errno == EISDIR:
                call.error(f"read error on {name}: Is a directory", 4)
            else:
                call.error(f"can't read {name}: {error.strerror}", 2)
