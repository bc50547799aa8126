"""Which files rg searches: by globs, types, ignore files, and whether they are hidden."""

from __future__ import annotations

import posixpath
from contextlib import suppress

from vcli.core.walk import ALWAYS, TOP, walk
from vcli.fs.nodes import Directory, File
from vcli.lib.gitignore import Rule, Rules, read_rules
from vcli.lib.problems import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from vcli.core.call import Call
    from vcli.core.walk import Entry
    from vcli.fs.mounts import Mount

    # An ignore file's strength, depth and lines. For one above a mount, also the names from its folder to the mount.
    InForce = tuple[int, int, Rules, list[str]]

_OWN_FILES = (".rgignore", ".ignore")  # the strongest first
_GIT_FILES = (".gitignore", ".git/info/exclude")


class _Folder:
    """The ignore files in force in a folder."""

    def __init__(self, names: list[str], rules: list[InForce], in_repository: bool) -> None:
        self.names = names
        self.rules = rules
        self.in_repository = in_repository


def _by_strength(rules: list[InForce]) -> list[InForce]:
    """Of two files of one kind, the nearer comes first."""
    return sorted(rules, key=lambda found: (found[0], len(found[3]) - found[1]))


class Selection:
    def __init__(self, call: Call, report: Callable[[str, OSError], object]) -> None:
        options, budget = call.options, call.budget
        self._call = call
        self._report = report
        self._hidden = options.hidden or len(options.unrestricted) > 1
        self._ignores = not (options.no_ignore or options.unrestricted)
        globs = [Rule(glob, budget, fold=options.glob_case_insensitive, ripgrep=True) for glob in options.glob]
        self._globs = Rules(globs + [Rule(glob, budget, fold=True, ripgrep=True) for glob in options.iglob], budget)
        self._types = Rules(self._type_rules() if options.type or options.type_not else [], budget)
        self._extra = Rules([rule for name in options.ignore_file for rule in self._read(name).rules], budget)
        self._has_globs, self._has_types = bool(self._globs or self._extra), bool(self._types)
        self._needs_glob = not all(rule.negated for rule in self._globs.rules)

    def _read(self, path: str) -> Rules:
        return read_rules(self._call.open(path).read(), self._call.budget, ripgrep=True)

    def files_below(self, top: str) -> Iterator[Entry]:
        call, options = self._call, self._call.options
        folders = [self._outermost(top)]
        for entry in walk(call.fs, call.budget, top, self._report, follow=ALWAYS if options.follow else TOP):
            if entry.depth:
                del folders[entry.depth :]
            if isinstance(entry.node, Directory):
                entry.skip = entry.depth == options.max_depth or not (not entry.depth or self._admits(entry, folders))
                if entry.depth and not entry.skip:
                    folders.append(self._enter(folders[-1], entry.path, [entry.name]))
            elif isinstance(entry.node, File) and self._admits(entry, folders):
                if options.max_filesize is None or entry.node.size <= options.max_filesize:
                    yield entry

    def _type_rules(self) -> Iterator[Rule]:
        from vcli.verbs.grep.rg_types import file_types

        types = file_types(self._call)
        types["all"] = [glob for globs in types.values() for glob in globs]
        for flag, name in self._call.options.given:
            if flag in ("type", "type_not"):
                if name not in types:
                    raise Failure(f"unrecognized file type: {name}", 2)
                yield from (
                    Rule("!" * (flag == "type_not") + glob, self._call.budget, ripgrep=True) for glob in types[name]
                )

    def _outermost(self, top: str) -> _Folder:
        """The ignore files above the folder that is searched count too."""
        folder, path = self._enter(_Folder([], [], False), "/", []), "/"
        for name in filter(None, self._call.fs.realpath(top).split("/")):
            if self._call.options.no_ignore_parent:
                folder.rules = []
            folder = self._enter(folder, path := posixpath.join(path, name), [name])
        return folder

    def _enter(self, parent: _Folder, path: str, name: list[str]) -> _Folder:
        fs, options = self._call.fs, self._call.options
        folder = _Folder(parent.names + name, parent.rules, parent.in_repository or options.no_require_git)
        if not self._ignores:
            return folder
        try:
            present = set(fs.listdir(path)).intersection((*_OWN_FILES, ".gitignore", ".git"))
        except OSError:
            present = set()
        # A mount hides .git, and may be any folder of a work tree: what is mounted counts as a repository.
        for mount in fs.tree.mounts:
            if mount.path == "/" + "/".join(folder.names):
                folder.in_repository = True
                if not options.no_ignore_vcs:
                    folder.rules = _by_strength([*self._beyond(mount, len(folder.names)), *folder.rules])
        if not present:
            return folder
        if ".git" in present:
            folder.in_repository = True
            folder.rules = [found for found in folder.rules if found[0] < len(_OWN_FILES)]
        for strength, file_name in enumerate(_OWN_FILES + _GIT_FILES):
            wanted = (
                not options.no_ignore_dot
                if file_name in _OWN_FILES
                else folder.in_repository and not options.no_ignore_vcs
            )
            if wanted and isinstance(node := fs.lookup(f"{path}/{file_name}"), File) and node.mode & 0o400:
                folder.rules = [*folder.rules, (strength, len(folder.names), self._read(f"{path}/{file_name}"), [])]
        folder.rules = _by_strength(folder.rules)
        return folder

    def _beyond(self, mount: Mount, depth: int) -> Iterator[InForce]:
        """The ignore files of a mounted folder's repository that the mount does not show."""
        from vcli.lib.git.objects import GitError

        with suppress(GitError, OSError):
            if history := mount.history and mount.history(""):
                above = history.prefix.split("/")[:-1]
                levels = range(0 if self._call.options.no_ignore_parent else len(above))
                files = [(0, "/".join([*above[:at], ".gitignore"]), above[at:]) for at in levels]
                for weakness, name, lead in [*files, (1, "info/exclude", above)]:
                    if rules := read_rules(history.read(name) or b"", self._call.budget, ripgrep=True):
                        yield len(_OWN_FILES) + weakness, depth, rules, lead

    def _admits(self, entry: Entry, folders: list[_Folder]) -> bool:
        """A glob outweighs all else. A `!` line of an ignore file, or a type, lets a hidden file in."""
        folder, is_folder = folders[-1], isinstance(entry.node, Directory)
        rule = None
        if self._has_globs:
            shown = entry.path.removeprefix(self._call.fs.cwd + "/").removeprefix("./").split("/")
            if glob := self._globs.match(shown, is_folder):
                return not glob.negated
            if self._needs_glob and not is_folder:
                return False
            rule = self._extra.match(shown, is_folder)
        for _, depth, rules, lead in folder.rules:
            if found := rules.match([*lead, *folder.names[depth:], entry.name], is_folder):
                rule = found
                break
        if rule and not rule.negated:
            return False
        if self._has_types and not is_folder:
            if kind := self._types.match([entry.name], False):
                return not kind.negated
            if self._call.options.type:
                return False
        return bool(rule or self._hidden or not entry.name.startswith("."))
