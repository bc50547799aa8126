"""A subcommand, and one run of it."""

from __future__ import annotations

import re
from functools import cached_property

from vcli.core.options import HelpWanted, Option, OptionParser, UsageError
from vcli.lib.git.config import Settings, read_config
from vcli.lib.git.objects import Fatal, GitError
from vcli.lib.text import encode
from vcli.verbs.git.pathspec import Pathspec
from vcli.verbs.git.repository import Repository, find_repository

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from vcli.core.call import Call
    from vcli.core.options import Options
    from vcli.lib.regex import Regex

    Work = Callable[["Run"], int | None]

IN_PLACE = "in place"  # the `dest` of flags that stay among the operands, because their order counts
QUIET = Option("-q", "--quiet")
FORCE = Option("-f", "--force")
NULLS = Option("-z", help="end each path with NUL, and quote none", dest="nulls")
NO_COLOR = Option("--no-color"), Option("--color", value="never", optional=True, const="always")


class Command:
    """With `lenient`, it works in a mount that has no repository, against the folder as it was mounted."""

    def __init__(self, name: str, usage: str, options: tuple[Option, ...], work: Work, lenient: bool) -> None:
        self.name, self.usage, self.options, self.work, self.lenient = name, usage, options, work, lenient
        self._parser = OptionParser(options, False, 129)
        self._in_place = {flag for each in options if each.dest == IN_PLACE for flag in each.flags}
        self._takes_value = {flag for each in options if each.value and not each.optional for flag in each.flags}

    def start(self, call: Call, args: list[str], overrides: Settings) -> int:
        ends = (at for at, arg in enumerate(args) if arg == "--" and not (at and args[at - 1] in self._takes_value))
        end = next(ends, len(args))
        try:
            options, operands = self._parser.parse(["\0" * (arg in self._in_place) + arg for arg in args[:end]])
        except UsageError as error:
            raise GitError(f"git {self.name}: {error}; `git {self.name} --help` lists those here", 129) from None
        except HelpWanted:
            rows = [f"  {option.synopsis:<28}  {option.help}".rstrip() for option in self.options]
            call.print("\n".join([f"usage: git {self.name} [OPTION]... {self.usage}".rstrip(), *rows]))
            return 0
        if getattr(options, "color", None) == "always":
            raise unsupported("--color")
        run = Run(
            call,
            self,
            options,
            [each.lstrip("\0") for each in operands],
            args[end + 1 :] if end < len(args) else None,
            overrides,
        )
        return self.work(run) or 0


def command(name: str, usage: str, *options: Option, lenient: bool = False) -> Callable[[Work], Command]:
    return lambda work: Command(name, usage, options, work, lenient)


class Run:
    """`args` are the operands before `--`, and `paths` those after it: None where there is no `--`."""

    def __init__(
        self, call: Call, of: Command, options: Options, args: list[str], paths: list[str] | None, overrides: Settings
    ) -> None:
        self.call, self.command, self.options, self.args, self.paths = call, of, options, args, paths
        self.overrides = overrides
        self.write = call.stdout.write

    @property
    def users_file(self) -> str:
        return self.call.env.get("HOME", "/home/user") + "/.gitconfig"

    @cached_property
    def users_settings(self) -> Settings:
        fs = self.call.fs
        return read_config(fs.read_bytes(self.users_file)) if fs.is_file(self.users_file) else []

    @cached_property
    def found(self) -> Repository | None:
        return find_repository(self.call, (self.users_settings, self.overrides))

    @cached_property
    def repo(self) -> Repository:
        if self.found:
            return self.found
        if self.command.lenient and (mount := self.call.fs.tree.mount_of(self.call.fs.cwd)):
            from vcli.verbs.git.baseline import Baseline

            self.say(f"git: not a git repository: comparing with {mount.path} as it was mounted")
            return Baseline(self.call, mount, (self.users_settings, self.overrides))
        raise Fatal("not a git repository (or any of the parent directories): .git")

    @property
    def operands(self) -> list[str]:
        return self.args + (self.paths or [])

    def pathspec(self, texts: list[str] | None = None) -> Pathspec:
        return Pathspec(self.repo, self.operands if texts is None else texts)

    def print(self, *lines: str) -> None:
        self.print_all(lines)

    def print_all(self, lines: Iterable[str], end: str = "\n") -> None:
        self.write(encode("".join([line + end for line in lines])))

    def tell(self, *lines: str) -> None:
        """Print, unless `--quiet` was given."""
        if not self.options.quiet:
            self.print_all(lines)

    def say(self, text: str) -> None:
        self.call.stderr.write(encode(text + "\n"))

    def read_file(self, name: str) -> bytes:
        try:
            return self.call.input(name).read()
        except OSError as error:
            raise Fatal(f"could not read '{name}': {error.strerror}") from None


def unsupported(what: str) -> GitError:
    return GitError(f"git: {what} is not supported here", 129)


def regex(pattern: str, flavour: str, ignore_case: bool = False) -> Regex:
    from vcli.lib.regex import RegexError, compile_regex

    try:
        return compile_regex(pattern, flavour, ignore_case=ignore_case, multiline=True)
    except RegexError as error:
        raise Fatal(f"command line, '{pattern}': {error}") from None


def digits(text: str) -> int:
    """The value of `--abbrev`."""
    return min(max(int(text), 4), 40)


def natural_order(text: str) -> list[tuple[str, int]]:
    return [(word, int(number[:99] or -1)) for word, number in re.findall(r"(\D*)(\d*)", text)]
