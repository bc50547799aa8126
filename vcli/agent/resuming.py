"""A conversation and its task as saved state holds them. docs/state.md has the format."""

from __future__ import annotations

from dataclasses import asdict

from vcli.agent.task import Line, Task
from vcli.host.state.format import StateError
from vcli.model.conversation import INTERRUPTED, Conversation, Json


def to_json(conversation: Conversation, task: Task) -> Json:
    progress = {"text": task.text, "lines": [asdict(line) for line in task.lines], "answer": task.answer}
    return conversation.to_json() | {"task": progress | {"commands_run": task.commands_run}}


def from_json(saved: Json) -> tuple[Conversation, Task]:
    try:
        task = saved["task"]
        lines = [Line(**line) for line in task["lines"]]
        return Conversation.from_json(saved), Task(
            task["text"], lines, None, task["commands_run"], answer=task["answer"]
        )
    except (LookupError, TypeError) as error:
        raise StateError(f"the saved conversation cannot be restored: {error!r}") from error


def pick_up(conversation: Conversation, task: Task) -> None:
    """Make a task that was cut off fit to go on, such that no command runs twice."""
    if not task.lines:
        return
    line = task.lines[0]
    if line.source != "model" and not line.is_told:
        task.lines.clear()  # the model has not heard of the task, so it starts anew
    elif line.has_begun or line.is_told:
        line.refusal = INTERRUPTED
    if line.is_told and conversation.messages[-1].kind == "reply":
        del conversation.messages[-1]  # nothing came of it
