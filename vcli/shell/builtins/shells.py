"""`bash` and `sh`: this interpreter again, in a new shell."""

from __future__ import annotations

from vcli.core.streams import CLOSED, BytesSource, Channel
from vcli.lib.problems import Failure
from vcli.lib.text import decode, encode
from vcli.shell import variables
from vcli.shell.builtins import builtin
from vcli.shell.builtins.flow import find_script, read_script, source
from vcli.shell.builtins.settings import apply_options, switch
from vcli.shell.commands import compile_lazily
from vcli.shell.endings import run_to_end
from vcli.shell.functions import Function
from vcli.shell.interpreter import run_script
from vcli.shell.options import SET_OPTIONS, SHOPT_OPTIONS
from vcli.shell.process import Process
from vcli.shell.programs import is_binary
from vcli.shell.values import DEFAULT_PATH, Variable
from vcli.syntax.parser import Parser
from vcli.syntax.tree import FunctionDefinition
from vcli.syntax.words import ParseError

_USAGE = "[-abefhilnruvxCE] [-o option] [-O shopt] [-c command | -s | file] [arg ...]"
_LONG_OPTIONS = {"--login": "login_shell", "--posix": "posix", "--restricted": "restricted", "--verbose": "verbose"}
_IGNORED = ("--noprofile", "--noediting")


class SharedInput(BytesSource):
    """A script that comes on stdin. What its commands read from there is no longer part of the script."""

    __slots__ = ("_end", "_left", "text")

    def __init__(self, data: bytes) -> None:
        super().__init__(data.replace(b"\0", b""))
        self.text = decode(self.buffer)
        self._left = len(self.text)  # the characters after `_end`, which counts bytes
        self._end = 0

    def skip_to(self, left: int) -> None:
        """The parser has read all but the last `left` characters."""
        if left < self._left and self.buffer:
            self._end += len(encode(self.text[-self._left : -left or None]))
            self.position, self._left = self._end, left

    def left(self) -> int:
        """How many characters the commands have left."""
        self._left = self._left - len(decode(self.buffer[self._end : self.position])) if self.buffer else 0
        self._end = self.position
        return self._left


def _new_shell(parent: Process, name: str) -> Process:
    """It inherits exported variables and functions, ignored signals, descriptors and the directory."""
    env = parent.environment()
    sh = Process(parent.registry, parent.fs.view(), env)
    sh.fds, sh.budget, sh.script, sh.depth = dict(parent.fds), parent.budget, parent.script, parent.depth
    sh.functions = {name: function for name, function in parent.functions.items() if f"BASH_FUNC_{name}%%" in env}
    for variable, text in env.items():
        if variable.startswith("BASH_FUNC_") and variable.endswith("%%") and variable[10:-2] not in sh.functions:
            _import_function(sh, variable[10:-2], text)
    sh.name, sh.resources = parent.program_name or name, parent.resources
    if parent.given_environment is not None and (starter := parent.parent):
        sh.traps, sh.pid, sh.parent, sh.signals = parent.traps, parent.pid, starter, parent.signals
        sh.variables["PPID"] = Variable(str(starter.pid), "ir")
    if (job := parent.job) and job.runs(parent.at) and job.receiver is job.process:
        job.receiver, sh.pid = sh, job.pid
    sh.shell_pid = sh.pid
    if "POSIXLY_CORRECT" in env:
        switch(sh, "posix", True)
    if "PATH" not in env:
        sh.variables["PATH"] = str(DEFAULT_PATH.value)
    for variable, known in (("SHELLOPTS", SET_OPTIONS), ("BASHOPTS", SHOPT_OPTIONS)):
        if variable in env:
            sh.set_options(sh.options | known.intersection(env[variable].split(":")))
    if name == "sh":  # which is dash on Debian
        sh.set_options(sh.options | {"xpg_echo", "expand_aliases", "inherit_errexit"})
    return sh


def _import_function(sh: Process, name: str, text: str) -> None:
    """One that came through the environment alone. Text that is more than its definition is ignored."""
    try:
        definition = Parser(f"{name} {text}", sh.budget).next_command()
    except ParseError:
        return
    if isinstance(definition, FunctionDefinition) and definition.name == name:
        sh.functions[name] = Function(definition, compile_lazily(definition.body), "environment", "x")


