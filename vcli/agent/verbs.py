"""The verbs that an Agent adds to its shell. Each imports what it needs when it is first run."""

from __future__ import annotations

from vcli.core.options import UsageError
from vcli.core.verb import Verb, piped_input
from vcli.lib.problems import Failure
from vcli.lib.text import decode
from vcli.limits import INSIDE
from vcli.sandbox.web import connect
from vcli.shell.registry import is_custom

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.agent.selfcall import SelfCall
    from vcli.agent.wiring import Wiring
    from vcli.core.call import Call


def add_verbs(wiring: Wiring, is_fork: bool) -> None:
    """One that the operator has replaced stays so, and in a fork one that was removed."""

    def current(call: Call) -> SelfCall:
        """That of the loop whose line this is, or else the agent's own."""
        from vcli.agent.selfcall import RUNNING

        running = RUNNING.get()
        return (
            running
            if running and running.shell.session in INSIDE.get()[-1:]
            else wiring.outside_a_loop(call.budget.root)
        )

    def ask_agent(call: Call) -> None:
        call.stdout.write(current(call).ask_agent(_prose(call, "task")))

    def pack(call: Call) -> None:
        call.stdout.write(current(call).pack(b"".join(source.read() for source in call.inputs())))

    def ask_human(call: Call) -> None:
        question, hooks = _prose(call, "question"), current(call).hooks
        hooks.emit({"type": "question", "text": question})
        with call.budget.off_the_clock():
            answer = hooks.ask_human(question, call.budget)
        if answer is None:
            raise Failure("nobody can answer. Decide for yourself.")
        call.print(str(answer))

    def subtask(call: Call) -> None:
        from vcli.agent.subtask import run_subtask
        from vcli.sandbox.reports import ROOM, clip

        parent = current(call)
        material = clip(piped_input(call), ROOM, parent.shell, "input")
        run_subtask(parent, call, _joined(call, parent.model.mask(material), "task"))

    about_subtask = "Have a new agent do TASK over the same files, with the input as its material; print its answer"
    for verb in (
        Verb(
            "ask_agent", "Give the model a task: print the pipeline that starts it", ask_agent, usage="TASK", raw=True
        ),
        Verb("ask_human", "Ask the person a question, and print the answer", ask_human, usage="QUESTION", raw=True),
        Verb("pack", "Add the input to the conversation, and print the request for the model", pack, usage="[FILE]..."),
        Verb("subtask", about_subtask, subtask, usage="TASK", raw=True),
    ):
        verb.is_shipped = True
        entry = wiring.shell.commands.get(verb.name)
        is_wanted = not is_custom(verb.name, entry) if entry else not is_fork
        if is_wanted and (wiring.shell.backend.is_virtual or verb.name != "subtask"):
            wiring.shell.session.register(verb)
    connect(wiring.shell.session, lambda: wiring.network, lambda call, request: current(call).post(call, request))


def _prose(call: Call, what: str) -> str:
    return _joined(call, decode(piped_input(call)), what)


def _joined(call: Call, piped: str, what: str) -> str:
    prose = f"{' '.join(call.args)}\n\n{piped}".strip()
    if not prose:
        raise UsageError(f"missing {what}", 2)
    return prose
