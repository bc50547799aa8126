"""A connection that cannot reach the host, with virtual files behind its databases."""

from __future__ import annotations

import re
import sqlite3
from contextlib import contextmanager, suppress
from functools import partial

from vcli.lib.problems import Failure
from vcli.limits import LimitExceeded
from vcli.verbs.sqlite.functions import Functions
from vcli.verbs.sqlite.sql import GAP, NAME, as_unicode, literal, quoted, tokens, unquoted, with_series
from vcli.verbs.sqlite.storage import DatabaseFile
from vcli.verbs.sqlite.watch import Watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from vcli.core.call import Call

# memdb keeps every file in memory, temporary ones too, each up to 1 GiB. It has no way to open one of the host's.
ADDRESS = "file::memory:?vfs=memdb"
IN_MEMORY = ("", ":memory:")
# Any other does nothing, as one that SQLite does not know.
PRAGMAS = frozenset(
    """analysis_limit application_id auto_vacuum automatic_index busy_timeout cache_size cache_spill case_sensitive_like
    checkpoint_fullfsync collation_list compile_options count_changes data_version database_list defer_foreign_keys
    encoding foreign_key_check foreign_key_list foreign_keys freelist_count full_column_names fullfsync function_list
    ignore_check_constraints incremental_vacuum index_info index_list index_xinfo integrity_check journal_size_limit
    legacy_alter_table locking_mode module_list optimize page_count page_size pragma_list query_only quick_check
    read_uncommitted recursive_triggers reverse_unordered_selects schema_version secure_delete short_column_names
    shrink_memory synchronous table_info table_list table_xinfo trusted_schema user_version wal_autocheckpoint
    wal_checkpoint writable_schema""".split()
)
FIXED_PRAGMAS = frozenset("cell_size_check journal_mode max_page_count mmap_size temp_store threads".split())
HOST_PRAGMAS = frozenset("data_store_directory hard_heap_limit soft_heap_limit temp_store_directory".split())
JOURNAL_MODES = ("delete", "truncate", "persist", "memory", "wal", "off")
QUERY = re.compile(r"(?i)(?:select|values|explain|with(?!(?s:.*)\b(?:insert|update|delete|into)\b))\b")
EMULATED = re.compile(r"(?i)(?:attach|detach|vacuum|pragma)\b")
PRAGMA = re.compile(rf"(?i)pragma{GAP}(?:({NAME}){GAP}\.{GAP})?({NAME}){GAP}(?:[=(]{GAP}({NAME}))?")
PATIENCE = 10  # seconds that a writer waits for another
COPIES = 3  # of its input that a statement may hold beyond the limit, to sort or rebuild it
LONGEST = (1 << 31) - 1


def _connect() -> sqlite3.Connection:
    return sqlite3.connect(ADDRESS, uri=True, isolation_level=None, check_same_thread=False)


class Parameters(dict[str, object]):
    def __missing__(self, name: str) -> None:
        return None


