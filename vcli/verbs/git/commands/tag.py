"""`git tag`."""

from __future__ import annotations

from vcli.core.options import Option
from vcli.lib.git.objects import Fatal, Signed
from vcli.lib.text import encode
from vcli.verbs.git.messages import MESSAGE, given_message
from vcli.verbs.git.output.reflists import LISTING, chosen_refs, filters_given, formatted
from vcli.verbs.git.refs import TAGS, check_name
from vcli.verbs.git.revisions import resolve
from vcli.verbs.git.run import FORCE, Run, command


@command(
    "tag",
    "[NAME [COMMIT]]",
    Option("-l", "--list"),
    Option("-n", value="LINES", optional=True, const=1, convert=int, dest="lines"),
    Option("-d", "--delete"),
    Option("-a", "--annotate"),
    FORCE,
    *MESSAGE,
    *LISTING,
)
def tag(run: Run) -> int:
    repo, options, filters = run.repo, run.options, filters_given(run)
    if options.delete:
        return max((_delete(run, name) for name in run.operands), default=0)
    if options.list or options.lines or filters or not run.operands:
        refs = chosen_refs(run, repo.refs.under(TAGS), filters, run.operands)
        run.print_all(formatted(repo, ref, options.format) if options.format else _line(run, ref) for ref in refs)
        return 0
    if len(run.operands) > 2:
        raise Fatal("too many arguments")
    name, revision = [*run.operands, "HEAD"][:2]
    if not (oid := resolve(repo, revision)):
        raise Fatal(f"Failed to resolve '{revision}' as a valid ref.")
    check_name(name, "tag")
    if (old := repo.refs.get(TAGS + name)) and not options.force:
        raise Fatal(f"tag '{name}' already exists")
    kind, message = repo.objects.kind(oid), given_message(run, drops_comments=True)
    if message is not None:
        text = f"object {oid}\ntype {kind}\ntag {name}\ntagger {repo.person('committer')}\n\n{message}"
        oid = repo.objects.write("tag", encode(text))
    elif options.annotate:
        raise Fatal("there is no editor here: give the message with -m or -F")
    repo.refs.set(TAGS + name, oid)
    run.print_all([f"Updated tag '{name}' (was {repo.objects.short(old)})"] if old and old != oid else [])
    return 0


def _line(run: Run, ref: str) -> str:
    name, oid = ref.removeprefix(TAGS), run.repo.refs.get(ref) or ""
    if not run.options.lines:
        return name
    kind, data = run.repo.objects.read(oid)
    message = Signed(oid, data).unsigned().message if kind in ("commit", "tag") else ""
    message = message.lstrip("\n").removesuffix("\n")
    return f"{name:15} " + "\n    ".join(message.split("\n")[: run.options.lines])


def _delete(run: Run, name: str) -> int:
    if not (oid := run.repo.refs.get(TAGS + name)):
        run.say(f"error: tag '{name}' not found.")
        return 1
    run.repo.refs.delete(TAGS + name)
    run.print(f"Deleted tag '{name}' (was {run.repo.objects.short(oid)})")
    return 0
