"""What no recorded case can show of grep, sed and the text filters: their limits, and the verbs that are vcli's own."""

import tracemalloc

import pytest

from vcli import Limits, Shell


def test_upper_and_lower():
    shell = Shell()
    assert shell.run("echo héllo wörld | upper; lower A B").stdout == "HÉLLO WÖRLD\na b\n"
    assert shell.run("upper", stdin=b"a\xff\r\nb").stdout_bytes == b"A\xff\r\nB"


def test_rg_searches_the_folder_unless_it_is_given_input():
    shell = Shell(files={"/home/user/f": "found\n"})
    assert shell.run("rg found").stdout == "f:found\n"
    assert shell.run("rg found", stdin=b"found here\n").stdout == "found here\n"


@pytest.mark.parametrize(
    "script",
    [
        "echo | sed ':a;ba'",
        "echo a | sed ':a;s/a/a/;ta'",
        "echo a | sed -n 'G;D'",
        "grep -E '.*a.*b.*c[xy]' long",
        "grep -oE '(a|ab|b)*(c|$)x?' long",
        "grep -P '(?=.*a.*b.*[xy])' long",
        "sed -E 's/(.*)(.*)\\2\\1[xy]//' long",
        "rg -U '(?s)a.*b.*[xy]' long",
        "yes | grep -c n",
        "yes | sed -n '$p'",
        "yes | uniq",
        "yes | tail -1",
        "seq inf | wc",
        "tr a b < /dev/zero > /dev/null",
        "shuf -re a > /dev/null",
        "od /dev/zero",
        "xxd /dev/zero > /dev/null",
        "hexdump /dev/zero",
        "tail -f long > /dev/null",
        "factor 1000000000000000000000000000057000000000000000000000000000000000000000000000000000000000081",
    ],
)
@pytest.mark.slow
def test_endless_work_stops_at_the_deadline(script):
    shell = Shell(files={"/home/user/long": "cab" * 400_000}, limits=Limits(seconds=0.1))
    assert shell.run(script).limit == "seconds"


@pytest.mark.parametrize(
    "script",
    [
        "yes | sed -n H",
        "echo a | sed ':a;H;x;ba'",
        "echo a | sed ':a;s/.*/&&/;ba'",
        "echo a | sed ':a;s/a/aaaa/g;ba'",
        "yes | sed ':a;N;ba'",
        "yes | sort",
        "yes | tac",
        "yes | shuf",
        "yes | column -t",
        "yes | tail -n 999999999",
        "yes | grep -B 999999999 n",
        "grep a /dev/zero",
        "cut -f1 /dev/zero",
        "echo | nl -ba -w 999999999",
        "echo 1 | numfmt --padding 999999999",
    ],
)
def test_growing_buffers_stop_at_the_limit(script):
    assert Shell(limits=Limits(seconds=20, value_bytes=100_000)).run(script).limit == "value_bytes"


@pytest.mark.parametrize(
    "script",
    ["sed -i '2{:a;ba}' f", "sed -i '2{:a;s/.*/&&/;ba}' f", "sed -i '2s//x/' f", "sed -i 's/a' f", "sed -i'no/*' 1d f"],
)
def test_a_failed_edit_leaves_the_file_as_it_was(script):
    shell = Shell(files={"/home/user/f": "a\nb\n"}, limits=Limits(seconds=0.3, value_bytes=100_000))
    assert shell.run(script).status
    assert shell.fs.listdir("/home/user") == ["f"]
    assert shell.fs.read_text("/home/user/f") == "a\nb\n"


@pytest.mark.slow
def test_a_pipeline_holds_only_a_few_blocks():
    shell = Shell(files={"/f": (b"a b " + b"x" * 195 + b"\n") * 200_000})
    script = "cat /f | grep a | sed s/b/c/ | cut -d' ' -f2- | wc -l"
    tracemalloc.start()
    try:
        assert shell.run(script).stdout == "200000\n"
        assert tracemalloc.get_traced_memory()[1] < 20 << 20  # half of the file
    finally:
        tracemalloc.stop()
