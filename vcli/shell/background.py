"""`command &`, `coproc` and process substitution."""

from __future__ import annotations

from functools import partial

from vcli.core.pipe import Pipe
from vcli.core.streams import DeviceStream
from vcli.shell import variables
from vcli.shell.endings import run_to_end, succeed
from vcli.shell.jobs import Job, PipeEnd, forget, release_pipes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.shell.process import Process, Run
    from vcli.syntax import tree

HIGHEST_DESCRIPTOR = 63  # pipes are numbered downwards from here
_MOST_LISTED = 1000  # past this many jobs, only the statuses of the oldest are kept


def _new_job(sh: Process, body: Run, command: tree.Command | None, finish: Callable[[], None] = lambda: None) -> Job:
    def work(child: Process) -> int:
        try:
            child.budget.check_stopped()  # it may have been killed before it began
            return run_to_end(child, body)
        finally:
            finish()

    job = Job(sh, work, command)
    if command:
        job.number = next((other.number for other in reversed(sh.jobs) if other.number), 0) + 1
    else:
        sh.jobs = [other for other in sh.jobs if other.command]  # only the latest substitution can be waited for
    if len(sh.jobs) > _MOST_LISTED:
        forget(sh, [other for other in sh.jobs[: _MOST_LISTED // 2] if other.status is not None])
    sh.jobs = [*sh.jobs, job]
    sh.last_job = str(job.pid)
    return job


def compile_background(node: tree.Background, body: Run) -> Run:
    def run(sh: Process) -> int:
        if sh.watched:
            from vcli.shell.traps import announce_forked

            announce_forked(sh, [node.body])
        job = _new_job(sh, body, node.body)
        if sh.fds.get(0) is sh.script.stdin:
            job.process.fds[0] = DeviceStream("null")
        sh.script.schedule(job)
        return succeed(sh)

    return run


def _attach(sh: Process, pipe: Pipe, reads: bool, job: Job, highest: int = HIGHEST_DESCRIPTOR) -> int:
    """Join `pipe` to the job's stdout if the shell `reads` it, or else to its stdin, and give the shell's end."""
    job.process.fds[1 if reads else 0] = pipe
    descriptor = next((free for free in range(highest, 9, -1) if free not in sh.fds), 0) or max(sh.fds) + 1
    sh.fds[descriptor] = pipe
    sh.pipes.append(PipeEnd(pipe, reads, descriptor, job))
    return descriptor


def compile_coprocess(node: tree.Coprocess, body: Run) -> Run:
    def run(sh: Process) -> int:
        output, input = Pipe(), Pipe()

        def finish() -> None:
            output.share(writers=-1)
            input.share(readers=-1)

        job = _new_job(sh, body, node.body, finish)
        descriptors = [_attach(sh, output, True, job), _attach(sh, input, False, job, HIGHEST_DESCRIPTOR - 3)]
        sh.script.schedule(job)
        variables.assign_array(sh, node.name, list(map(str, descriptors)))
        variables.assign(sh, node.name + "_PID", sh.last_job)
        return succeed(sh)

    return run


def compile_process_substitution(body: Run, reads: bool) -> Callable[[Process], str]:
    def expand(sh: Process) -> str:
        pipe = Pipe()
        job = _new_job(sh, body, None, lambda: pipe.share(readers=-(not reads), writers=-reads))
        job.process.trace_level += 1
        descriptor = _attach(sh, pipe, reads, job)
        sh.script.schedule(job)
        if reads:
            job.feeds, pipe.start_writer = True, partial(sh.script.start_feeding, job)
        return f"/dev/fd/{descriptor}"

    return expand


def compile_substituting(body: Run) -> Run:
    def run(sh: Process) -> int:
        earlier = list(sh.pipes)
        try:
            return body(sh)
        finally:
            for end in sh.pipes:
                if end not in earlier and end.job.command is None and sh.fds.get(end.descriptor) is end.pipe:
                    del sh.fds[end.descriptor]
            release_pipes(sh)

    return run
