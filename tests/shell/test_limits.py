"""No script can hang or exhaust the host."""

import errno
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from vcli import Limits, Shell
from vcli.limits import FLAGS

ROOT = Path(__file__).parent.parent.parent
SMALL = {"file_bytes": 1 << 20, "value_bytes": 1 << 20, "output_bytes": 1 << 20, "words": 1000, "seconds": 30}


def assert_stopped(shell, script, limit):
    before = threading.enumerate()
    result = shell.run(f"echo before\n{script}\necho after")
    assert (result.limit, result.status) == (limit, 124)
    assert result.stdout.startswith("before\n") and "after" not in result.stdout
    assert f"limit '{limit}'" in result.stderr and FLAGS[limit][0] in result.stderr
    assert set(threading.enumerate()) <= set(before)
    assert shell.run("f() { echo ok $#; }; f | cat; echo $FUNCNAME").stdout == "ok 0\n\n"


@pytest.mark.parametrize(
    "script",
    [
        "while :; do :; done",
        "for ((;;)); do ((1)); done",
        "until false; do x=1; done 2>/dev/null",
        "sleep 100",
        "sleep 100 | sleep 100 | cat",
        "sleep 100 & sleep 100 & wait",
        "x=$(sleep 100)",
        "cat <(sleep 100)",
        "yes >/dev/null",
        "yes | cat | tr y n >/dev/null",
        "cat /dev/zero | wc -c",
        "bash -c 'while :; do :; done' || true",
        "timeout 100 sleep 100",
        "echo 1 | xargs sh -c 'sleep 100'",
        "trap 'while :; do :; done' EXIT; exit",
        "trap 'echo after' EXIT ERR; sleep 100",
        "coproc cat; read x <&${COPROC[0]}",
        "yes '' | select x in a; do :; done 2>/dev/null",
    ],
)
@pytest.mark.slow
def test_the_clock_stops(script):
    assert_stopped(Shell(limits=Limits(seconds=0.15)), script, "seconds")


@pytest.mark.parametrize(
    ("script", "limit"),
    [
        ("f() { f; }; f", "depth"),
        ("f() { (f); }; f", "depth"),
        ("f() { echo $(f); }; f", "depth"),
        ("f() { f | cat; }; f", "depth"),
        ("f() { (($1)) && cat <(f $(($1 - 1))); }; f 150", "depth"),
        ("f() { (($1)) && f $(($1 - 1)) & }; f 150; sleep 20", "depth"),
        ("x='eval $x'; eval $x", "depth"),
        ("echo '. ./s' >s; . ./s", "depth"),
        ("echo ./s >s; chmod +x s; ./s", "depth"),
        ("echo '#!./s' >s; chmod +x s; ./s", "depth"),
        ("export x='bash -c \"$x\"'; eval $x", "depth"),
        ("command " * 3000 + "true", "depth"),
        ("env " * 200 + "true", "depth"),
        ("echo " + "$(" * 3000 + ")" * 3000, "depth"),
        ("( " * 3000 + ":" + " )" * 3000, "depth"),
        ("{ " * 3000 + ":" + "; }" * 3000, "depth"),
        ("echo {1..999999999}", "words"),
        ("set -- a; while :; do set -- $@ $@; done", "words"),
        ("x=a; while :; do x=$x$x; done", "value_bytes"),
        ("x=$(yes)", "value_bytes"),
        ("yes | sort", "value_bytes"),
        ("read x </dev/zero", "value_bytes"),
        (". /dev/zero", "value_bytes"),
        ("yes | bash", "value_bytes"),
        ("yes >file", "file_bytes"),
        ("yes >file || true & wait", "file_bytes"),
        ("yes", "output_bytes"),
        ("yes >&2", "output_bytes"),
    ],
    ids=lambda value: value[:40],
)
def test_each_limit_names_itself_keeps_the_output_and_leaves_the_shell_usable(script, limit):
    assert_stopped(Shell(limits=Limits(**SMALL, depth=100)), script, limit)


@pytest.mark.parametrize(
    "script",
    [
        "for i in {1..50}; do sleep 20 & done; wait",
        "f() { if (($1)); then f $(($1 - 1)) | f $(($1 - 1)) & else sleep 20; fi; }; f 5; wait",
    ],
)
def test_jobs_at_once_are_bounded(script, monkeypatch):
    monkeypatch.setattr("vcli.shell.script.MOST_THREADS", 20)
    assert_stopped(Shell(limits=Limits(**SMALL, depth=80)), script, "depth")


