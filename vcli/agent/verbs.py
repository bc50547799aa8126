"""The verbs that an Agent adds to its shell. Each imports what it needs when it is first run."""

from __future__ import annotations

from vcli.core.options import UsageError
from vcli.core.verb import Verb
from vcli.lib.problems import Failure
from vcli.lib.text import decode
from vcli.verbs.web import connected

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from vcli.agent.agent import Agent
    from vcli.core.call import Call
    from vcli.lib.http import Request, Response


def agent_verbs(agent: Agent) -> list[Verb]:
    def ask_agent(call: Call) -> None:
        task = _prose(call, "task")
        call.stdout.write(agent._loop.model.ask_agent(task))

    def pack(call: Call) -> None:
        piped = b"".join(source.read() for source in call.inputs())
        call.stdout.write(agent._loop.model.pack(piped))

    def ask_human(call: Call) -> None:
        question = _prose(call, "question")
        agent._loop.emit("question", text=question)
        with call.budget.off_the_clock():
            answer = agent._person.ask(f"[agent asks] {question}\nhuman> ", call.budget)
        if answer is None:
            raise Failure("nobody can answer: there is no terminal and no more input. Decide for yourself.")
        call.print(answer)

    def intercept(call: Call, request: Request) -> Response | None:
        return agent._loop.model.post(call, request) if agent._connection.is_self_call(request) else None

    def web_verb(name: str) -> Verb:
        return next(verb for verb in connected(lambda: agent._connection.network, intercept) if verb.name == name)

    return [
        Verb(
            "ask_agent", "Give the model a task: print the pipeline that starts it", ask_agent, usage="TASK", raw=True
        ),
        Verb("ask_human", "Ask the person a question, and print the answer", ask_human, usage="QUESTION", raw=True),
        Verb("pack", "Add the input to the conversation, and print the request for the model", pack, usage="[FILE]..."),
        _Deferred("curl", web_verb),
        _Deferred("wget", web_verb),
    ]


def _prose(call: Call, what: str) -> str:
    """The arguments, and after them whatever is piped in."""
    piped = "" if call.stdin.stream.is_terminal else decode(call.stdin.read())
    prose = f"{' '.join(call.args)}\n\n{piped}".strip()
    if not prose:
        raise UsageError(f"missing {what}", 2)
    return prose


class _Deferred(Verb):
    """A verb that is loaded when more than its name is wanted."""

    def __init__(self, name: str, load: Callable[[str], Verb]) -> None:
        self.name = name
        self._load = load

    def __getattr__(self, attribute: str) -> Any:
        vars(self).update(vars(self._load(self.name)))
        return object.__getattribute__(self, attribute)
