"""A real program behaves as a verb does: in pipes, redirections, jobs, forks and patches."""

import os
import random
import shutil
import stat
import subprocess

import pytest

from tests.mounts.folders import make, needs_git, texts
from vcli import Limits, Shell

slow = pytest.mark.slow
WAIT = "wait_for() { while [ ! -e $1 ]; do sleep 0.02; done; }"


def output(shell, script, stdin=b""):
    result = shell.run(script, stdin)
    assert (result.status, result.stderr) == (0, ""), result
    return result.stdout


def test_it_sees_the_files_the_folder_and_the_variables(any_jail, shell_with, project):
    shell = shell_with()
    script = """sed -i s/1/2/ app.py; mkdir sub; cd sub; echo é > ~/note; export A='a b'; B=unexported; umask 027
        C=c sh -c 'cat ../app.py ~/note; pwd; echo "$A,$B,$C"; echo made > new; echo said >&2; exit 3'
        echo $?; stat -c %a new; cat new"""
    result = shell.run(script)
    assert (result.stdout, result.stderr) == ("VALUE = 2\né\n/project/sub\na b,,c\n3\n640\nmade\n", "said\n")
    assert {path.name: path.read_text() for path in project.iterdir()} == {"app.py": "VALUE = 1\n"}


def test_what_it_does_to_files_comes_back(any_jail, shell_with, project):
    for name in ["gone", "tool", "old/inner", "kind"]:
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text(name)
    shell = shell_with()
    output(
        shell, "sh -c 'rm gone kind; chmod 755 tool; mv old new; ln -s app.py link; mkdir -p kind/a; echo 2 >>app.py'"
    )
    assert output(shell, "find . -mindepth 1 -printf '%P %y\n' | sort; cat new/inner link; test -x tool") == (
        "app.py f\nkind d\nkind/a d\nlink l\nnew d\nnew/inner f\ntool f\nold/innerVALUE = 1\n2\n"
    )


@pytest.mark.parametrize(
    "script, expected",
    [
        ("echo $(sh -c 'echo a; echo b')", "a b\n"),
        ("sh -c 'echo a; echo b >&2; echo c' 2>&1 | cat", "a\nb\nc\n"),
        ("sh -c 'echo a; echo b >&2' >out 2>err; cat err out", "b\na\n"),
        ("sh <<'E'\necho $((1 + 2))\nE", "3\n"),
        ("printf '1\n2\n' | xargs -n1 sh -c 'echo $0'", "1\n2\n"),
        ("yes | sh -c 'exec cat' | head -1", "y\n"),
        ("set -o pipefail; sh -c 'exec yes' | head -1; echo $?", "y\n141\n"),
        ("seq 300000 | sh -c 'exec cat' | tail -1", "300000\n"),
        ('seq 3 | while read n; do sh -c "echo $n"; done', "1\n2\n3\n"),
        ("seq 3 >f; { sh -c 'read a; echo got $a'; cat; } <f", "got 1\n2\n3\n"),
        ("sh -c 'cat $0 $1' <(echo a) <(echo b)", "a\nb\n"),
        ("sh -c 'exit 7' & wait $!; echo $?", "7\n"),
        ("sh -c 'kill -9 $$' 2>/dev/null; echo $?", "137\n"),
        ("printf '#!/bin/sh\ntest -d /proc/1 && echo real' >s; chmod +x s; ./s", "real\n"),
        ("python3 --help | head -c 6; python -c 'print(1)'; which python3", "usage:1\n/usr/bin/python3\n"),
        ("mkdir d; cd d; rmdir ../d; sh -c 'echo ran' 2>/dev/null; echo $?", "125\n"),
    ],
)
def test_it_works_as_a_verb(shell_with, script, expected):
    assert output(shell_with(), script) == expected


@slow
def test_streams_in_a_container(podman, shell_with):
    script = """yes | sh -c 'exec cat' | head -1; seq 2 | while read n; do sh -c "echo $n"; done
        sh -c 'echo a >&2; cat $0' <(echo b) 2>&1; seq 100000 | sh -c 'exec cat' | tail -1"""
    assert output(shell_with(**podman), script) == "y\n1\n2\na\nb\n100000\n"


@slow
def test_programs_and_verbs_side_by_side_lose_nothing(any_jail, shell_with):
    script = f"""{WAIT}; echo 0 >log
        sh -c '{WAIT}; echo a >a; wait_for go; echo A >>log; cat verb >copy; echo out' | sh -c 'echo b >b; cat >piped' &
        wait_for a; wait_for b; echo v >verb; echo V >>log; rm app.py; touch go; wait
        ls; cat copy piped; sort log"""
    assert output(shell_with(), script).split() == "a b copy go log piped verb v out 0 A V".split()


