"""Writes commits one after another, each with its diff and its part of the graph."""

from __future__ import annotations

from vcli.core.options import Option
from vcli.lib.linediff import lines_of
from vcli.lib.text import encode
from vcli.verbs.git.changes import Pair, tree_changes
from vcli.verbs.git.output.diffs import DIFF_OPTIONS, Differ
from vcli.verbs.git.output.pretty import Pretty
from vcli.verbs.git.pathspec import Pathspec
from vcli.verbs.git.renames import find_origin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.lib.git.objects import Commit
    from vcli.verbs.git.output.graph import Graph
    from vcli.verbs.git.output.pretty import Step
    from vcli.verbs.git.run import Run

COMMIT_OPTIONS = (
    Option("--format", "--pretty", value="FORMAT", optional=True, const="medium"),
    Option("--oneline", const="--oneline", dest="format"),
    Option("--abbrev-commit", const=1),
    Option("--no-abbrev-commit", const=0, dest="abbrev_commit"),
    Option("--date", value="STYLE"),
    Option("--relative-date", const="relative", dest="date"),
    Option("--decorate", value="short|full|no", optional=True, const="short"),
    Option("--no-decorate", const="no", dest="decorate"),
    Option("--parents"),
    Option("--no-notes"),
    Option("--first-parent"),
    Option("-m", help="show a merge's diff against each parent", dest="each_parent"),
    Option("--cc", help="show a merge's combined diff"),
    *DIFF_OPTIONS,
)


class CommitWriter:
    """`layout` and `form` are the defaults for the commit and its diff. With `follows`, `paths` is one file."""

    def __init__(
        self, run: Run, paths: Pathspec, layout: str = "medium", form: str = "", follows: bool = False
    ) -> None:
        self._run, self._repo, self._paths, self._follows = run, run.repo, paths, follows
        self._options = options = run.options
        self._combines = bool(form or options.cc)
        self.differ = Differ(run.repo, options, "patch" if options.cc else form)
        self._shows_notes = options.format is None and layout == "medium" and not options.no_notes
        layout = layout if options.format is None else options.format
        self._is_short = layout == "--oneline" if options.abbrev_commit is None else options.abbrev_commit
        self.pretty = Pretty(run.repo, "oneline" if layout == "--oneline" else layout, options.date, options.abbrev)
        self.pretty.has_full_names = options.decorate == "full"
        self.graph: Graph | None = None
        self.has_written, self._lacks_newline = False, False
        self._end = "\0" if options.nulls else "\n"

    def write(self, commit: Commit, parents: list[str], step: Step | None = None, mark: str = "") -> bool:
        """False where the flags choose commits by their changes, and this one has none of those."""
        differ, options, is_merge = self.differ, self._options, len(parents) > 1
        is_choosy = differ.is_choosy or self._follows
        against: list[str | None] = [*parents] or [None]
        if is_merge and not options.each_parent:
            against = against[: options.first_parent]
            if options.cc or (self._combines and not options.first_parent):
                self._write_merge(commit, parents, step, mark)
                return True
        is_written = False
        for parent in against if differ.forms or is_choosy else ():
            if pairs := self._changes(parent, commit):
                self._write_message(commit, parents, step, mark, parent if len(against) > 1 else None)
                is_written = True
                if differ.forms and self.pretty.name != "oneline" and not self.pretty.is_empty:
                    self._write_beside(b"---\n" if differ.forms >= {"stat", "patch"} else b"\n")
                self._write_beside(differ.text(pairs, self.graph.width if self.graph else 0))
        if not is_written and not is_choosy:
            self._write_message(commit, parents, step, mark)
        return is_written or not is_choosy

    def _changes(self, parent: str | None, commit: Commit) -> list[Pair]:
        objects = self._repo.objects
        old = parent and objects.commit(parent).tree
        pairs = list(tree_changes(objects, old, commit.tree, self._paths))
        if self._follows and old and len(pairs) == 1 and not pairs[0].old:
            pairs = [find_origin(self._repo, pairs[0], objects.files(old), objects.files(commit.tree))]
            self._paths = Pathspec.exactly(self._repo, pairs[0].old_path)
        return self.differ.chosen(pairs)

    def _write_merge(self, commit: Commit, parents: list[str], step: Step | None, mark: str) -> None:
        from vcli.verbs.git.output.combined import combined_patch

        differ = self.differ
        self._write_message(commit, parents, step, mark)
        if not differ.forms:
            return
        sides = [{pair.path: pair for pair in self._changes(parent, commit)} for parent in parents]
        text = differ.text(list(sides[0].values()), forms=differ.forms & {"stat", "numstat", "shortstat", "summary"})
        shared = [[side[path] for side in sides] for path in sides[0] if all(path in side for side in sides)]
        for pairs in shared if differ.forms & {"name_only", "name_status", "raw"} else ():
            start = "" if "name_only" in differ.forms else "".join(pair.status for pair in pairs)
            if "raw" in differ.forms:
                entries = [*(pair.old for pair in pairs), pairs[0].new]
                modes = (f"{entry.mode if entry else 0:06o}" for entry in entries)
                start = ":" * len(pairs) + " ".join([*modes, *map(differ.short, entries), start])
            text += encode(differ.fields(start, pairs[0].path))
        if "patch" in differ.forms and shared:
            text += b"\n" * (len(differ.forms) > 1)
            for pairs in shared:
                text += combined_patch(differ, pairs[0].path, [pair.old for pair in pairs], pairs[0].new)
        self._write_beside(text if self.pretty.is_empty else encode(self._end) + text)

    def _write_beside(self, text: bytes) -> None:
        if graph := self.graph:
            text = b"".join(encode(graph.padding()) + line for line in lines_of(text))
        self._run.write(text)

    def _write_message(
        self, commit: Commit, parents: list[str], step: Step | None, mark: str, against: str | None = None
    ) -> None:
        pretty, graph, text = self.pretty, self.graph, ""
        if self.has_written and not pretty.is_ended:
            text = self._ending()
        self.has_written = True
        if graph:
            text += graph.up_to_commit()
        message = pretty.text(commit, parents, step) + (pretty.note(commit.oid) if self._shows_notes else "")
        if pretty.name:
            shown = pretty.short if self._is_short else str
            title = mark + " ".join(map(shown, [commit.oid, *parents * self._options.parents]))
            title += f" (from {shown(against)})" if against else ""
            title += pretty.labels(commit.oid) if self._options.decorate in ("short", "full") else ""
            message = f"{title} {message}" if pretty.name == "oneline" else f"commit {title}\n{message}"
        self._lacks_newline = not message.endswith("\n")
        if graph:
            first, *rest = message.removesuffix("\n").split("\n")
            lines = [first, *(graph.row() + line for line in rest)]
            while not graph.is_finished:
                lines.append(graph.row())
            message = "\n".join(lines) + "\n" * (not self._lacks_newline)
        self._run.write(encode(text + message + (self._ending() if pretty.is_ended and not pretty.is_empty else "")))

    def _ending(self) -> str:
        return (self.graph.padding() if self.graph and not self._lacks_newline else "") + self._end
