"""Merges a set of changes into the index and the working files, as applying a stash needs."""

from __future__ import annotations

from vcli.lib.git.merge import merge_texts
from vcli.lib.git.objects import Entry, GitError, is_binary
from vcli.lib.text import encode
from vcli.verbs.git.changes import file_changes
from vcli.verbs.git.renames import find_renames

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.verbs.git.objects import Files
    from vcli.verbs.git.repository import Repository

    Labels = tuple[str, str]  # for the markers of a conflict

OURS, THEIRS = "Updated upstream", "Stashed changes"


class Merge:
    """`updates` turn `ours` into the result, which has markers in the files that have `conflicts`."""

    def __init__(self, repo: Repository, base: Files, ours: Files, theirs: Files) -> None:
        self._repo = repo
        self.updates: dict[str, Entry | None] = {}
        self.conflicts: dict[str, dict[int, Entry]] = {}
        self._notes: list[tuple[str, str]] = []
        moved = {pair.source: pair.path for pair in find_renames(repo, file_changes(base, ours)) if pair.source}
        for pair in find_renames(repo, file_changes(base, theirs)):
            here = moved.get(pair.old_path, pair.old_path)
            mine = ours.get(here)
            is_renamed = pair.source or here != pair.path
            labels = (f"{OURS}:{here}", f"{THEIRS}:{pair.path}") if is_renamed else (OURS, THEIRS)
            if not pair.source and (pair.new or here == pair.path):
                self._merge(here, pair.old, mine, pair.new, labels)
            elif pair.source and (here == pair.path or (here == pair.source and mine and pair.path not in ours)):
                self.updates[here] = None
                self._merge(pair.path, pair.old, mine, pair.new, labels)
            else:
                raise GitError(
                    f"error: {pair.old_path} was renamed on one side, and is in the way or gone on the other"
                )
        result = {path for path, entry in (ours | self.updates).items() if entry}
        for path in result:
            above = path
            while above := above.rpartition("/")[0]:
                if above in result:
                    raise GitError(f"error: {above} is a file on one side and a folder on the other")
        self.updates = {
            path: new for path, new in self.updates.items() if new != ours.get(path) or path in self.conflicts
        }

    @property
    def notes(self) -> list[str]:
        return [note for _, note in sorted(self._notes, key=lambda each: each[0])]

    def _merge(self, path: str, base: Entry | None, ours: Entry | None, theirs: Entry | None, labels: Labels) -> None:
        if base == ours or ours == theirs or base == theirs:
            self.updates[path] = theirs if base == ours else ours
            return
        if ours and theirs:
            self.updates[path], is_clean = self._contents(path, base, ours, theirs, labels)
            note = f"CONFLICT ({'content' if base else 'add/add'}): Merge conflict in {path}"
        else:
            self.updates[path], is_clean = ours or theirs, False
            kept, gone = (OURS, THEIRS) if ours else (THEIRS, OURS)
            note = f"CONFLICT (modify/delete): {path} deleted in {gone} and modified in {kept}."
            note += f"  Version {kept} of {path} left in tree."
        if not is_clean:
            self._notes.append((path, note))
            self.conflicts[path] = {stage: entry for stage, entry in enumerate((base, ours, theirs), 1) if entry}

    def _contents(
        self, path: str, base: Entry | None, ours: Entry, theirs: Entry, labels: Labels
    ) -> tuple[Entry, bool]:
        objects, old = self._repo.objects, base.oid if base else None
        if not (ours.is_file and theirs.is_file):
            return ours, False
        mode = theirs.mode if base and base.mode == ours.mode else ours.mode
        is_clean = bool(base) or ours.mode == theirs.mode
        if ours.oid in (old, theirs.oid) or theirs.oid == old:
            return Entry(mode, theirs.oid if ours.oid == old else ours.oid), is_clean
        self._notes.append((path, f"Auto-merging {path}"))
        texts = objects.contents(base), objects.contents(ours), objects.contents(theirs)
        if any(map(is_binary, texts)):
            return Entry(mode, ours.oid), False
        data, has_conflicts = merge_texts(*texts, (encode(labels[0]), encode(labels[1])), self._repo.budget)
        return Entry(mode, objects.hold("blob", data)), is_clean and not has_conflicts
