import difflib
import random

import pytest

from tests.test_containment import breaches
from vcli import Limits, Shell

CODE = "class A:\n    def f():\n        return 1\n\nclass B:\n    def f():\n        return 1\n"


def run(script, files, limits=None, **env):
    shell = Shell({f"/home/user/{name}": data for name, data in files.items()}, env=env, limits=limits or Limits())
    result = shell.run(script)
    names = shell.run("find . -type f").stdout.split()
    return result, {name[2:]: shell.fs.read_text(name) for name in names}


def patch(body, files, limits=None):
    return run('apply_patch <<< "$P"', files, limits, P=f"*** Begin Patch\n{body}\n*** End Patch")


def replace(text, old, new, flag=""):
    result, files = run(f'replace {flag} f "$OLD" "$NEW"', {"f": text}, OLD=old, NEW=new)
    return result, files["f"]


def test_a_patch_adds_updates_moves_and_deletes():
    body = "*** Add File: d/new\n+a\n+\n*** Delete File: old\n*** Update File: f\n*** Move to: e/g\n@@\n-1\n+2"
    result, files = patch(body, {"old": "x", "f": "1\n"})
    assert result.stdout == "Success. Updated the following files:\nA d/new\nM e/g\nD old\n"
    assert files == {"d/new": "a\n\n", "e/g": "2\n"}


@pytest.mark.parametrize(
    "before, hunks, after",
    [
        (CODE, "@@ class B:\n@@     def f():\n-        return 1\n+        return 2", CODE[:-2] + "2\n"),
        (CODE, "@@ class B\n-        return 1\n+        return 2", CODE[:-2] + "2\n"),
        (CODE, "@@ class B:\n class B:\n+    x = 1", CODE.replace("B:", "B:\n    x = 1")),
        (CODE, "@@ class B:\n+    x = 1", CODE.replace("B:", "B:\n    x = 1")),
        (CODE, "@@ -7,1 +7,1 @@\n-        return 1\n+        return 2", CODE[:-2] + "2\n"),
        (CODE, "-        return 1\n+        return 2\n*** End of File", CODE[:-2] + "2\n"),
        (CODE, "@@\n         return 1\n\n-class B:\n+class C:\n", CODE.replace("B", "C")),
        ("a\nb\nc\n", "@@ a\n-b\n+B\n@@ a\n-c\n+C", "a\nB\nC\n"),
        ("f(\n):\n a\n\n b\n", "@@\n- a\n+ A\n@@ f(\n- b\n+ B", "f(\n):\n A\n\n B\n"),
        ("a\nb\n", "@@ -0,0 +1 @@\n+0\n@@ -1,0 +3 @@\n+1", "0\na\n1\nb\n"),
        ("a\n", "@@\n+b", "a\nb\n"),
        ("", "@@\n+b", "b\n"),
        ("a\n", "@@\n-a", ""),
        ("\ufeffa\r\nb\r\n", "@@\n-a\n+é\n+c\n b", "\ufeffé\r\nc\r\nb\r\n"),
        ("\ufeffa\r\n", "@@\r\n-\ufeffa\r\n+\ufeffb\r", "\ufeffb\r\n"),
        ("a\r\nb\nc\n", "@@\n a\n-b\n+B", "a\r\nB\nc\n"),
        ("a\nb", "@@\n b\n+c", "a\nb\nc"),
        ("\tkeep – this  \nb\n", "@@\n keep - this\n-b\n+c", "\tkeep – this  \nc\n"),
        ("  a\na\n", "@@\n-a\n+b", "  a\nb\n"),
        ("a\x0cb\nc\n", "@@\n-c\n+*** End Patch", "a\x0cb\n*** End Patch\n"),
    ],
)
def test_hunks(before, hunks, after):
    result, files = patch(f"*** Update File: f\n{hunks}", {"f": before})
    assert (result.stderr, files["f"]) == ("", after)


@pytest.mark.parametrize(
    "rest, said",
    [
        ("*** Update File: f\n@@\n class B:\n-    def g():", "     5\tclass B:\n     6\t    def f():"),
        ("*** Update File: f\n@@ class Z:\n+x", "the line after @@"),
        ("*** Update File: f\n@@\n-class B:\n@@\n-class A:", "in the file's order"),
        ("*** Update File: f\n@@ class B:\n+    x\n@@ class A:\n-        return 1", "in the file's order"),
        ("*** Update File: f\n@@\n-class B:\n@@ class A:\n+    x", "in the file's order"),
        ("*** Update File: f\n@@ -8,0 +9 @@\n+x", "after line 8"),
        ("*** Update File: f\n@@\n-class B:\n*** End of File", "at its end"),
        ("*** Update File: f\n@@\nclass A:", "line 6 of the patch"),
        ("*** Update File: f", "no lines"),
        ("*** Update File: none\n@@\n-a", "No such file"),
        ("*** Delete File: none", "No such file"),
        ("*** Add File: f/inside\n+a", "no file was changed"),
        ("*** Add File: g\nno sign", "line 5 of the patch"),
        ("*** Add File: g\n+" + "x" * 6000, "file_bytes"),
    ],
)
def test_a_patch_that_fails_changes_nothing(rest, said):
    result, files = patch(f"*** Add File: new\n+a\n{rest}", {"f": CODE}, Limits(file_bytes=5000))
    assert result.status and said in result.stderr
    assert files == {"f": CODE}


