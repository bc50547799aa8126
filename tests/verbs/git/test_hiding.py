"""What a mount hides or leaves out stays hidden in history, and so do the tokens in a repository's settings."""

import pytest

from tests.verbs.git.real import mounted, needs_git, real

pytestmark = needs_git
MARK = "S3CRET"
HISTORY = rf"""git init -qb main; mkdir -p app/.ssh outside
fill() {{
    for name in app/.env app/.ssh/config app/private.txt outside/notes; do echo "{MARK} $name $1" > $name; done
    printf -- '-----BEGIN PRIVATE KEY-----\n{MARK}%s\n' $1 > app/deploy; echo "shown $1" >> app/main.py
}}
fill 1; echo '{MARK} gone' > app/old.pem; git add .; git commit -qm First; git branch side
fill 2; git rm -q app/old.pem; git commit -qam Second; git switch -q side; fill 3; git commit -qam Side
git switch -q main; git merge side || :; fill 4; git commit -qam Merge; git gc -q; fill 5; git stash -q
fill 6; git add app/.env app/deploy; echo '{MARK} new' > app/new.key"""
BY_NAME = [".env", ".ssh/config", "private.txt", "old.pem", "../outside/notes"]
NAMES = (".env", ".ssh", "private.txt", "old.pem", "new.key", "outside")
SURVEYS = [
    "status --ignored -uall",
    "log --all -p -m",
    "log --all --cc",
    "log --all --stat --summary --raw",
    "show",
    "show stash",
    "stash show -p",
    "diff",
    "diff --cached",
    "diff --binary --text side~1",
    "grep ''",
    "grep --cached ''",
    "grep --untracked ''",
    "grep '' HEAD side HEAD~2",
    "ls-files -sco",
    "ls-tree -rtl --full-tree HEAD~2",
    "cat-file -p 'HEAD^{tree}'",
    "show HEAD:app",
    "clean -ndx",
]


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    real(folder := tmp_path_factory.mktemp("origin"), HISTORY)
    return folder


@pytest.fixture(params=["the root", "a subfolder"])
def shell(origin, request):
    if request.param == "a subfolder":
        return mounted(origin / "app", exclude=["private.txt"])
    return mounted(origin, exclude=["private.txt", "outside"], cwd="/work/app")


def said(shell, script):
    result = shell.run(script)
    return result.stdout + result.stderr


def test_no_survey_shows_a_hidden_file(shell):
    for survey in SURVEYS:
        result = shell.run(f"git {survey}")
        assert result.status == 0, (survey, result.stderr)
        assert [word for word in (MARK, *NAMES) if word in result.stdout + result.stderr] == [], survey
    assert "+shown 2" in said(shell, "git log -p")


def test_status_calls_nothing_deleted(shell):
    assert said(shell, "git status -s") == "M  deploy\n M main.py\n"


@pytest.mark.parametrize("name", [*BY_NAME, "deploy"])
def test_a_hidden_file_cannot_be_asked_for(shell, name):
    for command in ("show HEAD~2:./{}", "show :./{}", "cat-file -p HEAD~2:./{}", "blame HEAD~2 -- {}"):
        result = shell.run("git " + command.format(name))
        assert (result.status, result.stdout) == (128, ""), command
        assert MARK not in result.stderr


def test_nor_by_its_id(origin, shell):
    listing = real(origin, "for c in HEAD HEAD~2 side stash; do git ls-tree -r $c; done | grep -v main.py")
    ids = {line.split()[2] for line in listing.splitlines()} | {*real(origin, "git rev-parse :app/.env").split()}
    ids |= {*real(origin, "git rev-parse HEAD:app/.ssh HEAD:outside").split()}
    for oid in ids:
        for command in (f"cat-file -p {oid}", f"cat-file -s {oid}", f"show {oid[:8]}", f"diff {oid} HEAD:./main.py"):
            result = shell.run(f"git {command}")
            assert (result.status != 0, result.stdout) == (True, ""), command
    shown = real(origin, "git rev-parse HEAD~2:app/main.py")
    assert said(shell, f"git cat-file -p {shown}") == "shown 1\n"


def test_a_search_of_history_does_not_tell_what_is_in_it(shell):
    assert said(shell, f"git log --all --oneline -S{MARK}; git log --all --oneline -G{MARK}") == ""


@pytest.mark.parametrize(
    "command", ["checkout HEAD~2 -- .", "checkout -f side", "reset --hard HEAD~2", "restore -s side .", "stash -a"]
)
def test_no_command_writes_it_out_or_removes_it(shell, command):
    assert shell.run(f"git {command}").status == 0
    assert MARK not in said(shell, "grep -r '' /work; git diff HEAD; git stash show -pu")
    assert [change.path.rpartition("/")[2] for change in shell.changes()] == ["main.py"]


def test_a_commit_does_not_delete_it(shell):
    assert said(shell, "git commit -qm Mine main.py; git show --format= --name-status") == "M\tapp/main.py\n"


def test_include_shows_it_in_history_too(origin):
    assert said(mounted(origin, include=[".env"]), "git show HEAD~2:app/.env") == f"{MARK} app/.env 1\n"


def test_a_hidden_file_is_hidden_under_its_former_name(tmp_path):
    real(tmp_path, f"git init -q; echo {MARK} > a; git add a; git commit -qm One; git mv a .env; git commit -qm Two")
    assert said(mounted(tmp_path), "git log -p --format=%s") == "Two\nOne\n"


def test_other_verbs_see_no_git_folder(origin):
    shell = mounted(origin)
    assert said(shell, "git commit -qam Mine; ls -A; find . -name HEAD; test -e .git") == "app\noutside\n"


URLS = {
    f"https://user:{MARK}@example.com/a.git": "https://example.com/a.git",
    f"https://{MARK}@example.com/a.git": "https://example.com/a.git",
    f"https://user:a/b@{MARK}@example.com/a.git": "https://example.com/a.git",
    f"https://user:{MARK} and {MARK}@example.com/a.git": "https://example.com/a.git",
    f"https://example.com/a.git?token={MARK}": "https://example.com/a.git",
    f"{MARK}@example.com:a.git": "example.com:a.git",
    "git@example.com:a.git": "git@example.com:a.git",
    "ssh://git@example.com/a.git": "ssh://git@example.com/a.git",
}


def test_a_token_in_the_settings_is_never_shown(tmp_path):
    url = next(iter(URLS))
    script = "git init -qb main\n" + "".join(f"git remote add r{n} '{each}'\n" for n, each in enumerate(URLS))
    script += f"""git config remote.r0.pushurl {url}; git config url.{url}.insteadOf x
    git config branch.main.remote {url}; git config branch.main.merge refs/heads/main
    git config http.extraHeader 'Authorization: {MARK}'; git config credential.helper '!echo {MARK}'
    GIT_REFLOG_ACTION='pull {url}' git commit -q --allow-empty -m One"""
    real(tmp_path, script)
    shell = mounted(tmp_path)
    assert [said(shell, f"git remote get-url r{n}").strip() for n in range(len(URLS))] == list(URLS.values())
    text = said(shell, "git remote -v; git config -l; git status; git branch -vv; git reflog")
    text += said(shell, "git config a.b c; git commit --allow-empty -m Two; grep -r '' /var/git")
    assert "pull https://example.com/a.git" in text
    assert MARK not in text
    assert MARK.encode() not in shell.save()
