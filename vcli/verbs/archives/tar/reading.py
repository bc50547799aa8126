"""Reading archives: -t, -x and -d."""

from __future__ import annotations

from collections import deque
from copy import copy
from functools import cache, partial

from vcli.fs.nodes import File, Link
from vcli.lib.problems import Failure
from vcli.lib.quoting import quote_value
from vcli.lib.text import encode
from vcli.verbs.archives.formats import as_channel
from vcli.verbs.archives.tar.archive import Lister, Reader, cannot, open_archive, shown_name
from vcli.verbs.archives.tar.names import Operand, Renamer, Scope, files_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from tarfile import TarInfo

    from vcli.core.call import Call
    from vcli.fs.filesystem import FileSystem
    from vcli.lib.globs import Glob

_WILDCARDS_ADVICE = "Use --wildcards to enable pattern matching, or --no-wildcards to suppress this warning"


class Selection:
    """The members that the command line asks for. A folder's name asks for all below it."""

    def __init__(self, call: Call, scope: Scope) -> None:
        self.call = call
        self.scope = scope
        self.exclusion = scope.exclusion()
        loose = call.options.anchored is False or call.options.ignore_case
        self.patterns = [(operand, self._globs(operand)) for operand in scope.operands if operand.wildcards or loose]
        self.by_name = {operand.name.rstrip("/"): operand for operand in scope.operands}

    def _globs(self, operand: Operand) -> list[Glob]:
        from vcli.lib.globs import compile_glob, escape_glob

        options, name = self.call.options, operand.name.rstrip("/")
        starts = ["", "*/"] if options.anchored is False else [""]
        pattern = name if operand.wildcards else escape_glob(name)
        return [compile_glob(start + pattern, ignore_case=options.ignore_case) for start in starts]

    def folder_for(self, member: TarInfo) -> str | None:
        """The folder that the member goes to, or None where it is not wanted."""
        if not (self.scope.operands or self.exclusion):
            return self.scope.folder
        names = member.name.split("/")
        self.call.budget.check_size(len(names) * len(member.name))
        paths = ["/".join(names[:count]) for count in range(len(names), 0, -1)]
        operand = self._operand_for(paths)
        if operand:
            operand.found = True
        if (self.exclusion and any(map(self.exclusion.matches, paths))) or (self.scope.operands and not operand):
            return None
        return operand.folder if operand else self.scope.folder

    def _operand_for(self, paths: list[str]) -> Operand | None:
        for path in paths:
            if (operand := self.by_name.get(path)) and (operand.recursive or path is paths[0]):
                return operand
        for operand, globs in self.patterns:
            if any(glob.matches(path, self.call.budget) for glob in globs for path in paths):
                return operand
        return None

    def report_missing(self) -> None:
        for operand in self.by_name.values():
            if not operand.found:
                if not operand.wildcards and any(map(operand.name.__contains__, "*?[")):
                    self.call.warn("Pattern matching characters used in file names")
                    self.call.warn(_WILDCARDS_ADVICE)
                self.call.error(f"{operand.name}: Not found in archive", 2)


