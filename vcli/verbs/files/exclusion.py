"""The --exclude patterns of diff, du and tar."""

from __future__ import annotations

from vcli.lib.globs import compile_glob
from vcli.lib.text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from vcli.core.call import Call


class Exclusion:
    """A pattern may match the whole path or, unless `anchored`, all that follows any slash in it."""

    def __init__(
        self,
        call: Call,
        patterns: Sequence[str],
        files: Sequence[str] = (),
        anchored: bool = False,
        ignore_case: bool = False,
    ) -> None:
        listed = [decode(line.rstrip()) for name in files for line in call.input(name).lines() if line.strip()]
        texts = [start + pattern for pattern in [*patterns, *listed] for start in ("", "*/")[: 2 - anchored]]
        self._globs = [compile_glob(text, ignore_case=ignore_case) for text in texts]
        self._budget = call.budget

    def matches(self, path: str) -> bool:
        return any(glob.matches(path, self._budget) for glob in self._globs)
