"""Agent as a shell with custom verbs."""

import pytest

from vcli import Agent, Limits, Option, Shell


def test_the_contracts_example():
    agent = Agent()

    @agent.cmd(name="upper", help="Uppercase piped input")
    def _upper(args):
        return " ".join(args).upper()

    assert agent.execute("echo hello world | upper") == "HELLO WORLD"
    assert agent.commands["upper"](["a", "b"]) == "A B"
    assert type(agent.commands) is dict
    assert "Uppercase piped input" in agent.execute("upper --help")
    assert "Uppercase piped input" in agent.execute("help")


def test_execute_gives_stdout_then_stderr_less_the_last_newline():
    assert Agent().execute("echo err >&2; echo out; echo") == "out\n\nerr"


def test_execute_follows_nothing():
    assert Agent().execute("echo 'CMD: echo hi'") == "CMD: echo hi"


@pytest.mark.parametrize("line", ["curl x", "echo x | xargs curl", "command curl x", "bash -c 'curl x'", "env curl x"])
def test_a_removed_verb_is_gone_by_every_route(line):
    agent = Agent()
    del agent.commands["curl"]
    assert agent.shell.run(line).status == 127


def test_it_takes_the_keywords_of_shell_and_has_the_manual_at_home():
    agent = Agent(files={"/data/a": "1\n"}, cwd="/data", env={"A": "b"}, limits=Limits(seconds=5))
    assert isinstance(agent.shell, Shell)
    assert agent.execute("cat a; echo $A; ls ~") == "1\nb\nAGENT.md"


@pytest.mark.parametrize(
    "keywords", [{"protocol": "xml"}, {"follow": "x"}, {"max_tokens": 0}, {"secrets": ["UNSET@h"]}]
)
def test_a_wrong_setting_is_refused_at_once(keywords):
    with pytest.raises(ValueError):
        Agent(**keywords)


def test_the_streaming_form():
    agent = Agent(files={"a": "one\n"})

    @agent.cmd(stream=True, options=[Option("-n", value="N", convert=int, default=1)])
    def times(call):
        """Repeat the input"""
        for source in call.inputs():
            call.stdout.write(source.read() * call.options.n)
        return 7

    assert agent.execute("times -n 2 a; echo $?") == "one\none\n7"
    assert agent.commands["times"](["a"]) == "one"
    assert "invalid option" in agent.execute("times -z")


def test_an_exception_in_a_verb_is_a_message_and_status_1():
    agent = Agent()

    @agent.cmd
    def boom(args):
        raise KeyError("gone")

    assert agent.execute("boom; echo $?") == "1\nboom: KeyError: 'gone'"


def test_agents_share_nothing():
    first, second = Agent(), Agent()
    first.cmd(name="mine")(lambda args: "x")
    del first.commands["pack"]
    assert "mine" not in second.commands and "pack" in second.commands


def test_with_no_model_curl_is_still_refused_clearly(serve):
    page = serve()
    assert f"--allow {page.host}" in Agent().execute(f"curl http://{page.host}/")
    assert not page.requests


def test_a_task_needs_no_room_for_the_manual(scripted):
    agent, requests = scripted("DONE: ok", limits=Limits(file_bytes=1000))
    assert agent.ask("go").answer == "ok" and "CMD: a bash command" in requests[0].text


def test_a_file_is_text_or_bytes():
    with pytest.raises(TypeError, match="/a must be str or bytes"):
        Agent(files={"/a": 1})
