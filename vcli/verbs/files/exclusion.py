"""The --exclude patterns of du and tar."""

from __future__ import annotations

from vcli.core.globs import compile_glob
from vcli.core.text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from vcli.core.call import Call


class Exclusion:
    """A pattern may match the whole path, or all that follows any slash in it."""

    def __init__(self, call: Call, patterns: Sequence[str], files: Sequence[str] = ()) -> None:
        listed = [decode(line.rstrip()) for name in files for line in call.input(name).lines() if line.strip()]
        self._globs = [compile_glob(start + pattern) for pattern in [*patterns, *listed] for start in ("", "*/")]
        self._budget = call.budget

    def matches(self, path: str) -> bool:
        return any(glob.matches(path, self._budget) for glob in self._globs)
