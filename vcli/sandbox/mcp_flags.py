"""From an MCP tool's schema to its flags and their help, and from a command's words to the tool's arguments."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Any

from vcli.core.call import Call
from vcli.core.options import HelpWanted, UsageError
from vcli.lib.mcp import Json
from vcli.lib.schema import is_of_type, referred
from vcli.lib.text import decode

ANY = ["string", "integer", "number", "boolean", "array", "object", "null"]


class _Field:
    def __init__(self, name: str, schema: Any, root: Json) -> None:
        self.name = name
        self.is_required = name in root.get("required", ())
        self._root = root
        self._forms = self._choices(schema, 0)
        self.types = [kind for form in self._forms for kind in _types_of(form)]

    @property
    def is_switch(self) -> bool:
        return set(self.types) - {"null"} == {"boolean"}

    @property
    def row(self) -> str:
        flag = f"--{self.name.replace('_', '-')}"
        values = [json.dumps(each).strip('"') for form in self._forms for each in form.get("enum", ())]
        kinds = "|".join(values or dict.fromkeys(kind.upper() for kind in self.types if kind != "null"))
        synopsis = f"{flag}, --no-{flag[2:]}" if self.is_switch else f"{flag} {kinds}"
        facts = [" ".join(str(form.get("description", "")).split()) for form in self._forms[:1]]
        facts += ["(required)"] * self.is_required
        facts += [
            f"(default {json.dumps(form['default'])})" for form in self._forms[:1] if form.get("default") is not None
        ]
        shapes = [form.get("properties") or form.get("items") for form in self._forms]
        facts += [f"Holds: {json.dumps(self._choices(shape, 0)[0])}" for shape in shapes if shape]
        return f"  {synopsis:<28}  {' '.join(filter(None, facts))}".rstrip()

    def read(self, texts: list[str]) -> Any:
        """A list is JSON, or its items come one to a flag."""
        if "array" not in self.types:
            return self._value(texts[-1], self.types)
        with suppress(ValueError, RecursionError):
            if len(texts) == 1 and isinstance(whole := json.loads(texts[0]), list):
                return whole
        items = next(form.get("items") for form in self._forms if "array" in _types_of(form))
        return [self._value(text, _Field(self.name, items, self._root).types) for text in texts]

    def _value(self, text: str, types: list[str]) -> Any:
        """Where text will do and the schema names it, it stays text: an id of 007 is not the number 7."""
        if "string" not in types or types == ANY:
            with suppress(ValueError, RecursionError):
                value = json.loads(text, parse_constant=int)
                if any(is_of_type(value, kind) for kind in types):
                    return value
        if "string" in types:
            return text
        wanted = " or ".join(kind for kind in types if kind != "null")
        raise UsageError(f"invalid --{self.name.replace('_', '-')} '{text[:200]}': it must be of type {wanted}", 2)

    def _choices(self, schema: Any, depth: int) -> list[Json]:
        """Its alternatives, each with the description that they share."""
        if not isinstance(schema, dict) or depth > 8:
            return [{}]
        inner = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf") or []
        with suppress(ValueError):
            inner = [referred(schema["$ref"], self._root)] if isinstance(schema.get("$ref"), str) else inner
        shared = {key: schema[key] for key in ("description", "default") if key in schema}
        return [form | shared for each in inner for form in self._choices(each, depth + 1)] or [schema]


def help_for(server: str, tool: Json) -> str:
    rows = [field.row for field in _fields(tool)]
    notes = "The required values may come without their flags, in order. A value of - is the piped input."
    head = f"Usage: {server} {tool['name']} [--FLAG VALUE]... | JSON-OBJECT"
    return "\n".join([head, (tool.get("description") or "").strip(), *(["", *rows, "", notes] if rows else [])])


def arguments_for(call: Call, tool: Json, args: list[str]) -> Json:
    """Only the types are checked here: the server judges the rest."""
    fields = _fields(tool)
    texts, operands = _sorted_out(args, {_plain(field.name): field for field in fields} | {f.name: f for f in fields})

    def filled(text: str) -> str:
        return decode(call.stdin.read()).removesuffix("\n") if text == "-" and call.has_own_input else text

    texts = {field: list(map(filled, given)) for field, given in texts.items()}
    operands, whole = list(map(filled, operands)), {}
    with suppress(ValueError, RecursionError):
        if len(operands) == 1 and isinstance(parsed := json.loads(operands[0]), dict):
            if not fields or parsed.keys() <= {field.name for field in fields}:
                operands, whole = [], parsed
    for field in fields:
        if field.is_required and field not in texts and field.name not in whole:
            if not operands:
                raise UsageError(f"missing --{field.name.replace('_', '-')}", 2)
            texts[field] = [operands.pop(0)]
    if operands:
        raise UsageError(f"extra operand '{operands[0][:200]}'", 2)
    return whole | {field.name: field.read(given) for field, given in texts.items()}


def _sorted_out(args: list[str], fields: dict[str, _Field]) -> tuple[dict[_Field, list[str]], list[str]]:
    """A flag's dashes, underscores and capitals are all the same, and a switch may be given its value."""
    texts: dict[_Field, list[str]] = {}
    operands: list[str] = []
    ahead = args[::-1]
    while ahead:
        if (word := ahead.pop()) == "--":
            return texts, operands + ahead[::-1]
        if not word.startswith("--"):
            operands.append(word)
            continue
        flag, equals, value = word[2:].partition("=")
        field = fields.get(flag) or fields.get(_plain(flag))
        if not field and (field := fields.get(_plain(flag.removeprefix("no-")))) and field.is_switch and not equals:
            value = "false"
        elif not field or _plain(flag) != _plain(field.name):
            raise HelpWanted if flag == "help" else UsageError(f"unrecognized option '--{flag}'", 2)
        elif field.is_switch and not equals:
            value = ahead.pop() if ahead[-1:] in (["true"], ["false"]) else "true"
        elif not equals:
            if not ahead:
                raise UsageError(f"option '--{flag}' requires an argument", 2)
            value = ahead.pop()
        texts.setdefault(field, []).append(value)
    return texts, operands


def _fields(tool: Json) -> list[_Field]:
    root = tool.get("inputSchema") or {}
    return [_Field(name, schema, root) for name, schema in (root.get("properties") or {}).items()]


def _types_of(form: Json) -> list[str]:
    named = form.get("type") or [kind for kind in ANY if any(is_of_type(each, kind) for each in form.get("enum", ()))]
    return [kind for kind in ([named] if isinstance(named, str) else named) if kind in ANY] or ANY


def _plain(name: str) -> str:
    return re.sub("[-_]", "", name).lower()
