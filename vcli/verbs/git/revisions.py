"""Names for objects, such as `HEAD~2:src`, and ranges of commits."""

from __future__ import annotations

import re

from vcli.lib.git.objects import Entry, Fatal, GitError, is_id
from vcli.verbs.git.refs import HEADS, REMOTES, TAGS
from vcli.verbs.git.run import regex, unsupported
from vcli.verbs.git.walk import by_date, merge_bases

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.verbs.git.repository import Repository
    from vcli.verbs.git.run import Run

_STEP = re.compile(r"\^\{([^}]*)\}|([~^])(\d{0,9})")
_WITH_PATH = re.compile(r"((?:[^:{]|\{[^}]*\})*+):(.*)", re.DOTALL)
_GROUPS = {"--all": "refs/", "--branches": HEADS, "--tags": TAGS, "--remotes": REMOTES}
_ADVICE = "Use '--' to separate paths from revisions, like this:\n'git <command> [<revision>...] -- [<file>...]'"


def resolve(repo: Repository, name: str) -> str | None:
    if name.startswith(":/") and name[2:]:
        return _with_message(repo, list(filter(None, [repo.head, *repo.refs.under().values()])), name[2:])
    if _WITH_PATH.fullmatch(name):
        found = path_in(repo, name)
        return found[1].oid if found and found[1] else None
    at = len(re.split(r"[~^]", name, maxsplit=1)[0])
    oid = _named(repo, name[:at])
    while oid and at < len(name):
        if not (step := _STEP.match(name, at)):
            return None
        at, kind = step.end(), step[1]
        if kind is None:
            oid = _ancestor(repo, oid, step[2], int(step[3] or 1))
        elif kind.startswith("/"):
            oid = _with_message(repo, [oid], kind[1:])
        elif kind != "object":
            oid = repo.objects.peel(oid, kind)
    return oid


def path_in(repo: Repository, name: str) -> tuple[str, Entry | None] | None:
    """For `REVISION:PATH` and `:PATH`: the path from the root, and what is there."""
    if not (found := _WITH_PATH.fullmatch(name)):
        return None
    revision, path = found.groups()
    stage, path = (int(path[0]), path[2:]) if not revision and re.match("[0-3]:", path) else (0, path)
    path = repo.from_here(path) if path.startswith(("./", "../")) else path
    if not revision:
        return path, repo.index.conflicts.get(path, {}).get(stage) if stage else repo.index.entries.get(path)
    tree = peeled(repo, revision, "tree")
    return (path, repo.objects.entry_at(tree, path)) if tree else None


def peeled(repo: Repository, name: str, kind: str = "commit") -> str | None:
    oid = resolve(repo, name)
    return oid and repo.objects.peel(oid, kind)


def required(repo: Repository, name: str, kind: str = "commit", complaint: str = "Not a valid object name {}") -> str:
    if oid := peeled(repo, name, kind):
        return oid
    raise Fatal(complaint.format(name))


def ref_named(repo: Repository, name: str) -> str | None:
    """The full name of a ref, also for `@`, `@{-1}` and `BRANCH@{upstream}`."""
    if found := re.fullmatch(r"(.*)@\{(?:u|upstream|push)\}", name, re.IGNORECASE):
        branch = repo.refs.branch if found[1] in ("", "HEAD", "@") else found[1]
        if branch is None:
            raise Fatal("HEAD does not point to a branch")
        if not (upstream := repo.upstream(branch)):
            known = repo.refs.get(HEADS + branch)
            raise Fatal(f"no upstream configured for branch '{branch}'" if known else f"no such branch: '{branch}'")
        return upstream
    return repo.refs.full_name("HEAD" if name == "@" else left_earlier(repo, name) or name)


def left_earlier(repo: Repository, name: str) -> str | None:
    """For `@{-N}`: the branch or id that was checked out then."""
    if not (found := re.fullmatch(r"@\{-([1-9]\d{0,8})\}", name)):
        return None
    messages = "\n".join(move.message for move in repo.refs.log("HEAD"))
    left: list[str] = re.findall(r"(?m)^checkout: moving from (\S+) to ", messages)
    return left[int(found[1]) - 1] if int(found[1]) <= len(left) else None


