"""The reading of lines, replies and output."""

import random

import pytest

from vcli import Shell
from vcli.agent import corrections
from vcli.agent.lines import command_in, needs_more, quote_prose
from vcli.agent.replies import Answer, read_text
from vcli.agent.task import Line
from vcli.sandbox.reports import ROOM, clip_both

VERBS = {"cat", "pack", "upper", "wc", "echo"}
HEREDOC = "cat > f <<'E'\nDONE: data\n```sh\nCMD: data <think>too</think>\n```\nE"


@pytest.mark.parametrize(
    ("reply", "command"),
    [
        ("CMD: ls", "ls"),
        ("Let me look.\nCMD: ls -l\n", "ls -l"),
        ("CMD: a\r\nb\r\n", "a\nb"),
        ("CMD:\nls", "ls"),
        ("**CMD:** ls *", "ls *"),
        ("`CMD: ls`", "ls"),
        ("CMD: `ls`", "ls"),
        ("CMD: echo `a` `b`", "echo `a` `b`"),
        ("CMD: ```bash\nls\n```", "ls"),
        ("```\nCMD: ls\n```", "ls"),
        (f"CMD: {HEREDOC}", HEREDOC),
        ("SHELLCMD: ls /SHELLCMD", "ls"),
        ("I will run SHELLCMD: ls /SHELLCMD now", "ls"),
        ("SHELLCMD:\na\nb\n/SHELLCMD\nThat lists it.", "a\nb"),
        ("Try:\n```bash\na\nb\n```\nThen see.", "a\nb"),
        ("```\nls\n```", "ls"),
        ("```console\n$ ls\na.txt\n```", "ls"),
        ("```python\nx\n```\n```sh\nls\n```", "ls"),
        ("```sh\ncat <<E\nDONE: x\n```\nE\n```", "cat <<E\nDONE: x\n```\nE"),
        ("Not this:\n```sh\nrm x\n```\nCMD: ls", "ls"),
        ("<think>CMD: rm x\n```sh\nrm y\n```</think>CMD: ls", "ls"),
        ("hm\nCMD: rm x\n</think>\nCMD: ls", "ls"),
        ("CMD: rm x</think>CMD: ls", "ls"),
        ("CMD: ls\n<think>\nrm x\n</think>", "ls"),
        ("CMD: grep '</think>' f", "grep '</think>' f"),
        ("CMD: echo DONE: x", "echo DONE: x"),
        ("CMD: ls\nExit status: 0", "ls"),
        ("CMD: ls\n\nOutput:\n\nmade-up.txt", "ls"),
        ("CMD: cat <<E\nExit status: 0\nE", "cat <<E\nExit status: 0\nE"),
    ],
)
def test_commands(reply, command):
    assert read_text(reply, "text") == Line(command, "model")


@pytest.mark.parametrize(
    ("reply", "remark"),
    [
        ("CMD: ls\nDONE: there are 3", corrections.ONE_AT_A_TIME),
        ("CMD: ls\nCMD: rm x", corrections.ONE_AT_A_TIME),
        ("```sh\nls\n```\nDONE: listed", corrections.ONE_AT_A_TIME),
        ("```sh\nls\n```\n```sh\nrm x\n```", corrections.ONE_AT_A_TIME),
        ("```sh\nls", corrections.OPEN_FENCE),
    ],
)
def test_slips_that_still_give_a_command(reply, remark):
    assert read_text(reply, "text") == Line("ls", "model", remark=remark)


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("DONE: 4", "4"),
        ("Good.\n**DONE:** 4", "4"),
        ("DONE: run\n```sh\nrm x\n```", "run\n```sh\nrm x\n```"),
        ("DONE: say\nCMD: rm x", "say\nCMD: rm x"),
        ("It printed\n```\n4\n```\nDONE: 4", "4"),
        ("```\nDONE: 4\n```", "4"),
        ("<think>CMD: rm x</think>DONE: the `</think>` tag", "the `</think>` tag"),
    ],
)
def test_answers(reply, answer):
    assert read_text(reply, "text") == Answer(answer)


