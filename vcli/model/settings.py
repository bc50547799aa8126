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
        self.headers = _checked(headers) if headers else {}
        self.params = dict(params or {})
        self.protocol = protocol
        self.stream = stream
        self.retries = retries
        self.context_tokens = context_tokens


def _checked(headers: Mapping[str, str]) -> dict[str, str]:
    """A message shows no value, and no name that is not one: either may hold a secret."""
    import re

    if not hasattr(headers, "items"):
        raise SettingsError("headers must be a dict from names to values")
    names = set()
    for number, (name, value) in enumerate(headers.items(), 1):
        if not (isinstance(name, str) and re.fullmatch(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+", name)):
            raise SettingsError(f"the name of header {number} may hold only letters, digits and marks such as -")
        if not isinstance(value, str) or re.search("[\0-\x08\n-\x1f\x7f\ud800-\udfff]", value):
            raise SettingsError(f"the value of the header {name} must be a string with no line break or control in it")
        if name.lower() in ("content-length", "transfer-encoding"):
            raise SettingsError(f"the header {name} cannot be given: it follows from the request")
        if name.lower() in names:
            raise SettingsError(f"the header {name} is given twice")
        names.add(name.lower())
    return {name: value.strip() for name, value in headers.items()}
