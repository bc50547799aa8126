"""The two commands: `vcli`, which is a shell first, and `vcli-agent`, which takes tasks."""

from __future__ import annotations

import os
import sys

from vcli.cli import flags
from vcli.cli.script import read_script, run_script, shell_awaiting
from vcli.cli.stdio import Output
from vcli.core.options import OptionParser, Options, UsageError
from vcli.core.pipe import BrokenPipe
from vcli.lib.problems import Failure, SetupError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from vcli.agent.agent import Agent
    from vcli.cli.repl.person import Person
    from vcli.core.options import Option
    from vcli.sandbox.shell import Shell

SHELL_USAGE = """\
Usage: vcli [OPTION]... [-c SCRIPT [NAME [ARG]...] | FILE [ARG]...]
Run bash in this process, over files in memory. With no script, start the REPL."""
AGENT_USAGE = """\
Usage: vcli-agent [OPTION]... [TASK]
Have a model do a task in that shell. Piped text goes with TASK, or is the task. With neither, prompt for tasks.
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
    if options.mcp:
        from vcli.cli.mcp import serve
        from vcli.cli.setup import ScriptAgent, set_up

        _take_none(operands, "--mcp")
        return _in_session(set_up(options, "vcli", ScriptAgent), options, None, lambda agent: serve(agent, _version()))
    if not (options.script or operands or (options.json and not options.resume)):
        return _converse(options, "vcli", None)
    _take_none(operands if options.resume else [], "--resume")
    script, argv = read_script(options, operands)
    has_verbs = "vcli.cli.interactive" in sys.modules  # a program may have added some, and then called main
    if not has_verbs and all(name in ("script", "json") for name, _ in options.given):
        shell = shell_awaiting(lambda shell: _script_agent(options, shell))
        return _status_of(lambda: run_script(shell, options, script, argv))
    agent, person = _script_agent(options)
    return _in_session(agent, options, person, lambda agent: run_script(agent.shell, options, script, argv))


def _script_agent(options: Options, shell: Shell | None = None) -> tuple[Agent, Person]:
    from vcli.cli.repl.person import Person
    from vcli.cli.setup import ScriptAgent, set_up

    agent, person = set_up(options, "vcli", ScriptAgent, shell), Person()
    agent.wiring.operator = person.answer_questions
    return agent, person


def _run_agent(options: Options, operands: list[str]) -> int:
    if options.batch:
        from vcli.cli.batch import run_tasks
        from vcli.cli.setup import set_up

        _take_none(operands, "--batch")
        with set_up(options, "llm") as agent:
            assert agent.wiring.model.curl  # missing settings are said once, not by every task
            return run_tasks(agent.fork if agent.shell.backend.is_virtual else lambda: set_up(options, "llm"), options)
    _take_none(operands if options.resume else [], "--resume")
    task = " ".join(operands) if operands else None
    if task is not None and not task.strip():
        raise UsageError("the task is empty", 2)
    return _converse(options, "llm", task, takes_tasks=True)


def _take_none(operands: list[str], flag: str) -> None:
    if operands:
        raise UsageError(f"{flag} takes no task or script, and was given '{operands[0]}'", 2)


def _converse(options: Options, prompt: str, text: str | None, takes_tasks: bool = False) -> int:
    from vcli.cli.repl.display import JsonLines, Quiet
    from vcli.cli.repl.repl import Repl
    from vcli.cli.setup import set_up

    agent = set_up(options, prompt)
    repl = Repl(agent, takes_tasks, JsonLines() if options.json else Quiet() if options.quiet else None)
    return _in_session(agent, options, repl.person, lambda _: repl.resume() if options.resume else repl.run(text))


def _in_session(agent: Agent, options: Options, person: Person | None, work: Callable[[Agent], int]) -> int:
    """Do the work, and keep what it changed."""
    with agent:
        if agent.shell.fs.tree.mounts or agent.has_manual or person is None or options.patch or options.apply:
            from vcli.cli.changes import keeping

            with keeping(agent.shell, options, person, agent.save_shell) as run:
                run.status = work(agent)
            status = run.status
        else:
            status = _status_of(lambda: work(agent))
        agent.save_shell()
        if agent.has_manual and agent.shell.session.missed:
            from vcli.cli.missed import name_the_flag

            name_the_flag(agent.shell)
        return status


def _status_of(work: Callable[[], int]) -> int:
    try:
        return work()
    except KeyboardInterrupt:
        return 130
    except BrokenPipe as stop:
        return stop.status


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
