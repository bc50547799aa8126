"""The self-call: telling the model what came of a line, and getting its reply.

A script makes it with `| pack | curl ...`. Where a script does not, the loop does, by the same two methods.
"""

from __future__ import annotations

import json
from functools import cached_property
from typing import TYPE_CHECKING

from vcli.agent import corrections
from vcli.agent.instructions import read_manual, surroundings
from vcli.agent.manual import MANUAL, packaged_manual
from vcli.agent.progress import Emit, Ended, Line, Progress, Step
from vcli.agent.replies import read_call, without_thoughts
from vcli.agent.settings import SettingsError
from vcli.core.call import Call
from vcli.lib.http import Refused, Request, Response
from vcli.lib.problems import Failure
from vcli.limits import Budget
from vcli.model.client import LONGEST_SILENCE, Client, serialise, well_formed
from vcli.model.conversation import INTERRUPTED, Conversation, Json
from vcli.model.failures import ProviderError
from vcli.model.wire.common import Reply
from vcli.sandbox.reports import clip_both, report

if TYPE_CHECKING:
    from vcli.agent.agent import Agent

MOST_REPEATS = 5  # of one failing command


class SelfCall:
    def __init__(self, agent: Agent, emit: Emit) -> None:
        self._agent = agent
        self._emit = emit
        self.conversation = Conversation()
        self.earlier_tasks = -1
        self.news = ""  # for the model, ahead of the next task
        self._step: Step | None = None  # None for a script that runs outside the loop
        self._progress = Progress()
        self._new_task = ""  # given to ask_agent, and not yet packed
        self._packed: Json | None = None  # the request that pack wrote, until it is sent

    @cached_property
    def client(self) -> Client:
        try:
            return Client(
                self._agent._connection.model, self._agent._connection.network, self._agent._settings, self._emit
            )
        except SettingsError as error:
            raise Ended("settings", str(error)) from None

    def enter_step(self, line: Line, progress: Progress) -> Step:
        self._step, self._progress = Step(line), progress
        return self._step

    def leave_step(self) -> None:
        """Leave the conversation fit for another task, however this one ended."""
        step, self._step = self._step, None
        if step and step.line.is_for_model:
            self._new_task, self._packed = "", None
        self.abandon(step.line if step else None)

    def abandon(self, line: Line | None) -> None:
        if line and line.source == "model" and line.has_begun and not line.is_told:
            self.conversation.add_result(INTERRUPTED)
        self.conversation.close_calls()

    def bootstrap(self, task: str, progress: Progress) -> str:
        """Take a task, and give the line that starts it."""
        curl, shell = self.client.model.curl, self._agent.shell
        self._new_task = progress.task = well_formed(task)
        self._emit("task", text=progress.task)
        is_home = shell.fs.cwd + "/AGENT.md" == MANUAL and not shell._container
        stages = [f"cat {'AGENT.md' if is_home else MANUAL}", "pack", curl]
        if not (shell.fs.is_file(MANUAL) and "cat" in shell.commands and "pack" in shell.commands):
            return ":"  # the loop supplies what is missing
        return " | ".join(stages if "curl" in shell.commands else stages[:2])

    def tell(self, step: Step, status: int | None) -> None:
        """Add what came of a line to the conversation. `status` is None while the line is still running."""
        line = step.line
        if line.is_told:
            return
        line.is_told = True
        if self._new_task:
            self._add_task(f"Task: {self._new_task}", manual=step.stdout if status is None else None)
        elif line.refusal:
            self._emit("correction", text=line.refusal)
            self.conversation.add_result(line.refusal)
        elif line.is_for_model or self.conversation.open_calls():
            self._add_result(step, status)
        else:
            stdout, stderr = self._clipped(step)
            self._add_task(report(stdout, stderr, None), manual=None)

    def call(self, budget: Budget, edits: Json | None = None, silence: float = LONGEST_SILENCE) -> Reply:
        """Send the conversation. Raises Ended if the task cannot go on."""
        progress, self._packed = self._progress, None
        command, times = max(progress.failures.items(), key=lambda failure: failure[1], default=("", 0))
        if times >= MOST_REPEATS:
            raise Ended("repeating", f"the model repeated the same failing command {times} times: {command[:200]}")
        try:
            reply = self.client.send(self.conversation, progress, budget, edits, silence)
        except ProviderError as error:
            raise Ended("provider", self.client.mask(str(error))) from None
        progress.steps += 1
        if self._step:
            self._step.reply = reply
        self._emit("reply", text=as_text(reply), input_tokens=reply.input_tokens, output_tokens=reply.output_tokens)
        return reply

    def ask_agent(self, task: str) -> bytes:
        """For the verb: what it prints."""
        step = self._step or Step(Line("", "typed"))
        if step.line.is_for_model:
            raise Failure("a task is already running: do the work with other commands")
        try:
            step.bootstrap = self.bootstrap(task, self._progress)
        except Ended as error:
            if not self._step:
                raise Failure(str(error), 2) from None
            step.failure = error  # the loop reports it
            return b""
        step.for_loop = f"{step.bootstrap}\n".encode()
        return step.for_loop

    def pack(self, piped: bytes) -> bytes:
        """For the verb: add its input to the conversation, with what the line printed before, and give the request."""
        step = self._step or Step(Line("", "typed"))
        if step.reply or (step.line.is_told and step.line.is_for_model):
            raise Failure("one step makes one self-call, and this one has made it")
        try:
            client = self.client
        except Ended as error:
            raise Failure(str(error), 2) from None
        step.stdout = (step.stdout if step.line.source == "model" else bytearray()) + piped
        step.line.is_told = False
        self.tell(step, None)
        self._packed = client.body(self.conversation)
        return serialise(self._packed) + b"\n"

    def post(self, call: Call, request: Request) -> Response | None:
        """For curl, posting to the endpoint. None leaves a request of the operator's own making to the network."""
        step = self._step
        if step and (step.reply or step.failure):
            raise Refused("one step makes one self-call, and this one has made it")
        if self._packed is None:
            if step and step.line.is_for_model:
                raise Refused("the model's endpoint takes only what pack wrote")
            return None
        try:
            with call.budget.off_the_clock():
                reply = self.call(call.budget, _edits(self._packed, request.body), request.seconds)
        except Ended as error:
            if step:
                step.failure = error
            raise Refused(str(error)) from None
        printed = f"{as_text(reply)}\n".encode()
        if step:
            step.for_loop = printed
        return Response(200, [("Content-Type", "text/plain; charset=utf-8")], [printed], reason="OK")

    def _add_task(self, text: str, manual: bytes | bytearray | None) -> None:
        conversation, shell, settings = self.conversation, self._agent.shell, self._agent._settings
        if not conversation.messages:
            manual = manual or (shell.fs.read_bytes(MANUAL) if shell.fs.is_file(MANUAL) else packaged_manual())
            instructions, conversation.messages = read_manual(manual.decode("utf-8", "replace"), settings.protocol)
            conversation.instructions = f"{instructions}\n\n{surroundings(shell, settings, self.client.model.curl)}"
        conversation.add_task(self.news + text)
        self._new_task = self.news = ""
        self.earlier_tasks += 1

    def _add_result(self, step: Step, status: int | None) -> None:
        stdout, stderr = self._clipped(step)
        self._emit("output", stdout=stdout, stderr=stderr, status=status)
        failures, command = self._progress.failures, step.line.command
        remarks = [step.line.remark]
        if status or (status is None and stderr and not stdout):
            failures[command] = failures.get(command, 0) + 1
            if stderr or failures[command] > 1:  # a silent status, as of grep or test, is often just the answer
                remarks.append(corrections.for_failure(command, failures[command]))
        else:
            failures.clear()
            if stdout and self._progress.last_success == (command, stdout):
                remarks.append(corrections.SAME_AGAIN)
            self._progress.last_success = command, stdout
        self.conversation.add_result("\n".join(filter(None, [report(stdout, stderr, status), *remarks])))

    def _clipped(self, step: Step) -> tuple[str, str]:
        stdout, stderr = clip_both(bytes(step.stdout), bytes(step.stderr), self._agent.shell)
        return self.client.mask(stdout), self.client.mask(stderr)


def as_text(reply: Reply) -> str:
    """The reply as it is shown: without its thoughts, and with each call of the tool as a CMD line."""
    calls = [f"CMD: {read_call(call).command or call.arguments}" for call in reply.message.calls]
    return "\n".join(filter(None, [without_thoughts(reply.message.text).strip(), *calls]))


def _edits(packed: Json, posted: bytes | None) -> Json:
    """The fields that a script changed between pack and curl."""
    try:
        body = json.loads(posted or b"")
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise Refused("the request is not a JSON object: pipe pack into `curl -d @-`")
    return {field: body.get(field) for field in packed | body if body.get(field) != packed.get(field)}