class Database:
    """A file is locked by the first statement that may write. `save` writes back what is committed, and unlocks."""

    def __init__(self, call: Call, name: str, readonly: bool) -> None:
        self.files: dict[str, DatabaseFile] = {}  # by the schema's name, in lower case
        self.parameters = Parameters()
        self.is_querying = True
        self._call = call
        self._readonly = readonly
        self._is_trusted = False
        self._saved_changes = 0
        file = self._open(name, readonly, may_create=True)
        self.connection = connection = _connect()
        self.watch = Watch(connection, call.budget)
        self._functions = Functions(call, connection, self.watch)
        try:
            connection.text_factory = partial(str, encoding="utf-8", errors="surrogateescape")
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, min(call.budget.limits.value_bytes, LONGEST))
            connection.setlimit(sqlite3.SQLITE_LIMIT_WORKER_THREADS, 0)
            connection.executescript("PRAGMA temp_store = FILE; PRAGMA cell_size_check = ON")
            connection.set_authorizer(self._authorize)
            self._mount("main", file)
        except BaseException:
            self.watch.end()
            connection.close()
            raise

    def execute(self, sql: str) -> sqlite3.Cursor:
        """Run one of the user's statements, which starts at its first word."""
        sql = as_unicode(sql)
        self._functions.refusal, self.is_querying = "", bool(QUERY.match(sql))
        self._functions.prepare_for(sql, _connect)
        if not self.is_querying:
            self.lock()
        self.watch.begin()
        if EMULATED.match(sql):
            sql = self._emulate(sql)
        if not self.is_querying and any(file.readonly for file in self.files.values()):
            self._refuse_writes(sql)
        try:
            return self.connection.execute(sql, self.parameters)
        except sqlite3.OperationalError as error:
            if str(error).lower() != "no such table: generate_series":
                raise
        return self.connection.execute(with_series(sql), self.parameters)

    def rows(self, sql: str, *arguments: object) -> list[Any]:
        return self.connection.execute(as_unicode(sql), arguments).fetchall()

    def explain(self, error: sqlite3.Error) -> str:
        """The message for `error`, unless a limit or Ctrl-C is behind it: that is raised."""
        name = getattr(error, "sqlite_errorname", "")
        if self.watch.stop:
            raise self.watch.stop
        if name == "SQLITE_INTERRUPT":
            raise KeyboardInterrupt
        if name == "SQLITE_TOOBIG":
            raise LimitExceeded("value_bytes", self._call.budget.limits)
        if name == "SQLITE_FULL":
            return f"{error}: a database or a temporary table holds at most 1 GiB, and no more than --max-file-bytes"
        return self._functions.refusal or str(error)

    def prepares(self, sql: str) -> bool:
        try:
            self.connection.execute("EXPLAIN " + as_unicode(sql), self.parameters).close()
        except sqlite3.Error:
            return False
        return True

    def lock(self) -> None:
        for schema, file in self.files.items():
            if not file.is_locked and not file.readonly:
                file.lock(PATIENCE)
                if not self.connection.in_transaction and file.read():
                    self._mount(schema, file)

    def save(self) -> None:
        if self.connection.in_transaction:
            return
        self.watch.pause()
        changed, self._saved_changes = (
            self.connection.total_changes > self._saved_changes,
            self.connection.total_changes,
        )
        images = {
            file: self.image(schema)
            for schema, file in self.files.items()
            if not file.readonly and (file.is_locked or changed)
        }
        writes = {file: image for file, image in images.items() if image != file.image}
        try:
            self._call.fs.tree.require(sum(len(image) - len(file.image) for file, image in writes.items()))
            for file, image in writes.items():
                file.write(image)
        finally:
            for file in self.files.values():
                file.unlock()

    def close(self) -> None:
        """As when the real program ends or is killed: what was committed stays, and the rest is undone."""
        self.watch.end()
        try:
            self.connection.rollback()
            self.save()
        finally:
            for file in self.files.values():
                file.unlock()
            self.connection.close()
            self._functions.close()

    def image(self, schema: str) -> bytes:
        with self._trusted():
            with suppress(sqlite3.DatabaseError):
                if not self.rows(f"PRAGMA {quoted(schema)}.page_count")[0][0]:
                    return b""
            return self.connection.serialize(name=schema)

    def copy_to(self, schema: str, name: str) -> None:
        target = DatabaseFile(self._call, name, readonly=False, may_create=True)
        target.lock(PATIENCE)
        try:
            target.read()
            target.write(self.image(schema))
        finally:
            target.unlock()

    @contextmanager
    def _trusted(self) -> Iterator[None]:
        before, self._is_trusted = self._is_trusted, True
        try:
            yield
        finally:
            self._is_trusted = before

    def _open(self, name: str, readonly: bool, may_create: bool) -> DatabaseFile | None:
        if name.startswith("file:"):
            from urllib.parse import parse_qsl, unquote, urlsplit

            parts = urlsplit(name)
            name, settings = unquote(parts.path), dict(parse_qsl(parts.query))
            readonly |= settings.get("mode") == "ro" or settings.get("immutable") in ("1", "true")
            name, may_create = "" if settings.get("mode") == "memory" else name, settings.get("mode") != "rw"
        if name in IN_MEMORY:
            return None
        file = DatabaseFile(self._call, name, readonly, may_create)
        file.readonly |= any(other.path == file.path for other in self.files.values())  # or two copies would part
        file.read()
        return file

    def _mount(self, schema: str, file: DatabaseFile | None) -> None:
        with self._trusted():
            if file:
                self.files[schema] = file
                self.watch.allowance += COPIES * len(file.image)
                if file.image:
                    self.connection.deserialize(file.image, name=schema)
            with suppress(sqlite3.DatabaseError):  # it is no database, which the first use of it will say
                page_size = self.rows(f"PRAGMA {quoted(schema)}.page_size")[0][0]
                most = min(self._call.budget.limits.file_bytes // page_size + 1, LONGEST)
                self.rows(f"PRAGMA {quoted(schema)}.max_page_count = {most}")
                for (sql,) in self.rows(f"SELECT sql FROM {quoted(schema)}.sqlite_master WHERE sql NOT NULL"):
                    self._functions.prepare_for(sql, _connect)

    def _emulate(self, sql: str) -> str:
        """Do what a statement asks of files. Gives the statement to run in its place."""
        found = [token for token in tokens(sql) if token[0] != ";"]
        words = [token[0].lower() for token in found]

        def value(first: int, end: int) -> str:
            text = sql[found[first].start() : found[end - 1].end()]
            if first + 1 == end and text[0] not in ":@$":
                return unquoted(text)
            return str(self.connection.execute(f"SELECT {text}", self.parameters).fetchone()[0] or "")

        first = 1 + (words[1:2] == ["database"])
        if words[0] == "attach" and "as" in words[first + 1 : -1]:
            middle = len(words) - 1 - words[::-1].index("as")
            self._attach(value(first, middle), value(middle + 1, len(words)))
        elif words[0] == "detach" and words[first:]:
            schema = value(first, len(words))
            if self.connection.in_transaction and schema.lower() in self.files:
                raise sqlite3.OperationalError(f"database {schema} is locked")
            self.save()
            self.rows("DETACH ?", schema)
            self.files.pop(schema.lower(), None)
        elif words[0] == "vacuum" and "into" in words[1:3] and words[-1] != "into":
            middle = words.index("into")
            self._vacuum_into(value(1, 2) if middle == 2 else "main", value(middle + 1, len(words)))
        elif words[0] == "vacuum":
            self.check_writable(value(1, 2) if words[1:] else "main")
            return sql
        elif pragma := PRAGMA.match(sql):
            return self._pragma(*(unquoted(part).lower() if part else "" for part in pragma.groups())) or sql
        else:
            return sql
        return ""

    def _attach(self, name: str, schema: str) -> None:
        try:
            file = self._open(name, self._readonly, may_create=True)
        except Failure as failure:
            raise sqlite3.OperationalError(str(failure)) from None
        self.rows(f"ATTACH ':memory:' AS {quoted(schema)}")
        self._mount(schema.lower(), file)

    def _vacuum_into(self, schema: str, name: str) -> None:
        if self.connection.in_transaction:
            raise sqlite3.OperationalError("cannot VACUUM from within a transaction")
        if (node := self._call.fs.lookup(name)) and node.size:
            raise sqlite3.OperationalError("output file already exists")
        self.rows(f"SELECT count(*) FROM {quoted(schema)}.sqlite_master")
        image, copy = self.image(schema), Database(self._call, name, readonly=False)
        try:
            copy.restore("main", image)
            copy.execute("VACUUM")
        except sqlite3.Error as error:
            raise sqlite3.OperationalError(copy.explain(error)) from None
        finally:
            copy.close()

    def restore(self, schema: str, image: bytes) -> None:
        self.check_writable(schema)
        self.lock()
        self.watch.allowance += COPIES * len(image)
        with self._trusted():
            if image:
                self.connection.deserialize(image, name=schema)

    def _refuse_writes(self, sql: str) -> None:
        """The copy of a read-only file would take a write. The statement's program tells whether it has one."""
        if not re.match(r"(?i)begin\b", sql) and self.prepares(sql):
            schemas = dict(self.rows("SELECT seq, name FROM pragma_database_list"))
            for _, step, number, writes, *_ in self.connection.execute("EXPLAIN " + sql, self.parameters).fetchall():
                if step == "Transaction" and writes:
                    self.check_writable(schemas.get(number, "temp"))

    def check_writable(self, schema: str) -> None:
        if (file := self.files.get(schema.lower())) and file.readonly:
            error = sqlite3.OperationalError("attempt to write a readonly database")
            error.sqlite_errorcode = sqlite3.SQLITE_READONLY
            raise error

    def _pragma(self, schema: str, name: str, argument: str) -> str:
        if name == "database_list":
            paths = "".join(f" WHEN {literal(key)} THEN {literal(file.path)}" for key, file in self.files.items())
            return f"SELECT seq, name, CASE lower(name) WHEN '' THEN ''{paths} ELSE '' END file FROM pragma_{name}"
        if not (file := self.files.get(schema := schema or "main")):
            return ""
        if name == "wal_checkpoint" and file.is_logged:
            if not file.readonly and not self.connection.in_transaction:
                file.write(self.image(schema))
            return "SELECT 0 AS busy, 0 AS log, 0 AS checkpointed"
        if name != "journal_mode":
            return ""
        if argument in JOURNAL_MODES and file.is_logged != (argument == "wal"):
            self.check_writable(schema)
            if self.connection.in_transaction:
                raise sqlite3.OperationalError("cannot change the journal mode from within a transaction")
            if not self.image(schema):
                self.rows(f"PRAGMA {quoted(schema)}.user_version = 0")  # makes the page that holds the mode
            file.is_logged = argument == "wal"
            file.write(self.image(schema))
        mode = argument if argument in JOURNAL_MODES else "wal" if file.is_logged else "delete"
        return f"SELECT '{mode}' AS journal_mode"

    def _authorize(self, action: int, first: str | None, second: str | None, schema: str | None, _: str | None) -> int:
        if self._is_trusted:
            return sqlite3.SQLITE_OK
        refusal, name = "", (first or "").lower()
        if action == sqlite3.SQLITE_ATTACH and first not in IN_MEMORY:
            refusal = "this form of ATTACH or VACUUM INTO is not supported"
        elif action == sqlite3.SQLITE_PRAGMA and name in HOST_PRAGMAS:
            refusal = f"PRAGMA {name} is not available: it would change the whole process"
        elif action == sqlite3.SQLITE_PRAGMA and name not in PRAGMAS and (name not in FIXED_PRAGMAS or second):
            return sqlite3.SQLITE_IGNORE
        self._functions.refusal = refusal or self._functions.refusal
        return sqlite3.SQLITE_DENY if refusal else sqlite3.SQLITE_OK
