"""The commands that list refs by their full names."""

from __future__ import annotations

from vcli.core.options import Option
from vcli.lib.git.objects import Fatal
from vcli.lib.gitignore import Rule
from vcli.verbs.git.output.reflists import LISTING, chosen_refs, filters_given, formatted
from vcli.verbs.git.refs import HEADS, TAGS
from vcli.verbs.git.run import QUIET, Run, command, unsupported


@command("for-each-ref", "[PATTERN]...", *LISTING, Option("--count", value="COUNT", convert=int))
def for_each_ref(run: Run) -> None:
    repo, filters = run.repo, filters_given(run)
    rules = [Rule("/" + text.rstrip("/") + end, repo.budget) for text in run.operands for end in ("", "/**")]
    refs = repo.refs.under()
    refs = {
        ref: refs[ref] for ref in refs if not rules or any(r.matches(ref.split("/"), False, repo.budget) for r in rules)
    }
    template = run.options.format or "%(objectname) %(objecttype)\t%(refname)"
    run.print_all(
        formatted(repo, ref, template) for ref in chosen_refs(run, refs, filters, [])[: run.options.count or None]
    )


@command("show-ref", "[NAME]...", *map(Option, ("--heads", "--tags", "--verify")), Option("-s", "--hash"), QUIET)
def show_ref(run: Run) -> int:
    options, refs = run.options, run.repo.refs
    kinds = (HEADS,) * options.heads + (TAGS,) * options.tags or ("refs/",)
    endings = tuple(f"/{name}" for name in run.operands) or ("",)
    names = [ref for ref in refs.under() if ref.startswith(kinds) and f"/{ref}".endswith(endings)]
    for name in run.operands if options.verify else names:
        if not (oid := refs.get(name)):
            if options.quiet:
                return 1
            raise Fatal(f"'{name}' - not a valid ref")
        run.tell(oid if options.hash else f"{oid} {name}")
    return int(not names and not options.verify)


@command("symbolic-ref", "NAME", Option("--short"), QUIET)
def symbolic_ref(run: Run) -> int:
    if len(run.operands) != 1:
        raise unsupported("symbolic-ref, other than to read one name,")
    name, refs = run.operands[0], run.repo.refs
    if (target := refs.target(name)) == name:
        if run.options.quiet:
            return 1
        raise Fatal(f"ref {name} is not a symbolic ref")
    run.print(refs.short_name(target) if run.options.short else target)
    return 0
