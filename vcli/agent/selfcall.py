"""The self-call: telling the model what came of a line, and getting its reply.

A script makes it with `| pack | curl ...`. Where a script does not, the loop does, by the same two methods.
"""

from __future__ import annotations

import json
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial

from vcli.agent.budget import TaskBudget
from vcli.agent.dialogue import Dialogue, as_text
from vcli.agent.hooks import Hooks
from vcli.agent.instructions import manual_of, utf8
from vcli.agent.manual import MANUAL
from vcli.agent.task import Ended, Line, Task
from vcli.core.call import Call
from vcli.lib.http import Refused, Request, Response
from vcli.lib.problems import Failure
from vcli.limits import NEVER, Budget
from vcli.model.client import serialise
from vcli.model.conversation import Json
from vcli.model.failures import ProviderError
from vcli.model.protocol import Sender, Turn
from vcli.model.settings import SettingsError
from vcli.model.wire.common import Reply
from vcli.sandbox.reports import clip_both, report
from vcli.sandbox.shell import Shell

MOST_REPEATS = 5  # of one failing command
ONE_A_STEP = "one step makes one self-call, and this one has made it"

# The one whose line is running. Agents may share a registry, so its verbs cannot hold theirs.
RUNNING: ContextVar[SelfCall | None] = ContextVar("vcli self-call", default=None)


@dataclass(slots=True)
class Step:
    """One line while it runs: what it has printed, and what its verbs have done for the loop."""

    line: Line
    stdout: bytearray = field(default_factory=bytearray)
    stderr: bytearray = field(default_factory=bytearray)
    bootstrap: str = ""
    reply: Reply | None = None
    failure: Ended | None = None
    for_loop: bytes | None = None  # the bootstrap or the reply, as its verb is about to print it
    handed_on: bool = False  # `for_loop` came out of the line, and went into no file or pipe

    def keep(self, stream: str, data: bytes) -> bool:
        """Record output. False for what is meant for the loop, which shows it in its own way."""
        if stream == "stdout" and data == self.for_loop:
            self.handed_on = True
            return False
        (self.stdout if stream == "stdout" else self.stderr).extend(data)
        return True


