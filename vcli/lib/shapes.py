"""Python's types and JSON: a type's schema, its value from JSON or from an argument, and JSON from a value."""

from __future__ import annotations

import json
import math
from collections import abc, deque
from dataclasses import MISSING, fields, is_dataclass
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints
from uuid import UUID

from vcli.lib.schema import Mismatch, Schema, check

_SIMPLE = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}
_LISTS = (list, abc.Sequence, abc.Iterable, abc.Collection)
_COLLECTIONS = (abc.Mapping, list, tuple, range, abc.Set, abc.ValuesView, deque)
_TIMES = {datetime: "date-time", date: "date", time: "time"}
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def without_none(kind: Any) -> Any:
    others = [each for each in _choices(kind) if each is not NoneType]
    return others[0] if len(others) == 1 else kind


def item_of(kind: Any) -> Any:
    """What a list of this type holds. None if it is no list."""
    kind = without_none(kind)
    return (get_args(kind) or (Any,))[0] if (get_origin(kind) or kind) in _LISTS else None


def schema_of(kind: Any) -> Schema:
    """Raises TypeError for a type that JSON cannot hold."""
    named: dict[str, Schema] = {}
    schema = _schema(kind, (), named)
    return {**schema, "$defs": named} if named else schema


def _schema(kind: Any, within: tuple[Any, ...], named: dict[str, Schema]) -> Schema:
    """`within` are the classes that are being described. `named` gets what pydantic's schemas refer to."""

    def of(each: Any) -> Schema:
        return _schema(each, within, named)

    kind = _unwrapped(kind)
    origin, inner = get_origin(kind) or kind, get_args(kind)
    if kind is Any:
        return {}
    if kind in _SIMPLE:
        return {"type": _SIMPLE[kind]}
    if kind in _TIMES:
        return {"type": "string", "format": _TIMES[kind]}
    if origin is Literal or _is_subclass(kind, Enum):
        return {"enum": [plain(each) for each in inner or kind]}
    if _is_subclass(kind, (PurePath, UUID, Decimal)):
        return {"type": "string"}
    if len(_choices(kind)) > 1:
        return {"anyOf": list(map(of, inner))}
    if origin is tuple and inner and inner[-1] is not ...:
        places = list(map(of, inner))
        return {"type": "array", "prefixItems": places, "minItems": len(inner), "maxItems": len(inner)}
    if origin in (*_LISTS, tuple, set, frozenset):
        return {"type": "array", "items": of(inner[0] if inner else Any)}
    if origin in (dict, abc.Mapping):
        return {"type": "object", "additionalProperties": of(inner[1] if inner else Any)}
    if hasattr(kind, "model_json_schema"):  # pydantic's
        own = dict(kind.model_json_schema())
        named |= own.pop("$defs", {})
        return own
    if not _is_record(kind):
        raise TypeError(f"JSON cannot hold a {getattr(kind, '__name__', kind)}")
    if kind in within:
        return {"type": "object"}  # `from_json` checks it when it comes to it
    members, required = _members(kind)
    properties = {name: _schema(each, (*within, kind), named) for name, each in members.items()}
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def from_json(value: Any, kind: Any) -> Any:
    """Raises ValueError, which says where and how the value is not of that type."""
    if not hasattr(kind, "model_validate"):
        check(value, schema_of(kind))
    return _built(value, kind)


def from_text(text: str, kind: Any) -> Any:
    """A command's argument as that type: JSON where it is a structure. Raises ValueError."""
    for each in _choices(without_none(kind)):
        try:
            return _read(text, _unwrapped(each))
        except (ValueError, LookupError, ArithmeticError) as error:
            if isinstance(error, Mismatch):
                raise
    raise ValueError(f"it must be {in_words(kind)}")


def in_words(kind: Any) -> str:
    kind = _unwrapped(without_none(kind))
    if len(_choices(kind)) > 1:
        return " or ".join(map(in_words, _choices(kind)))
    if get_origin(kind) is Literal or _is_subclass(kind, Enum):
        return "one of " + ", ".join(str(plain(each)) for each in get_args(kind) or kind)
    if _is_json(kind):
        return "JSON"
    words = {str: "text", Any: "text", int: "a whole number", float: "a number", bool: "true or false"}
    return words.get(kind) or f"{'an ISO' if kind in _TIMES else 'a'} {getattr(kind, '__name__', kind)}"


def is_structured(value: Any) -> bool:
    return isinstance(value, _COLLECTIONS) or is_dataclass(type(value)) or hasattr(value, "model_dump")


