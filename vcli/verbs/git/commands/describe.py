"""`git describe`: a commit by the nearest tag before it."""

from __future__ import annotations

from vcli.core.options import Option
from vcli.lib.git.objects import Fatal, Signed
from vcli.lib.globs import compile_glob
from vcli.verbs.git.refs import TAGS
from vcli.verbs.git.revisions import required
from vcli.verbs.git.run import Run, command
from vcli.verbs.git.walk import Queue

CANDIDATES = 10


@command(
    "describe",
    "[COMMIT]...",
    *map(Option, ("--tags", "--always", "--long", "--exact-match", "--first-parent")),
    Option("--abbrev", value="DIGITS", optional=True, const=None, convert=int),
    Option("--dirty", value="MARK", optional=True, const="-dirty"),
    Option("--match", value="GLOB", repeat=True),
)
def describe(run: Run) -> None:
    repo, options = run.repo, run.options
    if options.dirty and run.operands:
        raise Fatal("option '--dirty' and commit-ishes cannot be used together")
    best: dict[str, tuple[int, str]] = {}  # for each commit: when its tag was made, or -1 for a light one, and its name
    for ref, oid in repo.refs.under(TAGS).items():
        name = ref.removeprefix(TAGS)
        if not options.match or any(compile_glob(glob).matches(name, repo.budget) for glob in options.match):
            kind, data = repo.objects.find(oid) or ("", b"")
            made = Signed(oid, data).person("tagger").time if kind == "tag" else -1
            if made > best.get(target := repo.objects.peel(oid) or oid, (-2,))[0]:
                best[target] = made, name
    if not best and not options.always:
        raise Fatal("No names found, cannot describe anything.")
    names = {oid: name for oid, (made, name) in best.items() if options.tags or made >= 0}
    is_dirty = options.dirty and repo.worktree.files() != repo.objects.files(repo.head_tree)
    for oid in [required(repo, name) for name in run.operands or ["HEAD"]]:
        if options.exact_match and oid not in names:
            raise Fatal(f"no tag exactly matches '{oid}'")
        found = (0, oid) if oid in names else _nearest(run, oid, names)
        text = repo.objects.short(
            oid, None if options.abbrev is None else max(options.abbrev, 4) if options.abbrev else 40
        )
        if found:
            is_bare = options.abbrev == 0 or not (found[0] or options.long)
            text = names[found[1]] + ("" if is_bare else f"-{found[0]}-g{text}")
        elif not options.always:
            if len(names) < len(best):
                raise Fatal(
                    f"No annotated tags can describe '{oid}'.\nHowever, there were unannotated tags: try --tags."
                )
            raise Fatal(f"No tags can describe '{oid}'.\nTry --always, or create some tags.")
        run.print(text + (options.dirty if is_dirty else ""))


def _nearest(run: Run, start: str, names: dict[str, str]) -> tuple[int, str] | None:
    """How many commits the tagged commit lacks, and its id. A mark has a bit for each candidate that reaches it."""
    queue, marks = Queue(run.repo, [start]), {start: 0}
    depths: dict[str, int] = {}
    chosen = None  # the bit of the best candidate, once there are too many
    for seen, commit in enumerate(queue):
        if commit.oid in names and chosen is None:
            if len(depths) == CANDIDATES:
                chosen = list(depths).index(min(depths, key=depths.__getitem__))
            else:
                marks[commit.oid] |= 1 << len(depths)
                depths[commit.oid] = seen
        mark = marks[commit.oid]
        for bit, oid in enumerate(depths):
            depths[oid] += not mark >> bit & 1
        parents = commit.parents[:1] if run.options.first_parent else commit.parents
        if chosen is not None and mark >> chosen & 1 and all(marks[each.oid] >> chosen & 1 for each in queue.waiting()):
            break
        queue.add_new(parents)
        marks.update({parent: marks.get(parent, 0) | mark for parent in parents})
    if not depths:
        return None
    oid = min(depths, key=depths.__getitem__) if chosen is None else list(depths)[chosen]
    return depths[oid], oid
