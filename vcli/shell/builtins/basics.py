"""The builtins that nearly every script uses."""

from __future__ import annotations

from vcli.shell.builtins import builtin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.process import Process

colon = builtin(":", "Do nothing, and succeed", "[ARG]...")(lambda sh, args: 0)
true = builtin("true", "Succeed", is_program=True)(lambda sh, args: 0)
false = builtin("false", "Fail", is_program=True)(lambda sh, args: 1)


@builtin("echo", "Print the arguments; -n omits the newline, -e reads backslash escapes", "[-neE] [arg ...]", True)
def echo(sh: Process, args: list[str]) -> int:
    end, escapes = "\n", "xpg_echo" in sh.options
    while args and args[0][:1] == "-" and args[0] != "-" and not args[0][1:].strip("neE"):
        sh.budget.tick()
        end, choices = "" if "n" in args[0] else end, args[0].rstrip("n")
        escapes = escapes if choices == "-" else choices[-1] == "e"
        args = args[1:]
    text = " ".join(args)  # expansion has bounded their sum
    if escapes and "\\" in text:
        from vcli.lib.escapes import expand_echo

        text, stopped = expand_echo(text, sh.budget)
        end = "" if stopped else end
    sh.write(text + end)
    return 0