def plain(value: Any) -> Any:
    """As JSON can hold it."""
    if isinstance(value, Enum):
        return plain(value.value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, bytes):
        return value.decode("utf-8", "replace")
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return plain(value._asdict())
    if is_dataclass(type(value)):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if isinstance(value, abc.Mapping):
        return {plain(key) if not is_structured(key) else str(key): plain(item) for key, item in value.items()}
    if isinstance(value, (*_COLLECTIONS, abc.Iterator)):
        return list(map(plain, value))
    return value.isoformat() if isinstance(value, date | time) else str(value)


def _read(text: str, kind: Any) -> Any:
    if get_origin(kind) is Literal or _is_subclass(kind, Enum):
        by_value = {str(plain(each)): each for each in get_args(kind) or kind}
        return {**getattr(kind, "__members__", {}), **by_value}[text]
    if _is_json(kind):
        return from_json(json.loads(text), kind)
    if kind in _TIMES:
        return kind.fromisoformat(text)
    if kind is bytes:
        return text.encode("utf-8", "surrogateescape")
    return text if kind is Any else _TRUTHS[text.lower()] if kind is bool else kind(text)


def _built(value: Any, kind: Any) -> Any:
    kind = _unwrapped(kind)
    origin, inner = get_origin(kind) or kind, get_args(kind)
    if len(_choices(kind)) > 1:
        return _first_fitting(value, inner)
    if kind in (Any, NoneType) or origin is Literal:
        return value
    if origin is tuple and inner and inner[-1] is not ...:
        return tuple(map(_built, value, inner))
    if origin in (*_LISTS, tuple, set, frozenset):
        return (list if origin in _LISTS else origin)(_built(item, inner[0] if inner else Any) for item in value)
    if origin in (dict, abc.Mapping):
        keys, items = inner or (Any, Any)
        return {from_text(key, keys): _built(item, items) for key, item in value.items()}
    if hasattr(kind, "model_validate"):
        return kind.model_validate(value)
    if _is_record(kind):
        members = _members(kind)[0]
        check(value, schema_of(kind))
        return kind(**{name: _built(item, members[name]) for name, item in value.items()})
    return from_text(value, kind) if isinstance(value, str) else kind(value)


def _first_fitting(value: Any, kinds: tuple[Any, ...]) -> Any:
    """A whole number fits int before float, in whichever order they are named."""
    errors = []
    for kind in sorted(kinds, key=lambda each: each is not type(value)):
        try:
            return from_json(value, kind)
        except ValueError as error:
            errors.append(str(error))
    raise Mismatch("; or ".join(errors))


def _members(kind: Any) -> tuple[dict[str, Any], list[str]]:
    """The type of each, and the names of those that must be given."""
    try:
        hints = get_type_hints(kind, localns={kind.__name__: kind})
    except NameError as error:
        raise TypeError(f"the fields of {kind.__name__} cannot be read: {error}") from None
    if hasattr(kind, "__required_keys__"):
        return hints, [name for name in hints if name in kind.__required_keys__]
    if hasattr(kind, "_fields"):
        hints = {name: hints.get(name, Any) for name in kind._fields}
        return hints, [name for name in hints if name not in vars(kind)["_field_defaults"]]
    given = [field for field in fields(kind) if field.init]
    required = [field.name for field in given if field.default is MISSING and field.default_factory is MISSING]
    return {field.name: hints[field.name] for field in given}, required


def _unwrapped(kind: Any) -> Any:
    """What an Annotated or a NewType stands for."""
    inner = get_args(kind)[0] if get_origin(kind) is Annotated else getattr(kind, "__supertype__", None)
    return kind if inner is None else _unwrapped(inner)


def _is_record(kind: Any) -> bool:
    """A dataclass, a NamedTuple, or a TypedDict, which may be that of typing_extensions."""
    return is_dataclass(kind) or hasattr(kind, "__required_keys__") or hasattr(kind, "_field_defaults")


def _choices(kind: Any) -> tuple[Any, ...]:
    return get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)


def _is_subclass(kind: Any, of: type | tuple[type, ...]) -> bool:
    return isinstance(kind, type) and issubclass(kind, of)


def _is_json(kind: Any) -> bool:
    is_collection = (get_origin(kind) or kind) in (*_LISTS, tuple, set, frozenset, dict, abc.Mapping)
    return is_collection or _is_record(kind) or hasattr(kind, "model_validate")
