from vcli import Shell

FILES = {".gitignore": "\ufeffbuild/\r\n*.log\r\n", "build/a": "x", "src/a.log": "x", "src/a.py": "x"}


def test_a_gitignore_counts_under_a_mount_though_git_is_hidden(tmp_path):
    for name, text in {**FILES, ".git/HEAD": "x"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
    shell = Shell(mounts={"/project": tmp_path}, cwd="/project")
    assert shell.run("rg -l x; rg -l x src; cd /; rg -l x project").stdout == "src/a.py\nsrc/a.py\nproject/src/a.py\n"
    assert shell.run("rg -l --no-ignore x /project | wc -l").stdout == "3\n"
