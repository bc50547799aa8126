"""What a reply asks for: commands to run, an answer, or neither."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from vcli.agent import corrections
from vcli.agent.prose import is_offer, is_sentence, purpose
from vcli.agent.task import Line
from vcli.agent.written_calls import find_call, read_written
from vcli.lib.single_tool import TOOL_NAME
from vcli.limits import LimitExceeded
from vcli.model.conversation import ToolCall
from vcli.model.thoughts import MARKER, without_thoughts
from vcli.syntax import ParseError, is_incomplete
from vcli.syntax.parser import Parser

_INLINE_SHELLCMD = re.compile(r"(?<![/\w])(?P<wrap>)(?P<name>SHELLCMD):")
_FENCE = re.compile(r"^[ \t]*(?P<ticks>`{3,})[ \t]*(?P<language>[\w+-]*)[ \t]*$", re.MULTILINE)
_SHELL_LANGUAGES = ("bash", "sh", "shell", "zsh", "console", "")
_NEXT_LINE = re.compile(r"(?P<blank>\s*\n)?(?P<line>.+)")
_MADE_UP_RESULT = re.compile(r"^(?:\(no output\)|(?:Output|Stdout|Stderr):.*|Exit status: \d+)$", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Answer:
    text: str


def read_text(reply: str, protocol: str) -> Line | Answer | None:
    """The command or the answer in a reply's text. With the tool, only a marker that opens the reply counts."""
    text = without_thoughts(reply).replace("\r\n", "\n").strip()
    marker = MARKER.search(text)
    call = find_call(text)
    if protocol == "tool" and not (marker and marker.start() == 0):
        return _written(text, call, protocol) if call else Answer(text)
    if marker is None and "/SHELLCMD" in text:
        marker = _INLINE_SHELLCMD.search(text)
    fence = _shell_fence(text)
    if call and not marker and not (fence and fence.start() < call.start()):
        return _written(text, call, protocol)
    if fence and (marker is None or _is_block_a_command(text, fence, marker)):
        line, after = _fenced(text, fence)
        words_after = MARKER.split(_FENCE.split(after.strip().lstrip("`"))[0])[0]
        meant = purpose(_words_before(text, fence), line.command, words_after)
        if meant == "run" or line.refusal:
            return line
        if meant == "unclear" or marker is None or marker["name"] != "DONE":
            return None
    elif fence and marker and marker["name"] != "DONE" and not text[fence.end() : marker.start()].strip():
        if fence.start() < marker.start() and purpose(_words_before(text, fence), "", "") == "show":
            return None
    if not marker or (marker["name"] != "DONE" and is_offer(text[: marker.start()])):
        return None
    return _marked(text, marker)


def read_call(call: ToolCall) -> Line:
    command = (call.parsed or {}).get("command")
    if call.name.removeprefix("functions.").partition("<|")[0].strip() != TOOL_NAME:  # as gpt-oss may spell it
        return Line("", "model", corrections.UNKNOWN_TOOL.format(name=call.name))
    if not isinstance(command, str) or not command.strip():
        return Line("", "model", corrections.BAD_ARGUMENTS.format(arguments=call.arguments[:200]))
    return Line(command, "model")


def _written(text: str, opening: re.Match[str], protocol: str) -> Line:
    """It is never the answer."""
    written = text[opening.start() :]
    call = None if purpose(text[: opening.start()].partition("```")[0], "", "") == "show" else read_written(written)
    line = read_call(call) if call else None
    if not line or line.refusal:
        return Line("", "model", corrections.for_unread_call(protocol))
    line.remark = corrections.FIRST_CALL_ONLY if written.count(TOOL_NAME) > 1 + line.command.count(TOOL_NAME) else ""
    return line


def _words_before(text: str, fence: re.Match[str]) -> str:
    """Without the blocks in other languages."""
    return re.sub(r"(?s)```.*?```", "", text[: fence.start()])


