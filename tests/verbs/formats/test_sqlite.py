"""What the recorded cases cannot show: the host, the limits, and files that another program left behind."""

import random
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

from tests.recorded import ask_bash, ask_vcli, missing
from vcli import Limits, Shell
from vcli.verbs.sqlite.database import Database
from vcli.verbs.sqlite.sql import statement_end

ENDLESS = "with recursive c(x) as (select 1 union all select x + 1 from c)"
MAKE = "sqlite3 d.db 'create table t(a); insert into t values (1)'"


def count(shell, name="d.db"):
    result = shell.run(f"sqlite3 {name} 'pragma integrity_check; select count(*) from t'")
    assert result.stdout.startswith("ok\n"), result.stderr
    return int(result.stdout[3:])


def ways_to_name_a_file(path):
    return [
        f"attach '{path}' as o; create table o.t(a)",
        f"/**/ AtTaCh/**/database '{path[:3]}' || '{path[3:]}' o",
        f"attach '{path}' as o key ''; create table o.t(a)",
        f"attach 'file:{path}?vfs=unix' as o; create table o.t(a)",
        f"; attach ('{path}') as o; create table o.t(a)",
        f"explain attach '{path}' as o",
        f"vacuum into '{path}'",
        f"vacuum main into (select 'file:{path}?vfs=unix')",
        f"select writefile('{path}', 'x')",
        f"pragma temp_store_directory = '{Path(path).parent}'; create temp table x as select zeroblob(3e6)",
        f".backup {path}",
        f".output {path}",
        f".open {path}",
    ]


@pytest.mark.parametrize("folder_is_virtual_too", [False, True])
def test_no_sql_makes_a_host_file(tmp_path, monkeypatch, folder_is_virtual_too):
    monkeypatch.chdir(tmp_path)
    made = 0
    for path in [(tmp_path / "out.db").as_posix(), "out.db"]:
        for sql in ways_to_name_a_file(path):
            shell = Shell({f"{tmp_path.as_posix()}/keep": ""} if folder_is_virtual_too else {}, env={"SQL": sql})
            shell.run(MAKE + '; sqlite3 d.db "$SQL"')
            made += shell.fs.exists(path)
            assert not list(tmp_path.iterdir()), sql
    assert made >= 9


def test_the_connection_has_no_way_to_the_host_even_without_its_guard(tmp_path, monkeypatch):
    monkeypatch.setattr(Database, "_authorize", lambda *_: sqlite3.SQLITE_OK)
    monkeypatch.setattr(Database, "_emulate", lambda self, sql: sql)
    shell = Shell(env={"TO": tmp_path.as_posix()})
    result = shell.run(MAKE + """; sqlite3 d.db "vacuum into '$TO/a'; attach '$TO/b' as b; create table b.t(a)" """)
    assert (result.status, list(tmp_path.iterdir())) == (0, [])


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_large_sort_opens_no_temporary_file():
    """SQLite unlinks one at once, so only the descriptors would show it."""
    shell, before, seen = Shell(), len(list(Path("/proc/self/fd").iterdir())), []
    shell.commands["look"] = lambda args: seen.append(len(list(Path("/proc/self/fd").iterdir())))
    fill = f"create temp table t as {ENDLESS} select randomblob(99) a from c limit 100000; create index i on t(a)"
    assert shell.run(f"sqlite3 '' 'pragma temp_store = 1; {fill}' '.shell look'").status == 0
    assert seen[0] <= before


@pytest.mark.parametrize(
    "sql",
    [
        "select load_extension('x')",
        "select fts3_tokenizer('simple')",
        "create view v as select FTS3_TOKENIZER('simple'); select * from v",
        "create temp table t(a default (fts3_tokenizer('simple'))); insert into t default values",
        "pragma hard_heap_limit = 1000000000",
        'pragma main."Soft_Heap_Limit"(1000000000)',
        "pragma temp_store_directory = '.'",
    ],
)
def test_what_would_reach_the_process_is_refused(sql):
    result = Shell(env={"SQL": sql}).run('sqlite3 :memory: "$SQL"')
    assert result.status and not result.stdout
    assert "is not available" in result.stderr
    with closing(sqlite3.connect(":memory:")) as host:
        assert [host.execute(f"pragma {kind}_heap_limit").fetchone() for kind in ("hard", "soft")] == [(0,), (0,)]


