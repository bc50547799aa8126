"""`printf`."""

from __future__ import annotations

from vcli.core.bash_printf import bash_printf
from vcli.core.options import Failure
from vcli.shell import variables
from vcli.shell.builtins import Misuse, builtin, parse_flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.process import Process


@builtin("printf", "Print the arguments in a format, or store that in a variable", "[-v var] format [arguments]", True)
def printf(sh: Process, args: list[str]) -> int:
    flags, args = parse_flags(args, "v:")
    if "v" in flags and not variables.split_reference(flags["v"]):
        raise Failure(f"`{flags['v']}': not a valid identifier", 2)
    if not args:
        raise Misuse
    template = args[0]
    text, messages, status = bash_printf(template, args[1:], sh.budget, sh.environment() if ")T" in template else {})
    for message in messages:
        sh.complain(f"printf: {message}")
    if "v" in flags:
        variables.assign(sh, flags["v"], text.partition("\0")[0])
    elif text:
        sh.write(text)
    return status
