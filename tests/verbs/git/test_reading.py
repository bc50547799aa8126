"""Reading commands give real git's bytes, however the repository is stored and whichever part is mounted."""

import os
import shutil

import pytest

from tests.verbs.git.real import assert_alike, mounted, needs_git, real

pytestmark = [needs_git, pytest.mark.slow]
HISTORY = r"""git init -qb main; mkdir -p src/deep docs; printf '*.log\nbuild/\n!keep.log\n' > .gitignore
seq 200 > src/a.py; seq 300 400 > src/deep/b.py; echo hello > 'docs/é x.md'; printf 'a\0b' > image; ln -s src/a.py link
git add .; git commit -qm 'First' -m 'With a body.'; git tag -am 'The release' v1
sed -i 's/^50$/needle/' src/a.py; chmod +x src/deep/b.py; git commit -qam 'Add a needle' --author 'Bo <bo@example.com>'
git switch -qc side; sed -i 1d src/a.py; printf 'no end' > docs/new; git add .; git commit -qm 'Fix the start'
git switch -q main; git mv src/deep/b.py src/c.py; echo 401 >> src/c.py; sed -i '$d' src/a.py; git commit -qam Rename
git merge -q --no-edit side; git tag light; printf 'a\0c' > image; git rm -q link; git commit -qam 'Fix the image'
"""
WORK = """echo staged >> src/a.py; git add src/a.py; echo unstaged >> src/a.py; git mv src/c.py src/d.py; rm docs/new
mkdir build fresh; touch build/x fresh/y src/z.log src/keep.log
"""
STORAGE = {
    "loose": ":",
    "deltas by offset, and packed refs": "git gc -q; git verify-pack -v .git/objects/pack/*.idx | grep 'chain length'",
    "deltas by id": "git -c repack.useDeltaBaseOffset=false repack -qadf",
    "two packs, and a loose ref over a packed one": "git gc -q; git commit -qm More; git repack -qd",
    "index of version 4": "git update-index --index-version 4",
}
BASICS = ["git status", "git diff HEAD", "git log --all --decorate -p", "git branch -av", "git tag -n"]
COMMANDS = {
    "status": "|--short|--porcelain|-sb|-s --ignored|-s -uall|-uno|-z|-s src|-s --no-renames",
    "diff": "|--cached|--stat HEAD|--cached --name-status|--name-only v1|v1 HEAD|v1..side|side...main~2|HEAD~1 -- src"
    "|--numstat --summary v1 HEAD|-U0 HEAD^^ '*.py'|--quiet|--exit-code -- image|v1:src/a.py HEAD:src/a.py|nothing",
    "log": "|--oneline --all|-n 2 -p|-1|--format='%h %an <%ae> %ad%d %s%n%b'|--grep=fix -i|--author=Bo|-Sneedle -p"
    "|--follow --stat src/c.py|v1..side|side...main~2 --left-right|main ^side|--name-status|--name-only -- docs"
    "|--graph --oneline|HEAD~1^2|--reverse --no-merges --pretty=fuller|--first-parent",
    "show": "|v1|HEAD~1|--stat HEAD~2|v1:src/a.py|HEAD:src|:src/a.py|HEAD:nothing|-s --format=%B v1^0|side -- docs",
    "blame": "HEAD src/a.py|-L 45,52 src/a.py|HEAD -- src/c.py|-p -L1,2 HEAD src/a.py|nothing",
    "grep": "needle|-n -C1 needle|-l 1 v1|-c staged -- src|--cached staged|-iw HELLO|-E 'ne+dle' side -- '*.py'|absent",
    "ls-files": "|-s|-m|-d|-o|-o --exclude-standard|-z docs|--error-unmatch nothing",
    "ls-tree": "HEAD|-r -l v1|--name-only HEAD src/|-d v1 src/",
    "cat-file": "-p HEAD|-p v1|-t v1|-s HEAD:image|-p 'HEAD^{tree}'|blob v1:link|-e HEAD:nothing",
    "rev-parse": "HEAD HEAD~2 HEAD^^2|--short v1|--abbrev-ref HEAD|'v1^{}'|v1..main|--verify -q nothing",
    "branch": "|-v|--show-current|--contains side|--merged|--list 's*'",
    "tag": "|-l 'v*'|--points-at HEAD~1|--contains side",
    "check-ignore": "src/z.log src/a.py|-v src/keep.log build/x|image",
}


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    real(folder := tmp_path_factory.mktemp("origin"), HISTORY + WORK)
    return folder


@pytest.mark.parametrize("name", COMMANDS)
def test_a_reading_command(origin, name):
    assert_alike(origin, [f"git {name} {flags}" for flags in COMMANDS[name].split("|")])


def test_from_a_folder_inside(origin):
    inside = ["status -s", "diff --stat", "ls-files", "ls-tree HEAD", "grep needle", "log --oneline .", "show :./a.py"]
    assert_alike(origin, [f"git --no-pager -C src {command}" for command in inside])


