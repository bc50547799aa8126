"""One run of a program: its two spaces, its files, and the cycle that feeds it lines."""

from __future__ import annotations

from vcli.core.streams import BLOCK
from vcli.lib.problems import Failure
from vcli.lib.text import decode, encode
from vcli.verbs.sed.streams import Input, Output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from vcli.core.call import Call
    from vcli.core.streams import Channel
    from vcli.lib.regex import Regex
    from vcli.verbs.sed.program import Program

# A step gives None to go on, the index of the step to go to, or one of these to end the cycle.
END, DELETE, QUIT = -1, -2, -3
LARGE_BLOCK = 1024  # characters from which on it pays to try a block as a whole


class Run:
    input: Input
    output: Output
    space: str
    terminated: bool
    line_number: int

    def __init__(self, call: Call, program: Program, codec: str) -> None:
        self.call = call
        self.budget = call.budget
        self.program = program
        self.codec = codec
        self.separator = "\0" if call.options.null_data else "\n"
        self.quiet: bool = call.options.quiet or program.script.quiet
        self.space = self.hold = ""
        self.terminated = self.hold_terminated = True  # whether the space had its separator in the input
        self.line_number = 0  # it may fall behind once no command can tell
        self._stretch = LARGE_BLOCK  # characters to take line by line, where a block could not be edited to its end
        self.replaced = False
        self.status: int | None = None  # set by q and Q
        self.last_regex: Regex | None = None
        self.ranges: dict[int, int] = {}  # by step: see addresses.Range
        self.appended: list[Callable[[], None]] = []  # what is to be written when the cycle ends
        self.read_files: dict[str, Channel | None] = {}
        self.output = self.stdout = Output(call.stdout, self.separator)
        self.files = {name: self._create(name) for name in dict.fromkeys(program.script.output_files)}

    def _create(self, name: str) -> Output:
        if name == "/dev/stdout":
            return self.stdout
        try:
            return Output(self.call.open(name, "w"), self.separator, holds=0)
        except OSError as error:
            raise Failure(f"couldn't open file {name}: {error.strerror}", 4) from None

    def process(self, sources: Iterable[Channel], output: Output) -> None:
        """Run the program over the sources as one stream, whose lines are numbered from 1."""
        self.output = output
        self.input = Input(sources, self.separator, self.codec, self._flush)
        self.line_number, self.hold = 0, ""
        self.ranges.clear()
        self.read_files.clear()
        try:
            while self.status is None and (text := self.input.next_block()) is not None:
                self.input.queue(self._after_whole_block(text) if len(text) > LARGE_BLOCK else text)
                self._cycles()
        finally:
            self._flush()
        if self.status is not None:
            self.input.give_back(from_pipe_too=self.call.options.unbuffered)
        del self.input  # it refers back here, which would keep the shell until a collection

    def _flush(self) -> None:
        self.output.flush()
        self.stdout.flush()

    def _after_whole_block(self, text: str) -> str:
        """Edit the first lines at once, as far as the program allows, and give those to take line by line."""
        done = self.program.blocks.edit(self, text) if self.separator == "\n" else 0
        # Each try looks through all the rest of the block, so while tries gain little they get rarer.
        self._stretch = LARGE_BLOCK if done > 16 * LARGE_BLOCK else min(4 * self._stretch, BLOCK)
        if (end := text.find(self.separator, done + self._stretch)) < 0:
            return text[done:]
        self.input.put_off(text[end + 1 :])
        return text[done:end]

    def _cycles(self) -> None:
        """Run a cycle for each line at hand."""
        steps, pending, write, tick = self.program.steps, self.input.pending, self.output.line, self.budget.tick
        count, source = len(steps), self.input
        while pending:
            self.space = pending.pop()
            self.terminated = True if pending else source.terminated
            self.line_number += 1
            self.replaced = False
            at = 0
            while 0 <= at < count:
                applies, act = steps[at]
                at += 1
                if (applies is None or applies(self)) and (jump := act(self)) is not None:
                    if 0 <= jump < at:
                        tick()
                    at = jump
            if at >= END and not self.quiet:
                write(self.space, self.terminated)
            if at == QUIT:
                return
            if self.appended:
                self.write_appended()
            if not self.line_number & 15:
                tick()

    def next_line(self) -> str:
        """For n and N. There must be one."""
        source = self.input
        if self.appended:
            self.write_appended()
        if not source.pending:
            source.queue(source.next_block() or "")
        line = source.pending.pop()
        self.terminated = True if source.pending else source.terminated
        self.line_number += 1
        self.replaced = False
        return line

    def write_appended(self) -> None:
        for write in self.appended:
            write()
        self.appended.clear()

    def append(self, write: Callable[[], None]) -> None:
        self.budget.check_size(len(self.appended) * 256)
        self.appended.append(write)

    def add_line(self, line: str) -> None:
        """Append to the pattern space. A string that only a local holds grows in place, so a loop of N is linear."""
        self.budget.check_size(len(self.space) + len(line))
        space, self.space = self.space, ""
        space += self.separator + line
        self.space = space

    def regex(self, given: Regex | None) -> Regex:
        """The regex to use now: an empty one stands for the last that was used."""
        self.last_regex = given or self.last_regex
        if self.last_regex is None:
            raise Failure("-e expression #1, char 0: no previous regular expression")
        return self.last_regex

    def shell(self, command_line: str) -> str:
        return decode(self.call.capture(["sh", "-c", decode(encode(command_line))])[1])
