"""getopt, as util-linux has it: a script's arguments, put in a standard order and quoted for `eval set --`."""

from __future__ import annotations

from vcli.core.options import Option, UsageError
from vcli.core.verb import verb

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.core.call import Call

_NEVER, _ALWAYS, _IF_ATTACHED = "", ":", "::"  # whether a flag takes a value


@verb(
    "getopt",
    "Parse a script's arguments, and print them for eval set --",
    Option("-o", "--options", value="LETTERS", help="the short flags; a : after one that takes a value"),
    Option("-l", "--longoptions", value="NAMES", repeat=True, help="the long flags, between commas"),
    Option("-a", "--alternative", help="a long flag may have one dash"),
    Option("-n", "--name", value="NAME", help="the name for errors"),
    Option("-q", "--quiet", help="print no errors"),
    Option("-Q", "--quiet-output", help="print nothing else"),
    Option("-u", "--unquoted", help="do not quote"),
    Option("-T", "--test", help="exit with status 4"),
    usage="[LETTERS] [--] [ARG]...",
    stop_at_operand=True,
    failure_status=2,
)
def getopt(call: Call) -> int:
    options, args = call.options, call.args
    if options.test:
        return 4
    if options.options is None:
        if not args:
            raise UsageError("missing optstring argument", 2)
        options.options, *args = args
        options.unquoted |= not options.given
    words = list(_Arguments(call, args).in_order())
    if not options.quiet_output:
        call.print(" " + " ".join(words))
    return call.status


class _Arguments:
    def __init__(self, call: Call, args: list[str]) -> None:
        self.call = call
        self.rest = iter(args)
        self.letters: str = call.options.options
        names = " ".join(call.options.longoptions).replace(",", " ").split()
        self.long = {name.rstrip(":"): name[len(name.rstrip(":")) :] for name in names}

    def in_order(self) -> Iterator[str]:
        operands: list[str] = []
        for arg in self.rest:
            self.call.tick()
            if arg == "--":
                break
            if arg.startswith("--") or self._is_long_with_one_dash(arg):
                yield from self._long_flag(arg)
            elif len(arg) > 1 and arg[0] == "-":
                yield from self._short_flags(arg)
            elif self.letters.startswith("-"):
                yield self._quoted(arg)
            else:
                operands.append(arg)
                if self.letters.startswith("+"):
                    break
        yield "--"
        yield from map(self._quoted, [*operands, *self.rest])

    def _quoted(self, word: str) -> str:
        return word if self.call.options.unquoted else "'" + word.replace("'", "'\\''") + "'"

    def _complain(self, problem: str) -> None:
        self.call.status, self.call.name = 1, self.call.options.name or self.call.name
        if not (self.call.options.quiet or self.letters.lstrip("+-").startswith(":")):
            self.call.warn(problem)

    def _named(self, start: str) -> list[str]:
        return [start] if start in self.long else [name for name in self.long if name.startswith(start)]

    def _is_long_with_one_dash(self, arg: str) -> bool:
        if not (self.call.options.alternative and len(arg) > 1 and arg[0] == "-"):
            return False
        return arg[1] not in self.letters or (len(arg) > 2 and bool(self._named(arg[1:].partition("=")[0])))

    def _long_flag(self, arg: str) -> Iterator[str]:
        start, equals, attached = arg.removeprefix("-").removeprefix("-").partition("=")
        if len(names := self._named(start)) != 1:
            choices = " ".join(f"'--{name}'" for name in names)
            self._complain(
                f"option '{arg}' is ambiguous; possibilities: {choices}" if names else f"unrecognized option '{arg}'"
            )
            return
        flag, takes = f"--{names[0]}", self.long[names[0]]
        if takes == _NEVER and equals:
            self._complain(f"option '{flag}' doesn't allow an argument")
        else:
            yield from self._flag(flag, takes, attached if equals else None, f"option '{flag}' requires an argument")

    def _short_flags(self, arg: str) -> Iterator[str]:
        for end, letter in enumerate(arg[1:], 2):
            _, known, after = self.letters.lstrip("+-").partition(letter)
            if not known or letter == ":":
                self._complain(f"invalid option -- '{letter}'")
                continue
            takes = _IF_ATTACHED if after.startswith("::") else _ALWAYS if after.startswith(":") else _NEVER
            missing = f"option requires an argument -- '{letter}'"
            yield from self._flag(f"-{letter}", takes, (takes and arg[end:]) or None, missing)
            if takes:
                return

    def _flag(self, flag: str, takes: str, value: str | None, missing: str) -> list[str]:
        if takes == _ALWAYS and value is None and (value := next(self.rest, None)) is None:
            self._complain(missing)
            return []
        return [flag, self._quoted(value or "")] if takes else [flag]
