"""A request as one server wants it. Servers differ too much, and change too fast, for a table: each teaches us."""

from __future__ import annotations

import re
from dataclasses import replace

from vcli.model.conversation import Conversation, Json
from vcli.model.failures import NO_SYSTEM_ROLE, ProviderError
from vcli.model.providers import Target, responses_url
from vcli.model.settings import ModelSettings
from vcli.model.wire import chat, messages, responses

OPTIONAL_FIELDS = ("stream_options", "stream", "include", "store", "cache_control", "tool_choice")
OTHER_NAME = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
CAPS = (*OTHER_NAME, "max_output_tokens")
FOR_TOOLS = ("tool_choice", "parallel_tool_calls")
SMALLEST_CAP = 1000

_WANTS_RESPONSES = re.compile(
    r"/responses|responses.?(api|endpoint)|not a chat model|unsupported_api_for_model|OperationNotSupported"
    r"|(not supported|not accessible|unsupported).{0,60}chat.?completions|operation (is unsupported|does not work)",
    re.IGNORECASE,
)
_NO_SUCH_MODEL = re.compile(
    r"model.{0,80}(not.found|does not exist)|(unknown|invalid|no such|not a valid).model", re.IGNORECASE
)
_STALE_REASONING = re.compile(r"bound to a different conversation|invalid .?signature|encrypted.content", re.IGNORECASE)
_REPLAYED = re.compile(
    r"reasoning_(content|details)|extra_content|\b(reasoning|thinking)\b|\brs_\w"
    r"|extra (inputs|fields)|additional propert",
    re.IGNORECASE,
)
_NULL_CONTENT = re.compile(r"\bcontent.{0,60}\b(null|nil|none(type)?|string)\b|\bnull.{0,20}content", re.IGNORECASE)
_WANTED_BACK = re.compile(r"passed back|is missing|missing a", re.IGNORECASE)


class Dialect:
    """What it learns holds for every conversation with that server."""

    def __init__(self, target: Target, settings: ModelSettings) -> None:
        self.target = target
        self.takes_reasoning = True
        self._settings = settings
        self._takes_system = self._takes_null = True
        self._renamed: dict[str, str | None] = {}  # a field that the server refused: its other name, if it has one
        self._own_cap: Json = {}

    def body(self, conversation: Conversation, edits: Json | None = None, is_aside: bool = False) -> Json:
        """A parameter that is null takes its field out. A request aside from the task offers no tool."""
        settings, target = self._settings, self.target
        if not self._takes_system and conversation.messages:
            first, *rest = conversation.messages
            opening = replace(first, text=f"{conversation.instructions}\n\n{first.text}".lstrip())
            conversation = conversation.over("", [opening, *rest])
        body = target.wire.request(conversation, settings.protocol == "tool" and not is_aside, settings.stream)
        if not self._takes_null and target.wire is chat:
            body["messages"] = [turn | {"content": turn["content"] or ""} for turn in body["messages"]]
        if "claude" in target.name and "/" in target.name:  # through a router: it caches only when asked
            body["cache_control"] = messages.CACHE
        body = {"model": target.name, **body, **self._own_cap, **settings.params, **(edits or {})}
        if target.wire is responses:
            _in_responses_words(body)
        for refused, replacement in list(self._renamed.items()):
            value = body.pop(refused, None)
            if replacement and value is not None and target.wire is chat:
                body[replacement] = value
        unfit = [*(() if body.get("stream") else ["stream_options"]), *(FOR_TOOLS if is_aside else ())]
        return {field: value for field, value in body.items() if value is not None and field not in unfit}

    def learn(self, error: ProviderError, conversation: Conversation, body: Json) -> str | None:
        """Change what the server objects to in `body`, and say what that was. None if it is not clear."""
        target, words = self.target, f"{error.param} {error.detail}"
        if "messages" in body and target.wire is not messages and _WANTS_RESPONSES.search(words):
            if target.wire is chat:  # or another conversation has just learnt it
                url, deployment = responses_url(target.url)
                self.target = replace(target, url=url, wire=responses, name=deployment or target.name)
            return "this model needs the Responses format, so that is used"
        if target.other_name and _NO_SUCH_MODEL.search(words):
            self.target = replace(target, name=target.other_name, other_name="")
            return f"the endpoint has no model '{target.name}', so '{target.other_name}' is asked for"
        if NO_SYSTEM_ROLE.search(words) and self._takes_system:
            self._takes_system = False
            return "the endpoint takes no system role, so the instructions open the first message"
        if error.status not in (400, 422):
            return None
        if _STALE_REASONING.search(words) and conversation.forget_reasoning():
            return "the provider no longer takes its earlier reasoning, so that was left out"
        if _NULL_CONTENT.search(words) and any(turn["content"] is None for turn in body.get("messages", ())):
            self._takes_null = False
            return "the endpoint refused a call with no text, so an empty one is sent"
        optional = [field for field in (*self._settings.params, *OPTIONAL_FIELDS, *CAPS) if field in body]
        field = next((word for word in re.findall(r"\w+", words) if word in optional), None)
        is_replayed = _REPLAYED.search(words) and not _WANTED_BACK.search(words)
        if is_replayed and (not field or re.search(r"messages\W+\d", words)) and conversation.forget_reasoning():
            self.takes_reasoning = False
            return "the endpoint refused the model's earlier reasoning, so that is left out"
        if field in CAPS:
            return self._mend_cap(field, body[field])
        if field:
            self._renamed[field] = None
        return field and f"the endpoint refused '{field}', so it is left out"

    def lower_cap(self, overflow: ProviderError, body: Json) -> str | None:
        """Some servers count the cap against the window, and ours may be most of a small one."""
        cap = body.get("max_tokens")
        if self.target.wire is messages and isinstance(cap, int) and re.search(rf"\b{cap}\b", str(overflow)):
            return self._mend_cap("max_tokens", cap) if cap > (overflow.window or 0) / 4 else None
        return None

    def _mend_cap(self, field: str, tokens: int) -> str | None:
        """A cap on the reply is never dropped, and one that the operator gave is never changed."""
        if self.target.wire is chat and field in OTHER_NAME and OTHER_NAME[field] not in self._renamed:
            self._renamed[field] = OTHER_NAME[field]
            return f"the endpoint refused '{field}', so '{OTHER_NAME[field]}' is sent"
        if self.target.wire is messages and field not in self._settings.params and tokens > SMALLEST_CAP:
            self._own_cap = {field: tokens // 2}
            return f"the endpoint refused a cap of {tokens} tokens, so it is halved"
        return None


def _in_responses_words(body: Json) -> None:
    """The operator may have written the parameters for Chat Completions."""
    for name in OTHER_NAME:
        if cap := body.pop(name, None):
            body.setdefault("max_output_tokens", cap)
    if effort := body.pop("reasoning_effort", None):
        body.setdefault("reasoning", {"effort": effort})
