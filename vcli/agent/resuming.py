"""A conversation and its task as saved state holds them. docs/state.md has the format."""

from __future__ import annotations

from dataclasses import asdict

from vcli.agent.progress import Line, Progress
from vcli.host.state.format import StateError
from vcli.model.conversation import INTERRUPTED, Conversation, Json


def to_json(conversation: Conversation, progress: Progress) -> Json:
    task = {"text": progress.task, "lines": [asdict(line) for line in progress.lines], "answer": progress.answer}
    return asdict(conversation) | {"task": task | {"commands_run": progress.commands_run}}


def from_json(saved: Json) -> tuple[Conversation, Progress]:
    """The task gets new budgets: it may have been one of them that ended it."""
    try:
        task = saved["task"]
        lines = [Line(**line) for line in task["lines"]]
        progress = Progress(lines, task["text"], commands_run=task["commands_run"], answer=task["answer"])
        return Conversation.from_json(saved), progress
    except (LookupError, TypeError) as error:
        raise StateError(f"the saved conversation cannot be restored: {error!r}") from error


def pick_up(conversation: Conversation, progress: Progress) -> None:
    """Make a task that was cut off fit to go on, such that no command runs twice."""
    if not progress.lines:
        return
    line = progress.lines[0]
    if line.source != "model" and not line.is_told:
        progress.lines.clear()  # the model has not heard of the task, so it starts anew
    elif line.has_begun or line.is_told:
        line.refusal = INTERRUPTED
    if line.is_told and conversation.messages[-1].kind == "reply":
        del conversation.messages[-1]  # nothing came of it
