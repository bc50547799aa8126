"""awk, jq, bc and their kin: broken programs give clean errors, and runaway ones stop at a limit."""

import random
import re
import shlex
from pathlib import Path

import pytest

from tests.recorded import read_table
from vcli import Limits, Shell

TABLES = Path(__file__).parent / "cases"
PYTHON_ERROR = re.compile(r"^\w+: (\w*(Error|Exception|Operation|Iteration)|Overflow|Fatal|Skip|Exit|BadJson):", re.M)
TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
STRANGE = ["", "\n", "\\", '"', "-", "é", "\udce9", "0", "1e999", "-1", "99999999999999999999", "0.5", "nan", "null"]
FILES = {"/p": "ann 30 ny\nbob 4 la\n", "/j": '[{"name": "Ann", "age": 30, "tags": ["a"]}, 1.5, null, "x"]'}


def programs_in(pattern, finder):
    cases = [case for table in sorted(TABLES.glob(pattern)) for case in read_table(table)]
    return [program for case in cases for program in re.findall(finder, case.script)]


def mutated(rng, program, words):
    tokens = TOKEN.findall(program)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(tokens) + 1)
        source = rng.choice([words, words, STRANGE, tokens])
        tokens[at : at + rng.choice([0, 1, 1, 1, 3])] = [rng.choice(source)]
    return "".join(tokens)


@pytest.mark.parametrize(
    ("tables", "finder", "command"),
    [
        ("awk*.cases", r"awk '([^']+)'", "awk -- {} /p"),
        ("jq_*.cases", r"jq -\w+ '([^']+)'", "jq -c -- {} /j"),
        ("bc.cases", r"'([^']+)'", "bc -l <<< {}"),
        ("date.cases", r"date -d '([^']+)'", "date -d {}"),
        ("date.cases", r"'\+([^']+)'", "date -d @0 +{}"),
    ],
)
@pytest.mark.slow
def test_mutated_programs_give_clean_errors(tables, finder, command):
    rng, programs = random.Random(1), programs_in(tables, finder)
    words = sorted({token for program in programs for token in TOKEN.findall(program)})
    statuses, faults = set(), []
    for _ in range(1500):
        script = command.format(shlex.quote(mutated(rng, rng.choice(programs), words)))
        result = Shell(files=FILES, limits=Limits(seconds=0.05, value_bytes=1 << 20)).run(script)
        statuses.add(result.status)
        if PYTHON_ERROR.search(result.stderr):
            faults.append((script, result.stderr))
    assert faults == []
    assert 0 in statuses


ENDLESS = """
awk 'BEGIN {while (1);}'
awk 'BEGIN {do x++; while (1)}'
awk 'BEGIN {for (i = 0; i < 1000; i++) a[i]; for (i in a) for (j in a) for (k in a) n++}'
awk 'function f(n) {return n ? f(n - 1) + f(n - 1) : 1} BEGIN {f(60)}'
awk 'BEGIN {while (1) system("")}'
awk 'BEGIN {ARGC = 1e15} END {}'
yes | awk '{n++}'
yes | awk 'BEGIN {while (getline);}'
jq -n 'def f: f; f'
jq -n 'def f: if . then f else f end; f'
jq -n 'last(range(1e15))'
jq -n 'last(repeat(1))'
jq -n 'repeat(empty)'
jq -n 'until(false; .)'
jq -n 'reduce range(1e15) as $i (0; . + 1)'
jq -n 'any(range(infinite); false)'
jq -n 'last([range(9)] | combinations(30))'
yes 1 | jq -n 'last(inputs)'
echo 'while (1) {}' | bc
echo 'for (;;) x += 1' | bc
echo 'define f(n) { if (n) return f(n-1) + f(n-1); }; f(60)' | bc
echo 'scale = 40000; l(3)' | bc -l
sleep infinity
timeout 100 sleep 100
"""
TOO_DEEP = """
awk 'function f(n) {return f(n + 1)} BEGIN {f(0)}'
awk "BEGIN {print $(printf '(%.0s' {1..5000})1$(printf ')%.0s' {1..5000})}"
echo 'awk "BEGIN {system(\\"sh again\\")}"' > again; sh again
jq -n 'def f: 1 + f; f'
jq -n 'def f: [f]; f'
jq -n 'def f(g): f(g + 1); f(0)'
jq -n "$(printf '[%.0s' {1..5000})$(printf ']%.0s' {1..5000})"
jq -n 'reduce range(5000) as $i (0; [.])'
echo 'define f(n) { return f(n + 1); }; f(0)' | bc
echo "$(printf '(%.0s' {1..5000})1$(printf ')%.0s' {1..5000})" | bc
expr $(printf '( %.0s' {1..5000}) 1
"""
TOO_LARGE = """
awk 'BEGIN {printf "%9999999999s", "a"}'
awk 'BEGIN {printf "%.*f", 1e10, 1}'
awk 'BEGIN {x = sprintf("%09999999999d", 1)}'
awk 'BEGIN {s = "a"; while (1) s = s s}'
awk 'BEGIN {s = "aa"; while (1) gsub(/a/, s, s)}'
awk 'BEGIN {s = "aa"; while (1) s = gensub(/.*/, "&&&", "g", s)}'
awk 'BEGIN {$1e12 = 1}'
awk 'BEGIN {NF = 1e12}'
awk 'BEGIN {OFS = sprintf("%99999s", ""); NF = 9999; print}'
awk 'BEGIN {while (1) a[i++] = i}'
awk 'BEGIN {while (1) a[1][i++] = i}'
awk 'BEGIN {s = sprintf("%99999s", ""); while (1) a[i++] = s i}'
awk 'BEGIN {split(sprintf("%999999s", ""), a, "")}'
awk 'BEGIN {FS = ""; $0 = sprintf("%999999s", ""); print NF}'
awk 'BEGIN {while (1) print "line" | "cat"}'
awk 'BEGIN {"yes" | getline; while (1) "yes" | getline}'
awk 1 /dev/zero
yes | awk -v RS=x 1
yes | awk '{a[NR] = $0}'
jq -n '[range(1e12)]'
jq -n '[repeat([range(1000)])]'
jq -n '"a" | until(false; . + .)'
jq -n '[1] | until(false; . + .)'
jq -n '"a" * 1e9'
jq -n '.[500000000] = 1'
jq -n 'reduce range(1e12) as $i ({}; .["\\($i)"] = 1)'
jq -n 'reduce range(60) as $i (0; [., .])'
jq -n 'reduce range(60) as $i (0; [., .]) | tojson'
jq -n 'reduce range(60) as $i (0; [., .]) | flatten'
jq -n '"a" * 9999 | gsub(""; "b" * 9999)'
jq -n '[range(9999)] | join("a" * 9999)'
jq -n '"\\"" | until(false; tojson)'
yes 1 | jq -s .
yes | jq -Rs .
jq . /dev/zero
A=$(printf '%99999s') envsubst <<< "$(printf '$A%.0s' {1..999})"
"""


