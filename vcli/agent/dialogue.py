"""The agent's side of a conversation: how it opens, and how a task or a command's result is put to the model."""

from __future__ import annotations

import re

from vcli.agent import corrections
from vcli.agent.instructions import Briefing, manual_of, read_manual
from vcli.agent.replies import read_call
from vcli.agent.task import Line, Task
from vcli.lib.text import encode
from vcli.limits import LimitExceeded
from vcli.model.conversation import INTERRUPTED, Conversation, Message
from vcli.model.protocol import Sender
from vcli.model.thoughts import without_thoughts
from vcli.sandbox.reports import keep, report
from vcli.sandbox.shell import Shell

_WAITS = re.compile(r"\bsleep\b")  # polling repeats itself for good reason


class Dialogue:
    """It lasts from one task to the next."""

    def __init__(self, briefing: Briefing, conversation: Conversation | None = None) -> None:
        self.briefing = briefing
        self.conversation = conversation or Conversation()
        self.news = ""  # for the model, ahead of the next task
        self.is_first_task = False
        self._history = ""  # the file that holds what has left the conversation
        self._times = 0  # that the last command has run in a row, with the same output

    def add_task(self, text: str, shell: Shell, model: Sender, manual: bytes = b"") -> None:
        """`manual` is what the script gave pack for AGENT.md. A saved conversation keeps its instructions, unless
        the operator's, or the verbs, are now others."""
        conversation = self.conversation
        self.is_first_task = not conversation.messages
        if self.is_first_task or not self.briefing.is_in(conversation.instructions, shell):
            conversation.instructions, examples = self.briefing.opening(shell, model, manual)
            conversation.messages = conversation.messages or examples
        conversation.add_task(self.news + text)
        self.news, self._times = "", 0

    def add_result(self, task: Task, line: Line, stdout: str, stderr: str, status: int | None) -> None:
        """With a word for a model that fails, or goes round in circles."""
        failures, command = task.failures, line.command
        remarks = [line.remark]
        if status or (status is None and stderr and not stdout):
            failures[command] = failures.get(command, 0) + 1
            if stderr or failures[command] > 1:  # a silent status, as of grep or test, is often just the answer
                remarks.append(corrections.for_failure(command, failures[command]))
            self._times = 0
        else:
            failures.clear()
            is_again = task.last_success == (command, stdout) and not _WAITS.search(command)
            self._times = self._times + 1 if is_again else 1
            remarks.append(corrections.for_success(self._times, bool(stdout)))
            task.last_success = command, stdout
        self.conversation.wants_answer = self._times >= corrections.ENOUGH_TIMES
        self.conversation.add_result("\n".join(filter(None, [report(stdout, stderr, status), *remarks])))

    def keep(self, shell: Shell, text: str) -> str:
        """Add to the one file that a summary names, and give its path. Raises OSError."""
        if not (self._history and shell.fs.is_file(self._history)):
            self._history = keep(shell, "history", text)
            return self._history
        try:
            shell.fs.append_bytes(self._history, encode(text))
        except LimitExceeded as error:
            raise OSError(str(error)) from None
        shell.backend.push(self._history)
        return self._history

    def reset(self) -> None:
        self.conversation, self.news, self._history = Conversation(), "", ""

    def transcript(self, shell: Shell) -> list[dict[str, str]]:
        """What was really said: AGENT.md's examples are left out."""
        messages = self.conversation.messages
        examples = read_manual(manual_of(shell), "text")[1] if messages else []
        start = next((at for at in range(len(examples)) if messages[: len(examples) - at] == examples[at:]), None)
        return [
            {"role": message.role, "kind": message.kind, "content": as_text(message) if message.calls else message.text}
            for message in messages[0 if start is None else len(examples) - start :]
        ]

    def abandon(self, line: Line | None, task: Task) -> None:
        """Leave the conversation fit for another task, however this one ended. `line` is the last that was taken up."""
        if line and line.source == "model" and line.has_begun and not line.is_told:
            line.is_told = True
            self.conversation.add_result(INTERRUPTED)
        self.conversation.close_calls()
        is_waiting = any(each.source == "model" and each.command for each in task.lines)
        if is_waiting and [message.kind for message in self.conversation.messages[-1:]] == ["reply"]:
            self.conversation.add_result(corrections.NEVER_RUN)  # or the model would take it as done


def as_text(reply: Message) -> str:
    """The reply as it is shown: without its thoughts, and with each call of the tool as a CMD line."""
    calls = [f"CMD: {read_call(call).command or call.arguments}" for call in reply.calls]
    return "\n".join(filter(None, [without_thoughts(reply.text).strip(), *calls]))
