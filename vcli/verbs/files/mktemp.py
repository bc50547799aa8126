"""mktemp."""

from __future__ import annotations

from os import urandom

from vcli.core.call import Call
from vcli.core.options import Option, UsageError
from vcli.core.verb import verb
from vcli.core.walk import child_path
from vcli.lib.problems import Failure
from vcli.lib.quoting import quote_value

_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"


@verb(
    "mktemp",
    "Make a file or a folder with a new name, in which the template's last Xs are replaced, and print it",
    Option("-d", "--directory", help="make a folder"),
    Option("-p", dest="tmpdir", value="FOLDER", help="make it in FOLDER"),
    Option("--tmpdir", value="FOLDER", optional=True, const="", help="as -p; by default $TMPDIR or /tmp"),
    Option("-t", help="make it in $TMPDIR or /tmp"),
    Option("--suffix", value="TEXT", help="end the name with TEXT"),
    Option("-u", "--dry-run", help="only print the name"),
    Option("-q", "--quiet", help="print no error if it cannot be made"),
    usage="[TEMPLATE]",
)
def mktemp(call: Call) -> None:
    options, fs = call.options, call.fs
    start, count, end = _read_template(call)
    while True:
        call.tick()
        path = start + "".join(_CHARACTERS[byte % len(_CHARACTERS)] for byte in urandom(count)) + end
        if not fs.lookup(path, follow=False):
            break
    try:
        if not options.dry_run:
            fs.mkdir(path, 0o700) if options.directory else fs.write_bytes(path, b"", 0o600)
    except OSError as error:
        call.status = 1
        if not options.quiet:
            what, template = "directory" if options.directory else "file", quote_value(start + "X" * count + end)
            call.warn(f"failed to create {what} via template {template}: {error.strerror}")
    else:
        call.print(path)


def _read_template(call: Call) -> tuple[str, int, str]:
    """What stands before the Xs, their count, and what follows them."""
    options = call.options
    if len(call.args) > 1:
        raise UsageError("too many templates")
    template = call.args[0] if call.args else "tmp.XXXXXXXXXX"
    head, last, end = template.rpartition("X")
    start = head.rstrip("X")
    count = len(head + last) - len(start)
    if options.suffix is not None and end:
        raise Failure(f"with --suffix, template {quote_value(template)} must end in X")
    end += options.suffix or ""
    if last and "/" in end:
        raise Failure(f"invalid suffix {quote_value(end)}, contains directory separator")
    if count < 3:
        raise Failure(f"too few X's in template {quote_value(template)}")
    if options.t and "/" in template:
        raise Failure(f"invalid template, {quote_value(template)}, contains directory separator")
    if options.tmpdir is not None and template.startswith("/"):
        raise Failure(f"invalid template, {quote_value(template)}; with --tmpdir, it may not be absolute")
    if options.t or options.tmpdir is not None or not call.args:
        usual = call.env.get("TMPDIR")
        start = child_path((options.t and usual) or options.tmpdir or usual or "/tmp", start)
    return start, min(count, 4096), end
