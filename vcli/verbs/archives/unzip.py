"""unzip."""

from __future__ import annotations

from io import BytesIO
from zipfile import ZipFile, ZipInfo

from vcli.core.call import Call
from vcli.core.dates import to_seconds, zone
from vcli.core.options import Failure, Option, UsageError
from vcli.core.text import decode, encode
from vcli.core.verb import verb
from vcli.core.walk import child_path
from vcli.verbs.archives.formats import as_channel
from vcli.verbs.archives.zip_reading import DAMAGED, contents, gather_lists, matches_any


@verb(
    "unzip",
    "List, test or unpack a zip archive",
    Option("-l", dest="mode", const="list", default="extract", help="list the members"),
    Option("-Z", dest="mode", const="names", help="with -1, list only their names"),
    Option("-1", dest="bare", help="see -Z"),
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
    options = call.options
    if not call.args or (options.mode == "names") != options.bare:
        raise UsageError("-Z and -1 work only together" if call.args else "missing archive", 10)
    name, *patterns = call.args
    path = next(filter(call.fs.is_file, [name, name + ".zip", name + ".ZIP"]), None)
    if path is None:
        raise Failure(f" cannot find or open {name}, {name}.zip or {name}.ZIP.", 9)
    if not options.quiet and options.mode not in ("pipe", "names"):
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
            self._list(members)
            call.status = 0 if members else 11
            return
        work = {"extract": self._extract, "test": self._test, "names": lambda info: call.print(info.filename)}
        for info in members:
            call.tick()
            try:
                work.get(mode, self._print)(info)
            except DAMAGED:
                call.error(f"{info.filename}: bad CRC or invalid compressed data", 2)
        for target, path in self.links:
            self.fs.symlink(target, path)
        for pattern in unmatched:
            call.stderr.write(encode(f"caution: filename not matched:  {pattern}\n"))
            call.status = 11
        if mode == "test":
            self._sum_up_tests(len(members) if patterns or self.options.exclude else None)

    def _list(self, members: list[ZipInfo]) -> None:
        lines = [
            "{:9}  {}-{:02}-{:02} {:02}:{:02}   {}".format(info.file_size, *info.date_time[:5], info.filename)
            for info in members
        ]
        if len(self.options.quiet) < 2:
            total = f"{sum(info.file_size for info in members):9}{'':21}{len(members)} file{'s' * (len(members) != 1)}"
            head = ["  Length      Date    Time    Name", "---------  ---------- -----   ----"]
            lines = [*head, *lines, f"---------{'':21}-------", total]
        for line in lines:
            self.call.print(line)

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
        mtime = to_seconds(year, month or 1, day or 1, clock[0], clock[1], clock[2], zone(self.call.env))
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
            self.call.stderr.write(encode(f"replace {path}? [y]es, [n]o, [A]ll, [N]one: "))
            answer = decode(self.call.stdin.readline()[:1])
            if not answer:
                self.call.error('end of input, taken as "[N]one"; -o replaces files')
            if answer in ("A", "N", ""):
                self.options.existing = answer or "N"
        return answer in ("A", "y", "Y")
