"""The shell in other people's agents, each with its real package and a scripted endpoint."""

import asyncio
import inspect
import json
import subprocess
import sys

import pytest

from tests.agent.fixtures import ROOT
from tests.agent.servers import KEY, Say
from vcli import Shell


def package(name):
    return pytest.importorskip(name, reason=f"{name} is not installed")


def calling(name, **arguments):
    return Say(calls=[(name, json.dumps(arguments))])


def chat_model(server):
    return package("langchain_openai").ChatOpenAI(model="m", base_url=f"http://{server.host}/v1", api_key=KEY)


def client(server):
    return package("openai").AsyncOpenAI(base_url=f"http://{server.host}/v1", api_key=KEY)


def with_pydantic_ai(server, function):
    provider = package("pydantic_ai.providers.openai").OpenAIProvider(openai_client=client(server))
    model = package("pydantic_ai.models.openai").OpenAIChatModel("m", provider=provider)
    return asyncio.run(package("pydantic_ai").Agent(model, tools=[function]).run("go")).output


def with_langchain(server, function):
    agent = package("langchain.agents").create_agent(chat_model(server), tools=[function])
    return asyncio.run(agent.ainvoke({"messages": [("user", "go")]}))["messages"][-1].content


def with_openai_agents(server, function):
    agents = package("agents")
    agents.set_tracing_disabled(True)  # its traces go to OpenAI
    model = agents.OpenAIChatCompletionsModel("m", client(server))
    agent = agents.Agent(name="a", model=model, tools=[agents.function_tool(function)])
    return asyncio.run(agents.Runner.run(agent, "go")).final_output


def test_the_function_is_plain_typed_and_named():
    tool = Shell().tool(name="bash")
    for function in (tool.function, tool.async_function):
        assert (function.__name__, str(inspect.signature(function))) == ("bash", "(command: str) -> str")
        assert function.__doc__.startswith(tool.description)
    assert tool.function("echo a") == asyncio.run(tool.async_function(command="echo a")) == "a\nExit status: 0"
    assert tool.openai["function"]["name"] == tool.anthropic["name"] == "bash"
    with pytest.raises(ValueError, match="name"):
        Shell().tool(name="my shell")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["function", "async_function"])
@pytest.mark.parametrize("run", [with_pydantic_ai, with_langchain, with_openai_agents])
def test_a_framework_takes_the_function(serve, run, kind):
    server, shell = serve(calling("bash", command="sort a | tee b"), "sorted"), Shell(files={"a": "2\n1\n"})
    shell.commands["weather"] = lambda city, days=1: "sunny"
    assert run(server, getattr(shell.tool(name="bash"), kind)) == "sorted"
    told = server.requests[0].body["tools"][0]["function"]
    assert (told["name"], told["parameters"]["required"]) == ("bash", ["command"])
    assert " awk " in told["description"] and "weather" in told["description"]
    assert (server.requests[1].last, shell.fs.read_text("b")) == ("1\n2\nExit status: 0", "1\n2\n")


@pytest.mark.slow
def test_deepagents_works_in_the_shell(serve):
    deepagents = package("deepagents")
    steps = [
        (calling("ls", path="/p"), "/p/src/"),
        (calling("read_file", file_path="/p/src/a.py"), "y = old"),
        (calling("read_file", file_path="/p/none"), "No such file"),
        (calling("edit_file", file_path="/p/src/a.py", old_string="1\ny = old", new_string="1\ny = new"), "1 instance"),
        (calling("write_file", file_path="/p/new/b.txt", content="new\n"), "/p/new/b.txt"),
        (calling("glob", pattern="*.py", path="/p"), "/p/src/a.py"),
        (calling("grep", pattern="new", path="/p", glob="*.txt", output_mode="content"), "/p/new/b.txt"),
        (calling("execute", command="cat /p/new/b.txt | upper; exit 3"), "NEW"),
        (calling("execute", command="sleep 60", timeout=1), "limit 'seconds'"),
    ]
    server, shell = serve(*(call for call, _ in steps), "done"), Shell(files={"/p/src/a.py": "x = 1\r\ny = old\r\n"})
    backend = shell.backend_for(deepagents)
    agent = deepagents.create_deep_agent(chat_model(server), backend=backend)
    assert agent.invoke({"messages": [("user", "go")]})["messages"][-1].content == "done"
    for (_, told), seen in zip(steps, server.requests[1:], strict=True):
        assert told in seen.last
    assert shell.fs.read_bytes("/p/src/a.py") == b"x = 1\r\ny = new\r\n"
    assert backend.upload_files([("/p/x", b"\xff"), ("/p/src", b"")])[1].error == "is_directory"
    assert [each.content or each.error for each in backend.download_files(["/p/x", "/p/y"])] == [
        b"\xff",
        "file_not_found",
    ]
    assert (
        backend.delete("/p/new").path
        and backend.delete("/p/new").error
        and backend.grep("=", "/p", max_count=1).truncated
    )


def test_vcli_imports_none_of_them():
    code = "import sys, vcli; vcli.Shell().tool().function; print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = subprocess.run([sys.executable, "-S", "-c", code], cwd=ROOT, capture_output=True, text=True).stdout.split()
    assert set(loaded) - sys.stdlib_module_names == {"vcli", "__main__"}
