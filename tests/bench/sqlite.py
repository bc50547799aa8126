"""Queries on a database of 100 MB, beside the real sqlite3."""

import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from tests.bench.measuring import head, least, row
from vcli import Shell

FILL = """
CREATE TABLE sales(id INTEGER PRIMARY KEY, region TEXT, customer INT, amount REAL, note TEXT);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 1000000)
INSERT INTO sales SELECT i, 'region ' || (i * 7919 % 50), i * 104729 % 20011, i % 9973 / 4.0, printf('%072d', i) FROM n;
"""
QUERIES = {
    "GROUP BY, 50 groups": "SELECT region, count(*), sum(amount) FROM sales GROUP BY region",
    "GROUP BY, 20,011 groups": "SELECT customer, max(note), sum(amount) FROM sales GROUP BY customer",
    "One row by its key": "SELECT * FROM sales WHERE id = 777",
    "Print 100,000 rows": "SELECT * FROM sales LIMIT 100000",
}


def main(options):
    if not shutil.which("sqlite3"):
        print("needs the real sqlite3")
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sales.db")
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(FILL)
        head(f"{path.stat().st_size / 1e6:.0f} MB, mounted", "sqlite3 ms", "vcli ms", "Ratio")
        for name, query in QUERIES.items():
            compare(name, query, path)


def compare(name, query, path):
    def real():
        return subprocess.run(["sqlite3", path, query], capture_output=True, check=True).stdout

    def ours():
        return shell.run(f"sqlite3 /data/{path.name} '{query}'").stdout_bytes

    shell = Shell(mounts={"/data": path.parent})
    assert ours() == real()
    theirs, mine = least(real), least(ours)
    row(name, 1000 * theirs, 1000 * mine, mine / theirs)
