"""--mount, --patch, --apply and undo."""

import ntpath
import re
from pathlib import Path

import pytest

from tests.agent.fixtures import command
from vcli.cli.flags import SHARED
from vcli.cli.mounting import mounts_in
from vcli.cli.setup import set_up
from vcli.core.options import OptionParser

EDIT = "sed -i s/old/new/ a.txt; echo x > b.txt"


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project/a.txt").write_text("old\n")
    return tmp_path / "project"


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_the_everyday_command(project, serve):
    server = serve(f"CMD: {EDIT}", "DONE: renamed")
    flags = ["--mount", ".:/project", "--patch", "../fix.patch"]
    done = command("vcli.llm_agent", *flags, "rename it", server=server, cwd=project)
    assert (
        done.returncode == 0 and "modified /project/a.txt" in done.stderr and "added    /project/b.txt" in done.stderr
    )
    assert "Working directory: /project" in server.requests[0].text
    assert "-old\n+new\n" in (project.parent / "fix.patch").read_text()
    assert contents(project) == {"a.txt": "old\n"}


def test_apply(project):
    assert command("vcli", "--mount", str(project), "--apply", "-c", EDIT).returncode == 0
    assert contents(project) == {"a.txt": "new\n", "b.txt": "x\n"}


def test_with_neither_flag_it_says_how_to_keep_the_changes(project):
    done = command("vcli", "--mount", str(project), "-c", EDIT)
    assert done.returncode == 0 and "--patch FILE or --apply" in done.stderr
    assert command("vcli", "--mount", str(project), "-c", "cat a.txt").stderr == ""


def test_after_a_refusal_the_changes_are_kept_as_a_patch(project, tmp_path):
    done = command("vcli", "--mount", str(project), "--apply", "-c", f"{EDIT}; touch nul.txt", TMPDIR=str(tmp_path))
    assert done.returncode == 1 and contents(project) == {"a.txt": "old\n"}
    assert "+new\n" in Path(re.search(r"kept in (\S+):", done.stderr)[1]).read_text()


def test_a_state_keeps_the_changes_for_a_later_apply(project, tmp_path):
    flags = ["--mount", str(project), "--state", str(tmp_path / "state")]
    assert "--state" in command("vcli", *flags, "-c", EDIT).stderr
    assert "applied" in command("vcli", *flags, "--apply", "-c", ":").stderr
    assert contents(project) == {"a.txt": "new\n", "b.txt": "x\n"}
    assert command("vcli", *flags, "-c", ":").stderr == ""


def test_the_manual_is_no_change_in_a_mounted_home(project, serve):
    done = command("vcli.llm_agent", "--mount", f"{project}:/home/user", "hello", server=serve("DONE: hi"))
    assert done.returncode == 0 and "changed" not in done.stderr


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--mount", "absent"], "no such folder"),
        (["--mount", ".", "--mount", "project"], "two mounts"),
        (["--mount", ".", "--patch", "absent/fix.patch"], "cannot be written"),
        (["--apply"], "needs --mount"),
        (["--exclude", "*.log"], "needs --mount"),
    ],
)
def test_bad_flags_are_refused_before_anything_runs(project, flags, words):
    done = command("vcli", *flags, "-c", "echo ran", cwd=project.parent)
    assert (done.returncode, done.stdout) == (2, "") and words in done.stderr


def test_a_mount_closes_the_public_network(project):
    def is_public(*argv):
        return set_up(OptionParser(SHARED, False, 2).parse(argv)[0], "vcli").wiring.settings.public

    assert is_public() and not is_public("--mount", str(project))


def test_places_and_drive_letters(project):
    specs = [r"C:\work", "C:/work:/a", r"D:\x y:/b/", f"{project}/a.txt:/c/", f"{project}/a.txt:/d"]
    assert mounts_in(specs, ntpath.splitdrive) == {
        "/project": r"C:\work",
        "/a": "C:/work",
        "/b": r"D:\x y",
        "/c/a.txt": f"{project}/a.txt",
        "/d": f"{project}/a.txt",
    }


def test_undo_takes_back_each_step_that_changed_something(project):
    lines = ["x=1", f"x=2; {EDIT}; cd /tmp", "ls", "undo", "echo $x $(ls) $(cat a.txt)", "undo", "echo [$x]", "undo"]
    done = command("vcli", "--quiet", "--mount", str(project), stdin="\n".join(lines))
    assert done.stdout == "1 a.txt old\n[]\n"
    assert done.stderr.splitlines() == [f"undid: {lines[1]}", "undid: x=1", "undo: nothing to undo"]


def test_the_model_has_no_undo_and_hears_of_the_operators(serve):
    server = serve("CMD: touch made", "CMD: undo", "DONE: made it")
    done = command("vcli.llm_agent", "-q", stdin="ask_agent make it\nundo\n!ls\nask_agent again\n", server=server)
    assert done.stdout == "made it\nAGENT.md\nmade it\n"
    assert (
        "not found" in server.requests[2].last and "undone the changes made by: touch made" in server.requests[3].last
    )
