"""Traps, signals, and waiting for jobs."""

from __future__ import annotations

from vcli.lib.problems import Failure
from vcli.lib.quoting import single_quoted
from vcli.limits import Killed
from vcli.shell import variables
from vcli.shell.builtins import Misuse, builtin, parse_flags
from vcli.shell.jobs import forget
from vcli.shell.options import EVENTS
from vcli.shell.traps import HARMLESS_SIGNALS, SIGNALS, handle_signals, set_trap
from vcli.shell.values import parse_integer
from vcli.syntax.words import is_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.jobs import Job
    from vcli.shell.process import Process

_ENDINGS = {129: "Hangup", 130: "Interrupt", 134: "Aborted", 137: "Killed", 143: "Terminated"}


def _signal_name(text: str, events: bool = False) -> str | None:
    if (number := parse_integer(text)) is not None:
        return SIGNALS[number] if 0 <= number < len(SIGNALS) else None
    name = text.upper()
    if name == "EXIT" or (events and name in EVENTS):
        return name
    return name if (name := name.removeprefix("SIG")) in SIGNALS[1:] and not name.isdigit() else None


def _list_signals(sh: Process) -> int:
    cells = [f"{number:2}) SIG{name}" for number, name in enumerate(SIGNALS) if number and not name.isdigit()]
    sh.write("".join(cell + ("\t" if count % 5 else "\n") for count, cell in enumerate(cells, 1)) + "\n")
    return 0


@builtin("trap", "Run code on EXIT, ERR, DEBUG, RETURN or a signal", "[-lp] [[arg] signal_spec ...]")
def trap(sh: Process, args: list[str]) -> int:
    flags, args = parse_flags(args, "lp")
    if "l" in flags:
        return _list_signals(sh)
    shows, code = bool(flags) or not args, None
    is_alone = len(args) == 1 and "posix" not in sh.options
    resets = not shows and _signal_name(args[0], events=True) and (is_alone or args[0].isdecimal())
    if not shows and not resets:
        code, *args = args
        if not args:
            raise Misuse
    status = 0
    for spec in args or [*SIGNALS, *EVENTS[1:]]:
        if (name := _signal_name(spec, events=True) if args else spec) is None:
            sh.complain(f"trap: {spec}: invalid signal specification")
            status = 1
        elif not shows:
            set_trap(sh, name, None if code == "-" else code)
            sh.parent_traps = {}
        elif (text := sh.traps.get(name, sh.parent_traps.get(name))) is not None:
            prefix = "" if name in EVENTS or "posix" in sh.options else "SIG"
            sh.write(f"trap -- {single_quoted(text, sh.budget)} {prefix}{name}\n")
    return status


def _listed(sh: Process) -> list[Job]:
    return [job for job in sh.jobs if job.number]


def _command_of(job: Job) -> str:
    from vcli.syntax.printer import one_line

    return one_line(job.command) if job.command else ""


def _job_named(sh: Process, spec: str) -> Job:
    """`%1`, `%%`, `%-`, `%prefix` or `%?part`."""
    jobs, name = _listed(sh), spec.removeprefix("%")
    if name in ("", "%", "+", "-"):
        jobs = jobs[-2:][:1] if name == "-" else jobs[-1:]
    elif name.isdecimal():
        jobs = [job for job in jobs if job.number == parse_integer(name)]
    elif name[0] == "?":
        jobs = [job for job in jobs if name[1:] in _command_of(job)]
    else:
        jobs = [job for job in jobs if _command_of(job).startswith(name)]
    if len(jobs) != 1:
        raise Failure(f"{name}: ambiguous job spec" if jobs else f"{spec}: no such job")
    return jobs[0]


@builtin(
    "kill",
    "Send a signal to a job or to the shell",
    "[-s sigspec | -n signum | -sigspec] pid | jobspec ... or kill -l [sigspec]",
    is_program=True,
)
def kill(sh: Process, args: list[str]) -> int:
    if args[:1] in (["-l"], ["-L"]):
        return max(_translate_signal(sh, spec) for spec in args[1:]) if args[1:] else _list_signals(sh)
    spec = "TERM"
    if args[:1] in (["-s"], ["-n"]):
        if len(args) < 2:
            raise Failure(f"{args[0]}: option requires an argument")
        _, spec, *args = args
    elif args and args[0].startswith("-") and args[0] != "--":
        spec, args = args[0][1:], args[1:]
    args = args[1:] if args[:1] == ["--"] else args
    if (name := _signal_name(spec) or (_signal_name(spec[1:]) if spec[:1] in ("s", "n") else None)) is None:
        raise Failure(f"{spec}: invalid signal specification")
    if not args:
        raise Misuse
    status = 1
    for target in args:
        try:
            _send(sh, target, name)
            status = 0
        except Failure as failure:
            sh.complain(f"kill: {failure}")
    sh.status = status
    handle_signals(sh)
    return status


def _translate_signal(sh: Process, spec: str) -> int:
    number = parse_integer(spec)
    name = _signal_name(spec if number is None or number <= 128 else str(number - 128))
    if name is None:
        sh.complain(f"kill: {spec}: invalid signal specification")
        return 1
    sh.write(f"{SIGNALS.index(name) if number is None else name}\n")
    return 0


