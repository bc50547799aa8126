"""rm and unlink."""

from __future__ import annotations

from errno import ENOENT, ENOTDIR

from vcli.core.call import Call
from vcli.core.operands import operands
from vcli.core.options import Option
from vcli.core.verb import verb
from vcli.core.walk import Entry, base_name, walk
from vcli.fs.filesystem import READ
from vcli.lib.quoting import quote_name
from vcli.verbs.files.common import attempting, confirm, kind_name, report
from vcli.verbs.text.common import one_of


@verb(
    "rm",
    "Remove files, and with -r folders",
    Option("-r", "-R", "--recursive", help="remove folders and all that they hold"),
    Option("-f", "--force", dest="ask", const="force", help="never ask; a missing file is no error"),
    Option("-i", dest="ask", const="always", help="ask before each removal"),
    Option("-I", dest="ask", const="once", help="ask once, before a large removal"),
    Option(
        "--interactive",
        dest="ask",
        value="WHEN",
        optional=True,
        const="always",
        convert=one_of("never", "once", "always"),
        help="ask never, once or always",
    ),
    Option("-d", "--dir", help="remove empty folders"),
    Option("-v", "--verbose", help="name what is removed"),
    Option("--preserve-root", default=True, help="refuse to remove / (the default)"),
    Option("--no-preserve-root", dest="preserve_root", const=False, help="treat / like any folder"),
    Option("--one-file-system", help="no effect: there is one filesystem"),
    usage="FILE...",
)
def rm(call: Call) -> None:
    options = call.options
    paths = call.args if options.ask == "force" else operands(call)
    if options.ask == "once" and (options.recursive or len(paths) > 3):
        what = f"{len(paths)} argument{'s' * (len(paths) > 1)}{' recursively' * options.recursive}"
        if not confirm(call, f"rm: remove {what}? "):
            return
    for path in paths:
        _remove_tree(call, path)


def _remove_tree(call: Call, top: str) -> None:
    options = call.options
    kept: set[Entry | None] = set()  # folders that still hold something, for a reason already given

    def unreachable(path: str, error: OSError) -> None:
        if path == top and error.errno in (ENOENT, ENOTDIR):
            if options.ask != "force":
                report(call, "cannot remove", path, error)
        else:
            try:
                call.fs.rmdir(path)  # an empty folder goes even if it cannot be listed
            except OSError:
                report(call, "cannot remove", path, error)
                kept.add(entry and entry.parent)
            settled.add(entry)

    settled: set[Entry | None] = set()
    entry = None
    for entry in walk(call.fs, call.budget, top, unreachable, twice=True, names_suffice=True):
        if entry.node.kind == "d" and options.recursive and not entry.leaving:
            entry.skip = not _may_enter(call, entry)
            if entry.skip:
                kept.add(entry.parent)
        elif entry not in settled:
            entry.skip = True
            if entry in kept or not _remove(call, entry):
                kept.add(entry.parent)


def _may_enter(call: Call, folder: Entry) -> bool:
    path = folder.path
    if not folder.depth and base_name(path) in (".", ".."):
        call.error(f"refusing to remove '.' or '..' directory: skipping {quote_name(path)}")
        return False
    if not folder.depth and call.options.preserve_root and call.fs.realpath(path) == "/":
        call.error(f"it is dangerous to operate recursively on {quote_name(path)}" + " (same as '/')" * (path != "/"))
        call.error("use --no-preserve-root to override this failsafe")
        return False
    if call.options.ask == "always" and call.fs.scandir(path):
        return confirm(call, f"rm: descend into directory {quote_name(path)}? ")
    return True


def _remove(call: Call, entry: Entry) -> bool:
    """False after an error. A removal that the user declines is none."""
    options, path = call.options, entry.path
    call.tick()
    is_dir = entry.node.kind == "d"
    if is_dir and not (options.recursive or options.dir):
        call.error(f"cannot remove {quote_name(path)}: Is a directory")
        return False
    is_full = is_dir and not options.recursive and entry.node.mode & READ and call.fs.scandir(path)
    asks = options.ask == "always" and not is_full
    if asks and not confirm(call, f"rm: remove {kind_name(entry.node)} {quote_name(path)}? "):
        return True
    try:
        call.fs.rmdir(path) if is_dir else call.fs.remove(path)
    except OSError as error:
        report(call, "cannot remove", path, error)
        return False
    if options.verbose:
        call.print(f"removed {'directory ' * is_dir}{quote_name(path)}")
    return True


@verb("unlink", "Remove one file", usage="FILE")
def unlink(call: Call) -> None:
    (path,) = operands(call, 1, 1)
    with attempting("cannot unlink", path):
        call.fs.remove(path)
