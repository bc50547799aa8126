"""YAML 1.2 to documents. What jq's values cannot hold, such as a list as a key, is refused."""

from __future__ import annotations

import re

from vcli.verbs.jq.numbers import NUMBERS
from vcli.verbs.yq.nodes import ALIAS, MAPPING, SCALAR, SEQUENCE, Document, Entry, Node, resolve
from vcli.verbs.yq.scanner import PLAIN, Scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.limits import Budget
    from vcli.verbs.jq.values import Value

NAME = r"[^ \t\n,\[\]{}]"
PROPERTY = re.compile(rf"&{NAME}++|!<[^>\n]*+>|!{NAME}*+")
REFERENCE = re.compile(rf"\*{NAME}++")
KEY = re.compile(
    rf"""(?:(?:{PROPERTY.pattern})[ \t]++){{0,2}}"""
    rf"""(?:{PLAIN[False].pattern}|"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\n]++|'')*+'|{REFERENCE.pattern})"""
    r"[ \t]*+:(?![^ \t\n])"
)
INDICATOR = re.compile(r"[-?:](?![^ \t\n])")
FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]")
TYPES: dict[str, frozenset[type]] = {
    "!!int": NUMBERS,
    "!!float": NUMBERS,
    "!!bool": frozenset([bool]),
    "!!null": frozenset([type(None)]),
}
NODE_BYTES = 250


