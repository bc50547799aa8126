"""Writes docs/verbs.md from the registry:  python -m tests.verbs_page"""

from itertools import groupby
from pathlib import Path

from vcli import Agent
from vcli.shell import builtins
from vcli.verbs import MODULES

PAGE = Path(__file__).parents[1] / "docs/verbs.md"
OPENING = """\
# Verbs

Every verb, and every flag that it takes; any other flag is refused with status 2. `VERB --help` says what each flag
does, and [differences.md](differences.md) where a verb departs from the real tool. `python -m tests.verbs_page` writes
this page from the registry.
"""


def group_of(name):
    if name in builtins.MODULES:
        return "Builtins"
    package = MODULES[name].split(".")[2] if name in MODULES else "agent"
    return "Languages" if package in ("awk", "jq", "maths", "sed") else package.capitalize()


def cell(text):
    return text.replace("|", "\\|")


def page():
    session, lines = Agent().shell.session, [OPENING]
    for group, names in groupby(sorted(session.verb_names(), key=group_of), group_of):
        lines += [f"## {group}\n", "| Verb | What it does | Flags |", "|---|---|---|"]
        for verb in map(session.find_verb, names):
            flags = " ".join(f"`{option.synopsis}`" for option in verb.options)
            lines.append(f"| `{cell(f'{verb.name} {verb.usage}'.strip())}` | {cell(verb.summary)} | {cell(flags)} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_bytes(page().encode())
