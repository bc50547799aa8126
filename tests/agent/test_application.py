"""The agent as a part of someone's application."""

import asyncio
import json
import threading
import time
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple, NewType

import pytest

from tests.agent.servers import Raw, Say
from vcli import Agent, Limits, Shell


class Fake:
    """A Model that gives these replies in turn, and then the last again. One may be a function of the last message."""

    def __init__(self, *replies):
        self.replies, self.seen = replies, []

    def send(self, conversation):
        self.seen.append(conversation)
        reply = self.replies[min(len(self.seen), len(self.replies)) - 1]
        return reply(conversation.messages[-1].text) if callable(reply) else reply

    @property
    def told(self):
        return [conversation.messages[-1].text for conversation in self.seen]


def test_a_model_of_ones_own():
    model = Fake("CMD: wc -l < a", "DONE: two")
    outcome = Agent(model=model, files={"a": "1\n2\n"}).ask("count")
    assert (outcome.answer, outcome.steps, model.told) == ("two", 2, ["Task: count", "2\nExit status: 0"])
    assert [turn["role"] for turn in model.seen[0].as_chat()[:3]] == ["system", "user", "assistant"]


def test_the_self_call_reaches_a_model_of_ones_own():
    model = Fake("CMD: echo hi | pack | curl http://model.invalid/ -d @-", "DONE: ok")
    assert Agent(model=model).ask("go").steps == 2 and model.told[1] == "hi"


def test_a_model_may_be_async_fail_or_hang():
    class Slow:
        async def send(self, conversation):
            await asyncio.sleep(0 if "quick" in conversation.messages[-1].text else 60)
            return "DONE: ok"

    assert asyncio.run(Agent(model=Slow()).ask_async("quick")).answer == "ok"
    assert Agent(model=Slow(), max_seconds=0.05).ask("go").reason == "time"
    failed = Agent(model=Fake(lambda last: 1 / 0)).ask("go")
    assert failed.reason == "provider" and "ZeroDivisionError" in failed.error
    assert Agent(model=Fake("CMD: true"), max_tokens=1000).ask("go").reason == "tokens"


@pytest.mark.parametrize(
    "keywords", [{"model": 5}, {"confirm": "yes"}, {"shell": Shell(), "files": {"a": ""}}, {"allow": "example.com"}]
)
def test_a_wrong_keyword_is_refused_at_once(keywords):
    with pytest.raises(ValueError):
        Agent(**keywords)


def test_instructions_add_to_the_manual():
    model = Fake("DONE: ok")
    Agent(model=model, instructions="Answer in French.").ask("go")
    assert "Answer in French." in model.seen[0].instructions and "CMD:" in model.seen[0].instructions


def test_a_shell_of_ones_own_keeps_its_verbs_hosts_and_removals(serve):
    page = serve(Raw(200, "the page"))
    shell, model = Shell(allow=[page.host]), Fake(f"CMD: curl -s {page.host} | pack; wget x", "DONE: ok")
    shell.commands["pack"] = lambda args: f"packed {args[0]}"
    del shell.commands["wget"]
    assert Agent(shell=shell, model=model).ask("go").answer == "ok"
    assert model.told[1].startswith("packed the page") and "wget: command not found" in model.told[1]


def test_two_agents_on_one_shell_keep_their_conversations_apart():
    shell, first, second = Shell(), Fake("DONE: one"), Fake("DONE: two")
    agents = [Agent(shell=shell, model=model) for model in (first, second)]
    assert [agent.ask(task).answer for agent, task in zip(agents, "ab", strict=True)] == ["one", "two"]
    assert (first.told, second.told) == (["Task: a"], ["Task: b"])


def test_a_conversation_is_saved_and_loaded():
    agent = Agent(model=Fake("CMD: x=5; echo kept > f", "DONE: first"), instructions="Be brief.")
    agent.ask("one")
    model = Fake("CMD: echo $x $(cat f)", "DONE: second")
    later = Agent.load(agent.save(), model=model)
    assert later.messages == agent.messages
    assert [(message["role"], message["content"]) for message in agent.messages[::3]] == [
        ("user", "Task: one"),
        ("assistant", "DONE: first"),
    ]
    assert later.ask("two").answer == "second" and model.told[1].startswith("5 kept")
    assert "Be brief." in model.seen[0].instructions and len(later.messages) == 8
    other = Agent.load(later.save(), model=model, instructions="Be thorough.")
    other.ask("three")
    assert "Be thorough." in model.seen[-1].instructions and "Be brief." not in model.seen[-1].instructions
    assert Shell.load(later.save()).run("cat f").stdout == "kept\n" and Agent.load(Shell().save()).messages == []


