"""sdiff, without its merging by hand: diff's two columns under other letters."""

from __future__ import annotations

from vcli.core.call import Call
from vcli.core.options import Option
from vcli.core.verb import verb
from vcli.verbs.compare.diff import diff

_SAME_AS_DIFFS = {
    "-s": "--suppress-common-lines",
    "-l": "--left-column",
    "-i": "--ignore-case",
    "-b": "--ignore-space-change",
    "-W": "--ignore-all-space",
    "-B": "--ignore-blank-lines",
    "-t": "--expand-tabs",
}


@verb(
    "sdiff",
    "Show two files side by side",
    Option("-w", "--width", value="N", default="130", help="the width of a line"),
    *(
        Option(letter, flag, dest="flags", const=flag, repeat=True, help="as for diff")
        for letter, flag in _SAME_AS_DIFFS.items()
    ),
    usage="OLD NEW",
    failure_status=2,
)
def sdiff(call: Call) -> int:
    return diff.run(call.process, call.name, ["-y", "-W", call.options.width, *call.options.flags, "--", *call.args])
