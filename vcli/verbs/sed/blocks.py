"""Edits a whole block of lines a command at a time, where that comes to the same as a line at a time.

It does for s, y, d, p and a last a, i or c, under a regex, a step, or an address that is the same for every line.
Commands that no line reaches do not matter. Where that changes, the lines before are edited and the rest are left.
"""

from __future__ import annotations

from vcli.lib.regex.blocks import BlockReplacer
from vcli.lib.regex.lines import LineMatcher
from vcli.lib.text import in_blocks
from vcli.verbs.sed.addresses import OPEN, UNOPENED, first_state
from vcli.verbs.sed.script import LAST, LINE, MATCH, STEP, CaseChange

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from vcli.limits import Budget
    from vcli.verbs.sed.run import Run
    from vcli.verbs.sed.script import Address, Command, Script, Substitution


class _LineByLine(Exception):
    """The block cannot be edited as a whole, though its first `lines` may be. It has left no trace."""

    def __init__(self, lines: int = 0) -> None:
        self.lines = lines


class _Replacement:
    """An s command, for blocks."""

    def __init__(self, substitution: Substitution) -> None:
        self._template = [part for part in substitution.template if not isinstance(part, CaseChange)]
        prints_some = substitution.prints and substitution.occurrence > 1  # `matcher` would pick too many lines
        plain = not (substitution.executes or substitution.file or prints_some)
        if not substitution.regex or not plain or len(self._template) < len(substitution.template):
            raise _LineByLine
        self._regex = substitution.regex
        self._every, self._skipped = substitution.every, substitution.occurrence - 1
        self._replacers: dict[bool, BlockReplacer] = {}
        self.matcher = LineMatcher(self._regex)
        self.adds_lines = any("\n" in part for part in self._template if isinstance(part, str))

    def apply(self, text: str, budget: Budget) -> str:
        is_ascii = text.isascii()
        if is_ascii not in self._replacers:
            self._replacers[is_ascii] = BlockReplacer(self._regex, self._template, self._every, is_ascii, self._skipped)
        if (new := self._replacers[is_ascii].replace(text, budget)) is None:
            raise _LineByLine
        return new


class BlockEditor:
    """A `text` is lines with newlines between them, or None once all are deleted."""

    def __init__(self, script: Script) -> None:
        self._script = script
        self._replacements: dict[int, _Replacement] = {}
        # Past the highest number in an address, lines need no counting, unless something else goes by their numbers.
        addresses = [address for command in script.commands for address in (command.start, command.end) if address]
        self._last_number = max((address.number for address in addresses), default=0)
        self._always_counts = any(address.kind not in (LINE, LAST, MATCH) for address in addresses) or any(
            command.name == "=" for command in script.commands
        )

    def edit(self, run: Run, text: str) -> int:
        """Edit and write as many of the first lines as can be, but never the last. Give where the others start."""
        end = -1 if self._script.reuses_regex else text.rfind("\n")
        while end >= 0:
            counts = self._always_counts or run.line_number < self._last_number
            lines = range(run.line_number + 1, run.line_number + (text.count("\n", 0, end) if counts else 0) + 2)
            try:
                printed = self._printed(run, text[:end], lines)
            except _LineByLine as stop:
                end = len(text) - len(text.split("\n", stop.lines)[-1]) - 1
                continue
            if printed is not None:
                run.output.line(printed)
            run.line_number = lines[-1]
            break
        return end + 1

    def _printed(self, run: Run, block: str, lines: range) -> str | None:
        commands = self._script.commands
        text: str | None = block
        at = 0
        while at < len(commands) and text is not None:
            run.budget.tick()
            command = commands[at]
            reach = _reach(run, command, at, text, lines)
            if command.name == "{" and reach is not None:
                at = at + 1 if reach else command.target
                continue
            if reach is not False:
                prints = command.name == "p" or (command.name == "s" and command.substitution.prints)
                if prints and run.quiet and at + 1 == len(commands):
                    return self._print(run, command, at, text, reach)
                if prints:
                    raise _LineByLine
                text = self._apply(run, command, at, text, reach)
            at += 1
        return None if run.quiet else text

    def _replacement(self, command: Command, at: int) -> _Replacement:
        if at not in self._replacements:
            self._replacements[at] = _Replacement(command.substitution)
        return self._replacements[at]

    def _print(self, run: Run, command: Command, at: int, text: str, reach: bool | None) -> str | None:
        shown = text if reach else _selected(run, command, text, others=False)
        if command.name == "p" or shown is None:
            return shown
        replacement = self._replacement(command, at)
        lines = replacement.matcher.select(shown, run.budget)
        return replacement.apply("\n".join(lines), run.budget) if lines else None

    def _apply(self, run: Run, command: Command, at: int, text: str, reach: bool | None) -> str | None:
        if command.name == "d":
            return None if reach else _selected(run, command, text, others=True)
        if command.name == "y" and reach and 10 not in command.table and "\n" not in command.table.values():
            return in_blocks(text, lambda part: part.translate(command.table), run.budget)
        if _adds_text_last(run, command, at):
            return _with_text(run, command, text, reach)
        if command.name != "s":
            raise _LineByLine
        replacement = self._replacement(command, at)
        if replacement.adds_lines and not (reach and at + 1 == len(self._script.commands)):
            raise _LineByLine
        if reach:
            return replacement.apply(text, run.budget)
        lines = text.split("\n")
        if chosen := _chosen(run, command, text):
            changed = replacement.apply("\n".join([lines[index] for index in chosen]), run.budget)
            for index, line in zip(chosen, changed.split("\n"), strict=True):
                lines[index] = line
        return "\n".join(lines)


