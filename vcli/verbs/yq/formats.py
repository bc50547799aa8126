"""Reading each format into jq's values, in the shapes that the real yq gives them."""

from __future__ import annotations

import re
from contextlib import suppress

from vcli.lib.problems import Failure
from vcli.lib.text import decode
from vcli.verbs.jq.inputs import ParseError, parse_all
from vcli.verbs.jq.numbers import Literal
from vcli.verbs.jq.run import Run
from vcli.verbs.yq.emitter import Layout
from vcli.verbs.yq.nodes import SCALAR, WORDS, Node, resolve, spelled
from vcli.verbs.yq.parser import NODE_BYTES, Parser
from vcli.verbs.yq.scanner import YamlError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.core.call import Call
    from vcli.verbs.jq.values import Value
    from vcli.verbs.yq.nodes import Document

ATTRIBUTE, CONTENT, INSTRUCTION, DIRECTIVE = "+@", "+content", "+p_", "+directive"
CODE = re.compile(r"\+\d{7,}$|-?0[\dxob]|.*_")  # a number that is more likely a postcode, a telephone or an id
TOML_GROWTH = 20  # bytes of values for each of text


class Context(Run):
    """A run of jq, with the node that each value came from, by its id, and the way to lay out YAML."""

    def __init__(self, call: Call) -> None:
        super().__init__(call, None)  # type: ignore[arg-type]  # `input` is refused
        self.origins: dict[int, Node] = {}
        step = max(call.options.indent or 2, 2)
        self.layout = Layout(step, step - 2 * call.options.yaml_compact_seq_indent)


def text_of(data: bytes) -> str:
    return (
        data.decode("utf-16", "replace")
        if data[:2] in (b"\xff\xfe", b"\xfe\xff")
        else decode(data).removeprefix("\ufeff")
    )


def read_yaml(run: Context, text: str) -> list[Document]:
    return Parser(text.replace("\r\n", "\n").replace("\r", "\n"), run.budget, run.origins).documents()


def read(run: Context, data: bytes, form: str) -> list[Value]:
    """The documents of any format but YAML."""
    if form == "xml":
        return [_XmlReader(run).read(data)]
    if re.search("[\ud800-\udfff]", text := text_of(data)):
        raise Failure("not UTF-8")
    if form == "toml":
        return [_toml(run, text)]
    if form != "json":
        return [_table(run, text, "\t" if form == "tsv" else run.call.options.csv_separator)]
    try:
        return parse_all(text, run.budget)
    except ParseError as error:
        raise Failure(error.value) from None


def _toml(run: Context, text: str) -> Value:
    import tomllib

    def plain(value: Value) -> Value:
        if type(value) is dict:
            return {key: plain(member) for key, member in value.items()}
        if type(value) is list:
            return list(map(plain, value))
        if hasattr(value, "isoformat"):
            value = re.sub(r"(\.\d+?)0+\b", r"\1", value.isoformat()).replace("+00:00", "Z")
            run.origins[id(value)] = Node(SCALAR, value, value, start=-1)
        return value

    def real(text: str) -> float:
        return float(text) if text[-1].isalpha() else spelled(float(text), text.replace("_", ""))

    run.budget.check_size(TOML_GROWTH * len(text))
    try:
        return plain(tomllib.loads(text, parse_float=real))
    except ValueError as error:
        raise Failure(str(error)) from None


def _table(run: Context, text: str, separator: str) -> Value:
    import csv
    from io import StringIO

    def cell(text: str) -> Value:
        if text.startswith(("{", "[")) and text.endswith(("}", "]")):
            with suppress(YamlError):
                return read_yaml(run, text)[0].root.node.value
        if text in WORDS and text not in ("", "true", "false"):  # or NULL would be lost
            return text
        value = resolve(text)
        if CODE.match(text):
            if type(value) is not Literal:
                return text
            run.origins[id(value)] = Node(SCALAR, value, text, start=-1)  # JSON would drop its spelling
        return value

    reader, rows = csv.reader(StringIO(text, newline=""), delimiter=separator, strict=True), []
    try:
        heads = next(filter(None, reader), [])
        if len(heads) == 1 and separator == "," and (other := re.search("[;\t|]", heads[0])):
            raise csv.Error(f"no comma between the names: give --csv-separator {other[0]!r}")
        if len(set(heads)) < len(heads):
            raise csv.Error("two columns have the same name, or this line is not the header")
        for row in filter(None, reader):
            run.tick()
            if len(row) != len(heads):
                if not "".join(row).strip():
                    continue
                raise csv.Error(f"{len(row)} fields, where the first line has {len(heads)}")
            rows.append(dict(zip(heads, map(cell, row), strict=True)))
            run.budget.check_size(len(rows) * (NODE_BYTES + 64 * len(heads)))
    except csv.Error as error:
        raise Failure(f"line {reader.line_num}: {error}") from None
    return rows


class _XmlReader:
    def __init__(self, run: Context) -> None:
        self._run = run
        self._open: list[dict[str, list[Value]]] = [{}]
        self._text: list[str] = []
        self._count = 0

    def read(self, data: bytes) -> Value:
        from xml.parsers import expat

        def refuse(name: str, *_: object) -> None:
            raise Failure(f"line {parser.CurrentLineNumber}: the entity {name} is not supported")

        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text.append
        parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse
        parser.ProcessingInstructionHandler = lambda name, text: self._add(INSTRUCTION + name, text)
        parser.buffer_text = parser.specified_attributes = True
        if declaration := re.match(rb"(?:\xef\xbb\xbf)?<\?xml\s+([^?]*)\?>", data):
            self._add(INSTRUCTION + "xml", declaration[1].decode(errors="replace"))
        if doctype := re.search(rb"<!(DOCTYPE[^>\[]*)>", data[:4096]):
            parser.EndDoctypeDeclHandler = lambda: self._add(DIRECTIVE, doctype[1].decode(errors="replace"))
        try:
            parser.Parse(data, True)
        except (expat.ExpatError, LookupError, ValueError) as error:
            raise Failure(str(error)) from None
        return self._value()

    def _add(self, name: str, value: Value) -> None:
        self._count += 1
        self._run.budget.check_size(NODE_BYTES * self._count)
        self._run.tick()
        self._open[-1].setdefault(name, []).append(value)

    def _end_text(self) -> None:
        if text := "".join(self._text).strip():
            self._add(CONTENT, text)
        self._text.clear()

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._end_text()
        self._open.append({ATTRIBUTE + key: [text] for key, text in attributes.items()})
        self._run.budget.check_size(NODE_BYTES * len(self._open))

    def _end(self, name: str) -> None:
        self._end_text()
        value = self._value()
        self._add(name, value)

    def _value(self) -> Value:
        members = {name: values[0] if len(values) == 1 else values for name, values in self._open.pop().items()}
        if CONTENT in members:
            return {CONTENT: members[CONTENT]} | members if len(members) > 1 else members[CONTENT]
        return members or None