class Parser(Scanner):
    """`origins` gains the node of each value that has an identity of its own."""

    def __init__(self, text: str, budget: Budget, origins: dict[int, Node]) -> None:
        super().__init__(text, budget.tick)
        self._budget = budget
        self._origins = origins
        self._anchors: dict[str, Node | None] = {}
        self._weight = 0

    def documents(self) -> list[Document]:
        """Text with no document in it counts as one that is null."""
        self._budget.check_size(NODE_BYTES * len(self._origins))
        text = self.text
        documents: list[Document] = []
        if bad := FORBIDDEN.search(text):
            raise self.error("not UTF-8" if bad[0] > " " else "control characters are not allowed", bad.start())
        while True:
            document, self._anchors = self.document, {}
            while (first := self.skip()) == "%" and self.at == self.line_first:
                if text.startswith("%TAG", self.at):
                    raise self.error("%TAG is not supported")
                self.at = text.find("\n", self.at) + 1 or len(text)
            if not first and text.startswith("---", self.at):
                self.at += 3
                document.opening, self.pending = text[document.start : self.at], []
            elif not first and text.startswith("...", self.at):
                self.at += 3
                continue
            elif not first and documents:
                documents[-1].end, documents[-1].below = self.at, documents[-1].below + self.pending
                return documents
            document.root.after = self.at
            document.root.node = self._block_node(-1)
            if self.skip():
                raise self._unexpected()
            if text.startswith("...", self.at):
                self.at += 3
                if self.skip() and self.at != self.line_first:
                    raise self._unexpected()
            document.below, self.pending, document.end = self.pending, [], self.at
            documents.append(document)
            self.document = Document(text, self.at)
            self.entry = self.document.root

    def _unexpected(self) -> Exception:
        if self.at == self.line_first:
            return self.error("this line's indentation or form does not fit the lines above")
        if self.text.startswith(":", self.at):
            return self.error("unexpected ':'. A value that holds ': ' needs quotes, and a key must be a scalar")
        return self.error(f"unexpected {self.text[self.at : self.at + 1]!r}")

    def _block_node(self, indent: int, compact: bool = False, under_key: bool = False) -> Node:
        """`compact` lets a collection start in mid-line. A list `under_key` need not be indented."""
        text, end = self.text, self.at
        begin, properties = -1, {"&": "", "!": ""}
        while True:
            first, is_fresh = self.skip(), self.at == self.line_first
            mark = first if INDICATOR.match(text, self.at) else ""
            if not first or (is_fresh and self.indent + (under_key and mark == "-") <= indent):
                node = Node(SCALAR, start=end)
            elif (is_fresh or (compact and begin < 0)) and (mark in ("-", "?") or KEY.match(text, self.at)):
                node = self._block_collection(SEQUENCE if mark == "-" else MAPPING, indent if under_key else None)
            elif first in properties:
                begin, end = self.at if begin < 0 else begin, self._property(properties)
                continue
            else:
                node = self._content(indent, in_flow=False)
            return self._finish(node, begin, properties)

    def _flow_node(self, in_flow: bool = True) -> Node:
        """Also a key in a block, which is on one line."""
        begin, properties, end = -1, {"&": "", "!": ""}, self.at
        while (first := self.skip()) in properties:
            begin, end = self.at if begin < 0 else begin, self._property(properties)
        if not first:
            raise self.error("a [ or { is not closed")
        is_empty = first in ",]}" or (first == ":" and INDICATOR.match(self.text, self.at))
        return self._finish(
            Node(SCALAR, start=end) if is_empty else self._content(len(self.text), in_flow), begin, properties
        )

    def _property(self, properties: dict[str, str]) -> int:
        found = PROPERTY.match(self.text, self.at)
        if not found or properties[found[0][0]]:
            raise self._unexpected()
        properties[found[0][0]], self.at = found[0], found.end()
        if found[0][0] == "&":
            self._anchors[found[0][1:]] = None
        return self.at

    def _content(self, indent: int, in_flow: bool) -> Node:
        if self.text[self.at] in "[{":
            return self._flow_collection()
        if not (found := REFERENCE.match(self.text, self.at)):
            return self.scalar(indent, in_flow)
        if not (target := self._anchors.get(name := found[0][1:])):
            raise self.error(
                f"*{name} is inside its own anchor" if name in self._anchors else f"unknown anchor '{name}'"
            )
        node = Node(ALIAS, target.value, name, start=self.at)
        node.end = self.at = found.end()
        node.weight, self.document.has_aliases = target.weight, True
        self._weight += target.weight
        return node

    def _finish(self, node: Node, begin: int, properties: dict[str, str]) -> Node:
        if begin >= 0:
            if node.kind == ALIAS:
                raise self.error("an alias cannot have an anchor or a tag", begin)
            node.begin, node.anchor = begin, properties["&"][1:]
            node.tag = re.sub(r"^!<tag:yaml\.org,2002:(.*)>", r"!!\1", properties["!"])
            if node.anchor and self._anchors[node.anchor] is None:
                self._anchors[node.anchor] = node
        if node.kind == SCALAR:
            node.value = self._scalar_value(node)
        if node.kind != ALIAS:
            own = NODE_BYTES + len(node.text)
            node.weight, self._weight = node.weight + own, self._weight + own
            if node.kind != SCALAR or isinstance(node.value, float) or (node.value is node.text and len(node.text) > 1):
                self._origins[id(node.value)] = node
        self._budget.check_size(self._weight)
        return node

    def _scalar_value(self, node: Node) -> Value:
        if node.tag not in TYPES:
            return node.text if node.style or node.tag else resolve(node.text)
        if type(value := resolve(node.text)) not in TYPES[node.tag]:
            raise self.error(f"{node.text!r} is no {node.tag}", node.start)
        return value

    def _new_entry(self, collection: Node) -> Entry:
        self.tick()
        self.entry = entry = Entry(None, self.at)
        if self.pending:
            entry.above, entry.lead, self.pending = self.pending, self.pending_start, []
        collection.entries.append(entry)
        return entry

    def _block_collection(self, kind: str, key_indent: int | None) -> Node:
        text, node, document = self.text, Node(kind, start=self.at), self.document
        column = self.at - text.rfind("\n", 0, self.at) - 1
        if key_indent is not None and kind == MAPPING:
            document.step = document.step or column - key_indent
        elif key_indent is not None and document.list_step is None:
            document.list_step = column - key_indent
        while True:
            if self.at == self.line_first and text[self.at - 1 : self.at] == "\t":
                raise self.error("a tab cannot indent")
            mark = text[self.at] if INDICATOR.match(text, self.at) else ""
            if kind == SEQUENCE and mark != "-":
                break
            entry, has_value = self._new_entry(node), True
            if kind == MAPPING and mark == "?":
                self.at += 1
                entry.key = self._block_node(column, compact=True)
                has_value = self.skip() == ":" and self.at == self.line_first and self.indent == column
            elif kind == MAPPING:
                if not KEY.match(text, self.at):
                    raise self.error("expected 'key: value'")
                entry.key = self._flow_node(in_flow=False)
                self.skip()
            if has_value:
                entry.after = self.at = self.at + 1
                entry.node = self._block_node(column, compact=bool(mark), under_key=kind == MAPPING)
            else:
                entry.node = Node(SCALAR, start=entry.start)
            node.end = entry.node.end
            if not self.skip() or (self.at == self.line_first and self.indent < column):
                break
            if self.at != self.line_first or self.indent > column:
                raise self._unexpected()
        return self._gathered(node)

    def _flow_collection(self) -> Node:
        text, outer = self.text, self.entry
        kind, closing = (SEQUENCE, "]") if text[self.at] == "[" else (MAPPING, "}")
        node = Node(kind, style="[", start=self.at)
        self.at += 1
        while (first := self.skip()) != closing:
            if first in (",", "]", "}"):
                raise self._unexpected()
            entry = self._new_entry(node)
            self.at += (is_explicit := first == "?" and bool(INDICATOR.match(text, self.at)))
            entry.node = self._flow_node()
            if (has_value := self.skip() == ":") or kind == MAPPING or is_explicit:
                entry.after = self.at = self.at + has_value
                entry.key, entry.node = (
                    entry.node,
                    self._flow_node() if has_value else Node(SCALAR, start=entry.node.end),
                )
                if kind == SEQUENCE:  # a pair stands for a map of its own
                    pair = Node(MAPPING, style="[", start=entry.start)
                    pair.entries, pair.end, node.entries[-1] = [entry], entry.node.end, Entry(None, entry.start)
                    node.entries[-1].node = self._gathered(pair)
            if (first := self.skip()) not in (",", closing):
                raise self.error(f"expected ',' or '{closing}'")
            self.at += first == ","
        node.end = self.at = self.at + 1
        self.entry = outer
        return self._gathered(node)

    def _gathered(self, node: Node) -> Node:
        node.weight = sum(entry.node.weight + (entry.key.weight if entry.key else 0) for entry in node.entries)
        if node.kind == SEQUENCE:
            node.value = [entry.node.value for entry in node.entries]
            return node
        node.value, own = {}, set()
        for entry in node.entries:
            value, key = entry.node.value, entry.key
            if key and key.kind == ALIAS and (target := self._anchors[key.text]):
                key = entry.key = Node(target.kind, target.value, target.text, target.style, key.start)
            if not key or key.kind != SCALAR:
                raise self.error("a key that is a list or a map is not supported. Is this a template?", entry.start)
            if entry.is_merge:
                for merged in value if type(value) is list else [value]:
                    if type(merged) is not dict:
                        raise self.error("<< takes a map, or a list of maps", entry.start)
                    node.value |= {name: member for name, member in merged.items() if name not in node.value}
            elif key.text in own:
                raise self.error(f"the key {key.text!r} is there twice", entry.start)
            else:
                own.add(key.text)
                node.value[key.text] = value
        return node
