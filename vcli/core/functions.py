"""A user's Python function as a verb: its parameters are the operands and flags, and what it returns is printed."""

from __future__ import annotations

import inspect
import json
import re
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import closing, nullcontext
from inspect import Parameter
from typing import TYPE_CHECKING, Any, TypeVar, get_type_hints, overload

from vcli.core.call import Call
from vcli.core.options import Option, UsageError
from vcli.core.verb import Verb, piped_input
from vcli.lib import shapes
from vcli.lib.text import decode

if TYPE_CHECKING:
    from vcli.core.call import Process

Function = TypeVar("Function", bound=Callable[..., Any])

_NEGATIVE = re.compile(r"-\.?\d")
_NO_FLAG = "\0"  # set before a negative number while the flags are parsed: no argument can hold it
_SECTIONS = re.compile(r"^(?:Args|Arguments|Parameters|Returns|Yields|Raises):?$|^:param ", re.MULTILINE)


class Registrar:
    """Registers a function as a verb: by default under its own name, and with its docstring as help.

    A function of one list gets the arguments, with the piped lines appended. With `stream` it gets a Call, and returns
    an exit status; if it declares `options`, other flags are refused.
    """

    def __init__(self, register: Callable[[Verb], None]) -> None:
        self._register = register

    @overload
    def __call__(self, name: Function, /) -> Function: ...
    @overload
    def __call__(
        self, name: str | None = None, help: str | None = None, *, stream: bool = False, options: Sequence[Option] = ()
    ) -> Callable[[Function], Function]: ...

    def __call__(
        self, name: Any = None, help: str | None = None, *, stream: bool = False, options: Sequence[Option] = ()
    ) -> Any:
        def register(function: Function) -> Function:
            called = name if name and isinstance(name, str) else function.__name__
            summary = help or _SECTIONS.split(inspect.cleandoc(function.__doc__ or ""))[0].strip()
            if stream:
                self._register(_UsersVerb(called, summary, function, options, usage="[ARG]...", raw=not options))
            else:
                self._register(function_verb(called, function, summary))
            return function

        return register(name) if callable(name) else register


def function_verb(name: str, function: Callable[..., Any], summary: str) -> Verb:
    parameters, returns = _signature(function)
    if parameters is not None and not _is_short_form(parameters):
        return _TypedVerb(name, summary, function, parameters, returns)

    def work(call: Call) -> None:
        _print(call, function(call.args + _piped_lines(call)), returns)

    return _UsersVerb(name, summary, work, usage="[ARG]...", raw=True)


class _UsersVerb(Verb):
    def run(self, process: Process, name: str, args: list[str]) -> int:
        """argparse and click exit at a wrong flag, and that must not end the application."""
        try:
            return Verb.run(self, process, name, args)
        except SystemExit as leaving:
            if isinstance(leaving.code, int | None):
                return (leaving.code or 0) & 255
            Call(process, name, args).error(str(leaving.code))
            return 1


class _TypedVerb(_UsersVerb):
    """A parameter with no default is an operand, and any other a flag. One named `stdin` gets the input."""

    def __init__(
        self, name: str, summary: str, function: Callable[..., Any], parameters: list[Parameter], returns: Any
    ) -> None:
        self._function, self._parameters, self._returns = function, parameters, returns
        taken = [each for each in parameters if each.name != "stdin" and each.kind != each.VAR_KEYWORD]
        self._operands = [each for each in taken if each.default is each.empty and each.kind != each.KEYWORD_ONLY]
        self._flags = [each for each in taken if each not in self._operands]
        usage = " ".join(
            f"[{each.name.upper()}]..." if _is_many(each) else each.name.upper() for each in self._operands
        )
        Verb.__init__(self, name, summary, self._work, list(map(self._option, self._flags)), usage=usage, raw=True)

    def outline(self) -> str:
        flags = [
            option.synopsis if flag.default is flag.empty else f"[{option.synopsis}]"
            for flag, option in zip(self._flags, self.options, strict=True)
        ]
        return " ".join(filter(None, [self.name, self.usage, *flags]))

    def help(self) -> str:
        rows = [f"  {each.name.upper():<28}  {self._explain(each)}" for each in self._operands]
        return "\n".join([Verb.help(self), *([""] if rows and not self.options else []), *rows])

    def _option(self, parameter: Parameter) -> Option:
        name, flag, explained = parameter.name, parameter.name.strip("_").replace("_", "-"), self._explain(parameter)
        is_bool = shapes.without_none(_item_type(parameter)) is bool and not _is_many(parameter)
        dest = f"-{name}"  # the parsed flags have attributes of their own
        if is_bool and parameter.default is not parameter.empty:
            is_on = bool(parameter.default)
            return Option(f"--{'no-' * is_on}{flag}", const=not is_on, dest=dest, help=explained)
        spellings = dict.fromkeys([f"--{flag}", *([f"-{flag}"] if len(flag) == 1 else [])])
        return Option(*spellings, value=name.upper(), repeat=_is_many(parameter), dest=dest, help=explained)

    def _explain(self, parameter: Parameter) -> str:
        line = rf"^\s*(?::param )?{parameter.name}(?: \(.*?\))?: *(.+)"
        told = re.search(line, self._function.__doc__ or "", re.MULTILINE)
        default = parameter.default
        facts = shapes.in_words(_item_type(parameter))
        facts += "" if default in (parameter.empty, None, ()) else f"; by default {shapes.plain(default)}"
        return f"{told[1]} ({facts})" if told else facts

    def _work(self, call: Call) -> None:
        options, operands = self.parser.parse([_NO_FLAG * bool(_NEGATIVE.match(arg)) + arg for arg in call.args])
        given = {dest[1:]: getattr(options, dest) for dest, _ in options.given} | self._assign(call, operands)
        args: list[Any] = []
        keywords: dict[str, Any] = {}
        for parameter in self._parameters:
            if parameter.kind == parameter.VAR_KEYWORD:
                continue
            value = self._value(call, parameter, given)
            if parameter.kind == parameter.KEYWORD_ONLY:
                keywords[parameter.name] = value
            else:
                args += value if parameter.kind == parameter.VAR_POSITIONAL else [value]
        _print(call, self._function(*args, **keywords), self._returns)

    def _assign(self, call: Call, operands: list[str]) -> dict[str, Any]:
        """A list takes the operands that the others leave, and the piped lines."""
        given: dict[str, Any] = {}
        takes_stdin = any(each.name == "stdin" for each in self._parameters)
        piped = _piped_lines(call) if any(map(_is_many, self._operands)) and not takes_stdin else []
        for at, parameter in enumerate(self._operands, 1):
            if _is_many(parameter):
                count = max(0, len(operands) - len(self._operands[at:]))
                given[parameter.name], operands, piped = operands[:count] + piped, operands[count:], []
            elif operands:
                given[parameter.name] = operands.pop(0)
        if operands:
            raise UsageError(f"extra operand '{operands[0].lstrip(_NO_FLAG)}'", 2)
        return given

    def _value(self, call: Call, parameter: Parameter, given: dict[str, Any]) -> Any:
        shown = parameter.name.upper() if parameter in self._operands else f"--{parameter.name.replace('_', '-')}"
        if parameter.name == "stdin":
            data = b"" if call.stdin.stream.is_terminal else call.stdin.read()
            return data if parameter.annotation is bytes else _converted("stdin", decode(data), parameter.annotation)
        if parameter.name not in given:
            if parameter.default is parameter.empty:
                raise UsageError(f"missing {shown}", 2)
            return parameter.default
        value = given[parameter.name]
        if isinstance(value, list):
            return [_converted(shown, item, _item_type(parameter)) for item in value]
        return value if isinstance(value, bool) else _converted(shown, value, _item_type(parameter))


