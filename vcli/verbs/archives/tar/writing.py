"""Making archives, and changing them: -c, -r, -u and --delete."""

from __future__ import annotations

import tarfile
from tarfile import BLOCKSIZE, TarInfo
from time import time

from vcli.core.options import UsageError
from vcli.core.streams import BLOCK, FileStream
from vcli.core.walk import ALWAYS, NEVER, Entry, walk
from vcli.fs.nodes import File, Link, Node
from vcli.lib.modes import apply_mode
from vcli.lib.problems import Failure
from vcli.lib.sizes import human_size
from vcli.lib.text import encode
from vcli.verbs.archives.formats import SUFFIXES, as_channel, compressed, format_of
from vcli.verbs.archives.tar.archive import Lister, Reader, cannot, fatal, open_archive
from vcli.verbs.archives.tar.names import Operand, Renamer, Scope, files_in
from vcli.verbs.archives.tar.reading import Selection, Unpacker
from vcli.verbs.archives.tar.templates import Template
from vcli.verbs.files.common import OWNER, OWNER_ID, account_id

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Literal

    from vcli.core.call import Call
    from vcli.fs.filesystem import FileSystem

FORMATS: dict[str, Literal[0, 1, 2]] = {
    "gnu": tarfile.GNU_FORMAT,
    "ustar": tarfile.USTAR_FORMAT,
    "pax": tarfile.PAX_FORMAT,
    "posix": tarfile.PAX_FORMAT,
}
_TYPES = {"-": tarfile.REGTYPE, "d": tarfile.DIRTYPE, "l": tarfile.SYMTYPE, "c": tarfile.CHRTYPE, "p": tarfile.FIFOTYPE}
_PADDINGS = [bytes(-size % BLOCKSIZE) for size in range(BLOCKSIZE)]
_MISPLACED = (
    "The following options were used after any non-optional arguments in archive create or update mode.  These options"
    " are positional and affect only arguments that follow them.  Please, rearrange them properly."
)


def create(call: Call, scope: Scope) -> None:
    options = call.options
    if not any(flag in ("add_file", "files_from") for flag, _ in options.given):
        raise UsageError("Cowardly refusing to create an empty archive", 2)
    format = options.compression
    if options.auto_compress:
        format = next((name for name, ends in SUFFIXES.items() if options.file.endswith(tuple(ends))), format)
    packer, output = Packer(call, scope), open_archive(call, "w")
    if options.verify and (format or options.file == "-"):
        raise UsageError(f"Cannot verify {'compressed archives' if format else 'stdin/stdout archive'}", 2)
    chunks = _finished(call, packer.chunks())
    for chunk in compressed(format, as_channel(chunks, call.budget)) if format else chunks:
        output.write(chunk)
    if options.verify:
        Unpacker(call, Scope(call)).verify()
    packer.finish()


def append(call: Call, scope: Scope) -> None:
    """Add members at the end; for -u, only files that are newer than their last copy."""
    data, reader = _existing(call, "+")
    times = {member.name: member.mtime for member in reader.members()}
    if not call.status:
        packer = Packer(call, scope, times if call.options.mode == "update" else {})
        _rewrite(call, [data[: reader.end], *packer.chunks()])
        packer.finish()


def catenate(call: Call, scope: Scope) -> None:
    data, reader = _existing(call, "+")
    parts = [_without_end(data, reader)]
    for operand in scope.operands:
        try:
            data = files_in(call, operand.folder).read_bytes(operand.name)
        except OSError as error:
            cannot(call, operand.name, "open", error)
        else:
            parts.append(_without_end(data, Reader(call, as_channel([data], call.budget))))
    if not call.status:
        _rewrite(call, parts)


def _without_end(data: bytes, reader: Reader) -> bytes:
    for _ in reader.members():
        pass
    return data[: reader.end]


def delete(call: Call, scope: Scope) -> None:
    data, reader = _existing(call, "r")
    selection = Selection(call, scope)
    kept = [
        data[member.offset : reader.end]
        for member in reader.members()
        if not (scope.operands and selection.folder_for(member))
    ]
    if not call.status:
        _rewrite(call, kept)
    selection.report_missing()