def _send(sh: Process, target: str, name: str) -> None:
    pid = _job_named(sh, target).pid if target.startswith("%") else parse_integer(target)
    if pid is None:
        raise Failure(f"{target}: arguments must be process or job IDs")
    job = sh.script.jobs.get(abs(pid))
    process: Process | None = sh
    while process and abs(pid) not in (0, process.pid):
        process = process.parent
    if not (process := process or (job.receiver if job else None)):
        raise Failure(f"({pid}) - No such process")
    if name == "EXIT":
        return
    if name == "STOP" or (name in ("TSTP", "TTIN", "TTOU") and name not in process.traps):
        raise Failure(f"({pid}) - SIG{name} is not supported: there is no job control")
    if not job or process is sh or (name in process.traps and name != "KILL"):
        process.signals.append(name)
        process.watched = True
    elif name not in HARMLESS_SIGNALS and name not in ("INT", "QUIT"):  # a job starts out deaf to those two
        job.process.budget.stop(Killed(job.process.budget, 128 + SIGNALS.index(name)))


@builtin("wait", "Wait for jobs to end, and give the last one's status", "[-fn] [-p var] [id ...]")
def wait(sh: Process, args: list[str]) -> int:
    flags, args = parse_flags(args, "fnp:")
    if "p" in flags:
        if not is_name(flags["p"]):
            raise Failure(f"`{flags['p']}': not a valid identifier")
        variables.unset(sh, flags["p"])
    children = [job for job in sh.jobs if job.parent_pid == sh.pid]
    found = [_child(sh, spec, children) for spec in args]
    if "n" in flags:
        jobs = [job for job in found if not isinstance(job, int)] if args else [job for job in children if job.number]
        status = _wait_for_one(sh, jobs, flags.get("p")) if jobs else 127
    else:
        status = 0
        for job in found or children:
            status = job if isinstance(job, int) else _wait_for_one(sh, [job], flags.get("p") if args else None)
            if sh.signals:
                break
        if not args and not sh.signals:
            status = 0
            sh.script.reaped.pop(sh.pid, None)
    sh.status = status
    handle_signals(sh)
    return status


def _child(sh: Process, spec: str, children: list[Job]) -> Job | int:
    """The job that `spec` names, or else the status that waiting for it gives."""
    try:
        pid = _job_named(sh, spec).pid if spec.startswith("%") else parse_integer(spec)
    except Failure as failure:
        sh.complain(f"wait: {failure}")
        return 127
    if pid is None or pid < 0:
        sh.complain(f"wait: `{spec}': not a pid or valid job spec")
        return 1
    known = next((job for job in children if job.pid == pid), sh.script.reaped.get(sh.pid, {}).get(pid))
    if known is None:
        sh.complain(f"wait: pid {pid} is not a child of this shell")
    return 127 if known is None else known


def _wait_for_one(sh: Process, jobs: list[Job], pid_variable: str | None) -> int:
    """Until one of them ends, or a signal comes."""
    while not (ended := [job for job in jobs if job.status is not None]):
        if sh.signals:
            return 128 + SIGNALS.index(sh.signals[0])
        jobs[0].pause(sh.budget)
    job = ended[0]
    if pid_variable:
        variables.assign(sh, pid_variable, str(job.pid))
    forget(sh, [job])
    return job.wait(sh.budget)


@builtin("jobs", "List the jobs that `&` started", "[-lnprs] [jobspec ...]")
def jobs_(sh: Process, args: list[str]) -> int:
    flags, args = parse_flags(args, "lnprs")
    listed = [job for job in _listed(sh) if job.status is None or sh.invocation != "c"]
    marks = dict(zip(reversed(listed), "+-", strict=False))
    for job in [_job_named(sh, spec) for spec in args] or listed:
        status, pid = job.status, job.pid
        if "s" in flags or ("r" in flags and status is not None):
            continue
        state = "Running" if status is None else _ENDINGS.get(status, f"Exit {status}") if status else "Done"
        row = f"[{job.number}]{marks.get(job, ' ')} {pid if 'l' in flags else ''} {state:24}{_command_of(job)}"
        sh.write(f"{pid}\n" if "p" in flags else row + " &" * (status is None) + "\n")
        if status is not None and "p" not in flags:
            forget(sh, [job])
    return 0


@builtin("disown", "Forget jobs; the script still waits for them at its end", "[-h] [-ar] [jobspec ... | pid ...]")
def disown(sh: Process, args: list[str]) -> int:
    flags, args = parse_flags(args, "har")
    listed = _listed(sh)
    if not (args or listed or "a" in flags or "r" in flags):
        raise Failure("current: no such job")
    by_pid = {str(job.pid): job for job in listed}
    chosen = [by_pid.get(spec) or _job_named(sh, spec) for spec in args]
    chosen = chosen or (listed if "a" in flags or "r" in flags else listed[-1:])
    if "h" not in flags:
        sh.jobs = [job for job in sh.jobs if job not in chosen or ("r" in flags and job.status is not None)]
    return 0
