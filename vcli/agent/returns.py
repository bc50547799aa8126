"""An answer of a type: asking for it, and reading it."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from vcli.agent.task import Task
from vcli.lib import shapes
from vcli.lib.schema import Schema, check, require_known

_FENCED = re.compile(r"```[\w-]*\s*\n(.*?)```", re.DOTALL)
_OUTERMOST = re.compile(r"[{\[].*[}\]]", re.DOTALL)


def typed_task(text: str, returns: Any) -> Task:
    """`returns` is a type or a JSON Schema. Raises TypeError or ValueError if no answer could be held to it."""
    is_schema = isinstance(returns, Mapping)
    schema = returns if is_schema else shapes.schema_of(returns)
    if is_schema:
        require_known(schema, schema)

    def read_answer(answer: str) -> Any:
        value = _json_in(answer, schema)
        if is_schema:
            check(value, schema)
            return value
        try:
            return shapes.from_json(value, returns)
        except (AssertionError, TypeError, ArithmeticError, LookupError) as error:  # a class may check itself
            raise ValueError(f"{type(error).__name__}: {error}") from error

    return Task(f"{text}\n\nThe final answer must be JSON alone, by this schema: {json.dumps(schema)}", [], read_answer)


def _json_in(answer: str, schema: Schema) -> Any:
    """Models put it in a fence, or after a sentence, and leave the quotes off a string."""
    may_be_text = any(each.get("type") == "string" or "enum" in each for each in [schema, *schema.get("anyOf", ())])
    for candidate in [
        answer.strip("`"),
        *_FENCED.findall(answer),
        *([] if may_be_text else _OUTERMOST.findall(answer)),
    ]:
        with suppress(ValueError, RecursionError):
            value = json.loads(candidate, strict=False, parse_float=_finite, parse_constant=_finite)
            if may_be_text:
                check(value, schema)
            return value
    if may_be_text:
        return answer
    raise ValueError("it is not JSON")


def _finite(number: str) -> float:
    if not math.isfinite(value := float(number)):
        raise ValueError(f"{number} is not JSON")
    return value