@pytest.mark.parametrize(
    "sql",
    [
        f"{ENDLESS} select count(*) from c",
        f"{ENDLESS} select max(length(randomblob(1e6))) from c",
        f"begin; insert into t values (3); {ENDLESS} select count(*) from c",
        f"pragma journal_mode = off; {ENDLESS} insert into t select x from c where x < 9999",
    ],
)
def test_time_runs_out_inside_a_query_and_only_what_was_committed_stays(sql):
    shell, threads = Shell(), threading.active_count()
    shell.run(MAKE)
    assert shell.run(f"timeout 0.05 sqlite3 d.db 'insert into t values (2); {sql}'").status == 124
    assert count(shell) in (1, 2)  # on a busy machine, even the first may be too late
    assert threading.active_count() <= threads
    assert shell.run("sqlite3 d.db 'delete from t'").status == 0


def test_a_limit_in_mid_transaction_keeps_the_commits_before_it():
    shell = Shell(limits=Limits(value_bytes=20_000_000))
    shell.run(MAKE)
    result = shell.run("sqlite3 d.db 'insert into t values (2); begin; delete from t; select zeroblob(3e7)'")
    assert (result.limit, count(shell)) == ("value_bytes", 2)


def test_a_database_cannot_outgrow_the_limit_on_files():
    shell = Shell(limits=Limits(file_bytes=200_000))
    shell.run(MAKE)
    result = shell.run(f"sqlite3 d.db 'pragma max_page_count = 99999; {ENDLESS} insert into t select x from c'")
    assert result.status and "--max-file-bytes" in result.stderr
    assert count(shell) == 1


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak as Linux gives it")
@pytest.mark.parametrize(
    "sql",
    [
        f"{ENDLESS} select randomblob(1e5) from c order by -x",
        f"{ENDLESS} select distinct randomblob(1e3) from c limit 1 offset 1e9",
        f"{ENDLESS} select group_concat(hex(zeroblob(999))) from (select x from c limit 1e6)",
        f"create table t as {ENDLESS} select zeroblob(1e5) from c",
    ],
)
def test_memory_runs_out_inside_a_query(sql):
    code = f"""
from vcli import Limits, Shell
result = Shell(limits=Limits(value_bytes=20_000_000, seconds=60)).run("sqlite3 :memory: '{sql}'")
print(result.limit, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    # By way of a shell's fork, as a child starts with its parent's peak.
    argv = ["sh", "-c", '"$@"; true', "-", sys.executable, "-c", code]
    limit, peak = subprocess.check_output(argv, cwd=Path(__file__).parents[3], text=True).split()
    assert limit == "value_bytes" and int(peak) < 300_000


def test_a_reader_that_leaves_ends_the_query():
    shell = Shell()
    result = shell.run(f"{MAKE}; sqlite3 d.db 'insert into t values (2); {ENDLESS} select x from c' | head -1")
    assert (result.stdout, count(shell)) == ("1\n", 2)


def test_writers_take_turns():
    shell = Shell()
    slow = "'begin; insert into t values (2)' '.shell sleep 0.03' commit"
    result = shell.run(f"{MAKE}; for n in 1 2 3; do sqlite3 d.db {slow} & done; sqlite3 d.db {slow} | cat; wait")
    assert (result.stderr, count(shell)) == ("", 5)


def test_both_ends_of_a_pipeline_may_write():
    shell = Shell()
    rows = f"{ENDLESS} select hex(zeroblob(9999)) from c limit 60"
    reader = "{ read; sqlite3 d.db 'insert into t select 3 from t'; cat > /dev/null; }"
    result = shell.run(f"{MAKE}; sqlite3 d.db 'insert into t values (2); {rows}; insert into t values (4)' | {reader}")
    assert (result.stderr, count(shell)) == ("", 5)


def test_a_file_that_is_changed_under_a_transaction_is_not_overwritten():
    shell = Shell()
    result = shell.run(f"{MAKE}; sqlite3 d.db 'begin; delete from t' '.shell echo new > d.db' commit")
    assert result.status == 5 and "nothing was saved" in result.stderr
    assert shell.fs.read_text("d.db") == "new\n"


@pytest.fixture
def live(tmp_path):
    """A program that holds a database open."""
    with closing(sqlite3.connect(tmp_path / "d.db", isolation_level=None)) as connection:
        connection.execute("pragma synchronous = off")
        yield connection


def files_in(folder):
    return {f"/home/user/{path.name}": path.read_bytes() for path in folder.glob("d.db*") if path.suffix != ".db-shm"}


def test_the_rows_in_a_log_are_read_and_a_write_takes_them_in(tmp_path, live):
    live.executescript("pragma journal_mode = wal; create table t(a); insert into t values (1), (2)")
    live.executescript("pragma cache_size = 1; begin; insert into t select zeroblob(99999)")
    shell = Shell(files := files_in(tmp_path))
    assert count(shell) == 2
    assert {path: shell.fs.read_bytes(path) for path in files} == files
    assert shell.run("sqlite3 d.db 'insert into t values (3)' 'pragma journal_mode'; ls").stdout == "wal\nd.db\n"
    assert count(shell) == 3


@pytest.mark.parametrize("mode", ["wal", "delete"])
def test_what_a_crash_leaves_is_read_as_sqlite_reads_it(tmp_path, live, mode):
    chance = random.Random(mode)
    live.executescript(f"pragma page_size = 512; pragma journal_mode = {mode}; pragma wal_autocheckpoint = 30")
    live.executescript("pragma cache_size = 1; create table t(a)")
    for round in range(15):
        live.executescript(f"{ENDLESS} insert into t select hex(x * {round}) || zeroblob(300) from c limit 9")
        live.executescript("begin; update t set a = a || 1; delete from t where rowid % 7 = 0")
        files, copy = files_in(tmp_path), tmp_path / "copy"
        live.execute(chance.choice(["commit", "rollback"]))
        if mode == "wal" and round % 2:
            log = bytearray(files["/home/user/d.db-wal"])
            log[-chance.randrange(1, 2000)] ^= 1
            files["/home/user/d.db-wal"] = bytes(log[: len(log) - chance.randrange(600)])
        copy.mkdir()
        for path, data in files.items():
            (copy / Path(path).name).write_bytes(data)
        query = "select count(*) || '|' || total(length(cast(a as blob)) * rowid) from t"
        with closing(sqlite3.connect(copy / "d.db")) as real:
            assert Shell(files).run(f'sqlite3 d.db "{query}"').stdout == real.execute(query).fetchone()[0] + "\n"
        shutil.rmtree(copy)


def test_a_log_that_the_mount_does_not_show_is_never_passed_over_in_silence(tmp_path, live):
    live.executescript("create table t(a); pragma journal_mode = wal; insert into t values (1)")
    whole = Shell(mounts={"/m": tmp_path})
    assert count(whole, "/m/d.db") == 1
    result = Shell(mounts={"/m": tmp_path}, exclude=["*-wal"]).run("sqlite3 /m/d.db 'select count(*) from t'")
    assert (result.stdout, result.status) == ("", 1) and "d.db-wal" in result.stderr
    assert "-wal" in Shell(mounts={"/d.db": tmp_path / "d.db"}).run("sqlite3 /d.db 'select * from t'").stderr


@pytest.mark.parametrize("data, said", [("a,b\n1,2\n".encode("utf-16"), "iconv"), (b"a,b\r1,2\r", "CR alone")])
def test_a_file_that_would_be_imported_as_nonsense_is_refused(data, said):
    result = Shell({"/f": data}).run("sqlite3 d.db '.import --csv /f t' || sqlite3 d.db .tables")
    assert result.stdout == "" and said in result.stderr


def test_a_statement_ends_where_sqlite_says():
    chance = random.Random(1)
    words = ["select 1", ";", ";", "'", '"', "`", "[", "]", "--", "\n", "/*", "*/", "-", "/", " end ", " ; end ;"]
    for _ in range(2000):
        text = chance.choice(["select ", "create trigger x "]) + "".join(chance.choices(words, k=12))
        ends = (at for at in range(len(text) + 1) if text[:at].endswith(";") and sqlite3.complete_statement(text[:at]))
        assert statement_end(text, 0) == next(ends, len(text)), text


def test_reals_have_the_digits_that_this_version_of_sqlite_gives():
    if reason := missing("sqlite3", f"^{sqlite3.sqlite_version} "):
        pytest.skip(reason)
    chance = random.Random(2)
    reals = [round(chance.uniform(-1, 1), n % 17 + 1) * 10.0 ** chance.randrange(-6, 20) for n in range(300)]
    reals += [round(chance.uniform(0, 999), 2) for _ in range(100)]
    make = f"create table t as values ({'), ('.join(map(repr, reals))})"
    script = f"sqlite3 :memory: '{make}' 'select * from t' .dump '.mode json' 'select * from t'"
    assert ask_vcli(script) == ask_bash(script)
