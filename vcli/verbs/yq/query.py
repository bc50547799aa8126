"""An expression run over inputs: on each document, or for eval-all on all at once."""

from __future__ import annotations

import re
from contextlib import suppress

from vcli.lib.problems import Failure
from vcli.verbs.jq.access import get_path
from vcli.verbs.jq.values import CONTAINERS, from_argument
from vcli.verbs.yq import terms
from vcli.verbs.yq.expression import Parser
from vcli.verbs.yq.formats import read, read_yaml, text_of
from vcli.verbs.yq.helpers import compile_program
from vcli.verbs.yq.nodes import ALIAS, MAPPING
from vcli.verbs.yq.printer import Printer
from vcli.verbs.yq.splice import Unspliceable, splice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from vcli.verbs.jq.filters import Filter
    from vcli.verbs.jq.values import Value
    from vcli.verbs.yq.formats import Context
    from vcli.verbs.yq.nodes import Document, Node

    Subject = tuple[Value, list[Value], Document | None]  # between them: its number, and its file's number and name

FRONT_MATTER = re.compile(rb"(?s)(?:\xef\xbb\xbf)?---[^\n]*\n(?:.*?\n)??(?=---)")


class Source:
    """One input. `documents` has None for each value, unless it is YAML; `rest` is what follows front matter."""

    def __init__(self, run: Context, name: str, form: str) -> None:
        options = run.call.options
        try:
            self.data, self.rest = b"" if options.null_input else run.call.input(name).read(), b""
        except OSError as error:
            raise Failure(f"open {name}: {(error.strerror or '').lower()}") from None
        if options.front_matter and (found := FRONT_MATTER.match(self.data)):
            self.data, self.rest = found[0], self.data[found.end() :]
        self.name = name
        self.form = form
        try:
            if form == "yaml" or options.null_input:
                documents = read_yaml(run, text_of(self.data))
                if not run.layout.keeps_anchors:  # so that a change to an anchor's value is to that one alone
                    documents = [_exploded(run, document) for document in documents]
                self.values = [document.root.node.value for document in documents]
                self.documents: list[Document | None] = list(documents)
            else:
                self.values = read(run, self.data, form)
                self.documents = [None] * len(self.values)
        except Failure as failure:
            raise Failure(f"bad file '{name}': {form}: {failure}") from None


def _exploded(run: Context, document: Document) -> Document:
    if not document.has_aliases:
        return document
    node = document.root.node
    return read_yaml(run, Printer(run, "yaml").text(node.value, 0, node, document))[0]


class Result:
    """`document` is the one that it may be a changed form of. A `---` comes where the `group` changes."""

    def __init__(self, value: Value, group: object, document: Document | None, node: Node | None = None) -> None:
        self.value = value
        self.group = group
        self.document = document
        self.node = node


class Query:
    def __init__(self, run: Context, text: str, together: bool) -> None:
        parser = Parser(from_argument(text))
        term = parser.whole()
        self.restyles = parser.restyles | ({"styles"} if run.call.options.prettyPrint else set())
        self._run = run
        self._members: dict[Node, dict[str, Node]] = {}
        self._splits = parser.splits
        self._together = together and terms.gathers(term)
        edits, term = ([], term) if self._together else terms.after_edits(term)
        self.term = term
        self._edits = [compile_program(edit.text) for edit in edits]
        # Where the results are parts of the input, their paths lead to the very way that they were written.
        alone = f"path({term.text})" if term.is_path else term.text
        self._program = compile_program(terms.for_all_documents(term) if self._together else alone)

    def results(self, sources: list[Source]) -> Iterator[Result]:
        run, term = self._run, self.term
        inputs = [
            ([value, index, number, from_argument(source.name)], source.documents[index])
            for number, source in enumerate(sources)
            for index, value in enumerate(source.values)
        ]
        if self._together and inputs:
            (value, *facts), document = inputs[0]
            for output in self._program.each(None, (run, value, [], *facts, [each for each, _ in inputs])):
                yield Result(output, object() if self._splits or term.is_edit else 0, document)
            return
        subjects: Iterable[Subject] = [(value, facts, document) for (value, *facts), document in inputs]
        for count, edit in enumerate(self._edits, 1):
            subjects = self._edited(subjects, edit, precedes_query=count == len(self._edits) and not term.is_edit)
        for value, facts, document in subjects:
            for output in self._program.each(value, (run, value, [], *facts, [])):
                group = object() if self._splits else 0 if term.is_new else facts
                if term.is_path:
                    node = self._node_at(
                        document.root.node if document and document.root.node.value is value else None, output
                    )
                    yield Result(get_path(run, value, output), group, None if output else document, node)
                else:
                    yield Result(output, group, document)

    def _edited(self, subjects: Iterable[Subject], edit: Filter, precedes_query: bool) -> Iterator[Subject]:
        """Changes go through the text, so that the next step sees aliases follow their anchors."""
        run = self._run
        for value, facts, document in subjects:
            for new in edit.each(value, (run, value, [], *facts, [])):
                changed = None
                if document and (document.has_aliases or precedes_query):
                    run.weigh([] if new is document.root.node.value else [new])
                    with suppress(Unspliceable):
                        changed = splice(document, new, run.origins, run.budget)
                yield changed.root.node.value if changed else new, facts, changed or document

    def _node_at(self, node: Node | None, path: list[Value]) -> Node | None:
        """Only a scalar's node is of use, and only for the spelling of a null or a boolean."""
        if not node or type(get_path(self._run, node.value, path)) not in (bool, type(None)):
            return None
        for key in path:
            node = self._run.origins.get(id(node.value)) if node and node.kind == ALIAS else node
            if not node or type(node.value) not in CONTAINERS:
                return None
            if node.kind == MAPPING:
                if node not in self._members:
                    self._members[node] = {entry.name: entry.node for entry in node.entries}
                node = self._members[node].get(key)
            else:
                node = node.entries[key].node if key < len(node.entries) else None
        return node
