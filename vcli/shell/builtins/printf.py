"""`printf`."""

from __future__ import annotations

from vcli.lib.bash_printf import Printer
from vcli.lib.problems import Failure
from vcli.shell import variables
from vcli.shell.builtins import Misuse, builtin, parse_flags
from vcli.shell.expansion.characters import in_locale
from vcli.syntax.words import is_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.process import Process


@builtin("printf", "Print the arguments in a format, or store that in a variable", "[-v var] format [arguments]", True)
def printf(sh: Process, args: list[str]) -> int:
    flags, args = parse_flags(args, "v:") if args and args[0].startswith("-") else ({}, args)
    if "v" in flags and not variables.split_reference(flags["v"]):
        raise Failure(f"`{flags['v']}': not a valid identifier", 2)
    if not args:
        raise Misuse
    template, *values = args
    if not all(map(str.isascii, values)):
        values = [in_locale(sh, value) for value in values]
    printer = Printer(values, sh.budget, sh.environment() if ")T" in template else {})
    text = printer.format(template)
    for message in printer.messages:
        sh.complain(f"printf: {message}")
    if "v" in flags:
        variables.assign(sh, flags["v"], text.partition("\0")[0])
    elif text:
        sh.write(text)
    for name, count in printer.counts.items():
        if is_name(name):
            variables.assign(sh, name, str(count))
        elif name:
            raise Failure(f"`{name}': not a valid identifier")
    return printer.status
