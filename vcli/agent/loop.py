"""The one rule: output that is a command becomes the next line. There is no other loop."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from threading import Timer
from time import monotonic
from typing import TYPE_CHECKING, Any

from vcli.agent import corrections, resuming
from vcli.agent.lines import command_in, quote_prose
from vcli.agent.progress import Ended, Event, Line, Outcome, Progress, Step
from vcli.agent.replies import Answer, read_call, read_text, without_thoughts
from vcli.agent.selfcall import SelfCall
from vcli.agent.settings import SettingsError
from vcli.core.streams import Stream
from vcli.host.state.format import StateError
from vcli.lib.text import decode
from vcli.limits import NEVER, Budget, Limits
from vcli.model.conversation import Conversation
from vcli.model.wire.common import Reply
from vcli.shell.result import Result

if TYPE_CHECKING:
    from vcli.agent.agent import Agent
    from vcli.sandbox.undo import History

MOST_SLIPS = 5  # replies in a row with nothing to run


class Loop:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._shell = agent.shell
        self._settings = agent._settings
        self._on_event: Callable[[Event], object] | None = None
        self._budget = Budget(Limits(seconds=NEVER))  # the task's: stopping it ends the task
        self.model = SelfCall(agent, self.emit)
        self.progress = Progress()
        self.status = 0  # of the last line that was run
        self.history: History | None = None  # kept only where there is an operator to type `undo`
        if saved := self._saved():
            self.model.conversation, progress = saved
            self.model.earlier_tasks = 0
            self.model.abandon(next(iter(progress.lines), None))

    def run(
        self, progress: Progress, on_event: Callable[[Event], object] | None, stdin: bytes | Stream = b""
    ) -> Outcome | None:
        """Run the lines of `progress`, and all that follow from them. None if that involved no task."""
        self.progress, self._on_event, self._budget = progress, on_event, Budget(Limits(seconds=NEVER))
        began, alarm, ended = monotonic(), self._set_alarm(), None
        try:
            if progress.task and not progress.lines:
                progress.lines.append(Line(self.model.bootstrap(progress.task, progress), "bootstrap"))
            try:
                while progress.lines:
                    self._step(progress.lines[0], stdin)
            finally:
                self._save()
        except Ended as error:
            ended = error
        except KeyboardInterrupt:
            ended = Ended("cancelled", "interrupted")
        finally:
            if alarm:
                alarm.cancel()
            self.model.leave_step()
        return self._finish(ended, monotonic() - began)

    def resume(self, on_event: Callable[[Event], object] | None) -> Outcome | None:
        """Carry on the task of the saved state. If it is done, give its answer again."""
        if not (saved := self._saved()):
            raise SettingsError("there is nothing to resume: the state holds no task")
        self.model.conversation, progress = saved
        if progress.answer is None:
            resuming.pick_up(*saved)
            return self.run(progress, on_event)
        self.progress, self._on_event = progress, on_event
        self.emit("reply", text=f"DONE: {progress.answer}", input_tokens=0, output_tokens=0)
        return self._finish(None, 0)

    def stop(self, reason: str, message: str) -> None:
        """From any thread: end the task, and the script or the request that it is in."""
        self._budget.stop(Ended(reason, message))
        self._shell.cancel()

    def emit(self, kind: str, /, **fields: Any) -> None:
        if self._on_event:
            self._on_event({"type": kind, **fields})

    def _step(self, line: Line, stdin: bytes | Stream) -> None:
        """Run one line, and put what follows from it in its place."""
        progress = self.progress
        self._check_budgets()
        step = self.model.enter_step(line, progress)
        result = self._run_line(step, stdin)
        if step.failure:
            raise step.failure
        followed = None if step.reply else self._follow_output(step, result)
        if followed:
            progress.steps += line.source != "typed"
            progress.lines[0] = followed
            return
        if line.is_for_model and not step.reply:
            self.model.tell(step, result.status)
            if len(progress.lines) > 1:  # the reply made several calls, and the last one makes the self-call
                del progress.lines[0]
                return
            self._save()
            self.model.call(self._budget)
        progress.lines = self._follow_reply(step.reply) if step.reply else []

    def _run_line(self, step: Step, stdin: bytes | Stream) -> Result:
        line = step.line
        if not line.refusal and line.source != "typed":
            self.emit("command", command=line.command, source=line.source)
            if self._settings.confirm and line.source != "bootstrap" and not self._is_confirmed():
                line.refusal = corrections.DECLINED
        if line.refusal:
            return Result(b"", b"", 1)
        self.progress.commands_run += line.source == "model"
        line.has_begun = True
        if line.is_for_model:
            self._save()  # so that after a crash it is not run again
        result = self._run_script(quote_prose(line.command, self._shell.commands), step, stdin)
        self.status = result.status
        self._budget.before_blocking()
        if result.limit == "cancelled":
            raise Ended("cancelled", "cancelled")
        return result

    def _run_script(self, script: str, step: Step, stdin: bytes | Stream) -> Result:
        def on_output(name: str, data: bytes) -> None:
            if step.keep(name, data) and not step.line.is_for_model:
                self.emit("print", stream=name, text=decode(data))

        with self.history.step(step.line.command) if self.history else nullcontext():
            return self._agent._run(script, stdin if step.line.source == "typed" else b"", on_output)

    def _follow_output(self, step: Step, result: Result) -> Line | None:
        """What a model's own command prints is data, unless the operator asked for `--follow any`."""
        follow, line = self._settings.follow, step.line
        if step.bootstrap and step.handed_on:
            return Line(step.bootstrap, "bootstrap")
        if follow == "any" or (follow == "typed" and not line.is_for_model):
            if not line.is_told and (command := command_in(result.stdout, self._shell.commands)):
                return Line(command, "model" if line.is_for_model else "output")
        return None

    def _follow_reply(self, reply: Reply) -> list[Line]:
        """The next lines come from the reply itself, never from what was printed."""
        lines = self._lines_in(reply)
        progress = self.progress
        progress.slips = progress.slips + 1 if lines and all(line.refusal for line in lines) else 0
        progress.reminded &= progress.slips > 0
        if progress.slips >= MOST_SLIPS:
            raise Ended("format", f"{MOST_SLIPS} replies in a row gave nothing to run. {corrections.CONTEXT_HINT}")
        return lines

    def _lines_in(self, reply: Reply) -> list[Line]:
        progress, message = self.progress, reply.message
        if reply.ending == "refused":
            raise Ended("provider", f"the model refused: {message.text or 'it gave no reason'}")
        if reply.ending == "cut off":
            return [Line("", "model", corrections.CUT_OFF) for _ in range(len(message.calls) or 1)]
        if message.calls:
            return [read_call(call) for call in message.calls]
        found = read_text(message.text, self._settings.protocol)
        if isinstance(found, Line):
            return [found]
        if found is None:
            found = Answer(without_thoughts(message.text).strip())
            correction: str | None = corrections.for_unmarked(found.text, self._shell.commands)
        else:
            correction = self._doubt(found)
        if correction and not progress.reminded:
            progress.reminded = True
            return [Line("", "model", correction)]
        progress.answer = found.text
        return []

    def _doubt(self, answer: Answer) -> str | None:
        """A correction for an answer that can only be a guess. With the tool, an answer is taken at once."""
        if self.progress.commands_run or self.model.earlier_tasks or self._settings.protocol == "tool":
            return None
        return corrections.for_early_answer(self.progress.task, answer.text, self._shell.fs)

    def _check_budgets(self) -> None:
        self._budget.before_blocking()
        steps, tokens = self._shell._session.limits.steps, self._settings.max_tokens
        if self.progress.steps >= steps:
            raise Ended("steps", f"limit 'steps' reached: {steps}; raise it with --max-steps or Limits(steps=...)")
        if self.progress.usage["total_tokens"] >= tokens:
            raise Ended("tokens", f"limit 'tokens' reached: {tokens} for one task; raise it with --max-tokens")

    def _save(self) -> None:
        """The operator's own lines leave the saved task as it is."""
        if journal := self._agent._journal:
            try:
                journal.save(resuming.to_json(self.model.conversation, self.progress) if self.progress.task else None)
            except StateError as error:
                raise Ended("state", str(error)) from None

    def _saved(self) -> tuple[Conversation, Progress] | None:
        saved = self._agent._journal and self._agent._journal.conversation
        return resuming.from_json(saved) if saved else None

    def _set_alarm(self) -> Timer | None:
        seconds = self._settings.max_seconds
        if seconds == NEVER:
            return None
        message = f"limit 'time' reached: {seconds:g} seconds for one task; raise it with --max-seconds"
        alarm = Timer(seconds, self.stop, ("time", message))
        alarm.start()
        return alarm

    def _is_confirmed(self) -> bool:
        return self._agent._person.agrees("Run this command?", self._budget)

    def _finish(self, ended: Ended | None, seconds: float) -> Outcome | None:
        progress = self.progress
        if ended is None and progress.answer is None:
            return None
        reason, error = (ended.reason, str(ended)) if ended else ("done", "")
        outcome = Outcome(progress.answer or "", reason, progress.steps, progress.usage, round(seconds, 3), error)
        self.emit("end", **vars(outcome))
        return outcome
