"""ruamel.yaml, a YAML 1.2 library, as the judge of values."""

import re
import warnings

from vcli import Limits
from vcli.limits import Budget
from vcli.verbs.yq.parser import Parser


def ours(text):
    return [document.root.node.value for document in Parser(text, Budget(Limits()), {}).documents()]


def theirs(text):
    """In jq's terms: a key is the text that was written, and so is a date or a scalar with a tag of its own."""
    from ruamel.yaml import YAML, MappingNode, SequenceNode

    yaml = YAML(typ="safe", pure=True)
    text = re.sub(r"(?m)^%YAML 1\.1", "%YAML 1.2", text)  # as 1.2 asks; the library would go back to 1.1's booleans

    def value(node):
        if isinstance(node, SequenceNode):
            return [value(item) for item in node.value]
        if isinstance(node, MappingNode):
            yaml.constructor.flatten_mapping(node)
            return {key.value: value(member) for key, member in node.value}
        is_typed = node.tag.removeprefix("tag:yaml.org,2002:") in ("int", "float", "bool", "null")
        return yaml.constructor.construct_object(node) if is_typed else node.value

    with warnings.catch_warnings(action="ignore"):
        return [value(node) for node in list(yaml.compose_all(text))] or [None]


def typed(value):
    """To compare by: Python takes True for 1, and no nan for another."""
    if isinstance(value, dict):
        return {key: typed(member) for key, member in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    return ("word", str(value)) if isinstance(value, bool) or value != value else value
