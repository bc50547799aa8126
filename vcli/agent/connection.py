"""An Agent's network, with its model if one is set. curl needs the first even where there is no second."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vcli.agent.settings import Settings, SettingsError
from vcli.host.network import Network
from vcli.lib.http import Request
from vcli.limits import NEVER, Budget, Limits
from vcli.model.providers import Model, find_model

if TYPE_CHECKING:
    from vcli.cli.repl.person import Person


class Connection:
    def __init__(self, settings: Settings, person: Person) -> None:
        self._person = person
        self._model: Model | SettingsError
        try:
            self._model = find_model(settings)
        except SettingsError as error:
            self._model = error
        try:
            self.network = Network(
                settings.allow,
                settings.public,
                endpoint=self._model.endpoint if isinstance(self._model, Model) else None,
                secrets=settings.secrets,
                aws=settings.aws,
                ask=self._ask,
            )
        except ValueError as error:
            raise SettingsError(str(error)) from None

    @property
    def model(self) -> Model:
        if isinstance(self._model, SettingsError):
            raise self._model
        return self._model

    def is_self_call(self, request: Request) -> bool:
        return request.method == "POST" and isinstance(self._model, Model) and request.url == self._model.url

    def _ask(self, request: Request) -> bool:
        question = f"{request.method} {request.url} is not allowed. Allow {request.url.host_and_port} from now on?"
        return self._person.is_watching and self._person.agrees(question, Budget(Limits(seconds=NEVER)))
