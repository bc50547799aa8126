"""Verbs that work on names, folders and metadata."""

# Module: the verbs that it declares.
VERBS = {
    "cp": "cp",
    "csplit": "csplit",
    "dd": "dd",
    "df": "df",
    "du": "du",
    "file": "file",
    "find.command": "find",
    "folders": "mkdir rmdir",
    "install": "install",
    "ln": "ln link",
    "ls": "ls dir vdir",
    "mktemp": "mktemp",
    "mv": "mv",
    "paths": "basename dirname readlink realpath",
    "permissions": "chgrp chmod chown",
    "rm": "rm unlink",
    "shred": "shred",
    "split": "split",
    "stat": "stat",
    "touch": "sync touch truncate",
    "tree": "tree",
    "xargs": "xargs",
}
