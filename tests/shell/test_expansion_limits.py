"""Limits hold inside a single word, and growing a value bit by bit does not copy it each time."""

import tracemalloc

import pytest

from vcli import Limits, Shell

LONG = "x=$(printf %0100000d 0); "


@pytest.mark.parametrize(
    ("script", "limit"),
    [
        ("echo {1..999999999}", "words"),
        ("echo " + "{a,b}" * 40, "words"),
        ("set -- a; while :; do set -- $@ $@; done", "words"),
        (LONG + "IFS=0; set -- $x", "words"),
        (LONG + "IFS=0:; read -a a <<< $x", "words"),
        ("x=a; while :; do x=$x$x; done", "value_bytes"),
        ("x=a; while :; do x=-$x$x; done", "value_bytes"),
        ("x=a; while :; do x=${x//a/aa}; done", "value_bytes"),
        ("export x=a; while :; do x+=$x; done", "value_bytes"),
        ("a=(a); while :; do a[0]+=$a; done", "value_bytes"),
        ("x=\\'; while :; do x=${x@Q}; done", "value_bytes"),
        ("x=\\'; while :; do printf -v x %q $x; done", "value_bytes"),
        (LONG + "echo ${x//?/$x}", "value_bytes"),
        (LONG + "y=${x::5000}; echo ${x/*/${y//0/\\&}}", "value_bytes"),
        (LONG + 'set -- {1..5000}; : "${@/#/$x}"', "value_bytes"),
        (LONG + ": {1..5000}$x", "value_bytes"),
        (LONG + ": " + '"a$x" ' * 5000, "value_bytes"),
        (LONG + ": " + "${x}a " * 5000, "value_bytes"),
        (LONG + ": " + "${x#0}" * 5000, "value_bytes"),
        (LONG + "a=(" + '"a$x" ' * 5000 + ")", "value_bytes"),
        (LONG + "for i in {1..5000}; do a[i]=$x; done", "value_bytes"),
        ("printf %999999999999d 1", "value_bytes"),
        ("printf %.999999999f 1", "value_bytes"),
        ("printf '%*s' 9999999999 a", "value_bytes"),
        ("printf %900000s {1..5000}", "value_bytes"),
        ("read x < /dev/zero", "value_bytes"),
        ("yes | mapfile", "value_bytes"),
        ("echo " + "$(echo " * 3000 + ")" * 3000, "depth"),
        ("echo " + "${a:-" * 3000 + "}" * 3000, "depth"),
        ("echo $((" + "(" * 3000 + "1" + ")" * 3000 + "))", "depth"),
        ("echo " + "{a," * 3000 + "}" * 3000, "depth"),
        ("[[ " + "( " * 3000 + "a" + " )" * 3000 + " ]]", "depth"),
        ("x='${x@P}'; echo ${x@P}", "depth"),
        ("declare -n r='a[r]'; echo $r", "depth"),
    ],
    ids=lambda value: value.removeprefix(LONG)[:40],
)
@pytest.mark.slow
def test_one_word_cannot_pass_a_limit(script, limit):
    shell = Shell(limits=Limits(value_bytes=1 << 20, words=10_000))
    tracemalloc.start()
    result = shell.run(f"echo before\n{script}\necho after")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (result.stdout, result.limit) == ("before\n", limit)
    assert peak < 40 << 20
    assert shell.run("echo again").stdout == "again\n"


@pytest.mark.parametrize(
    "work",
    [
        "[[ $x == *0*0*0*0*0*[1-2] ]]",
        ": ${x//[0]*[12]/a}",
        "echo -e ${x//0/\\\\\\\\}",
        'printf "${x//0/%%}"',
        ": $((${x//0/1+}1))",
        "read -n 99999999 <<< $x",
        'eval ": ${x//0/{a\\}},"',
    ],
)
@pytest.mark.slow
def test_the_deadline_is_seen_inside_one_command(work):
    assert Shell(limits=Limits(seconds=0.2)).run(f"printf -v x %020000000d 0; {work}").limit == "seconds"


@pytest.mark.parametrize(
    ("start", "step"),
    [
        ("s=$x", "s+=abc"),
        ("s=$x", 's="$s,$i"'),
        ("export s=$x", "s+=abc"),
        ("declare -n r=s; s=$x", "r+=abc"),
        ("s=($x)", "s[0]+=abc"),
        ("s=({1..200000})", "s+=($i)"),
        ("s=({1..200000})", "s[${#s[@]}]=${s[-1]::1}${s[@]:i:1}"),
    ],
)
@pytest.mark.slow
def test_appending_does_not_copy_what_is_there(start, step):
    """Copying at each step would move a terabyte, or walk billions of elements, and so meet the deadline."""
    script = f"printf -v x %050000000d 0; {start}; for i in {{1..20000}}; do {step}; done"
    result = Shell(limits=Limits(seconds=60)).run(script)
    assert (result.status, result.limit) == (0, None)
