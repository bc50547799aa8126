"""What the verb cannot do or read is refused by name."""

import pytest

from tests.verbs.git.real import mounted, needs_git, real
from vcli import Shell

COMMIT = "echo x > f; git add f; git commit -qm One"
UNREADABLE = {
    "objectformat = sha256": "git init -q --object-format=sha256",
    "refstorage = reftable": "git init -q; git config extensions.refStorage reftable",
    "repositoryformatversion": "git init -q; git config core.repositoryformatversion 2",
    "extensions.future": "git init -q; printf '[core]\nrepositoryformatversion=1\n[extensions]\nfuture' >> .git/config",
    "core.splitIndex": f"git init -q; {COMMIT}; git update-index --split-index",
    "index.sparse": f"git init -q; mkdir d; touch d/f; git add d; {COMMIT}; git sparse-checkout set --sparse-index",
    "objects/info/alternates": f"git init -q ../other; (cd ../other; {COMMIT}); git clone -qs ../other .",
    "index of version 1": f"git init -q; {COMMIT}; git -c pack.indexVersion=1 repack -qad",
    "index file corrupt": f"git init -q; {COMMIT}; truncate -s 30 .git/index",
    "symbolic link": "git init -q ../other; ln -s ../other/.git .git",
    "does not name this work tree": "git init -q ../other; echo 'gitdir: ../other/.git' > .git",
}


@pytest.mark.parametrize("name", ["clone", "fetch", "pull", "push", "merge", "rebase", "cherry-pick", "submodule"])
def test_a_command(name):
    result = Shell().run(f"git init -q; git {name} x")
    assert (result.status, result.stdout) == (1, "")
    assert result.stderr.startswith(f"git: '{name}' is not supported here. The commands are: add apply blame")


@pytest.mark.parametrize("command", ["add --patch", "log --show-signature", "diff --color", "reset --keep"])
def test_a_flag(command):
    result = Shell().run(f"git init -q; git {command}")
    assert (result.status, result.stdout, command.split()[1] in result.stderr) == (129, "", True)


@pytest.mark.slow
@needs_git
@pytest.mark.parametrize("name", UNREADABLE)
def test_a_format(tmp_path, name):
    real(tmp_path / "project", UNREADABLE[name])
    result = mounted(tmp_path / "project").run("git status")
    assert (result.status, result.stdout) == (128, "")
    assert name in result.stderr


@pytest.mark.slow
@needs_git
def test_a_partial_clone_names_the_object_that_it_lacks(tmp_path):
    real(tmp_path / "other", f"git init -q; {COMMIT}; seq 2 > f; git commit -am 2; git config uploadpack.allowFilter 1")
    real(tmp_path, 'git clone -q --filter=blob:none "file://$PWD/other" project')
    shell = mounted(tmp_path / "project")
    assert shell.run("git log --format=%s; git status -s").stdout == "2\nOne\n"
    result = shell.run("git reset --hard HEAD~1")
    assert (result.status, result.stderr) == (128, "fatal: bad object " + real(tmp_path, "git -C other rev-parse @~:f"))
    assert not list(shell.changes())
