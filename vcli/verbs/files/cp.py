"""cp."""

from __future__ import annotations

from errno import ENOTDIR

from vcli.core.call import Call
from vcli.core.options import Option, UsageError
from vcli.core.verb import verb
from vcli.core.walk import ALWAYS, NEVER, TOP, Entry, LinkLoop, base_name, child_path, walk
from vcli.fs.nodes import Directory, File, Link, Node
from vcli.fs.tree import os_error
from vcli.lib.problems import Failure
from vcli.lib.quoting import quote_name
from vcli.verbs.files.common import attempting, report
from vcli.verbs.files.targets import (
    TARGET_OPTIONS,
    TARGET_USAGE,
    announce,
    back_up,
    backup_name,
    check_kinds,
    for_each_pair,
    may_replace,
    wants_backup,
)
from vcli.verbs.text.common import one_of

ATTRIBUTES = ("mode", "timestamps", "ownership", "links", "context", "xattr")
USUAL_ATTRIBUTES = frozenset(ATTRIBUTES[:3])


def _attributes(text: str) -> set[str]:
    names = set(map(one_of("all", *ATTRIBUTES), text.split(",")))
    return set(ATTRIBUTES) if "all" in names else names


@verb(
    "cp",
    "Copy files, and with -r folders",
    Option("-r", "-R", "--recursive", help="copy folders and all that they hold"),
    Option("-a", "--archive", help="as -dr --preserve=all"),
    Option("-p", dest="preserve", const=USUAL_ATTRIBUTES, help="keep modes and times"),
    Option(
        "--preserve",
        value="LIST",
        optional=True,
        const=USUAL_ATTRIBUTES,
        convert=_attributes,
        help="keep mode, timestamps, links or all",
    ),
    Option("--no-preserve", value="LIST", convert=_attributes, help="do not keep these"),
    Option("-f", "--force", help="remove a target that cannot be written"),
    Option("-i", "--interactive", dest="clobber", const="ask", help="ask before replacing"),
    Option("-n", "--no-clobber", dest="clobber", const="never", help="never replace"),
    Option("-u", "--update", help="replace only older files"),
    Option("-L", "--dereference", dest="follow", const=ALWAYS, help="follow every link"),
    Option("-H", dest="follow", const=TOP, help="follow links that are operands"),
    Option("-P", "--no-dereference", dest="follow", const=NEVER, help="copy links as links"),
    Option("-d", help="as -P --preserve=links"),
    Option("-l", "--link", help="make hard links, not copies"),
    Option("-s", "--symbolic-link", help="make symbolic links, not copies"),
    Option("--parents", help="repeat each source's path below the target"),
    Option("--remove-destination", help="remove each target first"),
    Option("--attributes-only", help="copy no contents"),
    Option("--strip-trailing-slashes", help="drop the slashes that end a source"),
    Option("--reflink", value="WHEN", optional=True, help="no effect: contents are always shared"),
    Option("--sparse", value="WHEN", help="no effect"),
    Option("-x", "--one-file-system", help="no effect: there is one filesystem"),
    *TARGET_OPTIONS,
    usage=TARGET_USAGE,
)
def cp(call: Call) -> None:
    options = call.options
    if options.link and options.symbolic_link:
        raise UsageError("cannot make both hard and symbolic links")
    if options.parents and len(call.args) == 2 and not call.fs.is_dir(options.target_directory or call.args[1]):
        raise UsageError("with --parents, the destination must be a directory")
    for_each_pair(call, Copier(call).copy, (lambda path: path.lstrip("/")) if options.parents else _name_in_folder)


def _name_in_folder(source: str) -> str:
    name = base_name(source)
    return "." if name in ("..", "/") else name


