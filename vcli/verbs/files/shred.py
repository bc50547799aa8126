"""shred."""

from __future__ import annotations

from os import urandom

from vcli.core.call import Call
from vcli.core.options import Option, UsageError
from vcli.core.streams import BLOCK
from vcli.core.verb import verb
from vcli.fs.tree import Handle
from vcli.lib.problems import Failure
from vcli.lib.quoting import quote_name_if_needed
from vcli.lib.sizes import parse_size
from vcli.verbs.files.common import attempting, disk_bytes, for_each, number_from
from vcli.verbs.text.common import one_of

_WAYS = one_of("unlink", "wipe", "wipesync")


@verb(
    "shred",
    "Overwrite files, and with -u remove them",
    Option("-u", dest="remove", help="remove each file afterwards"),
    Option("--remove", value="HOW", optional=True, convert=_WAYS, help="as -u"),
    Option("-n", "--iterations", value="N", convert=number_from(0), default=3, help="with 0, write no random bytes"),
    Option("-z", "--zero", help="leave zeros"),
    Option("-s", "--size", value="SIZE", convert=parse_size, help="overwrite this many bytes"),
    Option("-x", "--exact", help="do not round the size up to whole blocks"),
    Option("-f", "--force", help="make files writable if need be"),
    Option("-v", "--verbose", help="say on stderr what was done"),
    usage="FILE...",
)
def shred(call: Call) -> None:
    if not call.args:
        raise UsageError("missing file operand")
    for_each(call, call.args, lambda path: _shred(call, path))


def _shred(call: Call, path: str) -> None:
    options, fs, shown = call.options, call.fs, quote_name_if_needed(path)
    try:
        node = fs.stat(path)
        if options.force and node.kind == "-" and not node.mode & 0o200:
            fs.chmod(path, 0o200)
        fs.open(path, "a")
    except OSError as error:
        raise Failure(f"{shown}: failed to open for writing: {error.strerror}") from None
    if node.kind != "-":
        raise Failure(f"{shown}: invalid file type")
    if options.remove:
        fs.write_bytes(path, b"")  # its other names are left empty too
        with attempting("failed to remove", path):
            fs.remove(path)
    elif options.zero or options.iterations:
        size = options.size if options.size is not None else node.size if options.exact else disk_bytes(node)
        _overwrite(call, path, size)
    if options.verbose:
        call.warn(f"{shown}: {'removed' if options.remove else 'overwritten'}")


def _overwrite(call: Call, path: str, size: int) -> None:
    """One pass does, as memory keeps no trace of those before the last."""
    handle, filler = call.fs.open(path, "a"), bytes if call.options.zero else urandom
    assert isinstance(handle, Handle)
    for start in range(0, size, BLOCK):
        call.tick()
        handle.write(start, filler(min(BLOCK, size - start)))