def test_a_patch_may_be_an_operand_or_a_file_and_must_be_whole():
    text = "*** Begin Patch\n*** Update File: f\n*** Move to: g\n*** End Patch"
    assert run('chmod +x f; apply_patch "$P"; test -x g', {"f": "a"}, P=text)[0].status == 0
    assert run("apply_patch p", {"f": "a", "p": text})[1] == {"g": "a", "p": text}
    assert "*** End Patch" in run("head -3 p | apply_patch", {"f": "a", "p": text})[0].stderr
    assert "use patch" in run("apply_patch p", {"p": "--- a\n+++ b\n"})[0].stderr


def test_random_patches_give_the_file_that_they_were_made_from():
    chance = random.Random(1)
    for _ in range(60):
        old = [f"line {number}" for number in range(30)]
        new = [line for kept in old for line in chance.choices([[kept], [], [kept, ""], ["+@@"]], [20, 1, 1, 1])[0]]
        hunks = ["@@" if line[0] == "@" else line for line in difflib.unified_diff(old, new, lineterm="")][2:]
        if chance.random() < 0.5:  # with line numbers for context
            hunks = list(difflib.unified_diff(old, new, lineterm="", n=0))[2:]
        newline = chance.choice(["\n", "\r\n"])
        _, files = patch("\n".join(["*** Update File: f", *hunks]), {"f": newline.join([*old, ""])})
        assert files["f"] == newline.join([*new, ""])


@pytest.mark.parametrize(
    "before, old, new, after",
    [
        ("a.*b\naxb\n", "a.*b", r"\1&", "\\1&\naxb\n"),
        ("x --all y", "--all", "-h", "x -h y"),
        ("\ufeffa\r\nb\r\nc", "a\nb", "é\n\nB", "\ufeffé\r\n\r\nB\r\nc"),
        ("a\r\nb\r\n", "\nb", "", "a\r\n"),
        ("a\r\nb\r\n", "a\r\nb", "A\r\nB", "A\r\nB\r\n"),
        ("a\r\nb\nc\nd\r\n", "c", "C", "a\r\nb\nC\nd\r\n"),
    ],
)
def test_replace(before, old, new, after):
    result, text = replace(before, old, new)
    assert (result.status, result.stdout, text) == (0, "", after)


@pytest.mark.parametrize(
    "old, said",
    [
        ("return 1", "2 matches (line 3, 7)"),
        ("class B:\n  def f():", "     5\tclass B:\n     6\t    def f():"),
        ("B:\\n    def", "OLD is literal"),
        ("zzz", "Nothing in the file is like it"),
        ("", "OLD is empty"),
    ],
)
def test_replace_changes_nothing_without_exactly_one_match(old, said):
    result, text = replace(CODE, old, "x")
    assert result.status and said in result.stderr and text == CODE


EDITS = ["replace f b é", "printf '%s\\n' '*** Begin Patch' '*** Update File: f' -b +é '*** End Patch' | apply_patch"]


@pytest.mark.parametrize("script", EDITS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_file_keeps_the_encoding_that_its_bom_names(script, encoding):
    shell = Shell({"/home/user/f": "\ufeffa\r\nb\r\n".encode(encoding)})
    assert shell.run(script).stderr == ""
    assert shell.fs.read_bytes("f") == "\ufeffa\r\né\r\n".encode(encoding)


@pytest.mark.parametrize("script", EDITS)
def test_encodings_are_not_mixed(script):
    shell = Shell({"/home/user/f": b"caf\xe9\nb\n"})
    assert "another encoding" in shell.run(script).stderr
    assert shell.run(script.replace("é", "e")).status == 0
    assert shell.fs.read_bytes("f") == b"caf\xe9\ne\n"


@pytest.mark.slow
def test_an_edit_that_succeeds_does_not_reach_the_host():
    assert breaches([(script, "echo b | iconv -t utf-16 > f") for script in EDITS]) == []


def test_overlapping_matches_are_two_and_all_replaces_each():
    assert "2 matches" in replace("aaa", "aa", "b")[0].stderr
    assert replace("a\r\na\r\naaa", "a\na", "b", "--all")[1] == "b\r\naaa"
    assert replace("a\r\nxa\r\n", "a\n", "\n", "-a")[1] == "\r\nx\r\n"