def _start(parent: Process, name: str, args: list[str]) -> int:
    sh = _new_shell(parent, name)
    try:
        args, rc_file = _apply_long_options(sh, args)
        if args[:1] == ["--version"]:
            sh.write(f"GNU bash, version {sh.variables['BASH_VERSION']} (x86_64-pc-linux-gnu)\n")
            return 0
        if name == "rbash":
            switch(sh, "restricted", True)
        script = _choose_script(sh, args)
        sh.first_arguments = sh.arguments
        if "restricted" in sh.options:
            switch(sh, "restricted_shell", True)
    except Failure as failure:
        sh.write_error(f"{sh.name}: {failure}\n")
        return failure.status

    def work(sh: Process) -> int:
        startup = rc_file if "interactive" in sh.options else variables.get(sh, "BASH_ENV")
        if startup and name == "bash" and sh.fs.is_file(startup):
            source.run(sh, "source", [startup])
        return run_script(sh, script) if isinstance(script, str) else run_script(sh, script.text, script)

    return run_to_end(sh, work)


def _apply_long_options(sh: Process, args: list[str]) -> tuple[list[str], str]:
    """Gives the other arguments, and the file that an interactive shell is to read first."""
    rc_file = (variables.get(sh, "HOME") or "") + "/.bashrc"
    while args and args[0].startswith("--") and args[0] not in ("--", "--version"):
        sh.budget.tick()
        option, *args = args
        if option in _LONG_OPTIONS:
            switch(sh, _LONG_OPTIONS[option], True)
        elif option in ("--rcfile", "--init-file") and args:
            rc_file, *args = args
        elif option == "--norc":
            rc_file = ""
        elif option not in _IGNORED:
            raise Failure(f"{option}: invalid option", 2)
    return args, rc_file


def _choose_script(sh: Process, args: list[str]) -> str | SharedInput:
    """Set the new shell's options and parameters, and give what it is to run."""
    args, letters = apply_options(sh, args, "csilO")
    args = args[1:] if args[:1] in (["-"], ["--"]) else args
    if "i" in letters:
        sh.set_options(sh.options | {"interactive", "expand_aliases", "emacs"})
        history = sh.environment().get("HOME", "") + "/.bash_history"
        sh.variables = {"PS1": "\\s-\\v\\$ ", "PS2": "> ", "HISTFILE": history, **sh.variables}
    if "l" in letters:
        switch(sh, "login_shell", True)
    if "c" in letters:
        if not args:
            raise Failure("-c: option requires an argument", 2)
        sh.name, *sh.arguments = args[1:] or [sh.name]
        return args[0]
    if "s" in letters or not args:
        sh.invocation, sh.arguments = "s", args
        try:
            sh.fds[0] = shared = SharedInput(Channel(sh.fds.get(0, CLOSED), sh.budget).read())
        except OSError:
            return ""
        return shared
    path, *sh.arguments = args
    sh.invocation, sh.file = "", path if sh.fs.exists(path) else find_script(sh, path)
    try:
        text = read_script(sh, sh.file)
    except OSError as error:
        status = 2 if sh.name == "sh" else 127 if isinstance(error, FileNotFoundError) else 126
        raise Failure(f"{path}: {error.strerror}", status) from None
    sh.name = path
    if is_binary(encode(text[:80])):
        raise Failure(f"{path}: cannot execute binary file", 126)
    return text


@builtin("bash", "Run a command line, a file or stdin in a new shell", _USAGE, is_program=True)
def bash(sh: Process, args: list[str]) -> int:
    return _start(sh, "bash", args)


@builtin("rbash", "The same as bash -r: no cd, no paths to commands, and no output to files", _USAGE, is_program=True)
def restricted_shell(sh: Process, args: list[str]) -> int:
    return _start(sh, "rbash", args)


@builtin("sh", "The same as bash, but its echo reads backslash escapes", _USAGE, is_program=True)
def posix_shell(sh: Process, args: list[str]) -> int:
    return _start(sh, "sh", args)