def copy_contents(call: Call, source: str, node: Node, target: str, mode: int) -> None:
    """Make `target` hold what `source` holds. Between two files, the bytes are shared."""
    if not node.mode & 0o400:
        raise Failure(f"cannot open {quote_name(source)} for reading: Permission denied")
    if isinstance(node, File) and node.original:
        try:
            call.fs.open(source, "r")
        except OSError as error:
            raise Failure(f"cannot open {quote_name(source)} for reading: {error.strerror}") from None
    with attempting("cannot create regular file", target):
        present = call.fs.lookup(target)
        if present is None and target.endswith("/"):
            raise os_error(ENOTDIR)
        if isinstance(node, File) and (present is None or isinstance(present, File)):
            call.fs.write_bytes(target, node.data, mode)
            return
        writer = call.open(target, "w")
    with attempting("error writing", target):
        for chunk in call.open(source).chunks():
            writer.write(chunk)


class Copier:
    def __init__(self, call: Call) -> None:
        self.call = call
        self.fs = call.fs
        options = self.options = call.options
        self.recursive = options.recursive or options.archive
        self.follow = NEVER if self.recursive and not options.link else ALWAYS
        self.kept: set[str] = set()
        self.default_mode = False
        for flag, value in options.given:
            if flag in ("archive", "d"):
                self.follow = NEVER
                self.kept.update(ATTRIBUTES if flag == "archive" else ["links"])
            elif flag == "follow":
                self.follow = value
            elif flag == "preserve":
                self.kept |= value
            elif flag == "no_preserve":
                self.kept -= value
                self.default_mode |= "mode" in value
        self.copies: dict[int, str] = {}  # where each inode went, to keep hard links
        self.made_from: dict[str, str] = {}  # the source of each target that an operand made
        self.new_folders: set[str] = set()

    def copy(self, source: str, target: str) -> None:
        if self.options.strip_trailing_slashes:
            source = source.rstrip("/") or source
        with attempting("cannot stat", source):
            node = self.fs.stat(source, follow=self.follow != NEVER)
        if source == target and self.options.force and wants_backup(self.call) and isinstance(node, File):
            target = backup_name(self.call, target)
            self.options.backup = "none"
        if not isinstance(node, Directory):
            self._copy_parents(source, target)
            self._copy_operand(source, node, target)
        elif self.recursive:
            self._copy_parents(source, target)
            self._copy_tree(source, target)
        else:
            raise Failure(f"-r not specified; omitting directory {quote_name(source)}")

    def _copy_operand(self, source: str, node: Node, target: str) -> None:
        if target in self.made_from and not wants_backup(self.call) and self.options.clobber != "never":
            if self.fs.lookup(self.made_from[target], follow=self.follow != NEVER) is node:
                self.call.warn(f"warning: source file {quote_name(source)} specified more than once")
                return
            raise Failure(f"will not overwrite just-created {quote_name(target)} with {quote_name(source)}")
        if self._copy_leaf(source, node, target):
            self.made_from[target] = source

    def _copy_parents(self, source: str, target: str) -> None:
        if not self.options.parents:
            return
        folder = target[: len(target) - len(source.lstrip("/"))]
        names = source.rstrip("/").split("/")
        for count in range(1, len(names)):
            parent = "/".join(names[:count])
            if not self.fs.is_dir(made := folder + parent.lstrip("/")):
                with attempting("cannot make directory", made):
                    self.fs.mkdir(made, self.fs.stat(parent).mode | 0o700)
                if self.options.verbose:
                    self.call.print(f"{parent} -> {made}")

    def _copy_tree(self, source: str, top: str) -> None:
        prefix, top_inode = len(child_path(source, "")), None
        for entry in walk(
            self.fs, self.call.budget, source, self._unreachable, follow=self.follow, twice=True, is_copy=True
        ):
            target = child_path(top, entry.path[prefix:]) if entry.depth else top
            try:
                if entry.leaving:
                    self._finish_folder(entry.node, target)
                elif not isinstance(entry.node, Directory):
                    self._copy_leaf(entry.path, entry.node, target)
                elif entry.node.inode == top_inode:
                    raise Failure(f"cannot copy a directory, {quote_name(source)}, into itself, {quote_name(top)}")
                else:
                    self._start_folder(entry, target)
                    top_inode = top_inode or self.fs.stat(top).inode
            except Failure as failure:
                entry.skip = True
                self.call.error(str(failure))

    def _unreachable(self, path: str, error: OSError) -> None:
        if isinstance(error, LinkLoop):
            self.call.error(f"cannot copy cyclic symbolic link {quote_name(path)}")
        else:
            report(self.call, "cannot access", path, error)

    def _start_folder(self, entry: Entry, target: str) -> None:
        present = self.fs.lookup(target, follow=False)
        if present is None:
            with attempting("cannot create directory", target):
                self.fs.mkdir(target)
            self.new_folders.add(target)
            announce(self.call, entry.path, target)
        elif present.inode == entry.node.inode:
            raise Failure(f"{quote_name(entry.path)} and {quote_name(target)} are the same file")
        else:
            check_kinds(entry.path, entry.node, target, present)

    def _finish_folder(self, node: Node, target: str) -> None:
        if target in self.new_folders and not self.default_mode:
            self.fs.chmod(target, node.mode & ~self.fs.umask)
        self._keep_attributes(node, target)

    def _copy_leaf(self, source: str, node: Node, target: str) -> bool:
        self.call.tick()
        if isinstance(node, Link) and self.follow == ALWAYS:
            with attempting("cannot stat", source):
                self.fs.stat(source)
        backup = ""
        if present := self.fs.lookup(target, follow=False):
            cleared = self._clear_the_way(source, node, target, present)
            if cleared is None:
                return False
            backup = cleared
        announce(self.call, source, target, backup)
        self._create(source, node, target)
        return True

    def _clear_the_way(self, source: str, node: Node, target: str, present: Node) -> str | None:
        """The name of the target's backup, if it got one; None where it must stay as it is."""
        options, fs = self.options, self.fs
        as_link = isinstance(node, Link) or options.link or options.symbolic_link
        written = present if as_link or options.remove_destination else fs.lookup(target)
        if written and written.inode == node.inode and node.kind != "c" and options.clobber != "never":
            if options.link:
                return None
            raise Failure(f"{quote_name(source)} and {quote_name(target)} are the same file")
        if isinstance(node, Link) and fs.lookup(source) is present:
            raise Failure(f"{quote_name(source)} and {quote_name(target)} are the same file")
        if not may_replace(self.call, node, target, written or present):
            return None
        check_kinds(source, node, target, written or present)
        if backup := back_up(self.call, target):
            return backup
        if written is None:
            raise Failure(f"not writing through dangling symlink {quote_name(target)}")
        forced = options.force and (as_link or not written.mode & 0o200)
        if forced or options.remove_destination or isinstance(node, Link) or node.inode in self.copies:
            with attempting("cannot remove", target):
                fs.remove(target)
        return ""

    def _create(self, source: str, node: Node, target: str) -> None:
        options, fs = self.options, self.fs
        if options.symbolic_link:
            if not source.startswith("/") and fs.realpath(target.rpartition("/")[0] or ".") != fs.cwd:
                raise Failure(f"{target}: can make relative symbolic links only in current directory")
            with attempting("cannot create symbolic link", target, source):
                fs.symlink(source, target)
        elif options.link or node.inode in self.copies:
            original = self.copies.get(node.inode) or fs.realpath(source, follow=not isinstance(node, Link))
            with attempting("cannot create hard link", target, source):
                fs.link(original, target)
        else:
            self._duplicate(source, node, target)
            self._keep_attributes(node, target)
            if node.links > 1 and "links" in self.kept:
                self.copies[node.inode] = target

    def _duplicate(self, source: str, node: Node, target: str) -> None:
        mode = 0o666 if self.default_mode else node.mode & 0o777
        if isinstance(node, Link):
            with attempting("cannot create symbolic link", target):
                self.fs.symlink(node.target, target)
        elif node.kind == "p" and self.recursive:
            with attempting("cannot create fifo", target):
                self.fs.mkfifo(target, mode)
        elif not self.options.attributes_only:
            copy_contents(self.call, source, node, target, mode)
        elif not self.fs.exists(target):
            copy_contents(self.call, source, File(node.mode), target, mode)

    def _keep_attributes(self, node: Node, target: str) -> None:
        if "timestamps" in self.kept:
            self.fs.utime(target, node.atime, node.mtime, follow=not isinstance(node, Link))
        if "mode" in self.kept and not isinstance(node, Link):
            self.fs.chmod(target, node.mode)
