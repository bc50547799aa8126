"""Checking a JSON value against a JSON Schema. A keyword that is not checked here is refused, not passed over."""

from __future__ import annotations

import json
import operator
import re
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

Schema = Mapping[str, Any]

_TYPES: dict[str, Any] = {
    "string": str,
    "integer": int,
    "number": int | float,
    "boolean": bool,
    "null": type(None),
    "array": list,
    "object": dict,
}
# Keyword: the type that it bounds, the comparison that must hold, and its wording.
_BOUNDS = {
    "minimum": ("number", operator.ge, "be at least {}"),
    "maximum": ("number", operator.le, "be at most {}"),
    "exclusiveMinimum": ("number", operator.gt, "be above {}"),
    "exclusiveMaximum": ("number", operator.lt, "be below {}"),
    "minLength": ("string", operator.ge, "have at least {} characters"),
    "maxLength": ("string", operator.le, "have at most {} characters"),
    "minItems": ("array", operator.ge, "have at least {} items"),
    "maxItems": ("array", operator.le, "have at most {} items"),
    "minProperties": ("object", operator.ge, "have at least {} members"),
    "maxProperties": ("object", operator.le, "have at most {} members"),
}
_UNCHECKED = {
    *("additionalItems", "contains", "dependencies", "dependentRequired", "dependentSchemas"),
    *("unevaluatedItems", "unevaluatedProperties", "$dynamicRef", "$recursiveRef"),
}
_HOLD_ONE = ("items", "additionalProperties", "propertyNames", "not", "if", "then", "else")
_HOLD_LISTS = ("prefixItems", "anyOf", "oneOf", "allOf")
_HOLD_NAMED = ("properties", "patternProperties", "$defs", "definitions")


class Mismatch(ValueError):
    """The message names the places at fault."""


def check(value: Any, schema: Schema) -> None:
    if faults := list(_faults(value, schema, "the value", schema)):
        raise Mismatch("; ".join(faults[:5]))


def require_known(schema: Any, root: Schema) -> None:
    """Raise ValueError unless `check` can hold a value to all of `schema`."""
    if isinstance(schema, bool):
        return
    if not isinstance(schema, Mapping):
        raise ValueError(f"a JSON Schema is an object, not {schema!r}")
    for word in [*_UNCHECKED.intersection(schema), *(name for name in _names(schema) if name not in _TYPES)]:
        raise ValueError(f"the schema has {word!r}, which vcli cannot check")
    for pattern in [schema.get("pattern", ""), *schema.get("patternProperties", ())]:
        try:
            re.compile(pattern)
        except re.error as error:
            raise ValueError(f"the schema's pattern {pattern!r} cannot be read: {error}") from None
    if "$ref" in schema:
        referred(schema["$ref"], root)
    inner = [schema[word] for word in _HOLD_ONE if word in schema]
    inner += [each for word in _HOLD_LISTS for each in schema.get(word, ())]
    inner += [each for word in _HOLD_NAMED for each in schema.get(word, {}).values()]
    for each in inner:
        require_known(each, root)


def _faults(value: Any, schema: Schema | bool, place: str, root: Schema) -> Iterator[str]:
    if isinstance(schema, bool):
        yield from [] if schema else [f"{place} is not allowed"]
        return
    if (names := _names(schema)) and not any(is_of_type(value, name) for name in names):
        yield f"{place} must be of type {' or '.join(names)}, not {json.dumps(value)[:60]}"
        return
    yield from (f"{place} must {rule}" for rule in _broken_rules(value, schema))
    for item, inner, step in _parts(value, schema):
        yield from _faults(item, inner, place.removeprefix("the value") + step, root)

    def fits(each: Schema) -> bool:
        return not any(_faults(value, each, place, root))

    also = [*schema.get("allOf", ()), *([referred(schema["$ref"], root)] if "$ref" in schema else [])]
    also += [schema.get("then" if fits(schema["if"]) else "else", True)] if "if" in schema else []
    for each in also:
        yield from _faults(value, each, place, root)
    for word in {"anyOf", "oneOf"}.intersection(schema):
        firsts = [next(_faults(value, each, place, root), None) for each in schema[word]]
        if None not in firsts:
            yield "; or ".join(filter(None, firsts))
        elif word == "oneOf" and firsts.count(None) > 1:
            yield f"{place} must fit just one of its choices"
    if "not" in schema and fits(schema["not"]):
        yield f"{place} must not fit {json.dumps(schema['not'])}"


def _broken_rules(value: Any, schema: Schema) -> Iterator[str]:
    choices = [schema["const"]] if "const" in schema else schema.get("enum")
    if choices is not None and _identity(value) not in map(_identity, choices):
        yield f"be one of {json.dumps(choices)}"
    for word, (name, holds, wording) in _BOUNDS.items():
        if (
            word in schema
            and is_of_type(value, name)
            and not holds(value if name == "number" else len(value), schema[word])
        ):
            yield wording.format(schema[word])
    if (
        "multipleOf" in schema
        and is_of_type(value, "number")
        and Fraction(str(value)) % Fraction(str(schema["multipleOf"]))
    ):
        yield f"be a multiple of {schema['multipleOf']}"
    if isinstance(value, str) and not re.search(schema.get("pattern", ""), value):
        yield f"match {schema['pattern']}"
    if isinstance(value, list) and schema.get("uniqueItems") and len(set(map(_identity, value))) < len(value):
        yield "have no item twice"
    if isinstance(value, dict):
        yield from (f'have "{name}"' for name in schema.get("required", ()) if name not in value)


def _parts(value: Any, schema: Schema) -> Iterator[tuple[Any, Schema | bool, str]]:
    """Each item or member, a schema that it must fit, and the step to it."""
    if isinstance(value, list):
        places = schema.get("prefixItems", ())
        for at, item in enumerate(value):
            yield item, places[at] if at < len(places) else schema.get("items", True), f"[{at}]"
    elif isinstance(value, dict):
        for name, item in value.items():
            own = [each for pattern, each in schema.get("patternProperties", {}).items() if re.search(pattern, name)]
            own += [schema["properties"][name]] if name in schema.get("properties", {}) else []
            yield from ((item, each, f".{name}") for each in own or [schema.get("additionalProperties", True)])
            yield name, schema.get("propertyNames", True), f".{name}'s name"


def _names(schema: Schema) -> list[str]:
    names = schema.get("type", [])
    return [names] if isinstance(names, str) else list(names)


def is_of_type(value: Any, name: str) -> bool:
    if isinstance(value, bool):
        return name == "boolean"
    return isinstance(value, _TYPES[name]) or (name == "integer" and isinstance(value, float) and value.is_integer())


def _identity(value: Any) -> object:
    """Equal for equal JSON values: 1 is 1.0, and is not true."""
    if isinstance(value, dict):
        return frozenset((name, _identity(item)) for name, item in value.items())
    return tuple(map(_identity, value)) if isinstance(value, list) else (isinstance(value, bool), value)


def referred(reference: str, root: Schema) -> Any:
    start, *names = reference.split("/")
    found: Any = root if start == "#" else None
    for name in names:
        found = found.get(name.replace("~1", "/").replace("~0", "~")) if isinstance(found, Mapping) else None
    if found is None:
        raise ValueError(f"the schema refers to {reference}, which is not in it")
    return found
