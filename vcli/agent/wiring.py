"""From an Agent's settings to the parts of its loops. Each is made, and imported, when it is first needed."""

from __future__ import annotations

from functools import cached_property

from vcli.model.settings import ModelSettings, SettingsError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from vcli.agent.budget import TaskBudget
    from vcli.agent.dialogue import Dialogue
    from vcli.agent.hooks import Hooks
    from vcli.agent.selfcall import SelfCall
    from vcli.host.network import Network
    from vcli.lib.http import Request
    from vcli.limits import Budget
    from vcli.model.protocol import Model, Sender
    from vcli.model.providers import Target
    from vcli.sandbox.shell import Shell

FOLLOWS = ("model", "typed", "any")


class Settings:
    """All that a fork takes over. Agent explains each. Not a dataclass: every `vcli -c` imports this."""

    model: ModelSettings
    brought: Model | None
    instructions: str
    max_tokens: float
    max_seconds: float
    follow: str
    confirm: bool | Callable[[str], Any]
    ask_human: Callable[[str], Any] | None
    allow: Sequence[str]
    public: bool
    secrets: Sequence[str]
    aws: Sequence[str]

    def check(self) -> None:
        if self.follow not in FOLLOWS:
            raise SettingsError(f"follow must be one of {', '.join(FOLLOWS)}, not {self.follow!r}")
        for name in ("max_tokens", "max_seconds"):
            if not getattr(self, name) > 0:
                raise SettingsError(f"{name} must be above zero, not {getattr(self, name)!r}")
        if not (isinstance(self.confirm, bool) or callable(self.confirm)):
            raise SettingsError("confirm must be a function of the command, or True to ask at the REPL")
        if self.brought and not callable(getattr(self.brought, "send", None)):
            raise SettingsError("model must be a name, or an object with the method send(conversation)")
        if self.brought and self.model.protocol != "text":
            raise SettingsError("a Model of your own replies in text, so it cannot have protocol='tool'")


class Wiring:
    """The shell's verbs hold this, and not the Agent, whose end then lets go of its saved state."""

    def __init__(self, shell: Shell, settings: Settings) -> None:
        self.shell = shell
        self.settings = settings
        self.operator: Callable[[Hooks], Hooks] = lambda hooks: hooks  # adds the person at the terminal, if any
        self.may_reach: Callable[[Request], bool] = lambda request: False  # asked about a host that is not allowed
        self._outside: SelfCall | None = None
        self._script: Budget | None = None

    @cached_property
    def network(self) -> Network:
        from vcli.host.network import Network

        settings, target = self.settings, self._target
        endpoint = None if target is None or isinstance(target, SettingsError) else target.endpoint
        try:
            return Network(
                settings.allow,
                settings.public,
                endpoint=endpoint,
                secrets=settings.secrets,
                aws=settings.aws,
                ask=lambda request: self.may_reach(request),
            )
        except ValueError as error:
            raise SettingsError(str(error)) from None

    @cached_property
    def model(self) -> Sender:
        from vcli.model.brought import Brought, Missing
        from vcli.model.client import Client

        if self.settings.brought:
            return Brought(self.settings.brought, self.network.mask, self.settings.model.context_tokens)
        assert self._target
        if isinstance(self._target, SettingsError):
            return Missing(self._target)
        return Client(self._target, self.network, self.settings.model)

    @cached_property
    def dialogue(self) -> Dialogue:
        from vcli.agent.dialogue import Dialogue
        from vcli.agent.instructions import Briefing

        return Dialogue(Briefing(self.settings.instructions, self.settings.secrets))

    def open_to_public(self) -> None:
        """Before the first request."""
        self.settings.public = True
        vars(self).pop("network", None)

    def hooks(self) -> Hooks:
        from vcli.agent.hooks import Hooks, from_user

        confirm, ask_human = self.settings.confirm, self.settings.ask_human
        refuse = from_user(lambda command: "nobody is there to confirm it")
        hooks = Hooks(
            confirm=from_user(confirm) if callable(confirm) else refuse if confirm else Hooks.confirm,
            ask_human=from_user(ask_human) if ask_human else Hooks.ask_human,
            follow=self.settings.follow,
        )
        return self.operator(hooks)

    def budget(self) -> TaskBudget:
        from vcli.agent.budget import TaskBudget

        return TaskBudget(self.shell.session.limits, self.settings.max_tokens, self.settings.max_seconds)

    def outside_a_loop(self, script: Budget) -> SelfCall:
        """For `vcli -c` and `execute`. It lasts, as ask_agent and pack may come in two scripts. Budgets do not."""
        from vcli.agent.selfcall import SelfCall
        from vcli.agent.task import Task

        with self.shell.fs.tree.lock:
            call = self._outside or SelfCall(self.model, self.shell, self.hooks(), self.budget(), self.dialogue, Task())
            if script is not self._script:
                call.hooks, call.budget = self.hooks(), self.budget()
            self._outside, self._script = call, script
        return call

    @cached_property
    def _target(self) -> Target | SettingsError | None:
        from vcli.model.providers import find_target

        try:
            return None if self.settings.brought else find_target(self.settings.model)
        except SettingsError as error:
            return error
