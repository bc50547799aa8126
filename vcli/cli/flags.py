"""The flags of both entry points, as data."""

from __future__ import annotations

from vcli.agent.settings import NAMES
from vcli.core.options import Option, Options
from vcli.limits import FLAGS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def _positive(convert: Callable[[str], float]) -> Callable[[str], float]:
    def checked(text: str) -> float:
        if not convert(text) > 0:
            raise ValueError(text)
        return convert(text)

    return checked


def _number(text: str) -> float:
    return int(text) if text.isdecimal() else float(text)


def _parameter(text: str) -> tuple[str, Any]:
    """KEY=JSON. A bare word is taken for a string, as its quotes seldom survive the shell."""
    import json

    key, _, value = text.partition("=")
    if not key or not value:
        raise ValueError(text)
    try:
        return key, json.loads(value)
    except ValueError:
        if value[0] in "{[\"'":
            raise
        return key, value


SCRIPT = [Option("-c", dest="script", help="run the first operand as a script, as bash -c does")]
SHARED = [
    Option("--json", help="print JSON: a script's stdout, stderr and status, or a task's events, one a line"),
    Option("-q", "--quiet", help="print only the answer"),
    Option("--verbs", value="FILE.py", repeat=True, help="load custom verbs"),
    Option("--endpoint", value="URL", help="the model's full URL (VCLI_ENDPOINT); its key is VCLI_API_KEY"),
    Option("--model", value="[PROVIDER/]NAME", help="the model (VCLI_MODEL)"),
    Option("--param", value="KEY=JSON", repeat=True, convert=_parameter, dest="params", help="add a request field"),
    Option("--protocol", value="text|tool", help="commands come in the reply's text (default), or as tool calls"),
    Option("--no-stream", dest="stream", const=False, help="ask for each reply whole"),
    Option("--stream", help="ask for each reply as it is written (default)"),
    Option("--retries", value="N", convert=int, help="retries of a request that fails (6)"),
    Option("--context-tokens", value="N", convert=_positive(int), help="the model's window; else it is learnt"),
    Option("--follow", value="model|typed|any", help="follow replies only, typed lines' output too (default), or all"),
    Option("--confirm", help="ask before each command"),
    Option("--allow", value="HOST[:PORT]", repeat=True, help="allow any request to this host"),
    Option("--secret", value="NAME@HOST", repeat=True, dest="secrets", help="fill in $NAME for this host alone"),
    Option("--aws", value="HOST", repeat=True, help="let curl --aws-sigv4 sign for this host with the AWS variables"),
    Option("--max-tokens", value="N", convert=_positive(int), help="limit: tokens for one task, sent and received"),
    Option("--max-seconds", value="N", convert=_positive(_number), help="limit: wall time for one task"),
    *[
        Option(
            flag, value="N", convert=_positive(_number if field == "seconds" else int), dest=field, help=f"limit: {of}"
        )
        for field, (flag, of) in FLAGS.items()
    ],
    Option("--version", help="print the version"),
    Option("-h", "--help", help="print this help"),
]


def settings_in(options: Options) -> dict[str, Any]:
    """The Agent's settings among the flags that were given."""
    settings = {name: getattr(options, name) for name, _ in options.given if name in NAMES}
    if "params" in settings:
        settings["params"] = dict(settings["params"])
    return settings


def limits_in(options: Options) -> dict[str, float]:
    return {name: value for name, value in options.given if name in FLAGS}
