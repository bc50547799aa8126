"""What the operator chooses for an Agent, beyond its shell."""

from __future__ import annotations

from vcli.lib.problems import SetupError
from vcli.limits import NEVER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

PROTOCOLS = ("text", "tool")
FOLLOWS = ("model", "typed", "any")


class SettingsError(SetupError):
    """A setting is missing or wrong. The message says how to put it right."""


class Settings:
    """Each is a keyword of Agent, and but for the key a flag. Not a dataclass: every `vcli -c` imports this."""

    endpoint: str | None = None  # a full URL; else VCLI_ENDPOINT
    model: str | None = None  # NAME or PROVIDER/NAME; else VCLI_MODEL
    api_key: str | None = None  # else VCLI_API_KEY
    params: Mapping[str, Any] = {}  # more fields for each request
    protocol: str = "text"  # how the model gives a command: in its text, or as a call of the single tool
    stream: bool = True  # ask for replies as they are written
    retries: int = 6  # for one request, after failures that may pass
    context_tokens: float = NEVER  # the model's window; else it is learnt from the first overflow
    max_tokens: float = NEVER  # for one task, sent and received
    max_seconds: float = NEVER  # for one task, by the wall clock
    follow: str = "typed"  # whose output is followed, beside the model's replies: nobody's, the operator's, anyone's
    confirm: bool = False  # ask before each command that the operator did not type
    allow: Sequence[str] = ()  # HOST[:PORT]s that take any request
    public: bool = False  # also allow GET and HEAD to public hosts
    secrets: Sequence[str] = ()  # NAME@HOSTs: variables of the host, each filled in for its host alone
    aws: Sequence[str] = ()  # HOSTs whose requests curl may sign with the host's AWS variables

    def update(self, keywords: Mapping[str, Any]) -> None:
        vars(self).update(keywords)
        for name, choices in (("protocol", PROTOCOLS), ("follow", FOLLOWS)):
            if getattr(self, name) not in choices:
                raise SettingsError(f"{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}")
        for name in ("context_tokens", "max_tokens", "max_seconds"):
            if not getattr(self, name) > 0:
                raise SettingsError(f"{name} must be above zero, not {getattr(self, name)!r}")


NAMES = frozenset(name for name in vars(Settings) if not name.startswith("_")) - {"update"}
