"""Giving a shell's curl and wget a network. Neither is imported until it is used."""

from __future__ import annotations

from vcli.core.verb import Verb

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from vcli.lib.http import Transport
    from vcli.shell.session import Session
    from vcli.verbs.web import Intercept


def connect(session: Session, network: Callable[[], Transport], intercept: Intercept | None = None) -> None:
    """One that the operator has removed or replaced stays so."""
    for name in ("curl", "wget"):
        source = getattr(session.commands.get(name), "source", None)
        if source == name or isinstance(source, _WebVerb):
            session.register(_WebVerb(name, network, intercept))


class _WebVerb(Verb):
    is_shipped = True

    def __init__(self, name: str, network: Callable[[], Transport], intercept: Intercept | None) -> None:
        self.name = name
        self._network = network
        self._intercept = intercept

    def __getattr__(self, attribute: str) -> Any:
        from vcli.verbs.web.connecting import connected

        vars(self).update(*(vars(verb) for verb in connected(self._network, self._intercept) if verb.name == self.name))
        return object.__getattribute__(self, attribute)
