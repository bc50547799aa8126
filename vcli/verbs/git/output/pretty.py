"""A commit as text: the named formats, and those with `%` placeholders."""

from __future__ import annotations

import re
from functools import cached_property

from vcli.fs.nodes import File
from vcli.lib.git.objects import Commit, Fatal, Person, Signed
from vcli.lib.text import decode
from vcli.verbs.git.dates import format_date
from vcli.verbs.git.refs import HEADS, REMOTES, STASH, TAGS, Move
from vcli.verbs.git.run import unsupported
from vcli.verbs.text.widths import display_width

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.verbs.git.repository import Repository

    Step = tuple[str, int, Move]  # a place in a ref's log

NAMED = ("oneline", "short", "medium", "full", "fuller", "raw")
_DATES = {"D": "rfc", "r": "relative", "t": "unix", "i": "iso", "I": "iso-strict", "s": "short", "h": "human"}
_PLACEHOLDER = re.compile(
    r"%(?:([<>]|><)\((\d{1,4})(?:,([lm]?trunc))?\)|C(?:\([^)]*\)|red|green|blue|reset)"
    r"|([-+ ]?)([HhTtPpdDsfbBNen%]|[ac][nNeElLdDrtiIsh]|g[dDs]|x[0-9a-fA-F]{2}|[(<>GgSm]|w\())"
)


class Mailmap:
    def __init__(self, repo: Repository) -> None:
        node = repo.worktree.node(".mailmap")
        text = decode(node.data) if isinstance(node, File) else ""
        self._known: dict[tuple[str, str], tuple[str, str]] = {}  # by the email, and the name or ""
        for name, email, old_name, old in re.findall(r"(?m)^(?!#)([^<\n]*+)<([^>\n]+)>(?:([^<\n]*+)<(.*?)>)?", text):
            key = (old or email).lower(), old_name.strip().lower()
            before = self._known.get(key, ("", ""))
            self._known[key] = name.strip() or before[0], (email if old else "") or before[1]

    def proper(self, person: Person) -> Person:
        email = person.email.lower()
        name, email = self._known.get((email, person.name.lower())) or self._known.get((email, ""), ("", ""))
        return person._replace(name=name or person.name, email=email or person.email)


