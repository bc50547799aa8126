"""The dot commands. Each takes the session, then its words."""

from __future__ import annotations

from vcli.lib.text import encode
from vcli.verbs.sqlite import schema
from vcli.verbs.sqlite.database import Database
from vcli.verbs.sqlite.importing import import_file
from vcli.verbs.sqlite.output import FRAMES, MODES
from vcli.verbs.sqlite.session import Problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.verbs.sqlite.session import Session

SEPARATORS = {
    "ascii": ("\x1f", "\x1e"),
    "csv": (",", "\r\n"),
    "list": ("|", "\n"),
    "quote": (",", "\n"),
    "tabs": ("\t", "\n"),
}
MODE_NAMES = {"lines": "line", "columns": "column", "tabs": "tabs"} | {mode: mode for mode in MODES}  # first fit wins
WRAP = 60


def is_on(word: str) -> bool:
    if word.lower() not in ("on", "yes", "off", "no") and not word.isdecimal():
        raise Problem(f'not a boolean value: "{word}"')
    return word.lower() not in ("off", "no", "0")


def _integer(word: str) -> int:
    if not word.removeprefix("-").isdecimal() or len(word) > 8:
        raise Problem(f'not a number: "{word}"')
    return int(word)


def _mode(session: Session, name: str = "", *args: str) -> None:
    style = session.style
    if not name:
        session.write([f"current output mode: {style.mode}\n"])
        return
    mode = next((mode for full, mode in MODE_NAMES.items() if full.startswith(name)), "")
    if not mode:
        raise Problem(f"mode should be one of: {' '.join(MODES)}")
    wrap = WRAP
    if mode == "insert":
        style.table, args = args[0] if args else "table", args[1:]
    elif len(args) == 2 and args[0].lstrip("-") == "wrap":
        wrap, args = abs(_integer(args[1])), ()
    if args:
        raise Problem(f"unknown option: {args[0]}")
    style.mode, style.wrap = mode, wrap if mode in FRAMES else style.wrap
    style.separator, style.newline = SEPARATORS.get(mode, (style.separator, "\n"))
    if mode == "column" and style.headers is None:
        style.headers = True


def _separator(session: Session, separator: str, newline: str | None = None) -> None:
    session.style.separator = separator
    session.style.newline = session.style.newline if newline is None else newline


def _output(session: Session, path: str = "stdout") -> None:
    session.flush()
    try:
        if path.startswith(("|", "-")):
            raise Problem(f'"{path}" is not supported: name a file, or pipe the whole command')
        call = session.call
        session.redirect({"stdout": call.stdout, "stderr": call.stderr}.get(path) or call.open(path, "w"))
    except OSError:
        raise Problem(f'cannot write to "{path}"') from None


def _once(session: Session, path: str) -> None:
    _output(session, path)
    session.once = True


def _open(session: Session, *args: str) -> None:
    flags, names = schema.split_flags(list(args), "new", "readonly")
    session.reopen(names[0] if names else "", "readonly" in flags)
    if "new" in flags and names and session.call.fs.is_file(names[0]):
        session.call.fs.remove(names[0])
    session.database.rows("SELECT 1")


def _backup(session: Session, first: str, second: str = "") -> None:
    database = session.database
    if database.connection.in_transaction:
        raise Problem("database is locked")
    database.save()
    database.copy_to(first if second else "main", second or first)


def _restore(session: Session, first: str, second: str = "") -> None:
    source = Database(session.call, second or first, readonly=True)
    try:
        source.rows("SELECT count(*) FROM sqlite_master")
        session.database.restore(first if second else "main", source.image("main"))
    finally:
        source.close()


def _databases(session: Session) -> None:
    for _, name, _ in session.database.rows("PRAGMA database_list"):
        file = session.database.files.get(name.lower())
        place = file.path if file else '""'
        session.write([f"{name}: {place} {'r/o' if file and file.readonly else 'r/w'}\n"])


def _parameter(session: Session, action: str, name: str = "", value: str = "") -> None:
    database = session.database
    if action == "set" and name:
        sql = f"SELECT ({value})"
        database.parameters[name[1:]] = database.execute(sql).fetchone()[0] if database.prepares(sql) else value
    elif action == "unset":
        database.parameters.pop(name[1:], None)
    elif action == "clear":
        database.parameters.clear()
    elif action != "init":
        raise Problem("Usage: .parameter init|clear|set NAME VALUE|unset NAME")


def _shell(session: Session, *words: str) -> None:
    session.settle()
    if status := session.call.run(["sh", "-c", " ".join(f'"{word}"' if " " in word else word for word in words)]):
        session.call.stderr.write(encode(f"System command returns {status << 8}\n"))


def _switch(name: str) -> Callable[[Session, str], None]:
    return lambda session, word: session.switches.update({name: is_on(word)})


# The name, the operands (those in brackets may be left out), and the work. A prefix picks the first that it fits.
COMMANDS: list[tuple[str, str, Callable[..., None]]] = [
    ("backup", "[DB] FILE", _backup),
    ("bail", "on|off", _switch("bail")),
    ("changes", "on|off", _switch("changes")),
    ("dump", "[TABLE]...", schema.dump),
    ("databases", "", _databases),
    ("echo", "on|off", _switch("echo")),
    ("eqp", "on|off", _switch("eqp")),
    ("fullschema", "[--indent]", schema.full_schema),
    ("headers", "on|off", lambda session, word: setattr(session.style, "headers", is_on(word))),
    ("import", "[OPTION]... FILE TABLE", import_file),
    ("indexes", "[TABLE]", schema.indexes),
    ("indices", "[TABLE]", schema.indexes),
    ("mode", "[MODE] [OPTION]...", _mode),
    ("nullvalue", "TEXT", lambda session, text: setattr(session.style, "null", text)),
    ("output", "[FILE]", _output),
    ("once", "FILE", _once),
    ("open", "[--new] [--readonly] [FILE]", _open),
    ("print", "[TEXT]...", lambda session, *words: session.write([" ".join(words) + "\n"])),
    ("parameter", "ACTION [NAME] [VALUE]", _parameter),
    ("restore", "[DB] FILE", _restore),
    ("schema", "[TABLE]...", schema.schema),
    ("save", "FILE", _backup),
    ("separator", "COLUMN [ROW]", _separator),
    ("shell", "COMMAND...", _shell),
    ("system", "COMMAND...", _shell),
    ("tables", "[PATTERN]", schema.tables),
    ("timeout", "MILLISECONDS", lambda session, word: None),  # a writer always waits for its turn
    ("timer", "on|off", _switch("timer")),
    ("width", "[N]...", lambda session, *words: setattr(session.style, "widths", list(map(_integer, words)))),
]
