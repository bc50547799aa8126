"""The Agent: a Shell, and a model that can drive it. What concerns the model is imported on first use."""

from __future__ import annotations

from _thread import LockType, RLock, allocate_lock

from vcli.agent.manual import install_manual
from vcli.agent.verbs import add_verbs
from vcli.agent.wiring import Settings, Wiring
from vcli.lib.problems import SetupError
from vcli.limits import NEVER
from vcli.model.settings import ModelSettings
from vcli.sandbox.shell import NO_LIST_OF_HOSTS, Shell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable, Mapping, Sequence
    from os import PathLike
    from typing import Any, ParamSpec, Self, TypeVar

    from vcli.agent.budget import TaskBudget
    from vcli.agent.events import Event
    from vcli.agent.task import Outcome, Task
    from vcli.core.functions import Registrar
    from vcli.core.streams import Stream
    from vcli.limits import Limits
    from vcli.model.conversation import Json
    from vcli.model.protocol import Model
    from vcli.sandbox.mounts import Mounts
    from vcli.sandbox.state import Journal

    OnEvent = Callable[[Event], object]
    Value = TypeVar("Value")
    Returns = type[Value] | Mapping[str, Any] | None
    Made = TypeVar("Made", bound="Agent")
    Keywords = ParamSpec("Keywords")


