"""Choosing, sorting and formatting refs, for `branch`, `tag` and `for-each-ref`."""

from __future__ import annotations

import re

from vcli.core.options import Option
from vcli.lib.git.objects import Signed
from vcli.lib.globs import compile_glob
from vcli.lib.text import decode
from vcli.verbs.git.dates import format_date
from vcli.verbs.git.refs import HEADS
from vcli.verbs.git.revisions import required
from vcli.verbs.git.run import NO_COLOR, Run, natural_order, unsupported
from vcli.verbs.git.tracking import distance_text
from vcli.verbs.git.walk import by_date

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from vcli.verbs.git.repository import Repository

_FILTERS = ("--contains", "--no-contains", "--merged", "--no-merged", "--points-at")
LISTING = (
    *(Option(flag, value="COMMIT", optional=True, const="") for flag in _FILTERS),
    Option("--sort", value="FIELD", repeat=True),
    Option("--format", value="FORMAT"),
    *NO_COLOR,
)


def filters_given(run: Run) -> dict[str, str]:
    """Each takes the first operand for its commit, or else HEAD."""
    given = [(dest, value) for dest, value in run.options.given if "--" + dest.replace("_", "-") in _FILTERS]
    return {dest: value or (run.args.pop(0) if run.args else "HEAD") for dest, value in given}


def chosen_refs(run: Run, refs: dict[str, str], filters: dict[str, str], globs: list[str]) -> list[str]:
    """`globs` are for the names without `refs/KIND/`."""
    repo, names = run.repo, list(refs)
    if globs:
        patterns = list(map(compile_glob, globs))
        names = [name for name in names if any(each.matches(name.split("/", 2)[-1], repo.budget) for each in patterns)]
    for kind, revision in filters.items():
        oid = required(repo, revision, complaint="malformed object name {}")
        tips = {name: tip for name in names if (tip := repo.objects.peel(refs[name], "commit"))}
        if kind == "points_at":
            passing = {oid}
        elif kind.endswith("merged"):
            passing = {commit.oid for commit in by_date(repo, [oid])}
        else:
            passing = _descendants(repo, oid, list(tips.values()))
        names = [name for name, tip in tips.items() if (tip in passing) != kind.startswith("no_")]
    for key in run.options.sort:
        names.sort(key=lambda name: _sort_key(repo, name, key.lstrip("-")), reverse=key.startswith("-"))
    return names


def _descendants(repo: Repository, oid: str, tips: list[str]) -> set[str]:
    children: dict[str, list[str]] = {}
    for commit in by_date(repo, tips):
        for parent in commit.parents:
            children.setdefault(parent, []).append(commit.oid)
    found = [oid]
    for each in found:
        found += children.pop(each, [])
    return set(found)


def _sort_key(repo: Repository, ref: str, key: str) -> Any:
    if key.startswith(("v:", "version:")):
        return natural_order(_field(repo, ref, key.partition(":")[2]))
    return int(_field(repo, ref, key + ":unix") or 0) if key.endswith("date") else _field(repo, ref, key)


def formatted(repo: Repository, ref: str, template: str) -> str:
    def value(found: re.Match[str]) -> str:
        return _field(repo, ref, found[1]) if found[1] else decode(bytes.fromhex(found[2] or "25"))

    return re.sub(r"%\(([^)]+)\)|%([0-9a-fA-F]{2})|%%", value, template)


def _field(repo: Repository, ref: str, text: str) -> str:
    name, _, style = text.removeprefix("*").partition(":")
    oid = repo.refs.get(ref) or ""
    if name in ("refname", "upstream", "symref"):
        branch = ref.removeprefix(HEADS)
        if name == "upstream" and style == "track":
            return f"[{distance}]" if (distance := distance_text(repo, branch)) else ""
        other = repo.upstream(branch) or "" if name == "upstream" else repo.refs.target(ref)
        ref = ref if name == "refname" else other * (other != ref)
        if strip := re.fullmatch(r"l?strip=(-?\d{1,4})", style):
            return "/".join(ref.split("/")[int(strip[1]) :])
        if style in ("", "short"):
            return repo.refs.short_name(ref) if style else ref
    if name in ("HEAD", "color"):
        return "" if name == "color" else "*" if ref == repo.refs.target("HEAD") else " "
    kind, data = repo.objects.read(oid)
    if text.startswith("*"):
        if kind != "tag":
            return ""
        kind, data = repo.objects.read(oid := Signed(oid, data).header("object"))
    signed = Signed(oid, data if kind in ("commit", "tag") else b"")
    if role := re.fullmatch("(author|committer|tagger|creator)(name|email|date)", name):
        header = role[1] if role[1] != "creator" else "tagger" if kind == "tag" else "committer"
        person = signed.person(header)
        if role[2] == "date":
            return signed.header(header) and format_date(person.time, person.zone, style or "default", repo.call.env)
        if not style:
            return signed.header(header) and (person.name if role[2] == "name" else f"<{person.email}>")
    subject, body = signed.unsigned().subject_and_body()
    fields = {"objectname": oid, "objecttype": kind, "contents": signed.message, "subject": subject, "body": body}
    fields |= {"objectname:short": repo.objects.short(oid), "contents:subject": subject, "contents:body": body}
    if text.removeprefix("*") not in fields:
        raise unsupported(f"the field %({text})")
    return fields[text.removeprefix("*")]