def _shell_fence(text: str) -> re.Match[str] | None:
    """The first fence that opens a shell block."""
    openings = list(_FENCE.finditer(text))[::2]
    return next((fence for fence in openings if fence["language"].lower() in _SHELL_LANGUAGES), None)


def _is_block_a_command(text: str, fence: re.Match[str], marker: re.Match[str]) -> bool:
    """Beside a marker, a block counts only if it names its language and comes before DONE, or holds it as data."""
    if marker.start() < fence.start():
        return False
    between = text[fence.end() : marker.start()]
    if _FENCE.search(between):
        return marker["name"] == "DONE" and bool(fence["language"])
    return is_incomplete(between)


def _marked(text: str, marker: re.Match[str]) -> Line | Answer:
    rest = text[marker.end() :].strip()
    is_wrapped = marker["wrap"] and marker[0].count(marker["wrap"]) == 1
    if marker["name"] == "DONE":
        is_fenced = len(_FENCE.findall(text[: marker.start()])) % 2
        return Answer(rest.removesuffix("```" if is_fenced else marker["wrap"] if is_wrapped else "").strip())
    if marker["name"] == "SHELLCMD":
        rest = rest.partition("/SHELLCMD")[0].strip()
    if fence := _FENCE.match(rest):
        return _fenced(rest, fence)[0]
    command, after = _up_to(rest, _FENCE, MARKER, _MADE_UP_RESULT)
    if is_wrapped and re.search(rf"{re.escape(marker['wrap'])}\n", command):
        command = command.partition(marker["wrap"] + "\n")[0]  # what follows is outside the wrapping
    command, prose = _before_prose(command)
    if is_wrapped:
        command = command.removesuffix(marker["wrap"])
    elif quoted := re.fullmatch(r"(`+)([^`]+)\1", command):
        command = quoted[2]
    line = _line(command, after)
    line.remark = line.remark or (corrections.PROSE_ENDS_IT if "\n" in prose else "")
    return line


def _before_prose(text: str) -> tuple[str, str]:
    """Cut a script at the first sentence that stands where a command could start."""
    for end in _command_ends(text):
        if following := _NEXT_LINE.match(text, end):
            if is_sentence(following["line"], text, stands_apart=bool(following["blank"])):
                return text[:end].strip(), text[end:].strip()
    return text, ""


def _command_ends(script: str) -> Iterator[int]:
    """Where each line of whole commands ends, with its here-documents. The parser reads no further ahead."""
    parser = Parser(script)
    with suppress(ParseError, LimitExceeded, RecursionError):  # running it will say so
        while parser.next_command():
            yield parser.position


def _fenced(text: str, fence: re.Match[str]) -> tuple[Line, str]:
    """With the text that follows, from the closing fence on."""
    command, after = _up_to(text[fence.end() :], _FENCE, MARKER)
    if fence["language"] == "console" or command.startswith("$ "):
        command = "\n".join(line[2:] for line in command.splitlines() if line.startswith("$ ")) or command
    if not after and command.endswith(fence["ticks"]):
        command, after = command.removesuffix(fence["ticks"]), fence["ticks"]
    line = _line(command, after)
    line.remark = line.remark if after else corrections.OPEN_FENCE
    return line, after


def _up_to(text: str, *endings: re.Pattern[str]) -> tuple[str, str]:
    """Cut a command at the first ending that is not inside one of its quotes or here-documents."""
    starts = sorted(match.start() for ending in endings for match in ending.finditer(text))
    end = next((start for start in starts if not is_incomplete(text[:start])), len(text))
    return text[:end].strip(), text[end:]


def _line(command: str, after: str) -> Line:
    if not command.strip():
        return Line("", "model", corrections.NO_COMMAND)
    return Line(command, "model", remark=corrections.ONE_AT_A_TIME if MARKER.search(after) or _is_block(after) else "")


def _is_block(after: str) -> bool:
    return len(_FENCE.findall(after)) > 1
