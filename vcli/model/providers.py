"""From the settings and the host's variables to the model: its address, its format, its name and its key."""

from __future__ import annotations

import os
import re
import shlex
from dataclasses import dataclass

from vcli.host.network import Endpoint
from vcli.lib.http import MASK, NetworkError, Url, without_headers
from vcli.model.settings import ModelSettings, SettingsError
from vcli.model.wire import BY_ENDING, messages
from vcli.model.wire.common import WireFormat

CHAT = "/chat/completions"
OPENAI = "https://api.openai.com/v1"
LLAMA_CPP = "http://127.0.0.1:9931/v1"
OLLAMA_PORT = 11434
OPENAI_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
HOW_TO_SET = (
    "no model is set: export OPENAI_API_KEY or ANTHROPIC_API_KEY, or point VCLI_ENDPOINT (--endpoint) at a server, "
    f"such as {LLAMA_CPP}{CHAT}, with VCLI_MODEL and VCLI_API_KEY if it needs them"
)


@dataclass(frozen=True)
class Provider:
    base: str
    base_variable: str
    path: str
    key_variable: str
    default_model: str = ""
    token_variable: str = ""  # holds a Bearer token, which serves if there is no key

    @property
    def url(self) -> str:
        base, mark, query = (_variable(self.base_variable) or self.base).partition("?")
        return base and base.rstrip("/") + self.path + mark + query

    @property
    def key(self) -> str:
        return _variable(self.key_variable) or _variable(self.token_variable)

    @property
    def is_set_up(self) -> bool:
        return bool(self.key or _variable(self.base_variable))

    def serves(self, url: Url) -> bool:
        """Whether `url` is at this provider's address, and so may be sent its key."""
        return bool(self.url) and _parse(self.url).origin == url.origin


PROVIDERS = {
    "openai": Provider(OPENAI, "OPENAI_BASE_URL", CHAT, "OPENAI_API_KEY", "gpt-6-luna"),
    "anthropic": Provider(
        "https://api.anthropic.com",
        "ANTHROPIC_BASE_URL",
        "/v1/messages",
        "ANTHROPIC_API_KEY",
        "claude-haiku-5-5",
        "ANTHROPIC_AUTH_TOKEN",
    ),
    "gemini": Provider("https://generativelanguage.googleapis.com/v1beta/openai", "", CHAT, "GEMINI_API_KEY"),
    "openrouter": Provider("https://openrouter.ai/api/v1", "", CHAT, "OPENROUTER_API_KEY"),
    "azure": Provider("", "AZURE_OPENAI_ENDPOINT", "/openai/v1" + CHAT, "AZURE_OPENAI_API_KEY"),
    "ollama": Provider("http://localhost:11434/v1", "", CHAT, ""),
    "llama.cpp": Provider(LLAMA_CPP, "", CHAT, "LLAMA_API_KEY"),
    "vllm": Provider("http://localhost:8000/v1", "", CHAT, "VLLM_API_KEY"),
}


@dataclass(frozen=True)
class Target:
    name: str
    url: Url
    wire: WireFormat
    endpoint: Endpoint
    other_name: str = ""  # to try if the server does not know `name`
    is_ollama: bool = False

    @property
    def headers(self) -> list[tuple[str, str]]:
        """All but the key and the operator's own, which the network layer adds."""
        version = [("anthropic-version", messages.VERSION)] if self.wire is messages else []
        return [("Content-Type", "application/json"), *version]

    @property
    def curl(self) -> str:
        """The command that posts a request, as scripts and the model see it."""
        headers = [f"{name}: {value}" for name, value in self.headers]
        if self.endpoint.key:
            header = self.endpoint.header
            headers.append(f"{header}: Bearer {MASK}" if header == "Authorization" else f"{header}: {MASK}")
        flags = [word for header in headers for word in ("-H", header)]
        return shlex.join(["curl", "-X", "POST", str(self.url), *flags, "-m", "300", "-d", "@-"])