def _adds_text_last(run: Run, command: Command, at: int) -> bool:
    """Whether the lines that an a, i or c command writes can simply stand among the others."""
    if command.name not in "aic" or (command.name == "c" and command.end):
        return False
    return bool(command.text) and not run.quiet and at + 1 == len(run.program.steps)


def _with_text(run: Run, command: Command, text: str, reach: bool | None) -> str:
    lines, added = text.split("\n"), command.text[:-1]
    chosen = range(len(lines)) if reach else _chosen(run, command, text)
    if len(text) + len(chosen) * len(command.text) > run.budget.limits.value_bytes:
        raise _LineByLine
    before, after = (command.text, "") if command.name == "i" else ("", "\n" + added)
    for index in chosen:
        lines[index] = added if command.name == "c" else before + lines[index] + after
    return "\n".join(lines)


def _chosen(run: Run, command: Command, text: str, others: bool = False) -> Sequence[int]:
    """Which of the lines the command's one address picks, counting from 0."""
    address = command.start
    assert address
    if address.kind == MATCH:
        return address.matcher.indexes(text, run.budget, command.negated != others)
    count, first = text.count("\n") + 1, address.number - run.line_number - 1
    picked = range(max(first, first % address.step), count, address.step)
    return [index for index in range(count) if index not in picked] if command.negated != others else picked


def _selected(run: Run, command: Command, text: str, others: bool) -> str | None:
    if command.start and command.start.kind == MATCH:
        lines = command.start.matcher.select(text, run.budget, invert=command.negated != others)
    else:
        lines = list(map(text.split("\n").__getitem__, _chosen(run, command, text, others)))
    return "\n".join(lines) if lines else None


def _reach(run: Run, command: Command, index: int, text: str, lines: range) -> bool | None:
    """Whether the command applies to all the lines or to none. None if its one address decides for each."""
    start, end = command.start, command.end
    if not start:
        return not command.negated
    if not end:
        picks = start.kind == MATCH or (start.kind == STEP and text.count("\n") + 1 == len(lines))  # none is deleted
        if picks and (command.name in "sdp" or _adds_text_last(run, command, index)):
            return None
        _expect_no(start, text, lines, run.budget)
        return command.negated
    state = run.ranges.get(index, first_state(start))
    if state > OPEN or (state == UNOPENED and start.kind == LINE):
        if (turn := state if state > OPEN else start.number) <= lines[-1]:
            raise _LineByLine(max(turn - lines.start, 0))
    elif state == OPEN or start.kind != LINE:
        _expect_no(end if state == OPEN else start, text, lines, run.budget)
    return (state >= OPEN) != command.negated


def _expect_no(address: Address, text: str, lines: range, budget: Budget) -> None:
    """Give up at the first line that may match. Lines that were deleted only make that seem earlier."""
    if address.kind == MATCH:
        if matching := address.matcher.select(text, budget):
            raise _LineByLine(text.count("\n", 0, text.index(matching[0])))
    elif address.kind == LINE:
        if (number := address.number or 1) in lines:
            raise _LineByLine(number - lines.start)
    elif address.kind != LAST:
        raise _LineByLine