def test_a_file_is_there_when_its_name_comes_through_a_pipe(shell_with):
    script = f"""sh -c '{WAIT}; echo 1 >a; echo a; wait_for b' | {{ read name; cat $name; touch b; }}
        {{ sleep 0.05; echo 2 >c; echo c; }} | sh -c 'read name; cat $name'"""
    assert output(shell_with(), script) == "1\n2\n"


def test_an_edit_of_the_same_size_in_the_same_second_is_imported(shell_with):
    script = """for n in 2 3 4; do
        echo VALUE = $n >app.py; touch -d @1000 app.py; python3 -Sc 'import app; print(app.VALUE)'; done"""
    assert output(shell_with(), script) == "2\n3\n4\n"


def test_a_change_that_keeps_the_size_and_the_time_comes_back(shell_with):
    script = "sh -c 'cp -p app.py was; echo VALUE = 2 >app.py; touch -r was app.py'; cat app.py"
    assert output(shell_with(), script) == "VALUE = 2\n"


def test_forks_and_saves_are_independent(shell_with, project):
    shell = shell_with("sh")
    output(shell, "sh -c 'echo both >f'")
    twin, saved = shell.fork(), shell.save()
    output(twin, "sh -c 'echo twin >f; rm app.py'")
    assert output(shell, "sh -c 'cat f app.py; echo first >f'") == "both\nVALUE = 1\n"
    assert output(twin, "sh -c 'cat f; ls'") == "twin\nf\n"
    with Shell.load(saved, mounts={"/project": project}, programs="sh") as loaded:
        assert output(loaded, "sh -c 'cat f'") == "both\n"


def test_caches_and_ignored_files_stay_out_of_the_patch(shell_with, project):
    (project / ".gitignore").write_text("build/\n*.log\n")
    shell = shell_with()
    output(
        shell, "python3 -Sc 'import app'; sh -c 'mkdir build; echo >build/a; echo >run.log; echo >kept'; echo >my.log"
    )
    assert sorted(change.path for change in shell.changes()) == ["/project/kept", "/project/my.log"]
    assert output(shell, "ls __pycache__ build | grep -c 'pyc$\\|^a$'") == "2\n"
    shell.changes().apply()
    assert sorted(os.listdir(project)) == [".gitignore", "app.py", "kept", "my.log"]


def test_a_file_that_is_moved_into_a_cache_is_not_lost(shell_with, project):
    shell = shell_with()
    output(shell, "sh -c 'mkdir .cache; mv app.py .cache; echo >.cache/entry'")
    shell.changes().apply()
    assert texts(project) == {".cache/app.py": "VALUE = 1\n"}


@slow
def test_a_new_virtualenv_and_copies_of_caches_are_not_applied(shell_with, project):
    shell = shell_with()
    output(shell, "python3 -m venv --without-pip env; mkdir a; mv app.py a; cd a; python3 -Sc 'import app'")
    output(shell, "cp -r . ../b; sh -c 'mkdir x.egg-info; echo >x.egg-info/PKG-INFO'")
    assert shell.changes().aside == []
    shell.changes().apply()
    assert sorted(path.relative_to(project).as_posix() for path in project.rglob("*")) == [
        "a",
        "a/app.py",
        "b",
        "b/app.py",
    ]


@needs_git
@pytest.mark.parametrize(("rule", "aside"), [("/project/dist", ["/project/dist", "/project/mine"]), ("project", [])])
def test_the_ignore_files_above_the_mounted_folder_count(shell_with, project, rule, aside):
    subprocess.run("git init -q && git add project", shell=True, cwd=project.parent, check=True)
    make(project.parent, {".gitignore": rule, ".git/info/exclude": "mine"})
    shell = shell_with()
    output(shell, "sh -c 'touch dist mine work'")
    assert shell.changes().aside == aside


def test_it_takes_more_arguments_than_bubblewrap_does(shell_with):
    script = """sh -c 'printf "%s|" "$@"' sh '' "it's  \\$a" '*' $(seq 12000)"""
    assert output(shell_with(), script) == "|it's  $a|*|" + "".join(f"{n}|" for n in range(1, 12001))


def test_a_renamed_folder_takes_its_hidden_files_along_and_a_large_file_is_not_read(shell_with, project):
    (project / "app").mkdir()
    (project / "app/.env").write_text("KEY=1")
    for name in ("app/one", "app/two", "three"):
        (project / name).write_bytes(bytes(90_000))
    shell = shell_with(limits=Limits(file_bytes=100_000))
    output(shell, "sh -c 'mv app web; mv three four'")
    shell.changes().apply()
    assert sorted(os.listdir(project)) == ["app.py", "four", "web"]
    assert sorted(os.listdir(project / "web")) == [".env", "one", "two"]


