"""`bash` and `sh`: this interpreter again, in a new shell."""

from __future__ import annotations

from vcli.core.options import Failure
from vcli.core.streams import CLOSED, Channel
from vcli.core.text import decode
from vcli.shell.builtins import builtin
from vcli.shell.builtins.flow import find_script, read_script
from vcli.shell.builtins.settings import apply_options, switch
from vcli.shell.interpreter import deeper, run_script, run_to_end
from vcli.shell.programs import new_shell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.process import Process

_USAGE = "[-abefhnuvxCE] [-o option] [-O shopt] [-c command | -s | file] [arg ...]"
_IGNORED = ("--norc", "--noprofile", "--login", "--noediting")


def _start(parent: Process, name: str, args: list[str]) -> int:
    sh = new_shell(parent)
    sh.name = name
    while args and args[0] in (*_IGNORED, "--posix", "--version"):
        option, *args = args
        if option == "--version":
            sh.write(f"GNU bash, version {sh.variables['BASH_VERSION']} (x86_64-pc-linux-gnu)\n")
            return 0
        if option == "--posix":
            switch(sh, "posix", True)
    if name == "sh":  # which is dash on Debian
        sh.set_options(sh.options | {"xpg_echo", "expand_aliases"})
    try:
        text = _choose_script(sh, args)
    except Failure as failure:
        sh.write_error(f"{name}: {failure}\n")
        return failure.status
    return deeper(sh, lambda sh: run_to_end(sh, lambda sh: run_script(sh, text)))


def _choose_script(sh: Process, args: list[str]) -> str:
    """Set the new shell's options and parameters, and give the text that it is to run."""
    args, letters = apply_options(sh, args, "csilO")
    args = args[1:] if args[:1] in (["-"], ["--"]) else args
    if "c" in letters:
        if not args:
            raise Failure("-c: option requires an argument", 2)
        sh.name, *sh.arguments = args[1:] or [sh.name]
        return args[0]
    try:
        if "s" in letters or not args:
            sh.invocation, sh.arguments = "s", args
            return decode(Channel(sh.fds.get(0, CLOSED), sh.budget).read())
        sh.name, *sh.arguments = args
        sh.invocation, sh.file = "", sh.name if sh.fs.exists(sh.name) else find_script(sh, sh.name)
        return read_script(sh, sh.file)
    except OSError as error:
        raise Failure(f"{sh.name}: {error.strerror}", 127 if isinstance(error, FileNotFoundError) else 126) from None


@builtin("bash", "Run a command line, a file or stdin in a new shell", _USAGE, is_program=True)
def bash(sh: Process, args: list[str]) -> int:
    return _start(sh, "bash", args)


@builtin("sh", "The same as bash, but its echo reads backslash escapes", _USAGE, is_program=True)
def posix_shell(sh: Process, args: list[str]) -> int:
    return _start(sh, "sh", args)
