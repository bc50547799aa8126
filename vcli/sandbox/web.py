"""Giving a shell's curl and wget a network. Neither is imported until it is used."""

from __future__ import annotations

from vcli.core.verb import StandIn, Verb

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.lib.http import Transport
    from vcli.shell.session import Session
    from vcli.verbs.web import Intercept


def connect(session: Session, network: Callable[[], Transport], intercept: Intercept | None = None) -> None:
    """One that the operator has removed or replaced stays so."""

    def find(name: str) -> Verb:
        from vcli.verbs.web.connecting import connected

        return next(verb for verb in connected(network, intercept) if verb.name == name)

    for name in ("curl", "wget"):
        source = getattr(session.commands.get(name), "source", None)
        if source == name or isinstance(source, StandIn):
            session.register(StandIn(name, find))
