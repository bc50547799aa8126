"""sqlite3: the command line of SQLite, over the standard library's copy of it, on virtual files."""
