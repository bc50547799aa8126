"""unzip."""

from __future__ import annotations

from io import BytesIO
from zipfile import ZipFile, ZipInfo

from vcli.core.call import Call
from vcli.core.options import Option, UsageError
from vcli.core.verb import verb
from vcli.core.walk import child_path
from vcli.lib.dates import to_seconds, zone
from vcli.lib.problems import Failure
from vcli.lib.text import decode, encode
from vcli.verbs.archives import zip_listing
from vcli.verbs.archives.formats import as_channel
from vcli.verbs.archives.zip_reading import DAMAGED, contents, exact_time, gather_lists, matches_any


@verb(
    "unzip",
    "List, test or unpack a zip archive",
    Option("-l", dest="mode", const="list", default="extract", help="list the members"),
    Option("-v", dest="detailed", help="as -l, with the method, the packed size and the checksum"),
    Option("-Z", dest="mode", const="info", help="list them as zipinfo does"),
    Option("-1", dest="bare", help="with -Z, list only their names"),
    Option("-t", dest="mode", const="test", help="check them"),
    Option("-p", dest="mode", const="pipe", help="print what they hold"),
    Option("-c", dest="mode", const="show", help="as -p, with their names"),
    Option("-d", dest="folder", value="FOLDER", help="unpack into FOLDER"),
    Option("-x", dest="exclude", value="GLOB...", repeat=True, help="leave out what matches"),
    Option("-C", dest="ignore_case", help="match names in any case"),
    Option("-j", dest="junk_paths", help="use only the last names"),
    Option("-o", dest="existing", const="A", help="replace files without asking"),
    Option("-n", dest="existing", const="N", help="never replace files"),
    Option("-u", dest="update", help="replace only older files"),
    Option("-q", dest="quiet", repeat=True, help="say less; twice, less still"),
    usage="ARCHIVE [GLOB]...",
    raw=True,
    failure_status=50,
)
def unzip(call: Call) -> None:
    call.options, call.args = unzip.parser.parse(gather_lists(call.args, ("-x",)))
    if call.options.detailed:
        call.options.mode = "list"
    _open_and_run(call)


@verb("zipinfo", "List a zip archive", Option("-1", dest="bare", help="only the names"), usage="ARCHIVE [GLOB]...")
def zipinfo(call: Call) -> None:
    call.options, call.args = unzip.parser.parse(["-Z1" if call.options.bare else "-Z", "--", *call.args])
    _open_and_run(call)


def _open_and_run(call: Call) -> None:
    options = call.options
    if not call.args or (options.bare and options.mode != "info"):
        raise UsageError("-1 works only with -Z" if call.args else "missing archive", 10)
    name, *patterns = call.args
    path = next(filter(call.fs.is_file, [name, name + ".zip", name + ".ZIP"]), None)
    if path is None:
        raise Failure(f" cannot find or open {name}, {name}.zip or {name}.ZIP.", 9)
    if not (options.quiet or options.bare or options.mode == "pipe" or (options.mode == "info" and patterns)):
        call.print(f"Archive:  {path}")
    try:
        archive = ZipFile(BytesIO(call.fs.read_bytes(path)))
    except DAMAGED:
        raise Failure(f" cannot find zipfile directory in {path}", 9) from None
    if not archive.infolist():
        raise Failure(f"{path}: zipfile is empty")
    Job(call, archive, path).run(patterns)


