"""The tar verb and its flags."""

from __future__ import annotations

from collections.abc import Callable

from vcli.core.call import Call
from vcli.core.options import Option, UsageError
from vcli.core.verb import verb
from vcli.lib.modes import apply_mode
from vcli.lib.problems import Failure
from vcli.verbs.archives.tar import writing
from vcli.verbs.archives.tar.names import Scope
from vcli.verbs.archives.tar.reading import Unpacker
from vcli.verbs.files.common import number_from
from vcli.verbs.text.common import one_of

_FACTOR = number_from(1, 1 << 16)
_MODES: dict[str, Callable[[Call, Scope], None]] = {
    "create": writing.create,
    "append": writing.append,
    "update": writing.append,
    "catenate": writing.catenate,
    "delete": writing.delete,
    "list": lambda call, scope: Unpacker(call, scope).list_members(),
    "extract": lambda call, scope: Unpacker(call, scope).extract(),
    "diff": lambda call, scope: Unpacker(call, scope).compare(),
}


def _checked_mode(text: str) -> str:
    apply_mode(text)
    return text


def _pax_options(text: str) -> str:
    if not all(part.startswith(("delete=", "exthdr.name=")) for part in text.split(",")):
        raise ValueError(text)
    return text


def _program(command: str) -> str:
    return one_of("gzip", "bzip2", "xz")(command.partition(" ")[0])


@verb(
    "tar",
    "Make, list or unpack an archive",
    Option("-c", "--create", dest="mode", const="create", help="make an archive"),
    Option("-x", "--extract", "--get", dest="mode", const="extract", help="unpack it"),
    Option("-t", "--list", dest="mode", const="list", help="list it"),
    Option("-r", "--append", dest="mode", const="append", help="add files to it"),
    Option("-u", "--update", dest="mode", const="update", help="add the files that are newer than their copies"),
    Option("-d", "--diff", "--compare", dest="mode", const="diff", help="compare it with the files"),
    Option("-A", "--catenate", "--concatenate", dest="mode", const="catenate", help="add the members of archives"),
    Option("--delete", dest="mode", const="delete", help="remove members"),
    Option("-f", "--file", value="ARCHIVE", default="-", help="the archive (by default stdin or stdout)"),
    Option("-z", "--gzip", "--gunzip", dest="compression", const="gzip", help="compress with gzip"),
    Option("-j", "--bzip2", dest="compression", const="bzip2", help="compress with bzip2"),
    Option("-J", "--xz", dest="compression", const="xz", help="compress with xz"),
    Option(
        "-I", "--use-compress-program", dest="compression", value="NAME", convert=_program, help="gzip, bzip2 or xz"
    ),
    Option("-a", "--auto-compress", help="compress as the archive's suffix says"),
    Option("-v", "--verbose", repeat=True, help="name the members; twice, or with -t, describe them"),
    Option("-C", "--directory", value="FOLDER", help="take the names that follow from FOLDER, or unpack there"),
    Option("--add-file", value="NAME", help="a name, even if it starts with a dash"),
    Option("-T", "--files-from", value="FILE", help="read names from FILE"),
    Option("--null", help="the names for -T end with NULs"),
    Option("--exclude", value="GLOB", help="leave out what matches"),
    Option("-X", "--exclude-from", value="FILE", help="as --exclude, for each line of FILE"),
    Option("--exclude-vcs", help="leave out .git and its like"),
    Option("--exclude-backups", help="leave out editors' backups"),
    Option("--no-recursion", dest="recursive", const=False, help="take folders without what they hold"),
    Option("--recursion", dest="recursive", help="undo --no-recursion"),
    Option("--wildcards", help="the names of members are globs"),
    Option("--no-wildcards", dest="wildcards", const=False, help="undo --wildcards"),
    Option("--no-anchored", dest="anchored", const=False, help="a member's name may match after any slash"),
    Option("--anchored", help="an --exclude must match from the start"),
    Option("--ignore-case", help="globs match in any case"),
    Option("-N", "--newer", "--after-date", "--newer-mtime", value="DATE", help="take only files changed since DATE"),
    Option("-h", "--dereference", help="take what links lead to"),
    Option("--hard-dereference", help="store every hard link as a file"),
    Option("--remove-files", help="remove the files once they are stored"),
    Option("--ignore-failed-read", help="a file that is missing is no error"),
    Option("-P", "--absolute-names", help="keep a leading / or .."),
    Option("--transform", "--xform", value="s/A/B/", repeat=True, help="rename members"),
    Option("--strip-components", value="N", convert=int, help="drop the first N names of each path"),
    Option("--show-transformed-names", "--show-stored-names", help="list the new names"),
    Option("--one-top-level", value="FOLDER", optional=True, help="unpack into a folder named like the archive"),
    Option("-O", "--to-stdout", help="unpack to stdout"),
    Option("--to-command", value="SCRIPT", help="unpack each file into SCRIPT, with TAR_FILENAME and TAR_SIZE set"),
    Option("-k", "--keep-old-files", dest="existing", const="keep", help="a file that exists is an error"),
    Option("--skip-old-files", dest="existing", const="skip", help="leave files that exist"),
    Option("--keep-newer-files", dest="existing", const="newer", help="leave files that are newer"),
    Option("-U", "--overwrite", "--unlink-first", dest="existing", const="replace", help="replace them (the default)"),
    Option("--no-overwrite-dir", help="leave the modes and times of folders that exist"),
    Option("-p", "--preserve-permissions", "--same-permissions", help="do not apply the umask"),
    Option("--no-same-permissions", dest="preserve_permissions", const=False, help="apply the umask (the default)"),
    Option("-m", "--touch", help="do not restore times"),
    Option("-i", "--ignore-zeros", help="read on past the end of an archive"),
    Option("--owner", value="NAME", help="record this owner"),
    Option("--group", value="NAME", help="record this group"),
    Option("--mode", dest="permissions", value="MODE", convert=_checked_mode, help="change the modes recorded"),
    Option("--mtime", value="DATE", help="record this time"),
    Option("--clamp-mtime", help="use --mtime only for what is newer"),
    Option("--pax-option", value="LIST", convert=_pax_options, help="delete= and exthdr.name=, which have no effect"),
    Option("--numeric-owner", help="use numbers for owner and group"),
    Option("--full-time", help="list times to the second"),
    Option("--utc", help="list times in UTC"),
    Option("-H", "--format", value="NAME", convert=one_of(*writing.FORMATS), default="gnu", help="gnu, ustar or pax"),
    Option("--posix", dest="format", const="pax", help="as --format=pax"),
    Option("-b", "--blocking-factor", value="N", convert=_FACTOR, default=20, help="pad to N blocks of 512 bytes"),
    Option("-W", "--verify", help="compare the new archive with the files"),
    Option("--totals", help="say how many bytes were written"),
    Option("--sort", value="ORDER", convert=one_of("name", "none"), help="no effect: members are in order of name"),
    Option("--warning", value="WORD", help="no effect"),
    Option("-o", "-S", "--no-same-owner", "--sparse", "--one-file-system", "--verbatim-files-from", help="no effect"),
    Option("--same-owner", "--xattrs", "--no-xattrs", "--acls", "--no-acls", "--force-local", help="no effect"),
    Option("--atime-preserve", "--no-selinux", "--delay-directory-restore", help="no effect"),
    Option("--wildcards-match-slash", "--no-unquote", "-B", "--read-full-records", help="no effect"),
    Option("--checkpoint", value="N", optional=True, convert=int, help="no effect: progress is not shown"),
    usage="[NAME]...",
    raw=True,
    stop_at_operand=True,
    failure_status=2,
)
def tar(call: Call) -> None:
    try:
        _run(call)
    except UsageError as error:
        raise Failure(f"{error}\nTry 'tar --help' or 'tar --usage' for more information.", 2) from None


