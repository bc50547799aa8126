"""patch: which file each part of a patch is for, and what becomes of it. Nobody is there to answer its questions."""

from __future__ import annotations

import posixpath

from vcli.core.call import Call
from vcli.core.options import Option, UsageError
from vcli.core.verb import verb
from vcli.core.walk import base_name
from vcli.fs.nodes import File, Link
from vcli.lib.problems import Failure
from vcli.lib.quoting import quote_name_if_needed as quoted
from vcli.lib.text import encode
from vcli.verbs.compare.patch_hunks import Draft, rejected
from vcli.verbs.compare.patch_reading import ABSENT, EMPTY, Header, Hunk, PatchReader
from vcli.verbs.files.common import number_from

RULE = b"-" * 26 + b"\n"
LINK_MODE = 0o120000


@verb(
    "patch",
    "Apply the output of diff or git diff to files",
    Option("-p", "--strip", value="N", convert=number_from(0), help="drop N leading folders (by default, all)"),
    Option("-i", "--input", value="FILE", default="-", help="read the patch from FILE"),
    Option("-o", "--output", value="FILE", help="write the result to FILE"),
    Option("-d", "--directory", value="FOLDER", help="work in FOLDER"),
    Option("-R", "--reverse", help="undo the patch"),
    Option("-N", "--forward", help="skip a patch that seems to be applied already"),
    Option("-t", "--batch", help="undo a patch that seems to be applied already"),
    Option("-f", "--force", help="never take a patch to be applied already"),
    Option("-F", "--fuzz", value="N", convert=number_from(0), default=2, help="let N outer lines of context differ"),
    Option("-l", "--ignore-whitespace", help="let blanks differ"),
    Option("-u", "--unified", dest="form", const="unified", help="the patch has the unified form"),
    Option("-c", "--context", dest="form", const="context", help="the patch has the context form"),
    Option("-n", "--normal", dest="form", const="normal", help="the patch has the plain form"),
    Option("--binary", help="keep the CRs of a patch that has CRLF throughout"),
    Option("-E", "--remove-empty-files", help="remove files that end up empty"),
    Option("-b", "--backup", help="keep each file as NAME.orig"),
    Option("-z", "--suffix", value="SUFFIX", help="end backups with SUFFIX"),
    Option("-B", "--prefix", value="PREFIX", help="start backups with PREFIX"),
    Option("--backup-if-mismatch", default=True, help="keep a file that the patch does not fit exactly (the default)"),
    Option("--no-backup-if-mismatch", dest="backup_if_mismatch", const=False, help="do not"),
    Option("-r", "--reject-file", value="FILE", help="put failed hunks in FILE, not NAME.rej; - drops them"),
    Option("--dry-run", help="change nothing"),
    Option("-s", "--silent", "--quiet", help="report only failures"),
    Option("--verbose", help="report every hunk"),
    usage="[FILE [PATCH]]",
    failure_status=2,
)
def patch(call: Call) -> None:
    options = call.options
    if len(call.args) > 2:
        raise UsageError(f"{call.args[2]}: extra operand", 2)
    if options.directory is not None:
        call.fs = call.fs.view()
        try:
            call.fs.chdir(options.directory)
        except OSError as error:
            raise Failure(f"**** Can't change to directory {quoted(options.directory)} : {error.strerror}", 2) from None
    source = call.args[1] if len(call.args) > 1 else options.input
    try:
        data = call.input(source if source == "-" else _located(call, source)).read()
    except OSError as error:
        raise Failure(f"**** Can't open patch file {quoted(source)} : {error.strerror}", 2) from None
    output = None if options.output is None or options.dry_run else options.output
    if output == "-":
        call.stdout, destination = call.stderr, call.stdout
    elif output is not None:
        destination = call.open(_located(call, output), "w")
    reader, written = PatchReader(call, data, needs_names=not call.args), set[str]()
    if (header := reader.next_header()) is None and data:
        raise Failure("**** Only garbage was found in the patch input.", 2)
    while header:
        result = FilePatch(call, reader, header, written).run()
        if output is not None:
            destination.write(result)
        header = reader.next_header()
    if options.verbose:
        call.print("done")