class Job:
    def __init__(self, call: Call, archive: ZipFile, path: str) -> None:
        self.call = call
        self.fs = call.fs
        self.options = call.options
        self.archive = archive
        self.path = path
        self.links: list[tuple[str, str]] = []  # made last, so that no member is written through one

    def _say(self, line: str) -> None:
        if not self.options.quiet:
            self.call.print(line)

    def _matches(self, patterns: list[str], info: ZipInfo) -> bool:
        return matches_any(self.call, patterns, info.filename, self.options.ignore_case)

    def run(self, patterns: list[str]) -> None:
        call, mode = self.call, self.options.mode
        members = [info for info in self.archive.infolist() if not patterns or self._matches(patterns, info)]
        unmatched = [pattern for pattern in patterns if not any(self._matches([pattern], info) for info in members)]
        members = [info for info in members if not self._matches(self.options.exclude, info)]
        if mode == "list":
            for line in zip_listing.table(members, self.options.detailed, len(self.options.quiet) < 2):
                call.print(line)
            call.status = 0 if members else 11
            return
        frames_listing = mode == "info" and not (self.options.bare or patterns)
        if frames_listing:
            call.print(f"Zip file size: {self.fs.stat(self.path).size} bytes, number of entries: {len(members)}")
        work = {"extract": self._extract, "test": self._test, "info": self._describe}
        for info in members:
            call.tick()
            try:
                work.get(mode, self._print)(info)
            except DAMAGED:
                call.error(f"{info.filename}: bad CRC or invalid compressed data", 2)
        if frames_listing:
            call.print(zip_listing.summary(members))
        if self.links:
            self._say("finishing deferred symbolic links:")
        for target, path in self.links:
            self.fs.symlink(target, path)
            self._say(f"  {path:22} -> {target}")
        for pattern in unmatched:
            call.stderr.write(encode(f"caution: filename not matched:  {pattern}\n"))
            call.status = 11
        if mode == "test":
            self._sum_up_tests(len(members) if patterns or self.options.exclude else None)

    def _describe(self, info: ZipInfo) -> None:
        self.call.print(info.filename if self.options.bare else zip_listing.description(info))

    def _test(self, info: ZipInfo) -> None:
        for _ in contents(self.call, self.archive, info):
            pass
        self._say(f"    testing: {info.filename:22}   OK")

    def _sum_up_tests(self, count: int | None) -> None:
        if self.call.status:
            self.call.print(f"At least one error was detected in {self.path}.")
        elif len(self.options.quiet) < 2:
            what = (
                f"compressed data of {self.path}"
                if count is None
                else f"{self.path} for the {count} file{'s' * (count != 1)} tested"
            )
            self.call.print(f"No errors detected in {what}.")

    def _announce(self, info: ZipInfo, path: str) -> None:
        self._say(f"{'inflating' if info.compress_type else 'extracting':>11}: {path:22}  ")

    def _print(self, info: ZipInfo) -> None:
        if self.options.mode == "show":
            self._announce(info, info.filename)
        for chunk in contents(self.call, self.archive, info):
            self.call.stdout.write(chunk)
        if self.options.mode == "show":
            self._say("")

    def _destination(self, info: ZipInfo) -> str:
        """Inside the folder, whatever the member's name says."""
        names = info.filename.split("/")
        if ".." in names or not names[0]:
            self.call.error(f'warning: skipped "/" or "../" in {info.filename}')
        names = [name for name in names if name not in ("", ".", "..")]
        path = "/".join(names[-1:] if self.options.junk_paths else names)
        return child_path(self.options.folder, path) if self.options.folder else path

    def _extract(self, info: ZipInfo) -> None:
        fs, path = self.fs, self._destination(info)
        if self.options.folder and not fs.is_dir(self.options.folder):
            try:
                fs.mkdir(self.options.folder)
            except OSError as error:
                raise Failure(f"cannot create extraction directory: {error.filename}: {error.strerror}", 2) from None
        if not info.is_dir():
            self._extract_file(info, path)
        elif path and not self.options.junk_paths and not fs.is_dir(path):
            fs.makedirs(path)
            self._say(f"   creating: {path}/")

    def _extract_file(self, info: ZipInfo, path: str) -> None:
        fs, mode, data = self.fs, info.external_attr >> 16, contents(self.call, self.archive, info)
        year, month, day, *clock = info.date_time
        here = zone(self.call.env)
        mtime = exact_time(info) or to_seconds(year, month or 1, day or 1, clock[0], clock[1], clock[2], here)
        if present := fs.lookup(path, follow=False):
            if (self.options.update and present.mtime + 2 > mtime) or not self._may_replace(path):
                return
            fs.remove(path)
        fs.makedirs(path.rpartition("/")[0] or ".")
        if mode >> 12 == 0o12:
            self.links.append((target := decode(as_channel(data, self.call.budget).read(4096)), path))
            self._say(f"    linking: {path:22}  -> {target} ")
            return
        self._announce(info, path)
        output = self.call.open(path, "x")
        for chunk in data:
            output.write(chunk)
        fs.utime(path, mtime, mtime)
        if mode:
            fs.chmod(path, mode & 0o777)

    def _may_replace(self, path: str) -> bool:
        answer = self.options.existing
        if answer is None:
            self.call.stderr.write(encode(f"replace {path}? [y]es, [n]o, [A]ll, [N]one, [r]ename: "))
            answer = decode(self.call.stdin.readline()[:1])
            if not answer:
                self.call.stderr.write(b' NULL\n(EOF or read error, treating as "[N]one" ...)\n')
                self.call.status = 1
            if answer in ("A", "N", ""):
                self.options.existing = answer or "N"
        return answer in ("A", "y", "Y")
