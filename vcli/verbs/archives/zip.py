"""zip."""

from __future__ import annotations

import struct
import zlib
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from vcli.core.call import Call
from vcli.core.options import Option
from vcli.core.verb import verb
from vcli.core.walk import ALWAYS, NEVER, Entry, base_name, walk
from vcli.fs.nodes import File, Link, Node
from vcli.lib.dates import local_time, zone
from vcli.lib.text import decode, encode
from vcli.verbs.archives.formats import STEP, as_channel
from vcli.verbs.archives.zip_reading import DAMAGED, contents, exact_time, gather_lists, matches_any
from vcli.verbs.files.common import OWNER_ID

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

_TYPE_BITS = {"-": 0o100000, "d": 0o40000, "l": 0o120000}


class _Refusal(Exception):
    """Its arguments are the message and the status."""


@verb(
    "zip",
    "Add files to a zip archive",
    Option("-r", "--recurse-paths", help="take all that folders hold"),
    Option("-j", "--junk-paths", help="store only the last names"),
    Option("-x", "--exclude", value="GLOB...", repeat=True, help="leave out what matches"),
    Option("-i", "--include", value="GLOB...", repeat=True, help="take only what matches"),
    Option("-@", "--names-stdin", help="read names from stdin"),
    Option("-u", "--update", help="replace only older members"),
    Option("-d", "--delete", help="remove the members that match"),
    Option("-m", "--move", help="remove the files once they are stored"),
    Option("-y", "--symlinks", help="store links as links"),
    Option("-D", "--no-dir-entries", help="store no folders"),
    Option(
        "-NUM",
        dest="level",
        value="N",
        convert=lambda digits: int(digits[-1]),
        default=6,
        help="0 stores, 9 is smallest",
    ),
    Option("-q", "--quiet", help="do not name the files"),
    Option("-X", "--no-extra", help="store no owners, and times only to two seconds"),
    Option("-T", "--test", help="check the archive afterwards"),
    Option("--show-files", help="or -sf: list the members"),
    Option("-g", "--grow", help="add to the archive (the default)"),
    usage="ARCHIVE [FILE]...",
    raw=True,
    failure_status=15,
)
def zip_verb(call: Call) -> None:
    words = ["--show-files" if word == "-sf" else word for word in call.args]
    call.options, call.args = zip_verb.parser.parse(gather_lists(words, ("-x", "-i", "--exclude", "--include")))
    path, *names = call.args or ["-"]
    if call.options.names_stdin:
        names += map(decode, filter(None, call.stdin.lines()))
    job = Job(call, path if "." in base_name(path) or path == "-" else path + ".zip")
    try:
        job.run(names)
    except _Refusal as refusal:
        message, call.status = refusal.args
        job.log.write(encode(message and f"\nzip error: {message} ({job.path})\n"))


