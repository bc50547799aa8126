"""Results to text, with the `---` between those of different documents."""

from __future__ import annotations

from vcli.verbs.jq.values import CONTAINERS
from vcli.verbs.yq.emitter import Emitter
from vcli.verbs.yq.nodes import SCALAR, scalar_text
from vcli.verbs.yq.writers import write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.verbs.jq.values import Value
    from vcli.verbs.yq.formats import Context
    from vcli.verbs.yq.nodes import Document, Node


class Printer:
    def __init__(self, run: Context, form: str) -> None:
        options = run.call.options
        self.form = form
        self._run = run
        self._indent = 2 if options.indent is None else options.indent
        self._unwraps = form != "json" if options.unwrapScalar is None else options.unwrapScalar
        self._separates = form == "yaml" and not options.no_doc
        self._group: object = None

    def text(self, value: Value, group: object, node: Node | None = None, whole: Document | None = None) -> str:
        """`node` is where the value was, if that is known, and `whole` the document that it is all of."""
        run, is_first = self._run, self._group is None
        text = "---\n" if self._separates and not is_first and group != self._group else ""
        self._group = group
        emitter = Emitter(run.layout, run.origins, run.budget)
        if type(value) not in CONTAINERS and self._unwraps and self.form != "shell":
            if whole and value is None and whole.below and self.form == "yaml":
                return text + emitter.comments(whole.below)
            text += (node.text if node and node.kind == SCALAR and self.form == "yaml" else scalar_text(value)) + "\n"
        elif self.form != "yaml":
            text += write(run, value, self.form, self._indent)
        elif whole:
            opening = whole.opening[:-3] if run.layout.keeps_comments else ""
            text += opening + "---\n" * (bool(whole.opening) and self._separates and not text and is_first)
            root = whole.root
            above, beside = ([root.comment], "") if root.node.is_block or not root.comment else ([], " " + root.comment)
            text += emitter.comments(list(filter(None, above))) + emitter.document(root.node) + beside + "\n"
            text += emitter.comments(whole.below[:-1] if whole.below[-1:] == [""] else whole.below)
        else:
            text += emitter.document(emitter.node_for(value)) + "\n"
        return text.removesuffix("\n") + "\0" if run.call.options.nul_output else text