UNDER_A_CAP = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (min(4 << 30, resource.getrlimit(resource.RLIMIT_AS)[1] % (1 << 63)),) * 2)
from vcli import Limits, Shell
shell = Shell(limits=Limits(seconds=2))
result = shell.run("echo before\\n" + sys.argv[1])
print(json.dumps([result.limit, result.status, result.stdout, result.stderr, shell.run("echo ok").stdout]))
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on address space")
@pytest.mark.parametrize(
    ("script", "limits"),
    [
        ("while :; do :; done", "seconds"),
        ("f() { f; }; f", "depth"),
        ("echo {1..999999999}", "words"),
        ("x=a; while :; do x=$x$x; done", "value_bytes seconds"),
        ("yes >file", "file_bytes seconds"),
        ("echo " + "$(" * 3000 + ")" * 3000, "depth"),
    ],
    ids=lambda value: value[:30],
)
def test_the_default_sizes_fit_in_4_gib(script, limits):
    pytest.importorskip("resource", reason="needs a limit on address space")
    printed = subprocess.run([sys.executable, "-c", UNDER_A_CAP, script], cwd=ROOT, capture_output=True, check=True)
    limit, status, stdout, stderr, afterwards = json.loads(printed.stdout)
    assert limit in limits.split() and f"limit '{limit}'" in stderr
    assert (status, stdout, afterwards) == (124, "before\n", "ok\n")


@pytest.mark.parametrize(
    "call", ["f $n", "(f $n)", "echo $(f $n)", "f $n | cat", "cat <(f $n)", "if :; then for i in 1; do f $n; done; fi"]
)
@pytest.mark.slow
def test_a_function_recurses_deep(call):
    levels = 90 if "cat" in call else 1000  # with a thread at each level, a cap on address space would decide
    recursion_limit = sys.getrecursionlimit()
    result = Shell().run(f"f() {{ local n=$(($1 - 1)); if ((n)); then {call}; else echo bottom; fi; }}; f {levels}")
    assert (result.stdout, result.stderr, result.status) == ("bottom\n", "", 0)
    assert sys.getrecursionlimit() == recursion_limit


def test_a_host_that_is_deep_in_its_own_stack_can_still_recurse():
    def descend(levels):
        return descend(levels - 1) if levels else Shell().run("f() { (($1)) && f $(($1 - 1)); }; f 90; echo done")

    assert descend(sys.getrecursionlimit() - 150).stdout == "done\n"


def test_long_lists_and_pipelines_are_not_deep():
    shell = Shell()
    assert shell.run("true && " * 3000 + "echo a").stdout == "a\n"
    assert shell.run("echo a" + " | cat" * 150).stdout == "a\n"


def test_a_job_that_outlasts_the_script_meets_the_clock():
    result = Shell(limits=Limits(seconds=0.1)).run("sleep 100 & echo started")
    assert (result.stdout, result.limit) == ("started\n", "seconds")


def test_a_limit_inside_a_function_leaves_no_locals_or_redirections():
    shell = Shell(limits=Limits(**SMALL, depth=100))
    shell.run("x=outer; f() { local x=inner; y=1 f; }; set -e; exec 3>log; f >/dev/null")
    assert shell.run("false; echo $x $y; echo >&3 2>/dev/null || echo closed").stdout == "outer\nclosed\n"


def test_to_the_host_the_file_limit_is_a_full_disk():
    shell = Shell(limits=Limits(file_bytes=1000))
    with pytest.raises(OSError, match="file_bytes") as raised:
        shell.fs.write_bytes("/big", os.urandom(2000))
    assert raised.value.errno == errno.ENOSPC


@pytest.mark.parametrize("field", FLAGS)
@pytest.mark.parametrize("value", [0, -1, float("nan")])
def test_a_limit_must_be_above_zero(field, value):
    with pytest.raises(ValueError, match=field):
        Limits(**{field: value})


