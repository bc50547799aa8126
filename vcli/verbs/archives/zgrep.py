"""zgrep."""

from __future__ import annotations

from vcli.core.call import Call
from vcli.core.options import Failure
from vcli.core.verb import verb
from vcli.verbs.archives.formats import BadData, as_channel, decompressed, format_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.core.streams import Channel


@verb(
    "zgrep",
    "As grep, in files that may be compressed",
    usage="[OPTION]... PATTERN [FILE]...",
    raw=True,
    failure_status=2,
)
def zgrep(call: Call) -> int:
    grep = call.process.find_verb("grep")
    if grep is None:
        raise Failure("grep: command not found", 127)
    options, operands = grep.parser.parse(call.args)
    paths = operands if {"regexp", "file"} & dict(options.given).keys() else operands[1:]
    arguments = call.args[::-1]
    for path in paths:
        arguments.remove(path)
    found = False
    for source in call.inputs(paths, status=2):
        naming = [f"--label={source.name}"] * (source.name != "-") + ["-H"] * (len(paths) > 1)
        contents = as_channel(_contents(call, source), call.budget)
        status = call.run(["grep", *naming, *reversed(arguments)], stdin=contents.stream)
        found |= status == 0
        call.status = max(call.status, status if status > 1 else 0)
    return call.status or int(not found)


def _contents(call: Call, source: Channel) -> Iterator[bytes]:
    try:
        yield from decompressed("gzip", source) if format_of(source) == "gzip" else source.chunks()
    except BadData:
        call.error(f"{source.name}: invalid compressed data", 2)