def _existing(call: Call, mode: str) -> tuple[bytes, Reader]:
    if call.options.file == "-":
        raise UsageError("Options '-Aru' are incompatible with '-f -'", 2)
    source = open_archive(call, mode)
    if call.options.compression or format_of(source):
        raise fatal("Cannot update compressed archives")
    source.unread(data := source.read())
    return data, Reader(call, source)


def _rewrite(call: Call, chunks: list[bytes]) -> None:
    call.budget.check_size(sum(map(len, chunks)))
    call.fs.write_bytes(call.options.file, b"".join(_finished(call, chunks)))


def _finished(call: Call, chunks: Iterable[bytes]) -> Iterator[bytes]:
    """An archive ends with two empty blocks, and then fills its last record."""
    size = 2 * BLOCKSIZE
    for chunk in chunks:
        size += len(chunk)
        yield chunk
    padding = -size % (call.options.blocking_factor * BLOCKSIZE)
    yield bytes(2 * BLOCKSIZE + padding)
    if call.options.totals:
        call.stderr.write(encode(f"Total bytes written: {size + padding} ({human_size(size + padding)}iB)\n"))


def _account(text: str | None, kind: str) -> tuple[str, int]:
    """The name and the number for an --owner or a --group: NAME, NUMBER or NAME:NUMBER."""
    name, _, number = (text or OWNER).partition(":")
    known = account_id(number or name, kind)
    if name.isdecimal():
        name = next((other for other in (OWNER, "root") if account_id(other) == known), "")
    return name, OWNER_ID if known is None else known


def _instant(call: Call, text: str | None) -> float | None:
    """The time that a date means, or that of a file whose name starts with a slash or a dot."""
    if text is None or text.startswith(("/", ".")):
        return call.fs.stat(text).mtime if text else None
    from vcli.lib.dates import parse_date, zone

    try:
        return parse_date(text, zone(call.env), time())
    except ValueError:
        raise Failure(f"Unknown date format ‘{text}’", 2) from None


