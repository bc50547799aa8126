"""less and more, as they act when their output is not a terminal: they copy."""

from __future__ import annotations

from vcli.core.options import Option
from vcli.core.verb import verb

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.core.call import Call
    from vcli.core.streams import Channel

_RULE = ":" * 14


def _copy(call: Call, source: Channel) -> None:
    for chunk in source.chunks():
        call.stdout.write(chunk)


@verb("less", "Print files", Option(*"-e -E -F -i -I -m -M -n -N -r -R -S -X".split(), help="no effect"))
def less(call: Call) -> int:
    for source in call.inputs([arg for arg in call.args if not arg.startswith("+")]):
        _copy(call, source)
    return 0


@verb("more", "Print stdin, and then files under their names")
def more(call: Call) -> None:
    if not (call.args and call.stdin.stream.is_terminal):
        _copy(call, call.stdin)
    for path in call.args:
        if call.fs.is_dir(path):
            call.print(f"\n*** {path}: directory ***\n")
            continue
        for source in call.inputs([path], status=0, wording="cannot open {name}: {reason}"):
            call.print(f"{_RULE}\n{path}\n{_RULE}")
            _copy(call, source)
