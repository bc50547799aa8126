"""GNU bc: `parser` makes trees, `interpreter` runs them on `numbers`, and `library` is what `-l` adds."""

from vcli.verbs.maths.bc.command import bc

__all__ = ["bc"]
