"""What lasts from one script to the next, and what the shell says of itself."""

import json
import random

import pytest

from tests.recorded import TABLES, read_table
from vcli import Agent, Limits, Shell
from vcli.core.verb import verb

STATE = r"""
mkdir -p a/b; ln -s a/b link; pushd link; umask 027; shopt -s extglob; alias l='ls -l'
plain=$'caf\xe9'; export E=1; declare -i n=2; list=([3]=a [1]=b); declare -A map=([k]=v); declare -n ref=plain
declare unset; unset PS4; f() { case $1 in @(a|b)) cat <<END;; esac; }; export -f f
$1
END
false
"""
LOOK = "echo $?; dirs; pwd -P; umask; shopt extglob; alias; declare -p plain E n list map ref unset PS4; f a; export -f"


def test_files_variables_functions_and_the_directory_last():
    shell = Shell()
    shell.run("cd /tmp; x=1; f() { echo $x; }; echo a >file; exit 3; x=2")
    assert shell.run("f; cat file; pwd").stdout == "1\na\n/tmp\n"


def test_options_traps_descriptors_and_parameters_do_not():
    shell = Shell()
    assert shell.run("set -eu a b; trap 'echo bye' EXIT; exec >/dev/null 3>file; false").status == 1
    assert shell.run("false; echo $- $#; trap; (: >&3) 2>/dev/null || echo closed").stdout == "hBc 0\nclosed\n"


def test_a_snapshot_is_json_and_brings_everything_back():
    shell = Shell()
    shell.run(STATE)
    twin, snapshot = shell.fork(), json.loads(json.dumps(shell.session.snapshot()))
    expected = shell.run(LOOK)
    twin.run("cd /; dirs -c; umask 0; shopt -u extglob; unalias l; unset -f f; list+=(c); map[k]=w; PS4=x; other=1")
    twin.session.restore(snapshot)
    assert twin.session.snapshot() == snapshot
    restored = twin.run(LOOK)
    assert (restored.stdout_bytes, restored.stderr) == (expected.stdout_bytes, expected.stderr)


@pytest.mark.parametrize(
    "damage",
    [
        {"variables": []},
        {"variables": {"x": 1}},
        {"variables": {"x": {"flags": "*", "value": None}}},
        {"variables": {"x": {"flags": "a", "value": [["key", "v"]]}}},
        {"functions": {"f": {"text": "touch file", "file": "", "flags": ""}}},
        {"functions": {"f": {"text": "f() {", "file": "", "flags": ""}}},
        {"directories": []},
        {"umask": "022"},
    ],
)
def test_what_is_not_a_snapshot_changes_nothing(damage):
    shell = Shell()
    snapshot = shell.session.snapshot()
    shell.run("x=kept")
    with pytest.raises(ValueError):
        shell.session.restore(snapshot | damage)
    assert shell.run("echo $x; ls").stdout == "kept\n"


@pytest.mark.parametrize("line", ["python3 -V", "sudo ls", "env npm test", "/usr/bin/python3", "./script"])
def test_a_well_known_program_that_is_missing_points_to_help(line):
    result = Shell().run(f"echo '#!/usr/bin/python3' >script; chmod +x script; {line}")
    assert result.status == 127
    assert "This shell has no " in result.stderr.splitlines()[1] and "`help`" in result.stderr


def test_any_other_missing_program_gets_bashs_line_alone():
    assert Shell().run("frobnicate").stderr == "bash: line 1: frobnicate: command not found\n"


def test_help_covers_what_the_registry_holds():
    agent = Agent()
    agent.cmd(name="shout", help="Add a bang")(lambda args: "!")
    del agent.commands["curl"]
    listed = agent.execute("help").split()
    assert {"cd", "grep", "shout", "bang"} <= set(listed) and "curl" not in listed
    assert "Add a bang" in agent.execute("help shout")
    assert "--count" in agent.execute("help grep")
    assert agent.shell.run("help curl").status == 1


@pytest.mark.parametrize("name", ["cd", "bash", "echo", "exec"])
def test_a_removed_builtin_is_gone_by_every_route(name):
    shell = Shell()
    del shell.commands[name]
    for route in ["{}", "command {}", "builtin {}", "env {}", "/bin/{}", "hash -p /bin/{} x; x", "type {}"]:
        assert shell.run(route.format(name)).status in (1, 127)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_mutated_scripts_never_raise(seed):
    rng = random.Random(seed)
    scripts = [case.script for table in TABLES if table.parts[-3] == "shell" for case in read_table(table)]
    for _ in range(150):
        words = rng.choice(scripts).split(" ")
        for _ in range(rng.randint(1, 3)):
            words[rng.randrange(len(words))] = rng.choice(rng.choice(scripts).split(" "))
        result = Shell(limits=Limits(seconds=0.05, value_bytes=1 << 20, file_bytes=1 << 20)).run(" ".join(words))
        assert 0 <= result.status <= 255


def test_half_a_character_is_replaced_and_a_stray_byte_is_kept():
    shell = Shell({"/f": "\ud83d"})
    result = shell.run("echo é\ud83d \udcff; cat /f -", stdin="\ude00")
    assert result.stdout_bytes == "é\ufffd ".encode() + b"\xff\n" + "\ufffd\ufffd".encode()


def test_one_exported_variable_is_as_in_the_whole_environment():
    shell, chance, pairs = Shell(), random.Random(1), []

    @verb("look", "Compare the two")
    def look(call):
        pairs.append((call.process.exported("v"), call.env.get("v")))

    shell.session.register(look)
    steps = ["v=1", "export v=2", "export v", "export -n v", "unset v", "local v", "local v=3", "local -x v=4", "v=(5)"]
    steps += ["declare -gx v=6", "v=7 look", "env v=8 look", "env -i look", "look"]
    for _ in range(300):
        inner, outer, top = ("; ".join(chance.choices(steps, k=3)) for _ in range(3))
        shell.run(f"(g() {{ {inner}; look; }}; f() {{ {outer}; {chance.choice(['', 'v=9'])} g; }}; {top}; f; look)")
    assert len(set(pairs)) == 9
    assert all(one == whole for one, whole in pairs)