def test_a_task_that_was_cut_off_is_saved_fit_to_go_on(scripted):
    agent, _ = scripted(Say(calls=["sleep 9", "echo never"]), protocol="tool", max_seconds=0.2)
    assert agent.ask("go").reason == "time"
    assert Agent.load(agent.save()).messages == agent.messages
    assert [message["kind"] for message in agent.messages] == ["task", "reply", "result", "result"]


def test_state_lasts_from_one_agent_to_the_next(tmp_path):
    state, model = tmp_path / "state", Fake("CMD: echo 1 >> log", "DONE: ok")
    Agent(model=model, state=state).ask("one")
    with Agent(model=model, state=state) as agent:
        assert (len(agent.messages), agent.execute("cat log")) == (4, "1")
        with pytest.raises(ValueError, match="state"):
            Agent(state=state)
        agent.reset()
    with Agent(state=state) as agent:
        assert (agent.messages, agent.execute("cat log")) == ([], "1")


def test_reset_forgets_the_conversation_alone():
    model = Fake("CMD: touch f", "DONE: ok")
    agent = Agent(model=model)
    agent.ask("the first")
    agent.reset()
    agent.ask("the second")
    assert "the first" not in str(model.seen[-1].as_chat()) and agent.shell.fs.exists("f")
    assert len(model.seen[-1].messages) == len(model.seen[0].messages)


class Size(Enum):
    SMALL = "small"
    LARGE = "large"


@dataclass
class Part:
    name: str
    size: Size
    parts: list["Part"] = field(default_factory=list)
    weight: float | None = None


def test_a_typed_result():
    wrong, right = (
        '{"name": 5, "size": "huge"}',
        '{"name": "a", "size": "large", "parts": [{"name": "b", "size": "small"}]}',
    )
    model, events = Fake("DONE: it is big", f"DONE: {wrong}", f"DONE: Here:\n```json\n{right}\n```"), []
    outcome = Agent(model=model).ask("describe it", events.append, returns=Part)
    assert outcome.value == Part("a", Size.LARGE, [Part("b", Size.SMALL)])
    assert '"enum": ["small", "large"]' in model.told[0] and "cannot be used" in model.told[1]
    assert ".name must be of type string" in model.told[2] and ".size must be one of" in model.told[2]
    assert json.loads(json.dumps(events[-1]))["value"]["size"] == "large"


@pytest.mark.parametrize(
    ("returns", "answer", "value"),
    [
        (int, "42", 42),
        (str, "plain words", "plain words"),
        (str, "42", "42"),
        (bool, "`true`", True),
        (list[int], "They are [1, 2].", [1, 2]),
        (Size, "small", Size.SMALL),
        ({"type": "object", "required": ["n"], "properties": {"n": {"minimum": 3}}}, '{"n": 4}', {"n": 4}),
    ],
)
def test_other_types_and_schemas(returns, answer, value):
    assert Agent(model=Fake(f"DONE: {answer}")).ask("go", returns=returns).value == value


def test_an_answer_that_never_fits_ends_the_task():
    outcome = Agent(model=Fake("DONE: true")).ask("go", returns=int)
    assert (outcome.reason, outcome.value, outcome.answer) == ("format", None, "") and "integer" in outcome.error


@pytest.mark.parametrize(
    "returns", [threading.Thread, {"contains": {}}, {"$ref": "#/nowhere"}, {"type": "int"}, {"pattern": "("}]
)
def test_a_type_that_cannot_be_checked_costs_no_request(returns):
    model = Fake("DONE: 1")
    with pytest.raises((TypeError, ValueError)):
        Agent(model=model).ask("go", returns=returns)
    assert not model.seen


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize(
    ("verdict", "told"), [(False, "declined"), (None, "declined"), (1, "declined"), ("no rm", "no rm")]
)
def test_confirm(is_async, verdict, told):
    asked = []

    def confirm(command):
        asked.append(command)
        return verdict if "rm" in command else True

    async def confirm_later(command):
        return confirm(command)

    model = Fake("CMD: touch f", "CMD: rm f", "DONE: ok")
    agent = Agent(model=model, confirm=confirm_later if is_async else confirm)
    assert (asyncio.run(agent.ask_async("go")) if is_async else agent.ask("go")).answer == "ok"
    assert asked == ["touch f", "rm f"] and agent.shell.fs.exists("f") and told in model.told[2]


