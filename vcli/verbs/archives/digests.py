"""md5sum, the sha sums and b2sum: printing digests, and checking lists of them."""

from __future__ import annotations

import hashlib

from vcli.core.call import Call
from vcli.core.options import Option, UsageError
from vcli.core.verb import Verb, verb
from vcli.lib.problems import Failure
from vcli.lib.quoting import quote_name_if_needed
from vcli.lib.text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.core.streams import Channel

_OPTIONS = (
    Option("-c", "--check", help="check the digests that the files list"),
    Option("-b", "--binary", help="put * before each name"),
    Option("-t", "--text", dest="binary", const=False, help="put a space before each name (the default)"),
    Option("--tag", help="print lines as ALGORITHM (NAME) = DIGEST"),
    Option("-z", "--zero", help="end lines with NUL, and do not escape names"),
    Option("--ignore-missing", help="with -c, pass over files that are missing"),
    Option("--quiet", dest="say", const="quiet", help="with -c, print no OK"),
    Option("--status", dest="say", const="status", help="with -c, print nothing"),
    Option("-w", "--warn", dest="say", const="warn", help="with -c, name each line that is malformed"),
    Option("--strict", help="with -c, fail on a line that is malformed"),
)
_ESCAPES = str.maketrans({"\\": "\\\\", "\n": "\\n", "\r": "\\r"})
_SHA_BY_DIGITS = {40: "sha1", 56: "sha224", 64: "sha256", 96: "sha384", 128: "sha512"}


class Algorithm:
    """`size` is the digest's, in bytes. Only blake2b has a choice of it."""

    def __init__(self, name: str, size: int = 0) -> None:
        self.name = name
        self.size = size or hashlib.new(name, usedforsecurity=False).digest_size
        self.tag = name.upper() if name != "blake2b" else "BLAKE2b" + f"-{self.size * 8}" * (self.size < 64)

    def digest(self, source: Channel) -> str:
        blake = self.name == "blake2b"
        state = hashlib.blake2b(digest_size=self.size) if blake else hashlib.new(self.name, usedforsecurity=False)
        for chunk in source.chunks():
            state.update(chunk)
        return state.hexdigest()


def _print_or_check(call: Call, algorithm: Algorithm) -> None:
    options = call.options
    if options.check:
        for source in call.inputs():
            Checker(call, algorithm).check(source)
        return
    for flag in options.say, "strict" * options.strict, "ignore-missing" * options.ignore_missing:
        if flag:
            raise UsageError(f"the --{flag} option is meaningful only when verifying checksums")
    print_digests(call, algorithm, "tag" if options.tag else "*" if options.binary else " ")


def print_digests(call: Call, algorithm: Algorithm, style: str) -> None:
    """`style` is `tag`, or the character to put before the name."""
    for path in call.args or ["-"]:
        try:
            digest = algorithm.digest(call.input(path))
        except OSError as error:
            call.error(f"{quote_name_if_needed(path)}: {error.strerror}")
            continue
        name = path if call.options.zero or (path.isprintable() and "\\" not in path) else path.translate(_ESCAPES)
        line = f"{algorithm.tag} ({name}) = {digest}" if style == "tag" else f"{digest} {style}{name}"
        call.print("\\" * (name != path) + line, "\0" if call.options.zero else "\n")


