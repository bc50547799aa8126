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


THOUGHTS = [
    ("<thought>", "</thought>"),
    ("<THINKING>", "</THINKING>"),
    ("<reasoning>", "</reasoning>"),
    ("<seed:think>", "</seed:think>"),
    ("<|channel>thought", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("", "</thought>"),
    ("", "<channel|>"),
]


@pytest.mark.parametrize(("opening", "closing"), THOUGHTS)
def test_a_draft_in_a_thought_is_not_run(opening, closing):
    thought = f"{opening}\nPerhaps it's\nCMD: rm x\n```sh\nrm y\n```\n<tool_call>busybox\n{closing}"
    assert read_text(f"{thought}CMD: ls", "text") == Line("ls", "model")
    assert read_text(f"{thought}\nIt is 4.", "tool") == Answer("It is 4.")
    assert not opening or read_text(f"{opening}\nCMD: rm x", "text") is None


@pytest.mark.parametrize("reply", ["CMD: {}", "I will write it.\nCMD: {}", "Writing it:\n```sh\n{}\n```"])
def test_tags_in_a_file_that_is_written_stay(reply):
    command = "cat > f <<E\n<thought>a</thought> <reasoning>b</reasoning> <tool_call>\n<p>\nDONE: c\n</p>\nE"
    assert read_text(reply.format(command), "text") == Line(command, "model")


def test_an_answer_keeps_its_own_tags():
    assert read_text("DONE: <reasoning>a</reasoning> b", "text") == Answer("<reasoning>a</reasoning> b")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("There are 3 files. To clean up later you could run:", ""),
        ("For example:", ""),
        ("You can delete them with:", ""),
        ("To remove it, run:", ""),
        ("All done. Run this to clean up:", ""),
        ("I ran:", ""),
        ("Never run this:", ""),
        ("I will not run this:", ""),
        ("Let me know if I should run:", ""),
        ("The script contains:", ""),
        ("Output:", ""),
        ("Here is the command that deletes it:", ""),
        ("Cleaning up:", "Run it yourself when you are ready."),
        ("", "That would delete everything."),
        ("The folder holds the manual and its pictures. " * 8, ""),
    ],
)
def test_a_command_that_is_only_shown_is_not_run(before, after):
    reply = f"{before}\n```sh\nrm -rf docs\n```\n{after}"
    assert read_text(reply, "text") is None
    assert read_text(f"{reply}\nDONE: 3", "text") in (None, Answer("3"))


def test_a_marker_in_an_example_is_not_run():
    assert read_text("Later you could send:\n```\nCMD: rm x\n```", "text") is None


@pytest.mark.parametrize(
    ("before", "command", "after"),
    [
        ("", "mv a b", "This renames the file."),
        ("Sure! Renaming it:", "mv a b", ""),
        ("Run the following command:", "mv a b", ""),
        ("The name is wrong, and you asked for b. Let me fix that:", "mv a b", "Let me know if you need more."),
        ("I’ll rename it.", "mv a b", ""),
        ("To count them, you can use this command:", "grep x f | wc -l", "This prints the number."),
    ],
)
def test_a_short_lead_in_and_a_block_is_run(before, command, after):
    assert read_text(f"{before}\n```bash\n{command}\n```\n{after}", "text") == Line(command, "model")


@pytest.mark.parametrize(
    ("second", "is_run"), [("CMD: rm x", True), ("DONE: use rm", False), ("You can use:\n```sh\nrm x\n```", False)]
)
def test_where_it_is_unclear_the_model_is_asked(scripted, second, is_run):
    agent, requests = scripted("You can use:\n```sh\nrm x\n```", second, "DONE: ok", files={"x": ""})
    assert agent.ask("go").reason == "done"
    assert requests[1].last == corrections.SHOWN_COMMAND and agent.shell.fs.exists("x") != is_run


@pytest.mark.parametrize("command", ["ls", "cat > f <<E\nOne line.\n\nThis is data.\nE", "for a in b; do\n\nc\ndone"])
@pytest.mark.parametrize(
    "sentence",
    [
        "\n\nThis lists the files",
        "\n\nI'll wait; rm x comes next.",
        "\n\nNext, I will look at it > there.",
        "\n\n**Note:** it's short",
        "\n\n(Waiting for the output.)",
        "\n\n> This is safe",
        "\n\n`rm x` is the next step.",
        "\n\nthis will show it",
        "\n\nlet me see what it says",
        "\n\nWaiting...",
        "\n\n这会列出文件。",
        "\nThis lists the files.",
    ],
)
def test_a_sentence_after_a_command_is_not_bash(command, sentence):
    assert read_text(f"CMD: {command}{sentence}", "text") == Line(command, "model")


@pytest.mark.parametrize(
    "script",
    [
        "cd a\n\necho This is fine.\n\n# Now the rest.\ncp x .",
        "a=1\n\nName=two echo it\n\nLC_ALL=C sort f",
        "Build() { :; }\n\nBuild all now",
        "ls\n\nRscript plot.R\n\n> log\n\n(cd a && make all)\n\n`which ls` -l",
        "echo 'one\n\nThis is quoted.'",
        "ls |\n\nwc -l\n\nlet n++\n\ngit add .",
    ],
)
def test_a_script_with_blank_lines_is_whole(script):
    assert read_text(f"CMD: {script}", "text") == Line(script, "model")