def _signature(function: Callable[..., Any]) -> tuple[list[Parameter] | None, Any]:
    """The parameters, each with its annotation as a type, and the type of the result."""
    try:
        signature = inspect.signature(function)
    except ValueError:  # some of Python's builtins have none
        return None, None
    try:
        hints = get_type_hints(function)
    except (NameError, TypeError):  # a name that only a type checker sees, or a callable that is no function
        hints = {name: _resolved(each.annotation, function) for name, each in signature.parameters.items()}
    parameters = [each.replace(annotation=hints.get(name, each.empty)) for name, each in signature.parameters.items()]
    return parameters, hints.get("return")


def _resolved(annotation: Any, function: Callable[..., Any]) -> Any:
    def stand_in() -> None: ...

    stand_in.__annotations__ = {"it": annotation}
    try:
        return get_type_hints(stand_in, getattr(function, "__globals__", {}))["it"]
    except NameError:
        return Parameter.empty


def _is_short_form(parameters: list[Parameter]) -> bool:
    if not parameters:
        return False
    first, *others = parameters
    if first.kind == first.KEYWORD_ONLY or first.name == "stdin":
        return False
    if first.annotation in (first.empty, Any):
        return all(
            each.default is not each.empty or each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD) for each in others
        )
    return not others and first.kind != first.VAR_POSITIONAL and shapes.item_of(first.annotation) in (str, Any)


def _is_many(parameter: Parameter) -> bool:
    return parameter.kind == parameter.VAR_POSITIONAL or shapes.item_of(parameter.annotation) is not None


def _item_type(parameter: Parameter) -> Any:
    kind = shapes.item_of(parameter.annotation) or parameter.annotation
    if kind is parameter.empty:
        return type(parameter.default) if isinstance(parameter.default, int | float) else str
    return kind


def _converted(shown: str, text: str, kind: Any) -> Any:
    text = text.removeprefix(_NO_FLAG)
    try:
        return text if kind is Parameter.empty else shapes.from_text(text, kind)
    except ValueError as error:
        raise UsageError(f"invalid {shown} '{text[:200]}': {error}", 2) from None


def _piped_lines(call: Call) -> list[str]:
    piped = decode(piped_input(call))
    return piped.removesuffix("\n").split("\n") if piped else []


def _print(call: Call, value: Any, returns: Any = None) -> None:
    if hasattr(value, "__await__") or isinstance(value, AsyncIterator):
        from vcli.core.awaiting import each_of, finish

        value = each_of(value, call.budget) if isinstance(value, AsyncIterator) else finish(value, call.budget)
    is_lines = isinstance(value, list) and (value or shapes.item_of(returns) is str)
    if isinstance(value, Iterator) or (is_lines and all(isinstance(item, str) for item in value)):
        with closing(value) if hasattr(value, "close") else nullcontext():
            for item in value:
                _print_one(call, item)
    elif value is not None and not (isinstance(value, str) and not value):
        _print_one(call, value)


def _print_one(call: Call, value: Any) -> None:
    if isinstance(value, bytes | bytearray):
        call.stdout.write(bytes(value))
    elif shapes.is_structured(value):
        call.print(json.dumps(shapes.plain(value), ensure_ascii=False))
    else:
        call.print("" if value is None else str(value).removesuffix("\n"))
