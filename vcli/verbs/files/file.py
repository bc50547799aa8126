"""file."""

from __future__ import annotations

from vcli.core.call import Call
from vcli.core.options import Option, UsageError
from vcli.core.verb import verb
from vcli.fs.nodes import Link
from vcli.lib.text import decode
from vcli.verbs.files.file_kinds import SAMPLE_BYTES, Kind, kind_of


@verb(
    "file",
    "Say what kind of contents files have",
    Option("-b", "--brief", help="leave out the names"),
    Option("-i", "--mime", help="print the MIME type and the encoding"),
    Option("--mime-type", help="print the MIME type"),
    Option("--mime-encoding", help="print the encoding"),
    Option("-L", "--dereference", help="describe what links lead to"),
    Option("-h", "--no-dereference", dest="dereference", const=False, help="describe links (the default)"),
    Option("-f", "--files-from", value="FILE", help="read the names from FILE"),
    Option("-F", "--separator", value="TEXT", default=":", help="put TEXT after each name"),
    Option("-N", "--no-pad", help="do not align the answers"),
    Option("-0", "--print0", help="put NUL after each name"),
    Option("-z", "--uncompress", help="look inside compressed files"),
    Option("-s", "--special-files", help="no effect"),
    Option("-E", dest="strict", help="a file that is missing is an error"),
    usage="FILE...",
)
def file(call: Call) -> None:
    options = call.options
    if options.files_from is None and not call.args:
        raise UsageError("missing operand")
    paths = [*map(decode, call.input(options.files_from).lines() if options.files_from else ()), *call.args]
    width = 0 if options.no_pad else max(map(len, paths), default=0)
    for path in paths:
        name = ("/dev/stdin" if path == "-" else path) + "\0" * options.print0
        label = "" if options.brief else f"{name}{options.separator}{' ' * (width - len(path))} "
        call.print(label + _answer(call, path))


def _answer(call: Call, path: str) -> str:
    options = call.options
    try:
        description, mime, encoding = _kind(call, path)
    except OSError as error:
        call.status |= options.strict
        return f"{'ERROR: cannot stat' if options.strict else 'cannot open'} `{path}' ({error.strerror})"
    if options.mime or (options.mime_type and options.mime_encoding):
        return f"{mime}; charset={encoding}" if encoding else mime
    return mime if options.mime_type else encoding or "binary" if options.mime_encoding else description


def _kind(call: Call, path: str) -> Kind:
    if path == "-":
        return kind_of(call.stdin.read(SAMPLE_BYTES), call)
    node = call.fs.stat(path, follow=call.options.dereference)
    if isinstance(node, Link):
        return f"{'' if call.fs.exists(path) else 'broken '}symbolic link to {node.target}", "inode/symlink", "binary"
    special = "".join(
        f"{word}, " for bit, word in [(0o4000, "setuid"), (0o2000, "setgid"), (0o1000, "sticky")] if node.mode & bit
    )
    if node.kind == "d":
        return special + "directory", "inode/directory", "binary"
    if node.kind == "c":
        return "character special", "inode/chardevice", "binary"
    if node.kind == "p":
        return "fifo (named pipe)", "inode/fifo", "binary"
    if not node.size:
        return special + "empty", "inode/x-empty", "binary"
    if not node.mode & 0o400:
        return "regular file, no read permission", "regular file, no read permission", ""
    description, mime, encoding = kind_of(call.open(path).read(SAMPLE_BYTES), call)
    if call.options.uncompress and (inner := _unpacked_start(call, path)) is not None:
        outer = description.partition(", original size")[0]
        description, mime, encoding = kind_of(inner, call)
        description += f" ({outer})"
    return special.replace(",", "") + description, mime, encoding


def _unpacked_start(call: Call, path: str) -> bytes | None:
    from vcli.verbs.archives.formats import BadData, as_channel, decompressed, format_of

    source = call.open(path)
    try:
        format = format_of(source)
        return as_channel(decompressed(format, source), call.budget).read(SAMPLE_BYTES) if format else None
    except BadData:
        return None
