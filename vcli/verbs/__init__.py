"""The built-in verbs. This names each one's module, which is imported when the verb is first used."""

from __future__ import annotations

from importlib import import_module

from vcli.core.verb import Verb
from vcli.verbs import archives, files, system, text

_PACKAGES = {
    "archives": archives.VERBS,
    "awk": {"command": "awk gawk"},
    "compare": {"cmp": "cmp", "diff": "diff", "patch": "patch", "sdiff": "sdiff"},
    "editing": {"apply_patch": "apply_patch", "replace": "replace"},
    "files": files.VERBS,
    "git": {"command": "git"},
    "grep": {"command": "grep egrep fgrep", "rg": "rg"},
    "html": {"command": "html2text"},
    "jq": {"command": "jq"},
    "maths": {"bc": "bc", "expr": "expr"},
    "sed": {"command": "sed"},
    "sqlite": {"command": "sqlite3"},
    "system": system.VERBS,
    "text": text.VERBS,
    "web": {"curl": "curl", "wget": "wget"},
    "yq": {"command": "yq"},
}
MODULES = {
    name: f"vcli.verbs.{package}.{module}"
    for package, modules in _PACKAGES.items()
    for module, names in modules.items()
    for name in names.split()
}
_loaded: dict[str, Verb] = {}


def load(name: str) -> Verb:
    """The built-in verb of that name, which must be in MODULES."""
    if name not in _loaded:
        members = vars(import_module(MODULES[name])).values()
        _loaded.update({member.name: member for member in members if isinstance(member, Verb)})
    return _loaded[name]
