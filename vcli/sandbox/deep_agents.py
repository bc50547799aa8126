"""A Shell as a sandbox back end of deepagents, whose own `BaseSandbox` needs a python3 inside."""

from __future__ import annotations

import errno
import shlex
from base64 import b64encode
from collections.abc import Iterator
from copy import copy
from types import ModuleType
from typing import TYPE_CHECKING, Any

from vcli.core.walk import child_path, walk
from vcli.fs.nodes import Directory, File
from vcli.lib.text import encode
from vcli.limits import Budget, LimitExceeded

if TYPE_CHECKING:
    from vcli.sandbox.shell import Shell

_CODES = {errno.ENOENT: "file_not_found", errno.EISDIR: "is_directory", errno.EACCES: "permission_denied"}


def backend_over(shell: Shell, deepagents: ModuleType) -> Any:
    backends = deepagents.backends
    kind = type("ShellBackend", (_Operations, backends.protocol.SandboxBackendProtocol), {})
    return kind(shell, backends.protocol, backends.utils)


class _Operations:
    """deepagents names the methods and their parameters. A failure is a result with an `error`."""

    def __init__(self, shell: Shell, results: Any, helpers: Any) -> None:
        self._shell, self._results, self._helpers = shell, results, helpers

    @property
    def id(self) -> str:
        return f"vcli-{id(self._shell):x}"

    def execute(self, command: str, *, timeout: int | None = None) -> Any:
        """`timeout` comes from the model, so it can only shorten the shell's own limit."""
        output = bytearray()
        limits = copy(self._shell.session.limits)
        limits.seconds = min(limits.seconds, timeout) if timeout and timeout > 0 else limits.seconds
        result = self._shell.run_on(Budget(limits), command, on_output=lambda stream, data: output.extend(data))
        return self._results.ExecuteResponse(output.decode("utf-8", "replace"), result.status)

    def ls(self, path: str) -> Any:
        try:
            return self._results.LsResult(
                entries=[self._about(child_path(path, name)) for name in self._shell.fs.listdir(path)]
            )
        except (OSError, LimitExceeded) as error:
            return self._results.LsResult(error=_said(error))

    def read(self, file_path: str, offset: int = 0, limit: int = 2000) -> Any:
        try:
            data = self._shell.fs.read_bytes(file_path)
            return self._helpers.slice_read_response({"content": data.decode(), "encoding": "utf-8"}, offset, limit)
        except UnicodeDecodeError:
            return self._results.ReadResult(file_data={"content": b64encode(data).decode(), "encoding": "base64"})
        except (OSError, LimitExceeded) as error:
            return self._results.ReadResult(error=_said(error))

    def write(self, file_path: str, content: str) -> Any:
        try:
            self._shell.write(file_path, content)
        except (OSError, LimitExceeded) as error:
            return self._results.WriteResult(error=_said(error))
        return self._results.WriteResult(path=file_path)

    def edit(self, file_path: str, old_string: str, new_string: str, replace_all: bool = False) -> Any:
        """The model is shown a file's lines with bare newlines, and the file keeps its own."""
        fs = self._shell.fs
        try:
            with fs.tree.lock:
                text = fs.read_text(file_path)
                if "\r\n" in text and text.count("\r\n") == text.count("\n"):
                    old_string, new_string = (
                        each.replace("\r\n", "\n").replace("\n", "\r\n") for each in (old_string, new_string)
                    )
                edited = self._helpers.perform_string_replacement(text, old_string, new_string, replace_all)
                if isinstance(edited, str):
                    return self._results.EditResult(error=edited)
                fs.write_text(file_path, edited[0])
        except (OSError, LimitExceeded) as error:
            return self._results.EditResult(error=_said(error))
        return self._results.EditResult(path=file_path, occurrences=edited[1])

    def delete(self, file_path: str) -> Any:
        result = self._shell.run(f"command rm -r -- {shlex.quote(file_path)}")
        return (
            self._results.DeleteResult(error=result.stderr)
            if result.status
            else self._results.DeleteResult(path=file_path)
        )

    def glob(self, pattern: str, path: str | None = None) -> Any:
        try:
            return self._results.GlobResult(matches=list(map(self._about, self._files(path, pattern))))
        except (OSError, ValueError, LimitExceeded) as error:
            return self._results.GlobResult(error=_said(error))

    def grep(
        self, pattern: str, path: str | None = None, glob: str | None = None, *, max_count: int | None = None
    ) -> Any:
        matches: list[dict[str, object]] = []
        try:
            for match in (match for name in self._files(path, glob) for match in self._matches(name, encode(pattern))):
                if len(matches) == max_count:
                    return self._results.GrepResult(matches=matches, truncated=True)
                matches.append(match)
        except (OSError, ValueError, LimitExceeded) as error:
            return self._results.GrepResult(error=_said(error))
        return self._results.GrepResult(matches=matches)

    def upload_files(self, files: list[tuple[str, bytes]]) -> list[Any]:
        responses = [self._results.FileUploadResponse(path) for path, _ in files]
        for response, (path, data) in zip(responses, files, strict=True):
            try:
                self._shell.write(path, data)
            except OSError as error:
                response.error = _CODES.get(error.errno or 0) or _said(error)
        return responses

    def download_files(self, paths: list[str]) -> list[Any]:
        responses = [self._results.FileDownloadResponse(path) for path in paths]
        for response in responses:
            try:
                response.content = self._shell.fs.read_bytes(response.path)
            except OSError as error:
                response.error = _CODES.get(error.errno or 0) or _said(error)
        return responses

    def _files(self, path: str | None, glob: str | None) -> Iterator[str]:
        """Folders that cannot be read are passed over."""
        fs = self._shell.fs
        top = fs.realpath(path or fs.cwd)
        is_one_file = not isinstance(fs.stat(top), Directory)
        is_wanted = self._helpers.compile_grep_include_glob(glob) if glob else lambda name: True
        for entry in walk(fs, Budget(self._shell.session.limits), top, lambda path, error: None):
            if isinstance(entry.node, File) and is_wanted(
                entry.name if is_one_file else entry.path[len(top) :].lstrip("/")
            ):
                yield entry.path

    def _matches(self, path: str, wanted: bytes) -> Iterator[dict[str, object]]:
        try:
            data = self._shell.fs.read_bytes(path)
        except PermissionError:
            return
        for number, line in enumerate(data.splitlines() if wanted in data and b"\0" not in data else (), 1):
            if wanted in line:
                yield {"path": path, "line": number, "text": line.decode("utf-8", "replace")}

    def _about(self, path: str) -> dict[str, object]:
        node = self._shell.fs.lookup(path) or self._shell.fs.stat(path, follow=False)
        is_folder = isinstance(node, Directory)
        return {"path": path + "/" * is_folder, "is_dir": is_folder, "size": 0 if is_folder else node.size}


def _said(error: BaseException) -> str:
    return f"Error: {error.filename}: {error.strerror}" if isinstance(error, OSError) else f"Error: {error}"