class Job:
    def __init__(self, call: Call, path: str) -> None:
        self.call = call
        self.options = call.options
        self.path = path
        self.log = call.stderr if path == "-" else call.stdout
        self.buffer = BytesIO()

    def _say(self, line: str) -> None:
        if not self.options.quiet:
            self.log.write(encode(line + "\n"))

    def run(self, names: list[str]) -> None:
        try:
            exists = self.path != "-" and self.call.fs.exists(self.path)
            old = ZipFile(BytesIO(self.call.fs.read_bytes(self.path))) if exists else ZipFile(BytesIO(), "w")
            if self.options.show_files or (self.options.test and not names):
                self._inspect(old, exists)
                return
            if (self.options.delete or self.options.update or self.options.grow) and not exists:
                self._say(f"\tzip warning: {self.path} not found or empty")
            added = {} if self.options.delete else dict(self._files(names))
            with ZipFile(self.buffer, "w") as new:
                changes = self._write(old, new, dict(added), names if self.options.delete else [])
        except DAMAGED:
            raise _Refusal("Zip file structure invalid", 3) from None
        if not changes:
            raise _Refusal("" if added else "Nothing to do!", 12)
        if self.path == "-":
            self.call.stdout.write(self.buffer.getvalue())
        else:
            self.call.fs.write_bytes(self.path, self.buffer.getvalue())
        if self.options.test:
            self._inspect(ZipFile(self.buffer), exists=True)
        for entry in reversed(added.values()) if self.options.move else ():
            if self.call.fs.stat(entry.path, follow=False).kind != "d":
                self.call.fs.remove(entry.path)
            elif not self.call.fs.scandir(entry.path):
                self.call.fs.rmdir(entry.path)

    def _inspect(self, archive: ZipFile, exists: bool) -> None:
        if not exists:
            raise _Refusal("Nothing to do!", 12)
        members = archive.infolist()
        if self.options.show_files:
            total = f"Total {len(members)} entries ({sum(info.file_size for info in members)} bytes)"
            self.call.print("\n".join(["Archive contains:", *[f"  {info.filename}" for info in members], total]))
            return
        for info in members:
            for _ in contents(self.call, archive, info):
                pass
        self._say(f"test of {self.path} OK")

    def _files(self, names: list[str]) -> Iterator[tuple[str, Entry]]:
        call, options = self.call, self.options
        taken: dict[str, Node] = {}
        itself = call.fs.lookup(self.path)
        for top in names:
            for entry in walk(
                call.fs, call.budget, top, self._not_matched, follow=NEVER if options.symlinks else ALWAYS
            ):
                entry.skip = not options.recurse_paths
                name = self._member_name(entry)
                if not name or entry.node is itself or not self._wanted(entry):
                    continue
                if taken.setdefault(name, entry.node) is not entry.node:
                    raise _Refusal("Invalid command arguments: cannot repeat names in zip file", 16)
                yield name, entry

    def _not_matched(self, path: str, error: OSError | None = None) -> None:
        self._say(f"\tzip warning: name not matched: {path}")

    def _member_name(self, entry: Entry) -> str:
        options = self.options
        if entry.node.kind == "d" and (options.junk_paths or options.no_dir_entries):
            return ""
        return entry.name if options.junk_paths else _relative(entry.path + "/" * (entry.node.kind == "d"))

    def _wanted(self, entry: Entry) -> bool:
        call, options, name = self.call, self.options, _relative(entry.path + "/" * (entry.node.kind == "d"))
        if matches_any(call, list(map(_relative, options.exclude)), name):
            return False
        if entry.node.kind == "c" or (isinstance(entry.node, Link) and not options.symlinks):
            self._not_matched(entry.path)
            return False
        if not entry.node.mode & 0o400:
            call.error(f"could not open for reading: {entry.path}", 18)
            return False
        return not options.include or matches_any(call, list(map(_relative, options.include)), name)

    def _write(self, old: ZipFile, new: ZipFile, added: dict[str, Entry], deleted: list[str]) -> int:
        """Copy the old members, then add the new ones. Gives the count of changes."""
        changes = 0
        for pattern in deleted:
            if not any(matches_any(self.call, [pattern], name) for name in old.namelist()):
                self._not_matched(pattern)
        for info in old.infolist():
            entry = added.pop(info.filename, None)
            if matches_any(self.call, deleted, info.filename):
                self._say(f"deleting: {info.filename}")
            elif entry and not (self.options.update and self._stamp(entry) <= info.date_time):
                self._add(new, info.filename, entry, "updating")
            else:
                copy = ZipInfo(info.filename, info.date_time)
                copy.external_attr, copy.compress_type = info.external_attr, info.compress_type
                copy.internal_attr = info.internal_attr
                self._store(new, copy, contents(self.call, old, info), exact_time(info))
                continue
            changes += 1
        for name, entry in added.items():
            self._add(new, name, entry, "  adding")
        return changes + len(added)

    def _stamp(self, entry: Entry) -> tuple[int, int, int, int, int, int]:
        """A zip archive holds even seconds, from 1980 to 2107."""
        time = local_time(-(-int(entry.node.mtime) // 2) * 2, zone(self.call.env))
        stamp = (time.year, time.month, time.day, time.hour, time.minute, time.second)
        return max((1980, 1, 1, 0, 0, 0), min(stamp, (2107, 12, 31, 0, 0, 0)))

    def _add(self, archive: ZipFile, name: str, entry: Entry, action: str) -> None:
        node = entry.node
        data = node.data if isinstance(node, File) else encode(node.target) if isinstance(node, Link) else b""
        info = ZipInfo(encode(name).decode("utf-8", "replace"), self._stamp(entry))
        info.external_attr = (_TYPE_BITS[node.kind] | node.mode) << 16 | 0x10 * (node.kind == "d")
        info.internal_attr = int(isinstance(node, File) and bool(data) and b"\0" not in data[:STEP])  # it is text
        shrinks = len(zlib.compress(data[:STEP], wbits=-15)) < len(data[:STEP])
        info.compress_type = ZIP_DEFLATED if shrinks and self.options.level else ZIP_STORED
        self._store(archive, info, as_channel([data], self.call.budget).chunks(STEP), node.mtime)
        saving = (1 + 200 * (len(data) - info.compress_size) // len(data)) // 2 if data else 0
        self._say(f"{action}: {name} ({'deflated' if info.compress_type else 'stored'} {saving}%)")

    def _store(self, archive: ZipFile, info: ZipInfo, chunks: Iterable[bytes], mtime: float | None) -> None:
        self.call.tick()
        info.create_version, info.extract_version = 30, 20 if info.compress_type else 10
        setattr(info, "_compresslevel", self.options.level or None)  # noqa: B010  (public only from Python 3.13)
        local, central = _extra_fields(None if self.options.no_extra else mtime)
        info.extra = local
        info.create_system = 3  # Unix, whatever the host: the modes are only read then
        with archive.open(info, "w") as member:
            for chunk in chunks:
                member.write(chunk)
                self.call.budget.check_size(self.buffer.tell())
        info.extra = central


def _extra_fields(mtime: float | None) -> tuple[bytes, bytes]:
    """Info-ZIP's exact time and owner, for a member's own header and for the archive's directory."""
    if mtime is None or not 0 <= mtime < 1 << 32:
        return b"", b""
    seconds, owner = int(mtime), struct.pack("<2sHBBIBI", b"ux", 11, 1, 4, OWNER_ID, 4, OWNER_ID)
    local, central = struct.pack("<2sHBII", b"UT", 9, 3, seconds, seconds), struct.pack("<2sHBI", b"UT", 5, 3, seconds)
    return local + owner, central + owner


def _relative(path: str) -> str:
    while path.startswith(("/", "./")):
        path = path.partition("/")[2]
    return path.replace("//", "/")
