"""The two commands: `vcli`, which is a shell first, and `vcli-agent`, which takes tasks."""

from __future__ import annotations

import os
import sys

from vcli.cli import flags
from vcli.cli.repl.stdio import Output
from vcli.cli.script import read_script, run_script
from vcli.cli.setup import contain, set_up
from vcli.cli.shared import agent
from vcli.core.options import OptionParser, Options, UsageError
from vcli.core.pipe import BrokenPipe
from vcli.lib.problems import Failure, SetupError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from vcli.core.options import Option

SHELL_USAGE = """\
Usage: vcli [OPTION]... [-c SCRIPT [NAME [ARG]...] | FILE [ARG]...]
Run bash in this process, over files in memory. With no script, start the REPL."""
AGENT_USAGE = """\
Usage: vcli-agent [OPTION]... [TASK]
Have a model do a task in that shell. With no TASK, read one from a pipe, or many at the llm> prompt.
Exit status: 0 done, 1 the provider failed, 2 bad usage, 3 a limit was reached, 130 interrupted."""


def shell_main(argv: Sequence[str] | None = None) -> int:
    return _main("vcli", SHELL_USAGE, [*flags.SHELL, *flags.SHARED], _run_shell, argv)


def agent_main(argv: Sequence[str] | None = None) -> int:
    return _main("vcli-agent", AGENT_USAGE, [*flags.AGENT, *flags.SHARED], _run_agent, argv)


def _main(
    name: str, usage: str, declared: list[Option], run: Callable[[Options, list[str]], int], argv: Sequence[str] | None
) -> int:
    try:
        parser = OptionParser(declared, stop_at_operand=False, usage_status=2)
        options, operands = _parse(parser, list(sys.argv[1:] if argv is None else argv), is_shell=run is _run_shell)
        if options.help:
            Output(sys.stdout).print("\n".join([usage, "", *(f"  {o.synopsis:<28}  {o.help}" for o in declared)]))
        elif options.version:
            Output(sys.stdout).print(f"vcli {_version()}")
        else:
            flags.check(options)
            return run(options, operands)
        return 0
    except (Failure, SetupError) as error:
        hint = f"\nTry '{name} --help' for more information." if isinstance(error, UsageError) else ""
        Output(sys.stderr).print(f"{name}: {error}{hint}")
        return error.status if isinstance(error, Failure) else 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipe as stop:
        return stop.status
    finally:
        _drop_unwritable_output()


def _parse(parser: OptionParser, argv: list[str], is_shell: bool) -> tuple[Options, list[str]]:
    """Flags may follow a task or a -c script. From FILE on, or from the NAME after a script, all is the script's."""
    if not is_shell:
        return parser.parse(argv)
    leading = OptionParser([*flags.SHELL, *flags.SHARED], stop_at_operand=True, usage_status=2)
    options, operands = leading.parse(argv)
    if not (options.script and operands[1:] and operands[1].startswith("--") and operands[1] != "--"):
        return options, operands
    options, arguments = leading.parse(argv[: -len(operands)] + operands[1:])
    return options, [operands[0], *arguments]


def _run_shell(options: Options, operands: list[str]) -> int:
    agent.name = "vcli"
    if options.mcp:
        from vcli.cli.mcp import serve

        _take_none(operands, "--mcp")
        return _in_session(options, lambda: serve(agent, _version()), with_manual=False)
    if options.script or operands or (options.json and not options.resume):
        _take_none(operands if options.resume else [], "--resume")
        script = read_script(options, operands)
        return _in_session(options, lambda: run_script(agent, options, *script), with_manual=False)
    return _in_session(options, lambda: _run_repl(options, None))


def _run_agent(options: Options, operands: list[str]) -> int:
    if options.batch:
        from vcli.cli.batch import run_tasks

        _take_none(operands, "--batch")
        set_up(agent, options, with_manual=True)
        assert agent._connection.model  # missing settings are said once, not by every task
        return run_tasks(lambda: contain(agent.fork(), options), options)
    _take_none(operands if options.resume else [], "--resume")
    task = " ".join(operands) if operands else None
    if task is not None and not task.strip():
        raise UsageError("the task is empty", 2)
    return _in_session(options, lambda: _run_repl(options, task))


def _take_none(operands: list[str], flag: str) -> None:
    if operands:
        raise UsageError(f"{flag} takes no task or script, and was given '{operands[0]}'", 2)


def _in_session(options: Options, work: Callable[[], int], with_manual: bool = True) -> int:
    """Set up, do the work, and keep what it changed."""
    set_up(agent, options, with_manual)
    try:
        contain(agent, options)
        try:
            status = work()
        except KeyboardInterrupt:
            status = 130
        except BrokenPipe as stop:
            status = stop.status
        if agent.shell.fs.tree.mounts:
            from vcli.cli.changes import hand_over

            agent._person.is_operator = not getattr(options, "mcp", False)
            status = hand_over(agent, options, status)
        if agent._journal:
            agent._journal.save()
        return status
    finally:
        agent.shell.close()
        if agent._journal:
            agent._journal.close()


def _run_repl(options: Options, text: str | None) -> int:
    from vcli.cli.repl.display import JsonLines, Quiet
    from vcli.cli.repl.repl import Repl

    repl = Repl(agent, JsonLines() if options.json else Quiet() if options.quiet else None)
    return repl.resume() if options.resume else repl.run(text)


def _version() -> str:
    from importlib.metadata import PackageNotFoundError, version

    try:
        return version("vcli-agent")
    except PackageNotFoundError:
        return "(not installed)"


def _drop_unwritable_output() -> None:
    """Once the reader has gone, as in `vcli ... | head`, Python's own last flush would end in a traceback."""
    try:
        Output(sys.stdout).write(b"")
    except (OSError, BrokenPipe):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