@pytest.mark.parametrize("storage", STORAGE)
def test_each_way_of_storing(origin, tmp_path, storage):
    real(folder := shutil.copytree(origin, tmp_path / "copy", symlinks=True), STORAGE[storage])
    assert_alike(folder, BASICS)


def test_a_clone_that_is_ahead_and_behind(origin, tmp_path):
    real(tmp_path, f"git clone -q '{origin}' .; git reset -q --hard HEAD~1; git commit -q --allow-empty -m Mine")
    assert_alike(tmp_path, [*BASICS, "git branch -vv", "git log --oneline ..@{u}", "git remote -v", "git switch side"])


def test_a_shallow_clone(origin, tmp_path):
    real(tmp_path, f"git clone -q --depth 2 'file://{origin}' .")
    assert_alike(tmp_path, [*BASICS, "git blame src/a.py", "git show HEAD~2", "git rev-parse --is-shallow-repository"])


def test_a_linked_worktree_has_its_own_head_and_index(origin, tmp_path):
    real(tmp_path, f"git clone -q '{origin}' main; cd main; git worktree add -q ../linked side")
    real(tmp_path / "linked", "echo more >> src/a.py; git add src")
    assert_alike(tmp_path / "linked", [*BASICS, "git branch", "git commit -m More", "git log --oneline --all"])
    real(tmp_path / "main", "git worktree add -qd ../third; git -C ../third commit -q --allow-empty -m Detached")
    assert_alike(tmp_path / "main", ["git branch", "git log --oneline --all"])


def test_a_mounted_subfolder_reads_as_git_limited_to_it(origin):
    shell = mounted(origin / "src")
    for command in ("status -s", "diff HEAD", "ls-files", "grep -n needle side", "log -p --no-merges"):
        assert shell.run(f"git {command} -- .").stdout == real(origin / "src", f"git {command} -- .")
    assert shell.run("git status -s; git diff v1").stdout == real(origin / "src", "git status -s .; git diff v1 .")


def test_repositories_below_the_mount(origin, tmp_path):
    real(tmp_path, f"git clone -q '{origin}' one; git init -qb other two; touch two/f")
    assert_alike(tmp_path, ["git -C one/src log --oneline", "git -C two status"])


def test_a_submodule(origin, tmp_path):
    real(tmp_path, f"git init -q; git -c protocol.file.allow=always submodule -q add '{origin}' sub; git commit -m Add")
    assert_alike(tmp_path, [*BASICS, "git ls-files -s", "git -C sub log --oneline", "git clean -ndx"])


@pytest.mark.parametrize("rule", ["git config core.autocrlf true", "echo '* text=auto eol=crlf' > .gitattributes"])
def test_line_endings_are_converted(tmp_path, rule):
    real(tmp_path, f"git init -q; {rule}; seq 3 | tee a b > c; git add .; git commit -qm One; rm a b c; git restore .")
    assert (tmp_path / "a").read_bytes() == b"1\r\n2\r\n3\r\n"
    edits = r"touch a; printf '4\r\n' >> b; rm c"
    looks = ["git status -s", "git diff", "git restore c; od -c c", "git commit -am Two", "git ls-files -s"]
    assert_alike(tmp_path, ["git status -s", edits, *looks])


def test_a_merge_with_a_conflict_can_be_finished(tmp_path):
    script = """git init -qb main; seq 3 > f; git add f; git commit -qm Base; git branch side; echo x >> f
    git commit -qam Ours; git switch -q side; echo y >> f; git commit -qam Theirs; git merge main || :"""
    real(tmp_path, script)
    finish = ["git commit -m Early", "git checkout --theirs f; git add f; git status", "git commit -m Merged"]
    assert_alike(tmp_path, ["git status", "git diff", "git ls-files -u", *finish, "git log --graph"])


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(tmp_path):
    real(tmp_path, "git init -q; echo old > f; touch -d 2020-01-01 f; git add f; git commit -qm One")
    assert mounted(tmp_path).run("git status -s").stdout == ""
    assert mounted(tmp_path).run("echo new > f; touch -d 2020-01-01 f; git status -s").stdout == " M f\n"


def test_what_the_hosts_git_does_meanwhile_is_seen(tmp_path):
    real(tmp_path, "git init -q; git commit -q --allow-empty -m One; git update-ref refs/remotes/origin/x HEAD")
    for folder, _, _ in os.walk(tmp_path):
        os.utime(folder, (0, 0))  # or a coarse clock could hide the change
    shell, log = mounted(tmp_path), "git log --all --format=%s%d"
    for step in (":", "git update-ref refs/remotes/origin/y HEAD", "git commit -q --allow-empty -m Two; git gc -q"):
        assert real(tmp_path, f"{step}; {log}") == shell.run(log).stdout
