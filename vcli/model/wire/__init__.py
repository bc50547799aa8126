"""The wire formats, a module each. The ending of the endpoint's URL picks one."""

from __future__ import annotations

from vcli.model.wire import chat, messages, responses
from vcli.model.wire.common import WireFormat

BY_ENDING: dict[str, WireFormat] = {"/chat/completions": chat, "/responses": responses, "/messages": messages}
