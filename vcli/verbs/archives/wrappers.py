"""zgrep, zdiff and their kin: another verb, run on files that may be compressed."""

from __future__ import annotations

from vcli.core.call import Call
from vcli.core.verb import Verb, verb
from vcli.lib.problems import Failure
from vcli.verbs.archives.formats import BadData, as_channel, decompressed, format_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.core.options import Options
    from vcli.core.streams import Channel


def unpacked(call: Call, source: Channel, format: str = "gzip", strict: bool = False) -> Channel:
    """What `source` holds. Unless `strict`, data that is not compressed passes as it is."""

    def chunks() -> Iterator[bytes]:
        try:
            yield from decompressed(format, source) if strict or format_of(source) == format else source.chunks()
        except BadData:
            call.error(f"{source.name}: invalid compressed data", 2)

    return as_channel(chunks(), call.budget)


def _parsed_by(call: Call, name: str) -> tuple[Options, list[str]]:
    if (inner := call.process.find_verb(name)) is None:
        raise Failure(f"{name}: command not found", 127)
    return inner.parser.parse(call.args)


def _without(args: list[str], paths: list[str]) -> list[str]:
    rest = args[::-1]
    for path in paths:
        rest.remove(path)
    return rest[::-1]


def _searcher(name: str, format: str, grep: str) -> Verb:
    def search(call: Call) -> int:
        options, operands = _parsed_by(call, grep)
        paths = operands if {"regexp", "file"} & dict(options.given).keys() else operands[1:]
        arguments, found = _without(call.args, paths), False
        for source in call.inputs(paths, status=2):
            naming = [f"--label={source.name}"] * (source.name != "-") + ["-H"] * (len(paths) > 1)
            status = call.run([grep, *naming, *arguments], stdin=unpacked(call, source, format).stream)
            found |= status == 0
            call.status = max(call.status, status if status > 1 else 0)
        return call.status or int(not found)

    summary = f"As {grep}, in files that may be compressed with {format}"
    return Verb(name, summary, search, usage="[OPTION]... PATTERN [FILE]...", raw=True, failure_status=2)


def _comparer(inner: str) -> Verb:
    def compare(call: Call) -> int:
        paths = _parsed_by(call, inner)[1]
        flags = _without(call.args, paths)
        if len(paths) == 1 and paths[0].endswith(".gz"):
            paths.append(paths[0].removesuffix(".gz"))
        if len(paths) != 2:
            raise Failure("two files are needed, or one whose name ends in .gz", 2)
        names, fds, spare = list(paths), dict(call.process.fds), [("/dev/fd/5", 5), ("-", 0)]
        for at in (1, 0):
            if format_of(source := call.input(paths[at])) == "gzip" or paths[at] == "-":
                names[at], number = spare.pop()
                fds[number] = unpacked(call, source).stream
        wording = f"{call.name}: {{name}}: {{reason}}"
        status = call.process.spawn([inner, *flags, *names], fds, call.env, call.fs.view(), call.budget, wording)
        return call.status or status

    summary = f"As {inner}, for files that may be compressed with gzip"
    return Verb(f"z{inner}", summary, compare, usage="[OPTION]... FILE [FILE]", raw=True, failure_status=2)


zgrep, zegrep, zfgrep = (_searcher(f"z{grep}", "gzip", grep) for grep in ("grep", "egrep", "fgrep"))
bzgrep, xzgrep = _searcher("bzgrep", "bzip2", "grep"), _searcher("xzgrep", "xz", "grep")
zcmp, zdiff = _comparer("cmp"), _comparer("diff")


@verb("zless", "Print files that may be compressed with gzip")
def zless(call: Call) -> None:
    for source in call.inputs():
        for chunk in unpacked(call, source).chunks():
            call.stdout.write(chunk)