def test_the_model_is_told_when_more_followed_the_sentence():
    assert read_text("CMD: ls\n\nAnd then this:\nrm x", "text") == Line("ls", "model", remark=corrections.PROSE_ENDS_IT)


@pytest.mark.parametrize("protocol", ["text", "tool"])
@pytest.mark.parametrize(
    "written",
    [
        '<tool_call>\n{"name": "busybox", "arguments": {"command": "echo {a}"}}\n</tool_call>',
        'Let me look.<tool_call>{"arguments": "{\\"command\\": \\"echo {a}\\"}", "name": "busybox"}',
        "<function=busybox>\n<parameter=command>\necho {a}\n</parameter>\n</function>",
        '<function=busybox>{"command": "echo {a}"}</function>',
        "<tool_call>busybox\n<arg_key>command</arg_key>\n<arg_value>echo {a}</arg_value></tool_call>",
        '<｜DSML｜invoke name="busybox"><｜DSML｜parameter name="command" string="true">echo {a}</｜DSML｜parameter>',
        '<minimax:tool_call><invoke name="busybox"><parameter name="command">echo {a}</parameter></invoke>',
        '[TOOL_CALLS]busybox[ARGS]{"command": "echo {a}"}',
        '<|python_tag|>{"name": "busybox", "parameters": {"command": "echo {a}"}}',
        '<|tool_call_begin|>functions.busybox:0<|tool_call_argument_begin|>{"command": "echo {a}"}<|tool_call_end|>',
        '<|channel|>commentary to=functions.busybox <|constrain|>json<|message|>{"command": "echo {a}"}',
        '```json\n{"name": "busybox", "arguments": {"command": "echo {a}"}}\n```',
        '[{"type": "function", "function": {"name": "busybox", "arguments": {"command": "echo {a}"}}}]',
    ],
)
def test_a_call_that_came_as_text_is_run(written, protocol):
    assert read_text(written, protocol) == Line("echo {a}", "model")


@pytest.mark.parametrize(
    "written",
    [
        '<tool_call>{"name": "busybox", "arguments": {"command": "rm',
        '<tool_call>{"name": "python", "arguments": {"command": "rm x"}}</tool_call>',
        '<|tool_call>call:busybox{command:<|"|>rm x<|"|>}<tool_call|>',
        '[busybox(command="rm x")]',
        "<function=busybox>\n<parameter=command>\nrm -r /tmp",
        'For example:\n<tool_call>{"name": "busybox", "arguments": {"command": "rm x"}}</tool_call>',
    ],
)
def test_one_that_cannot_be_read_is_asked_for_again(written):
    assert read_text(written, "tool") == Line("", "model", corrections.UNREAD_CALL)


@pytest.mark.parametrize(
    "answer", ["It parses `<tool_call>` tags.", '{"name": "busybox", "version": 1}', "busybox is it"]
)
def test_speaking_of_calls_is_an_answer(answer):
    assert read_text(answer, "tool") == Answer(answer)


def test_no_reply_breaks_the_reader():
    chance = random.Random(1)
    parts = ["CMD:", "DONE:", "SHELLCMD:", "/SHELLCMD", "```", "sh", "\n", "\n", " ", "'", "<think>", "</think>", "<<E"]
    parts += ["<tool_call>", "{", '"name":', "}", "\n\nThis is it.", "```sh\n", "<thought>"]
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


@pytest.mark.parametrize(
    "answer",
    [
        "The file has a <think> tag in it, twice.",
        "It ends with </think>, and goes on.",
        "Qwen writes <think> and </think> around it.",
        '["<think>", "a</think>b"]',
        "It is:\n```\n<thought>a</thought>\n```\nThat is all.",
    ],
)
def test_an_answer_may_speak_of_thoughts(answer):
    assert read_text(f"<think>hm</think>DONE: {answer}", "text") == Answer(answer)
    assert "```" in answer or read_text(answer, "tool") == Answer(answer)


@pytest.mark.parametrize(
    "reply",
    [
        "<analysis>\nCMD: rm x\n</analysis>\nCMD: ls",
        "Sure.\n<reasoning>\nCMD: rm x\n</reasoning>\nCMD: ls",
        '<plan step="1">\nDONE: no\n</plan><draft>\nCMD: rm x\n</draft>CMD: ls',
        "Well <think> maybe\nCMD: rm x\n</think>\nCMD: ls",
        "<think>a</think>\n<answer>\nCMD: ls\n</answer>",
        "CMD: ls<|im_end|>\n",
        "You could use find. I will not.\nCMD: ls",
    ],
)
def test_the_command_is_found_among_drafts_and_wrappers(reply):
    assert read_text(reply, "text") == Line("ls", "model")


@pytest.mark.parametrize(
    "reply",
    [
        "<analysis>\nCMD: rm x\n</analysis>\nNo, better not.",
        "To clean up later you could run:\nCMD: rm x",
        "Usage:\n```sh\nrm x\n```",
        "Später könnten Sie Folgendes ausführen:\n```sh\nrm x\n```",
    ],
)
def test_a_draft_or_an_offer_alone_is_not_run(reply):
    assert read_text(reply, "text") is None


@pytest.mark.parametrize(
    ("written", "command"),
    [
        ('Action: busybox\nAction Input: {"command": "ls"}', "ls"),
        ('{"name": "bash", "arguments": {"command": "ls"}}', ""),
    ],
)
def test_a_call_in_another_habit_is_no_answer(written, command):
    assert read_text(written, "tool").command == command