@pytest.mark.parametrize("reply", ["It is 4.", "ls -l", "```python\nprint(1)\n```", "<think>\nCMD: rm x", "Say CMD: x"])
def test_neither(reply):
    assert read_text(reply, "text") is None


def test_with_the_tool_a_code_block_is_part_of_the_answer():
    assert read_text("Run:\n```sh\nrm x\n```", "tool") == Answer("Run:\n```sh\nrm x\n```")
    assert read_text("DONE: 4", "tool") == Answer("4")


def test_no_reply_breaks_the_reader():
    chance = random.Random(1)
    parts = ["CMD:", "DONE:", "SHELLCMD:", "/SHELLCMD", "```", "sh", "\n", "\n", " ", "'", "<think>", "</think>", "<<E"]
    for _ in range(2000):
        found = read_text("".join(chance.choices(parts, k=chance.randrange(12))), "text")
        assert not isinstance(found, Line) or bool(found.command) != bool(found.refusal)


@pytest.mark.parametrize(
    ("output", "command"),
    [
        ("CMD: ls\n", "ls"),
        ("cat a | wc -l\n", "cat a | wc -l"),
        ("cat a\n", None),
        ("cat a | nothing\n", None),
        ("echo 'a | wc'\n", None),
        ("cat a | wc; echo\n", None),
        ("cat a | wc\ncat b | wc\n", None),
        ("cat a || wc\n", None),
        ("see CMD: ls\n", None),
        ("CMD:\n", None),
    ],
)
def test_which_output_is_a_command(output, command):
    assert command_in(output, VERBS) == command


@pytest.mark.parametrize(
    ("line", "quoted"),
    [
        ("ask_human Which (a/b)?", "ask_human 'Which (a/b)?'"),
        ("ask_human what's $x; ok", "ask_human 'what'\"'\"'s $x; ok'"),
        ("ask_human tea | coffee? | pack | wc", "ask_human 'tea | coffee?' | pack | wc"),
        ("ask_agent one \\\ntwo\n(three)", "ask_agent 'one two\n(three)'"),
        ("cat f | ask_agent sum (all)", "cat f | ask_agent 'sum (all)'"),
        ("echo a\nask_human b (c)\necho d", "echo a\nask_human 'b (c)' \necho d"),
        ('ask_human "red" or "blue"?', 'ask_human \'"red" or "blue"?\''),
        ('ask_human "Is $x right?" > f', None),
        ("x=$(ask_human 'Name?')", None),
        ("cat <<E\nask_human it's\nE", None),
        ("echo 'a; ask_human b'", None),
        ("echo ask_human a b", None),
    ],
)
def test_prose(line, quoted):
    assert quote_prose(line, VERBS).rstrip() == (quoted or line)


def test_an_apostrophe_in_prose_asks_for_no_more():
    assert not needs_more("ask_agent what's (this", VERBS)
    assert needs_more("ask_agent go on \\", VERBS)
    assert needs_more("echo what's", VERBS)


@pytest.mark.parametrize("width", [0, 1, 7, 300, 5000, 100_000])
@pytest.mark.parametrize("errors", [b"", b"e\n" * 50_000])
def test_clipping_keeps_head_and_tail_and_saves_the_whole(width, errors):
    shell = Shell()
    output = b"HEAD" + (b"x" * width + b"\n") * (100_000 // (width + 1)) + b"y" * width + b"TAIL\n"
    stdout, stderr = clip_both(output, errors, shell)
    assert ROOM // 3 < len(stdout) + len(stderr) <= ROOM
    assert stdout.startswith("HEAD") and "TAIL\n[Output clipped" in stdout
    assert shell.fs.read_bytes(stdout.split()[-2]) == output


def test_a_huge_line_does_not_crowd_out_the_others():
    stdout, _ = clip_both(b"x" * 100_000 + b"\nmiddle\n" + b"y" * 100_000, b"", Shell())
    assert "\nmiddle\n" in stdout


def test_output_that_fits_is_not_clipped():
    assert clip_both("é".encode() * ROOM, b"", Shell()) == ("é" * ROOM, "")
