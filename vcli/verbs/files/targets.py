"""What cp, mv, ln and install share: which source goes to which target, and backups of what is replaced."""

from __future__ import annotations

from vcli.core.options import Option, UsageError
from vcli.core.walk import base_name, child_path
from vcli.lib.problems import Failure
from vcli.lib.quoting import quote_name
from vcli.verbs.files.common import attempting, confirm, for_each, require_folder
from vcli.verbs.text.common import one_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.core.call import Call
    from vcli.fs.nodes import Node

TARGET_USAGE = "SOURCE... TARGET"
TARGET_OPTIONS = (
    Option("-t", "--target-directory", value="FOLDER", help="put every source in FOLDER"),
    Option("-T", "--no-target-directory", help="the target is the new name, even if it is a folder"),
    Option("-b", dest="backup", const="existing", help="keep what is replaced, as NAME~"),
    Option(
        "--backup",
        value="METHOD",
        optional=True,
        const="existing",
        convert=one_of("none", "off", "numbered", "t", "existing", "nil", "simple", "never"),
        help="as -b: none, simple, numbered or existing",
    ),
    Option("-S", "--suffix", value="SUFFIX", help="end backups with SUFFIX"),
    Option("-v", "--verbose", help="say what is done"),
)


def for_each_pair(
    call: Call, work: Callable[[str, str], object], name_in_folder: Callable[[str], str] = base_name
) -> None:
    """Call `work(source, target)` for each source. A Failure ends the work on that source only."""
    sources, folder = _sources_and_folder(call)
    if folder is None:
        work(*sources)
    else:
        for_each(call, sources, lambda source: work(source, child_path(folder, name_in_folder(source))))


def _sources_and_folder(call: Call) -> tuple[list[str], str | None]:
    args, options, fs = call.args, call.options, call.fs
    if not args:
        raise UsageError("missing file operand")
    if options.target_directory is not None:
        if options.no_target_directory:
            raise Failure("cannot combine --target-directory (-t) and --no-target-directory (-T)")
        with attempting("target directory", options.target_directory):
            require_folder(fs, options.target_directory)
        return args, options.target_directory
    if len(args) == 1:
        raise UsageError(f"missing destination file operand after {quote_name(args[0])}")
    if len(args) == 2 and (options.no_target_directory or not fs.is_dir(args[1])):
        return args, None
    if options.no_target_directory:
        raise UsageError(f"extra operand {quote_name(args[2])}")
    with attempting("target", args[-1]):
        require_folder(fs, args[-1])
    return args[:-1], args[-1]


def may_replace(call: Call, source: Node, target: str, present: Node) -> bool:
    """Apply -n, -u and -i to a target that exists."""
    options = call.options
    if options.clobber == "never" or (options.update and source.kind != "d" and source.mtime <= present.mtime):
        return False
    return options.clobber != "ask" or confirm(call, f"{call.name}: overwrite {quote_name(target)}? ")


def check_kinds(source: str, node: Node, target: str, present: Node) -> None:
    if node.kind == "d" != present.kind:
        raise Failure(f"cannot overwrite non-directory {quote_name(target)} with directory {quote_name(source)}")
    if present.kind == "d" != node.kind:
        raise Failure(f"cannot overwrite directory {quote_name(target)} with non-directory")


def wants_backup(call: Call) -> bool:
    method = call.options.backup
    return method not in ("none", "off") and (method is not None or call.options.suffix is not None)


def back_up(call: Call, path: str) -> str:
    """Move `path` aside if backups were asked for, and give its new name."""
    if not wants_backup(call):
        return ""
    path = path.rstrip("/")
    with attempting("cannot backup", path):
        call.fs.rename(path, backup := backup_name(call, path))
    return backup


def backup_name(call: Call, path: str) -> str:
    method = call.options.backup
    folder, slash, name = path.rpartition("/")
    numbers = {} if method in ("simple", "never") else _last_backups(call, folder + slash or ".")
    if name not in numbers and method not in ("numbered", "t"):
        return path + (call.options.suffix or "~")
    numbers[name] = numbers.get(name, 0) + 1
    return f"{path}.~{numbers[name]}~"


def _last_backups(call: Call, folder: str) -> dict[str, int]:
    """The highest number among the backups of each name. A folder is listed once for the whole command."""
    by_folder: dict[str, dict[str, int]] = vars(call.options).setdefault("last_backups", {})
    if folder not in by_folder:
        numbers = by_folder[folder] = {}
        for other in call.fs.listdir(folder):
            name, _, number = other[:-1].rpartition(".~")
            if other.endswith("~") and number.isdecimal():
                numbers[name] = max(numbers.get(name, 0), int(number))
    return by_folder[folder]


def announce(call: Call, source: str, target: str, backup: str = "", prefix: str = "") -> None:
    if call.options.verbose:
        call.print(
            f"{prefix}{quote_name(source)} -> {quote_name(target)}" + (backup and f" (backup: {quote_name(backup)})")
        )
