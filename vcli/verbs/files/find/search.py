"""The state of one run of find, and the table that its tests, actions and options enter themselves in."""

from __future__ import annotations

from time import time

from vcli.core.options import Option
from vcli.core.walk import NEVER
from vcli.lib.text import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from vcli.core.call import Call
    from vcli.core.streams import Channel
    from vcli.core.walk import Entry

    Test = Callable[[Entry], object]  # only the truth of the result counts
    Builder = Callable[..., Test | None]
    AnyBuilder = TypeVar("AnyBuilder", bound=Builder)

DAY = 86400
PRIMARIES: dict[str, tuple[Option, Builder]] = {}


def primary(*names: str, value: str | None = None, help: str) -> Callable[[AnyBuilder], AnyBuilder]:
    """Declare a test, an action or an option. `builder(search, name, *values)` gives its Test; an option has none."""

    def declare(builder: AnyBuilder) -> AnyBuilder:
        PRIMARIES.update(dict.fromkeys(names, (Option(*names, value=value, help=help), builder)))
        return builder

    return declare


class Quit(Exception):
    pass


class Output:
    """Gathers small pieces of text, to write them in one go."""

    __slots__ = ("_channel", "_pieces", "_size")

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._pieces: list[str] = []
        self._size = 0

    def write(self, text: str) -> bool:
        self._pieces.append(text)
        self._size += len(text)
        if self._size > 16384:
            self.flush()
        return True

    def flush(self) -> None:
        if self._pieces:
            text, self._pieces, self._size = "".join(self._pieces), [], 0
            self._channel.write(encode(text))


class Search:
    def __init__(self, call: Call) -> None:
        self.call = call
        self.fs = call.fs
        self.budget = call.budget
        self.follow = NEVER
        self.min_depth = 0
        self.max_depth = -1
        self.contents_first = False
        self.regex_type = "emacs"
        self.now = time()
        self.end_of_day = self.now  # ages are counted back from here
        self.starts = ["."]
        self.has_operands = False
        self.start = ""  # the one being walked
        self.has_action = False
        self.at_end: list[Callable[[], object]] = []
        self.stdout = Output(call.stdout)
        self.outputs = {"/dev/stdout": self.stdout}

    def flush(self) -> None:
        for output in self.outputs.values():
            output.flush()

    def error(self, message: str) -> None:
        self.flush()
        self.call.error(message)
