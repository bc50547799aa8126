"""What a session lends to whoever embeds it: the guard, branches, and whose input a verb has."""

import threading

import pytest

from vcli.core.verb import verb
from vcli.fs.filesystem import FileSystem
from vcli.fs.tree import new_tree
from vcli.limits import Budget, Limits
from vcli.shell.session import Session


def new_session(**limits):
    return Session(FileSystem(new_tree(Limits(**limits))), {}, Limits(**limits))


@pytest.mark.parametrize(
    ("script", "own"),
    [
        ("v", False),
        ("echo | v", True),
        ("echo | v <(:)", True),
        ("echo | X=1 timeout 5 v", True),
        ("v </dev/null", True),
        ("v <<<a", True),
        ("v 3<<<a 2>&1 | cat", False),
        ("echo a | while read x; do v $x; done", False),
        ("f() { v; }; echo | f", False),
        ("{ v; } </dev/null", False),
        ("echo | bash -c v", False),
    ],
)
def test_a_verb_knows_whether_its_input_is_its_own(script, own):
    session = new_session()
    session.register(verb("v", "")(lambda call: call.print(str(call.has_own_input))))
    assert session.run(script).stdout == f"{own}\n"


@pytest.mark.parametrize(
    "script",
    [
        "rm f",
        "/bin/rm f",
        "ln -s /bin/rm x; ./x f",
        "command rm f",
        "exec rm f",
        "env rm f",
        "echo f | xargs rm",
        "find f -exec rm {} +",
        "eval 'rm f'",
        "echo $(rm f)",
        "awk 'BEGIN { system(\"rm f\") }'",
        "rm f & wait",
        "echo 'rm f' >s; chmod +x s; ./s",
        "trap 'rm f' EXIT",
    ],
)
def test_the_guard_sees_each_command_that_really_runs_once(script):
    session, asked = new_session(), []
    session.run(">f")
    result = session.run(script, guard=lambda argv: asked.append(argv) or ("not now" if argv[0] == "rm" else None))
    assert asked.count(["rm", "f"]) == 1 and "rm: refused: not now" in result.stderr and session.fs.exists("f")


def test_the_guard_is_asked_before_a_redirection_writes_a_file():
    session, asked = new_session(), []
    session.run("cd /tmp; echo kept >f")
    script = "echo >f; echo $?; { :; } >>f; echo $?; cat <f 2>/dev/null"
    result = session.run(script, guard=lambda argv: asked.append(argv) or ("no" if ">" in argv[0] else None))
    assert result.stdout == "126\n126\nkept\n"
    assert [argv for argv in asked if ">" in argv[0]] == [[">", "/tmp/f"], [">>", "/tmp/f"]]


def test_a_guard_that_raises_has_refused():
    result = new_session().run("echo a", guard=lambda argv: 1 / 0)
    assert (result.stdout, result.status) == ("", 126) and "ZeroDivisionError" in result.stderr


def test_branches_run_at_once_over_the_same_files_with_variables_of_their_own():
    session, meeting = new_session(), threading.Barrier(2, timeout=30)
    session.register(verb("meet", "")(lambda call: call.budget.before_blocking() or meeting.wait() and 0))

    @verb("child", "")
    def child(call):
        branch = session.branch(call)
        branch.run(f"meet && f >{call.args[0]}; x=changed; cd /")
        call.print(branch.run("echo $x $PWD").stdout, end="")

    session.register(child)
    result = session.run("cd /tmp; f() { echo $x; }; x=1; child a & child b; wait; cat a b; echo $x $PWD")
    assert (result.stdout, result.stderr) == ("changed /\nchanged /\n1\n1\n1 /tmp\n", "")


def test_a_branch_stops_with_its_caller():
    session = new_session()
    session.register(verb("child", "")(lambda call: session.branch(call).run("sleep 100").status))
    assert session.run("timeout 0.05 child; echo $?").stdout == "124\n"


def test_pauses_that_overlap_count_once(monkeypatch):
    now = 0
    monkeypatch.setattr("vcli.limits.monotonic", lambda: now)
    budget = Budget(Limits(seconds=10))
    with budget.off_the_clock(), budget.child().off_the_clock():
        now = 100
    assert budget.seconds_left == 10