class Unpacker:
    def __init__(self, call: Call, scope: Scope) -> None:
        self.call = call
        options = self.options = call.options
        self.selection = Selection(call, scope)
        self.renamer = Renamer(call)
        self.reader = Reader(call, open_archive(call, "r"))
        self.lister = Lister(call, len(options.verbose) + (options.mode == "list"), options.to_stdout)
        self.last: list[tuple[FileSystem, TarInfo, str]] = []  # folders and links that are finished at the end

    def _wanted(self) -> Iterator[tuple[str, TarInfo, str]]:
        """Each member that is asked for, between its folder and its path there. It has been listed."""
        options, selection = self.options, self.selection
        takes_all = not (selection.scope.operands or selection.exclusion)
        path_of = self._path if options.strip_components or options.transform else self.renamer.relative
        for member in self.reader.members():
            if (folder := selection.scope.folder if takes_all else selection.folder_for(member)) is None:
                continue
            if (path := path_of(member.name)) or options.mode == "list":
                shown = path + "/" * member.isdir() if options.show_transformed_names else shown_name(member)
                self.lister.show(member, shown)
                yield folder, member, path
        selection.report_missing()

    def _path(self, name: str) -> str:
        path = self.renamer.relative(name)
        if count := self.options.strip_components:
            path = "/".join([part for part in path.split("/") if part][count:])
        return path and self.renamer.transformed(path)

    def list_members(self) -> None:
        if self.call.stdout.stream is not self.call.stderr.stream:  # else complaints must keep their places
            self.lister.holds = 1024
        try:
            deque(self._wanted(), maxlen=0)
        except Failure:
            self.lister.flush()
            raise
        self.lister.flush()

    def compare(self) -> None:
        for folder, member, path in self._wanted():
            for difference in self._differences(files_in(self.call, folder), member, path):
                self.call.stdout.write(encode(f"{shown_name(member)}: {difference}\n"))
                self.call.status = self.call.status or 1

    def verify(self) -> None:
        """Compare an archive that was just made from the operands."""
        self.selection.scope.operands = []
        self.selection.by_name.clear()
        self.lister.prefix = "Verify "
        self.compare()

    def _differences(self, fs: FileSystem, member: TarInfo, path: str) -> Iterator[str]:
        node = fs.lookup(path, follow=False)
        if node is None:
            self.call.error(f"{path}: Warning: Cannot stat: No such file or directory", self.call.status or 1)
        elif node.kind != ("d" if member.isdir() else "l" if member.issym() else "-"):
            yield "File type differs"
        elif isinstance(node, Link):
            yield from ["Symlink differs"] * (node.target != member.linkname)
        elif not member.islnk():
            yield from ["Mode differs"] * (node.mode != member.mode)
            if isinstance(node, File):
                yield from ["Mod time differs"] * (int(node.mtime) != int(member.mtime))
                if node.size != member.size:
                    yield "Size differs"
                elif node.data != b"".join(self.reader.contents(member)):
                    yield "Contents differ"

    def extract(self) -> None:
        view = cache(partial(files_in, self.call))
        for folder, member, path in self._wanted():
            if self.options.to_stdout:
                for chunk in self.reader.contents(member):
                    self.call.stdout.write(chunk)
            elif self.options.to_command is not None:
                self._pipe(member, path)
            elif ".." in member.name.split("/") and not self.options.absolute_names:
                self.call.error(f"{member.name}: Member name contains '..'", 2)
            else:
                self._attempt(view(folder), member, self._below_top_level(path), last=False)
        for fs, member, path in reversed(self.last):
            self._attempt(fs, member, path, last=True)

    def _pipe(self, member: TarInfo, path: str) -> None:
        if member.isreg():
            env = {**self.call.env, "TAR_FILENAME": path, "TAR_REALNAME": member.name, "TAR_SIZE": str(member.size)}
            contents = as_channel(self.reader.contents(member), self.call.budget)
            if status := self.call.run(["sh", "-c", self.options.to_command], stdin=contents.stream, env=env):
                self.call.error(f"{path}: Child returned status {status}", 2)

    def _below_top_level(self, path: str) -> str:
        top = self.options.one_top_level
        if top is True:
            top = self.options.file.rpartition("/")[2].partition(".tar")[0].removesuffix(".tgz")
        return f"{top}/{path}" if top and path.removeprefix("./").partition("/")[0] != top else path

    def _attempt(self, fs: FileSystem, member: TarInfo, path: str, last: bool) -> None:
        try:
            if last:
                self._finish(fs, member, path)
            elif self._clear_the_way(fs, member, path):
                self._make(fs, member, path)
        except OSError as error:
            actions = {member.isdir(): "mkdir", member.issym(): "create symlink", member.islnk(): "hard link"}
            cannot(self.call, path, actions.get(True, "open"), error)

    def _clear_the_way(self, fs: FileSystem, member: TarInfo, path: str) -> bool:
        """False where what is there has to stay."""
        present, policy = fs.lookup(path, follow=False), self.options.existing
        if present is None:
            fs.makedirs(path.rpartition("/")[0] or ".")
        elif present.kind == "d" and member.isdir():
            return policy not in ("keep", "skip") and not self.options.no_overwrite_dir
        elif policy == "keep":
            self.call.error(f"{path}: Cannot open: File exists", 2)
            return False
        elif policy == "newer" and present.mtime >= member.mtime:
            self.call.warn(f"Current {quote_value(path)} is newer or same age")
            return False
        elif policy == "skip":
            return False
        elif member.islnk() and fs.lookup(self._path(member.linkname), follow=False) is present:
            return False
        else:
            fs.rmdir(path) if present.kind == "d" else fs.remove(path)
        return True

    def _make(self, fs: FileSystem, member: TarInfo, path: str) -> None:
        if member.isdir():
            fs.makedirs(path)
            self.last.append((fs, copy(member), path))
        elif member.islnk():
            fs.link(self._path(member.linkname), path)
        elif member.issym() and (member.linkname.startswith("/") or ".." in member.linkname.split("/")):
            self.last.append((fs, member, path))  # so that no later member is written through it
        elif member.issym():
            self._finish(fs, member, path)
        elif member.isreg():
            output = self.call.open(fs.realpath(path), "x")
            for chunk in self.reader.contents(member):
                output.write(chunk)
            self._finish(fs, member, path)
        else:
            self.call.error(f"{path}: Cannot mknod: Operation not permitted", 2)

    def _finish(self, fs: FileSystem, member: TarInfo, path: str) -> None:
        if member.issym():
            fs.symlink(member.linkname, path)
        if not self.options.touch:
            fs.utime(path, mtime=member.mtime, follow=False)
        if not member.issym():
            fs.chmod(path, member.mode if self.options.preserve_permissions else member.mode & 0o777 & ~fs.umask)
