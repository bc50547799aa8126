"""Walks over commits, in git's order."""

from __future__ import annotations

from heapq import heappop, heappush
from itertools import count

from vcli.verbs.git.changes import tree_changes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from vcli.lib.git.objects import Commit
    from vcli.verbs.git.pathspec import Pathspec
    from vcli.verbs.git.repository import Repository

SLOP = 5  # commits looked at after all seems settled, for clocks that were wrong


class Queue:
    """Gives the newest commit first, and among equals the first that was put in."""

    def __init__(self, repo: Repository, oids: Iterable[str] = ()) -> None:
        self._repo, self._turn = repo, count()
        self._heap: list[tuple[int, int, Commit]] = []
        self.seen: set[str] = set()
        self.add_new(oids)

    def add(self, oid: str) -> None:
        commit = self._repo.objects.commit(oid)
        heappush(self._heap, (-commit.time, next(self._turn), commit))

    def add_new(self, oids: Iterable[str]) -> None:
        for oid in oids:
            if oid not in self.seen:
                self.seen.add(oid)
                self.add(oid)

    def __iter__(self) -> Iterator[Commit]:
        while self._heap:
            self._repo.budget.tick()
            yield heappop(self._heap)[2]

    def waiting(self) -> Iterator[Commit]:
        """The newest comes first; the rest are in no order."""
        return (commit for _, _, commit in self._heap)


def by_date(repo: Repository, starts: Iterable[str]) -> Iterator[Commit]:
    queue = Queue(repo, starts)
    for commit in queue:
        yield commit
        queue.add_new(commit.parents)


def merge_bases(repo: Repository, one: str, other: str) -> list[str]:
    from_one, from_other, stale = 1, 2, 4
    marks = {one: from_one}
    marks[other] = marks.get(other, 0) | from_other
    queue, found = Queue(repo, marks), []
    for commit in queue:
        mark = marks[commit.oid]
        if mark == from_one | from_other:
            found.append(commit.oid)
            mark |= stale
        for parent in commit.parents:
            if marks.get(parent, 0) & mark != mark:
                marks[parent] = marks.get(parent, 0) | mark
                queue.add(parent)
        if all(marks[waiting.oid] & stale for waiting in queue.waiting()):
            break
    found = [oid for oid in dict.fromkeys(found) if not marks[oid] & stale]
    return [oid for oid in found if not any(each != oid and is_ancestor(repo, oid, each) for each in found)]


def is_ancestor(repo: Repository, old: str, new: str) -> bool:
    return not any(Walk(repo, [(old, False), (new, True)]))


def ahead_and_behind(repo: Repository, one: str, other: str) -> tuple[int, int]:
    ahead, behind = (len(list(Walk(repo, [(a, False), (b, True)]))) for a, b in ((one, other), (other, one)))
    return ahead, behind


