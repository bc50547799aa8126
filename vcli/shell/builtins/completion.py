"""`compgen`, which scripts use to list names; and `complete`, so that files meant for a prompt can be sourced."""

from __future__ import annotations

from vcli.lib.problems import Failure
from vcli.lib.quoting import single_quoted
from vcli.shell import programs, variables
from vcli.shell.builtins import Misuse, builtin, parse_flags
from vcli.shell.builtins.lookup import is_builtin
from vcli.shell.expansion.arguments import compile_words
from vcli.shell.expansion.patterns import glob_for
from vcli.shell.options import SET_OPTIONS, SHOPT_OPTIONS
from vcli.shell.traps import SIGNALS
from vcli.shell.values import Array, Frame
from vcli.syntax.parser import Parser
from vcli.syntax.tree import Literal, Word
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
_FLAGS = "".join(_LETTERS) + "o:A:G:W:F:X:P:S:"
_USAGE = (
    "[-abcdefkuv] [-o option] [-A action] [-G globpat] [-W wordlist] [-F function] [-X filterpat] [-P prefix] "
    "[-S suffix]"
)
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


def _word_list(sh: Process, text: str) -> list[str]:
    """Split at what IFS holds, outside quotes; then expand each word, but for its wildcards."""
    separators = variables.get(sh, "IFS")
    parser, found = Parser(text, sh.budget), []
    options = sh.options
    sh.set_options(options | {"noglob"})
    try:
        while parser.position < len(text):
            sh.budget.tick()
            start = parser.position
            parts = parser.unquoted(" \t\n" if separators is None else separators)
            found += compile_words([Word(parts, text[start : parser.position])])(sh) if parts else []
            sh.budget.check_words(len(found))
            parser.position += 1
    except ParseError:
        raise sh.error(f"{text}: bad substitution") from None
    finally:
        sh.set_options(options)
    return found


def _from_function(sh: Process, name: str, word: str) -> list[str]:
    if name not in sh.functions:
        raise Failure(f"function `{name}' not found")
    sh.frames.append(frame := Frame(sh.owner))
    try:
        for variable, value in {"COMP_CWORD": "-1", "COMP_LINE": "", "COMP_POINT": "0"}.items():
            variables.hide(sh, frame, variable, value)
        sh.functions[name].call(sh, [name, "compgen", word, ""])
    finally:
        variables.pop_frame(sh)
    reply = variables.lookup(sh, "COMPREPLY")
    variables.unset(sh, "COMPREPLY")
    return reply.values() if isinstance(reply, Array) else [reply] if reply else []


def _actions_and_options(args: list[str], flags: dict[str, str]) -> tuple[set[str], set[str]]:
    """`-A` and `-o` may be given more than once."""
    pairs = [*zip(args, args[1:], strict=False), *[("-" + flag, value) for flag, value in flags.items()]]
    actions = {value for flag, value in pairs if flag == "-A"} | {_LETTERS[flag] for flag in flags if flag in _LETTERS}
    options = {value for flag, value in pairs if flag == "-o"}
    for kind, unknown in (("action", actions - _ACTIONS.keys()), ("option", options.difference(_OPTIONS))):
        if unknown:
            raise Failure(f"{min(unknown)}: invalid {kind} name", 2)
    return actions, options


@builtin("compgen", "List the names of some kind, or the given words, that start with a word", _USAGE + " [word]")
def compgen(sh: Process, args: list[str]) -> int:
    flags, operands = parse_flags(args, _FLAGS)
    word = operands[0] if operands else ""
    actions, options = _actions_and_options(args, flags)
    if not flags:
        return 0
    found = [name for action, names in _ACTIONS.items() if action in actions for name in names(sh, word)]
    found = [name for name in found if name.startswith(word)]
    found += filter(sh.fs.exists, compile_words([Word([Literal(flags["G"])], flags["G"])])(sh)) if "G" in flags else []
    found += [name for name in _word_list(sh, flags.get("W", "")) if name.startswith(word)]
    found += _from_function(sh, flags["F"], word) if "F" in flags else []
    if pattern := flags.get("X"):
        keeps = pattern.startswith("!") and not (pattern.startswith("!(") and "extglob" in sh.options)
        glob = glob_for(sh, pattern[keeps:].replace("&", word))
        found = [name for name in found if glob.matches(name, sh.budget) == keeps]
    found = [flags.get("P", "") + name + flags.get("S", "") for name in found]
    if "plusdirs" in options or (not found and "dirnames" in options):
        found += [name for name in _folders(sh, word) if name.startswith(word)]
    if not found and "default" in options:
        found = [name for name in _paths(sh, word) if name.startswith(word)]
    sh.write("".join(name + "\n" for name in found))
    return int(not found)


@builtin("complete", "Note, show or forget how to complete a command's arguments", f"[-prD] {_USAGE} [name ...]")
def complete(sh: Process, args: list[str]) -> int:
    flags, names = parse_flags(args, _FLAGS + "C:prD")
    actions, options = _actions_and_options(args, flags)
    names = ["-D"] if "D" in flags else names
    if flags and "p" not in flags and "r" not in flags:
        if not names:
            raise Misuse
        words = [f"-o {option}" for option in sorted(options)]
        words += [f"-{letter}" for letter, action in _LETTERS.items() if action in actions]
        words += [f"-A {action}" for action in sorted(actions.difference(_LETTERS.values()))]
        words += [f"-{flag} {single_quoted(flags[flag])}" for flag in "GWPSXC" if flag in flags]
        words += [f"-F {flags['F']}"] if "F" in flags else []
        sh.completions = {**sh.completions, **{name: " ".join(["complete", *words, name]) for name in names}}
        return 0
    missing = [name for name in names if name not in sh.completions]
    for name in missing:
        sh.complain(f"complete: {name}: no completion specification")
    if "r" in flags:
        sh.completions = {name: line for name, line in sh.completions.items() if names and name not in names}
    else:
        sh.write("".join(sh.completions[name] + "\n" for name in names or sh.completions if name not in missing))
    return int(bool(missing))


@builtin("compopt", "Fail: no completion is ever under way", "[-o|+o option]")
def compopt(sh: Process, args: list[str]) -> int:
    _actions_and_options(args, parse_flags(args, "o:")[0])
    raise Failure("not currently executing completion function")
