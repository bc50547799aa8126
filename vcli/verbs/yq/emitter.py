"""Values to YAML, laid out as the real yq does. What came from a document keeps its quotes and comments."""

from __future__ import annotations

import re
from json.encoder import encode_basestring

from vcli.verbs.yq.nodes import ALIAS, MAPPING, SCALAR, SEQUENCE, TIMESTAMP, Entry, Node, resolve, scalar_text
from vcli.verbs.yq.scanner import PLAIN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.limits import Budget
    from vcli.verbs.jq.values import Value

UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
# Strings to YAML 1.2, which the many readers of 1.1 would take for something else.
OLDER = re.compile(r"(?i:yes|no|on|off)|[-+]?[0-9][0-9_]*(?::[0-5]?[0-9])+(?:\.[0-9_]*)?|=")


class Layout:
    """`step` is how far a map is indented under its key, and `list_step` a list."""

    def __init__(self, step: int, list_step: int) -> None:
        self.step = step
        self.list_step = list_step
        self.keeps_anchors = self.keeps_comments = self.keeps_styles = True


class Emitter:
    """Writes one document. An alias whose anchor is not in it is expanded."""

    def __init__(self, layout: Layout, origins: dict[int, Node], budget: Budget) -> None:
        self._layout = layout
        self._origins = origins
        self._budget = budget
        self._anchors: dict[str, Value] = {}
        self._size = 0

    def node_for(self, value: Value) -> Node:
        return self._origins.get(id(value)) or self.new_node(value)

    def new_node(self, value: Value) -> Node:
        if type(value) is not dict and type(value) is not list:
            return Node(SCALAR, value, scalar_text(value), _string_style(value) if type(value) is str else "")
        node = Node(MAPPING if type(value) is dict else SEQUENCE, value)
        pairs = value.items() if type(value) is dict else ((None, member) for member in value)
        node.entries = [self.new_entry(key, member) for key, member in pairs]
        return node

    def new_entry(self, key: str | None, value: Value) -> Entry:
        self._count(200)
        entry = Entry(None if key is None else self.node_for(key))
        if entry.key and key and entry.key.style and id(key) not in self._origins and key.isalpha():
            entry.key.style = "" if type(resolve(key)) is str else '"'  # a key such as `on` is better known bare
        entry.node = self.node_for(value)
        return entry

    def document(self, node: Node) -> str:
        node = self._shown(node)
        properties = self._properties(node)
        if self._is_block(node):
            return properties.rstrip() + "\n" * bool(properties) + self._block(node, 0)
        return (properties + self.scalar(node, 0) if node.kind == SCALAR else properties + self._flow(node)).lstrip()

    def comments(self, lines: list[str], column: int = 0) -> str:
        return "".join((line and " " * column + line) + "\n" for line in lines) if self._layout.keeps_comments else ""

    def entry(self, entry: Entry, column: int) -> str:
        """From its key or dash, which is at `column`."""
        return (f"{self.inline(entry.key, is_key=True)}:" if entry.key else "-") + self.after_mark(entry, column)

    def after_mark(self, entry: Entry, column: int) -> str:
        node, layout = self._shown(entry.node), self._layout
        comment = f" {entry.comment}" if entry.comment and layout.keeps_comments else ""
        properties = self._properties(node)
        if not self._is_block(node):
            text = self.scalar(node, column) if node.kind == SCALAR else self._flow(node)
            first, newline, rest = text.partition("\n")
            return f" {properties}{first}".rstrip(" ") + comment + newline + rest
        if not entry.key:
            if not properties and not comment:
                return " " + self._block(node, column + 2).lstrip(" ")
            column += 2
        else:
            column += layout.list_step if node.kind == SEQUENCE else layout.step
        return f" {properties}".rstrip() + f"{comment}\n{self._block(node, column)}"

    def inline(self, node: Node, is_key: bool = False, in_flow: bool = False) -> str:
        node = self._shown(node)
        properties = self._properties(node)
        if node.kind != SCALAR:
            return properties + self._flow(node)
        return properties + (self.scalar(node, None, in_flow) or ('""' if is_key or node.tag else "null"))

    def scalar(self, node: Node, column: int | None, in_flow: bool = False) -> str:
        """It may be a block under what is at `column`. With None it is on one line."""
        text, style = node.text, node.style
        self._count(len(text))
        if type(node.value) is not str:
            return text
        if style and not self._layout.keeps_styles:
            style = _string_style(text)
        if not style and ("\n" in text or (text and not _can_be_plain(text, in_flow))):
            style = "|" if "\n" in text else "'"
        if UNPRINTABLE.search(text) or (
            style in ("|", ">") and (column is None or not text.strip() or text[0] in "\t\n")
        ):
            style = '"'
        if style == '"' or (style == "'" and "\n" in text):
            return UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04X}", encode_basestring(text))
        if style == "'":
            return "'" + text.replace("'", "''") + "'"
        if not style or column is None:
            return text
        body, step = text.removesuffix("\n"), self._layout.step
        header = ">" if style == ">" and "\n" not in body else "|"
        header += (str(step) if text[0] == " " else "") + ("-" if body == text else "+" if body[-1] == "\n" else "")
        self._count((column + step) * body.count("\n"))
        return "\n".join([header, *(line and " " * (column + step) + line for line in body.split("\n"))])

    def _count(self, size: int) -> None:
        self._size += size
        self._budget.check_size(self._size)
        self._budget.tick()

    def _shown(self, node: Node) -> Node:
        """The node to write for `node`: another, if it leans on an anchor that has not been written."""
        if node.kind == ALIAS:
            return node if self._is_known(node) else self.node_for(node.value)
        merges = [entry.node for entry in node.entries if entry.is_merge]
        if all(self._is_known(part) for merge in merges for part in _parts(merge)):
            return node
        flat, own = self.new_node(node.value), {entry.name: entry for entry in node.entries if not entry.is_merge}
        flat.entries = [own.get(entry.name, entry) for entry in flat.entries]
        flat.anchor, flat.tag, flat.style = node.anchor, node.tag, node.style
        return flat

    def _is_known(self, node: Node) -> bool:
        return node.kind == ALIAS and node.text in self._anchors and self._anchors[node.text] is node.value

    def _properties(self, node: Node) -> str:
        anchor = node.anchor if self._layout.keeps_anchors and node.anchor not in self._anchors else ""
        if anchor:
            self._anchors[anchor] = node.value
        return (anchor and f"&{anchor} ") + (node.tag and node.tag + " ")

    def _is_block(self, node: Node) -> bool:
        if not node.style or not self._layout.keeps_styles:
            return bool(node.entries)
        return any(
            entry.above or entry.comment or (entry.node.style and self._is_block(entry.node)) for entry in node.entries
        )

    def _block(self, node: Node, column: int) -> str:
        self._count(column * len(node.entries))
        margin = " " * column
        return "\n".join(
            self.comments(entry.above, column) + margin + self.entry(entry, column) for entry in node.entries
        )

    def _flow(self, node: Node) -> str:
        if node.kind == ALIAS:
            return f"*{node.text}"
        items = ", ".join(self.flow_entry(entry) for entry in node.entries)
        return f"[{items}]" if node.kind == SEQUENCE else f"{{{items}}}"

    def flow_entry(self, entry: Entry) -> str:
        key = f"{self.inline(entry.key, is_key=True, in_flow=True)}: " if entry.key else ""
        return key + self.inline(entry.node, in_flow=True)


def _parts(merge: Node) -> list[Node]:
    return [entry.node for entry in merge.entries] if merge.kind == SEQUENCE else [merge]


def _can_be_plain(text: str, in_flow: bool) -> bool:
    return bool(PLAIN[in_flow].fullmatch(text)) and not text.startswith(("---", "..."))


def _string_style(text: str) -> str:
    if "\n" in text:
        return '"' if " \n" in text or text.endswith(" ") else "|"
    if (
        type(resolve(text)) is not str
        or text == "<<"
        or "\t" in text
        or TIMESTAMP.fullmatch(text)
        or OLDER.fullmatch(text)
    ):
        return '"'
    return "" if _can_be_plain(text, in_flow=False) else "'"
