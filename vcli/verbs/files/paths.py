"""Verbs that compute paths: basename, dirname, realpath and readlink."""

from __future__ import annotations

import posixpath
from errno import ELOOP, ENOENT, ENOTDIR

from vcli.core.call import Call
from vcli.core.operands import operands
from vcli.core.options import Option
from vcli.core.verb import verb
from vcli.core.walk import base_name
from vcli.fs.nodes import Link
from vcli.fs.tree import MAX_LINKS, join, os_error, split

EXISTING, ALL_BUT_LAST, MISSING = "existing", "all but last", "missing"  # which names of a path have to exist
ZERO = Option("-z", "--zero", dest="end", const="\0", default="\n", help="end each result with NUL")


@verb(
    "basename",
    "Print a path's last name, without SUFFIX",
    Option("-a", "--multiple", help="every operand is a path"),
    Option("-s", "--suffix", value="SUFFIX", help="as -a, and drop SUFFIX"),
    ZERO,
    usage="PATH [SUFFIX]",
    stop_at_operand=True,
)
def basename(call: Call) -> None:
    suffix = call.options.suffix
    if call.options.multiple or suffix is not None:
        paths = operands(call)
    else:
        paths, suffix = operands(call, 1, 2)[:1], "".join(call.args[1:])
    for name in map(base_name, paths):
        call.print(name.removesuffix(suffix or "") or name, call.options.end)


@verb("dirname", "Print each path without its last name", ZERO, usage="PATH...")
def dirname(call: Call) -> None:
    for path in operands(call):
        call.print(folder_of(path), call.options.end)


def folder_of(path: str) -> str:
    return path.rstrip("/").rpartition("/")[0].rstrip("/") or ("/" if path.startswith("/") else ".")


def canonical(call: Call, path: str, need: str, follow: bool = True) -> str:
    """The absolute path with no `.`, `..` or, with `follow`, links in it."""
    fs = call.fs
    if not path:
        raise os_error(ENOENT, path)
    done, ahead, links = "/" if path[0] == "/" else fs.cwd, path.split("/")[::-1], 0
    while ahead:
        call.tick()
        name = ahead.pop()
        if name in ("", ".", ".."):
            done = split(done)[0] if name == ".." else done
            continue
        parent, done = done, join(done, name)
        try:
            node = fs.stat(done, follow=not follow)
        except OSError as error:
            optional = need == ALL_BUT_LAST and error.errno == ENOENT and not (follow and any(ahead))
            if need == MISSING or optional:
                continue
            raise
        if isinstance(node, Link) and links < MAX_LINKS:
            links += 1
            ahead += node.target.split("/")[::-1]
            done = "/" if node.target[0] == "/" else parent
        elif need != MISSING and (isinstance(node, Link) or (ahead and node.kind != "d")):
            raise os_error(ELOOP if isinstance(node, Link) else ENOTDIR, path)
    return done


@verb(
    "realpath",
    "Print each path in its absolute form, with links resolved",
    Option("-e", "--canonicalize-existing", dest="need", const=EXISTING, default=ALL_BUT_LAST, help="it must exist"),
    Option("-m", "--canonicalize-missing", dest="need", const=MISSING, help="none of it need exist"),
    Option("-P", "--physical", dest="links", const="physical", help="resolve links as they are met (the default)"),
    Option("-L", "--logical", dest="links", const="logical", help="resolve .. before links"),
    Option("-s", "--strip", "--no-symlinks", dest="links", const="kept", help="leave links as they are"),
    Option("--relative-to", value="FOLDER", help="print the path from FOLDER"),
    Option("--relative-base", value="FOLDER", help="print relative paths only below FOLDER"),
    Option("-q", "--quiet", help="print no errors"),
    ZERO,
    usage="PATH...",
)
def realpath(call: Call) -> None:
    options = call.options

    def resolve(path: str) -> str:
        try:
            first = canonical(call, path, options.need, follow=options.links not in ("logical", "kept"))
            return canonical(call, first, options.need) if options.links == "logical" else first
        except OSError as error:
            raise OSError(error.errno, error.strerror, path or "''") from None

    base = "/" if options.relative_base is None else resolve(options.relative_base)
    start = options.relative_base and base if options.relative_to is None else resolve(options.relative_to)
    for path in operands(call):
        try:
            real = resolve(path)
        except OSError as error:
            call.status = 1
            if not options.quiet:
                call.warn(f"{error.filename}: {error.strerror}")
            continue
        relative = start and posixpath.commonpath([base, start, real]) == base
        call.print(posixpath.relpath(real, start) if relative else real, options.end)


@verb(
    "readlink",
    "Print what each symbolic link holds",
    Option("-f", "--canonicalize", dest="need", const=ALL_BUT_LAST, help="resolve the whole path"),
    Option("-e", "--canonicalize-existing", dest="need", const=EXISTING, help="as -f; it must exist"),
    Option("-m", "--canonicalize-missing", dest="need", const=MISSING, help="as -f; none of it need exist"),
    Option("-n", "--no-newline", help="print no newline after a single result"),
    Option("-v", "--verbose", help="print errors"),
    Option("-q", "-s", "--quiet", "--silent", dest="verbose", const=False, help="print no errors (the default)"),
    ZERO,
    usage="PATH...",
)
def readlink(call: Call) -> None:
    options = call.options
    end = "" if options.no_newline and len(call.args) == 1 else options.end
    for path in operands(call):
        try:
            text = canonical(call, path, options.need) if options.need else call.fs.readlink(path)
        except OSError as error:
            call.status = 1
            if options.verbose:
                call.warn(f"{path}: {error.strerror}")
        else:
            call.print(text, end)