def find_target(settings: ModelSettings) -> Target:
    """Raises SettingsError. Nothing is probed."""
    address = settings.endpoint or _variable("VCLI_ENDPOINT")
    name = settings.model or _variable("VCLI_MODEL")
    key = settings.api_key or _variable("VCLI_API_KEY")
    prefix, _, short_name = name.partition("/")
    named = PROVIDERS.get(prefix) if short_name else None
    if address:
        url = _parse(address)
        provider = next((provider for provider in PROVIDERS.values() if provider.serves(url)), None)
    else:
        provider = named or _provider_that_is_set_up(name, key)
        address = _address(provider, key, settings.protocol)
    other_name, is_token, headers = "", False, {}
    if provider:
        if provider is named:
            name, other_name = _names(provider, name, short_name)
        name = name or provider.default_model
        is_token = not (key or _variable(provider.key_variable)) and bool(provider.key)
        key = key or provider.key
        if not name and not provider.base.startswith("http:"):
            raise SettingsError(f"no model is named for {_parse(address).host}: give one with --model or VCLI_MODEL")
    if provider is PROVIDERS["openai"]:
        headers = {header: _variable(variable) for header, variable in OPENAI_HEADERS.items() if _variable(variable)}
    headers = dict(without_headers([*headers.items()], *map(str.lower, settings.headers))) | settings.headers
    url, wire = _parse(address), _wire(address)
    header = "x-api-key" if wire is messages else "api-key" if url.host.endswith(".azure.com") else "Authorization"
    endpoint = Endpoint(address, key, "Authorization" if is_token else header, headers)
    return Target(name or "default", url, wire, endpoint, other_name, prefix == "ollama" or url.port == OLLAMA_PORT)


def responses_url(chat: Url) -> tuple[Url, str]:
    """Where the same server takes the Responses format; and the model, if Azure's older form of URL names it."""
    if older := re.fullmatch(r"(.*/openai)/deployments/([^/]+)/chat/completions/?", chat.path):
        url, deployment = Url(f"{chat.origin}{older[1]}/v1/responses"), older[2]
    else:
        url, deployment = Url(chat.origin + chat.target.replace(CHAT, "/responses", 1)), ""
    url.login = chat.login
    return url, deployment


def _names(provider: Provider, whole: str, short: str) -> tuple[str, str]:
    """The model's name, and the one to try next. On other servers than OpenAI's, "openai/" may be part of it."""
    if provider.base != OPENAI or provider.url.startswith(OPENAI):
        return short, ""
    return (whole, short) if short.startswith("gpt-oss") else (short, whole)


def _provider_that_is_set_up(model: str, key: str) -> Provider:
    """With several, the one whose default is of the same family as `model`, or else the first."""
    family = model.partition("-")[0]
    candidates = [provider for provider in PROVIDERS.values() if provider.is_set_up or (key and provider.default_model)]
    if not candidates:
        raise SettingsError(HOW_TO_SET)
    return max(candidates, key=lambda provider: (provider.default_model.startswith(f"{family}-"), provider.is_set_up))


def _address(provider: Provider, key: str, protocol: str) -> str:
    if not provider.url:
        raise SettingsError(f"this provider needs an address: export {provider.base_variable}")
    if provider.base.startswith("https:") and not (key or provider.is_set_up):
        raise SettingsError(f"{_parse(provider.url).host} needs a key: export {provider.key_variable}")
    if protocol == "tool" and provider.url == OPENAI + CHAT:
        return OPENAI + "/responses"  # OpenAI's reasoning models take tools only there
    return provider.url


def _wire(address: str) -> WireFormat:
    path = _parse(address).path.rstrip("/")
    for ending, wire in BY_ENDING.items():
        if path.endswith(ending):
            return wire
    raise SettingsError(f"the endpoint {_parse(address)} must be a full URL that ends in one of {', '.join(BY_ENDING)}")


def _parse(address: str) -> Url:
    try:
        return Url(address)
    except NetworkError:
        raise SettingsError(f"the endpoint must be a full http or https URL, not {address!r}") from None


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
