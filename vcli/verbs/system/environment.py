"""Verbs that show, change or substitute the environment."""

from __future__ import annotations

from vcli.core.options import Option, UsageError
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.lib.text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from re import Match

    from vcli.core.call import Call

_NULL = Option("-0", "--null", dest="end", const="\0", default="\n", help="end each line with NUL")
_ESCAPES = {f"\\{letter}": meaning for letter, meaning in zip("fnrtv_#$\"'\\", "\f\n\r\t\v #$\"'\\", strict=True)}
_REFERENCE = r"\$(?:([A-Za-z_][A-Za-z0-9_]*)|\{([A-Za-z_][A-Za-z0-9_]*)\})"


@verb(
    "env",
    "Print the environment, or run a command in a changed one",
    Option("-i", "--ignore-environment", help="start with no variables"),
    Option("-u", "--unset", value="NAME", repeat=True, help="remove a variable"),
    Option("-C", "--chdir", value="DIR", help="run the command in DIR"),
    Option("-S", "--split-string", value="TEXT", help="split TEXT into arguments"),
    _NULL,
    usage="[-] [NAME=VALUE]... [COMMAND [ARG]...]",
    stop_at_operand=True,
    failure_status=125,
)
def env(call: Call) -> int:
    while (options := call.options).split_string is not None:
        call.tick()
        earlier = [f"--unset={name}" for name in options.unset] + ["-i"] * options.ignore_environment
        earlier += [f"--chdir={options.chdir}"] * (options.chdir is not None)
        call.budget.check_words(len(options.split_string))
        words = _split_string(options.split_string, call.env)
        call.options, call.args = env.parser.parse(earlier + words + call.args)
    return _change_environment(call)


def _split_string(text: str, variables: Mapping[str, str]) -> list[str]:
    """The words of -S, which knows quotes, backslashes, ${NAME} and comments."""
    import re

    words: list[str] = []
    word, quote = None, ""
    for token in re.findall(r"(?s)\\.|\$\{\w+\}|.", text):
        if not quote and (token.isspace() or token == "\\_"):
            words += [] if word is None else [word]
            word = None
            continue
        if token == "#" and word is None:
            break
        if token in ("'", '"') and quote in ("", token):
            quote, token = "" if quote else token, ""
        elif quote == "'":
            token = token[1] if token in ("\\'", "\\\\") else token
        elif token.startswith("${"):
            token = variables.get(token[2:-1], "")
        elif token[0] in "\\$":
            if token not in _ESCAPES:
                raise Failure(f"invalid sequence '{token}' in -S", 125)
            token = _ESCAPES[token]
        word = (word or "") + token
    if quote:
        raise Failure("no terminating quote in -S string", 125)
    return words + ([] if word is None else [word])


def _change_environment(call: Call) -> int:
    options, args = call.options, call.args
    if args[:1] == ["-"]:
        options.ignore_environment, args = True, args[1:]
    variables = {} if options.ignore_environment else dict(call.env)
    for name in options.unset:
        if not name or "=" in name:
            raise Failure(f"cannot unset ‘{name}’: Invalid argument", 125)
        variables.pop(name, None)
    count = next((index for index, arg in enumerate(args) if "=" not in arg), len(args))
    variables.update(assignment.partition("=")[::2] for assignment in args[:count])
    if command := args[count:]:
        if options.end == "\0":
            raise UsageError("cannot specify --null (-0) with command", 125)
        if options.chdir is not None and not call.fs.is_dir(options.chdir):
            raise Failure(f"cannot change directory to '{options.chdir}': No such file or directory", 125)
        return call.run(command, env=variables, cwd=options.chdir)
    if options.chdir is not None:
        raise UsageError("must specify command with --chdir (-C)", 125)
    call.print("".join(f"{name}={value}{options.end}" for name, value in variables.items()), end="")
    return 0


@verb("printenv", "Print environment variables", _NULL, usage="[NAME]...", stop_at_operand=True, failure_status=2)
def printenv(call: Call) -> int:
    variables = call.env
    for name in call.args or variables:
        if name in variables:
            call.print(variables[name] if call.args else f"{name}={variables[name]}", end=call.options.end)
    return int(any(name not in variables for name in call.args))


@verb(
    "envsubst",
    "Replace $NAME and ${NAME} in the input: all of them, or those in NAMES",
    Option("-v", "--variables", help="only list the variables in NAMES"),
    usage="[NAMES]",
)
def envsubst(call: Call) -> None:
    import re

    if len(call.args) > 1:
        raise Failure("too many arguments")
    names = [bare or braced for bare, braced in re.findall(_REFERENCE, "".join(call.args))]
    if call.options.variables:
        if not call.args:
            raise Failure("missing arguments")
        call.print("".join(f"{name}\n" for name in names), end="")
        return
    wanted, size = set(names), 0

    def substitute(match: Match[str]) -> str:
        nonlocal size
        name = match[1] or match[2]
        value = call.env.get(name, "") if name in wanted or not call.args else match[0]
        size += len(value)
        call.budget.check_size(size)
        return value

    for block in call.stdin.blocks():
        size = 0
        call.print(re.sub(_REFERENCE, substitute, decode(block)), end="")
