"""install."""

from __future__ import annotations

from vcli.core.call import Call
from vcli.core.options import Option, UsageError
from vcli.core.verb import verb
from vcli.fs.nodes import File
from vcli.lib.modes import apply_mode
from vcli.lib.problems import Failure
from vcli.lib.quoting import quote_name, quote_value
from vcli.verbs.files.common import OWNER_ID, account_id, attempting, for_each
from vcli.verbs.files.cp import copy_contents
from vcli.verbs.files.folders import make_parents
from vcli.verbs.files.targets import TARGET_OPTIONS, TARGET_USAGE, announce, back_up, check_kinds, for_each_pair


@verb(
    "install",
    "Copy files and set their modes, or make folders",
    Option("-m", "--mode", value="MODE", default="755", help="permissions, as for chmod (by default 755)"),
    Option("-d", "--directory", help="the operands are folders to make"),
    Option("-D", dest="parents", help="make the folders that the target needs"),
    Option("-p", "--preserve-timestamps", help="keep the sources' times"),
    Option("-C", "--compare", help="leave a target that would not change"),
    Option("-o", "--owner", value="NAME", help="the owner"),
    Option("-g", "--group", value="NAME", help="the group"),
    Option("-c", help="no effect"),
    *TARGET_OPTIONS,
    usage=TARGET_USAGE,
)
def install(call: Call) -> None:
    options = call.options
    try:
        mode = apply_mode(options.mode, is_dir=options.directory)
    except ValueError:
        raise Failure(f"invalid mode {quote_value(options.mode)}") from None
    for what, name in ("user", options.owner), ("group", options.group):
        if name is not None and account_id(name) is None:
            raise Failure(f"invalid {what} {quote_name(name)}")
    if not call.args:
        raise UsageError("missing file operand")
    if options.directory:
        for_each(call, call.args, lambda path: _install_folder(call, path, mode))
        return
    if options.parents and options.target_directory is not None:
        _make_folders_above(call, options.target_directory + "/.")
    for_each_pair(call, lambda source, target: _install_file(call, source, target, mode))


def _make_folders_above(call: Call, path: str) -> None:
    make_parents(call, path, "creating directory" if call.options.verbose else "")


def _install_folder(call: Call, path: str, mode: int) -> None:
    _make_folders_above(call, path + "/.")
    _set_attributes(call, path, mode)


def _install_file(call: Call, source: str, target: str, mode: int) -> None:
    options, fs = call.options, call.fs
    with attempting("cannot stat", source):
        node = fs.stat(source)
    if node.kind == "d":
        raise Failure(f"omitting directory {quote_name(source)}")
    if options.parents:
        _make_folders_above(call, target)
    backup = ""
    if present := fs.lookup(target, follow=False):
        if present is node:
            raise Failure(f"{quote_name(source)} and {quote_name(target)} are the same file")
        check_kinds(source, node, target, present)
        if (
            options.compare
            and isinstance(present, File)
            and (present.mode, present.data) == (mode, fs.read_bytes(source))
        ):
            return
        if not (backup := back_up(call, target)):
            with attempting("cannot remove", target):
                fs.remove(target)
            if options.verbose:
                call.print(f"removed {quote_name(target)}")
    announce(call, source, target, backup)
    copy_contents(call, source, node, target, 0o600)
    if options.preserve_timestamps:
        fs.utime(target, node.atime, node.mtime)
    _set_attributes(call, target, mode)


def _set_attributes(call: Call, path: str, mode: int) -> None:
    if any(account_id(name) != OWNER_ID for name in (call.options.owner, call.options.group) if name is not None):
        raise Failure(f"cannot change ownership of {quote_name(path)}: Operation not permitted")
    call.fs.chmod(path, mode)
