"""Random scripts of traps, jumps, pipelines and redirections.

A long run against real bash:  python -m tests.shell.test_control_flow [COUNT] [SEED]
"""

import re
import shlex
import sys

import pytest

from tests.recorded import ask_vcli, missing
from tests.shell.generated import Generator, differences

SETTINGS = ["set -e", "set -E", "set -o pipefail", "shopt -s lastpipe", "shopt -s inherit_errexit", "set -C"]
TRAPS = ["trap 'echo err $?' ERR", "trap 'echo bye $?' EXIT"]
STEPS = ["true", "false", "echo $?", "echo $x", "echo e >&2", "echo t >&3", "x=$x.", "sh -c 'exit 4'", "((0))", "! :"]
REDIRECTIONS = [">f", ">>f", ">|g", "2>&1", ">&2", "3>&1", "3>&-", "3>>f", "&>>g", "<<<a", "<nope", "4>&3", ">&3"]


class Flow(Generator):
    def script(self):
        start = self.some(lambda: self.pick(*SETTINGS, *TRAPS, *TRAPS), 4, 0, "\n")
        function = self.steps(2, ("return", "return 5"))
        return f"rm -f f g; touch f g\n{start}\nf() {{ {function}; }}\n{self.steps(3, ('f', 'f'))}\necho $? $x; cat f g"

    def steps(self, depth, extra):
        return self.some(lambda: self.step(depth, extra), 2, between="; ")

    def step(self, depth, extra):
        if not depth:
            return self.pick(*STEPS, *extra, lambda: self.pick("exit 6", "false", "echo a"))

        def inner(*more):
            return self.steps(self.random.randrange(depth), (*extra, *more))

        def apart():
            return self.steps(depth - 1, tuple(step for step in extra if step == "f"))

        return self.pick(
            lambda: f"{{ {inner()}; }} {self.pick('&&', '||')} {{ {inner()}; }}",
            lambda: f"{{ {inner()}; }} {self.some(lambda: self.pick(*REDIRECTIONS), 2, 1, ' ')}",
            lambda: f"{self.pick(*STEPS, *extra)} {self.pick(*REDIRECTIONS)}",
            lambda: f"( {apart()}; : )",
            lambda: f"{{ {apart()}; }} | cat",
            lambda: f": | {{ {apart()}; }}",
            lambda: f"{{ {apart()}; }} & wait $!",
            lambda: f"x=$( {apart()} )",
            lambda: f"if {inner()}; then {inner()}; fi",
            lambda: f"for i in 1 2; do {inner('break', 'continue', 'break 2', 'continue 2')}; done",
            lambda: f"case a in a) {inner()} {self.pick(';;', ';&', ';;&')} *) {inner()};; esac",
            lambda: f"eval {shlex.quote(inner())}",
        )


def scripts(count, seed):
    generator = Flow(seed)
    return [generator.script() for _ in range(count)]


def compare(scripts):
    """Line numbers aside: bash's are loose for the redirections of a compound command."""
    return [row for row in differences(scripts) if len({re.sub(r"line \d+", "", answer) for answer in row[1:]}) > 1]


@pytest.mark.slow
def test_they_agree_with_bash():
    if reason := missing("bash", r"version 5\.2"):
        pytest.skip(reason)
    assert compare(scripts(200, seed=1)) == []


@pytest.mark.slow
def test_the_fast_path_of_commands_agrees_with_the_watched_one():
    for script in scripts(300, seed=2):
        assert ask_vcli(f":; {script}", with_stderr=True) == ask_vcli(f"set -a; {script}", with_stderr=True), script


if __name__ == "__main__":
    for row in (found := compare(scripts(*map(int, sys.argv[1:] or (5000, 1))))):
        print("{}\n  bash: {!a}\n  vcli: {!a}\n".format(*row))
    print(len(found), "scripts differ")
