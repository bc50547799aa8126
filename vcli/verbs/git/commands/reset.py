"""`git reset`."""

from __future__ import annotations

from vcli.core.options import Option
from vcli.lib.git.objects import Fatal
from vcli.verbs.git.revisions import check_path, peeled, required
from vcli.verbs.git.run import QUIET, Run, command
from vcli.verbs.git.switching import force, forget_merge, local_changes, stage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.verbs.git.repository import Repository


@command(
    "reset",
    "[COMMIT] [--] [PATH]...",
    *(Option(f"--{mode}", const=mode, dest="mode") for mode in ("soft", "mixed", "hard")),
    QUIET,
)
def reset(run: Run) -> None:
    repo, mode, name, paths = run.repo, run.options.mode or "mixed", "HEAD", run.operands
    if run.args and (run.paths is not None or peeled(repo, run.args[0], "tree")):
        name, *paths = paths
    elif run.args:
        check_path(repo, run.args[0])
    if paths and mode != "mixed":
        raise Fatal(f"Cannot do {mode} reset with paths.")
    is_unborn, wanted = name == "HEAD" and not repo.head, run.pathspec(paths)
    complaint = "Failed to resolve '{}' as a valid revision."
    oid = None if is_unborn or paths else required(repo, name, "commit", complaint)
    files = {} if is_unborn else repo.objects.files(required(repo, name, "tree", complaint), wanted)
    if mode == "hard":
        force(repo, files)
    elif mode == "mixed":
        stage(repo, dict.fromkeys(filter(wanted.matches, repo.index.paths())) | files)
        if not run.options.quiet and (lines := local_changes(repo, repo.index.staged())):
            run.print("Unstaged changes after reset:", *lines)
    elif repo.index.conflicts or repo.refs.get("MERGE_HEAD"):
        raise Fatal("Cannot do a soft reset in the middle of a merge.")
    if oid:
        move_head(repo, oid, name)
        run.tell(*[f"HEAD is now at {repo.title(oid)}"] * (mode == "hard"))


def move_head(repo: Repository, oid: str, name: str) -> None:
    if repo.head:
        repo.refs.set("ORIG_HEAD", repo.head)
    repo.refs.advance(oid, f"reset: moving to {name}")
    forget_merge(repo)
