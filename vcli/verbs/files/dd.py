"""dd."""

from __future__ import annotations

from time import monotonic

from vcli.core.call import Call
from vcli.core.options import UsageError
from vcli.core.streams import BLOCK, Channel, FileStream
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.lib.quoting import quote_value
from vcli.lib.sizes import parse_size
from vcli.lib.text import encode
from vcli.verbs.files.common import attempting, resize

_NUMBERS = {"bs": 0, "ibs": 512, "obs": 512, "skip": 0, "seek": 0, "count": -1}
_SYNONYMS = {"iseek": "skip", "oseek": "seek"}
_HINTS = "direct dsync sync nocache noatime nonblock fullblock binary".split()  # these change nothing here
_WORDS = {
    "conv": ("conversion", {*"notrunc excl nocreat ucase lcase swab sync fsync fdatasync noerror sparse".split()}),
    "iflag": ("input flag", {"skip_bytes", "count_bytes", *_HINTS}),
    "oflag": ("output flag", {"seek_bytes", "append", *_HINTS}),
    "status": ("status level", {"none", "noxfer", "progress"}),
}


class Job:
    """dd's operands. `skip`, `seek` and `count` are in bytes."""

    def __init__(self, args: list[str]) -> None:
        self.paths: dict[str, str] = {}
        self.words: dict[str, set[str]] = {key: set() for key in _WORDS}
        numbers, in_bytes = dict(_NUMBERS), set()
        for arg in args:
            key, equals, value = arg.partition("=")
            key = _SYNONYMS.get(key, key) if equals else ""
            if key in ("if", "of"):
                self.paths[key] = value
            elif key in numbers:
                numbers[key] = _number(value, least=key.endswith("bs"))
                in_bytes |= {f"{key}_bytes"} if value.endswith("B") else set()
            elif key in _WORDS:
                self._add_words(key, value)
            else:
                raise UsageError(f"unrecognized operand {quote_value(arg)}")
        self.conv = self.words["conv"]
        self.input_block, self.output_block = numbers["bs"] or numbers["ibs"], numbers["bs"] or numbers["obs"]
        in_bytes |= self.words["iflag"] | self.words["oflag"]
        self.skip = numbers["skip"] * (1 if "skip_bytes" in in_bytes else self.input_block)
        self.count = numbers["count"] * (1 if "count_bytes" in in_bytes else self.input_block)
        self.seek = numbers["seek"] * (1 if "seek_bytes" in in_bytes else self.output_block)

    def _add_words(self, key: str, value: str) -> None:
        what, known = _WORDS[key]
        for word in value.split(","):
            if word not in known:
                raise UsageError(f"invalid {what}: {quote_value(word)}")
            self.words[key].add(word)


def _number(text: str, least: int) -> int:
    product = 1
    try:
        for factor in text.split("x"):
            digits = factor.rstrip("cwB")
            plain = digits.isdecimal() and len(factor) == len(digits) + 1
            product *= int(digits) * (1 + factor.endswith("w")) if plain else parse_size(factor)
            if not least <= product < 1 << 63:
                raise ValueError(text)
    except ValueError:
        raise Failure(f"invalid number: {quote_value(text)}") from None
    return product


@verb(
    "dd",
    "Copy bytes, in blocks",
    usage="[if=FILE] [of=FILE] [bs=SIZE] [count=N] [skip=N] [seek=N] [conv=LIST] [iflag|oflag=LIST] [status=none]",
)
def dd(call: Call) -> None:
    job, began = Job(call.args), monotonic()
    with attempting("failed to open", job.paths.get("if", "")):
        source = call.open(job.paths["if"]) if "if" in job.paths else call.stdin
    with attempting("failed to open", job.paths.get("of", "")):
        output = _open_output(call, job)
    left = job.skip
    while left and (skipped := source.read(min(left, BLOCK))):
        left -= len(skipped)
    with attempting("error writing", job.paths.get("of", "standard output")):
        read, written = _copy(call, job, source, output)
    if "none" not in job.words["status"]:
        lines = [f"{_records(read, job.input_block)} records in", f"{_records(written, job.output_block)} records out"]
        if "noxfer" not in job.words["status"]:
            lines.append(_transfer(written, monotonic() - began))
        call.stderr.write(encode("\n".join(lines) + "\n"))


def _open_output(call: Call, job: Job) -> Channel:
    output = call.stdout
    if (path := job.paths.get("of")) is not None:
        if "nocreat" in job.conv:
            call.fs.stat(path)
        output = call.open(path, "x" if "excl" in job.conv else "a" if "append" in job.words["oflag"] else "+")
        if "notrunc" not in job.conv:
            resize(call, path, job.seek)
    if job.seek and isinstance(output.stream, FileStream):
        output.stream.seek(job.seek)
    return output


def _copy(call: Call, job: Job, source: Channel, output: Channel) -> tuple[int, int]:
    """The counts of bytes read and written."""
    read = 0
    while data := source.read(BLOCK if job.count < 0 else min(BLOCK, job.count - read)):
        read += len(data)
        output.write(_converted(data, job.conv))
    padding = -read % job.input_block if "sync" in job.conv else 0
    call.budget.check_size(padding)
    output.write(bytes(padding))
    return read, read + padding


def _converted(data: bytes, conv: set[str]) -> bytes:
    if "swab" in conv:
        swapped, even = bytearray(data), len(data) & ~1
        swapped[0:even:2], swapped[1:even:2] = data[1:even:2], data[0:even:2]
        data = bytes(swapped)
    return data.upper() if "ucase" in conv else data.lower() if "lcase" in conv else data


def _records(size: int, block: int) -> str:
    return f"{size // block}+{int(size % block > 0)}"


def _rounded(size: float, base: int) -> str:
    units = ["B", "kB", "MB", "GB", "TB"] if base == 1000 else ["B", "KiB", "MiB", "GiB", "TiB"]
    while size >= base and len(units) > 1:
        size, units = size / base, units[1:]
    return f"{size:.{int(size < 9.95)}f} {units[0]}"


def _transfer(size: int, seconds: float) -> str:
    sizes = ", ".join(_rounded(size, base) for base in (1000, 1024) if size >= base)
    speed = _rounded(size / max(seconds, 1e-6), 1000)
    return f"{size} byte{'s' * (size != 1)}{sizes and f' ({sizes})'} copied, {seconds:g} s, {speed}/s"
