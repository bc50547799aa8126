"""touch, truncate and sync."""

from __future__ import annotations

from errno import EINVAL
from time import time

from vcli.core.call import Call
from vcli.core.options import Option, UsageError
from vcli.core.verb import verb
from vcli.fs.nodes import File
from vcli.fs.tree import os_error
from vcli.lib.problems import Failure
from vcli.lib.quoting import quote_name, quote_value
from vcli.lib.sizes import parse_size
from vcli.verbs.files.common import attempting, for_each, report, resize
from vcli.verbs.text.common import one_of


@verb(
    "touch",
    "Make empty files, or set the times of files",
    Option("-a", help="set only the time of access"),
    Option("-m", help="set only the time of modification"),
    Option("--time", value="WORD", convert=one_of("access", "atime", "use", "modify", "mtime"), help="as -a or -m"),
    Option("-c", "--no-create", help="make no file"),
    Option("-d", "--date", value="DATE", help="use this time, in a form of date -d"),
    Option("-t", dest="stamp", value="STAMP", help="use the time [[CC]YY]MMDDhhmm[.ss]"),
    Option("-r", "--reference", value="FILE", help="use the times of FILE"),
    Option("-h", "--no-dereference", help="change links, not what they lead to"),
    Option("-f", help="no effect"),
    usage="FILE...",
)
def touch(call: Call) -> None:
    options, fs = call.options, call.fs
    atime, mtime = _wanted_times(call)
    if not call.args:
        raise UsageError("missing file operand")
    access, modify = (
        options.a or options.time in ("access", "atime", "use"),
        options.m or options.time in ("modify", "mtime"),
    )
    follow = not options.no_dereference
    for path in call.args:
        call.tick()
        try:
            if fs.lookup(path, follow) is None:
                if options.no_create or path == "-":
                    continue
                if follow:
                    fs.open(path, "a")
            fs.utime(path, atime if access or not modify else None, mtime if modify or not access else None, follow)
        except OSError as error:
            report(call, "cannot touch" if follow else "setting times of", path, error)


def _wanted_times(call: Call) -> tuple[float, float]:
    options = call.options
    atime = mtime = time()
    if options.reference is not None:
        with attempting("failed to get attributes of", options.reference):
            node = call.fs.stat(options.reference, follow=not options.no_dereference)
        atime, mtime = node.atime, node.mtime
    if options.date is None and options.stamp is None:
        return atime, mtime
    if options.stamp is not None and (options.date is not None or options.reference is not None):
        raise UsageError("cannot specify times from more than one source")
    from vcli.lib.dates import local_time, parse_date, zone

    here = zone(call.env)
    try:
        text = options.date if options.stamp is None else _stamp_as_date(options.stamp, local_time(mtime, here).year)
        return parse_date(text, here, atime), parse_date(text, here, mtime)
    except ValueError:
        raise Failure(f"invalid date format {quote_value(options.date or options.stamp)}") from None


def _stamp_as_date(stamp: str, this_year: int) -> str:
    digits, dot, seconds = stamp.partition(".")
    if len(digits) not in (8, 10, 12) or len(seconds) != 2 * len(dot) or not (digits + seconds).isdecimal():
        raise ValueError(stamp)
    year, rest = digits[:-8] or str(this_year), digits[-8:]
    if len(year) == 2:
        year = ("19" if year >= "69" else "20") + year
    return f"{year}-{rest[:2]}-{rest[2:4]} {rest[4:6]}:{rest[6:]}:{seconds or '00'}"


@verb(
    "truncate",
    "Shorten or lengthen files",
    Option("-s", "--size", value="SIZE", help="the size, after + or - to adjust, < or > to bound, / or % to round"),
    Option("-r", "--reference", value="FILE", help="start from the size of FILE"),
    Option("-c", "--no-create", help="make no file"),
    Option("-o", "--io-blocks", help="count blocks of 4096 bytes"),
    usage="FILE...",
)
def truncate(call: Call) -> None:
    options, fs = call.options, call.fs
    if options.size is None and options.reference is None:
        raise UsageError("you must specify either ‘--size’ or ‘--reference’")
    operator, amount = _read_size("+0" if options.size is None else options.size)
    amount *= 4096 if options.io_blocks else 1
    if not call.args:
        raise UsageError("missing file operand")
    base = None
    if options.reference is not None:
        if not operator:
            raise UsageError("you must specify a relative ‘--size’ with ‘--reference’")
        with attempting("cannot stat", options.reference):
            base = fs.stat(options.reference).size

    def set_size(path: str) -> None:
        if options.no_create and not fs.exists(path):
            return
        with attempting("cannot open", f"{quote_name(path)} for writing", quote=str):
            fs.open(path, "a")
        with attempting("failed to truncate", path):
            if not isinstance(node := fs.stat(path), File):
                raise os_error(EINVAL)
            resize(call, path, _adjusted(node.size if base is None else base, operator, amount))

    for_each(call, call.args, set_size)


def _read_size(text: str) -> tuple[str, int]:
    operator = text[:1] if text[:1] in "+-<>/%" else ""
    try:
        amount = parse_size(text[len(operator) :])
    except ValueError:
        raise Failure(f"Invalid number: {quote_value(text)}") from None
    if operator in ("/", "%") and not amount:
        raise Failure("division by zero")
    return operator, amount


def _adjusted(size: int, operator: str, amount: int) -> int:
    if operator in ("/", "%"):
        return size - size % amount if operator == "/" else size + -size % amount
    sizes = {"+": size + amount, "-": max(0, size - amount), "<": min(size, amount), ">": max(size, amount)}
    return sizes.get(operator, amount)


@verb(
    "sync",
    "Do nothing: every write is already done",
    Option("-d", "--data", help="no effect"),
    Option("-f", "--file-system", help="no effect"),
)
def sync(call: Call) -> None:
    for path in call.args:
        with attempting("error opening", path):
            call.fs.stat(path)
