"""Two texts as diff sees them: which lines count as equal, and which changes are worth showing."""

from __future__ import annotations

from vcli.lib.linediff import find_changes, lines_of
from vcli.lib.problems import Failure
from vcli.lib.text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from vcli.core.call import Call
    from vcli.core.options import Options
    from vcli.lib.linediff import Change

_SPACES = b" \t\n\r\v\f"
_AS_SPACES = bytes.maketrans(_SPACES, b" " * len(_SPACES))


def line_test(call: Call, patterns: Sequence[str]) -> Callable[[bytes], bool]:
    """Whether a line matches any of some basic regexes."""
    from vcli.lib.regex import RegexError, compile_regex

    try:
        regexes = [compile_regex(text, "basic", ignore_case=call.options.ignore_case) for text in patterns]
    except RegexError as error:
        raise Failure(str(error), 2) from None
    return lambda line: any(regex.test(decode(line.removesuffix(b"\n")), call.budget) for regex in regexes)


def squeezed(line: bytes) -> bytes:
    """With one space for each run of white space, and none at the end."""
    line = line.rstrip().translate(_AS_SPACES)
    while len(shorter := line.replace(b"  ", b" ")) < len(line):
        line = shorter
    return line


def line_key(options: Options) -> Callable[[bytes], bytes] | None:
    """What is left of a line once the differences to ignore are taken out."""
    steps: list[Callable[[bytes], bytes]] = [bytes.lower] * options.ignore_case
    if options.ignore_all_space:
        steps.append(lambda line: line.translate(None, _SPACES))
    elif options.ignore_space_change:
        steps.append(squeezed)
    else:
        steps += [bytes.rstrip] * options.ignore_trailing_space
        steps += [lambda line: line.expandtabs(options.tabsize)] * options.ignore_tab_expansion
    if len(steps) < 2:
        return steps[0] if steps else None

    def key(line: bytes) -> bytes:
        for step in steps:
            line = step(line)
        return line

    return key


class Comparison:
    def __init__(self, call: Call, old: bytes, new: bytes, context: int) -> None:
        options = self.options = call.options
        self.call = call
        self.context = context
        self.old, self.new = lines_of(old, call.budget), lines_of(new, call.budget)
        if options.ignore_tab_expansion:
            call.budget.check_size((old.count(b"\t") + new.count(b"\t")) * options.tabsize)
        horizon = max(context, options.horizon_lines)
        self.changes = find_changes(self.old, self.new, call.budget, horizon, options.minimal, line_key(options))
        self._is_ignored = line_test(call, options.ignore_matching_lines) if options.ignore_matching_lines else None
        self._trims_ends = options.ignore_all_space or options.ignore_space_change or options.ignore_trailing_space

    def is_trivial(self, change: Change) -> bool:
        """Whether -B and -I hide all of its lines."""
        if not (self._is_ignored or self.options.ignore_blank_lines):
            return False
        start, end, first, last = change
        return all(map(self._is_trivial_line, self.old[start:end] + self.new[first:last]))

    def _is_trivial_line(self, line: bytes) -> bool:
        self.call.tick()
        if self.options.ignore_blank_lines and (line.isspace() if self._trims_ends else line == b"\n"):
            return True
        return self._is_ignored is not None and self._is_ignored(line)

    def real_changes(self) -> list[Change]:
        return [change for change in self.changes if not self.is_trivial(change)]
