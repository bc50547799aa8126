"""JSON Schema, against the jsonschema package on seeded schemas and values."""

import random

import pytest

from vcli.lib.schema import Mismatch, check, require_known

ATOMS = [None, True, False, 0, 1, 1.0, 2.5, -3, "", "a", "ab"]


def any_value(rng, depth=2):
    kind = rng.randrange(4) if depth else 0
    if kind == 2:
        return [any_value(rng, depth - 1) for _ in range(rng.randrange(3))]
    return (
        {name: any_value(rng, depth - 1) for name in rng.sample("abc", rng.randrange(3))}
        if kind == 3
        else rng.choice(ATOMS)
    )


def any_schema(rng, depth=2):
    def inner():
        return any_schema(rng, depth - 1) if depth else rng.random() < 0.7

    makers = {
        "type": lambda: rng.sample(["string", "integer", "number", "boolean", "null", "array", "object"], 3),
        "enum": lambda: [any_value(rng, 1) for _ in range(4)],
        "pattern": lambda: "^a",
        "uniqueItems": lambda: True,
        "required": lambda: ["a"],
        "properties": lambda: {"a": inner()},
        "patternProperties": lambda: {"[ab]": inner()},
        **dict.fromkeys(
            ["minimum", "exclusiveMaximum", "multipleOf", "minLength", "maxItems"], lambda: rng.randint(1, 2)
        ),
        **dict.fromkeys(["items", "additionalProperties", "propertyNames", "not", "if", "then", "else"], inner),
        **dict.fromkeys(["prefixItems", "anyOf", "oneOf", "allOf"], lambda: [inner(), inner()]),
    }
    return {word: makers[word]() for word in rng.sample(list(makers), 3)}


@pytest.mark.slow
def test_it_agrees_with_jsonschema():
    judge = pytest.importorskip("jsonschema", reason="jsonschema is not installed").Draft202012Validator
    rng = random.Random(1)
    for _ in range(1000):
        schema, value = any_schema(rng), any_value(rng)
        require_known(schema, schema)
        try:
            fits = check(value, schema) is None
        except Mismatch:
            fits = False
        assert fits == judge(schema).is_valid(value), (schema, value)


def test_a_fault_names_its_place():
    schema = {"$defs": {"n": {"type": "integer"}}, "properties": {"rows": {"items": {"$ref": "#/$defs/n"}}}}
    with pytest.raises(Mismatch, match=r'^\.rows\[1\] must be of type integer, not "x"$'):
        check({"rows": [1, "x"]}, schema)
