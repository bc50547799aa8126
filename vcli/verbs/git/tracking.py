"""Where HEAD and the branches stand, in words."""

from __future__ import annotations

from vcli.verbs.git.refs import HEADS, REMOTES, TAGS
from vcli.verbs.git.walk import ahead_and_behind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.verbs.git.repository import Repository


def _distance(repo: Repository, branch: str) -> tuple[int, int] | None:
    """Commits ahead of its upstream and behind it. None where that is gone."""
    ours, theirs = repo.refs.get(HEADS + branch), repo.refs.get(repo.upstream(branch) or "")
    return None if not (ours and theirs) else (0, 0) if ours == theirs else ahead_and_behind(repo, ours, theirs)


def distance_text(repo: Repository, branch: str) -> str:
    if not (counts := _distance(repo, branch)):
        return "gone" if repo.upstream(branch) else ""
    return ", ".join(f"{word} {count}" for word, count in zip(("ahead", "behind"), counts, strict=True) if count)


def tracking_text(repo: Repository, branch: str) -> str:
    if not (upstream := repo.upstream(branch)):
        return ""
    name = repo.refs.short_name(upstream)
    match _distance(repo, branch):
        case (0, 0):
            return f"Your branch is up to date with '{name}'."
        case (ahead, 0):
            text = f"is ahead of '{name}' by {ahead} commit{'s' * (ahead > 1)}."
            hint = '"git push" to publish your local commits'
        case (0, behind):
            text = f"is behind '{name}' by {behind} commit{'s' * (behind > 1)}, and can be fast-forwarded."
            hint = '"git pull" to update your local branch'
        case (ahead, behind):
            text = f"and '{name}' have diverged,\nand have {ahead} and {behind} different commits each, respectively."
            hint = '"git pull" to merge the remote branch into yours'
        case _:
            text, hint = f"is based on '{name}', but the upstream is gone.", '"git branch --unset-upstream" to fixup'
    return f"Your branch {text}\n  (use {hint})"


def detached_text(repo: Repository) -> str:
    """Empty where the log of HEAD does not say how it came to be detached."""
    for move in repo.refs.log("HEAD"):
        if move.message.startswith("checkout: moving from "):
            name = move.message.partition(" to ")[2]
            ref = repo.refs.full_name(name) if name != "HEAD" else None
            is_there = ref and repo.objects.peel(repo.refs.get(ref) or "") == move.new
            name = ref.removeprefix(TAGS).removeprefix(REMOTES) if ref and is_there else repo.objects.short(move.new)
            return f"HEAD detached {'at' if move.new == repo.head else 'from'} {name}"
    return ""
