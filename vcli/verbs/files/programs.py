"""What xargs and find share about running a command."""

from __future__ import annotations

from errno import EACCES, ENOENT

from vcli.core.walk import base_name
from vcli.fs.tree import os_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.core.call import Call

LINE_BYTES = 128 << 10  # in one command
BROKEN_PIPE = 141


def require_program(call: Call, name: str, folder: str | None = None) -> None:
    """Raise the OSError that starting `name` in `folder` would meet. Builtins such as cd are no programs."""
    verb = call.process.find_verb(base_name(name))
    if verb and getattr(verb, "is_program", True):
        return
    fs = call.fs.view()
    fs.chdir(folder or ".")
    paths = [name] if "/" in name else [f"{place or '.'}/{name}" for place in call.env.get("PATH", "").split(":")]
    nodes = [node for path in paths if (node := fs.lookup(path))]
    if not any(node.kind == "-" and node.mode & 0o100 for node in nodes):
        raise os_error(EACCES if nodes else ENOENT, name)
