"""Traps, signals and the tracing of `set -x`: all that watches a script as it runs."""

from __future__ import annotations

from vcli.core.pipe import BrokenPipe
from vcli.lib.quoting import quote_if_needed
from vcli.shell import variables
from vcli.shell.control import Exit, Fatal, Unwind, deeper
from vcli.shell.expansion.prompts import expand_prompt
from vcli.shell.expansion.words import COMPILER
from vcli.shell.options import EVENTS
from vcli.shell.values import parse_integer
from vcli.syntax import tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.limits import Killed
    from vcli.shell.process import Process

SIGNALS = """EXIT HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN
TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS 32 33 RTMIN""".split()
SIGNALS += [f"RTMIN+{step}" for step in range(1, 16)] + [f"RTMAX-{step}" for step in range(14, 0, -1)] + ["RTMAX"]
HARMLESS_SIGNALS = frozenset("CHLD CONT STOP TSTP TTIN TTOU URG WINCH".split())


def set_trap(sh: Process, name: str, code: str | None) -> None:
    traps = {other: text for other, text in sh.traps.items() if other != name}
    sh.traps = traps if code is None else {**traps, name: code}
    sh.set_options(sh.options)


def run_trap(sh: Process, name: str) -> int:
    """Run a trap's code, if there is one, and give its status. It leaves `$?` as it was."""
    code = sh.traps.get(name)
    if not code or (name in sh.running_traps and name in EVENTS):
        return 0
    before = sh.status, sh.statuses, sh.at, sh.trapped, sh.running_traps, sh.status_before_trap, sh.trace_level
    line = sh.at.line if name in ("ERR", "DEBUG", "RETURN") else 1
    culprit = sh.last_call[1] if name == "ERR" and sh.last_call[0] is sh.at else sh.at
    sh.trapped, sh.running_traps, sh.status_before_trap = sh.trapped or culprit, (*sh.running_traps, name), sh.status
    sh.trace_level += name != "EXIT"
    try:
        return deeper(sh, lambda sh: sh.run_text(code, f"{name.lower()} trap", line))
    finally:
        sh.status, sh.statuses, sh.at, sh.trapped, sh.running_traps, sh.status_before_trap, sh.trace_level = before


def run_exit_trap(sh: Process, status: int) -> int:
    sh.status, sh.testing = status, 0
    try:
        run_trap(sh, "EXIT")
    except Fatal:
        return status
    except (Unwind, BrokenPipe) as ending:
        return ending.status
    finally:
        set_trap(sh, "EXIT", None)
    return status


def run_dying_traps(sh: Process, killed: Killed) -> None:
    """Under `timeout` or `kill` a shell cannot go on, but it may tidy up, on the time of whoever stopped it."""
    if killed.status != 128 + SIGNALS.index("KILL") and (outer := killed.budget.parent):
        sh.budget = outer
        try:
            run_trap(sh, SIGNALS[killed.status - 128] if killed.status > 128 else "TERM")
        except (Unwind, BrokenPipe):
            pass  # it is ending anyway
        run_exit_trap(sh, killed.status)


def handle_signals(sh: Process) -> None:
    while sh.signals:
        name = sh.signals.pop(0)
        sh.set_options(sh.options)
        if name == "KILL":
            sh.traps = {}
        if name in sh.traps:
            run_trap(sh, name)
        elif name not in HARMLESS_SIGNALS:
            raise Exit(128 + SIGNALS.index(name))


def before_command(sh: Process, debug: bool = True) -> bool:
    """Call where `sh.watched` is set. Says whether the command is to run: under `extdebug`, DEBUG can say no."""
    if "noexec" in sh.options:
        raise Exit(0)
    if sh.signals:
        handle_signals(sh)
    return not (debug and sh.traps and run_trap(sh, "DEBUG") and "extdebug" in sh.options)


def announce(sh: Process, text: str) -> None:
    """Call where `sh.watched` is set, before a compound command does its own work."""
    before_command(sh)
    trace(sh, text)


def announce_forked(sh: Process, nodes: list[tree.Command]) -> None:
    """Call where `sh.watched` is set. It is the parent that runs the DEBUG trap for a simple command."""
    before_command(sh, debug=False)
    for node in nodes:
        if isinstance(node, tree.Simple):
            sh.at = node
            before_command(sh)


def trace(sh: Process, text: str) -> None:
    if "xtrace" not in sh.options:
        return
    prompt = variables.get(sh, "PS4") or ""
    if "$" in prompt or "`" in prompt or "\\" in prompt:
        before = sh.options, sh.status, sh.substituted
        sh.set_options(sh.options - {"xtrace"})
        try:
            prompt = expand_prompt(sh, prompt, COMPILER)
        except Unwind:
            pass  # it has been reported, and the prompt is shown as it is
        finally:
            options, sh.status, sh.substituted = before
            sh.set_options(options)
    descriptor = parse_integer(variables.get(sh, "BASH_XTRACEFD") or "") if "BASH_XTRACEFD" in sh.variables else None
    line = f"{prompt[:1] * (sh.trace_level - 1)}{prompt}{text}\n"
    sh.write_error(line, descriptor if descriptor is not None and descriptor in sh.fds else 2)


def trace_words(sh: Process, words: list[str]) -> None:
    if "xtrace" in sh.options:
        trace(sh, " ".join([quote_if_needed(word, sh.budget) for word in words]))


def trace_assignment(sh: Process, target: str, value: str) -> None:
    trace(sh, target + (quote_if_needed(value, sh.budget) if value else ""))
