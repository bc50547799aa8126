"""The count of a verb's operands, refused in GNU's words."""

from __future__ import annotations

from vcli.core.call import Call
from vcli.core.options import UsageError
from vcli.lib.quoting import quote_value


def operands(call: Call, least: int = 1, most: int | None = None) -> list[str]:
    args = call.args
    if len(args) < least:
        raise UsageError(f"missing operand after {quote_value(args[-1])}" if args else "missing operand")
    if most is not None and len(args) > most:
        raise UsageError(f"extra operand {quote_value(args[most])}")
    return args
