"""mv."""

from __future__ import annotations

from errno import EINVAL

from vcli.core.call import Call
from vcli.core.options import Option
from vcli.core.verb import verb
from vcli.core.walk import base_name
from vcli.lib.problems import Failure
from vcli.lib.quoting import quote_name
from vcli.verbs.files.common import attempting
from vcli.verbs.files.targets import (
    TARGET_OPTIONS,
    TARGET_USAGE,
    announce,
    back_up,
    check_kinds,
    for_each_pair,
    may_replace,
    wants_backup,
)


@verb(
    "mv",
    "Move or rename files and folders",
    Option("-f", "--force", dest="clobber", const="always", help="replace without asking"),
    Option("-i", "--interactive", dest="clobber", const="ask", help="ask before replacing"),
    Option("-n", "--no-clobber", dest="clobber", const="never", help="never replace"),
    Option("-u", "--update", help="replace only older files"),
    Option("--strip-trailing-slashes", help="drop the slashes that end a source"),
    *TARGET_OPTIONS,
    usage=TARGET_USAGE,
)
def mv(call: Call) -> None:
    fs = call.fs
    made: set[str] = set()

    def move(source: str, target: str) -> None:
        if call.options.strip_trailing_slashes:
            source = source.rstrip("/") or source
        with attempting("cannot stat", source):
            node = fs.stat(source, follow=False)
        backup = ""
        if present := fs.lookup(target, follow=False):
            same = present.inode == node.inode or fs.lookup(source) is present
            if same and call.options.clobber != "never":
                raise Failure(f"{quote_name(source)} and {quote_name(target)} are the same file")
            if not may_replace(call, node, target, present):
                return
            if not wants_backup(call):
                check_kinds(source, node, target, present)
                if target in made and node.kind != "d":
                    raise Failure(f"will not overwrite just-created {quote_name(target)} with {quote_name(source)}")
            backup = back_up(call, target)
        _rename(call, source, target)
        made.add(target)
        announce(call, source, target, backup, "renamed ")

    for_each_pair(call, move)


def _rename(call: Call, source: str, target: str) -> None:
    with attempting("cannot move", source, target):
        try:
            call.fs.rename(source, target)
        except OSError as error:
            if error.errno != EINVAL:
                raise
            if base_name(source) in (".", ".."):
                raise Failure(
                    f"cannot move {quote_name(source)} to {quote_name(target)}: Device or resource busy"
                ) from None
            raise Failure(
                f"cannot move {quote_name(source)} to a subdirectory of itself, {quote_name(target)}"
            ) from None
