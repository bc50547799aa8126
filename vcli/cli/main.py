"""The two commands: `vcli`, which is a shell first, and `vcli-agent`, which takes tasks."""

from __future__ import annotations

import os
import sys

from vcli.agent.agent import Agent
from vcli.agent.repl.stdio import Output
from vcli.agent.settings import SettingsError
from vcli.cli import flags
from vcli.cli.script import run_script
from vcli.core.options import Failure, OptionParser, Options, UsageError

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
    return _main("vcli", SHELL_USAGE, [*flags.SCRIPT, *flags.SHARED], _run_shell, argv)


def agent_main(argv: Sequence[str] | None = None) -> int:
    return _main("vcli-agent", AGENT_USAGE, flags.SHARED, _run_agent, argv)


def _main(
    name: str, usage: str, declared: list[Option], run: Callable[[Options, list[str]], int], argv: Sequence[str] | None
) -> int:
    try:
        parser = OptionParser(declared, stop_at_operand=False, usage_status=2)
        options, operands = _parse(parser, list(sys.argv[1:] if argv is None else argv), is_shell=run is _run_shell)
        if options.help:
            Output(sys.stdout).print("\n".join([usage, "", *(f"  {o.synopsis:<26}  {o.help}" for o in declared)]))
        elif options.version:
            Output(sys.stdout).print(f"vcli {_version()}")
        else:
            return run(options, operands)
        return 0
    except (Failure, SettingsError) as error:
        hint = f"\nTry '{name} --help' for more information." if isinstance(error, UsageError) else ""
        Output(sys.stderr).print(f"{name}: {error}{hint}")
        return error.status if isinstance(error, Failure) else 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 141
    finally:
        _drop_unwritable_output()


def _parse(parser: OptionParser, argv: list[str], is_shell: bool) -> tuple[Options, list[str]]:
    """Flags may follow a task or a -c script. From FILE on, or from the NAME after a script, all is the script's."""
    if not is_shell:
        return parser.parse(argv)
    leading = OptionParser([*flags.SCRIPT, *flags.SHARED], stop_at_operand=True, usage_status=2)
    options, operands = leading.parse(argv)
    if not (options.script and operands[1:] and operands[1].startswith("--") and operands[1] != "--"):
        return options, operands
    options, arguments = leading.parse(argv[: -len(operands)] + operands[1:])
    return options, [operands[0], *arguments]


def _run_shell(options: Options, operands: list[str]) -> int:
    if options.verbs:
        from vcli.llm_agent import agent

        agent.name = "vcli"
    else:
        agent = Agent()
    _set_up(agent, options)
    if options.script or options.json or operands:
        return run_script(agent, options, operands)
    return _run_repl(agent, options, None)


def _run_agent(options: Options, operands: list[str]) -> int:
    from vcli.llm_agent import agent

    task = " ".join(operands) if operands else None
    if task is not None and not task.strip():
        raise UsageError("the task is empty", 2)
    _set_up(agent, options)
    return _run_repl(agent, options, task)


def _set_up(agent: Agent, options: Options) -> None:
    """The agent exists before the flags are read, so that a file of verbs and the command share one."""
    for field, value in flags.limits_in(options).items():
        setattr(agent.shell._session.limits, field, value)
    agent._configure({"public": True, **flags.settings_in(options)})
    for path in options.verbs:
        _load_verbs(path)


def _run_repl(agent: Agent, options: Options, text: str | None) -> int:
    from vcli.agent.repl.display import JsonLines, Quiet
    from vcli.agent.repl.repl import Repl

    return Repl(agent, JsonLines() if options.json else Quiet() if options.quiet else None).run(text)


def _load_verbs(path: str) -> None:
    """Run the operator's file as Python would, with its own folder first on the import path."""
    import runpy
    import traceback

    if not os.path.isfile(path):
        raise Failure(f"--verbs {path}: no such file", 2)
    sys.path.insert(0, os.path.dirname(os.path.abspath(path)))
    try:
        runpy.run_path(path, run_name="vcli_verbs")
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
        where = f", line {lines[-1]}" if lines else ""
        raise Failure(f"--verbs {path}{where}: {type(error).__name__}: {error}", 2) from None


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
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
