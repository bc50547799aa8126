"""Regular expressions of every flavour, with POSIX's longest match and without runaway backtracking.

`parser` reads a pattern into a `tree`. `analysis` says whether Python's `re` would give the right match, and on how
long a text it is sure to be quick. There `translate` writes the tree for `re`; elsewhere `machine` runs it.
`pattern` makes that choice at each call, and `lines`, `scanning` and `blocks` work on many lines at once.
"""

from vcli.lib.regex.pattern import Match, Regex, compile_regex
from vcli.lib.regex.tree import RegexError

__all__ = ["Match", "Regex", "RegexError", "compile_regex"]