def test_a_confirm_that_fails_or_waits_runs_nothing():
    agent = Agent(model=Fake("CMD: touch f"), confirm=lambda command: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        agent.ask("go")
    waiting = Agent(model=Fake("CMD: touch f"), confirm=lambda command: time.sleep(5), max_seconds=0.05)
    assert waiting.ask("go").reason == "time"
    assert not agent.shell.fs.exists("f") and not waiting.shell.fs.exists("f")


def test_ask_human():
    model = Fake("CMD: ask_human Which city?", "DONE: ok")
    Agent(model=model, ask_human=lambda question: f"Oslo, to {question}").ask("go")
    assert model.told[1].startswith("Oslo, to Which city?")


def test_from_python_nothing_is_asked_at_the_terminal(monkeypatch):
    monkeypatch.setattr("vcli.cli.repl.person.Person.ask", lambda *args: "y")
    asking, confirming = Fake("CMD: ask_human Who?", "DONE: ok"), Fake("CMD: touch f", "DONE: ok")
    Agent(model=asking).ask("go")
    Agent(model=confirming, confirm=True).ask("go")
    assert "nobody can answer" in asking.told[1] and "nobody is there to confirm" in confirming.told[1]


@pytest.mark.parametrize("manual", ["café".encode("latin-1"), "Be brief.".encode("utf-16"), b"B\0e\0"])
def test_a_manual_that_is_not_utf8_is_refused(manual):
    model = Fake("DONE: ok")
    outcome = Agent(model=model, files={"AGENT.md": manual}).ask("go")
    assert (outcome.reason, model.seen) == ("settings", []) and "AGENT.md is not UTF-8" in outcome.error


def child_or(*parent):
    """A model for which a task that starts with `child` is to print its material in capitals."""
    replies = iter(parent)

    def reply(last):
        if last.startswith("Task: child"):
            return f"CMD: upper {last.split()[-1]} | tee -a log"
        return f"DONE: {last.split()[0]}" if last.split()[0].isupper() and "\n" not in last[:-15] else next(replies)

    return Fake(reply)


def test_a_subtask_has_a_fresh_conversation_over_the_same_files():
    model, events, asked = child_or("CMD: cd /tmp; echo a | subtask child | lower; cat log", "DONE: ok"), [], []
    agent = Agent(model=model, instructions="Be brief.", confirm=lambda command: not asked.append(command))
    outcome = agent.ask("the parent", events.append)
    assert (outcome.answer, outcome.steps, model.told[-1]) == ("ok", 4, "a\nA\nExit status: 0")
    assert "the parent" not in str(model.seen[1].as_chat()) and "Be brief." in model.seen[1].instructions
    assert asked[1] == "upper a | tee -a log"
    assert [event["text"] for event in events if event["type"] == "task" and event.get("subtask") == 1] == [
        "child\n\na"
    ]
    assert [event["type"] for event in events].count("end") == 1
    assert outcome.usage["output_tokens"] == sum(event["output_tokens"] for event in events if event["type"] == "reply")


def test_subtasks_run_side_by_side():
    barrier = threading.Barrier(8, timeout=30)

    def reply(last):
        if last.startswith("Task: summarise"):
            barrier.wait()
            return f"DONE: about {last.split()[-1]}"
        return "CMD: seq 8 | xargs -P8 -n1 subtask summarise | sort" if last == "Task: go" else f"DONE: {last}"

    assert Agent(model=Fake(reply)).ask("go").answer.splitlines()[:-1] == [f"about {n}" for n in range(1, 9)]


def test_subtasks_spend_their_parents_steps():
    model = Fake("CMD: seq 8 | xargs -P8 -n1 subtask spin", "CMD: true")
    outcome = Agent(model=model, limits=Limits(steps=12)).ask("go")
    assert (outcome.reason, outcome.steps, len(model.seen)) == ("steps", 12, 12)


def test_subtasks_nest_to_a_depth():
    model = Fake(lambda last: "CMD: subtask deeper" if last.startswith("Task:") else f"DONE: {last.splitlines()[0]}")
    outcome = Agent(model=model).ask("go")
    assert "nest only 3 deep" in outcome.answer and outcome.steps == 8


@pytest.mark.parametrize("child", ["CMD: sleep 60", lambda last: time.sleep(5)])
@pytest.mark.slow
def test_a_subtask_stops_with_its_parent(child):
    assert Agent(model=Fake("CMD: subtask wait", child), max_seconds=0.2).ask("go").reason == "time"
    model = Fake("CMD: timeout 0.2 subtask wait; echo $?", child, lambda last: f"DONE: {last}")
    assert Agent(model=model).ask("go").answer.startswith("124")


SKILL = (
    "\ufeff---\r\nname: release\r\ndescription: >\r\n  Cut a release,\r\n  and tag it\r\n"
    "allowed-tools: python3\r\n---\r\nStep one"
)


def test_a_projects_notes_and_skills_are_told_and_grant_nothing(tmp_path):
    (tmp_path / "AGENTS.md").write_text("Run the tests with make check.")
    for name, text in {"release": SKILL, "quoted": "---\ndescription: 'It''s: odd'\n---\n", "none": "words"}.items():
        (tmp_path / ".agents/skills" / name).mkdir(parents=True)
        (tmp_path / ".agents/skills" / name / "SKILL.md").write_bytes(text.encode())
    model = Fake("CMD: cat /project/.agents/skills/release/SKILL.md; python3", "DONE: ok")
    Agent(model=model, mounts={"/project": tmp_path}).ask("go")
    told = model.seen[0].instructions
    assert "Run the tests with make check." in told and "Step one" not in told and "skills/none" not in told
    assert "- release (/project/.agents/skills/release/SKILL.md): Cut a release, and tag it\n" in told
    assert "- quoted (/project/.agents/skills/quoted/SKILL.md): It's: odd\n" in told
    assert "Step one" in model.told[1] and "Exit status: 127" in model.told[1]


def test_a_mount_is_fresh_for_each_task_and_a_conflict_is_named_once(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text("old\n")
    model, events = Fake("CMD: cat a; echo ours > b", "DONE: ok", "CMD: cat a b", "DONE: ok"), []
    agent = Agent(model=model, mounts={"/project": tmp_path})
    agent.ask("one")
    for name in "ab":
        (tmp_path / name).write_text("theirs\n")
    agent.ask("two", events.append)
    agent.ask("three", events.append)
    assert "/project/b" in model.told[2] and model.told[3:] == ["theirs\nours\nExit status: 0", "Task: three"]
    assert ["/project/b" in event["message"] for event in events if event["type"] == "notice"] == [True]


@dataclass
class Positive:
    n: float

    def __post_init__(self):
        assert self.n > 0, "n is too small"


@pytest.mark.parametrize("wrong", ["0", "1e999", "1" + "0" * 400])
def test_an_answer_that_its_class_refuses_goes_back(wrong):
    model = Fake(f'DONE: {{"n": {wrong}}}', 'DONE: {"n": 2}')
    assert Agent(model=model).ask("go", returns=Positive).value == Positive(2) and "cannot be used" in model.told[1]


def test_a_named_tuple_and_a_new_type():
    row = NamedTuple("row", [("id", NewType("Id", int))])  # noqa: UP014
    assert Agent(model=Fake('DONE: {"id": "7"}', 'DONE: {"id": 7}')).ask("go", returns=row).value == row(7)


@pytest.mark.slow
def test_pydantics_nested_models_inside_another_type():
    pydantic = pytest.importorskip("pydantic", reason="pydantic is not installed")
    inner = pydantic.create_model("Inner", v=(int, ...))
    outer = pydantic.create_model("Outer", i=(inner, ...))
    outcome = Agent(model=Fake('DONE: [{"i": {"v": 1}}]')).ask("go", returns=list[outer])
    assert outcome.value == [outer(i=inner(v=1))]


def test_a_later_task_is_told_of_new_verbs_and_shortened_instructions():
    model = Fake("DONE: a", "CMD: cd /tmp", "DONE: b")
    agent = Agent(model=model, instructions="Be brief. Give refunds.")
    for task in "abc":
        agent.ask(task)
    assert len({seen.instructions for seen in model.seen}) == 1
    agent = Agent.load(agent.save(), model=model, instructions="Be brief.")
    agent.ask("d")
    assert "Give refunds" not in model.seen[-1].instructions
    agent.cmd(name="shout", help="Say it louder")(lambda args: "")
    agent.ask("e")
    assert "shout: Say it louder" in model.seen[-1].instructions


def test_the_model_hears_that_a_stopped_tasks_last_command_never_ran():
    agent = Agent(model=Fake("CMD: touch f"), limits=Limits(steps=1))
    assert agent.ask("go").reason == "steps" and not agent.shell.fs.exists("f")
    assert agent.messages[-1]["content"].startswith("Nothing was run")
    assert Agent.load(agent.save()).messages == agent.messages
