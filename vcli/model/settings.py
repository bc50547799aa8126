"""What the operator chooses about the model."""

from __future__ import annotations

from vcli.lib.problems import SetupError
from vcli.limits import NEVER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

PROTOCOLS = ("text", "tool")


class SettingsError(SetupError):
    """A setting is missing or wrong. The message says how to put it right."""


class ModelSettings:
    """Agent explains each. Not a dataclass: every `vcli -c` imports this."""

    def __init__(
        self,
        *,
        endpoint: str | None = None,
        model: str | None = None,
        api_key: str | None = None,
        headers: Mapping[str, str] | None = None,
        params: Mapping[str, Any] | None = None,
        protocol: str = "text",
        stream: bool = True,
        retries: int = 6,
        context_tokens: float = NEVER,
    ) -> None:
        if protocol not in PROTOCOLS:
            raise SettingsError(f"protocol must be one of {', '.join(PROTOCOLS)}, not {protocol!r}")
        if not context_tokens > 0:
            raise SettingsError(f"context_tokens must be above zero, not {context_tokens!r}")
        self.endpoint = endpoint
        self.model = model
        self.api_key = api_key
        self.headers = dict(headers or {})
        self.params = dict(params or {})
        self.protocol = protocol
        self.stream = stream
        self.retries = retries
        self.context_tokens = context_tokens
