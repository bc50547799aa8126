"""A changed value written into its document's own text, so that all else stays byte for byte."""

from __future__ import annotations

from collections import deque
from json.encoder import encode_basestring

from vcli.lib.problems import Failure
from vcli.verbs.yq.emitter import Emitter, Layout
from vcli.verbs.yq.nodes import ALIAS, MAPPING, SCALAR, SEQUENCE, Entry, same, scalar_text
from vcli.verbs.yq.parser import Parser
from vcli.verbs.yq.scanner import YamlError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.limits import Budget
    from vcli.verbs.jq.values import Value
    from vcli.verbs.yq.nodes import Document, Node

    # What a collection now holds: the entry that a member was in, if any, then its key and its value.
    Plan = list[tuple[Entry | None, str | None, Value]]

KINDS: dict[type, str] = {dict: MAPPING, list: SEQUENCE}


class Unspliceable(Failure):
    pass


def splice(
    document: Document,
    value: Value,
    origins: dict[int, Node],
    budget: Budget,
    spell: Callable[[Value, str], str] | None = None,
) -> Document:
    """The document with `value` in it. It is read back, so a fault here is a refusal and never a wrong file.

    For JSON and TOML, `spell` writes a new value, given the margin of its line.
    """
    if same(document.root.node.value, value):
        return document
    text = _Splicer(document, origins, budget, spell).document(value)
    reason = "the change cannot be made without disturbing the layout"
    for attempt in (text, text + "\n"):
        try:
            found = Parser(attempt, budget, origins).documents()
        except YamlError as error:
            reason = (
                f"an alias would be left with an {str(error).partition(': ')[2]}" if "anchor" in str(error) else reason
            )
            break
        if len(found) == 1 and _holds(found[0].root.node, value):
            found[0].is_first = document.is_first
            return found[0]
    raise Unspliceable(reason)


def _holds(node: Node, value: Value) -> bool:
    """An alias or a merge was left only where it should follow its anchor, so it is not compared."""
    if node.kind in (ALIAS, SCALAR):
        return node.kind == ALIAS or same(node.value, value)
    if KINDS.get(type(value)) != node.kind:
        return False
    if node.kind == SEQUENCE:
        return len(value) == len(node.entries) and all(map(_holds, (entry.node for entry in node.entries), value))
    own = {entry.name: entry.node for entry in node.entries if not entry.is_merge}
    has_keys = own.keys() <= value.keys() if len(own) < len(node.entries) else list(own) == list(value)
    return has_keys and all(_holds(member, value[name]) for name, member in own.items())


