"""A verb's flags, declared once as data. Parsing, `--help` and the refusal of other flags all come from it."""

from __future__ import annotations

from vcli.lib.problems import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Any


class UsageError(Failure):
    """A Failure that also points to `--help`."""


class HelpWanted(Exception):
    pass


class Option:
    """One flag with its spellings. The spelling `-NUM` stands for a dash and digits, as in `head -5`.

    value:    names its argument ("NAME TEXT" takes two, as a tuple). Without one it is a switch that stores `const`.
    optional: the argument counts only when attached (`-i.bak`, `--color=auto`); else `const` is stored.
    repeat:   collects a list. Otherwise the last one given wins, also among options that share a `dest`.
    convert:  applied to the argument; a ValueError becomes a usage error.
    dest:     the attribute of `call.options`; by default the first long spelling, or else the letter.
    """

    __slots__ = ("const", "convert", "default", "dest", "flags", "help", "optional", "repeat", "value")

    def __init__(
        self,
        *flags: str,
        help: str = "",
        value: str | None = None,
        default: Any = None,
        const: Any = True,
        optional: bool = False,
        repeat: bool = False,
        convert: Callable[[str], Any] | None = None,
        dest: str | None = None,
    ) -> None:
        self.flags = flags
        self.help = help
        self.value = value
        self.default = () if repeat else False if default is None and value is None and const is True else default
        self.const = const
        self.optional = optional
        self.repeat = repeat
        self.convert = convert
        self.dest = dest or next((flag for flag in flags if flag[1] == "-"), flags[0]).lstrip("-").replace("-", "_")

    @property
    def synopsis(self) -> str:
        flags = ", ".join(self.flags)
        if self.value is None or self.flags == ("-NUM",):
            return flags
        return f"{flags}[={self.value}]" if self.optional else f"{flags} {self.value}"


class Options:
    """The parsed flags, an attribute each. `given` lists (dest, value) in the order of the command line."""

    given: list[tuple[str, Any]]

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...
        def __setattr__(self, name: str, value: Any) -> None: ...


class OptionParser:
    """GNU rules: bundled letters, attached values, unambiguous prefixes, `--`, and flags after operands."""

    def __init__(self, options: Sequence[Option], stop_at_operand: bool, usage_status: int) -> None:
        self._by_flag = {flag: option for option in options for flag in option.flags}
        self._defaults = {option.dest: option.default for option in reversed(options)}  # the first declaration wins
        self._defaults["given"] = None  # so that a copy need not grow
        self._stop_at_operand = stop_at_operand
        self._usage_status = usage_status

    def defaults(self) -> Options:
        options = Options()
        options.__dict__ = self._defaults.copy()
        options.given = []
        return options

    def parse(self, args: Sequence[str]) -> tuple[Options, list[str]]:
        options = self.defaults()
        operands: list[str] = []
        rest = iter(args)
        for arg in rest:
            if len(arg) < 2 or arg[0] != "-":
                operands.append(arg)
                if self._stop_at_operand:
                    operands += rest
            elif arg == "--":
                operands += rest
            elif arg[1] == "-":
                self._long(options, arg, rest)
            else:
                self._letters(options, arg, rest)
        return options, operands

    def _long(self, options: Options, arg: str, rest: Iterator[str]) -> None:
        flag, equals, attached = arg.partition("=")
        option = self._by_flag.get(flag)
        if option is None:
            if flag == "--help":
                raise HelpWanted
            matches = {found for name, found in self._by_flag.items() if name.startswith(flag)}
            if len(matches) != 1:
                raise UsageError(f"option '{flag}' is ambiguous" if matches else f"unrecognized option '{arg}'", 2)
            (option,) = matches
        if equals and option.value is None:
            raise UsageError(f"option '{flag}' doesn't allow an argument", self._usage_status)
        self._store(options, option, flag, attached if equals else None, rest)

    def _letters(self, options: Options, arg: str, rest: Iterator[str]) -> None:
        at = 1
        while at < len(arg):
            flag = "-" + arg[at]
            option = self._by_flag.get(flag)
            if option is None:
                end = len(arg) - len(arg[at:].lstrip("0123456789"))
                if end == at or "-NUM" not in self._by_flag:
                    raise UsageError(f"invalid option -- '{arg[at]}'", 2)
                self._store(options, self._by_flag["-NUM"], "-NUM", arg[at:end], rest)
                at = end
            elif option.value is None:
                self._store(options, option, flag, None, rest)
                at += 1
            else:
                self._store(options, option, flag, arg[at + 1 :] or None, rest)
                return

    def _store(self, options: Options, option: Option, flag: str, text: str | None, rest: Iterator[str]) -> None:
        value = option.const
        if option.value is not None and (text is not None or not option.optional):
            value = text = self._argument(flag, rest) if text is None else text
            if " " in option.value:
                value = self._arguments(text, option.value.count(" "), flag, rest)
            elif option.convert:
                try:
                    value = option.convert(text)
                except ValueError:
                    raise UsageError(f"invalid argument '{text}' for '{flag}'", self._usage_status) from None
        options.given.append((option.dest, value))
        stored = options.__dict__
        if not option.repeat:
            stored[option.dest] = value
        elif stored[option.dest]:
            stored[option.dest].append(value)
        else:
            stored[option.dest] = [value]

    def _arguments(self, first: str, more: int, flag: str, rest: Iterator[str]) -> tuple[str, ...]:
        return first, *[self._argument(flag, rest) for _ in range(more)]

    def _argument(self, flag: str, rest: Iterator[str]) -> str:
        for text in rest:
            return text
        what = f"'{flag}' requires an argument" if flag[1] == "-" else f"requires an argument -- '{flag[1]}'"
        raise UsageError(f"option {what}", self._usage_status)