def _run(call: Call) -> None:
    call.options, _ = tar.parser.parse(_names_as_flags(_with_dashes(call.args)))
    modes = {value for flag, value in call.options.given if flag == "mode"}
    if len(modes) != 1:
        what = "may not specify more than one" if modes else "must specify one of the"
        last = " '--test-label' option" if modes else "'--test-label' options"
        raise UsageError(f"You {what} '-Acdtrux', '--delete' or {last}", 2)
    _MODES[modes.pop()](call, Scope(call))
    if call.status == 2:
        call.warn("Exiting with failure status due to previous errors")


def _with_dashes(args: list[str]) -> list[str]:
    """The old style: the first word holds letters without a dash, and their values follow it in order."""
    if not args or args[0].startswith("-"):
        return args
    valued = {flag for option in tar.options if option.value for flag in option.flags}
    words, rest = [], args[1:]
    for flag in ("-" + letter for letter in args[0]):
        if flag in valued and not rest:
            raise UsageError(f"Old option '{flag[1]}' requires an argument.", 2)
        words += [flag, rest.pop(0)] if flag in valued else [flag]
    return words + rest


def _names_as_flags(args: list[str]) -> list[str]:
    """Turn each operand into an --add-file, so that its place among the flags is known."""
    words: list[str] = []
    while args:
        rest = tar.parser.parse(args)[1]
        flags = args[: len(args) - len(rest)]
        count = len(rest)
        if flags[-1:] == ["--"]:
            flags.pop()
        else:
            count = next((at for at, word in enumerate(rest) if len(word) > 1 and word[0] == "-"), count)
        words += flags + [f"--add-file={name}" for name in rest[:count]]
        args = rest[count:]
    return words
