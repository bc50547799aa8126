"""A call of the tool that came as text: the server had no parser for this model's way of writing one."""

from __future__ import annotations

import json
import re
from contextlib import suppress

from vcli.lib.single_tool import TOOL_NAME
from vcli.model.conversation import Json, ToolCall

_MARKUP = (
    r"<[|｜]*(?:\w+:|DSML[|｜]+)?(?:tool[_▁ ]?(?:calls?|use|code)|function(?:_?calls?|=| name=)|invoke |python_tag)"
    rf"|<[|｜]+DSML|<\|START_ACTION|\[TOOL_(?:CALLS?|REQUEST)\]|(?:<\|channel\|>\w+ )?\bto=functions\.|<{TOOL_NAME}[ >]"
)
_OPENING = re.compile(
    rf"(?<!`)(?:{_MARKUP})"
    rf"|^(?:```\w*\n)?[\[ ]*(?:\{{(?=[^`]{{0,200}}?[\"'](?:functions\.)?{TOOL_NAME}[\"'])(?=[^`]*command)"
    rf"|\{{\s*\"name\": *\"[\w.-]+\",\s*\"(?:arguments|parameters)\":\s*\{{\s*\"command\"|Action: *{TOOL_NAME}$"
    rf"|(?:print\(|functions\.|call:)?{TOOL_NAME} ?[({{])",
    re.MULTILINE | re.IGNORECASE,
)
_TAGGED_NAME = re.compile(r"""(?:<function=|(?:function|invoke) name=["']?|<tool_call>\s*(?=\w))([\w.-]+)""")
_TAGGED_COMMAND = re.compile(
    r"""(?:parameter(?:=| name=["'])command["']?[^>]*>|<arg_key>command</arg_key>\s*<arg_value>)"""
    r"(.*?)</[^<>]*(?:parameter|arg_value)>",
    re.DOTALL,
)


def find_call(text: str) -> re.Match[str] | None:
    """Where a call starts. One in backticks is only spoken of, unless it is a block that calls our tool."""
    found = _OPENING.search(text)
    is_fenced = found and text.count("```", 0, found.start()) % 2
    return None if is_fenced and TOOL_NAME not in text else found


def read_written(text: str) -> ToolCall | None:
    """The first call in text that starts with one, if it can be read beyond doubt."""
    named, brace = _TAGGED_NAME.search(text), text.find("{")
    if (tagged := _TAGGED_COMMAND.search(text)) and named and not 0 <= brace < tagged.start():
        return ToolCall("", named[1], json.dumps({"command": tagged[1].strip("\n")}))
    with suppress(ValueError, RecursionError):
        found: Json = json.JSONDecoder(strict=False).raw_decode(text, max(brace, 0))[0] if brace >= 0 else {}
        found = found["function"] if isinstance(found.get("function"), dict) else found
        if "command" in found and TOOL_NAME in text[:brace]:
            return ToolCall("", TOOL_NAME, json.dumps(found))
        arguments = next((found[key] for key in ("arguments", "parameters", "input", "args") if key in found), None)
        if isinstance(name := found.get("name"), str) and arguments:
            return ToolCall("", name, arguments if isinstance(arguments, str) else json.dumps(arguments))
    return None