class Checker:
    def __init__(self, call: Call, algorithm: Algorithm) -> None:
        self.call = call
        self.options = call.options
        self.algorithm = algorithm
        self.counts = dict.fromkeys(["malformed", "missing", "FAILED open or read", "FAILED", "OK"], 0)

    def check(self, source: Channel) -> None:
        shown = quote_name_if_needed("standard input" if source.name == "-" else source.name)
        for number, line in enumerate(source.lines(), 1):
            self.call.tick()
            if not (text := decode(line).removesuffix("\r")) or text.startswith("#"):
                continue
            entry = self._read_line(text.lstrip(" \t"))
            self.counts[self._verify(*entry) if entry else "malformed"] += 1
            if not entry and self.options.say == "warn":
                self.call.warn(f"{shown}: {number}: improperly formatted {self.algorithm.tag} checksum line")
        self._sum_up(shown)

    def _read_line(self, line: str) -> tuple[Algorithm, str, str] | None:
        text = line.removeprefix("\\")
        tag, _, rest = text.partition(" (")
        if " " not in tag and ") = " in rest:
            path, _, digest = rest.rpartition(") = ")
        else:
            digest, _, path = text.partition(" ")
            tag, path = "", path[1:] if path.startswith((" ", "*")) else path
        algorithm = self._algorithm_for(len(digest))
        if not path or len(digest) != 2 * algorithm.size or tag not in ("", algorithm.tag):
            return None
        if text != line:
            path = "\\".join(part.replace("\\n", "\n").replace("\\r", "\r") for part in path.split("\\\\"))
        return None if digest.strip("0123456789abcdefABCDEF") else (algorithm, digest.lower(), path)

    def _algorithm_for(self, digits: int) -> Algorithm:
        if self.algorithm.name == "blake2b" and 2 <= digits <= 128:
            return Algorithm("blake2b", digits // 2)
        if self.call.name == "shasum" and not self.options.algorithm and digits in _SHA_BY_DIGITS:
            return Algorithm(_SHA_BY_DIGITS[digits])
        return self.algorithm

    def _verify(self, algorithm: Algorithm, digest: str, path: str) -> str:
        try:
            outcome = "OK" if algorithm.digest(self.call.input(path)) == digest else "FAILED"
        except OSError as error:
            if self.options.ignore_missing and isinstance(error, FileNotFoundError):
                return "missing"
            self.call.warn(f"{quote_name_if_needed(path)}: {error.strerror}")
            outcome = "FAILED open or read"
        if self.options.say != "status" and (outcome, self.options.say) != ("OK", "quiet"):
            name = "\\" + path.translate(_ESCAPES) if "\n" in path else path
            self.call.print(f"{name}: {outcome}")
        return outcome

    def _sum_up(self, shown: str) -> None:
        call, counts = self.call, self.counts
        if sum(counts.values()) == counts["malformed"]:
            call.error(f"{shown}: no properly formatted checksum lines found")
            return
        warnings = {
            "malformed": ("line is", "lines are", "improperly formatted"),
            "FAILED open or read": ("listed file", "listed files", "could not be read"),
            "FAILED": ("computed checksum", "computed checksums", "did NOT match"),
        }
        for outcome, (one, many, what) in warnings.items():
            if counts[outcome] and self.options.say != "status":
                call.warn(f"WARNING: {counts[outcome]} {one if counts[outcome] == 1 else many} {what}")
            if counts[outcome] and (outcome != "malformed" or self.options.strict):
                call.status = 1
        if self.options.ignore_missing and not counts["OK"]:
            call.error(f"{shown}: no file was verified")


def _declare(name: str) -> Verb:
    summary = f"Print or check {name.upper()} digests"
    return verb(f"{name}sum", summary, *_OPTIONS)(lambda call: _print_or_check(call, Algorithm(name)))


md5sum, sha1sum, sha224sum, sha256sum, sha384sum, sha512sum = map(_declare, ["md5", *_SHA_BY_DIGITS.values()])


@verb(
    "b2sum",
    "Print or check BLAKE2b digests",
    Option("-l", "--length", value="BITS", convert=int, default=0, help="the digest's length, up to 512"),
    *_OPTIONS,
)
def b2sum(call: Call) -> None:
    bits = call.options.length
    if bits % 8 or not 0 <= bits <= 512:
        raise Failure(f"invalid length: ‘{bits}’")
    _print_or_check(call, Algorithm("blake2b", bits // 8))


@verb(
    "shasum",
    "Print or check SHA digests",
    Option("-a", "--algorithm", value="N", help="1 (the default), 224, 256, 384 or 512"),
    Option("-s", dest="say", const="status", help="as --status"),
    Option("-q", dest="say", const="quiet", help="as --quiet"),
    *_OPTIONS,
)
def shasum(call: Call) -> None:
    name = f"sha{call.options.algorithm or 1}"
    if name not in _SHA_BY_DIGITS.values():
        raise UsageError("Unrecognized algorithm")
    _print_or_check(call, Algorithm(name))
