"""Seeded random work, done by the verb on a mount and by real git on the same folder."""

import os
import random

import pytest

from tests.verbs.git.real import assert_alike, needs_git, real

pytestmark = [needs_git, pytest.mark.slow]
ROUNDS = int(os.environ.get("VCLI_FUZZ", "1"))
FILES = ["a", "b.txt", "src/c.py", "src/d.py", "src/deep/e", "'doc s/é'", "new/f", "g.log", "src/h.log"]
PATHS = [*FILES, *FILES, ".", "src", "new", "src/deep", "'*.py'"]
START = """git init -qb main; mkdir -p src/deep 'doc s'; echo '*.log' > .gitignore
n=0; for f in a b.txt src/c.py src/d.py src/deep/e 'doc s/é'; do seq $((n += 100)) $((n + 30)) > "$f"; done
git add .; git commit -qm first; git branch one; sed -i 3d a src/c.py; git commit -qam second; git gc -q
echo more >> b.txt; git commit -qam third; git branch two; echo unstaged >> src/d.py"""
EDITS = [
    'mkdir -p "$(dirname {file})"; seq {n} {n}0 > {file}',
    "echo {n} >> {file}",
    "sed -i '{n}s/$/ {m}/' {file}",
    "sed -i '{n}d' {file}",
    "rm -f {file}",
    "chmod +x {file}",
    "test -f {file} && cat {file} > {other}",
]
WRITES = """add {path}|add -A|add -u|add -f {file}|add -v .|rm {file}|rm -r --cached {path}|rm -rf {path}
mv {file} {other}|mv {file} src|commit -m 'work {n}'|commit -am 'work {n}'|commit -am 'work {n}'
commit -m only -- {path}|commit --amend -m again
restore {path}|restore --staged {path}|restore -SW -s {commit} {path}|checkout -- {path}
checkout {commit} -- {path}|checkout {branch}|checkout -b {branch}|switch {branch}|switch -C {branch} {commit}
checkout -|checkout --detach {commit}|checkout -f {branch}|reset|reset {path}|reset --soft {commit}|reset {commit}
reset --hard {commit}|stash|stash -u|stash -k|stash push -m kept -- {file}|stash pop|stash pop|stash apply|stash drop
stash show -p|clean -fd|clean -f|clean -ndx|clean -fX|branch {branch}|branch -d {branch}|branch -M {branch}
tag -a v{n} -m 'tag {n}'|diff {commit} | git apply -R|diff --cached | git apply -R --cached|status|status"""
LOOKS = "git status -sb; git diff; git diff --cached --numstat -p; git ls-files -s; git log --all --format='%H%d'"
ENDING = ["git reflog", "git stash list", "git log --graph --all --stat", "git show-ref", "git branch -v"]


def work(rng, count):
    writes = [line.replace("\0", " | ") for line in WRITES.replace(" | ", "\0").replace("\n", "|").split("|")]
    for _ in range(count):
        template = rng.choice(EDITS) if rng.random() < 0.45 else "git " + rng.choice(writes)
        file, other = rng.sample(FILES, 2)
        branch = rng.choice(["main", "one", "two", "three"])
        commit = rng.choice(["HEAD", "HEAD~1", "HEAD^", branch])
        n, m, path = rng.randint(1, 25), rng.randint(0, 99), rng.choice(PATHS)
        yield template.format(file=file, other=other, path=path, branch=branch, commit=commit, n=n, m=m)
        if template.startswith("git"):
            yield LOOKS


@pytest.mark.parametrize("seed", range(12 * ROUNDS))
def test_random_writing_commands(tmp_path, seed):
    real(tmp_path, START)
    assert_alike(tmp_path, [*work(random.Random(seed), 60), *ENDING])


@pytest.mark.parametrize("seed", range(2 * ROUNDS))
def test_random_texts_differ_where_git_says(tmp_path, seed):
    rng = random.Random(seed)
    pool = ["", "", "}", "def f():", "    if x:", "        return", "\tpass", "  ", "else:\r", *map(str, range(12))]

    def lines(count):
        return [rng.choice(pool) if rng.random() < 0.8 else str(rng.random()) for _ in range(count)]

    texts = {f"f{number}": lines(rng.choice([3, 30, 30, 200, 200, 1500 * (number < 9)])) for number in range(40)}
    real(tmp_path, "git init -q")
    for _ in range(3):
        for name, text in texts.items():
            for _ in range(rng.randint(0, 1 + len(text) // 8)):
                at, other = rng.randint(0, len(text)), rng.randint(0, len(text))
                text[at : at + rng.randint(0, 6)] = rng.choice([lines(rng.randint(0, 12)), text[other : other + 4]])
            (tmp_path / name).write_bytes("\n".join(text).encode() + rng.choice([b"", b"\n", b"\n"]))
        real(tmp_path, "git add .; git commit -qm more")
    blames = [f"git blame f{number}" for number in range(20)]
    assert_alike(tmp_path, ["git log -p", "git show -U0", "git show -w", "git show --stat -b", *blames])


@pytest.mark.parametrize("seed", range(3 * ROUNDS))
def test_random_histories_are_walked_and_drawn_as_git_does(tmp_path, seed):
    rng, stream = random.Random(seed), ""
    for number in range(1, 61):
        earlier = range(max(number - 9, 1), number)
        parents = rng.sample(earlier, min(len(earlier), rng.choice([0, *[1] * 12, *[2] * 6, 3, 4])))
        stream += f"reset refs/heads/b{number % 9}\ncommit refs/heads/b{number % 9}\nmark :{number}\n"
        stream += (
            f"committer A <a@example.com> {10**9 + number // 2 + rng.randint(0, 1)} +0000\ndata <<E\nc{number}\nE\n"
        )
        stream += "".join(f"{'merge' if at else 'from'} :{parent}\n" for at, parent in enumerate(parents))
        text = "\n".join(str(line + 50 * (rng.random() < 0.15)) for line in range(20))
        stream += f"M 644 inline {rng.choice('xyz')}\ndata <<E\n{text}\nE\n\n"
    real(tmp_path, f"git init -qb b6; git fast-import --quiet <<'END'\n{stream}END\ngit reset -q --hard")
    views = ["--all", "", "b1..b5", "b2...b4", "--all -- x", "--all --full-history -- y", "--first-parent b1 b2"]
    views.append("--first-parent --all -- z")
    forms = ["--oneline", "--graph --oneline", "--graph --stat", "--graph --date-order --format=%s%n%p", "--cc"]
    others = [
        "git merge-base --all b1 b2",
        "git branch --contains b3~1",
        "git blame x",
        "git tag t b0~1; git describe --tags",
    ]
    assert_alike(tmp_path, [*(f"git log {form} {view}" for view in views for form in forms), *others])
