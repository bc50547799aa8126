"""A verb: a function with its name, summary and flags. The registry is a plain dict of these."""

from __future__ import annotations

from vcli.core.call import Call
from vcli.core.options import HelpWanted, Option, OptionParser, UsageError
from vcli.core.streams import BytesSource, Capture, Channel
from vcli.lib.problems import Failure
from vcli.limits import LimitExceeded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable, Sequence
    from typing import Any

    from vcli.core.call import Process

    Work = Callable[[Call], int | None | Awaitable[int | None]]


class Verb:
    """
    usage:           the operands, for `--help`.
    raw:             `call.args` are left unparsed, for a grammar of the verb's own; `options` then only document it.
    stop_at_operand: what follows the first operand is not parsed, as for `xargs` and `env`.
    failure_status:  the status after bad usage or an OSError. A flag that the verb lacks always gives 2.
    """

    is_builtin = False  # whether the shell runs it itself, without a look at PATH
    is_shipped = False  # set where vcli itself registers one, so that it is not described as the operator's
    is_program = True  # whether it appears in /usr/bin

    def __init__(
        self,
        name: str,
        summary: str,
        work: Work,
        options: Sequence[Option] = (),
        *,
        usage: str = "",
        raw: bool = False,
        stop_at_operand: bool = False,
        failure_status: int = 1,
    ) -> None:
        self.name = name
        self.summary = summary
        self.work = work
        self.options = options
        self.usage = usage
        self.raw = raw
        self.failure_status = failure_status
        self.parser = OptionParser(options, stop_at_operand, failure_status)

    def outline(self) -> str:
        """How to call it, in a few words for a model."""
        return self.name

    def help(self) -> str:
        head = " ".join(filter(None, ["Usage:", self.name, "[OPTION]..." if self.options else "", self.usage]))
        rows = [f"  {option.synopsis:<28}  {option.help}".rstrip() for option in self.options]
        return "\n".join([head, self.summary, *([""] + rows if rows else [])])

    def print_help(self, call: Call) -> None:
        call.print(self.help())

    def run(self, process: Process, name: str, args: list[str]) -> int:
        """Run the verb and give its status. Only a Stop gets out: any other failure is reported on stderr."""
        call = Call(process, name, args)
        try:
            try:
                if not self.raw:
                    call.options, call.args = self.parser.parse(args)
                elif args == ["--help"]:
                    raise HelpWanted
                else:
                    call.options = self.parser.defaults()
                status = self.work(call)
                if status is not None and not isinstance(status, int):
                    status = _finish_async(status, call)
                return call.status if status is None else status & 255
            except HelpWanted:
                self.print_help(call)
        except Failure as failure:
            hint = f"\nTry '{name} --help' for more information." if isinstance(failure, UsageError) else ""
            call.error(f"{failure}{hint}", failure.status)
        except OSError as error:
            reason = error.strerror or str(error)
            call.error(reason if error.filename is None else f"{error.filename}: {reason}", self.failure_status)
        except RecursionError:
            raise LimitExceeded("depth", call.budget.limits) from None
        except MemoryError:
            raise LimitExceeded("value_bytes", call.budget.limits) from None
        except Exception as error:
            call.error(f"{type(error).__name__}: {error}")
        return call.status


class StandIn(Verb):
    """Holds the place of one of vcli's verbs, and becomes it when it is first used."""

    is_shipped = True

    def __init__(self, name: str, find: Callable[[str], Verb | None]) -> None:
        self.name = name
        self._find = find

    def __getattr__(self, attribute: str) -> Any:
        real = None if "work" in vars(self) else self._find(self.name)
        if real and hasattr(real, "work"):  # it may be a stand-in too
            vars(self).update(vars(real))
        return object.__getattribute__(self, attribute)


def _finish_async(work: Awaitable[int | None], call: Call) -> int | None:
    """An async verb must not block its loop on a pipe, so its input is read before it and its output sent after."""
    from vcli.core.awaiting import finish

    if not hasattr(work, "__await__"):
        raise TypeError(f"a stream verb returns its exit status, not {type(work).__name__}")
    stdin, stdout, stderr = call.stdin, call.stdout, call.stderr
    source, output, errors = BytesSource(), Capture(call.budget.limits), Capture(call.budget.limits)
    call.stdin, call.stdout, call.stderr = (Channel(stream, call.budget) for stream in (source, output, errors))
    source.buffer = b"" if stdin.stream.is_terminal else stdin.read()
    try:
        return finish(work, call.budget)
    finally:
        call.stdout, call.stderr = stdout, stderr
        stdin.unread(source.take(call.budget))
        stdout.write(output.value())
        stderr.write(errors.value())


def verb(
    name: str,
    summary: str,
    *options: Option,
    usage: str = "[FILE]...",
    raw: bool = False,
    stop_at_operand: bool = False,
    failure_status: int = 1,
) -> Callable[[Work], Verb]:
    """Declare a verb. See Verb for the keywords."""
    return lambda work: Verb(
        name,
        summary,
        work,
        options,
        usage=usage,
        raw=raw,
        stop_at_operand=stop_at_operand,
        failure_status=failure_status,
    )


def piped_input(call: Call) -> bytes:
    """For a verb whose input adds to its arguments. If it has some, it leaves alone input that is only inherited,
    which is meant for the loop around it."""
    return b"" if call.stdin.stream.is_terminal or (call.args and not call.has_own_input) else call.stdin.read()