class Packer:
    def __init__(self, call: Call, scope: Scope, archived: dict[str, float] | None = None) -> None:
        self.call = call
        self.scope = scope
        options = self.options = call.options
        self.archived = archived or {}
        self.renamer = Renamer(call)
        self.lister = Lister(call, len(options.verbose), stdout_is_taken=options.file == "-")
        self.owner, self.group = _account(options.owner, "user"), _account(options.group, "group")
        self.mtime, self.newer = _instant(call, options.mtime), _instant(call, options.newer)
        self.first_names: dict[int, str] = {}  # of files with several links, by inode
        self.may_repeat = len(scope.operands) > 1 or options.files_from or options.dereference  # a file may come twice
        self.templates: dict[tuple[str, int], Template] = {}  # by kind and mode
        self.packed: list[tuple[FileSystem, Entry]] = []

    def chunks(self) -> Iterator[bytes]:
        options, output = self.options, self.call.stdout.stream
        itself = self.call.fs.lookup(options.file) if options.file != "-" else None
        itself = output.handle.node if options.file == "-" and isinstance(output, FileStream) else itself
        pieces: list[bytes] = []
        size = 0
        for operand in self.scope.operands:
            fs = files_in(self.call, operand.folder)
            for entry in self._entries(fs, operand):
                node = entry.node
                if itself and node.inode == itself.inode:
                    self.call.warn(f"{entry.path}: file is the archive; not dumped")
                elif not node.mode & 0o400 and isinstance(node, File):
                    self._unreadable(entry.path, "Cannot open: Permission denied")
                else:
                    header, data = self._member(entry)
                    if (size := size + len(data) + BLOCKSIZE) > BLOCK:  # a large file is not copied
                        yield from (b"".join([*pieces, header]), data)
                        pieces, header, size = [], b"", 0
                    pieces += header, data if size else b"", _PADDINGS[len(data) % BLOCKSIZE]
                    if options.remove_files:
                        self.packed.append((fs, entry))
        yield b"".join(pieces)

    def _unreadable(self, path: str, problem: str) -> None:
        if self.options.ignore_failed_read:
            self.call.warn(f"{path}: Warning: {problem}")
        else:
            self.call.error(f"{path}: {problem}", 2)

    def _entries(self, fs: FileSystem, operand: Operand) -> Iterator[Entry]:
        def unreachable(path: str, error: OSError) -> None:
            self._unreadable(path, f"Cannot {'open' if fs.is_dir(path) else 'stat'}: {error.strerror}")

        top = operand.name.rstrip("/") or "/"
        entries = walk(fs, self.call.budget, top, unreachable, follow=ALWAYS if self.options.dereference else NEVER)
        takes_all = operand.exclusion is None and operand.recursive and self.newer is None
        return entries if takes_all else self._chosen(entries, operand)

    def _chosen(self, entries: Iterator[Entry], operand: Operand) -> Iterator[Entry]:
        for entry in entries:
            self.call.tick()
            excluded = operand.exclusion is not None and operand.exclusion.matches(entry.path)
            entry.skip = excluded or not operand.recursive
            too_old = self.newer is not None and entry.node.kind != "d" and entry.node.mtime < self.newer
            if not excluded and not too_old:
                yield entry

    def _member(self, entry: Entry) -> tuple[bytes, bytes]:
        """The header and the contents."""
        node, options = entry.node, self.options
        name = self.renamer.relative(entry.path)
        name = self.renamer.transformed(name) if options.transform else name
        mtime = node.mtime if self.mtime is None else min(self.mtime, node.mtime) if options.clamp_mtime else self.mtime
        link, data = None, b""
        if isinstance(node, File):
            if node.links > 1 or self.may_repeat:
                link = self._first_name(entry, name)
            data = node.data if link is None else b""
        elif isinstance(node, Link):
            link = node.target
        if self.archived and name in self.archived and int(node.mtime) <= self.archived[name]:
            return b"", b""
        template = self.templates.get((node.kind, node.mode)) if link is None else None
        if template and not self.lister.level:
            stored = name + "/" if node.kind == "d" and not name.endswith("/") else name
            if header := template.filled(stored.encode("utf-8", "surrogateescape"), len(data), int(mtime)):
                return header, data
        member = self._described(node, name, link)
        member.size, member.mtime = len(data), int(mtime)
        shown = name if options.show_transformed_names else entry.path
        self.lister.show(member, shown + "/" * (member.isdir() and shown != "/"))
        try:
            header = member.tobuf(FORMATS[options.format], "utf-8")
        except ValueError as error:
            self.call.error(f"{entry.path}: {error}; not dumped", 2)
            return b"", b""
        if link is None and options.format == "gnu" and len(header) == BLOCKSIZE:
            self.templates[node.kind, node.mode] = Template(header)
        return header, data

    def _first_name(self, entry: Entry, name: str) -> str | None:
        """The name that the file is in the archive by already, if it is."""
        if entry.node.inode in self.first_names and not self.options.hard_dereference:
            return self.first_names[entry.node.inode]
        self.renamer.relative(entry.path, "hard link targets")
        self.first_names[entry.node.inode] = name
        return None

    def _described(self, node: Node, name: str, link: str | None) -> TarInfo:
        member, changes = TarInfo(name), self.options.permissions
        member.mode = apply_mode(changes, node.mode, is_dir=node.kind == "d") if changes else node.mode
        (member.uname, member.uid), (member.gname, member.gid) = self.owner, self.group
        if self.options.numeric_owner:
            member.uname = member.gname = ""
        member.type = tarfile.LNKTYPE if node.kind == "-" and link is not None else _TYPES[node.kind]
        member.linkname = link or ""
        return member

    def finish(self) -> None:
        for fs, entry in reversed(self.packed):
            try:
                fs.rmdir(entry.path) if entry.node.kind == "d" else fs.remove(entry.path)
            except OSError as error:
                cannot(self.call, entry.path, "rmdir" if entry.node.kind == "d" else "unlink", error)
        if self.scope.unused:
            self.call.error(_MISPLACED, 2)
        for flag in self.scope.unused:
            self.call.warn(f"{flag} has no effect")