class _Splicer:
    def __init__(
        self, document: Document, origins: dict[int, Node], budget: Budget, spell: Callable[[Value, str], str] | None
    ) -> None:
        step = min(max(document.step or document.list_step or 2, 2), 9)
        layout = Layout(step, step if document.list_step is None else document.list_step)
        layout.keeps_anchors = False
        self._emitter = Emitter(layout, origins, budget)
        self._document = document
        self._text = document.source
        self._tick = budget.tick
        self._spell = spell
        self._anchored: dict[str, Value] = {}  # what each anchor that was changed now stands for

    def document(self, value: Value) -> str:
        document, text, node = self._document, self._text, self._document.root.node
        if node.style == "[" and node.entries and KINDS.get(type(value)) == node.kind or self._spell:
            start, end, new = node.begin, node.end, self._inline(node, value, in_flow=True)
        elif node.is_block and KINDS.get(type(value)) == node.kind and value:
            node.entries[0].lead = node.start  # the comments at the top are the file's
            start, end, new = node.start, self._line_end(node.end), self._block(node, value)
        else:
            start, end, new = node.begin, node.end, self._emitter.document(self._emitter.new_node(value))
            if start == end:
                start = end = document.end
                new += "\n"
            if start > document.start and text[start - 1] != "\n":
                new = "\n" + new
        return text[document.start : start] + new + text[end : document.end]

    def _line_end(self, at: int) -> int:
        return self._text.find("\n", at) % (len(self._text) + 1)

    def _is_kept(self, node: Node, value: Value) -> bool:
        self._tick()
        if same(node.value, value):
            self._anchored.pop(node.anchor, None)
            return True
        if node.anchor:
            self._anchored[node.anchor] = value
        return node.kind == ALIAS and node.text in self._anchored and same(self._anchored[node.text], value)

    def _entry(self, entry: Entry, value: Value, column: int) -> str:
        """An entry of a block, from its key or dash to the end of its last line."""
        text, node, end = self._text, entry.node, self._line_end(entry.node.end)
        if entry.is_merge or self._is_kept(node, value):
            return text[entry.start : end]
        is_alike, new = bool(node.entries) and KINDS.get(type(value)) == node.kind, self._replacement(node, value)
        if is_alike and node.is_block and value:
            return text[entry.start : node.entries[0].lead] + self._block(node, value)
        is_one_line = not new.entries and not (new.style in ("|", ">") and new.kind == SCALAR)
        if not node.is_block and node.style not in ("|", ">") and (is_alike or is_one_line):
            return text[entry.start : node.begin] + self._inline(node, value, in_flow=False) + text[node.end : end]
        place = Entry(entry.key)
        place.node, place.comment = new, entry.comment
        if node.anchor:
            return text[entry.start : entry.after] + self._with_anchor(node.anchor, place, column)
        return text[entry.start : entry.after] + self._emitter.after_mark(place, column)

    def _renamed(self, entry: Entry, key: str | None, text: str) -> str:
        if not entry.key or key is None or key == entry.name:
            return text
        new = self._emitter.inline(self._emitter.new_entry(key, None).key or entry.key)
        return text[: entry.key.start - entry.start] + new + text[entry.key.end - entry.start :]

    def _with_anchor(self, anchor: str, place: Entry, column: int) -> str:
        text = self._emitter.after_mark(place, column)
        is_compact = place.node.is_block and not place.key and not place.comment
        return f" &{anchor}" + ("\n" + " " * (column + 1) if is_compact else "") + text

    def _replacement(self, old: Node, value: Value) -> Node:
        if KINDS.get(type(value)) == old.kind and old.entries and value:
            return old  # it is changed in place
        new = self._emitter.node_for(value)
        if old.kind == SCALAR and type(value) is str and type(old.value) is str:
            new, tag = self._emitter.new_node(value), new.tag
            new.tag = tag or ("" if old.tag.startswith("!!") else old.tag)
            new.style = old.style if old.style in ("'", '"') and "\n" not in value else new.style or old.style
        return new

    def _inline(self, node: Node, value: Value, in_flow: bool) -> str:
        """What takes the place of a scalar, an alias or a flow collection, with its anchor and tag."""
        if node.entries and KINDS.get(type(value)) == node.kind:
            return self._text[node.begin : node.start] + self._flow(node, value)
        if self._spell:
            return self._spell(value, self._margin(node.start))
        new = self._emitter.inline(self._replacement(node, value), in_flow=in_flow)
        return " " * (node.begin == node.end) + (node.anchor and f"&{node.anchor} ") + new

    def _margin(self, at: int) -> str:
        line = self._text[self._text.rfind("\n", 0, at) + 1 : at]
        return line[: len(line) - len(line.lstrip())]

    def _block(self, node: Node, value: Value) -> str:
        text, first = self._text, node.entries[0]
        column = node.start - text.rfind("\n", 0, node.start) - 1
        newline, plan = "\n" + " " * column, self._plan(node, value)
        # The blank lines and comments above each entry. Those of one that is deleted pass to the next.
        gaps: dict[Entry | None, str] = {}
        kept, orphans, end = {entry for entry, _, _ in plan}, "", 0
        for entry in node.entries:
            gap = newline + text[first.lead : first.start] if entry is first else text[end : entry.start]
            if entry in kept:
                gaps[entry], orphans = (orphans if orphans.strip() or gap == newline else "") + gap, ""
            elif gap.strip() or not orphans:
                orphans += gap[: gap.rfind("\n")]
            end = self._line_end(entry.node.end)
        parts = [
            gaps[entry] + self._renamed(entry, key, self._entry(entry, member, column))
            if entry
            else newline + self._emitter.entry(self._emitter.new_entry(key, member), column)
            for entry, key, member in plan
        ]
        return "".join(parts).lstrip() + orphans.rstrip()

    def _flow(self, node: Node, value: Value) -> str:
        text, entries, plan = self._text, node.entries, self._plan(node, value)
        gaps = [text[before.node.end : entry.start] for before, entry in zip(entries, entries[1:], strict=False)]
        opening, closing = text[node.start : entries[0].start], text[entries[-1].node.end : node.end]
        if [entry for entry, _, _ in plan[: len(entries)]] != entries or "#" in closing and len(plan) > len(entries):
            if "#" in opening + "".join(gaps) + closing:
                raise Unspliceable("the comments inside a [...] or {...} would be displaced")
        if not plan:
            return opening[:1] + closing[-1:]
        last = gaps[-1] if gaps else opening[1:] if "\n" in opening else " "
        separator = "," + (last[last.rfind("\n") :] if "\n" in last else last.partition(",")[2] if gaps else last)
        parts = []
        for at, (entry, key, member) in enumerate(plan):
            parts.append(opening if not at else gaps[at - 1] if at <= len(gaps) else separator)
            if not entry:
                parts.append(self._flow_entry(entries[-1], key, member))
            elif entry.is_merge or self._is_kept(entry.node, member):
                parts.append(text[entry.start : entry.node.end])
            else:
                parts.append(text[entry.start : entry.node.begin] + self._inline(entry.node, member, in_flow=True))
        return "".join(parts) + closing

    def _flow_entry(self, neighbour: Entry, key: str | None, value: Value) -> str:
        if self._spell:
            name = (
                "" if key is None else encode_basestring(key) + self._text[neighbour.after - 1 : neighbour.node.start]
            )
            return name + self._spell(value, self._margin(neighbour.start))
        entry = self._emitter.new_entry(key, value)
        if key is None and neighbour.node.kind == SCALAR and not neighbour.node.tag:
            entry.node = self._replacement(neighbour.node, value)
        return self._emitter.flow_entry(entry)

    def _plan(self, node: Node, value: Value) -> Plan:
        if node.kind == SEQUENCE:
            return self._plan_items(node, value)
        own = {entry.name: entry for entry in node.entries if not entry.is_merge}
        merges = [(at, entry) for at, entry in enumerate(node.entries) if entry.is_merge]
        if lost := node.value.keys() - value.keys() - own.keys():
            raise Unspliceable(f"{min(lost)!r} comes from a merge (<<), and cannot be deleted alone")
        if node.is_block and not merges and len(value) == len(own):
            pairs = [(old, new) for old, new in zip(own, value, strict=True) if old not in value and new not in own]
            own |= {new: own[old] for old, new in pairs if same(node.value[old], value[new])}  # renamed
        parts = [part.node for _, merge in merges for part in (merge.node.entries or [merge])]
        changed = [self._anchored.get(part.text) for part in parts if part.kind == ALIAS]
        inherited = [node.value, *(source for source in changed if type(source) is dict)] if merges else []
        plan: Plan = [
            (own.get(key), key, member)
            for key, member in value.items()
            if key in own or not any(key in source and same(source[key], member) for source in inherited)
        ]
        if merges and [key for key in value if key in node.value] == [key for key in node.value if key in value]:
            places = {entry: at for at, entry in enumerate(node.entries)}
            plan.sort(key=lambda step: places[step[0]] if step[0] else len(places))
        for at, merge in merges:
            plan.insert(at, (merge, None, None))
        return plan

    def _plan_items(self, node: Node, items: list[Value]) -> Plan:
        """An item goes where its like was. The others take, in order, the free places between their neighbours."""
        places: dict[object, deque[int]] = {}
        for at, entry in enumerate(node.entries):
            places.setdefault(_likeness(entry.node.value), deque()).append(at)
        found: list[int | None] = [
            at if at < len(node.value) and len(items) == len(node.value) and same(node.value[at], item) else None
            for at, item in enumerate(items)
        ]
        taken = set(found)
        for at, item in enumerate(items):
            free = places.get(_likeness(item))
            while free and found[at] is None:
                if (place := free.popleft()) not in taken:
                    found[at] = place
                    taken.add(place)
        following = 0
        for at, known in enumerate(found):
            if known is None and following < len(node.entries) and following not in taken:
                found[at] = known = following
                taken.add(known)
            following = following if known is None else known + 1
        return [(None if at is None else node.entries[at], None, item) for at, item in zip(found, items, strict=True)]


def _likeness(value: Value) -> object:
    return id(value) if type(value) in KINDS else (type(value) is str, scalar_text(value))
