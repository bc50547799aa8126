import random
import shutil
import subprocess

import pytest

from vcli.lib.gitignore import Ignores
from vcli.limits import Budget, Limits


def ignores(files):
    return Ignores(files.get, Budget(Limits()), [".git/info/exclude"])


@pytest.mark.parametrize(
    ("lines", "path", "expected"),
    [
        (b"\xef\xbb\xbfbuild/\r\n*.pyc\r\n", "build/a.txt", True),
        (b"\xef\xbb\xbfbuild/\r\n*.pyc\r\n", "src/a.pyc", True),
        (b"build/\n!build/keep\n", "build/keep", True),
        (b"build/*\n!build/keep\n", "build/keep", False),
        (b"*.{a,b}\n", "x.a", False),
        (b"a\\ \n", "a ", True),
        (b"a\t\n", "a", False),
        (b"[a\n", "[a", False),
        (b"/a\n", "b/a", False),
    ],
)
def test_a_line(lines, path, expected):
    assert ignores({".gitignore": lines}).ignores(path, False) is expected


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_random_lines_decide_as_in_git(tmp_path):
    chance = random.Random(1)
    pieces = ["a", "b", ".c", "é", "/", "/", "*", "/**/", "?", "[ab]", "[!a]", "[a/]", "\\", " ", "[", "#", "a.c"]
    names = ["a", "b", "ab", "a.c", ".c", "é", "a ", "[", "#"]
    files, paths = {}, []
    for top in map(str, range(150)):
        for folder in (top, f"{top}/a"):
            lines = [
                "!" * (chance.random() < 0.3) + "".join(chance.choices(pieces, k=chance.randint(1, 3))) for _ in "1234"
            ]
            files[f"{folder}/.gitignore"] = chance.choice(["\n", "\r\n"]).join(lines).encode()
            (tmp_path / folder).mkdir()
            (tmp_path / folder / ".gitignore").write_bytes(files[f"{folder}/.gitignore"])
        paths += ["/".join([top, *chance.choices(names, k=chance.randint(1, 3))]) for _ in range(20)]
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    command = ["git", "-c", "core.excludesFile=", "check-ignore", "-vnz", "--stdin"]
    fields = subprocess.run(command, cwd=tmp_path, input="\0".join(paths).encode(), capture_output=True).stdout
    answers, ours = iter(fields.decode().split("\0")), ignores(files)
    for path in paths:
        source, number, _, _ = (next(answers) for _ in range(4))
        rule = ours.rule_for(path, (tmp_path / path).is_dir())
        assert ((rule.source, str(rule.number)) if rule else ("", "")) == (source, number), path
