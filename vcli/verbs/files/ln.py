"""ln and link."""

from __future__ import annotations

import posixpath

from vcli.core.call import Call
from vcli.core.operands import operands
from vcli.core.options import Option
from vcli.core.verb import verb
from vcli.fs.nodes import Link
from vcli.lib.problems import Failure
from vcli.lib.quoting import quote_name
from vcli.verbs.files.common import attempting, confirm
from vcli.verbs.files.paths import MISSING, canonical
from vcli.verbs.files.targets import TARGET_OPTIONS, TARGET_USAGE, back_up, for_each_pair, wants_backup


@verb(
    "ln",
    "Make hard or symbolic links",
    Option("-s", "--symbolic", help="make symbolic links"),
    Option("-f", "--force", dest="clobber", const="always", help="replace what is there"),
    Option("-i", "--interactive", dest="clobber", const="ask", help="ask before replacing"),
    Option("-n", "--no-dereference", help="a target that links to a folder is not a folder"),
    Option("-r", "--relative", help="with -s, write the path from the link's folder"),
    Option("-L", "--logical", help="hard-link to what a symbolic link leads to"),
    Option("-P", "--physical", dest="logical", const=False, help="hard-link to a symbolic link itself"),
    Option("-d", "-F", "--directory", help="try to hard-link folders, which always fails"),
    *TARGET_OPTIONS,
    usage=TARGET_USAGE,
)
def ln(call: Call) -> None:
    options, args = call.options, call.args
    if options.relative and not options.symbolic:
        raise Failure("cannot do --relative without --symbolic")
    if options.target_directory is None and not options.no_target_directory:
        if len(args) == 1:
            options.target_directory = "."
        elif len(args) == 2 and options.no_dereference:
            options.no_target_directory = isinstance(call.fs.lookup(args[1], follow=False), Link)
    for_each_pair(call, lambda source, target: _make_link(call, source, target))


def _make_link(call: Call, source: str, target: str) -> None:
    options, fs = call.options, call.fs
    if not options.symbolic:
        with attempting("failed to access", source):
            node = fs.stat(source, follow=options.logical)
        if node.kind == "d" and not options.directory:
            raise Failure(f"{source}: hard link not allowed for directory")
    backup = ""
    if (present := fs.lookup(target, follow=False)) and (options.clobber or wants_backup(call)):
        if present.kind == "d":
            raise Failure(f"{target}: cannot overwrite directory")
        if fs.lookup(source) is present and fs.realpath(source) == fs.realpath(target):
            raise Failure(f"{quote_name(source)} and {quote_name(target)} are the same file")
        if options.clobber == "ask" and not confirm(call, f"ln: replace {quote_name(target)}? "):
            return
        if not (backup := back_up(call, target)):
            with attempting("cannot remove", target):
                fs.remove(target)
    if options.relative:
        folder = canonical(call, posixpath.dirname(target) or ".", MISSING)
        source = posixpath.relpath(canonical(call, source, MISSING), folder)
    if options.symbolic:
        with attempting("failed to create symbolic link", target):
            fs.symlink(source, target)
    else:
        names = quote_name(target) + ("" if present else f" => {quote_name(source)}")
        with attempting("failed to create hard link", names, quote=str):
            fs.link(fs.realpath(source, follow=options.logical), target)
    if options.verbose:
        arrow = "->" if options.symbolic else "=>"
        call.print(f"{backup and quote_name(backup) + ' ~ '}{quote_name(target)} {arrow} {quote_name(source)}")


@verb("link", "Make one hard link", usage="FILE LINK")
def link(call: Call) -> None:
    source, target = operands(call, 2, 2)
    with attempting("cannot create link", target, source):
        call.fs.link(source, target)
