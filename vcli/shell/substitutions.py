"""`$( )`, backquotes and `<( )`: the commands that expansion asks to have run."""

from __future__ import annotations

from vcli.core.streams import Capture, Channel
from vcli.lib.text import decode
from vcli.shell import commands, endings
from vcli.syntax import tree
from vcli.syntax.parser import Parser
from vcli.syntax.words import ParseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.shell.process import Process, Run

    Text = Callable[[Process], str]


def compile_substitution(part: tree.Part) -> Text:
    if isinstance(part, tree.ProcessSubstitution):
        from vcli.shell.background import compile_process_substitution

        return compile_process_substitution(commands.compile_lazily(part.body), reads=part.direction == "<")
    if isinstance(part, tree.Backquoted):
        return _compile_backquoted(part.text)
    assert isinstance(part, tree.CommandSubstitution)
    return _compile_captured(part.body)


def _compile_captured(body: tree.Command) -> Text:
    run = commands.compile_command(body)
    if isinstance(body, tree.Simple) and not body.words and not body.assignments:
        if [redirect.descriptor + redirect.operator for redirect in body.redirects] in (["<"], ["0<"]):
            run = commands.compile_redirected(tree.Redirected(body, body.redirects, body.line), _copy_input)
    return lambda sh: _substitute(sh, run)


def _compile_backquoted(text: str) -> Text:
    if text.lstrip().startswith("<") and "\n" not in text:
        try:
            return _compile_captured(Parser(text + ")").substituted_commands())
        except ParseError:
            pass  # running it will say so
    return lambda sh: _substitute(sh, lambda sh: sh.run_text(text, "command substitution", sh.at.line))


def _copy_input(sh: Process) -> int:
    """For `$(<file)`."""
    try:
        for data in Channel(sh.fds[0], sh.budget).chunks():
            sh.fds[1].write(data, sh.budget)
    except OSError:
        return 1
    return 0


def _substitute(sh: Process, run: Run) -> str:
    child = sh.fork()
    output = child.fds[1] = Capture(sh.budget.limits)
    child.trace_level += 1
    if "errexit" in sh.options and "inherit_errexit" not in sh.options and "posix" not in sh.options:
        child.options = sh.options - {"errexit"}
    sh.status = sh.substituted = endings.run_subshell(child, run)
    if sh.script.jobs:
        sh.script.wait_for_holders(output, sh.budget)
    text = decode(output.value())
    if "\0" in text:
        sh.complain("warning: command substitution: ignored null byte in input")
        text = text.replace("\0", "")
    return text.rstrip("\n")