def _located(call: Call, path: str) -> str:
    """Streams are opened from the shell's working folder, which -d leaves alone."""
    return posixpath.join(call.options.directory or "", path)


class FilePatch:
    """The part of a patch that is for one file. `written` holds the backups and rejects that this run has made."""

    def __init__(self, call: Call, reader: PatchReader, header: Header, written: set[str]) -> None:
        self.call = call
        self.fs = call.fs
        self.options = call.options
        self.reader = reader
        self.header = header
        self.written = written
        self.reverse: bool = call.options.reverse
        self.skipping = self.mismatch = False
        self.rejects: list[bytes] = []
        self.count = 0

    def run(self) -> bytes:
        """Patch the file, and give its new contents."""
        header = self.header
        source = self.call.args[0] if self.call.args else self._best_name()
        if source is not None:
            self._check_direction(source)
        self._introduce(source)
        unwanted = source is None or self.skipping
        if source is None or unwanted or not self._is_patchable(source):
            self.skipping, self.call.status = True, 1
            self._apply_hunks(Draft(self.call, b""))
            self._report_rejects(None if unwanted else source)
            return b""
        target = source
        if header.git_action in ("rename", "copy") and not self.call.args:
            target = header.names[not self.reverse] or source
        self._announce(source, target)
        node = self.fs.lookup(source, follow=False)
        before = encode(node.target) if isinstance(node, Link) else self.fs.read_bytes(source) if node else b""
        self._apply_hunks(draft := Draft(self.call, before))
        after = draft.result()
        if not self.skipping and self.options.output is None:
            self._save(source, target, before, after)
        self._report_rejects(target if self.options.output is None else self.options.output)
        return b"" if self.skipping else after

    def _say(self, message: str) -> None:
        if not self.options.silent:
            self.call.print(message)

    def _best_name(self) -> str | None:
        """Of the names that exist the shortest; or, for a patch that makes its file, of all."""
        header = self.header
        names = [name for name in header.names if name] or [name for name in [header.index] if name]
        for name in dict.fromkeys(names):
            if name.startswith("/") or ".." in name.split("/"):
                self.call.print(f"Ignoring potentially dangerous file name {quoted(name)}")
                names = [other for other in names if other != name]
        present = [name for name in names if self.fs.lookup(name, follow=False)]
        if present and header.git_action in ("rename", "copy"):
            return present[-1 if self.reverse else 0]
        candidates = present or (names if any(header.states) else [])
        best = min(candidates, key=lambda name: (name.count("/"), len(base_name(name)), len(name)), default=None)
        return best if present or header.states[self.reverse] or header.states[not self.reverse] == ABSENT else None

    def _check_direction(self, path: str) -> None:
        """Notice a patch that would make a file that is there, or remove one that is not."""
        node = self.fs.lookup(path, follow=False)
        before, after = self.header.states[:: -1 if self.reverse else 1]
        if node and node.size:
            problem = "create the file {},\nwhich already exists" * (before == ABSENT)
        elif node:
            problem = "empty out the file {},\nwhich is already empty" * (after == EMPTY and before != ABSENT)
        else:
            problem = "delete the file {},\nwhich does not exist" * bool(after and not before)
        if problem:
            when = ", when reversed," * self.reverse
            self.reverse ^= self._may_reverse(f"The next patch{when} would {problem.format(quoted(path))}!")

    def _may_reverse(self, finding: str) -> bool:
        options = self.options
        if options.forward:
            self.call.print(f"{finding}  Skipping patch.")
        elif options.force:
            self._say(f"{finding}  Applying it anyway.")
            return False
        elif options.batch:
            self.call.print(f"{finding}  {'Ignoring' if self.reverse else 'Assuming'} -R.")
            return True
        else:
            self.call.print(f"{finding}  {'Ignore' if self.reverse else 'Assume'} -R? [n] \nApply anyway? [n] ")
            self._say("Skipping patch.")
        self.skipping = True
        return False

    def _introduce(self, source: str | None) -> None:
        header, options = self.header, self.options
        if options.verbose:
            form = {"context": "new-style context", "": "unified"}.get(header.form, header.form)
            first = header.line_number == len(header.text) + 1
            self.call.print(f"Hmm...  {'Looks' if first else 'The next patch looks'} like a {form} diff to me...")
        if self.reader.indent:
            self._say(f"(Patch is indented {self.reader.indent} space{'s' * (self.reader.indent > 1)}.)")
        if header.has_crlf:
            self._say("(Stripping trailing CRs from patch; use --binary to disable.)")
        if source is None:
            self._say(f"can't find file to patch at input line {header.line_number}")
            if header.form != "normal":
                advice = "should have used the" if options.strip is None else "used the wrong"
                self._say(f"Perhaps you {advice} -p or --strip option?")
        if header.text and (source is None or options.verbose):
            leading = b"".join(b"|" + line for line in header.text)
            self.call.stdout.write(b"The text leading up to this was:\n" + RULE + leading + RULE)
        if source is None and (options.force or options.batch):
            self.call.print("No file to patch.  Skipping patch.")
        elif source is None:
            self.call.print("File to patch: \nSkip this patch? [y] ")
            self._say("Skipping patch.")

    def _is_patchable(self, path: str) -> bool:
        node = self.fs.lookup(path, follow=False)
        if self.header.git_action == "binary":
            self.call.print(f"File {quoted(path)}: git binary diffs are not supported.")
            return False
        if node and not isinstance(node, Link if LINK_MODE in self.header.modes else File):
            self.call.print(f"File {quoted(path)} is not a regular file -- refusing to patch")
            return False
        if node and not node.mode & 0o200 and self.options.output is None:
            self.call.print(f"File {quoted(path)} is read-only; trying to patch anyway")
        return True

    def _announce(self, source: str, target: str) -> None:
        options = self.options
        shown = target if options.output is None else options.output
        origin = {"rename": "renamed", "copy": "copied"}.get(self.header.git_action, "read")
        kind = "symbolic link" if LINK_MODE in self.header.modes else "file"
        note = f" ({origin} from {source})" * (shown != source)
        self._say(f"{'checking' if options.dry_run else 'patching'} {kind} {quoted(shown)}{note}")
        if options.verbose:
            self.call.print("Using Plan A...")

    def _apply_hunks(self, draft: Draft) -> None:
        for hunk in self.reader.hunks(self.header.form):
            self.count += 1
            hunk, place, fuzz = self._place(draft, hunk.reversed() if self.reverse else hunk)
            shift = draft.growth
            line = (hunk.starts[0] if place is None else place) + shift + 1
            if place == 0 and draft.lines and self.header.states[self.reverse] == ABSENT:
                place = None
            if place is not None and not draft.apply(hunk, place):
                self.call.print("misordered hunks! output would be garbled")
                place = None
            if place is None:
                self.rejects.append(rejected(hunk, shift, self.header.form))
                if not self.skipping:
                    note = " (different line endings)" * draft.has_other_line_ends(hunk, line - 1)
                    self._say(f"Hunk #{self.count} FAILED at {line}{note}.")
                elif self.options.verbose:
                    self.call.print(f"Hunk #{self.count} ignored at {line}.")
            elif fuzz or draft.drift or self.options.verbose:
                offset = f" (offset {draft.drift} line{'s' * (draft.drift != 1)})" * bool(draft.drift)
                self._say(f"Hunk #{self.count} succeeded at {line}{f' with fuzz {fuzz}' * bool(fuzz)}{offset}.")
            self.mismatch |= place is None or bool(fuzz or draft.drift)

    def _place(self, draft: Draft, hunk: Hunk) -> tuple[Hunk, int | None, int]:
        """The hunk, turned round if that is how it fits; its place; and the fuzz that it needs."""
        may_turn = self.count == 1 and not self.options.force and self.reverse == self.options.reverse
        for fuzz in range(min(self.options.fuzz, max(hunk.before, hunk.after)) + 1):
            if self.skipping:
                break
            if (place := draft.locate(hunk, fuzz)) is not None:
                return hunk, place, fuzz
            self.mismatch = True
            if may_turn and (place := draft.locate(turned := hunk.reversed(), fuzz)) is not None:
                finding = "Unreversed" if self.reverse else "Reversed (or previously applied)"
                if self._may_reverse(f"{finding} patch detected!"):
                    self.reverse = not self.reverse
                    return turned, place, fuzz
        return hunk, None, 0

    def _save(self, source: str, target: str, before: bytes, after: bytes) -> None:
        fs, options = self.fs, self.options
        deletes = self.header.states[not self.reverse] == ABSENT
        if deletes and after:
            self._say(f"Not deleting file {quoted(target)} as content differs from patch")
            self.call.status = 1
        if options.dry_run:
            return
        node = fs.lookup(source, follow=False)
        if node is None and self.rejects:
            raise Failure(f"**** Can't reopen file {quoted(source)} : No such file or directory", 2)
        mode = node.mode if node else 0o666 & ~fs.umask
        if options.backup or (self.mismatch and options.backup_if_mismatch):
            suffix = options.suffix or ("" if options.prefix else ".orig")
            if (backup := (options.prefix or "") + target + suffix) not in self.written:
                self.written.add(backup)
                self._replace(backup, before, mode)
        new_mode = self.header.modes[not self.reverse]
        if not after and (deletes or options.remove_empty_files):
            self._remove(target)
        elif new_mode == LINK_MODE:
            self._replace(target, after, LINK_MODE)
        else:
            self._replace(target, after, new_mode & 0o777 or mode)
        if self.header.git_action == "rename" and source != target:
            self._remove(source)

    def _replace(self, path: str, data: bytes, mode: int) -> None:
        """Put a new file at `path`, so that other links to the old one keep its contents."""
        fs = self.fs
        fs.makedirs(posixpath.dirname(path) or ".")
        fs.tree.require(len(data) - (present.size if (present := fs.lookup(path, follow=False)) else 0))
        if present:
            fs.remove(path)
        if mode == LINK_MODE:
            fs.symlink(data.decode(errors="surrogateescape"), path)
        else:
            fs.write_bytes(path, data)
            fs.chmod(path, mode)

    def _remove(self, path: str) -> None:
        """Remove a file, and the folders that this leaves empty."""
        if self.fs.lookup(path, follow=False):
            self.fs.remove(path)
        try:
            while path := posixpath.dirname(path):
                self.fs.rmdir(path)
        except OSError:
            pass

    def _report_rejects(self, target: str | None) -> None:
        if not self.rejects:
            return
        self.call.status = 1
        outcome = "ignored" if self.skipping else "FAILED"
        message = f"{len(self.rejects)} out of {self.count} hunk{'s' * (self.count > 1)} {outcome}"
        if target is not None and not self.options.dry_run and self.options.reject_file != "-":
            path = self.options.reject_file or f"{target}.rej"
            message += f" -- saving rejects to file {quoted(path)}"
            header, order = self.header, -1 if self.reverse else 1
            marks = ("---", "+++") if header.form == "unified" else ("***", "---")
            sides = zip(marks, header.names[::order], header.stamps[::order], strict=True)
            title = "".join(f"{mark} {name or '/dev/null'}{stamp}\n" for mark, name, stamp in sides)
            self.call.open(_located(self.call, path), "a" if path in self.written else "w").write(
                encode(title) + b"".join(self.rejects)
            )
            self.written.add(path)
        self.call.print(message)
