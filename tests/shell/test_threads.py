"""Streaming, cancelling, and shells side by side."""

import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from vcli import Agent, Limits, Shell
from vcli.limits import Budget, Cancelled


@pytest.fixture(autouse=True)
def no_thread_outlives_its_script():
    before = threading.enumerate()
    yield
    assert set(threading.enumerate()) <= set(before)


@pytest.mark.parametrize(
    ("script", "stdout"),
    [
        ("yes | head -2", "y\ny\n"),
        ("seq 1 1000000000 | head -1", "1\n"),
        ("while :; do echo x; done | head -1", "x\n"),
        ("yes | cat | tr y n | sed s/n/m/ | grep m | cut -c1 | head -1", "m\n"),
        ("yes | { read a; read b; echo $a$b; }", "yy\n"),
        ("yes | true; echo ${PIPESTATUS[@]}", "141 0\n"),
        ("head -1 <(yes)", "y\n"),
        ("head -qn1 <(echo a) <(yes) <(echo b) <(yes n)", "a\ny\nb\nn\n"),
        ("paste <(yes) <(yes n) | head -1", "y\tn\n"),
        ("mkfifo p; cat <(echo a) <(cat p) <(echo b >p)", "a\nb\n"),
        ("mkfifo p; echo a >p & cat <(cat p)", "a\n"),
        ("cat <(cat <(cat <(echo a)) <(echo b)) <(echo c)", "a\nb\nc\n"),
        ("cat <(echo a) <(exit 3); wait $!; echo $?", "a\n3\n"),
        ("echo $(yes | head -1)", "y\n"),
        ("bash -c yes | head -1", "y\n"),
        ("while sleep 0.01; do echo x; done | head -1", "x\n"),
        ("echo {1..20000} | wc -w", "20000\n"),
        (f"echo {'a' * 40}b | grep -cE '(a+)+$'", "0\n"),
        ("seq 300000 | cat | tee >(wc -l >count) | tail -1; cat count", "300000\n300000\n"),
    ],
)
def test_endless_and_long_writers_are_no_trouble(script, stdout):
    result = Shell(limits=Limits(seconds=20, value_bytes=4 << 20)).run(script)
    assert (result.stdout, result.stderr, result.limit) == (stdout, "", None)


def test_a_small_pipeline_needs_no_thread():
    agent = Agent()
    agent.cmd(name="thread")(lambda args: threading.current_thread().name)
    names = {agent.execute("echo a | cat | thread") for _ in range(20)}  # a slow moment may start one
    assert threading.current_thread().name in names


def in_background(pool, shell, script, **keywords):
    """Start a script, and wait until it has printed something."""
    started = threading.Event()
    future = pool.submit(shell.run, script, on_output=lambda *_: started.set(), **keywords)
    assert started.wait(30)
    return future


@pytest.mark.parametrize(
    "script", ["while :; do :; done", "sleep 100", "yes | cat >/dev/null", "sleep 100 & wait", "x=$(sleep 100 | cat)"]
)
def test_another_thread_can_cancel(script):
    shell = Shell()
    with ThreadPoolExecutor() as pool:
        running = in_background(pool, shell, f"echo before; {script}; echo after")
        shell.cancel()
        result = running.result(30)
    assert (result.stdout, result.status, result.limit) == ("before\n", 130, "cancelled")
    assert shell.run("echo ok").stdout == "ok\n"


def test_cancelling_an_idle_shell_does_nothing():
    shell = Shell()
    shell.cancel()
    assert shell.run("echo ok").stdout == "ok\n"


def test_a_budget_stops_its_script_before_it_starts():
    shell, budget = Shell(), Budget(Limits())
    budget.stop(Cancelled())
    assert shell.session.run("touch f", budget=budget).limit == "cancelled"
    assert not shell.fs.exists("f")


def test_a_budget_stops_only_its_own_script_while_that_waits():
    shell, budget = Shell(), Budget(Limits())
    with ThreadPoolExecutor() as pool:
        first = in_background(pool, shell, "echo a; until [ -e go ]; do sleep 0.01; done")
        second = pool.submit(shell.session.run, "echo b", budget=budget)
        threading.Event().wait(0.05)
        budget.stop(Cancelled())
        assert (second.result(30).stdout, second.result().limit) == ("", "cancelled")
        shell.fs.write_bytes("go", b"")
        assert first.result(30).status == 0


@pytest.mark.slow
def test_waiting_for_a_turn_is_off_the_clock():
    shell = Shell()
    with ThreadPoolExecutor() as pool:
        in_background(pool, shell, "echo a; sleep 1")
        assert shell.session.run("sleep 0.05; echo b", budget=Budget(Limits(seconds=0.7))).stdout == "b\n"


def test_scripts_on_one_shell_take_turns():
    shell = Shell()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(shell.run, ["old=$n; sleep 0.002; n=$((old + 1))"] * 40))
    assert shell.run("echo $n").stdout == "40\n"


@pytest.mark.slow
def test_200_shells_sleep_together():
    everyone = threading.Barrier(200)

    def sleep(number):
        # The barrier is passed only if all are inside their scripts at once.
        return Shell().run(f"echo {number}; sleep 1", on_output=lambda *_: everyone.wait(60)).stdout

    with ThreadPoolExecutor(200) as pool:
        assert list(pool.map(sleep, range(200))) == [f"{number}\n" for number in range(200)]


def test_a_verb_may_run_a_script_on_its_own_shell_under_the_same_clock():
    agent = Agent(limits=Limits(seconds=0.3))
    agent.cmd(name="inner")(lambda args: agent.execute(args[0]))
    assert agent.execute("x=1; inner 'echo $x; x=2'; echo $x") == "1\n2"
    assert agent.shell.run("inner 'sleep 100'; sleep 100").limit == "seconds"


@pytest.mark.slow
def test_a_streaming_pipeline_holds_little_beside_its_file():
    data = (b"2026-01-01 INFO user=u17 " + b"x" * 500 + b"\n") * 80_000
    shell = Shell(files={"/log": data})
    script = "{ read first; cat; } </log | grep INFO | sed s/u17/anon/ | cut -d' ' -f3 | wc -l"
    tracemalloc.start()
    try:
        assert shell.run(script).stdout == "79999\n"
        assert tracemalloc.get_traced_memory()[1] < len(data) / 2
    finally:
        tracemalloc.stop()


def test_the_outputs_of_parallel_commands_stay_whole():
    script = "printf '%s\\n' a b c | xargs -P3 -n1 sh -c 'echo $0; sleep 0.02; yes $0 | head -$N' | uniq | sort"
    assert Shell().run(f"export N=1; {script}; N=600000; {script}").stdout == "a\nb\nc\n" * 2
