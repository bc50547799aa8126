"""The flags of both entry points, as data."""

from __future__ import annotations

from vcli.core.options import Option, Options, UsageError
from vcli.limits import FLAGS, Limits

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


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


SHELL = [
    Option("-c", dest="script", help="run the first operand as a script, as bash -c does"),
    Option("--mcp", help="serve the shell as one tool, over MCP on stdin and stdout"),
]
AGENT = [
    Option("--batch", value="TASKS.jsonl", help="do each line's task in its own fork, but for those already done"),
    Option("--jobs", value="N", default=4, convert=_positive(int), help="tasks of a batch at a time (4)"),
    Option("--results", value="FILE", help="where a batch's results go (TASKS.results.jsonl)"),
]
OF_A_CONTAINER = ("runtime", "image", "busybox", "applets", "network")
OF_THE_AGENT = {
    *("endpoint", "model", "protocol", "stream", "retries", "context_tokens", "max_tokens", "max_seconds"),
    *("follow", "confirm", "state", "allow", "secrets", "aws", "exclude", "include", "backend", *OF_A_CONTAINER),
}
SHARED = [
    Option("--json", help="print JSON: a script's stdout, stderr and status, or a task's events, one a line"),
    Option("-q", "--quiet", help="print only the answer"),
    Option("--verbs", value="FILE.py", repeat=True, help="load custom verbs"),
    Option("--mcp-config", value="FILE", repeat=True, help="make a verb of each server in this mcpServers JSON"),
    Option("--skills", value="DIR", repeat=True, help="tell the model of the skills in this folder"),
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
    Option("--mount", value="DIR[:PATH][:ro]", repeat=True, help="show a folder, file or s3://... at PATH (/project)"),
    Option("--exclude", value="GLOB", repeat=True, help="hide more of a mount"),
    Option("--include", value="GLOB", repeat=True, help="show what a mount hides, such as .git or .env"),
    Option("--patch", value="FILE", help="write the changes to mounts as a patch for git apply"),
    Option("--apply", help="write the changes to mounts to the host; at a terminal, ask first"),
    Option("--state", value="FILE|s3://...", help="load the shell and the conversation, and save them at each step"),
    Option("--resume", help="carry on the state's unfinished task"),
    Option("--program", value="NAME,...|all", repeat=True, convert=_names, help="grant real programs, in a jail"),
    Option("--backend", value="virtual|docker|oci", default="virtual", help="run commands here, or in a container"),
    Option("--runtime", value="PROGRAM", help="container: docker or podman; for oci, crun or runc"),
    Option("--image", value="NAME", help="for --program, or for docker, which else makes one of BusyBox"),
    Option("--busybox", value="PATH", help="container: a static BusyBox; else the one on PATH"),
    Option("--applets", value="NAME,...", convert=_names, help="container: link only these applets"),
    Option("--network", help="give the network to programs, or to the container"),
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


def check(options: Options) -> None:
    """Refuse flags that do not go together."""
    given = {name for name, _ in options.given}
    needs = {"resume": "state", "exclude": "mount", "include": "mount", "jobs": "batch", "results": "batch"}
    for name in given & needs.keys():
        if needs[name] not in given:
            raise UsageError(f"{_flag(name)} needs {_flag(needs[name])}", 2)
    if options.backend not in ("virtual", "docker", "oci"):
        raise UsageError(f"--backend must be virtual, docker or oci, not '{options.backend}'", 2)
    if options.backend == "virtual":
        _refuse(given, ("busybox", "applets"), "needs --backend docker or --backend oci")
        _refuse(given, () if options.program else OF_A_CONTAINER, "needs --backend docker or oci, or --program")
    else:
        _refuse(given, ("program",), "needs the virtual back end: a container has all its programs already")
        _refuse(
            given,
            ("verbs", "mcp_config"),
            "needs the virtual back end: a container's pipelines cannot call custom verbs",
        )
        _refuse(given, ("state",), "needs the virtual back end: a container's state cannot be saved")
        _refuse(given, ("allow", "secrets", "aws"), "needs the virtual back end: a container has --network, or none")
    if "batch" in given:
        _refuse(given, ("patch", "apply"), "does not go with --batch: each result has its own patch")
        _refuse(given, ("state", "confirm"), "does not go with --batch")
    if "mcp" in given:
        _refuse(given, ("script", "json", "resume", "confirm"), "does not go with --mcp")


def _refuse(given: set[str], names: tuple[str, ...], why: str) -> None:
    for name in given.intersection(names):
        raise UsageError(f"{_flag(name)} {why}", 2)


def _flag(name: str) -> str:
    return next(option.flags[-1] for option in (*SHELL, *AGENT, *SHARED) if option.dest == name)


def keywords_in(options: Options) -> dict[str, Any]:
    """The flags that were given and are keywords of Agent."""
    keywords = {name: getattr(options, name) for name, _ in options.given if name in OF_THE_AGENT}
    limits = Limits(**{name: value for name, value in options.given if name in FLAGS})
    programs = [name for names in options.program for name in names]
    return keywords | {"params": dict(options.params), "limits": limits, "programs": programs}
