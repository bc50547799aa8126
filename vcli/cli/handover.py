"""The work of a run that has ended: it is applied, or else kept, and the operator is told where."""

from __future__ import annotations

import os
import re
import shlex
import sys
from collections.abc import Callable
from contextlib import suppress

from vcli.cli.repl.person import Person
from vcli.cli.repl.styles import harmless
from vcli.cli.stdio import Output, is_terminal
from vcli.cli.summary import coloured_diff, say, summarise
from vcli.core.options import Options
from vcli.core.pipe import BrokenPipe
from vcli.fs.nodes import File
from vcli.fs.tree import Tree
from vcli.host.apply import ApplyError
from vcli.host.keeping import Contents, is_stream, keep_privately, write_patch
from vcli.host.signals import handling
from vcli.lib.problems import SetupError
from vcli.lib.text import decode, encode
from vcli.limits import NEVER, Budget, LimitExceeded, Limits
from vcli.sandbox.changes import Changes
from vcli.sandbox.patch import file_patch
from vcli.sandbox.shell import Shell

PATCH, FILES = "changes.patch", "files"
_OF_GIT = re.compile(r"/\.git(/(?!hooks/)|$)", re.IGNORECASE)  # a kept folder must not become a repository


class Handover:
    """`made` are files outside the mounts. `save` brings --state up to date."""

    def __init__(self, shell: Shell, options: Options, made: dict[str, File], save: Callable[[], None] | None) -> None:
        self._shell = shell
        self._options = options
        self._made = made
        self._save = save
        self._has_failed = False

    def run(self, has_succeeded: bool, person: Person | None) -> bool:
        """`person` is given if they can be asked. False if the work could not be kept as the flags say."""
        options, changes = self._options, self._changes()
        is_saved = self._saved()
        files = self._made | _files_apart(changes, self._shell.fs.tree)
        summarise(changes)
        is_patched, is_applied = bool(options.patch) and self._write_patch(changes), False
        if changes and options.apply and (is_approved(person, changes) if person else has_succeeded):
            is_applied = apply(changes)
            self._has_failed |= not is_applied
            is_saved = self._saved() if is_applied else is_saved
        needs_patch = bool(changes and changes.root) and not (is_patched or is_applied)
        why = "not applied, since the run did not succeed" if options.apply and not has_succeeded else "not applied"
        if needs_patch and is_saved:
            say(
                f"{why}. The changes are kept in {options.state}: give that --state again, with --patch FILE or --apply"
            )
        if is_saved and (aside := [path for path in changes.aside if path in files]):
            say(f"files of programs that git ignores are kept only in {options.state}:", aside)
        if not is_saved and (needs_patch or files):
            self._keep(changes if needs_patch else None, files, why)
        if (is_patched or (needs_patch and not is_saved)) and not is_applied and changes.only_applied:
            say("only --apply carries these, and a patch does not:", changes.only_applied)
        return not self._has_failed

    def _changes(self) -> Changes:
        try:
            return self._shell.changes()
        except (Exception, LimitExceeded) as error:  # as when a container is lost
            self._fail(f"the latest changes could not be fetched: {error}")
            return Changes(self._shell.fs.tree)

    def _saved(self) -> bool:
        if self._options.state and self._save:
            with suppress(SetupError):  # the run's last save will fail too, and say why
                self._save()
                return True
        return False

    def _write_patch(self, changes: Changes) -> bool:
        path = self._options.patch
        if not changes and not is_stream(path) and os.path.isfile(path) and os.path.getsize(path):
            say(f"nothing changed, so {path} is left as it was")
            return True
        try:
            earlier = write_patch(path, changes.patch_parts)
        except (OSError, MemoryError) as error:
            self._fail(f"cannot write {path}: {getattr(error, 'strerror', 'out of memory')}")
            return False
        say(f"wrote {path}: {_how_to_apply(changes, path)}" if changes else f"nothing changed, so {path} is empty")
        if earlier:
            say(f"the earlier {path} is now {earlier}")
        return True

    def _keep(self, changes: Changes | None, files: dict[str, File], why: str) -> None:
        contents = {FILES + path: _contents_of(node) for path, node in files.items()}
        runnable = {FILES + path for path, node in files.items() if node.mode & 0o100}
        try:
            folder = keep_privately(contents | ({PATCH: changes.patch_parts} if changes else {}), runnable)
        except OSError as error:
            self._fail(f"the work cannot be saved: {error.strerror}. It follows as a patch")
            _print_patch(changes, files)
            return
        if changes:
            patch = os.path.join(folder, PATCH)
            hint = "" if self._options.patch or self._options.apply else ", or give --patch FILE or --apply next time"
            say(f"{why}. The changes are kept in {patch}: {_how_to_apply(changes, patch)}{hint}")
        if files:
            kept = [os.path.join(folder, FILES, *path.split("/")) for path in files]
            say("files that are no part of a mounted folder's changes are kept as:", kept)

    def _fail(self, why: str) -> None:
        self._has_failed = True
        say(why)


def apply(changes: Changes) -> bool:
    try:
        changes.apply()
    except ApplyError as error:
        say(str(error))
        return False
    say(f"applied to {changes.root}")
    return True


def is_approved(person: Person, changes: Changes) -> bool:
    def decline(number: int) -> None:
        raise KeyboardInterrupt

    try:
        with handling(decline):
            question = f"Write this to {changes.root}?"
            return person.agrees(question, Budget(Limits(seconds=NEVER)), above=coloured_diff(changes, True))
    except (KeyboardInterrupt, OSError, BrokenPipe):
        return False


def _files_apart(changes: Changes, tree: Tree) -> dict[str, File]:
    """What programs made that git ignores, and what was written at a hidden path or to a source that is no folder."""
    paths = [*changes.aside, *(change.path for change in changes if not change.mount.source.root)]
    paths += sorted(path for path in changes.on_hidden_paths if not _OF_GIT.search(path))
    return {path: node for path in paths if isinstance(node := tree.nodes.get(path), File) and not node.original}


def _contents_of(node: File) -> Contents:
    return lambda: [node.data]


def _print_patch(changes: Changes | None, files: dict[str, File]) -> None:
    new_files = [file_patch(path[1:], path[1:], None, node, b"") for path, node in files.items()]
    patch = b"".join([changes.patch() if changes else b"", *new_files])
    with suppress(OSError, BrokenPipe):
        Output(sys.stderr).write(encode(harmless(decode(patch))) if is_terminal(sys.stderr) else patch)


def _how_to_apply(changes: Changes, patch: str) -> str:
    file = "FILE" if is_stream(patch) else shlex.quote(os.path.abspath(patch))
    return f"use `git -C {shlex.quote(changes.root or '.')} apply {file}`"
