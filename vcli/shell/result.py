"""What came of one script."""

from __future__ import annotations


class Result:
    """`limit` names the field of Limits that stopped the script, or is "cancelled", or None.

    `stdout` and `stderr` are always safe to print: bytes that are not UTF-8 show as U+FFFD there.
    """

    __slots__ = ("limit", "status", "stderr_bytes", "stdout_bytes")

    def __init__(self, stdout_bytes: bytes, stderr_bytes: bytes, status: int, limit: str | None = None) -> None:
        self.stdout_bytes = stdout_bytes
        self.stderr_bytes = stderr_bytes
        self.status = status
        self.limit = limit

    @property
    def stdout(self) -> str:
        return self.stdout_bytes.decode("utf-8", "replace")

    @property
    def stderr(self) -> str:
        return self.stderr_bytes.decode("utf-8", "replace")

    def __repr__(self) -> str:
        return f"Result(stdout={self.stdout!r}, stderr={self.stderr!r}, status={self.status}, limit={self.limit!r})"
