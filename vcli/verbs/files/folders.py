"""mkdir and rmdir."""

from __future__ import annotations

from errno import ENOTEMPTY

from vcli.core.call import Call
from vcli.core.operands import operands
from vcli.core.options import Option
from vcli.core.verb import verb
from vcli.lib.modes import apply_mode
from vcli.lib.problems import Failure
from vcli.lib.quoting import quote_name, quote_value
from vcli.verbs.files.common import attempting, for_each, report, require_folder


@verb(
    "mkdir",
    "Make folders",
    Option("-p", "--parents", help="make missing parents; a folder that exists is no error"),
    Option("-m", "--mode", value="MODE", help="permissions, as for chmod"),
    Option("-v", "--verbose", help="name each folder made"),
    usage="FOLDER...",
)
def mkdir(call: Call) -> None:
    options, fs = call.options, call.fs
    try:
        mode = None if options.mode is None else apply_mode(options.mode, 0o777, is_dir=True, umask=fs.umask)
    except ValueError:
        raise Failure(f"invalid mode {quote_value(options.mode)}") from None

    def make(path: str) -> None:
        if options.parents:
            if fs.is_dir(path):
                return
            make_parents(call, path, "created directory" if options.verbose else "")
            if fs.is_dir(path):
                return
        with attempting("cannot create directory", path, quote=quote_value):
            fs.mkdir(path)
        if mode is not None:
            fs.chmod(path, mode)
        if options.verbose:
            call.print(f"mkdir: created directory {quote_name(path)}")

    for_each(call, operands(call), make)


def make_parents(call: Call, path: str, announcement: str = "") -> None:
    """Make the folders above `path` that are missing, and name each after `announcement` if there is one."""
    fs, names = call.fs, path.rstrip("/").split("/")
    if fs.is_dir("/".join(names[:-1])):
        return
    for count, name in enumerate(names[:-1], 1):
        call.tick()
        if not name:
            continue
        folder = "/".join(names[:count])
        with attempting("cannot create directory", folder, quote=quote_value):
            if fs.exists(folder):
                require_folder(fs, folder)
                continue
            fs.mkdir(folder)
        if fs.umask & 0o300:
            fs.chmod(folder, 0o777 & ~fs.umask | 0o300)
        if announcement:
            call.print(f"{call.name}: {announcement} {quote_name(folder)}")


@verb(
    "rmdir",
    "Remove empty folders",
    Option("-p", "--parents", help="remove the parents named in the path too"),
    Option("--ignore-fail-on-non-empty", help="a folder that is not empty is no error"),
    Option("-v", "--verbose", help="name each folder"),
    usage="FOLDER...",
)
def rmdir(call: Call) -> None:
    for path in operands(call):
        action = "failed to remove"
        while _remove_folder(call, path, action) and call.options.parents:
            path, action = path.rstrip("/").rpartition("/")[0].rstrip("/"), "failed to remove directory"
            if not path:
                break


def _remove_folder(call: Call, path: str, action: str) -> bool:
    call.tick()
    if call.options.verbose:
        call.print(f"rmdir: removing directory, {quote_name(path)}")
    try:
        call.fs.rmdir(path)
    except OSError as error:
        if not (error.errno == ENOTEMPTY and call.options.ignore_fail_on_non_empty):
            report(call, action, path, error)
        return False
    return True
