"""The verb `subtask`: a child agent, with a fresh conversation over the same files."""

from __future__ import annotations

from vcli.agent.dialogue import Dialogue
from vcli.agent.loop import Loop
from vcli.agent.selfcall import SelfCall
from vcli.agent.task import Task
from vcli.core.call import Call
from vcli.lib.problems import Failure

DEEPEST = 3


def run_subtask(parent: SelfCall, call: Call, text: str) -> None:
    """It shares the parent's model, budgets and hooks."""
    if parent.budget.depth >= DEEPEST:
        raise Failure(f"subtasks nest only {DEEPEST} deep: do this one yourself")
    shell = parent.shell.over(parent.shell.session.branch(call))
    budget = parent.budget.for_subtask(call.budget)
    loop = Loop(parent.model, shell, parent.hooks.for_subtask(budget.number), budget)
    with call.budget.off_the_clock():
        outcome = loop.run(Dialogue(parent.dialogue.briefing), Task(text))
    assert outcome, "a task ends with an answer or a reason"
    if outcome.error == "interrupted":
        raise KeyboardInterrupt
    if outcome.reason != "done":
        raise Failure(outcome.error, outcome.status)
    call.print(outcome.answer)
