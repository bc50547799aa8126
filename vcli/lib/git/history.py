"""What the git verb is shown of a mounted repository, and where it keeps what it adds."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    from vcli.lib.git.index import Index
    from vcli.lib.git.objects import Entry
    from vcli.limits import Budget

    class History(Protocol):
        """Read-only, and with nothing in it that the mount hides, whatever is asked. Paths start at its root."""

        prefix: str  # of the mounted folder, as "src/app/"; empty where that is the root
        refs: dict[str, str]  # each name, HEAD too, to an id or to "ref: NAME"
        config: list[tuple[str, str]]

        @property
        def index(self) -> Index: ...

        def read(self, name: str) -> bytes | None:
            """A ref's log, `shallow`, `MERGE_MSG`, `info/exclude`, or `user-exclude` for the user's ignore file.

            Also the `.gitignore` and `.gitattributes` of the folders above the mounted one.
            """

        def object(self, oid: str, budget: Budget) -> tuple[str, bytes] | None:
            """Its kind and contents. None where it is missing or hidden."""

        def tree(self, oid: str, path: str, budget: Budget) -> dict[str, Entry] | None:
            """The entries of the tree that is expected at `path`, which is empty or ends in a slash."""

        def has_shown(self, oid: str) -> bool:
            """Whether this tree or blob has been met at a path that is not hidden."""

        def starting_with(self, digits: str, budget: Budget) -> list[str]: ...

        def short_length(self, oid: str, least: int | None) -> int:
            """How many digits tell it from all others: at least `least`, or what the repository's size calls for."""


STORES = "/var/git"  # the git folder for the mounted folder /work is /var/git/work/.git
NOT_CARRIED = "not-carried"  # in such a git folder: a line for each commit that was made there
