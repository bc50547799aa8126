"""`compgen`, which scripts use to list variables, functions, commands and files."""

from __future__ import annotations

from vcli.core.options import Failure
from vcli.shell import functions, programs, variables
from vcli.shell.builtins import builtin, parse_flags
from vcli.shell.builtins.lookup import is_builtin
from vcli.shell.expansion.patterns import glob_for
from vcli.shell.expansion.words import compile_words
from vcli.shell.options import SET_OPTIONS, SHOPT_OPTIONS
from vcli.shell.traps import SIGNALS
from vcli.shell.values import Array, Frame
from vcli.syntax.parser import Parser
from vcli.syntax.tree import Simple
from vcli.syntax.words import ParseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from vcli.shell.process import Process

_KEYWORDS = "if then else elif fi case esac for select while until do done in function time { } ! [[ ]] coproc".split()
_LETTERS = {
    "a": "alias",
    "b": "builtin",
    "c": "command",
    "d": "directory",
    "e": "export",
    "f": "file",
    "k": "keyword",
    "u": "user",
    "v": "variable",
}
_OPTIONS = "bashdefault default dirnames filenames noquote nosort nospace plusdirs".split()


def _paths(sh: Process, word: str) -> list[str]:
    folder = word[: word.rfind("/") + 1]
    try:
        return [folder + name for name in sh.fs.listdir(folder or ".")]
    except OSError:
        return []


def _folders(sh: Process, word: str) -> list[str]:
    return list(filter(sh.fs.is_dir, _paths(sh, word)))


def _commands(sh: Process, word: str) -> list[str]:
    files = [path for folder in programs.search_path(sh) for path in _paths(sh, folder + "/")]
    scripts = [path.rpartition("/")[2] for path in files if any(programs.find_programs(sh, path))]
    return [*sorted(sh.aliases), *_KEYWORDS, *sorted(sh.functions), *sh.verb_names(), *scripts]


_ACTIONS: dict[str, Callable[[Process, str], Iterable[str]]] = {  # in the order of their output
    "alias": lambda sh, word: sorted(sh.aliases),
    "arrayvar": lambda sh, word: sorted(name for name in sh.variables if isinstance(variables.lookup(sh, name), Array)),
    "builtin": lambda sh, word: [name for name in sh.verb_names() if name.startswith(word) and is_builtin(sh, name)],
    "export": lambda sh, word: sorted(sh.environment()),
    "function": lambda sh, word: sorted(sh.functions),
    "helptopic": lambda sh, word: sh.verb_names(),
    "keyword": lambda sh, word: _KEYWORDS,
    "setopt": lambda sh, word: sorted(SET_OPTIONS),
    "shopt": lambda sh, word: sorted(SHOPT_OPTIONS),
    "signal": lambda sh, word: ["EXIT", *[f"SIG{name}" for name in SIGNALS[1:]], "DEBUG", "ERR", "RETURN"],
    "variable": lambda sh, word: sorted(name for name in sh.variables if variables.lookup(sh, name) is not None),
    "command": _commands,
    "file": _paths,
    "user": lambda sh, word: ["root", "user"],
    "directory": _folders,
}


def _expand(sh: Process, text: str) -> list[str]:
    """The words of `-W` and `-G`, expanded as a command's would be."""
    escaped = "".join("\\" + char if char in "|&;<>#" else " " if char == "\n" else char for char in text)
    try:
        command = Parser(": " + (text.replace("\n", " ") if "$(" in text else escaped), sh.budget).next_command()
    except ParseError as error:
        raise Failure(str(error)) from None
    return compile_words(command.words[1:])(sh) if isinstance(command, Simple) else []


def _word_list(sh: Process, text: str) -> list[str]:
    separators = set(variables.get(sh, "IFS") or " \t\n")
    if not any(char in text for char in "$`'\"\\{~"):
        return [word for word in text.translate(dict.fromkeys(map(ord, separators), 0)).split("\0") if word]
    options = sh.options
    sh.set_options(options | {"noglob"})
    try:
        return _expand(sh, text.translate({ord(char): " " for char in separators}) if "$" not in text else text)
    finally:
        sh.set_options(options)


def _from_function(sh: Process, name: str, word: str) -> list[str]:
    if name not in sh.functions:
        raise Failure(f"function `{name}' not found")
    sh.frames.append(frame := Frame())
    try:
        for variable, value in {"COMP_CWORD": "-1", "COMP_LINE": "", "COMP_POINT": "0"}.items():
            variables.hide(sh, frame, variable, value)
        functions.call_function(sh, sh.functions[name], [name, "compgen", word, ""])
    finally:
        variables.pop_frame(sh)
    reply = variables.lookup(sh, "COMPREPLY")
    variables.unset(sh, "COMPREPLY")
    return reply.values() if isinstance(reply, Array) else [reply] if reply else []


@builtin(
    "compgen",
    "List the variables, functions, commands, files or given words that start with a word",
    "[-abcdefkuv] [-o option] [-A action] [-G globpat] [-W wordlist] [-F function] [-X filterpat] [-P prefix] "
    "[-S suffix] [word]",
)
def compgen(sh: Process, args: list[str]) -> int:
    flags, operands = parse_flags(args, "".join(_LETTERS) + "o:A:G:W:F:X:P:S:")
    word = operands[0] if operands else ""
    named = {flag: [value for before, value in zip(args, args[1:], strict=False) if before == flag] for flag in ("-A", "-o")}
    actions = {*named["-A"], *[_LETTERS.get(flag, value) for flag, value in flags.items() if flag in "A" + "".join(_LETTERS)]}
    if unknown := sorted(actions - _ACTIONS.keys()):
        raise Failure(f"{unknown[0]}: invalid action name", 2)
    if unknown := [option for option in named["-o"] if option not in _OPTIONS]:
        raise Failure(f"{unknown[0]}: invalid option name", 2)
    if not flags:
        return 0
    found = [name for action, names in _ACTIONS.items() if action in actions for name in names(sh, word)]
    found = [name for name in found if name.startswith(word)]
    found += filter(sh.fs.exists, _expand(sh, flags.get("G", "")))
    found += [name for name in _word_list(sh, flags.get("W", "")) if name.startswith(word)]
    found += _from_function(sh, flags["F"], word) if "F" in flags else []
    if pattern := flags.get("X"):
        keeps = pattern.startswith("!") and not (pattern.startswith("!(") and "extglob" in sh.options)
        glob = glob_for(sh, pattern[keeps:].replace("&", word))
        found = [name for name in found if glob.matches(name, sh.budget) == keeps]
    found = [flags.get("P", "") + name + flags.get("S", "") for name in found]
    if "plusdirs" in named["-o"] or (not found and "dirnames" in named["-o"]):
        found += [name for name in _folders(sh, word) if name.startswith(word)]
    if not found and "default" in named["-o"]:
        found = [name for name in _paths(sh, word) if name.startswith(word)]
    sh.write("".join(name + "\n" for name in found))
    return int(not found)
