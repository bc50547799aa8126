"""What lasts in a shell between scripts, but for its files, as plain JSON data."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeVar

from vcli.limits import LimitExceeded
from vcli.shell.commands import compile_lazily
from vcli.shell.functions import Function, text_of
from vcli.shell.options import DEFAULTS, SET_OPTIONS, SHOPT_OPTIONS
from vcli.shell.process import Process
from vcli.shell.state import DEFAULT_VARIABLES
from vcli.shell.values import COMPUTED, Array, Associative, Indexed, Variable
from vcli.syntax.parser import Parser
from vcli.syntax.tree import FunctionDefinition
from vcli.syntax.words import ParseError

Kind = TypeVar("Kind")


def take(sh: Process) -> dict[str, Any]:
    """Variables that are as in a new shell are left out, and those of them that were unset are null."""
    changed = {name: _describe(value) for name, value in sh.variables.items() if value != DEFAULT_VARIABLES.get(name)}
    return {
        "variables": changed | {name: None for name in DEFAULT_VARIABLES if name not in sh.variables},
        "functions": {
            name: {"text": text_of(function.definition), "file": function.source, "flags": function.flags}
            for name, function in sh.functions.items()
        },
        "aliases": dict(sh.aliases),
        "options": sorted(sh.options & SHOPT_OPTIONS),
        "directories": [sh.directory, *sh.directories],
        "umask": sh.fs.umask,
        "status": sh.status,
    }


def restore(sh: Process, snapshot: Mapping[str, Any]) -> None:
    try:
        variables = DEFAULT_VARIABLES.copy()
        for name, saved in snapshot["variables"].items():
            if saved is None:
                variables.pop(name, None)
            else:
                variables[name] = _variable(name, saved, sh.owner)
        functions = {name: _function(name, saved) for name, saved in snapshot["functions"].items()}
        aliases = {name: _checked(text, str) for name, text in snapshot["aliases"].items()}
        options = SHOPT_OPTIONS.intersection(snapshot["options"]) | DEFAULTS & SET_OPTIONS
        directory, *directories = [_checked(path, str) for path in _checked(snapshot["directories"], list)]
        umask, status = _checked(snapshot["umask"], int), _checked(snapshot["status"], int)
    except (LookupError, TypeError, AttributeError, ParseError, LimitExceeded) as error:
        raise ValueError(f"not a snapshot of a shell: {error!r}") from error
    sh.variables, sh.functions, sh.aliases = variables, functions, aliases
    sh.set_options(DEFAULTS if options == DEFAULTS else options)
    sh.logical, sh.directories, sh.status = directory, tuple(directories), status & 255
    sh.fs.umask = umask & 0o777
    if sh.fs.is_dir(directory):  # it may have been removed, or be in a mount that was not given again
        sh.fs.cwd = sh.fs.realpath(directory)


def _checked(value: object, kind: type[Kind]) -> Kind:
    if not isinstance(value, kind):
        raise TypeError(f"{value!r:.40} is no {kind.__name__}")
    return value


def _describe(variable: str | Variable) -> str | dict[str, Any]:
    if isinstance(variable, str):
        return variable
    value = variable.value
    return {
        "flags": "".join(sorted(variable.flags)),
        "value": list(map(list, value.items.items())) if isinstance(value, Array) else value,
    }


def _variable(name: str, saved: Any, owner: object) -> str | Variable:
    if isinstance(saved, str):
        return saved
    flags, value = _checked(saved["flags"], str), saved["value"]
    usual = DEFAULT_VARIABLES.get(name)
    if COMPUTED in flags and not (isinstance(usual, Variable) and COMPUTED in usual.flags):
        raise TypeError(f"the shell does not compute {name}")
    if value is None or isinstance(value, str):
        return Variable(value, flags, owner)
    array: Array = Associative() if "A" in flags else Indexed()
    for key, item in value:
        array.put(_checked(key, type(array.first)), _checked(item, str))
    return Variable(array, flags, owner)


def _function(name: str, saved: Any) -> Function:
    definition = Parser(_checked(saved["text"], str), extglob=True).next_command()
    if not isinstance(definition, FunctionDefinition) or definition.name != name:
        raise TypeError(f"the text of {name} does not define it")
    body = compile_lazily(definition.body)
    return Function(definition, body, _checked(saved["file"], str), _checked(saved["flags"], str))