class Agent:
    """A model at work in a shell. It does one task at a time; only `cancel` is for calling while it does.

    name:            the prompt of the REPL.
    shell:           the Shell to work in. Without one, it is made from `files` and the keywords after that.
    instructions:    your own, added to AGENT.md.
    model:           NAME or PROVIDER/NAME (else VCLI_MODEL), or any object that fits Model.
    endpoint:        the model's full URL; else VCLI_ENDPOINT. `api_key` is its key; else VCLI_API_KEY.
    headers, params: more headers, and more fields, for each request.
    protocol:        how the model gives a command: in its "text", or as a call of the single "tool".
    stream:          ask for replies as they are written.
    retries:         for one request, after failures that may pass.
    context_tokens:  the model's window; else it is learnt.
    max_tokens:      for one task, sent and received. `max_seconds` is its wall time.
    follow:          whose output is followed, beside the model's replies: nobody's ("model"), "typed" or "any".
    confirm:         is given each command before it runs: True runs it, and False or a reason refuses it. It may be
                     async. In its place, True asks the person at the REPL.
    ask_human:       is given the model's question, and gives the answer, or None. It may be async.
    state:           a file or s3://BUCKET/PREFIX that is loaded now, and saved at each step.
    allow:           HOST[:PORT]s that take any request. `public` also allows GET and HEAD to public hosts.
    secrets:         NAME@HOSTs: variables of the host, each filled in for its host alone.
    aws:             HOSTs whose requests curl may sign with the host's AWS variables.

    What docs/embedding.md does not name is for vcli's command line, and may change.
    """

    has_manual = True  # whether AGENT.md is put in the home
    _journal: Journal | None = None
    _task: Task | None = None  # the last
    _running: TaskBudget | None = None
    _conflicts: Sequence[str] = ()  # with the host, as last told
    _busy: LockType

    def __init__(
        self,
        name: str = "vcli",
        *,
        shell: Shell | None = None,
        instructions: str = "",
        model: str | Model | None = None,
        endpoint: str | None = None,
        api_key: str | None = None,
        headers: Mapping[str, str] | None = None,
        params: Mapping[str, Any] | None = None,
        protocol: str = "text",
        stream: bool = True,
        retries: int = 6,
        context_tokens: float = NEVER,
        max_tokens: float = NEVER,
        max_seconds: float = NEVER,
        follow: str = "typed",
        confirm: bool | Callable[[str], bool | str | Awaitable[bool | str]] = False,
        ask_human: Callable[[str], str | None | Awaitable[str | None]] | None = None,
        state: str | PathLike[str] | None = None,
        allow: Sequence[str] = (),
        public: bool = False,
        secrets: Sequence[str] = (),
        aws: Sequence[str] = (),
        files: Mapping[str, str | bytes] | None = None,
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
        limits: Limits | None = None,
        mounts: Mounts | None = None,
        exclude: Sequence[str] = (),
        include: Sequence[str] = (),
        programs: str | Sequence[str] = (),
        mcp_servers: Mapping[str, Any] | None = None,
        backend: str = "virtual",
        runtime: str | None = None,
        image: str | None = None,
        busybox: str | None = None,
        applets: Sequence[str] | None = None,
        network: bool = False,
    ) -> None:
        settings = Settings()
        named, settings.brought = (model, None) if model is None or isinstance(model, str) else (None, model)
        settings.model = ModelSettings(
            endpoint=endpoint,
            model=named,
            api_key=api_key,
            headers=headers,
            params=params,
            protocol=protocol,
            stream=stream,
            retries=retries,
            context_tokens=context_tokens,
        )
        settings.instructions, settings.max_tokens, settings.max_seconds = instructions, max_tokens, max_seconds
        settings.follow, settings.confirm, settings.ask_human = follow, confirm, ask_human
        settings.allow = [*shell.allow, *allow] if shell and not isinstance(allow, str) else allow
        settings.public, settings.secrets, settings.aws = public, secrets, aws
        settings.check()
        if (allow or secrets or aws) and not (shell.backend.is_virtual if shell else backend == "virtual"):
            raise SetupError(NO_LIST_OF_HOSTS)
        of_shell: dict[str, Any] = {"files": files, "cwd": cwd, "env": env, "limits": limits, "mounts": mounts}
        of_shell |= {"exclude": exclude, "include": include, "runtime": runtime, "image": image, "busybox": busybox}
        of_shell |= {"applets": applets, "network": network, "programs": programs}
        of_shell |= {"mcp_servers": mcp_servers, "backend": backend != "virtual" and backend}
        of_shell = {keyword: value for keyword, value in of_shell.items() if value}
        if shell and of_shell:
            raise SetupError(f"with shell=, give {', '.join(of_shell)} to that Shell")
        self._owns_shell = shell is None
        shell = shell or Shell(**of_shell)
        self._adopt(name, shell, settings, is_fork=False)
        if state:
            self._open(state)
        if self.has_manual:
            install_manual(shell)
        self._place_secrets()

    @property
    def commands(self) -> dict[str, Callable[[list[str]], Any]]:
        """The registry: a plain dict from names to functions of a list of arguments."""
        return self.shell.commands

    @property
    def cmd(self) -> Registrar:
        """The decorator that makes a function a verb."""
        return self.shell.cmd

    @property
    def messages(self) -> list[dict[str, str]]:
        """A copy of the conversation, less its instructions and examples: each `role`, `kind` and `content`."""
        return self.wiring.dialogue.transcript(self.shell)

    def ask(self, task: str, on_event: OnEvent | None = None, *, returns: Returns[Value] = None) -> Outcome[Value]:
        """Have the model do a task. A later one continues the conversation. A failure is a `reason`, not raised.

        `returns` is a dataclass or another type, or a JSON Schema. The outcome's `value` is then checked against it.
        """
        from vcli.agent.returns import typed_task
        from vcli.agent.task import Task

        if not task.strip():
            raise ValueError("the task is empty")
        outcome = self.perform(Task(task) if returns is None else typed_task(task, returns), on_event)[0]
        assert outcome, "a task ends with an answer or a reason"
        return outcome

    async def ask_async(
        self, task: str, on_event: OnEvent | None = None, *, returns: Returns[Value] = None
    ) -> Outcome[Value]:
        """As `ask`, on a thread of its own. Cancelling stops the script or the request. `on_event` runs on the loop."""
        from vcli.core.awaiting import in_thread, on_loop

        listener = on_event and on_loop(on_event)
        return await in_thread(lambda: self.ask(task, listener, returns=returns), self.cancel)

    def execute(self, line: str) -> str:
        """Run one line, and follow nothing. Gives its stdout and then its stderr, less the last newline."""
        from vcli.agent.lines import quote_prose

        result = self.shell.run(quote_prose(line, self.commands))
        return (result.stdout + result.stderr).removesuffix("\n")

    def cancel(self) -> None:
        """From any thread: stop the task, in a script or in a request. The agent stays usable."""
        if budget := self._running:
            budget.stop("cancelled", "cancelled")
        else:
            self.shell.cancel()

    def fork(self) -> Self:
        """An independent agent with the same settings and verbs, a fork of the shell, and no conversation yet."""
        twin, shell = object.__new__(type(self)), self.shell.fork()
        twin._owns_shell = True
        twin._adopt(self.name, shell, self.wiring.settings, is_fork=True)
        return twin

    def reset(self) -> None:
        """Forget the conversation. The shell stays as it is."""
        self._require_idle()
        self.wiring.dialogue.reset()
        self._task = None
        if self._journal:
            self._journal.save({})

    def save(self) -> bytes:
        """The shell and the conversation, for `Agent.load`. It holds no key and no setting."""
        from vcli.agent.resuming import to_json
        from vcli.agent.task import Task
        from vcli.sandbox.state import dump

        self._require_idle()
        self.shell.require_virtual("saving state")
        conversation = self.wiring.dialogue.conversation
        return dump(self.shell.session, to_json(conversation, self._task or Task()) if conversation.messages else None)

    @classmethod
    def load(cls: Callable[Keywords, Made], data: bytes, *args: Keywords.args, **keywords: Keywords.kwargs) -> Made:
        """An agent as it was saved. A save grants nothing: give the model, mounts and hosts again, as to `Agent`.

        Data that is damaged, or from a newer vcli, raises ValueError.
        """
        from vcli.sandbox.state import load

        agent = cls(*args, **keywords)
        agent.shell.require_virtual("loading state")
        agent._continue(load(agent.shell.session, data))
        agent._place_secrets()
        return agent

    def close(self) -> None:
        """Let go of `state`, and of what a shell of its own making has started."""
        if self._journal:
            self._journal.close()
            self._journal = None
        if self._owns_shell:
            self.shell.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def perform(
        self, task: Task, on_event: OnEvent | None, stdin: bytes | Stream = b""
    ) -> tuple[Outcome[Any] | None, int]:
        """Run a task or a typed line. Gives the outcome, if the model had a part, and the last line's status."""
        from dataclasses import replace

        from vcli.agent.loop import Loop

        wiring, one_at_a_time = self.wiring, RLock()

        def emit(event: Event) -> None:
            if on_event:
                with one_at_a_time:  # subtasks run on threads
                    on_event(event)

        hooks = replace(wiring.hooks(), emit=emit, save=self._journal.save if self._journal else None)
        if not self._busy.acquire(blocking=False):
            raise RuntimeError(_BUSY)
        try:
            self._running = wiring.budget()
            known, self._conflicts = self._conflicts, self.shell.refresh()
            for conflict in (each for each in self._conflicts if each not in known):
                emit({"type": "notice", "message": conflict})
                wiring.dialogue.news += f"({conflict})\n"
            loop = Loop(wiring.model, self.shell, hooks, self._running)
            return loop.run(wiring.dialogue, task, stdin), loop.status
        finally:
            self._running, self._task = None, task if task.text else self._task
            self._busy.release()

    def saved_task(self) -> Task:
        """The task of `state`, fit to go on with."""
        from vcli.agent import resuming

        if not (self._journal and self._journal.conversation):
            raise SetupError("there is nothing to resume: the state holds no task")
        conversation, task = resuming.from_json(self._journal.conversation)
        resuming.pick_up(conversation, task)
        self.wiring.dialogue.conversation = conversation
        return task

    def save_shell(self) -> None:
        """Bring `state` up to date with what was done outside a task."""
        if self._journal:
            self._journal.save()

    def _adopt(self, name: str, shell: Shell, settings: Settings, is_fork: bool) -> None:
        self.name = name
        self.shell = shell
        self.wiring = Wiring(shell, settings)
        self._busy = allocate_lock()
        add_verbs(self.wiring, is_fork)

    def _open(self, state: str | PathLike[str]) -> None:
        from os import fspath
        from weakref import finalize

        from vcli.sandbox.state import Journal

        self.shell.require_virtual("state")
        self._journal = Journal(fspath(state), self.shell.session)
        finalize(self, self._journal.close)
        self._continue(self._journal.conversation)

    def _continue(self, saved: Json | None) -> None:
        if saved:
            from vcli.agent.resuming import from_json

            dialogue = self.wiring.dialogue
            dialogue.conversation, task = from_json(saved)
            dialogue.abandon(next(iter(task.lines), None), task)
            self._task = task

    def _place_secrets(self) -> None:
        settings = self.wiring.settings
        if settings.allow or settings.secrets or settings.aws:  # so that a wrong one is refused now
            for name, placeholder in self.wiring.network.placeholders.items():
                self.shell.session.set_variable(name, placeholder, export=True)

    def _require_idle(self) -> None:
        if self._busy.locked():
            raise RuntimeError(_BUSY)


_BUSY = "this agent is in the middle of a task: wait for it, or give other work to agent.fork()"
