"""What a reply asks for: commands to run, an answer, or neither."""

from __future__ import annotations

import re
from dataclasses import dataclass

from vcli.agent import corrections
from vcli.agent.task import Line
from vcli.lib.single_tool import TOOL_NAME
from vcli.model.conversation import ToolCall
from vcli.model.thoughts import MARKER, without_thoughts
from vcli.syntax import is_incomplete

_INLINE_SHELLCMD = re.compile(r"(?<![/\w])(?P<wrap>)(?P<name>SHELLCMD):")
_FENCE = re.compile(r"^[ \t]*(?P<ticks>`{3,})[ \t]*(?P<language>[\w+-]*)[ \t]*$", re.MULTILINE)
_SHELL_LANGUAGES = ("bash", "sh", "shell", "zsh", "console", "")
_MADE_UP_RESULT = re.compile(r"^(?:\(no output\)|(?:Output|Stdout|Stderr):.*|Exit status: \d+)$", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Answer:
    text: str


def read_text(reply: str, protocol: str) -> Line | Answer | None:
    """The command or the answer in a reply's text. With the tool, only a marker that opens the reply counts."""
    text = without_thoughts(reply).replace("\r\n", "\n").strip()
    marker = MARKER.search(text)
    if protocol == "tool" and not (marker and marker.start() == 0):
        return Answer(text)
    if marker is None and "/SHELLCMD" in text:
        marker = _INLINE_SHELLCMD.search(text)
    fence = _shell_fence(text)
    if fence and (marker is None or _is_block_a_command(text, fence, marker)):
        return _fenced(text, fence)
    return _marked(text, marker) if marker else None


def read_call(call: ToolCall) -> Line:
    command = (call.parsed or {}).get("command")
    if call.name != TOOL_NAME:
        return Line("", "model", corrections.UNKNOWN_TOOL.format(name=call.name))
    if not isinstance(command, str) or not command.strip():
        return Line("", "model", corrections.BAD_ARGUMENTS.format(arguments=call.arguments[:200]))
    return Line(command, "model")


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
        return _fenced(rest, fence)
    command, after = _up_to(rest, _FENCE, MARKER, _MADE_UP_RESULT)
    if is_wrapped:
        command = command.removesuffix(marker["wrap"])
    elif quoted := re.fullmatch(r"(`+)([^`]+)\1", command):
        command = quoted[2]
    return _line(command, after)


def _fenced(text: str, fence: re.Match[str]) -> Line:
    command, after = _up_to(text[fence.end() :], _FENCE, MARKER)
    if fence["language"] == "console" or command.startswith("$ "):
        command = "\n".join(line[2:] for line in command.splitlines() if line.startswith("$ ")) or command
    if not after and command.endswith(fence["ticks"]):
        command, after = command.removesuffix(fence["ticks"]), fence["ticks"]
    line = _line(command, after)
    line.remark = line.remark if after else corrections.OPEN_FENCE
    return line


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