class Pretty:
    """`name` is one of NAMED, or "" for a `template`. With `is_ended`, a newline ends each commit and parts none."""

    def __init__(self, repo: Repository, layout: str, date: str | None = None, digits: int | None = None) -> None:
        self._repo, self.date, self._digits = repo, date or "default", digits
        if layout == "reference":
            layout, self.date = "%h (%s, %ad)", date or "short"
        self.name = layout if layout in NAMED else ""
        self.is_ended = layout == "oneline" or not (self.name or layout.startswith("format:"))
        self.template = re.sub("^t?format:", "", layout)
        if not self.name and layout and self.template == layout and "%" not in layout:
            raise Fatal(f"invalid --pretty format: {layout}")
        self._dates_steps = date is not None
        self.has_full_names = False

    @property
    def is_empty(self) -> bool:
        return not self.template

    @cached_property
    def mailmap(self) -> Mailmap:
        return Mailmap(self._repo)

    def short(self, oid: str) -> str:
        return self._repo.objects.short(oid, self._digits)

    def when(self, person: Person, style: str | None = None) -> str:
        return format_date(person.time, person.zone, style or self.date, self._repo.call.env)

    @cached_property
    def _labels(self) -> dict[str, list[str]]:
        refs, labels = self._repo.refs, {oid: ["grafted"] for oid in self._repo.objects.shallow}

        def shown(name: str) -> str:
            label = name if self.has_full_names or name == STASH else name.split("/", 2)[2]
            return f"tag: {label}" if name.startswith(TAGS) else label

        current = refs.target("HEAD")
        if head := self._repo.head:
            labels.setdefault(head, []).append("HEAD" if current == "HEAD" else f"HEAD -> {shown(current)}")
        for name, oid in reversed(refs.under().items()):
            if name != current and (name.startswith((HEADS, REMOTES, TAGS)) or name == STASH):
                target = self._repo.objects.peel(oid) if name.startswith(TAGS) else oid
                labels.setdefault(target or oid, []).append(shown(name))
        return labels

    def labels(self, oid: str, layout: str = " ({})") -> str:
        return layout.format(", ".join(self._labels[oid])) if oid in self._labels else ""

    @cached_property
    def _notes(self) -> dict[str, bytes]:
        objects, oid = self._repo.objects, self._repo.refs.get("refs/notes/commits")
        files = objects.files(objects.commit(oid).tree) if oid else {}
        return {path.replace("/", ""): objects.contents(entry) for path, entry in files.items()}

    def note(self, oid: str) -> str:
        text = decode(self._notes.get(oid, b"")).removesuffix("\n")
        return text and "\nNotes:\n" + "".join(f"    {line}\n" for line in text.split("\n"))

    def selector(self, step: Step, is_short: bool = False) -> str:
        name = self._repo.refs.short_name(step[0]) if is_short else step[0]
        return f"{name}@{{{self.when(step[2].by) if self._dates_steps else step[1]}}}"

    def text(self, commit: Commit, parents: list[str], step: Step | None = None) -> str:
        """For a named format, what follows the id."""
        if not self.name:
            return self._expanded(commit, parents, step)
        if self.name == "oneline":
            return f"{self.selector(step)}: {step[2].message}" if step else commit.subject
        lines: list[str] = []
        if step:
            lines += f"Reflog: {self.selector(step)} ({step[2].by.address})", f"Reflog message: {step[2].message}"
        if self.name == "raw":
            lines.append(decode(commit.data.partition(b"\n\n")[0]))
        else:
            if len(parents) > 1:
                lines.append("Merge: " + " ".join(map(self.short, parents)))
            lines += self.person_lines("Author", self.mailmap.proper(commit.person("author")))
            if self.name in ("full", "fuller"):
                lines += self.person_lines("Commit", self.mailmap.proper(commit.person("committer")))
        message = "\n".join(line.rstrip(" \t\r") for line in commit.message.split("\n")).strip("\n")
        if self.name == "short":
            message = message.partition("\n\n")[0]
        elif self.name != "raw":
            message = message.expandtabs()
        return "\n".join([*lines, "", "    " + message.replace("\n", "\n    ")]).rstrip(" \n") + "\n"

    def person_lines(self, role: str, person: Person) -> list[str]:
        if self.name == "fuller":
            return [f"{role}:     {person.address}", f"{role}Date: {self.when(person)}"]
        return [f"{role}: {person.address}", *[f"Date:   {self.when(person)}"] * (self.name == "medium")]

    def _expanded(self, commit: Commit, parents: list[str], step: Step | None) -> str:
        text, at, padding = "", 0, None
        for found in _PLACEHOLDER.finditer(self.template):
            text += self.template[at : found.start()]
            at = found.end()
            if found[1]:
                padding = found[1], int(found[2]), found[3]
            elif found[5]:
                value = self._value(found[5], commit, parents, step)
                if padding:
                    value, padding = _padded(value, *padding), None
                if value:
                    text += {"+": "\n", " ": " "}.get(found[4], "") + value
                elif found[4] == "-":
                    text = text.rstrip("\n")
                self._repo.budget.check_size(len(text))
        return text + self.template[at:]

    def _value(self, key: str, commit: Commit, parents: list[str], step: Step | None) -> str:
        match key:
            case "H" | "T" | "P" | "h" | "t" | "p":
                ids = {"H": [commit.oid], "T": [commit.tree], "P": parents}[key.upper()]
                return " ".join(ids if key.isupper() else map(self.short, ids))
            case "s" | "b":
                return commit.subject_and_body()[key == "b"]
            case "f":
                words = re.findall(r"[A-Za-z0-9._]+", commit.message.lstrip().partition("\n")[0])
                return re.sub(r"\.+", ".", "-".join(words)).rstrip(".-")
            case "B":
                return commit.message
            case "d" | "D":
                return self.labels(commit.oid, " ({})" if key == "d" else "{}")
            case "N":
                return decode(self._notes.get(commit.oid, b""))
            case "e":
                return commit.header("encoding")
            case "n" | "%":
                return "\n" if key == "n" else key
            case "gd" | "gD" | "gs":
                return "" if not step else step[2].message if key == "gs" else self.selector(step, key == "gd")
            case _ if key[0] == "x":
                return decode(bytes.fromhex(key[1:]))
            case _ if key[0] in "ac":
                return self._of_person(commit, "author" if key[0] == "a" else "committer", key[1])
        raise unsupported(f"the placeholder that starts with %{key}")

    def _of_person(self, commit: Signed, role: str, letter: str) -> str:
        person = commit.person(role)
        if letter in "NEL":
            person = self.mailmap.proper(person)
        parts = {"n": person.name, "e": person.email, "l": person.email.partition("@")[0]}
        return parts[letter.lower()] if letter.lower() in parts else self.when(person, _DATES.get(letter))


def _padded(text: str, side: str, width: int, cut: str | None) -> str:
    room = width - display_width(text)
    if room < 0 and cut:
        kept = max(width - 2, 0)
        start = {"trunc": kept, "ltrunc": 0, "mtrunc": kept // 2}[cut]
        return text[:start] + ".." + text[len(text) - (kept - start) :]
    left = {"<": 0, ">": room, "><": room // 2}[side]
    return " " * left + text + " " * (room - left)