class Walk:
    """The commits that the `starts` reach and those marked as excluded do not.

    With `paths`, only those that change them; and where a merge took them from one parent, only that one is followed.
    """

    def __init__(
        self,
        repo: Repository,
        starts: list[tuple[str, bool]],
        paths: Pathspec | None = None,
        *,
        first_parent: bool = False,
        full_history: bool = False,
        since: int | None = None,
    ) -> None:
        self._repo, self._starts, self._paths, self._since = repo, starts, paths, since
        self._first_parent, self._full_history = first_parent, full_history
        self._bottoms = {oid for oid, is_excluded in starts if is_excluded}
        self.excluded: set[str] = set()
        self.idle: set[str] = set()  # commits that change none of the paths
        self._kept_parent: dict[str, str] = {}

    def __iter__(self) -> Iterator[Commit]:
        return (commit for commit in self.with_idle() if commit.oid not in self.idle)

    def parents(self, commit: Commit) -> list[str]:
        kept = self._kept_parent.get(commit.oid)
        return [kept] if kept else commit.parents

    def _followed(self, commit: Commit) -> list[str]:
        return commit.parents[:1] if self._first_parent else self.parents(commit)

    def with_idle(self) -> Iterable[Commit]:
        if not self._bottoms:
            return self._all()
        return [commit for commit in list(self._all()) if commit.oid not in self.excluded]

    def _all(self) -> Iterator[Commit]:
        queue = Queue(self._repo, (oid for oid, _ in self._starts))
        self._exclude(self._bottoms, queue)
        slop, last_time = SLOP, 1 << 63
        for commit in queue:
            if self._since is not None and commit.time < self._since:
                self.excluded.add(commit.oid)
                if not self._bottoms:
                    continue
            if commit.oid not in self.excluded:
                if self._paths:
                    self.simplify(commit)
                queue.add_new(self._followed(commit))
                last_time = commit.time
                yield commit
                continue
            queue.add_new(commit.parents)
            self._exclude(commit.parents, queue)
            if any(each.time >= last_time or each.oid not in self.excluded for each in queue.waiting()):
                slop = SLOP
            elif not (slop := slop - 1):
                return

    def _exclude(self, oids: Iterable[str], queue: Queue) -> None:
        ahead = list(oids)
        for oid in ahead:
            if oid in queue.seen:
                fresh = [each for each in self._repo.objects.commit(oid).parents if each not in self.excluded]
                self.excluded.update(fresh)
                ahead += fresh
            self.excluded.add(oid)

    def is_relevant(self, oid: str) -> bool:
        return oid not in self.excluded or oid in self._bottoms

    def simplify(self, commit: Commit) -> None:
        parents = self._followed(commit)
        changed: dict[bool, bool] = {}  # against the relevant parents, and against the others
        for parent in parents:
            is_relevant = self.is_relevant(parent)
            differs = self._differs(self._repo.objects.commit(parent).tree, commit.tree)
            if not differs and is_relevant and not self._full_history:
                self._kept_parent[commit.oid] = parent
                self.idle.add(commit.oid)
                return
            changed[is_relevant] = differs or changed.get(is_relevant, False)
        if not (changed.get(True, changed.get(False)) if parents else self._differs(None, commit.tree)):
            self.idle.add(commit.oid)

    def _differs(self, old: str | None, new: str) -> bool:
        return old != new and any(tree_changes(self._repo.objects, old, new, self._paths))

    def in_order(self, by_time: bool) -> list[Commit]:
        """No parent comes before its children. Unless `by_time`, each line of work is kept together."""
        commits = {commit.oid: commit for commit in self.with_idle()}
        children = dict.fromkeys(commits, 0)
        for commit in commits.values():
            for parent in self.parents(commit):
                if parent in children:
                    children[parent] += 1
        tips = [oid for oid in commits if not children[oid]]
        queue, stack, ordered = Queue(self._repo, tips), tips[::-1], []
        for commit in queue if by_time else (commits[stack.pop()] for _ in iter(stack.__len__, 0)):
            ordered.append(commit)
            for parent in self.parents(commit):
                if parent in children:
                    children[parent] -= 1
                    if not children[parent]:
                        (queue.add if by_time else stack.append)(parent)
        return ordered

    def joins_lines(self, commit: Commit) -> bool:
        return sum(map(self.is_relevant, self.parents(commit))) > 1

    def shown_parents(self, commit: Commit) -> list[str]:
        """Each parent, or its nearest ancestor that is not idle."""
        found = []
        for oid in self.parents(commit):
            while oid in self.idle and oid not in self.excluded:
                self._repo.budget.tick()
                parents = self._followed(self._repo.objects.commit(oid))
                onward = parents if len(parents) < 2 else list(filter(self.is_relevant, parents))
                if parents and len(onward) != 1:
                    break
                oid = onward[0] if onward else ""
            found.append(oid)
        return list(filter(None, dict.fromkeys(found)))
