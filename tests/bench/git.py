"""Everyday commands on a repository of 5,000 files, beside real git."""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from tests.bench.measuring import head, least, row
from tests.verbs.git.real import environment, mounted, real

FILES, COMMITS = 5000, 200
COMMANDS = ["git status", "git diff", "git log -20"]


def main(options):
    if not shutil.which("git"):
        print("needs real git")
        return
    with tempfile.TemporaryDirectory() as folder:
        build(Path(folder))
        head(f"{FILES:,} files, mounted", "git ms", "vcli ms, new shell", "Ratio", "vcli ms, again", "Ratio")
        for command in COMMANDS:
            compare(command, folder)


def name(number):
    return f"src/part{number // 250}/unit{number // 20}/file{number}.py"


def build(folder):
    """Packed, with 20 files changed and 5 that are new."""

    def commit(number, files):
        text = f"commit refs/heads/main\ncommitter A <a@example.com> {10**9 + number} +0000\n"
        text += f"data <<E\nStep {number}\nE\n"
        for file in files:
            lines = "".join(f"value_{line} = compute({file}, {number * (line == 50)})\n" for line in range(100))
            text += f"M 644 inline {name(file)}\ndata <<E\n{lines}E\n"
        return text

    later = (commit(number, range(number, FILES, 1000)) for number in range(1, COMMITS))
    (folder / "stream").write_text(commit(0, range(FILES)) + "".join(later))
    real(folder, "git init -qb main; git fast-import --quiet < stream; rm stream; git gc -q; git reset -q --hard")
    for number in range(0, FILES, FILES // 20):
        with (folder / name(number)).open("a") as file:
            file.write("changed = True\n")
    time.sleep(1)  # git reads again any file from the second in which its index was written
    real(folder, "printf '*.pyc\\nbuild/\\n' > .gitignore; touch new1 new2 src/new3 src/part1/new4; git status")


def compare(command, folder):
    def theirs():
        return subprocess.run(command.split(), cwd=folder, env=environment(), capture_output=True, check=True).stdout

    shell = mounted(folder)
    assert shell.run(command).stdout_bytes == theirs()
    true, first, again = least(theirs), least(lambda: mounted(folder).run(command)), least(lambda: shell.run(command))
    row(f"`{command}`", 1000 * true, 1000 * first, first / true, 1000 * again, again / true)