def test_the_operators_newer_edit_is_not_overwritten(shell_with, project):
    shell = shell_with()
    output(shell, "sh -c :")
    (project / "app.py").write_text("VALUE = 'newer'\n")
    result = shell.run("sh -c 'echo more >>app.py'")
    assert result.status == 1 and "has changed on the host" in result.stderr
    assert output(shell, "sh -c 'cat app.py app.py.from-program'") == "VALUE = 'newer'\nVALUE = 1\nmore\n"


def test_a_named_program_replaces_its_verb_and_all_replaces_none(shell_with):
    assert output(shell_with("ls"), "ls -d /proc/1") == "/proc/1\n"
    everything = shell_with("all")
    assert everything.run("ls /proc/1").status == 2
    assert output(everything, "python3 -Sc 'print(1)'; command -v bwrap") == "1\n/usr/bin/bwrap\n"
    assert everything.run("no-such-program").status == 127


def test_only_what_is_granted_runs(shell_with):
    shell = shell_with("sh")
    assert [shell.run(script).status for script in ("python3 -V", "sh -c 'cp /bin/true t'; ./t")] == [127, 126]
    assert "python3" in shell.session.missed
    assert "Real programs, which work on these same files: sh." in shell.tool().description


def test_a_grant_that_cannot_be_met_is_an_error(shell_with, tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="cannot grant no-such-program: not found on PATH"):
        shell_with("no-such-program")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ValueError, match="apt install bubblewrap"):
        shell_with("sh")
    with pytest.raises(ValueError, match="install docker or podman"):
        shell_with("sh", image="any")
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
    (tmp_path / "bwrap").chmod(0o755)
    with pytest.raises(ValueError, match="uid map: Permission denied. This system forbids user namespaces"):
        shell_with("sh")


def random_command(chance):
    a, b = (os.path.join(*chance.choices("abc", k=chance.randint(1, 3))) for _ in range(2))
    word = chance.randrange(100, 1000)
    return chance.choice(
        [f"echo {word} >{a}", f"echo {word} >>{a}", f"mkdir -p {a}", f"rm -rf {a}", f"mv -T {a} {b}", f"cat {a} >>log"]
        * 2
        + [
            f"rm -rf copy; cp -rP {a} copy; mv -T copy {b}",
            f"ln -sT {word} {a}",
            f"chmod {chance.choice([700, 755, 750])} {a}",
        ]
        + [
            f"sed -i s/[0-4]/x/ {a}",
            f"true >{a}",
            f"touch {a}",
            "find . -type f | sort | xargs cat | cksum >sum.$$; rm sum.*",
        ]
    )


def files_in(folder):
    def about(path):
        mode = path.lstat().st_mode
        return os.readlink(path) if stat.S_ISLNK(mode) else (mode, None if path.is_dir() else path.read_bytes())

    return {str(path.relative_to(folder)): about(path) for path in folder.rglob("*")}


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=slow) for seed in range(1, 12 * int(os.environ.get("VCLI_FUZZ", 1))))]
)
def test_verbs_and_programs_at_random_leave_what_bash_leaves(shell_with, project, tmp_path, seed):
    for name in ["a/a/a", "a/b", "b/c/a", "c"]:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(name + "\n")
    real = shutil.copytree(project, tmp_path / "real")
    chance, shell, steps = random.Random(seed), shell_with("sh"), []
    for _ in range(60 if seed else 25):
        steps.append(step := "; ".join(random_command(chance) for _ in range(chance.randint(1, 4))))
        if chance.random() < 0.2:
            shell.fork().run(f"sh -c '{random_command(chance)}'")
        elif chance.random() < 0.2:
            shell = shell.fork()
        shell.run(f"sh -c '{step}'" if chance.random() < 0.5 else step)
    subprocess.run(["bash", "-c", "\n".join(["umask 22", *steps])], cwd=real, capture_output=True)
    listing = "find . -mindepth 1 -printf '%P %y %m %l\n' | sort; find . -type f | sort | xargs -r cksum"
    expected = subprocess.run(["sh", "-c", listing], cwd=real, capture_output=True, text=True, env={"PATH": os.defpath})
    assert output(shell, listing) == expected.stdout
    assert output(shell, 'sh -c "$(cat)"', listing) == expected.stdout
    shell.changes().apply()
    assert files_in(project) == files_in(real)
