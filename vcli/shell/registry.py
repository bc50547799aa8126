"""The commands that a session has: a plain dict, which is not built until someone asks to see it."""

from __future__ import annotations

from importlib import import_module

from vcli import verbs
from vcli.core.verb import Verb
from vcli.shell import builtins

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Runner = Callable[[Verb, list[str]], str]

_loaded: dict[str, Verb] = {}


def _load(name: str) -> Verb | None:
    if name in builtins.MODULES:
        members = vars(import_module(builtins.MODULES[name])).values()
        _loaded.update({member.name: member for member in members if isinstance(member, Verb)})
    elif name in verbs.MODULES:
        _loaded[name] = verbs.load(name)
    return _loaded.get(name)


class Entry:
    """A verb bound to a session. Call it with a list of arguments, and it gives what the verb printed."""

    __slots__ = ("_run", "source")

    def __init__(self, run: Runner, source: Verb | str) -> None:
        self._run = run
        self.source = source  # or the name of one that ships with vcli, which may not be loaded yet

    @property
    def verb(self) -> Verb:
        source = self.source
        found = (_loaded.get(source) or _load(source)) if isinstance(source, str) else source
        assert found
        return found

    def __call__(self, args: list[str]) -> str:
        return self._run(self.verb, list(args))

    def __repr__(self) -> str:
        return f"<verb {self.source if isinstance(self.source, str) else self.source.name}>"


def is_custom(name: str, entry: object) -> bool:
    """Whether it is the operator's own, and not one that vcli ships or registers."""
    source = getattr(entry, "source", None)
    return source != name and not getattr(source, "is_shipped", False)


class Registry:
    __slots__ = ("_entries", "fallback", "run")
    run: Runner  # for the entries to call. The session sets it before any are made

    def __init__(self) -> None:
        self._entries: dict[str, Callable[[list[str]], Any]] | None = None
        self.fallback: Callable[[str], Verb | None] | None = None  # asked for a name that the dict lacks, or a path

    @property
    def entries(self) -> dict[str, Callable[[list[str]], Any]]:
        if self._entries is None:
            self._entries = {name: Entry(self.run, name) for name in self.names()}
        return self._entries

    def names(self) -> list[str]:
        return sorted({*builtins.MODULES, *verbs.MODULES} if self._entries is None else self._entries)

    def find(self, name: str) -> Verb | None:
        if self._entries is None:
            return _loaded.get(name) or _load(name) or (self.fallback(name) if self.fallback else None)
        entry = self._entries.get(name)
        if isinstance(entry, Entry):
            return entry.verb
        if entry is None:
            return self.fallback(name) if self.fallback else None
        if isinstance(entry, Verb):
            return entry
        from vcli.core.functions import function_verb

        return function_verb(name, entry, (entry.__doc__ or "").strip().partition("\n")[0])

    def is_custom(self, name: str) -> bool:
        """Whether it is other than the shipped verb of that name."""
        entry = self._entries and self._entries[name]
        return bool(entry) and not (isinstance(entry, Entry) and entry.source == name)

    def add(self, verb: Verb) -> None:
        self.entries[verb.name] = Entry(self.run, verb)

    def copy_from(self, other: Registry) -> None:
        self.fallback = other.fallback
        if other._entries is not None:
            self._entries = {
                name: Entry(self.run, entry.source) if isinstance(entry, Entry) else entry
                for name, entry in other._entries.items()
            }
