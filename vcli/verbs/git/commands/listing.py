"""The commands that list files: in the index, in a tree, or among those that are ignored."""

from __future__ import annotations

from vcli.core.options import Option
from vcli.fs.nodes import Directory
from vcli.lib.git.objects import TREE, Fatal, GitError, Withheld
from vcli.lib.text import decode
from vcli.verbs.git.revisions import required
from vcli.verbs.git.run import NULLS, QUIET, Run, command, digits, unsupported

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

ABBREV = Option("--abbrev", value="DIGITS", optional=True, const=0, default=40, convert=digits)


def _shown(run: Run, path: str) -> str:
    name = path if run.options.full_name else run.repo.relative(path)
    return name if run.options.nulls else run.repo.quoted(name)


@command(
    "ls-files",
    "[--] [PATH]...",
    *(Option(f"-{flag[0]}", f"--{flag}") for flag in "cached deleted modified others ignored stage unmerged".split()),
    *map(Option, ("--exclude-standard", "--directory", "--error-unmatch", "--full-name")),
    ABBREV,
    NULLS,
)
def ls_files(run: Run) -> int:
    repo, options, index, worktree = run.repo, run.options, run.repo.index, run.repo.worktree
    wanted, rows = run.pathspec(run.operands or ["."]), []
    if options.ignored and not (options.exclude_standard and (options.others or options.cached)):
        raise Fatal("ls-files -i must be used with --exclude-standard and either -o or -c")
    for path, is_ignored in worktree.others(wanted, options.directory, options.directory) if options.others else ():
        if not options.exclude_standard or is_ignored == options.ignored:
            rows += [(each, "") for each in (worktree.all_in(path) if is_ignored and not options.directory else [path])]
    rows.sort()
    has_ids = options.stage or options.unmerged
    lists_all = options.cached or has_ids or not (options.others or options.deleted or options.modified)
    for path in filter(wanted.matches, index.paths()):
        if options.ignored and not worktree.ignores.ignores(path, False):
            continue
        for stage, entry in sorted((index.conflicts.get(path) or {0: index.entries[path]}).items()):
            times = int(lists_all and bool(stage or not options.unmerged))
            if (options.deleted or options.modified) and path not in index.unwatched:
                now = worktree.entry(path, entry)
                times += (options.deleted and not now) + (options.modified and now != entry)
            start = f"{entry.mode:06o} {repo.objects.short(entry.oid, options.abbrev)} {stage}\t" if has_ids else ""
            rows += [(path, start)] * times
    run.print_all((start + _shown(run, path) for path, start in rows), "\0" if options.nulls else "\n")
    if options.error_unmatch and run.operands and (missing := wanted.unmatched(path for path, _ in rows)):
        lines = (f"error: pathspec '{each.text}' did not match any file(s) known to git\n" for each in missing)
        raise GitError("".join(lines) + "Did you forget to 'git add'?")
    return 0


@command(
    "ls-tree",
    "TREE [PATH]...",
    Option("-r", help="go into folders"),
    Option("-d", help="only folders"),
    Option("-t", help="also the folders that it goes into"),
    Option("-l", "--long"),
    Option("--name-only", "--name-status"),
    *map(Option, ("--full-name", "--full-tree")),
    ABBREV,
    NULLS,
)
def ls_tree(run: Run) -> None:
    repo, options, objects = run.repo, run.options, run.repo.objects
    if not run.operands:
        raise GitError("usage: git ls-tree [OPTION]... TREE [PATH]...", 129)
    name, *names = run.operands
    tree = required(repo, name, "tree")
    if options.full_tree:
        repo.here = ""
    wanted = [repo.from_here(each) + "/" * (each.rpartition("/")[2] in ("", ".", "..")) for each in names or ["."]]
    wanted = [path.lstrip("/") for path in wanted]

    def rows(oid: str, folder: str) -> Iterator[str]:
        for name, entry in objects.tree(oid, folder).items():
            path, is_folder = folder + name, entry.mode == TREE
            leads_on = is_folder and any(each.startswith(path + "/") for each in wanted)
            if not leads_on and not any(not each or f"{path}/".startswith(each.rstrip("/") + "/") for each in wanted):
                continue
            is_entered = is_folder and (options.r or leads_on)
            if (options.t or (options.d and options.r)) if is_entered else (entry.kind != "blob" or not options.d):
                size = f" {_size(run, entry.oid) if entry.kind == 'blob' else '-':>7}" if options.long else ""
                start = f"{entry.mode:06o} {entry.kind} {objects.short(entry.oid, options.abbrev)}{size}\t"
                yield ("" if options.name_only else start) + _shown(run, path + "/" * (path + "/" == repo.here))
            if is_entered:
                yield from rows(entry.oid, path + "/")

    run.print_all(rows(tree, ""), "\0" if options.nulls else "\n")


def _size(run: Run, oid: str) -> int | str:
    try:
        return len(run.repo.objects.read(oid)[1])
    except Withheld:
        return "-"


@command(
    "check-ignore",
    "PATH...",
    Option("-v", "--verbose"),
    Option("-n", "--non-matching"),
    *map(Option, ("--no-index", "--stdin")),
    QUIET,
)
def check_ignore(run: Run) -> int:
    repo, options, status = run.repo, run.options, 1
    names = decode(run.call.stdin.read()).splitlines() if options.stdin else run.operands
    if not names and not options.stdin:
        raise Fatal("no path specified")
    if options.non_matching and not options.verbose:
        raise Fatal("--non-matching is only valid with --verbose")
    tracked = [] if options.no_index else repo.index.paths()
    for name in names:
        path = repo.from_here(name)
        if not (path + "/").startswith(repo.prefix):
            raise unsupported(f"'{name}', which is outside the mount,")
        is_folder = name.endswith("/") or isinstance(repo.worktree.node(path), Directory)
        rule = repo.worktree.ignores.rule_for(path, is_folder) if path else None
        if rule and (options.verbose or not rule.negated) and run.pathspec([name]).unmatched(tracked):
            run.tell(f"{rule.source}:{rule.number}:{rule.text}\t" * options.verbose + repo.quoted(name))
            status = 0
        elif options.non_matching:
            run.tell(f"::\t{repo.quoted(name)}")
    return status