LARGE = "b=$(printf %500000s x)\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    "hoard",
    [
        'while :; do declare v$((i++))="$b$i"; done',
        'while :; do declare -a "v$((i++))[1]=$b"; done',
        "while :; do ((v$((i++)) = 1)); done",
        'while :; do eval "f$((i++))() { : \\"$b\\"; }"; done',
        'c=${b::2000}; while :; do eval "f$((i++))() { ${c// /:;} }"; done',
        'while :; do alias a$((i++))="$b"; done',
        'while :; do hash -p "$b$i" p$((i++)); done',
        'while :; do pushd -n "$b$((i++))" >/dev/null 2>&1; done',
        'for i in {1..60}; do trap ": $b" $i; done 2>/dev/null; sleep 20',
        'for i in {1..99}; do exec {fd}<<<"$b"; done; sleep 20',
        'f() { local x="$b$1"; (($1 < 90)) || sleep 20; f $(($1 + 1)); }; f 1',
        'f() { (($1 < 90)) || sleep 20; f $(($1 + 1)) "$b$1"; }; f 1',
        '(while :; do declare v$((i++))="$b$i"; done) | cat',
        'for i in {1..99}; do { x="$b$i"; sleep 20; } & done; wait',
    ],
    ids=lambda value: value[:50],
)
def test_all_that_a_shell_keeps_is_bounded_together(hoard):
    assert_stopped(Shell(limits=Limits(**SMALL)), LARGE + hoard, "value_bytes")


@pytest.mark.slow
def test_unset_frees_a_shell_that_keeps_too_much():
    shell, hoard = Shell(limits=Limits(**SMALL | {"words": 10_000})), 'while :; do declare v$((i++))="$b$i"; done'
    assert "in all that the shell keeps" in shell.run(LARGE + hoard).stderr
    assert shell.run(hoard).limit == "value_bytes"
    assert shell.run("sleep 0.1; for name in ${!v@}; do unset $name; done; sleep 0.1").status == 0
    assert shell.run('for i in {1..30}; do declare "v$i=$b$i"; done; sleep 0.1').status == 0
    assert shell.run('for i in {1..50}; do declare "v$i=$b$i"; done; sleep 20').limit == "value_bytes"


def test_what_is_shared_counts_once():
    script = LARGE + 'f() { local x; x=$1; if (($2)); then (f "$x" $(($2 - 1))); else sleep 0.1; fi; }; f "$b" 90'
    assert Shell(limits=Limits(**SMALL)).run(script).status == 0


def test_the_tree_of_one_command_is_a_value():
    assert_stopped(Shell(limits=Limits(**SMALL)), LARGE + 'eval "${b// /:;}"', "value_bytes")


@pytest.mark.slow
def test_shift_does_not_copy_the_arguments():
    """Copying at each step would move 20 billion of them, and so meet the deadline."""
    script = "f() { :; }; set -- {1..200000}; while (($# > 1)); do shift; f; done; echo $1"
    assert Shell(limits=Limits(seconds=60)).run(script).stdout == "200000\n"


@pytest.mark.parametrize(
    ("head", "link", "tail"),
    [
        ("echo $((1", " + 0", "))"),
        ("echo $((1", " && 1", "))"),
        ("echo $((", "0 || ", "1))"),
        ("echo $((1", " == 1", "))"),
        ("echo $((", "0 ? 0 : ", "1))"),
        ("echo $((", "x = 0, ", "1))"),
        ("[[ a", " && a", " ]] && echo 1"),
        ("[ a", " -a a", " ] && echo 1"),
        ("f() { if false; then :", "; elif false; then :", '; else echo 1; fi; }; eval "$(declare -f f)"; f'),
        ("case 1 in ", "0) ;; ", "1) echo 1; esac"),
        ("echo ", "${e}", "1"),
    ],
)
def test_a_flat_chain_is_not_nesting(head, link, tail):
    result = Shell().run(head + link * 1100 + tail)
    assert (result.stdout, result.stderr) == ("1\n", "")


@pytest.mark.parametrize(
    "script",
    [
        "PATH=${b// /:} nothing",
        "CDPATH=${b// /:}; cd a",
        "GLOBIGNORE=${b// /:}; echo /*",
        "TIMEFORMAT=${b// /%R}; time :",
        "echo \"${b// /$'\\n'}\" >h; history -r h",
        'env -S "$b"',
        'xargs <<<"$b"',
    ],
)
def test_a_value_that_is_read_as_a_list_counts_as_words(script):
    assert_stopped(Shell(limits=Limits(**SMALL)), LARGE + script, "words")
