"""The one rule: output that is a command becomes the next line. There is no other loop."""

from __future__ import annotations

from typing import Any, cast

from vcli.agent import corrections, resuming
from vcli.agent.budget import TaskBudget
from vcli.agent.dialogue import Dialogue
from vcli.agent.events import EndEvent
from vcli.agent.hooks import Hooks
from vcli.agent.lines import command_in, quote_prose
from vcli.agent.replies import Answer, read_call, read_text
from vcli.agent.selfcall import RUNNING, SelfCall, Step
from vcli.agent.task import Ended, Line, Outcome, Task
from vcli.core.streams import Stream
from vcli.host.state.format import StateError
from vcli.lib.shapes import plain
from vcli.lib.text import decode
from vcli.model.protocol import Sender
from vcli.model.settings import SettingsError
from vcli.model.thoughts import without_thoughts
from vcli.model.wire.common import Reply
from vcli.sandbox.shell import Shell
from vcli.shell.session import Result

MOST_SLIPS = 5  # replies in a row with nothing to run


class Loop:
    """Runs one task, or one line of the operator's, and all that follows from it."""

    def __init__(self, model: Sender, shell: Shell, hooks: Hooks, budget: TaskBudget) -> None:
        self.model = model
        self.shell = shell
        self.hooks = hooks
        self.budget = budget
        self.status = 0  # of the last line that was run

    def run(self, dialogue: Dialogue, task: Task, stdin: bytes | Stream = b"") -> Outcome[Any] | None:
        """None if the lines involved no task. `stdin` is for a line that the operator typed."""
        self._dialogue, self._task, self._stdin = dialogue, task, stdin
        self._call = SelfCall(self.model, self.shell, self.hooks, self.budget, dialogue, task)
        running = RUNNING.set(self._call)
        try:
            with self.budget.timed():
                self._run_lines()
        except Ended as ended:
            return self._finish(ended.reason, str(ended))
        except SettingsError as error:
            return self._finish("settings", str(error))
        except KeyboardInterrupt:
            return self._finish("cancelled", "interrupted")
        finally:
            RUNNING.reset(running)
            dialogue.abandon(self._call.step.line if self._call.step else None, task)
        return None if task.answer is None else self._finish("done", "")

    def _run_lines(self) -> None:
        task = self._task
        if task.text and not task.lines and task.answer is None:
            task.lines = [Line(self._call.bootstrap(task.text), "bootstrap")]
        try:
            while task.lines:
                self.budget.waiting.before_blocking()
                self.budget.check()
                task.lines = self._step(task.lines[0], task.lines[1:])
        finally:
            self._save()

    def _step(self, line: Line, waiting: list[Line]) -> list[Line]:
        """Run one line, and give those that are to run next."""
        step = self._call.step = Step(line)
        result = self._run_line(step)
        if step.failure:
            raise step.failure
        if step.reply:  # the line made the self-call itself
            return self._follow_reply(step.reply)
        if followed := self._follow_output(step, result):
            self.budget.spent.steps += line.source != "typed"
            return [followed, *waiting]
        if not line.is_for_model:
            return []
        self._call.tell(step, result.status)
        if waiting:  # the reply made several calls, and the last one makes the self-call
            return waiting
        self._save()
        return self._follow_reply(self._call.send(self.budget.waiting))

    def _run_line(self, step: Step) -> Result:
        line, hooks, guard = step.line, self.hooks, None
        if not line.refusal and line.source != "typed":
            hooks.emit({"type": "command", "command": line.command, "source": line.source})
        if not line.refusal and line.source in ("model", "output"):
            verdict = hooks.confirm(line.command, self.budget.waiting)
            line.refusal = "" if verdict is True else _declined(verdict)
            guard = hooks.guard_for(line.command, self.budget.waiting)
        if line.refusal:
            return Result(b"", b"", 1)
        self._task.commands_run += line.source == "model"
        line.has_begun = True
        if line.is_for_model:
            self._save()  # so that after a crash it is not run again

        def on_output(name: str, data: bytes) -> None:
            if step.keep(name, data) and not line.is_for_model:
                hooks.emit({"type": "print", "stream": name, "text": decode(data)})

        script, stdin = quote_prose(line.command, self.shell.commands), self._stdin if line.source == "typed" else b""
        with hooks.around(line.command):
            result = self.shell.run_on(self.budget.for_script(), script, stdin, on_output, guard)
        self.status = result.status
        self.budget.waiting.before_blocking()
        if result.limit == "cancelled":
            raise Ended("cancelled", "cancelled")
        return result

    def _follow_output(self, step: Step, result: Result) -> Line | None:
        """What a model's own command prints is data, unless the operator asked for `--follow any`."""
        follow, line = self.hooks.follow, step.line
        if step.bootstrap and step.handed_on:
            return Line(step.bootstrap, "bootstrap")
        if follow == "any" or (follow == "typed" and not line.is_for_model):
            if not line.is_told and (command := command_in(result.stdout, self.shell.commands)):
                return Line(command, "model" if line.is_for_model else "output")
        return None

    def _follow_reply(self, reply: Reply) -> list[Line]:
        """The next lines come from the reply itself, never from what was printed."""
        task, lines = self._task, self._lines_in(reply)
        task.slips = task.slips + 1 if lines and all(line.refusal for line in lines) else 0
        task.reminded &= task.slips > 0
        if task.slips >= MOST_SLIPS:
            hint = f"The last was told: {lines[0].refusal}" if task.read_answer else corrections.CONTEXT_HINT
            raise Ended("format", f"{MOST_SLIPS} replies in a row gave nothing to run. {hint}")
        return lines

    def _lines_in(self, reply: Reply) -> list[Line]:
        task, message = self._task, reply.message
        if reply.ending == "refused":
            raise Ended("provider", f"the model refused: {message.text or 'it gave no reason'}")
        if reply.ending == "cut off":
            return [Line("", "model", corrections.CUT_OFF) for _ in range(len(message.calls) or 1)]
        if reply.ending == "malformed":
            correction = corrections.for_unread_call(self.model.protocol)
            return [Line("", "model", correction) for _ in range(len(message.calls) or 1)]
        if message.calls:
            return [read_call(call) for call in message.calls]
        match read_text(message.text, self.model.protocol):
            case Line() as line:
                return [line]
            case Answer(text):
                doubt = self._doubt(text)
            case _:
                text = without_thoughts(message.text).strip()
                doubt = corrections.for_unmarked(text, self.shell.commands)
        if doubt and not task.reminded:
            task.reminded = True
            return [Line("", "model", doubt)]
        try:
            task.value = task.read_answer(text) if task.read_answer else None
        except ValueError as error:
            return [Line("", "model", f"That answer cannot be used: {error}. Give it again, as JSON alone.")]
        task.answer = text
        return []

    def _doubt(self, answer: str) -> str | None:
        """A correction for an answer that can only be a guess. With the tool, an answer is taken at once."""
        if self._task.commands_run or not self._dialogue.is_first_task or self.model.protocol == "tool":
            return None
        return corrections.for_early_answer(self._task.text.partition("\n\n")[0], answer, self.shell.fs)

    def _save(self) -> None:
        """The operator's own lines leave the saved task as it is."""
        try:
            if self.hooks.save:
                self.hooks.save(resuming.to_json(self._dialogue.conversation, self._task) if self._task.text else None)
        except StateError as error:
            raise Ended("state", str(error)) from None

    def _finish(self, reason: str, error: str) -> Outcome[Any]:
        spent, is_done = self.budget.spent, reason == "done"
        answer, value = (self._task.answer or "", self._task.value) if is_done else ("", None)
        outcome = Outcome(answer, reason, spent.steps, spent.usage.copy(), self.budget.seconds_taken, error, value)
        self.hooks.emit(cast(EndEvent, {"type": "end", **plain(outcome)}))
        return outcome


def _declined(verdict: object) -> str:
    return (
        f"{corrections.DECLINED} The reason: {verdict}"
        if verdict and isinstance(verdict, str)
        else corrections.DECLINED
    )
