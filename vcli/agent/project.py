"""What a mounted project tells a model: its AGENTS.md, and its skills. Both are only text, and grant nothing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from vcli.fs.filesystem import FileSystem
from vcli.limits import LimitExceeded

SKILLS = "/skills"  # where --skills is mounted
LONGEST_NOTES = 32_000  # characters of one AGENTS.md
LONGEST_DESCRIPTION = 1024  # as the Agent Skills format has it
MOST_SKILLS = 200
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)---", re.DOTALL)
_FIELD = re.compile(r"^(name|description):[ \t]*(?:[>|][+-]?\d?[ \t]*$)?(.*(?:\n(?:[ \t].*|$))*)", re.MULTILINE)


def project_notes(fs: FileSystem) -> Iterator[str]:
    folders = [mount.path for mount in fs.tree.mounts if not f"{mount.path}/".startswith(f"{SKILLS}/")]
    for folder in dict.fromkeys([*folders, fs.cwd]):
        if notes := _read(fs, path := f"{folder.rstrip('/')}/AGENTS.md"):
            rest = f"\n[It goes on: read the rest in {path}]" if len(notes) > LONGEST_NOTES else ""
            yield f"## The project's own notes, from {path}\n\n{notes[:LONGEST_NOTES]}{rest}"
    roots = dict.fromkeys([SKILLS, *(f"{folder}/.agents/skills" for folder in (*folders, "/home/user"))])
    if skills := [line for root in roots for path in _skill_files(fs, root, 2) if (line := _listed(fs, path))]:
        more = [f"There are more under {' and '.join(filter(fs.is_dir, roots))}."] if skills[MOST_SKILLS:] else []
        yield "\n".join(
            ["## Skills\n\nWhen one fits the task, first read its file with cat.", *skills[:MOST_SKILLS], *more]
        )


def _skill_files(fs: FileSystem, folder: str, depth: int) -> Iterator[str]:
    if fs.is_file(f"{folder}/SKILL.md"):
        yield f"{folder}/SKILL.md"
    elif depth:
        with suppress(OSError):
            for name in fs.listdir(folder):
                yield from _skill_files(fs, f"{folder}/{name}", depth - 1)


def _listed(fs: FileSystem, path: str) -> str | None:
    """None for a file with no description, which is no skill."""
    head = _FRONT_MATTER.match(_read(fs, path))
    fields = {name: _scalar(value) for name, value in _FIELD.findall(head[1] if head else "")}
    if not fields.get("description"):
        return None
    name = fields.get("name") or path.split("/")[-2]
    return f"- {name[:64]} ({path}): {fields['description'][:LONGEST_DESCRIPTION]}"


def _scalar(text: str) -> str:
    text = " ".join(text.split())
    quote = text[:1]
    if quote in ("'", '"') and text.endswith(quote):
        return text[1:-1].replace("''" if quote == "'" else '\\"', quote)
    return text


def _read(fs: FileSystem, path: str) -> str:
    """Empty if it cannot be read. One that is not UTF-8 is only pointed to: a project's file stops no task."""
    try:
        data = fs.read_bytes(path)
    except (OSError, LimitExceeded):
        return ""
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").strip()
    except UnicodeDecodeError:
        return "(It is not UTF-8. Read it with iconv.)"