def _named(repo: Repository, name: str) -> str | None:
    name = left_earlier(repo, name) or name
    if is_id(name.lower()):
        return name.lower()
    if ref := ref_named(repo, name):
        return repo.refs.get(ref)
    if found := re.fullmatch(r"(.*)@\{([^-].*)\}", name):
        if not (ref := ref_named(repo, found[1]) if found[1] else repo.refs.target("HEAD")):
            return None
        if not re.fullmatch(r"\d{1,8}", found[2]):
            raise unsupported(f"a date in '{name}'")
        moves, number = repo.refs.log(ref), int(found[2])
        if moves and number == len(moves) and moves[-1].old.strip("0"):
            return moves[-1].old
        if number >= len(moves) > 0:
            raise Fatal(f"log for '{found[1] or repo.refs.branch}' only has {len(moves)} entries")
        return moves[number].new if moves else None
    if found := re.fullmatch(r"(?:.+-g)?([0-9a-fA-F]{4,39})", name):
        candidates = repo.objects.starting_with(found[1].lower())
        if len(candidates) > 1:
            candidates = [oid for oid in candidates if repo.objects.peel(oid, "commit")]
            if len(candidates) != 1:
                raise GitError(f"error: short object ID {found[1]} is ambiguous", 128)
        return candidates[0] if candidates else None
    return None


def _ancestor(repo: Repository, start: str, sign: str, number: int) -> str | None:
    oid = repo.objects.peel(start, "commit")
    for place in [number - 1] * bool(number) if sign == "^" else (0 for _ in range(number)):
        repo.budget.tick()
        if not oid or place >= len(parents := repo.objects.commit(oid).parents):
            return None
        oid = parents[place]
    return oid


def _with_message(repo: Repository, starts: list[str], pattern: str) -> str | None:
    wanted = regex(pattern, "extended")
    commits = by_date(repo, [oid for start in starts if (oid := repo.objects.peel(start, "commit"))])
    return next((commit.oid for commit in commits if wanted.test(commit.message, repo.budget)), None)


class Selection:
    """The operands of a command like `log`: objects, each maybe excluded, and then paths."""

    def __init__(self, run: Run) -> None:
        self._repo = repo = run.repo
        self.items: list[tuple[str, str, bool]] = []  # the name, the id, and whether it is excluded
        self.symmetric: tuple[str, str] | None = None  # the ends of `A...B`
        self.paths = run.paths or []
        self.has_groups = not _GROUPS.keys().isdisjoint(run.args)
        is_negated = False
        for at, name in enumerate(run.args):
            if name == "--not":
                is_negated = not is_negated
            elif name in _GROUPS:
                tips = repo.refs.under(_GROUPS[name])
                if name == "--all":
                    tips |= ({"HEAD": repo.head} if repo.head else {}) | repo.refs.of_other_worktrees()
                self.items += [(ref, oid, is_negated) for ref, oid in tips.items()]
            elif items := self.parse(name):
                self.items += [(text, oid, is_excluded != is_negated) for text, oid, is_excluded in items]
            elif run.paths is not None or name.startswith("^"):
                raise Fatal(f"bad revision '{name}'")
            else:
                self.paths = run.args[at:]
                for path in self.paths:
                    check_path(repo, path)
                break

    def parse(self, name: str) -> list[tuple[str, str, bool]]:
        repo = self._repo
        left, dots, right = name.partition("..." if "..." in name else "..")
        if dots and name != ".." and (old := resolve(repo, left or "HEAD")) and (new := resolve(repo, right or "HEAD")):
            if dots == "..":
                return [(left, old, True), (right, new, False)]
            self.symmetric = required(repo, old), required(repo, new)
            bases = merge_bases(repo, *self.symmetric)
            return [*((base, base, True) for base in bases), (left, old, False), (right, new, False)]
        if name.endswith(("^!", "^@")) and (oid := peeled(repo, name[:-2])):
            parents = [(parent, parent, name[-1] == "!") for parent in repo.objects.commit(oid).parents]
            return parents + [(name[:-2], oid, False)] * (name[-1] == "!")
        oid = resolve(repo, name.removeprefix("^"))
        return [(name.removeprefix("^"), oid, name.startswith("^"))] if oid else []


def check_path(repo: Repository, name: str) -> None:
    """Raise unless an operand that is no revision can be taken for a path."""
    if repo.call.fs.lookup(name, follow=False) or re.search(r"[*?\[]|^:[(!^/]", name):
        return
    if found := path_in(repo, name):
        revision = name.partition(":")[0]
        if revision and repo.worktree.node(found[0]):
            raise Fatal(f"path '{found[0]}' exists on disk, but not in '{revision}'")
        if revision and repo.here and (inner := path_in(repo, f"{revision}:./{found[0]}")) and inner[1]:
            hint = f"hint: Did you mean '{revision}:{inner[0]}' aka '{revision}:./{found[0]}'?"
            raise Fatal(f"path '{inner[0]}' exists, but not '{found[0]}'\n{hint}")
        place = f"in '{revision}'" if revision else "(neither on disk nor in the index)"
        raise Fatal(f"path '{found[0]}' does not exist {place}")
    if ":" in name:
        raise Fatal(f"invalid object name '{name.partition(':')[0]}'.")
    raise Fatal(f"ambiguous argument '{name}': unknown revision or path not in the working tree.\n{_ADVICE}")