@pytest.mark.parametrize(
    ("limit", "script"),
    [
        (limit, script)
        for limit, scripts in {"seconds": ENDLESS, "depth": TOO_DEEP, "value_bytes": TOO_LARGE}.items()
        for script in scripts.strip().split("\n")
    ],
)
@pytest.mark.slow
def test_a_runaway_stops_at_its_limit(limit, script):
    small = {"seconds": 0.1, "value_bytes": 2 << 20, "depth": 300}
    shell = Shell(limits=Limits(**{"seconds": 30, limit: small[limit]}))
    result = shell.run(f"echo before; {script}; echo after")
    assert (result.limit, result.stdout) == (limit, "before\n")
    assert result.status != 0
    assert f"'{limit}'" in result.stderr
    assert shell.run("echo usable").stdout == "usable\n"


@pytest.mark.parametrize(
    "script",
    [
        "awk 'function f(n) {return n ? 1 + f(n - 1) : 0} BEGIN {print f(2000)}'",
        "jq -n 'def f: if . == 0 then 0 else 1 + (. - 1 | f) end; 2000 | f'",
        "echo 'define f(n) { if (n) return 1 + f(n - 1); }; f(2000)' | bc",
    ],
)
@pytest.mark.slow
def test_a_raised_depth_limit_allows_recursion_past_the_stack_of_python(script):
    assert Shell(limits=Limits(depth=3000)).run(script).stdout == "2000\n"


@pytest.mark.parametrize("script", ["awk 'BEGIN {while (1) print 1}'", "jq -n 'repeat(1)'", "bc <<< 'while (1) 1'"])
def test_endless_output_stops_and_keeps_what_fits(script):
    result = Shell(limits=Limits(output_bytes=10_000)).run(script)
    assert (result.limit, result.stdout) == ("output_bytes", "1\n" * 5000)


@pytest.mark.parametrize("script", ["awk 'BEGIN {print 1; while (1);}'", "jq -n '1, repeat(empty)'"])
@pytest.mark.slow
def test_output_that_was_held_back_survives_a_limit(script):
    result = Shell(limits=Limits(seconds=0.5)).run(script)
    assert (result.limit, result.stdout) == ("seconds", "1\n")


@pytest.mark.parametrize(
    "script",
    [
        "echo '9^9^9' | bc",
        "echo 'x = 2; while (1) x *= x' | bc",
        "echo 'scale = 2000000000; 1/3' | bc",
        "echo 'scale = 2000000000; sqrt(2)' | bc",
        "echo 'e(10^9)' | bc -l",
        "n=$(printf '9%.0s' {1..3000}); expr $n \\* $n",
        "date +%9999999999Y",
    ],
)
def test_a_number_too_long_to_work_out_is_refused(script):
    result = Shell().run(script)
    assert (result.stdout, result.limit) == ("", None)
    assert result.status != 0
    assert re.search(r"\d{4} (digits|at most)", result.stderr)
