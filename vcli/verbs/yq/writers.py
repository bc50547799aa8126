"""Writing a value in each format. What a format cannot hold is refused."""

from __future__ import annotations

import re
from json.encoder import encode_basestring

from vcli.lib.problems import Failure
from vcli.verbs.jq.numbers import Literal
from vcli.verbs.jq.output import Encoder
from vcli.verbs.jq.values import CONTAINERS, entries
from vcli.verbs.yq.emitter import Emitter, Layout
from vcli.verbs.yq.formats import ATTRIBUTE, CONTENT, DIRECTIVE, INSTRUCTION
from vcli.verbs.yq.nodes import INTEGER, scalar_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from vcli.verbs.jq.values import Value
    from vcli.verbs.yq.formats import Context

JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
XML_NAME = re.compile(r"[^\W\d][\w.:-]*")
XML_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&#34;", "'": "&#39;", "\t": "&#x9;", "\r": "&#xD;"}
)
PROPERTY_ESCAPES = str.maketrans({"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t", "\f": "\\f"})


def write(run: Context, value: Value, form: str, indent: int) -> str:
    """Ends with a newline, unless it is empty."""
    if type(value) in CONTAINERS:
        run.weigh(value)
    if form == "json":
        return to_json(run, value, " " * indent) + "\n"
    if form == "yaml":
        emitter = Emitter(Layout(max(indent, 2), max(indent, 2)), run.origins, run.budget)
        return emitter.document(emitter.node_for(value)) + "\n"
    if form == "shell":
        lines = _shell(value)
    elif type(value) not in CONTAINERS:
        return scalar_text(value) + "\n"
    elif form == "props":
        lines = _properties(value)
    elif form in ("csv", "tsv"):
        lines = _table(value, "\t" if form == "tsv" else run.call.options.csv_separator)
    elif type(value) is list:
        raise Failure(f"a list cannot be written as {form.upper()}: use -o yaml or -o json")
    else:
        lines = _toml(run, value, "") if form == "toml" else _xml(value, "", " " * indent)
    parts, size = [], 0
    for line in lines:
        run.tick()
        run.budget.check_size(size := size + len(line))
        parts.append(line + "\n")
    return "".join(parts).lstrip("\n" if form == "toml" else "")


def to_json(run: Context, value: Value, indent: str) -> str:
    def plain(value: Value) -> Value:
        if type(value) is dict:
            run.tick()
            return {key: plain(member) for key, member in value.items()}
        if type(value) is list:
            run.tick()
            return list(map(plain, value))
        if not isinstance(value, float) or JSON_NUMBER.fullmatch(text := scalar_text(value)):
            return value
        if (node := run.origins.get(id(value))) and node.start < 0:  # a table's 01234, which is not 1234
            return text
        if value - value:
            raise Failure(f"JSON cannot hold {text}")
        return int(value) if INTEGER.fullmatch(text) else float(value)

    return Encoder(indent or None).encode(run, plain(value))


def _leaves(value: Value, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    if type(value) not in CONTAINERS:
        yield path, "" if value is None else scalar_text(value)
        return
    for key, member in entries(value):
        yield from _leaves(member, (*path, str(key)))


def _properties(value: Value) -> Iterator[str]:
    for path, text in _leaves(value):
        name = re.sub("[ :=]", r"\\\g<0>", ".".join(path).translate(PROPERTY_ESCAPES))
        yield f"{name} = {text.translate(PROPERTY_ESCAPES)}"


def _shell(value: Value) -> Iterator[str]:
    for path, text in _leaves(value):
        name = re.sub(r"[^A-Za-z0-9_]|^(?=\d)", "_", "_".join(path)) or "value"
        yield f"{name}=" + ("'" + text.replace("'", "'\"'\"'") + "'" if re.search("[^A-Za-z0-9_]", text) else text)


def _table(value: Value, separator: str) -> Iterator[str]:
    def field(cell: Value) -> str:
        if type(cell) in CONTAINERS:
            raise Failure("a cell of a table cannot hold a list or a map")
        text = "" if cell is None else scalar_text(cell)
        return '"' + text.replace('"', '""') + '"' if separator in text or re.search(r'^\s|["\r\n]', text) else text

    if type(value) is dict:
        raise Failure("only a list can be written as a table: use -o yaml or -o json")
    kinds = set(map(type, value))
    rows: Iterable[Iterable[Value]] = value if kinds <= {list} else [value]
    if kinds == {dict}:
        heads = dict.fromkeys(key for row in value for key in row)
        yield separator.join(map(field, heads))
        rows = (map(row.get, heads) for row in value)
    yield from (separator.join(map(field, row)) for row in rows)


def toml_key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else encode_basestring(key)


def toml_value(run: Context, value: Value) -> str:
    if value is None:
        raise Failure("TOML cannot hold null")
    if type(value) is list:
        return f"[{', '.join(toml_value(run, item) for item in value)}]"
    if type(value) is dict:
        pairs = ", ".join(f"{toml_key(key)} = {toml_value(run, member)}" for key, member in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if type(value) is str and (node := run.origins.get(id(value))) and node.start < 0:  # a date, read from TOML
        return value
    if type(value) in (float, Literal) and value - value:
        return repr(float(value))
    return to_json(run, value, "")


def _toml(run: Context, table: Value, prefix: str) -> Iterator[str]:
    def is_section(value: Value) -> bool:
        return type(value) is dict or (type(value) is list and set(map(type, value)) == {dict})

    yield from (f"{toml_key(key)} = {toml_value(run, value)}" for key, value in table.items() if not is_section(value))
    for key, value in table.items():
        for section in () if not is_section(value) else value if type(value) is list else [value]:
            name = prefix + toml_key(key)
            if section is not value or not section or not all(map(is_section, section.values())):
                yield f"\n[{name}]" if section is value else f"\n[[{name}]]"
            yield from _toml(run, section, name + ".")


def _xml(members: Value, margin: str, step: str) -> Iterator[str]:
    for name, values in members.items():
        for value in values if type(values) is list else [values]:
            if name.startswith(INSTRUCTION):
                yield f"{margin}<?{name.removeprefix(INSTRUCTION)} {value}?>"
            elif name == DIRECTIVE:
                yield f"<!{value}>"
            elif name == CONTENT:
                yield margin + xml_text(value)
            elif not name.startswith(ATTRIBUTE):
                inner = value if type(value) is dict else {CONTENT: value}
                attributes = [key for key in inner if key.startswith(ATTRIBUTE)]
                tag = _xml_name(name) + "".join(
                    f' {_xml_name(key[2:])}="' + xml_text(inner[key]).replace("\n", "&#xA;") + '"' for key in attributes
                )
                if inner.keys() <= {CONTENT, *attributes} and type(inner.get(CONTENT)) is not list:
                    yield f"{margin}<{tag}>{xml_text(inner.get(CONTENT))}</{name}>"
                else:
                    yield from (f"{margin}<{tag}>", *_xml(inner, margin + step, step), f"{margin}</{name}>")
            elif not margin and step:
                raise Failure("an attribute needs an element around it: use -o yaml or -o json")


def _xml_name(name: str) -> str:
    if not XML_NAME.fullmatch(name):
        raise Failure(f"{name!r} cannot be a name in XML")
    return name


def xml_text(value: Value) -> str:
    if type(value) in CONTAINERS:
        raise Failure("text or an attribute in XML cannot hold a list or a map")
    return "" if value is None else scalar_text(value).translate(XML_ESCAPES)
