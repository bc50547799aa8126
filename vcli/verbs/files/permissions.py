"""chmod, chown and chgrp. There is one user, who owns every file and may give none away."""

from __future__ import annotations

from errno import EROFS

from vcli.core.call import Call
from vcli.core.operands import operands
from vcli.core.options import Option, UsageError
from vcli.core.verb import verb
from vcli.core.walk import ALWAYS, NEVER, TOP, Entry, walk
from vcli.fs.nodes import Link
from vcli.lib.modes import apply_mode, mode_string
from vcli.lib.problems import Failure
from vcli.lib.quoting import quote_name, quote_value
from vcli.verbs.files.common import OWNER, OWNER_ID, account_id, attempting, report

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_SHARED = (
    Option("-R", "--recursive", help="change all that folders hold too"),
    Option("-v", "--verbose", dest="say", const="all", help="name every file"),
    Option("-c", "--changes", dest="say", const="changes", help="name the files that change"),
    Option("-f", "--silent", "--quiet", help="print no errors about files"),
    Option("--reference", value="FILE", help="make them like FILE"),
    Option("--preserve-root", "--no-preserve-root", help="no effect"),
)
_LINKS = (
    Option("-h", "--no-dereference", help="change links, not what they lead to"),
    Option("--dereference", dest="no_dereference", const=False, help="change what links lead to (the default)"),
    Option("-P", dest="follow", const=NEVER, default=NEVER, help="with -R, follow no link (the default)"),
    Option("-H", dest="follow", const=TOP, help="with -R, follow links that are operands"),
    Option("-L", dest="follow", const=ALWAYS, help="with -R, follow every link"),
)


def _entries(call: Call, paths: list[str], follow: str) -> Iterator[Entry]:
    def unreachable(path: str, error: OSError) -> None:
        call.status = 1
        if not call.options.silent:
            report(call, "cannot read directory" if call.fs.is_dir(path) else "cannot access", path, error)
        _note_unreachable(call, path)

    for path in paths:
        for entry in walk(call.fs, call.budget, path, unreachable, follow=follow):
            call.tick()
            entry.skip = not call.options.recursive
            yield entry


def _note_unreachable(call: Call, path: str) -> None:
    if call.name == "chmod" and call.options.say == "all":
        call.print(f"{quote_name(path)} could not be accessed")


def _reference_mode(call: Call) -> int:
    with attempting("failed to get attributes of", call.options.reference):
        return call.fs.stat(call.options.reference).mode


@verb("chmod", "Change permissions", *_SHARED, usage="MODE FILE...", raw=True)
def chmod(call: Call) -> None:
    dashed = _take_dashed_modes(call)
    call.options, call.args = chmod.parser.parse(call.args)
    if call.options.reference is not None:
        text, paths = f"{_reference_mode(call):05o}", operands(call)
    else:
        call.args[:0] = [",".join(dashed)] if dashed else []
        text, *paths = operands(call, 2)
    try:
        apply_mode(text)
    except ValueError:
        raise UsageError(f"invalid mode: {quote_value(text)}") from None
    for entry in _entries(call, paths, TOP):
        if not isinstance(entry.node, Link):
            _change_mode(call, entry, text, warn_of_umask=bool(dashed))
        elif not entry.depth:
            call.error(f"cannot operate on dangling symlink {quote_name(entry.path)}")
            _note_unreachable(call, entry.path)
        elif call.options.say == "all":
            call.print(f"neither symbolic link {quote_name(entry.path)} nor referent has been changed")


def _take_dashed_modes(call: Call) -> list[str]:
    """Take modes such as `-x`, which look like flags, out of the arguments."""
    end = call.args.index("--") if "--" in call.args else len(call.args)
    modes = [arg for arg in call.args[:end] if len(arg) > 1 and arg[0] == "-" and arg[1] in "rwxXstugoa,+=01234567"]
    call.args = [arg for arg in call.args[:end] if arg not in modes] + call.args[end:]
    return modes


def _change_mode(call: Call, entry: Entry, text: str, warn_of_umask: bool) -> None:
    old, is_dir = entry.node.mode, entry.node.kind == "d"
    new = apply_mode(text, old, is_dir=is_dir, umask=call.fs.umask)
    try:
        call.fs.chmod(entry.path, new)
    except OSError as error:
        report(call, "changing permissions of" if error.errno == EROFS else "cannot access", entry.path, error)
        return
    if call.options.say and new != old:
        call.print(f"mode of {quote_name(entry.path)} changed from {_described(old)} to {_described(new)}")
    elif call.options.say == "all":
        call.print(f"mode of {quote_name(entry.path)} retained as {_described(old)}")
    if warn_of_umask and new & ~(expected := apply_mode(text, old, is_dir=is_dir)):
        call.error(f"{entry.path}: new permissions are {mode_string(new)}, not {mode_string(expected)}")


def _described(mode: int) -> str:
    return f"{mode:04o} ({mode_string(mode)})"


@verb(
    "chown",
    "Change the owner and group",
    *_SHARED,
    *_LINKS,
    Option("--from", dest="former", value="OWNER[:GROUP]", default="", help="only files that belong to these"),
    usage="OWNER[:GROUP] FILE...",
)
def chown(call: Call) -> None:
    spec, paths = _account_and_paths(call, f"{OWNER}:{OWNER}")
    owner, group = _owner_and_group(spec)
    permitted = _are_the_users(owner, group) or not _are_the_users(*_owner_and_group(call.options.former))
    _give(call, paths, permitted, "ownership" if owner else "group", spec)


def _owner_and_group(spec: str) -> tuple[str, str]:
    owner, _, group = spec.partition(":" if ":" in spec else ".")
    for what, name in ("user", owner), ("group", group):
        if name and account_id(name, what) is None:
            raise Failure(f"invalid {what}: {quote_value(spec)}")
    return owner, group


def _are_the_users(*accounts: str) -> bool:
    return all(account_id(name) == OWNER_ID for name in accounts if name)


@verb("chgrp", "Change the group", *_SHARED, *_LINKS, usage="GROUP FILE...")
def chgrp(call: Call) -> None:
    group, paths = _account_and_paths(call, OWNER)
    if group and account_id(group, "group") is None:
        raise Failure(f"invalid group: {quote_value(group)}")
    _give(call, paths, _are_the_users(group), "group", group)


def _account_and_paths(call: Call, of_any_file: str) -> tuple[str, list[str]]:
    if call.options.reference is None:
        return operands(call, 2)[0], call.args[1:]
    _reference_mode(call)
    return of_any_file, operands(call)


def _give(call: Call, paths: list[str], permitted: bool, what: str, spec: str) -> None:
    options = call.options
    for entry in _entries(call, paths, options.follow):
        if not (options.no_dereference or options.recursive or call.fs.exists(entry.path)):
            call.error(f"cannot dereference {quote_name(entry.path)}: No such file or directory")
        elif not permitted:
            call.status = 1
            if not options.silent:
                call.warn(f"changing {what} of {quote_name(entry.path)}: Operation not permitted")
        elif options.say == "all":
            call.print(f"{what} of {quote_name(entry.path)} retained as {spec}")
