"""The small commands that name, read and write single objects."""

from __future__ import annotations

from vcli.core.options import Option
from vcli.lib.git.objects import Fatal, GitError, object_id
from vcli.verbs.git.revisions import Selection, check_path, path_in, ref_named, required, resolve
from vcli.verbs.git.run import IN_PLACE, QUIET, Run, command, digits
from vcli.verbs.git.walk import is_ancestor, merge_bases

_FACTS = (
    *("--show-toplevel", "--show-prefix", "--show-cdup", "--git-dir", "--absolute-git-dir", "--git-common-dir"),
    *("--is-inside-work-tree", "--is-inside-git-dir", "--is-bare-repository", "--is-shallow-repository"),
)


@command(
    "rev-parse",
    "[REVISION]...",
    Option(*_FACTS, dest=IN_PLACE),
    Option("--short", value="DIGITS", optional=True, const=0, convert=digits),
    *map(Option, ("--verify", "--abbrev-ref", "--symbolic-full-name")),
    QUIET,
)
def rev_parse(run: Run) -> int:
    repo, options = run.repo, run.options
    names, run.args = run.args, []
    parse = Selection(run).parse
    if options.verify or options.short is not None:
        revisions = [name for name in names if name not in _FACTS]
        if len(revisions) != 1 or len(parse(revisions[0])) != 1:
            if options.quiet:
                return 1
            raise Fatal("Needed a single revision")
    for name in names:
        if name in _FACTS:
            run.print(_fact(run, name))
        elif items := parse(name):
            for text, oid, is_excluded in reversed(items) if ".." in name or name.endswith("^!") else items:
                if not (options.abbrev_ref or options.symbolic_full_name):
                    run.print(
                        "^" * is_excluded + (oid if options.short is None else repo.objects.short(oid, options.short))
                    )
                elif ref := ref_named(repo, text or "HEAD"):
                    ref = repo.refs.target(ref)
                    run.print("^" * is_excluded + (repo.refs.short_name(ref) if options.abbrev_ref else ref))
        else:
            run.print(name)
            check_path(repo, name)
    run.print_all([] if run.paths is None else ["--", *run.paths])
    return 0


def _fact(run: Run, flag: str) -> str:
    repo = run.repo
    is_plain = repo.store.path == run.call.fs.cwd + "/.git" and flag != "--absolute-git-dir"
    facts = {
        "--show-toplevel": repo.folder,
        "--show-prefix": repo.here,
        "--show-cdup": "../" * (repo.here.count("/") - repo.prefix.count("/")),
        "--is-inside-work-tree": "true",
        "--is-shallow-repository": "true" if repo.objects.shallow else "false",
    }
    return facts.get(flag, "false" if flag.startswith("--is-") else ".git" if is_plain else repo.store.path)


@command(
    "cat-file",
    "[TYPE] OBJECT",
    Option("-p", const="contents", dest="what"),
    Option("-t", const="type", dest="what"),
    Option("-s", const="size", dest="what"),
    Option("-e", const="exists", dest="what"),
)
def cat_file(run: Run) -> int:
    repo, what = run.repo, run.options.what
    if len(run.operands) != (1 if what else 2):
        raise GitError("usage: git cat-file (-p | -t | -s | -e | TYPE) OBJECT", 129)
    name = run.operands[-1]
    oid = resolve(repo, name)
    if not oid and path_in(repo, name):
        check_path(repo, name)
    if oid and not what and not (oid := repo.objects.peel(oid, run.operands[0])):
        raise Fatal(f"git cat-file {name}: bad file")
    found = repo.objects.find(oid) if oid else None
    if oid and what == "exists":
        return 0 if found else 1
    if not oid or not found:
        raise Fatal(f"Not a valid object name {name}")
    if what in ("type", "size"):
        run.print(found[0] if what == "type" else str(len(found[1])))
    elif what and found[0] == "tree":
        entries = repo.objects.tree(oid).items()
        run.print_all(f"{entry.mode:06o} {entry.kind} {entry.oid}\t{repo.quoted(name)}" for name, entry in entries)
    else:
        run.write(found[1])
    return 0


@command("hash-object", "[FILE]...", Option("-w", help="write it too"), Option("--stdin"))
def hash_object(run: Run) -> None:
    for name in ["-"] * run.options.stdin + run.operands:
        data = run.read_file(name)
        if name != "-" and b"\r\n" in data and run.found:
            data = run.repo.worktree.attributes.to_blob(run.repo.from_here(name), data, None)
        run.print(run.repo.objects.write("blob", data) if run.options.w else object_id("blob", data))


@command("write-tree", "")
def write_tree(run: Run) -> None:
    if run.repo.index.conflicts:
        raise Fatal("git-write-tree: error building trees")
    run.print(run.repo.objects.write_tree(run.repo.index.staged()))


@command("merge-base", "COMMIT COMMIT", Option("--is-ancestor"), Option("-a", "--all"))
def merge_base(run: Run) -> int:
    if len(run.operands) != 2:
        raise GitError("usage: git merge-base [--all | --is-ancestor] COMMIT COMMIT", 129)
    one, other = (required(run.repo, name) for name in run.operands)
    if run.options.is_ancestor:
        return int(not is_ancestor(run.repo, one, other))
    bases = merge_bases(run.repo, one, other)
    run.print_all(bases if run.options.all else bases[:1])
    return int(not bases)
