"""One walk of a tree of files, for every verb that recurses. It is iterative, watches the clock and sees loops."""

from __future__ import annotations

from errno import EACCES, ELOOP

from vcli.fs.filesystem import EXECUTE
from vcli.fs.nodes import Directory, Link
from vcli.fs.tree import os_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from vcli.fs.filesystem import FileSystem
    from vcli.fs.nodes import Node
    from vcli.limits import Budget

    Report = Callable[[str, OSError], object]

NEVER, TOP, ALWAYS = "never", "top", "always"  # which links are followed, as for the flags -P, -H and -L


class Entry:
    """One name met on a walk. Set `skip` on a folder to stay out of it. `leaving` marks a folder's second visit."""

    __slots__ = ("depth", "leaving", "name", "node", "parent", "path", "skip")

    def __init__(self, path: str, name: str, node: Node, depth: int, parent: Entry | None) -> None:
        self.path = path
        self.name = name
        self.node = node
        self.depth = depth
        self.parent = parent
        self.skip = self.leaving = False


class LinkLoop(OSError):
    """A link leads back to `ancestor`, a folder that the walk is inside."""

    def __init__(self, path: str, ancestor: str) -> None:
        super().__init__(ELOOP, "Too many levels of symbolic links", path)
        self.ancestor = ancestor


def child_path(folder: str, name: str) -> str:
    """Join as the tools do: what the user typed is kept, and a last slash is not doubled."""
    return folder + name if folder.endswith("/") else f"{folder}/{name}"


def base_name(path: str) -> str:
    """The last name in `path`, whatever slashes follow it."""
    return path.rstrip("/").rpartition("/")[2] or path[:1]


def walk(
    fs: FileSystem,
    budget: Budget,
    top: str,
    report: Report,
    *,
    follow: str = NEVER,
    twice: bool = False,
    names_suffice: bool = False,
    is_copy: bool = False,
    only_looks: bool = False,
) -> Iterator[Entry]:
    """Give `top` and all below it, in order of name, each folder before its contents and with `twice` after them too.

    A link that is followed has its target's node, or its own where it dangles. A folder that is skipped is given once.
    What cannot be reached or listed is passed to `report` with the error, and the walk goes on. That includes the
    entries of a folder that may be listed and not searched, unless `names_suffice`. With `is_copy`, the operator
    is told of the hidden entries that the walk passed over. `only_looks` is as for `FileSystem.scandir`.
    """
    try:
        node = fs.stat(top, follow=False)
    except OSError as error:
        report(top, error)
        return
    follows = follow != NEVER
    levels: list[tuple[Entry | None, str, Iterator[tuple[str, Node]]]] = [(None, "", iter([(base_name(top), node)]))]
    inside: dict[int, str] = {}  # the folders above, by inode
    while levels:
        budget.tick()
        parent, prefix, children = levels[-1]
        depth = len(levels) - 1
        for name, node in children:
            path = prefix + name if depth else top
            if follows and isinstance(node, Link) and (follow == ALWAYS or not depth):
                budget.tick()
                try:
                    node = fs.stat(path)
                except OSError as error:
                    if error.errno == ELOOP:
                        report(path, error)
                        continue
            entry = Entry(path, name, node, depth, parent)
            if type(node) is not Directory:
                yield entry
            elif follows and node.inode in inside:
                report(path, LinkLoop(path, inside[node.inode]))
            else:
                yield entry
                if not entry.skip:
                    inside[node.inode] = path
                    listing = iter(_listing(fs, path, report, names_suffice, only_looks))
                    levels.append((entry, child_path(path, ""), listing))
                    if is_copy and node.origin:
                        node.origin.note_copy()
                    break
        else:
            levels.pop()
            if parent:
                inside.pop(parent.node.inode, None)
                if twice:
                    parent.leaving = True
                    yield parent


def _listing(
    fs: FileSystem, path: str, report: Report, names_suffice: bool, only_looks: bool
) -> list[tuple[str, Node]]:
    try:
        entries = fs.scandir(path, only_looks)
    except OSError as error:
        report(path, error)
        return []
    if names_suffice or not fs.tree.guarded or fs.stat(path).mode & EXECUTE:
        return entries
    for name, _ in entries:
        report(child_path(path, name), os_error(EACCES, path))
    return []