@dataclass
class SelfCall:
    model: Sender
    shell: Shell
    hooks: Hooks
    budget: TaskBudget
    dialogue: Dialogue
    task: Task
    step: Step | None = None  # None for a script that runs outside a loop
    _new_task: str = ""  # not yet in the conversation
    _packed: Json | None = None  # the request that pack wrote, until it is sent

    def bootstrap(self, text: str) -> str:
        """Take a task, and give the line that starts it."""
        shell, curl = self.shell, self.model.curl
        self._new_task = self.task.text = utf8(text, "the task")
        if not self.dialogue.conversation.messages:
            utf8(manual_of(shell), "AGENT.md")
        self.hooks.emit({"type": "task", "text": self.task.text})
        if not (shell.fs.is_file(MANUAL) and "cat" in shell.commands and "pack" in shell.commands):
            return ":"  # the loop supplies what is missing
        is_home = shell.fs.cwd + "/AGENT.md" == MANUAL and shell.backend.is_virtual
        stages = [f"cat {'AGENT.md' if is_home else MANUAL}", "pack", curl]
        return " | ".join(stages if "curl" in shell.commands else stages[:2])

    def tell(self, step: Step, status: int | None) -> None:
        """Add what came of a line to the conversation. `status` is None while the line is still running."""
        line, dialogue = step.line, self.dialogue
        if line.is_told:
            return
        line.is_told = True
        if self._new_task:
            manual = bytes(step.stdout) if status is None else b""
            dialogue.add_task(f"Task: {self._new_task}", self.shell, self.model, manual)
            self._new_task = ""
        elif line.refusal:
            self.hooks.emit({"type": "correction", "text": line.refusal})
            dialogue.conversation.add_result(line.refusal)
        else:
            stdout, stderr = map(self.model.mask, clip_both(bytes(step.stdout), bytes(step.stderr), self.shell))
            if line.is_for_model or dialogue.conversation.open_calls():
                self.hooks.emit({"type": "output", "stdout": stdout, "stderr": stderr, "status": status})
                dialogue.add_result(self.task, line, stdout, stderr, status)
            else:
                dialogue.add_task(report(stdout, stderr, None), self.shell, self.model)

    def send(self, waiting: Budget, edits: Json | None = None, silence: float = NEVER) -> Reply:
        """Get the model's reply to the conversation. Raises Ended if the task cannot go on."""
        self._packed = None
        command, times = max(self.task.failures.items(), key=lambda failure: failure[1], default=("", 0))
        if times >= MOST_REPEATS:
            raise Ended("repeating", f"the model repeated the same failing command {times} times: {command[:200]}")
        saving = partial(self.dialogue.keep, self.shell)
        turn = Turn(waiting, self.hooks.emit, self.budget.spent.count, saving, edits, silence)
        try:
            with self.budget.step():
                reply = self.model.send(self.dialogue.conversation, turn)
        except ProviderError as error:
            raise Ended("provider", self.model.mask(str(error))) from None
        sent, received = reply.input_tokens, reply.output_tokens
        self.hooks.emit(
            {"type": "reply", "text": as_text(reply.message), "input_tokens": sent, "output_tokens": received}
        )
        return reply

    def ask_agent(self, text: str) -> bytes:
        """For the verb: what it prints."""
        step = self.step or Step(Line("", "typed"))
        if step.line.is_for_model:
            raise Failure("a task is already running: do the work with other commands, or with subtask")
        try:
            step.bootstrap = self.bootstrap(text)
        except (Ended, SettingsError) as error:
            if not self.step:
                raise Failure(str(error), 2) from None
            step.failure = Ended("settings", str(error))  # the loop reports it
            return b""
        step.for_loop = f"{step.bootstrap}\n".encode()
        return step.for_loop

    def pack(self, piped: bytes) -> bytes:
        """For the verb: add its input to the conversation, with what the line printed before, and give the request."""
        step = self.step or Step(Line("", "typed"))
        if step.reply or (step.line.is_told and step.line.is_for_model):
            raise Failure(ONE_A_STEP)
        step.stdout = (step.stdout if step.line.source == "model" else bytearray()) + piped
        step.line.is_told = False
        try:
            self.tell(step, None)
            self._packed = self.model.body(self.dialogue.conversation)
        except (Ended, SettingsError) as error:
            step.failure = Ended("settings", str(error)) if step.line.is_for_model else None
            raise Failure(str(error), 2) from None
        return serialise(self._packed) + b"\n"

    def post(self, call: Call, request: Request) -> Response | None:
        """For curl. None leaves the request to the network: it is not to the model, or is the operator's own."""
        step = self.step
        if request.method != "POST" or request.url != self.model.url:
            return None
        if step and (step.reply or step.failure):
            raise Refused(ONE_A_STEP)
        if self._packed is None:
            if step and step.line.is_for_model:
                raise Refused("the model's endpoint takes only what pack wrote")
            return None
        step = step or Step(Line("", "typed"))
        try:
            with call.budget.off_the_clock():
                step.reply = self.send(call.budget, _edits(self._packed, request.body), request.seconds)
        except Ended as error:
            step.failure = error
            raise Refused(str(error)) from None
        step.for_loop = f"{as_text(step.reply.message)}\n".encode()
        return Response(200, [("Content-Type", "text/plain; charset=utf-8")], [step.for_loop], reason="OK")


def _edits(packed: Json, posted: bytes | None) -> Json:
    """The fields that a script changed between pack and curl."""
    try:
        body = json.loads(posted or b"")
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise Refused("the request is not a JSON object: pipe pack into `curl -d @-`")
    return {field: body.get(field) for field in packed | body if body.get(field) != packed.get(field)}
